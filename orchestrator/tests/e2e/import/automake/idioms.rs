//! Makefile idioms that rely on make, the linker or `configure` rather than on Automake.

use super::{assert_contains_lines, assert_matches_make, create_automake_project};

const WITHOUT_LIBTOOL: &str = r##"
--- configure.ac
AC_INIT([demo], [1.2.0])
AM_INIT_AUTOMAKE([foreign subdir-objects no-dependencies])
AC_PROG_CC
AC_PROG_RANLIB
AC_PROG_LN_S
AC_PROG_LEX([noyywrap])
AC_SUBST([pkgdatadir], ['${datadir}/misc'])
AC_SUBST([flagged_CFLAGS], [-DV=1])
AC_SUBST([API], [1.0])
AC_CONFIG_HEADERS([config.h])
AC_CONFIG_FILES([Makefile sub/Makefile])
AC_OUTPUT
--- Makefile.am
SUBDIRS = sub
bin_PROGRAMS = flagged whole joined bundled waiting scanner helper borrower
flagged_SOURCES = value.c
noinst_LIBRARIES = libplug.a libcore.a
libplug_a_SOURCES = plug.c
whole_SOURCES = value.c
whole_LDFLAGS = -Wl,--whole-archive libplug.a -Wl,--no-whole-archive
whole_DEPENDENCIES = libplug.a
joined_SOURCES = value.c
joined_LDFLAGS = -Wl,--whole-archive,libplug.a,--no-whole-archive
joined_DEPENDENCIES = libplug.a
bundled_LDFLAGS = -Lsub
bundled_LDADD = -lm
borrower_SOURCES = value.c
borrower_CPPFLAGS = -DV=5
borrower_LDADD = sub/lent.$(OBJEXT)
helper_SOURCES = value.c
scanner_SOURCES = scan.l

libcore_a_SOURCES = core.c
lib_LIBRARIES = libapi-@API@.a
libapi_@API@_a_SOURCES = plug.c
libapi_@API@_a_LIBADD = $(libcore_a_OBJECTS)
libapi_@API@_a_DEPENDENCIES = libcore.a

$(waiting_OBJECTS): stamp.h
stamp.h: force
	echo '#define STAMP 7' > $@
force:
BUILT_SOURCES = $(srcdir)/missing.h
$(srcdir)/missing.h:
	echo '#define MISSING 2' > $@

export MODE = strict
pkgdata_DATA = name.txt mode.txt
name.txt: config.h
	grep PACKAGE_NAME config.h | tr -d '"' > $@
mode.txt:
	printenv MODE > $@
TESTS = run.sh
install-exec-hook:
	rm -f $(DESTDIR)$(bindir)/helper
	$(MKDIR_P) $(DESTDIR)$(prefix)/games
	$(LN_S) ../bin/whole $(DESTDIR)$(prefix)/games
--- sub/Makefile.am
AM_CPPFLAGS = -DV=3
noinst_LIBRARIES = libm.a liblent.a
liblent_a_SOURCES = lent.c
check_PROGRAMS = checker
--- sub/libm.c
const char *origin = "bundled";
--- sub/lent.c
#include <stdio.h>
__attribute__((constructor)) void lent(void) { printf("%d ", V); }
--- sub/checker.c
int main(void) { return 0; }
--- value.c
#include <stdio.h>
#ifndef V
#define V 0
#endif
int main(void) { printf("%d", V); }
--- plug.c
#include <stdio.h>
__attribute__((constructor)) void plug(void) { printf("plugged "); }
--- core.c
int core;
--- bundled.c
#include <stdio.h>
extern const char *origin;
int main(void) { printf("%s", origin); }
--- waiting.c
#include <stdio.h>
#include "stamp.h"
#include "missing.h"
int main(void) { printf("%d", STAMP + MISSING); }
--- scan.l
%option noyywrap outfile="lex.yy.c"
%%
a printf("b");
%%
int main(void) { yy_scan_string("a"); return yylex(); }
--- run.sh
#!/bin/sh
test "$MODE" = strict && sub/checker"##;

#[test]
fn substitutions_linker_groups_and_hooks_match_make() {
    let project = create_automake_project(WITHOUT_LIBTOOL);
    project.run_gantry("import").assert_success().assert_output_excludes("Makefile.am");
    // Build this first, because make generates `missing.h` in the source tree.
    project.run_gantry("build waiting").assert_success();
    assert_contains_lines(
        &assert_matches_make(&project, "default", ""),
        &[
            "bin/flagged: prints 1",
            "bin/whole: prints plugged 0",
            "bin/joined: prints plugged 0",
            "bin/bundled: prints bundled",
            "bin/borrower: prints 3 5",
            "bin/waiting: prints 9",
            "bin/scanner: prints b",
            "lib/libapi-1.0.a: core",
            "share/misc/name.txt: #define PACKAGE_NAME demo\n",
            "share/misc/mode.txt: strict\n",
            "games/whole|l|777|../bin/whole",
        ],
    );
}

const LIBTOOL: &str = r##"
--- configure.ac
AC_INIT([demo], [1.2.0])
AM_INIT_AUTOMAKE([foreign no-dependencies])
LT_INIT([disable-static])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
--- Makefile.am
lib_LTLIBRARIES = libdemo.la
libdemo_la_LDFLAGS = -version-number 1:2 -Wl,-soname,libother.so.7
--- libdemo.c
int demo;"##;

#[test]
fn libtool_defaults_and_soname_are_preserved() {
    let project = create_automake_project(LIBTOOL);
    project.run_gantry("import").assert_success().assert_output_excludes("Makefile.am");
    let installed_files = assert_matches_make(&project, "default", "");
    assert_contains_lines(&installed_files, &["lib/libdemo.so.1.2.0: [libdemo.so.1]"]);
    project.run_gantry("install --list").assert_success().assert_output_excludes("libdemo.a");
    project
        .run_gantry("install --list --enable-static")
        .assert_success()
        .assert_output_contains("libdemo.a");
}
