//! `install`, `uninstall` and `package`, checked with the tools that consume their output.

mod consumer_graphs;
mod consumers;
mod install;
mod interrupts;
mod last_build;
mod packages;
mod release;
mod run_paths;
mod skipped;
mod source_tarball;

use crate::support::{CommandOutput, Project, get_repository_root};

const PROJECT_METADATA: &str = r#"
description = """Greets people
It has a library, a program and a module."""
license = "MIT OR Apache-2.0"
homepage = "https://example.org/demo"

[dist]
maintainer = "Demo maintainers <maintainers@example.org>"
"#;

const TARGETS: &str = r#"
[targets.roots]
kind = "static-library"
sources = ["src/roots.c"]
libraries = ["m"]

[targets.greet]
kind = "library"
sources = ["src/greet.c"]
include-dirs = ["include"]
private-deps = ["roots"]
public-defines = ["GREET_API=7"]
version = "1.2.3"
install = true

[targets.loud]
kind = "module"
sources = ["src/loud.c"]
subdir = "demo"
deps = ["greet"]
install = true

[targets.hello]
kind = "executable"
sources = ["src/hello.c"]
deps = ["greet"]
install = true

[targets.never-built]
kind = "test"
sources = ["src/broken.c"]

[[install]]
to = "${mandir}"
manuals = ["hello.1"]

[[install]]
to = "${sysconfdir}"
files = ["demo.conf"]
"#;

const HELLO_SOURCE: &str = r#"#include <greet/greet.h>
#include <stdio.h>
int main(int argc, char **argv) { (void)argv; printf("%d %d\n", greet(argc * 81), GREET_API); }
"#;

/// Creates a project with a library, its private dependency, a module, an executable that prints
/// `9 7`, a man page and a configuration file.
fn create_demo_project() -> Project {
    create_demo_project_in("project", "")
}

fn create_demo_project_in(directory: &str, extra_tables: &str) -> Project {
    let project =
        Project::new_in_directory(directory, &[PROJECT_METADATA, TARGETS, extra_tables].concat());
    project
        .write_file("include/greet/greet.h", "int greet(int);\n")
        .write_file("src/roots.c", "#include <math.h>\nint root(int x) { return (int)sqrt(x); }\n")
        .write_file("src/greet.c", "int root(int);\nint greet(int x) { return root(x); }\n")
        .write_file("src/loud.c", "#include <greet/greet.h>\nint loud(void) { return greet(4); }\n")
        .write_file("src/hello.c", HELLO_SOURCE)
        .write_file("src/broken.c", "#error not needed for an install\n")
        .write_file("hello.1", ".TH HELLO 1\n.SH NAME\nhello \\- greet\n")
        .write_file("demo.conf", "volume = 1\n")
        .write_file(
            "LICENSE-APACHE",
            std::fs::read(get_repository_root().join("LICENSE-APACHE")).unwrap(),
        )
        .write_file(
            "LICENSE-MIT",
            std::fs::read(get_repository_root().join("LICENSE-MIT")).unwrap(),
        );
    project
}

trait ShellCommands {
    /// Runs `script` with `gantry` on `PATH`, asserts success, and returns its standard output.
    fn run_shell(&self, script: &str) -> String;

    /// Lists each file under `directory` with its mode, and each symlink with its target.
    fn list_files(&self, directory: &str) -> String {
        self.run_shell(&format!(
            "cd '{directory}'; find . -type l -printf '%P -> %l\\n' -o -type f -printf '%P %m\\n' | sort"
        ))
    }

    /// Returns the `RUNPATH` or `RPATH` entry of `file`, if any.
    fn get_run_path(&self, file: &str) -> Option<String> {
        let dynamic_section = self.run_shell(&format!("readelf -d '{file}'"));
        Some(dynamic_section.split_once("path: [")?.1.split_once("]\n")?.0.to_owned())
    }
}

impl ShellCommands for Project {
    #[track_caller]
    fn run_shell(&self, script: &str) -> String {
        let binary_directory =
            camino::Utf8Path::new(env!("CARGO_BIN_EXE_gantry")).parent().unwrap();
        let mut command = self.create_command("sh");
        command.env(
            "PATH",
            format!("{binary_directory}:{}:/usr/sbin:/sbin", std::env::var("PATH").unwrap()),
        );
        for identity_kind in ["AUTHOR", "COMMITTER"] {
            command.env(format!("GIT_{identity_kind}_NAME"), "Maintainers");
            command.env(format!("GIT_{identity_kind}_EMAIL"), "maintainers@example.org");
            command.env(format!("GIT_{identity_kind}_DATE"), "2026-03-04T05:06:07Z");
        }
        CommandOutput::capture(command.args(["-ec", script])).assert_success().stdout
    }
}
