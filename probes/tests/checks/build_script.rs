//! Runs the example build script with the variables that Cargo would set.

use std::process::Command;

use crate::fixture::*;

include!("../../examples/build.rs");

/// A build script uses the process's environment and standard output, so it needs a separate
/// process.
#[test]
#[ignore = "started by the test below"]
fn run_the_example() {
    main().unwrap();
}

#[test]
fn example_emits_cfgs_and_header_for_native_and_cross_targets() {
    let host = "x86_64-unknown-linux-gnu";
    for (target, compiler) in
        [(host, GCC), (host, CLANG), ("aarch64-unknown-linux-gnu", "aarch64-linux-gnu-gcc")]
    {
        let fixture = Fixture::new(compiler);
        let out_dir = fixture.root.join("target/debug/build/demo/out");
        std::fs::create_dir_all(&out_dir).unwrap();
        let mut command = Command::new(std::env::current_exe().unwrap());
        command.args(["--ignored", "--nocapture", "run_the_example"]).current_dir(&fixture.root);
        command
            .env_clear()
            .envs(&fixture.environment)
            .env("OUT_DIR", &out_dir)
            .env("OPT_LEVEL", "2");
        command.envs([
            ("HOST", host),
            ("TARGET", target),
            ("CC", compiler),
            ("CFLAGS", "-Iinclude -I."),
        ]);
        fixture.write("include/other.h", "");
        let output = command.output().unwrap();
        let stdout = String::from_utf8_lossy(&output.stdout);
        assert!(output.status.success(), "{stdout}{}", String::from_utf8_lossy(&output.stderr));

        let cfgs: Vec<_> =
            stdout.lines().filter_map(|line| line.strip_prefix("cargo::rustc-cfg=")).collect();
        let expected = "have_sys_epoll_h have_strnlen have_struct_stat_st_mtim sizeof_long=\"8\" have_byte_swap";
        assert_eq!(cfgs.join(" "), expected);
        assert!(stdout.contains("cargo::rustc-check-cfg=cfg(have_pledge, values(any()))\n"));
        let watched_paths =
            stdout.lines().filter_map(|line| line.strip_prefix("cargo::rerun-if-changed="));
        let watched_paths: Vec<_> =
            watched_paths.map(|path| fixture.root.join(path).canonicalize().unwrap()).collect();
        for directory in ["include", "."] {
            let expected = fixture.root.join(directory).canonicalize().unwrap();
            assert!(watched_paths.contains(&expected), "{watched_paths:?}");
        }
        assert!(stdout.contains("cargo::rerun-if-env-changed=PATH\n"), "{stdout}");
        let header = std::fs::read_to_string(out_dir.join("config.h")).unwrap();
        assert!(header.contains("#define HAVE_STRNLEN 1\n/* #undef HAVE_PLEDGE */\n"), "{header}");
    }
}
