//! A project with every kind of Libtool library, in several directories.

use super::{assert_contains_lines, assert_matches_make, create_automake_project};

const PROJECT: &str = r##"
--- configure.ac
AC_INIT([demo], [1.2.0])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects])
AC_PROG_CC
AC_PROG_LN_S
AM_PROG_AS
LT_INIT
AC_ARG_ENABLE([extra], [AS_HELP_STRING([--enable-extra], [More])], [], [enable_extra=no])
AM_CONDITIONAL([EXTRA], [test $enable_extra = yes])
BASE_CFLAGS="-Wall -O2"
features=core
AS_IF([test $enable_extra = yes], [RELEASE="-release x" features="$features|extra" BASE_CFLAGS="$BASE_CFLAGS -DBONUS=5"])
BASE_CPPFLAGS="-DFEATURES='\"$features\"' -I\${abs_top_srcdir}/lib -I\${abs_top_builddir}/lib"
AC_SEARCH_LIBS([cbrt], [m], [MATH=$LIBS LIBS=])
AC_REPLACE_FUNCS([no_such_function])
AC_CONFIG_LIBOBJ_DIR([compat])
AC_SUBST([BASE_CFLAGS])
AC_SUBST([BASE_CPPFLAGS])
AC_SUBST([MATH])
AC_SUBST([RELEASE])
AC_SUBST([moduledir], ['${libdir}/demo'])
notice=$srcdir/notice.txt
AC_SUBST_FILE([notice])
AC_CONFIG_FILES([Makefile lib/Makefile modules/Makefile src/Makefile tests/Makefile lib/version.h demo.pc])
AC_CONFIG_FILES([src/demo-config], [chmod +x src/demo-config])
AC_OUTPUT
--- Makefile.am
SUBDIRS = lib src
if EXTRA
SUBDIRS += modules
endif
SUBDIRS += tests
pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = demo.pc
dist_doc_DATA = notice.txt
dist_man_MANS = demo.1
man3_MANS = api.man
install-data-hook:
	cd "$(DESTDIR)$(docdir)" && mv notice.txt NOTICE
	$(MKDIR_P) $(DESTDIR)$(localstatedir)/demo $(DESTDIR)$(sysconfdir)
	$(INSTALL_DATA) $(srcdir)/demo.1 $(DESTDIR)$(sysconfdir)/demo.conf
tags-of-mine:
	ctags -R
--- notice.txt
# A ${notice} of
# two lines
--- demo.pc.in
@notice@
Version: @PACKAGE_VERSION@
--- demo.1
.TH DEMO 1
--- api.man
.TH API 3
--- common.am
AM_CPPFLAGS = $(BASE_CPPFLAGS)
AM_CFLAGS = @BASE_CFLAGS@
--- compat/no_such_function.c
int no_such_function(void) { return 1; }
--- lib/Makefile.am
include $(top_srcdir)/common.am
lib_LTLIBRARIES = libcore.la libtop.la
noinst_LTLIBRARIES = libpart.la
libcore_la_SOURCES = core.c api/core.h \
## A comment in the middle
	number.S
include $(srcdir)/more/Makefile.inc
libcore_la_LIBADD = libpart.la $(MATH) $(LTLIBOBJS)
libcore_la_LDFLAGS = -no-undefined -version-info 7:2:3 $(RELEASE) -export-symbols-regex '^core_'
libtop_la_LIBADD = libcore.la
libtop_la_LDFLAGS = -version-number 2:1 -export-symbols $(srcdir)/top.symbols
libpart_la_SOURCES = part.c
libpart_la_CPPFLAGS = -DPART=20
nobase_pkginclude_HEADERS = api/core.h
nodist_pkginclude_HEADERS = version.h
--- lib/more/Makefile.inc
if EXTRA
libcore_la_SOURCES += %D%/extra.c
else !EXTRA
libcore_la_SOURCES += %D%/basic.c
endif !EXTRA
--- lib/more/extra.c
int core_extra(void) { return BONUS; }
--- lib/more/basic.c
int core_basic(void) { return 0; }
--- lib/version.h.in
#define DEMO_VERSION "@PACKAGE_VERSION@"
--- lib/api/core.h
int core_value(double);
int top_value(void);
--- lib/core.c
#include <config.h>
#include <math.h>
int part(void), no_such_function(void);
int core_value(double cube) { return part() + cbrt(cube) + no_such_function(); }
#ifdef PIC
int core_is_shared;
#else
int core_is_static;
#endif
--- lib/number.S
	.globl core_number
	.data
core_number: .long 4
	.section .note.GNU-stack, "", %progbits
