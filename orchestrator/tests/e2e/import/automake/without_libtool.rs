//! A project with no Libtool and no `config.h`, in one makefile.

use super::{assert_contains_lines, assert_matches_make, create_automake_project};

const PROJECT: &str = r##"
--- configure.ac
AC_INIT([demo], [1.2.0])
AM_INIT_AUTOMAKE([foreign subdir-objects])
AC_PROG_CC
AC_PROG_CXX
AC_PROG_RANLIB
AC_PROG_YACC
AC_PROG_LEX([noyywrap])
AC_CHECK_HEADERS([unistd.h no/such.h])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
--- Makefile.am
names = one two
lib_LIBRARIES = libnumbers.a
libnumbers_a_SOURCES = numbers/one.c numbers/two.c three.num
bin_PROGRAMS = tools/sum
sbin_PROGRAMS = shout
EXTRA_PROGRAMS = broken
tools_sum_SOURCES = parse.y scan.l
tools_sum_LDADD = -L. -lnumbers
tools_sum_DEPENDENCIES = libnumbers.a
AM_YFLAGS = -d
BUILT_SOURCES = parse.h
shout_SOURCES = shout.cc
shout_CXXFLAGS = -Wl,--export-dynamic
nobase_dist_pkgdata_DATA = $(addprefix numbers/,$(addsuffix .c,$(names))) run.sh
pkgdata_DATA = left.txt right.txt
.num.c:
	sed 's/.*/int $(*F) = &;/' $< > $@
left.txt: right.txt
right.txt:
	echo left > left.txt; echo '$(PACKAGE) $$HOME' > right.txt
TESTS = run.sh
--- numbers/one.c
int one = 1;
--- numbers/two.c
int two = 2;
--- three.num
3
--- parse.y
%{
#include <stdio.h>
int yylex(void);
void *yy_scan_string(const char *);
void yyerror(const char *message) { puts(message); }
extern int one, two, three;
%}
%token NUMBER
%%
sum: NUMBER NUMBER { printf("%s %d", PACKAGE_STRING, $1 + $2 + one + two + three + HAVE_UNISTD_H); }
%%
int main(void) { yy_scan_string("45"); return yyparse(); }
--- scan.l
%option noyywrap
%{
#include "parse.h"
%}
%%
[0-9] { yylval = *yytext - '0'; return NUMBER; }
--- shout.cc
#include <iostream>
int visible;
int main() { std::cout << VERSION; }
--- broken.c
#error only built when requested
--- run.sh
#!/bin/sh
tools/sum"##;

#[test]
fn static_libraries_grammars_and_suffix_rules_match_make() {
    let project = create_automake_project(PROJECT);
    project.run_gantry("import").assert_success().assert_output_excludes("Makefile.am");
    let installed_files = assert_matches_make(&project, "default", "");
    assert_contains_lines(
        &installed_files,
        &[
            "bin/sum: prints demo 1.2.0 16",
            "sbin/shout: visible",
            "share/demo/right.txt: demo $HOME\n",
        ],
    );

    // Shell syntax in a directory name is not interpreted.
    let renamed_root = project.root.with_file_name("it's $(a) `b` c");
    std::fs::rename(&project.root, &renamed_root).unwrap();
    std::os::unix::fs::symlink(&renamed_root, &project.root).unwrap();
    project.run_gantry("test").assert_success();
}

#[test]
fn options_keep_their_separate_arguments() {
    let project = create_automake_project(
        "
--- configure.ac
AC_INIT([demo], [1.0])
AM_INIT_AUTOMAKE([foreign])
AC_PROG_CC
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
--- Makefile.am
bin_PROGRAMS = demo
demo_CPPFLAGS = -Xpreprocessor -DFIRST=1 -D SECOND=2
demo_CFLAGS = -Xlinker --defsym=alias=get_sum
demo_LDFLAGS = --param ssp-buffer-size=4
--- demo.c
#include <stdio.h>
int get_sum(void) { return FIRST + SECOND; }
int alias(void);
int main(void) { return printf(\"%d\", alias()) < 0; }",
    );
    project.run_gantry("import").assert_success();
    project.run_gantry("build").assert_success();
    assert_eq!(project.run_command("build/devel/bin/demo").assert_success().stdout, "3");
}
