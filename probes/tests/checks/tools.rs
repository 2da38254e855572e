//! Finding and identifying compilers and other programs, and caching their output.

use gantry_probes::{ErrorKind, Family, PackageQuery, ToolCommand, find_version};

use crate::fixture::*;

#[test]
fn compiler_is_identified_and_cached() {
    for_each_compiler(|fixture| {
        let compiler = fixture.create_prober(true).compiler(&fixture.create_spec()).unwrap();
        let version =
            fixture.run_shell(&format!("{} -dumpfullversion -dumpversion", fixture.compiler));
        assert_eq!(compiler.version.to_string(), version.trim());
        assert_eq!(compiler.family, if fixture.is_gcc() { Family::Gcc } else { Family::Clang });
        assert_eq!(compiler.get_predefined_macro("__CHAR_BIT__"), Some("8"));
        assert!(compiler.include_dirs.iter().any(|dir| dir == "/usr/include"));
        assert!(compiler.library_dirs.iter().any(|dir| dir.join("libc.so").is_file()));
        let parts = if fixture.is_gcc() {
            ["/cc1", "/as", "/ld", "/libbfd"]
        } else {
            ["/clang", "/libLLVM", "/ld", "/libbfd"]
        };
        for part in parts {
            assert!(
                compiler.files.iter().any(|path| path.as_str().contains(part)),
                "{part}: {:?}",
                compiler.files
            );
        }
        let archiver = fixture.create_prober(true).find_archiver(&compiler).unwrap();
        assert!(archiver.argv[0].contains(if fixture.is_gcc() { "gcc-ar" } else { "llvm-ar" }));

        fixture.take_commands();
        assert_eq!(
            fixture.create_prober(true).compiler(&fixture.create_spec()).unwrap().digest,
            compiler.digest
        );
        assert_eq!(fixture.take_commands(), [""; 0]);
    });
}

#[test]
fn launchers_are_detected_by_name_and_through_symlinks() {
    let mut fixture = Fixture::new("bin/ccache gcc -m32");
    fixture.write_script("bin/ccache", "exit 9").run_shell("ln -s ccache bin/gcc");
    let path = format!("{}/bin:{}", fixture.root, fixture.environment["PATH"]);
    for (command, path) in
        [("bin/ccache gcc -m32", fixture.environment["PATH"].clone()), ("gcc -m32", path)]
    {
        fixture.compiler = command.into();
        fixture.environment.insert("PATH".into(), path);
        let compiler = fixture.create_prober(true).compiler(&fixture.create_spec()).unwrap();
        assert_eq!(compiler.launcher, [fixture.root.join("bin/ccache").as_str()]);
        assert_eq!(
            (compiler.argv.len(), compiler.get_predefined_macro("__SIZEOF_LONG__")),
            (2, Some("4"))
        );
    }
}

#[test]
fn default_compiler_uses_cc_crate_variables() {
    let mut fixture = Fixture::new("");
    let find_compiler =
        |fixture: &Fixture| fixture.create_prober(true).compiler(&fixture.create_spec());
    assert!(find_compiler(&fixture).unwrap().argv[0].ends_with("/cc"));
    fixture.environment.insert("CC_x86_64_unknown_linux_gnu".into(), CLANG.into());
    assert_eq!(find_compiler(&fixture).unwrap().family, Family::Clang);
    fixture.environment.insert("CC_x86_64_unknown_linux_gnu".into(), "gcc -m32".into());
    assert_eq!(find_compiler(&fixture).unwrap().argv[1..], ["-m32"]);
    for (command, kind) in [
        ("nosuch-cc", ErrorKind::NotFound),
        ("true", ErrorKind::Toolchain),
        ("gcc -fbogus", ErrorKind::Toolchain),
    ] {
        fixture.compiler = command.into();
        assert_eq!(find_compiler(&fixture).unwrap_err().kind, kind, "{command}");
    }
}

#[test]
fn command_runs_again_when_its_program_or_an_input_changes() {
    let fixture = Fixture::new(GCC);
    let command = ToolCommand {
        argv: split_arguments("./tool"),
        inputs: vec!["input".into()],
        stdin: "v".into(),
        ..ToolCommand::default()
    };
    let assert_output = |version: &str| {
        for process_count in [1, 0] {
            assert_eq!(
                find_version(&fixture.create_prober(true).run_tool(&command).unwrap().stdout),
                Some(version)
            );
            assert_eq!(fixture.take_commands().len(), process_count);
        }
    };
    fixture.write_script("tool", "cat - input || echo 0.1");
    assert_output("0.1");
    fixture.write("input", "1.5");
    assert_output("1.5");
    fixture.write_script("tool", "echo 2.0");
    assert_output("2.0");
}

#[test]
fn pkg_config_depends_on_its_files_and_directories() {
    let mut fixture = Fixture::new(GCC);
    fixture.environment.insert("PKG_CONFIG_PATH".into(), "high:low".into());
    let assert_output = |expected: Option<&str>| {
        let query = PackageQuery { module: "demo >= 1".into(), ..PackageQuery::default() };
        for _ in 0..2 {
            fixture.take_commands();
            let package = fixture.create_prober(true).query_pkg_config(&query).unwrap().ok();
            let actual = package.map(|package| {
                format!("{} {:?} {:?}", package.version, package.compile_flags, package.libraries)
            });
            assert_eq!(actual.as_deref(), expected);
        }
        assert_eq!(fixture.take_commands(), [""; 0]);
    };
    let format_pc_file =
        |version, rest| format!("Name: x\nDescription: x\nVersion: {version}\n{rest}");
    assert_output(None);
    fixture.write("low/demo.pc", &format_pc_file("1.2", "Requires: base\nLibs: -ldemo"));
    assert_output(None);
    fixture.write("low/base.pc", &format_pc_file("1", "Cflags: \"-I/my sdk\""));
    assert_output(Some(r#"1.2 ["-I/my sdk"] ["-ldemo"]"#));
    fixture.write("low/base.pc", &format_pc_file("1", "Cflags: -DBASE"));
    assert_output(Some(r#"1.2 ["-DBASE"] ["-ldemo"]"#));
    fixture.write("high/demo.pc", &format_pc_file("2", ""));
    assert_output(Some("2 [] []"));
}