--- lib/part.c
int part(void) { return PART; }
--- lib/libtop.c
#include "api/core.h"
int top_hidden = 1000;
int top_value(void) { return core_value(top_hidden); }
--- lib/top.symbols
top_value
--- modules/Makefile.am
include $(top_srcdir)/common.am
module_LTLIBRARIES = plug.la libboth.la
plug_la_SOURCES = plug.c
plug_la_LDFLAGS = -module -avoid-version -shared
plug_la_LIBADD = $(top_builddir)/lib/libcore.la
libboth_la_SOURCES = plug.c
libboth_la_CFLAGS = -DBONUS=9
--- modules/plug.c
int plug = BONUS;
--- src/Makefile.am
include $(top_srcdir)/common.am
bin_PROGRAMS = demo
pkglibexec_PROGRAMS = helper
noinst_PROGRAMS = mktable
nodist_bin_SCRIPTS = demo-config
demo_SOURCES = demo.c
nodist_demo_SOURCES = table.c
demo_CPPFLAGS = $(AM_CPPFLAGS) -DDATA=\"$(pkgdatadir)\"
demo_LDADD = ../lib/libtop.la ../lib/libcore.la
helper_SOURCES = demo.c
nodist_helper_SOURCES = $(tables:.txt=.c)
helper_CPPFLAGS = $(AM_CPPFLAGS) '-DDATA="no data"'
helper_LDADD = $(demo_LDADD)
if EXTRA
helper_LDFLAGS = -static
endif
tables = table.txt
BUILT_SOURCES = names.h
table.c: mktable$(EXEEXT)
	$(AM_V_GEN)./mktable$(EXEEXT) 6 > $@
names.h: b.names a.names $(top_builddir)/config.h
	@rm -f $@
	grep -h 'NAME\|PACKAGE_STRING' $^ | sort >$@-t
	echo '#define WHERE "$(bindir)"' >> $@-t && mv $@-t $@
aliases = one
if EXTRA
aliases += two
endif
install-exec-hook:
	cd $(DESTDIR)$(bindir) && for name in $(aliases); do \
	  link=`echo demo-$$name | sed '$(transform)'` && rm -f $$link && $(LN_S) demo $$link; \
	done
--- src/a.names
#define NAME_A 1
--- src/b.names
#define NAME_B 2
--- src/demo-config.in
echo @PACKAGE_VERSION@
--- src/mktable.c
#include <stdio.h>
int main(int argc, char **argv) { printf("int table = %s;\n", argv[argc - 1]); }
--- src/demo.c
#include <stdio.h>
#include <version.h>
#include "api/core.h"
#include "names.h"
extern int table;
int main(void) {
  printf("%s %s %s %s %d", DEMO_VERSION, FEATURES, DATA, WHERE, top_value() + table + NAME_A + NAME_B);
}
--- tests/Makefile.am
AM_CPPFLAGS = -I$(top_srcdir)/lib
LDADD = ../lib/libcore.la
check_PROGRAMS = value fails
TESTS = value fails runs.test skips.sh
XFAIL_TESTS = fails
TEST_EXTENSIONS = .test .sh
SH_LOG_COMPILER = $(SHELL)
AM_TESTS_ENVIRONMENT = EXPECTED=23; export EXPECTED; TOP=`cd $(top_builddir) && pwd`; export TOP;
--- tests/value.c
#include <stdlib.h>
#include "api/core.h"
int main(void) { return core_value(8) != atoi(getenv("EXPECTED")); }
--- tests/fails.c
int main(void) { return 1; }
--- tests/runs.test
#!/bin/sh
test -f "$srcdir/value.c" && ./value && ../src/demo && "$TOP/src/demo-config"
--- tests/skips.sh
exit 77"##;

#[test]
fn imported_project_matches_libtool_for_each_option() {
    let project = create_automake_project(PROJECT);
    let import = project
        .run_gantry("import")
        .assert_success()
        .assert_output_contains("unsettled: 0")
        .assert_output_excludes("cannot");
    import
        .assert_output_contains("Makefile.am:15")
        .assert_output_contains("the rule for `tags-of-mine`");
    let library = project.read_file("lib/Gantry.toml");
    for line in [r#"{ when = "EXTRA", value = "more/extra.c" }"#, r#"c-flags = ["${BASE_CFLAGS}"]"#]
    {
        assert!(library.contains(line), "no `{line}` in:\n{library}");
    }

    assert_contains_lines(
        &assert_matches_make(&project, "default", ""),
        &[
            "bin/demo: prints 1.2.0 core /opt/demo/share/demo /opt/demo/bin 40",
            "lib/libcore.so.4.3.2: [libcore.so.4]",
            "lib/libcore.so.4.3.2: core_is_shared",
            "lib/libcore.a: core_is_static",
            "bin/demo-one|l|777|demo",
        ],
    );
    assert_contains_lines(
        &assert_matches_make(&project, "extra", "--enable-extra"),
        &[
            "lib/libcore-x.so.4.3.2: core_extra",
            "lib/demo/plug.so: plug",
            "lib/demo/libboth.a: plug",
        ],
    );

    // The user's `opt-level` overrides the script's `-O2`, and tests are not built by default.
    project
        .run_gantry("build --profile og-debug")
        .assert_success()
        .assert_output_excludes("tests/value.c");
    let commands = project.read_file("build/og-debug/compile_commands.json");
    assert!(commands.contains("-Og") && !commands.contains("-O2"), "{commands}");
}
