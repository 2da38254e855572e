//! Editor-specific encodings, paths with special characters, and restricted permissions.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::os::unix::process::CommandExt;

use super::create_app_project;
use crate::support::{CommandOutput, Project};

const FILES: [(&str, &str); 10] = [
    (
        "Gantry.toml",
        r#"include = "lib $x #é"
[project]
name = "demo"
version = "1.2.0"
description = "Café ☕"
[options]
greeting = { type = "string", define = "GREETING", help = "Grüße" }
[[probes]]
name = "HAVE_LINES"
compiles = '''
#define TWO \
    2
int two = TWO;
'''
[headers."config.h"]
template = "config.h.in"
[files."greet"]
template = "greet.in"
[targets.app]
kind = "executable"
sources = "main.c"
deps = "core"
install = true
[targets.starts]
kind = "test"
command = "app"
"#,
    ),
    (
        "lib $x #é/Gantry.toml",
        "[targets.core]\nkind = 'shared-library'\nsources = '*.c'\ninclude-dirs = '.'\ninstall = true\n",
    ),
    (
        "profiles/custom.toml",
        "[settings]\ngreeting = 'héllo'\ncflags = '''\n-O1 \\\n@options\n'''\n",
    ),
    ("Gantry.local.toml", "[settings]\ncppflags = ['-DLOCAL=2']\n"),
    ("options", "-DFROM_FILE=3\n-Wall\n"),
    ("config.h.in", "/* © Zoë */\n#undef GREETING\n#undef HAVE_LINES\n"),
    ("greet.in", "#!/bin/sh\necho @greeting@\n"),
    ("lib $x #é/co re.h", "int digits(void);\n"),
    (
        "lib $x #é/cœur.c",
        "#include \"config.h\"\nint digits(void) { return HAVE_LINES * 100 + LOCAL * 10 + FROM_FILE; }\n",
    ),
    (
        "main.c",
        "#include <stdio.h>\n#include \"config.h\"\n#include \"co re.h\"\n\
         int main(void) { printf(\"%s %d\", GREETING, digits()); }\n",
    ),
];

fn create_sample_project(directory: &str, encode_text: impl Fn(&str) -> String) -> Project {
    let project = Project::new_in_directory(directory, "");
    for (name, text) in FILES {
        project.write_file(name, encode_text(text));
    }
    project
}

/// Runs the subcommands from `configure` to `clean`, and checks the installed program.
#[track_caller]
fn assert_subcommands_succeed(
    project: &Project,
    build_dir: &str,
    run_gantry: impl Fn(&str) -> CommandOutput,
) {
    let prefix = project.cache_dir.with_file_name("pre fix#é");
    run_gantry(&format!("configure --profile custom --prefix '{prefix}'"))
        .assert_success()
        .assert_output_excludes("warning");
    run_gantry("build").assert_success().assert_output_excludes("warning");
    run_gantry("test")
        .assert_success()
        .assert_output_contains("nothing to do")
        .assert_output_contains("1 passed");
    run_gantry("install").assert_success();
    run_gantry("package").assert_success().assert_output_contains("demo-1.2.0");
    assert_eq!(
        project.run_command(&format!("'{prefix}/bin/app'")).assert_success().stdout,
        "héllo 123"
    );
    assert_eq!(project.read_file(&format!("{build_dir}/greet")), "#!/bin/sh\necho héllo\n");
    assert_eq!(
        project.read_file(&format!("{build_dir}/include/config.h")),
        "/* © Zoë */\n#define GREETING \"h\\303\\251llo\"\n#define HAVE_LINES 1\n"
    );
    run_gantry("clean").assert_success();
}

#[test]
fn crlf_and_bom_files_build_in_special_character_path_and_turkish_locale() {
    let encode_text =
        |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n").replace(" = ", "\t=\t"));
    let project = create_sample_project("a b$c #d é,'q\"&;(x)[y]", encode_text);
    let locale = "LC_ALL=tr_TR.ISO-8859-9 LANGUAGE=de";
    assert_subcommands_succeed(&project, "build/custom", |line| {
        project.run_gantry(&format!("{locale} {line}"))
    });
}

#[test]
fn build_runs_from_symlinked_source_directory() {
    let project = create_sample_project("project", str::to_owned);
    let (link, target_dir) =
        (project.root.join("lib $x #é"), project.cache_dir.with_file_name("real"));
    std::fs::rename(&link, &target_dir).unwrap();
    symlink(&target_dir, &link).unwrap();
    assert_subcommands_succeed(&project, "build/custom", |line| {
        CommandOutput::capture(
            project.create_gantry_command(line).current_dir(&link).env("PWD", &link),
        )
    });
}

