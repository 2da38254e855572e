//! Environment variables that are passed to probes and steps, and included in their cache keys.

use std::os::unix::ffi::OsStrExt;

use super::{create_app_project, format_command_target, read_tree};
use crate::support::{CommandOutput, Project};

const PRINT_ENVIRONMENT: &str = "env > \"$1\"";

#[test]
fn wrapper_variable_is_passed_to_probes_and_compiles() {
    let keys = "[[probes]]\nname = \"HAVE_LARGE\"\ncompiles = \"int a[W - 2]; int main(void) { return 0; }\"\n[headers.\"config.h\"]\n";
    let prelude =
        "#include <config.h>\n#ifdef HAVE_LARGE\n#define V (W + 10)\n#else\n#define V W\n#endif";
    let project = create_app_project(keys, prelude);
    project.write_script("wrapper", "exec \"${SPACK_CC:?}\" $OMPI_CFLAGS $ACME_FLAGS \"$@\"");
    let build = format!("SPACK_CC=gcc build CC={}/wrapper", project.root);

    project.assert_builds_to(&format!("OMPI_CFLAGS=-DW=1 {build}"), 1);
    project.assert_builds_to(&format!("OMPI_CFLAGS=-DW=3 {build}"), 13);
    project.assert_builds_to(&format!("{build} ACME_FLAGS=-DW=4"), 14);
    project.assert_builds_to(&format!("ACME_FLAGS=-DW=0 {build} --set pass-env=ACME_FLAGS"), 0);
    project.assert_builds_to(&format!("ACME_FLAGS=-DW=5 {build} --set pass-env=ACME_*"), 15);
}

#[test]
fn interpreter_variable_is_passed_to_generator() {
    let project =
        Project::new(&format_command_target("table", "cache = true", "perl -MTable -e1 > \"$1\""));
    for version in ["first", "second"] {
        project.write_file(&format!("{version}/Table.pm"), format!("print '{version}';"));
        project.run_gantry(&format!("PERL5LIB={version} build")).assert_success();
        assert_eq!(project.read_file("build/devel/gen/table/table.txt"), version);
    }
}

#[test]
fn unrelated_variables_are_excluded_from_steps_and_cache_keys() {
    let project = Project::new(&format_command_target("dump", "", PRINT_ENVIRONMENT));
    let run_build = |value: &str| {
        let names = ["EDITOR", "NIX_CONFIG", "NIX_BUILD_TOP", "SPACK_CI_TOKEN", "OMPI_MCA_btl"];
        let assignments = names.map(|name| format!("{name}={value}")).join(" ");
        project
            .run_gantry(&format!("{assignments} PYTHONPATH=modules build CC=gcc V=1"))
            .assert_success()
    };
    run_build("unrelated");
    let environment = project.read_file("build/devel/gen/dump/dump.txt");
    assert!(!environment.contains("unrelated"), "{environment}");
    for expected in ["PYTHONPATH=modules", "CC=gcc", "V=1"] {
        assert!(environment.lines().any(|line| line == expected), "{environment}");
    }
    run_build("changed").assert_output_contains("nothing to do");
}

#[test]
fn setting_argument_is_passed_to_command_probe() {
    let project = Project::new(
        "[[probes]]\nname = 'libs_value'\ncommand = ['printenv', 'LIBS']\n[files.libs_value]\ntemplate = 'libs_value.in'",
    );
    project.write_file("libs_value.in", "@libs_value@");
    for libraries in ["-lm", "-ldl"] {
        project.run_gantry(&format!("build LIBS={libraries}")).assert_success();
        assert_eq!(project.read_file("build/devel/libs_value"), libraries);
    }
}

#[test]
fn gantry_only_variables_cause_no_rebuild() {
    let project = create_app_project("", "#define V 1");
    project.assert_builds_to("build", 1);
    project
        .run_gantry("build DESTDIR=/staging GANTRY_CACHE_SIZE=1G")
        .assert_success()
        .assert_output_contains("nothing to do");
    project
        .run_gantry("build LDFLAGS=-Wl,-z,now")
        .assert_success()
        .assert_output_excludes("Compiling");
}

