//! The imported manifest defines the same macros as the script, for any options and compiler.

use super::{assert_verifies, create_autoconf_project, create_generated_project};
use crate::support::{CLANG, Project};

const OPTIONS: &str = r#"
AC_ARG_ENABLE([stats], [AS_HELP_STRING([--enable-stats], [Collect counters])], [], [enable_stats=no])
AC_ARG_ENABLE([assertions], [AS_HELP_STRING([--disable-assertions], [Check nothing])])
AC_ARG_WITH([line], [AS_HELP_STRING([--with-line=SIZE], [Cache line])], [], [with_line=64])
AC_ARG_ENABLE([codecs], [AS_HELP_STRING([--enable-codecs=LIST], [Codecs])], [], [enable_codecs=a,b])
AC_ARG_ENABLE([log], [AS_HELP_STRING([--enable-log=LEVEL], [Logging])], [], [enable_log=warn])
AC_CANONICAL_HOST
modules=
AS_IF([test "x$enable_stats" = xyes], [
  AC_CHECK_HEADERS([sys/epoll.h no/such.h], [modules="$modules:$ac_header"])
  AC_CHECK_DECLS([O_CLOEXEC, NO_SUCH], [], [], [[#include <fcntl.h>]])])
test "$enable_assertions" != no && AC_DEFINE([CHECKS], [1], [Checks])
case $with_line in
  [[0-9]]*) AC_DEFINE_UNQUOTED([LINE], [$with_line], [Line]) ;;
  *) AC_MSG_ERROR([the line must be a number]) ;;
esac
for codec in `echo "$enable_codecs" | sed 's/,/ /g'`; do
  case $codec in
    a) AC_DEFINE([CODEC_A], [1], [A]) ;;
    b) AC_DEFINE([CODEC_B], [1], [B]) ;;
    *) AC_MSG_ERROR([no such codec]) ;;
  esac
done
case $enable_log in warn) level=1 ;; trace) level=9 ;; *) AC_MSG_ERROR([no such level]) ;; esac
AC_DEFINE_UNQUOTED([LOG_LEVEL], [$level], [Level])
AC_DEFINE_UNQUOTED([MODULES], ["core$modules"], [Modules])
AC_DEFINE_UNQUOTED([HOST], ["$host"], [Host])
AC_DEFINE_UNQUOTED([LAST_DIGIT], [`echo $with_line | sed 's/.*\(.\)$/\1/'`], [Digit])
AC_SUBST([modules])
AC_CONFIG_FILES([demo.pc])
"#;

#[test]
fn imported_manifest_matches_script_for_every_option() {
    let project = create_autoconf_project(OPTIONS);
    project.write_file("demo.pc.in", "Version: @PACKAGE_VERSION@\nModules: @modules@\n");
    project.run_command("autoreconf --install").assert_success();
    assert_verifies(&project, "", 0);
    assert_verifies(
        &project,
        "--enable-stats --with-line=128 --enable-codecs=b --enable-log=trace",
        0,
    );
    assert_verifies(&project, &format!("--enable-stats --disable-assertions CC={CLANG}"), 0);
    assert_verifies(
        &project,
        "--host=aarch64-linux-gnu --build=x86_64-linux-gnu --enable-stats",
        0,
    );

    let manifest = project.read_file("Gantry.toml");
    for line in [
        r#"stats = { type = "bool", default = false, help = "Collect counters" }"#,
        r#"line = { type = "string", default = "64", help = "Cache line" }"#,
        r#"codecs = { type = "list", default = ["a", "b"], choices = ["a", "b"], help = "Codecs" }"#,
        r#"declarations = ["O_CLOEXEC", "NO_SUCH"]"#,
    ] {
        assert!(manifest.contains(line), "no `{line}` in:\n{manifest}");
    }
    project
        .run_gantry("configure --with-line=wide")
        .assert_rejected()
        .assert_output_contains("the line must be a number");
    project.run_gantry("configure --enable-log=loud").assert_rejected();
    project.run_gantry("configure --enable-stats").assert_success();
    assert_eq!(project.read_file("build/devel/demo.pc"), "Version: 1.2.0\nModules: :sys/epoll.h\n");
}