#[test]
fn build_runs_with_read_only_home_and_project() {
    let project = create_sample_project("project", str::to_owned);
    // Copy the binary, because its directory may be inaccessible to the unprivileged user.
    project
        .run_command(&format!("install '{}' ../gantry", env!("CARGO_BIN_EXE_gantry")))
        .assert_success();
    project.run_command("chmod a+rwx ..").assert_success();
    project.run_command("chmod -R a=rX .").assert_success();
    let run_gantry = |line: &str| {
        let mut command = project.create_command(project.cache_dir.with_file_name("gantry"));
        command.args(shlex::split(line).unwrap()).env_remove("GANTRY_CACHE_DIR");
        if rustix::process::geteuid().is_root() {
            command.uid(65534).gid(65534);
        }
        CommandOutput::capture(command.env("HOME", &project.root))
    };
    run_gantry("build")
        .assert_rejected()
        .assert_output_contains("cannot write in the build directory")
        .assert_output_contains("`-B`");
    assert_subcommands_succeed(&project, "../out", |line| run_gantry(&format!("{line} -B ../out")));
    project.run_command("chmod -R u+w .").assert_success();
}

#[test]
fn missing_home_directory_is_not_created() {
    let project = create_app_project("[[probes]]\nheaders = 'stdio.h'");
    let home = project.root.join("nonexistent");
    for expected in ["cached: 0", "cached: 1"] {
        let mut command = project.create_gantry_command("configure");
        CommandOutput::capture(command.env_remove("GANTRY_CACHE_DIR").env("HOME", &home))
            .assert_output_contains(expected);
    }
    assert!(!home.exists());
}

#[test]
fn template_encoding_and_line_endings_are_preserved() {
    let project = Project::new("[files.'a.bat']\ntemplate = 'a.in'");
    project
        .write_file("a.in", b"rem caf\xe9\r\necho @project.name@\r\n")
        .run_gantry("configure")
        .assert_success();
    let rendered_text = std::fs::read(project.root.join("build/devel/a.bat")).unwrap();
    assert_eq!(rendered_text, b"rem caf\xe9\r\necho demo\r\n");
}

#[test]
fn non_utf8_variable_is_passed_to_tests_and_rejected_as_setting() {
    let project =
        Project::new("[targets.t]\nkind = 'test'\ncommand = ['sh', '${source-dir}/t.sh']");
    project.write_file("t.sh", b"test \"$OTHER\" = 'caf\xe9'\n");
    let run_test_with_variable = |name: &str| {
        CommandOutput::capture(
            project.create_gantry_command("test").env(name, OsStr::from_bytes(b"caf\xe9")),
        )
    };
    run_test_with_variable("OTHER").assert_success();
    for name in ["CFLAGS", "DESTDIR", "PKG_CONFIG_PATH"] {
        run_test_with_variable(name)
            .assert_rejected()
            .assert_output_contains("not UTF-8")
            .assert_output_contains(name);
    }
}

#[test]
fn glob_alternatives_may_contain_directories() {
    let project =
        Project::new("[targets.a]\nkind = 'executable'\nsources = '{x/y,z}/{m,n/{o,p/q}}.c'");
    project
        .write_file("x/y/m.c", "int q(void);\nint main(void) { return q(); }\n")
        .write_file("x/m.c", "#error");
    project
        .write_file("z/n/p/q.c", "int q(void) { return 7; }\n")
        .run_gantry("build")
        .assert_success();
    project.run_command("build/devel/bin/a").assert_exit_code(7);
}

#[test]
fn globs_exclude_outputs_of_in_source_build() {
    let project = Project::new(
        "[files.'filled.c']\ntemplate = 'main.c'\n[targets.copy]\nkind = 'command'\n\
         command = ['cp', 'main.c', '${outputs}']\noutputs = 'copy.c'\n\
         [targets.app]\nkind = 'executable'\nsources = '**/*.c'\n",
    );
    project.write_file("main.c", "int main(void) { return 0; }\n");
    std::fs::write(project.root.as_std_path().join(OsStr::from_bytes(b"caf\xe9.txt")), "").unwrap();
    project.run_gantry("build -B . app copy").assert_success();
    project
        .run_gantry("build -B . app copy")
        .assert_success()
        .assert_output_contains("nothing to do");
}

#[test]
fn crlf_patch_applies_to_lf_and_crlf_sources() {
    let project = Project::new("[sources.s]\npath = 's'\npatches = 'fix'");
    project
        .write_file("fix", "--- a/a\r\n+++ b/a\r\n@@ -1,2 +1,2 @@\r\n one\r\n-two\r\n+three\r\n");
    for line_ending in ["\n", "\r\n"] {
        project
            .write_file("s/a", format!("one{line_ending}two{line_ending}"))
            .run_gantry("configure")
            .assert_success();
        assert_eq!(
            project.read_file("build/devel/sources/s/a"),
            format!("one{line_ending}three{line_ending}")
        );
    }
}

#[test]
fn exports_file_comment_may_be_latin1() {
    let project = create_app_project(
        "[targets.l]\nkind = 'module'\nsources = 'main.c'\nexports-file = 'list'",
    );
    project.write_file("list", b"# caf\xe9\r\nmain\r\n").run_gantry("build l").assert_success();
    project.run_command("nm -D build/devel/lib/libl.so").assert_output_contains("T main");
}
