//! The conditions under which Cargo reruns a `BuildScript`.
//!
//! A build script receives no arguments, so this test has no harness: the temporary crate's
//! `build.rs` runs this executable, which then acts as the script.

use std::fs;
use std::process::{Command, ExitCode};

use camino::{Utf8Path, Utf8PathBuf};

const SCRIPT_VARIABLE: &str = "GANTRY_TEST_BUILD_SCRIPT";

const BUILD_RS: &str = r#"fn main() {
    let script = std::env::var("GANTRY_TEST_BUILD_SCRIPT").unwrap();
    assert!(std::process::Command::new(script).status().unwrap().success());
}"#;

const MAIN_RS: &str = r#"unsafe extern "C" { safe fn get_value() -> i32; }
fn main() { print!("{}", get_value()); }"#;

const MANIFEST: &str = r#"
[project]
name = "demo"
version = "1.0.0"
[targets.native]
kind = "static-library"
sources = ["**/*.c"]
"#;

const VALUE_C: &str = r#"
#if __has_include("optional/offset.h")
#include "optional/offset.h"
#else
#define OFFSET 0
#endif
int value = OFFSET;
int get_value(void) { return value; }
"#;

struct Crate {
    root: Utf8PathBuf,
}

impl Crate {
    fn write(&self, path: &str, text: &str) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    /// Runs `cargo run -v`. Returns its standard output and standard error.
    fn run_cargo(&self, variables: &[(&str, &str)]) -> (String, String) {
        let mut command = Command::new(env!("CARGO"));
        command.args(["run", "--offline", "-v", "--target-dir", "target"]).current_dir(&self.root);
        command.env(SCRIPT_VARIABLE, std::env::current_exe().unwrap());
        command.env("GANTRY_CACHE_DIR", self.root.with_file_name("cache"));
        let output = command.envs(variables.iter().copied()).output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(String::from_utf8);
        let (stdout, stderr) = (stdout.unwrap(), stderr.unwrap());
        assert!(output.status.success(), "{stderr}");
        (stdout, stderr)
    }

    /// Asserts that the program prints `expected` and that a rebuild is a no-op.
    #[track_caller]
    fn assert_prints(&self, expected: &str) {
        assert_eq!(self.run_cargo(&[]).0, expected);
        let (_, log) = self.run_cargo(&[]);
        assert!(log.contains("Fresh demo"), "{log}");
    }

    /// Adds a source file that increases the result of `get_value` by `increment`.
    fn add_source(&self, path: &str, increment: u32) {
        let function = format!("static void add(void) {{ value += {increment}; }}");
        self.write(path, &format!("extern int value;\n__attribute__((constructor)) {function}"));
    }
}

fn check_new_files_trigger_rerun() {
    let temp_dir = tempfile::tempdir().unwrap();
    let project = Crate { root: Utf8Path::from_path(temp_dir.path()).unwrap().join("demo") };
    project.write("Cargo.toml", "[package]\nname = \"demo\"\nedition = \"2024\"\n[workspace]\n");
    project.write("Gantry.toml", &format!("{MANIFEST}link-whole = true\n"));
    project.write("build.rs", BUILD_RS);
    project.write("src/main.rs", MAIN_RS);
    project.write("value.c", VALUE_C);
    project.assert_prints("0");

    project.add_source("beside_manifest.c", 1);
    project.assert_prints("1");
    project.add_source("src/nested.c", 10);
    project.assert_prints("11");
    project.write("optional/offset.h", "#define OFFSET 100\n");
    project.assert_prints("111");
    fs::remove_file(project.root.join("beside_manifest.c")).unwrap();
    project.assert_prints("110");

    let (_, log) = project.run_cargo(&[("OMPI_CFLAGS", "-DX")]);
    assert!(log.contains("OMPI_CFLAGS changed"), "{log}");
}

fn main() -> ExitCode {
    if std::env::var_os(SCRIPT_VARIABLE).is_some() {
        return gantry_build::BuildScript::new(".").run();
    }
    // Test runners call the binary with `--list` to enumerate its tests.
    if std::env::args().any(|argument| argument == "--list") {
        println!("new_files_trigger_rerun: test");
    } else {
        check_new_files_trigger_rerun();
    }
    ExitCode::SUCCESS
}