const CONTEXTS: &str = r##"
dnl The same header, before and after `_GNU_SOURCE` is defined.
AC_CHECK_DECL([O_TMPFILE], [AC_DEFINE([EARLY], [1], [Early])], [], [[#include <fcntl.h>]])
AC_DEFINE([_GNU_SOURCE], [1], [Extensions])
AC_CHECK_DECLS([O_PATH], [], [], [[#include <fcntl.h>]])
AC_COMPILE_IFELSE([AC_LANG_SOURCE([[int x = LATER;]])], [AC_DEFINE([SAW_LATER], [1], [Saw])])
AC_DEFINE([LATER], [1], [Later])

saved=$LIBS
AC_SEARCH_LIBS([cos], [none m])
AC_CHECK_FUNCS([sinh])
LIBS=$saved
AC_CHECK_FUNCS([cosh])

for flag in -Wall -Wno-such-thing-at-all --no-such-flag -fno-common; do
  saved=$CFLAGS CFLAGS="$CFLAGS -Werror $flag"
  AC_LINK_IFELSE([AC_LANG_PROGRAM], [accepted="$accepted $flag"])
  CFLAGS=$saved
done
AC_DEFINE_UNQUOTED([ACCEPTED], ["$accepted"], [Flags])

CPPFLAGS="$CPPFLAGS -I$srcdir/include"
AC_CHECK_TYPES([local_t], [], [], [[#include <local.h>]])
AC_CHECK_MEMBERS([struct stat.st_mtim, struct stat.st_none])
AC_CHECK_SIZEOF([long])
AC_CHECK_SIZEOF([struct none])
AS_IF([test $ac_cv_sizeof_long -gt 4], [AC_DEFINE([WIDE], [1], [Wide])])
AC_C_BIGENDIAN
AC_C_INLINE
AC_EGREP_CPP([is_linux], [#ifdef __linux__
is_linux
#endif], [AC_DEFINE([ON_LINUX], [1], [Linux])])

echo 7 >conftest.in
AC_RUN_IFELSE([AC_LANG_PROGRAM([[#include <stdio.h>]], [[return fgetc (fopen ("conftest.in", "r")) - '0';]])],
  [status=0], [status=$?], [status=0])
AC_DEFINE_UNQUOTED([STATUS], [$status], [Status])
AC_RUN_IFELSE([AC_LANG_PROGRAM([[#include <stdio.h>]], [[fputs ("42", fopen ("conftest.val", "w"));]])],
  [AC_DEFINE_UNQUOTED([WRITTEN], [`cat conftest.val`], [Written])], [], [:])

AC_PATH_PROGS([TOOL], [no-such-tool sed])
AC_DEFINE_UNQUOTED([TOOL], ["$TOOL"], [Tool])
PKG_CHECK_MODULES([NONE], [no-such-package >= 1], [AC_DEFINE([HAVE_NONE], [1], [None])], [:])
"##;

#[test]
fn probe_uses_flags_macros_and_files_in_effect_at_its_line() {
    let project = create_autoconf_project(CONTEXTS);
    project.write_file("include/local.h", "#if HAVE_DECL_O_PATH\ntypedef int local_t;\n#endif\n");
    project.run_command("autoreconf --install").assert_success();
    assert_verifies(&project, "", 0);
    assert_verifies(&project, &format!("CC={CLANG} CFLAGS=-O1"), 0);
    project.run_gantry("configure").assert_success();
    let header = project.read_file("build/devel/include/config.h");
    for line in [
        "#undef EARLY",
        "#undef SAW_LATER",
        "#undef HAVE_COSH",
        "HAVE_SINH 1",
        "HAVE_LOCAL_T 1",
        "STATUS 7",
        "WRITTEN 42",
    ] {
        assert!(header.contains(line), "no `{line}` in:\n{header}");
    }
}

#[test]
fn libtool_and_large_files_are_built_in() {
    let project = create_generated_project(
        "AC_USE_SYSTEM_EXTENSIONS\nAC_SYS_LARGEFILE\nLT_INIT([disable-static])
         test $enable_static = yes && AC_DEFINE([STATIC], [1], [Static])",
    );
    project.run_gantry("import").assert_success().assert_output_contains("unsettled: 0");
    assert_verifies(&project, "", 0);
    assert_verifies(&project, "--disable-shared", 0);
    assert!(project.read_file("Gantry.toml").lines().count() < 200);
}

#[test]
fn verify_reports_macro_changed_by_manifest_edit() {
    let project = create_generated_project("AC_DEFINE([ANSWER], [42], [Answer])");
    project.run_gantry("import").assert_success();
    project.write_file("Gantry.toml", project.read_file("Gantry.toml").replace("= 42", "= 43"));
    let output = project.run_gantry("import --verify").assert_exit_code(1);
    output
        .assert_output_contains("configure: `42`, Gantry: `43`")
        .assert_output_contains("flagged: 0, wrong: 1");
}

#[test]
fn libiberty_from_autoconf_2_69_matches_on_every_macro() {
    let project = Project::new("");
    let mut files = std::fs::read_dir("/usr/src/binutils").expect("binutils-source is installed");
    let archive = files.find_map(|file| {
        file.unwrap()
            .path()
            .into_os_string()
            .into_string()
            .ok()
            .filter(|path| path.ends_with(".tar.xz"))
    });
    let members = "*/libiberty */include */config.guess */config.sub */install-sh */move-if-change */config-ml.in";
    let tar_options = "--strip-components=1 --wildcards --no-wildcards-match-slash";
    project
        .run_command(&format!("tar -xf {} {tar_options} {members}", archive.unwrap()))
        .assert_success();
    let output = assert_verifies(&project, "libiberty", 0).assert_output_contains("unsettled: 0");
    let match_count = output
        .stdout
        .strip_prefix("right: ")
        .and_then(|counts| counts.split(',').next()?.parse::<u32>().ok());
    assert!(match_count > Some(150), "{}", output.stdout);
}
