//! Invalid targets are rejected with their location in the manifest.

use crate::support::Project;

#[test]
fn cycle_error_prints_dependency_path() {
    let project = Project::new(
        "[targets]\n\
        a = { kind = 'static-library', deps = 'b' }\n\
        b = { kind = 'static-library', private-deps = 'c' }\n\
        c = { kind = 'static-library', deps = 'a' }",
    );
    project.run_gantry("check").assert_rejected().assert_transcript(
        "error: targets form a cycle: a -> b -> c -> a
  Gantry.toml:5  uses `b`
    | a = { kind = 'static-library', deps = 'b' }
  Gantry.toml:6  uses `c`
    | b = { kind = 'static-library', private-deps = 'c' }
  Gantry.toml:7  uses `a`
    | c = { kind = 'static-library', deps = 'a' }
hint: move the shared sources into a separate target
",
    );
}

#[test]
fn invalid_target_is_rejected_before_any_step_runs() {
    let project = Project::new("");
    project.write_file("a.c", "").write_file("a.f90", "");
    for (keys, expected_message) in [
        ("kind = 'exectuable'", "did you mean `executable`?"),
        ("kind = 'executable', sources = 'a.c', version = '1'", "unknown key `version`"),
        ("kind = 'executable', sources = 'src/*.c'", "no file matches `src/*.c`"),
        ("kind = 'executable', sources = '[a.c'", "invalid file pattern"),
        (
            "kind = 'executable', sources = 'a.f90'",
            "`a.f90` has an unsupported source file extension",
        ),
        ("kind = 'executable'", "`t` has nothing to link"),
        ("kind = 'executable', when = 'false', deps = 'cor'", "did you mean `core`?"),
        ("kind = 'executable', sources = '${target.cor}'", "did you mean `core`?"),
        ("kind = 'executable', sources = 'a.c', defines = '-DX'", "without `-D`"),
        ("kind = 'executable', sources = 'a.c', subdir = '../x'", "cannot name an output"),
        ("kind = 'static-library', output-name = 'core'", "libcore.a` would be produced twice"),
        ("kind = 'module', sources = 'a.c', libtool-version = '1:0:2'", "the age 2 is greater"),
        ("kind = 'module', sources = 'a.c', exports = 'a; b'", "is not a symbol"),
        ("kind = 'command', command = 'true', outputs = '../../../a.c'", "cannot name an output"),
        ("kind = 'command', command = 'true'", "`t` has no output"),
        ("kind = 'test', sources = 'a.c', timeout = 0", "a positive number"),
        ("kind = 'cmake', source = '.'", "there is no `CMakeLists.txt`"),
    ] {
        project
            .write_manifest(&format!("[targets]\ncore.kind = 'static-library'\nt = {{ {keys} }}"));
        project
            .run_gantry("build")
            .assert_rejected()
            .assert_output_contains(expected_message)
            .assert_output_contains("Gantry.toml:6");
        assert!(!project.root.join("build/devel/obj").exists());
    }
}

#[test]
fn disabled_target_is_error_only_when_requested() {
    let project = Project::new(
        "[options]\nextra = { type = 'bool', default = false }\n[targets]\n\
        tool = { kind = 'executable', when = 'extra', sources = 'a.c' }\n\
        rare = { kind = 'executable', default = false, sources = 'a.c' }",
    );
    project.write_file("a.c", "int main(void) { return 0; }");
    project
        .run_gantry("build")
        .assert_success()
        .assert_output_excludes("tool")
        .assert_output_excludes("rare");
    project
        .run_gantry("build tool")
        .assert_rejected()
        .assert_output_contains("`tool` cannot be built: `extra` is false");
    project
        .run_gantry("build rar")
        .assert_rejected()
        .assert_output_contains("did you mean `rare`?");
    project.run_gantry("build rare tool --enable-extra").assert_success();
    project.run_command("build/devel/bin/rare").assert_success();
}

#[test]
fn long_dependency_chain_does_not_overflow_stack() {
    let format_target = |index: u32| {
        format!("t{index} = {{ kind = 'static-library', needs = 't{}' }}\n", index + 1)
    };
    let chain: String = (0..20_000).map(format_target).collect();
    let project = Project::new(&format!("[targets]\n{chain}t20000.kind = 'static-library'"));
    project.run_gantry("check").assert_success();
}

#[test]
fn fifo_input_is_rejected() {
    for (name, keys) in [
        ("pipe.c", "kind = 'executable'\nsources = ['pipe.c']"),
        ("pipe.o", "kind = 'executable'\nsources = ['pipe.o']"),
        ("pipe.cl", "kind = 'bitcode'\nsources = ['pipe.cl']"),
        ("pipe", "kind = 'command'\ninputs = ['pipe']\ncommand = ['cat', 'pipe']\nstdout = 'out'"),
    ] {
        let project = Project::new(&format!("[targets.reader]\n{keys}\n"));
        project.run_command(&format!("mkfifo {name}")).assert_success();
        let output =
            project.run_command(&format!("timeout 60 {} build", env!("CARGO_BIN_EXE_gantry")));
        output
            .assert_exit_code(1)
            .assert_output_contains(&format!("`{name}` is not a regular file"));
    }
}