#[test]
fn pass_env_value_is_passed_to_cmake_and_never_stored() {
    let project = Project::new(
        "[settings]\npass-env = [\"ACME_TOKEN\"]\n\
        [[probes]]\nname = \"length\"\ncommand = [\"sh\", \"-c\", \"printf %s $ACME_TOKEN | wc -c\"]\n\
        [files.length]\ntemplate = \"length.in\"\n[targets.part]\nkind = \"cmake\"\nsource = \"part\"\n",
    );
    project.write_file("length.in", "@length@").write_file(
        "part/CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.16)\nproject(part NONE)\n\
        string(LENGTH \"$ENV{ACME_TOKEN}\" length)\nfile(WRITE ${CMAKE_BINARY_DIR}/length ${length})\n\
        install(FILES ${CMAKE_BINARY_DIR}/length DESTINATION share)\n",
    );
    for (token, length) in [("hunter2", "7"), ("hunter2-longer", "14")] {
        for subcommand in ["configure", "build -v", "lock", "explain"] {
            let output = project.run_gantry(&format!("ACME_TOKEN={token} {subcommand}"));
            output.assert_success().assert_output_excludes("hunter2");
        }
        assert_eq!(project.read_file("build/devel/cmake/part/share/length"), length);
        assert_eq!(project.read_file("build/devel/length"), length);
    }
    for (path, bytes) in read_tree(project.root.parent().unwrap()) {
        assert!(memchr::memmem::find(&bytes, b"hunter2").is_none(), "`{path}` has the value");
    }
}

#[test]
fn command_lookup_tracks_path_variable() {
    let project = Project::new(&format_command_target("out", "cache = true", "tool > \"$1\""));
    let mut search_path = "/usr/bin:/bin".to_owned();
    for name in ["first", "second"] {
        project.write_script(&format!("{name}/tool"), &format!("printf {name}"));
        search_path = format!("{}/{name}:{search_path}", project.root);
        project.run_gantry(&format!("PATH={search_path} build")).assert_success();
        assert_eq!(project.read_file("build/devel/gen/out/out.txt"), name);
    }
}

#[test]
fn generator_loads_built_library_before_installed_copy() {
    let project = Project::new(
        "[targets.v]\nkind = \"shared-library\"\nsources = [\"v.c\"]\nsubdir = \"private\"\n\
        [targets.generator]\nkind = \"executable\"\nsources = [\"main.c\"]\ndeps = [\"v\"]\n\
        [targets.out]\nkind = \"command\"\ncommand = [\"generator\"]\nstdout = \"out.txt\"\n",
    );
    project
        .write_file("main.c", "#include <stdio.h>\nint v(void);\nint main(void) { putchar(v()); }");
    project.write_file("v.c", "int v(void) { return 'o'; }").write_file("installed/README", "");
    project.run_command("cc -shared -fPIC v.c -o installed/libv.so").assert_success();
    project.write_file("v.c", "int v(void) { return 'n'; }");
    project
        .run_gantry(&format!("LD_LIBRARY_PATH={}/installed build", project.root))
        .assert_success();
    assert_eq!(project.read_file("build/devel/gen/out/out.txt"), "n");
}

#[test]
fn invalid_variables_are_rejected() {
    let project = Project::new(&format_command_target("dump", "", PRINT_ENVIRONMENT));
    for pattern in ["*", "A=1", "A*B"] {
        let output = project.run_gantry(&format!("build --set pass-env={pattern}"));
        output
            .assert_rejected()
            .assert_output_contains("an item of `pass-env` is not a variable name");
    }
    let output = project.run_gantry("build --set pass-env=GANTRY_REMOTE_HEADERS");
    output
        .assert_rejected()
        .assert_output_contains("`pass-env` cannot name `GANTRY_REMOTE_HEADERS`");
    let latin1_path = std::ffi::OsStr::from_bytes(b"caf\xe9");
    let output = CommandOutput::capture(
        project.create_gantry_command("build").env("PYTHONPATH", latin1_path),
    );
    output.assert_rejected().assert_output_contains("the variable `PYTHONPATH` is not UTF-8");
}
