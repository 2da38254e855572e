//! A Rust program links using only the directives that `BuildScript` prints.

use std::process::{Command, ExitCode};

const MANIFEST: &str = r#"
[project]
name = "demo"
version = "1.0.0"

[packages.driver]
pkg-config = "driver"
default = "yes"

[targets.plugin]
kind = "static-library"
sources = ["plugin.c"]
link-whole = true

[targets.threads]
kind = "static-library"
sources = ["threads.c"]
flags = ["-fopenmp"]
private-deps = ["plugin", "driver"]
"#;

fn run_command(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}\n{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn main() -> ExitCode {
    if std::env::var_os("GANTRY_TEST_BUILD_SCRIPT").is_some() {
        return gantry_build::BuildScript::new(".").target("threads").run();
    }
    // Test runners call the binary with `--list` to enumerate its tests.
    if std::env::args().any(|argument| argument == "--list") {
        println!("dependent_crate_links: test");
    } else {
        check_dependent_crate_links();
    }
    ExitCode::SUCCESS
}

fn check_dependent_crate_links() {
    let temp_dir = tempfile::tempdir().unwrap();
    let root = temp_dir.path();
    let format_constructor = |name| {
        format!(
            "#include <stdio.h>\n__attribute__((constructor)) static void start(void) {{ puts(\"{name}\"); fflush(stdout); }}"
        )
    };
    let libs = format!("-L{} -Wl,--whole-archive -ldriver -Wl,--no-whole-archive", root.display());
    let files = [
        ("Gantry.toml", MANIFEST),
        ("driver.pc", &format!("Name: d\nDescription: d\nVersion: 1\nLibs: {libs}\n")),
        ("driver.c", &format_constructor("driver")),
        ("plugin.c", &format_constructor("plugin")),
        ("threads.c", "#include <omp.h>\nint count(void) { return omp_get_num_threads(); }"),
        ("sys.rs", "extern \"C\" { pub fn count() -> i32; }"),
        ("main.rs", "fn main() { println!(\"{}\", unsafe { sys::count() }); }"),
    ];
    for (name, content) in files {
        std::fs::write(root.join(name), content).unwrap();
    }
    run_command(
        Command::new("sh")
            .args(["-ec", "cc -c driver.c; ar rc libdriver.a driver.o"])
            .current_dir(root),
    );

    let mut script = Command::new(std::env::current_exe().unwrap());
    script.current_dir(root).env_clear().env("PATH", std::env::var_os("PATH").unwrap());
    script.envs([("OUT_DIR", root.join("out")), ("GANTRY_CACHE_DIR", root.join("cache"))]);
    script.envs([("TARGET", "native"), ("HOST", "native"), ("OPT_LEVEL", "0"), ("DEBUG", "false")]);
    script.envs([
        ("PROFILE", "debug"),
        ("PKG_CONFIG_PATH", "."),
        ("GANTRY_TEST_BUILD_SCRIPT", "1"),
    ]);
    let directives = run_command(&mut script);
    let list_options = |key: &str, option: &str| -> Vec<String> {
        let values = directives.lines().filter_map(|line| line.strip_prefix(key));
        values.map(|value| format!("{option}{value}")).collect()
    };

    // As under Cargo, a dependent crate gets the search paths, and no `rustc-link-arg`.
    let create_rustc = || {
        let mut command = Command::new("rustc");
        command.args(["--edition=2021", "--out-dir"]).arg(root);
        command.args(list_options("cargo::rustc-link-search=", "-L"));
        command
    };
    let libraries = list_options("cargo::rustc-link-lib=", "-l");
    run_command(create_rustc().arg("--crate-type=rlib").arg(root.join("sys.rs")).args(libraries));
    run_command(create_rustc().arg(root.join("main.rs")).args(["--extern", "sys", "-L"]).arg(root));
    let stdout = run_command(&mut Command::new(root.join("main")));
    let mut lines: Vec<_> = stdout.lines().collect();
    lines.sort_unstable();
    assert_eq!(lines, ["1", "driver", "plugin"]);
}
