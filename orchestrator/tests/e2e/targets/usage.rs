//! Propagation of usage requirements: which flags and include directories each compile receives.

use super::*;
use crate::support::CLANG;

fn read_compile_commands(project: &Project) -> Vec<serde_json::Value> {
    serde_json::from_str(&project.read_file("build/devel/compile_commands.json")).unwrap()
}

/// Returns the `-D` and `-I` arguments of the command that compiles `file`.
fn get_preprocessor_flags(project: &Project, file: &str) -> String {
    let entry =
        read_compile_commands(project).into_iter().find(|entry| entry["file"] == file).unwrap();
    let arguments =
        entry["arguments"].as_array().unwrap().iter().map(|argument| argument.as_str().unwrap());
    let arguments =
        arguments.filter(|argument| argument.starts_with("-D") || argument.starts_with("-I"));
    arguments.collect::<Vec<_>>().join(" ").replace("-Ibuild/devel/include ", "")
}

#[test]
fn only_public_usage_requirements_propagate() {
    let project = Project::new(
        r#"[targets.base]
        kind = "static-library"
        sources = "base.c"
        include-dirs = "base"
        private-include-dirs = "base/inner"
        defines = "BASE_PRIVATE"
        public-defines = "BASE"
        [targets]
        secret = { kind = "static-library", sources = "secret.c", include-dirs = "secret", public-defines = "SECRET" }
        headers = { kind = "static-library", include-dirs = "only" }
        mid = { kind = "static-library", sources = "mid.c", deps = ["base", "headers"], private-deps = "secret" }
        app = { kind = "executable", sources = "main.c", deps = "mid" }"#,
    );
    project.write_file("main.c", PRINT_VALUE_SOURCE).write_file("base.c", "int base = 1;");
    project.write_file("secret.c", "int secret = 20;");
    project
        .write_file("mid.c", "extern int base, secret; int value(void) { return base + secret; }");
    project.run_gantry("build").assert_success();
    assert_eq!(capture_stdout(&project, "build/devel/bin/app"), "21");
    assert_eq!(
        get_preprocessor_flags(&project, "base.c"),
        "-Ibase/inner -Ibase -DBASE -DBASE_PRIVATE"
    );
    assert_eq!(get_preprocessor_flags(&project, "mid.c"), "-Ibase -Ionly -Isecret -DBASE -DSECRET");
    assert_eq!(get_preprocessor_flags(&project, "main.c"), "-Ibase -Ionly -DBASE");
}

#[test]
fn package_flags_apply_only_to_dependents_and_their_links() {
    let project = Project::new(
        r#"[packages]
        ext = { header = "ext.h", library = "ext", function = "ext" }
        absent = { header = "no_such_header.h" }
        [targets]
        v = { kind = "static-library", sources = "v.c", private-deps = ["ext", "absent"] }
        app = { kind = "executable", sources = "main.c", deps = "v" }"#,
    );
    project.write_file("sdk/include/ext.h", "int ext(void);").write_file("sdk/lib/.keep", "");
    let install_and_build = |value: u32| {
        project.write_file("ext.c", format!("int ext(void) {{ return {value}; }}"));
        project.run_command("gcc -c ext.c").assert_success();
        project.run_command("ar rc sdk/lib/libext.a ext.o").assert_success();
        project.run_gantry(&format!("build --with-ext={}/sdk", project.root)).assert_success();
    };
    project.write_file("v.c", "#include <ext.h>\nint value(void) { return ext(); }");
    project.write_file(
        "main.c",
        format!("#if __has_include(<ext.h>)\n#error\n#endif\n{PRINT_VALUE_SOURCE}"),
    );
    for value in [7, 8] {
        install_and_build(value);
        assert_eq!(capture_stdout(&project, "build/devel/bin/app"), value.to_string());
    }
}

#[test]
fn flags_accumulate_by_manifest_target_language_and_file() {
    let project = Project::new("");
    let root_manifest = "include = 'sub'\n[project]\nname = 'p'\nversion = '1'\n\
        [defaults]\ndefines = 'ROOT'\ninclude-dirs = 'top'";
    project.write_file("Gantry.toml", root_manifest).write_file(
        "sub/Gantry.toml",
        r#"[defaults]
        c-flags = "-DSUB_C"
        [targets.v]
        kind = "static-library"
        sources = ["*.c", "*.cc", "*.h", "../up.c"]
        exclude = "skip*"
        defines = ['DIR="${source-dir}"']
        cxx-flags = "-DCXX"
        files = [{ match = "hot*.c", defines = "HOT" }]"#,
    );
    for file in ["sub/a.c", "sub/hot1.c", "sub/b.cc", "up.c"] {
        project.write_file(file, "const char *dir(void) { return DIR; }");
    }
    project.write_file("sub/skip.c", "#error").write_file("sub/h.h", "#error");
    project.run_gantry("build CPPFLAGS=-Iuser").assert_success();
    let directory_define = "-DDIR=\"sub\"";
    assert_eq!(
        get_preprocessor_flags(&project, "up.c"),
        format!("-Itop -Iuser -DROOT -DSUB_C {directory_define}")
    );
    assert_eq!(
        get_preprocessor_flags(&project, "sub/hot1.c"),
        format!("-Itop -Iuser -DROOT -DSUB_C {directory_define} -DHOT")
    );
    assert_eq!(
        get_preprocessor_flags(&project, "sub/b.cc"),
        format!("-Itop -Iuser -DROOT {directory_define} -DCXX")
    );
}

#[test]
fn assembly_is_rebuilt_when_included_files_change() {
    for compiler in ["gcc", CLANG] {
        let project = Project::new(
            r#"[targets.app]
            kind = "executable"
            sources = ["main.c", "v.c", "a.S", "b.s"]
            asm-flags = "-DFROM_FLAG=100""#,
        );
        let format_data_symbol = |name: &str, body: &str| {
            format!(
                ".data\n.globl {name}\n{name}: {body}\n.section .note.GNU-stack,\"\",%progbits\n"
            )
        };
        project.write_file(
            "a.S",
            format!("#include \"n.h\"\n{}", format_data_symbol("a", ".long FROM_FLAG + N")),
        );
        project
            .write_file("b.s", format_data_symbol("b", ".incbin \"byte\""))
            .write_file("main.c", PRINT_VALUE_SOURCE);
        project.write_file("v.c", "extern int a; extern char b; int value(void) { return a + b; }");
        for (header_value, byte, expected_sum) in [(10, 1, "111"), (20, 1, "121"), (20, 2, "122")] {
            project
                .write_file("n.h", format!("#define N {header_value}"))
                .write_file("byte", [byte]);
            project.run_gantry(&format!("build CC={compiler} CFLAGS=-Werror")).assert_success();
            assert_eq!(capture_stdout(&project, "build/devel/bin/app"), expected_sum, "{compiler}");
        }
    }
}

#[test]
fn compile_commands_are_runnable_and_rewritten_only_on_plan_change() {
    let manifest = "[targets]\napp = { kind = 'executable', sources = '*.c' }";
    let project = Project::new_in_directory("my $dir #1", manifest);
    project.write_file("-a \"b\".c", "int main(void) { return 0; }");
    project.run_gantry("build").assert_success();
    let entry = &read_compile_commands(&project)[0];
    assert_eq!(entry["directory"], project.root.as_str());
    let arguments: Vec<_> = entry["arguments"]
        .as_array()
        .unwrap()
        .iter()
        .flat_map(|argument| argument.as_str())
        .collect();
    CommandOutput::capture(project.create_command(arguments[0]).args(&arguments[1..]))
        .assert_success();

    let path = project.root.join("build/devel/compile_commands.json");
    let get_mtime = || path.metadata().unwrap().modified().unwrap();
    let previous_mtime = get_mtime();
    project
        .write_file("-a \"b\".c", "int main(void) { return 1; }")
        .run_gantry("build")
        .assert_success();
    assert_eq!(get_mtime(), previous_mtime);
    project.write_file("new.c", "int x;").run_gantry("build").assert_success();
    assert_eq!(read_compile_commands(&project).len(), 2);
    project
        .write_file("build/devel/compile_commands.json", "[]")
        .run_gantry("build")
        .assert_success();
    assert_eq!(read_compile_commands(&project).len(), 2);
}

#[test]
fn coverage_data_is_written_next_to_object_from_any_working_directory() {
    let project = Project::new("[targets]\nt = { kind = 'test', sources = 't.c' }");
    project.write_file("t.c", "int main(void) {\n  return 0;\n}\n");
    project.run_gantry("test -B out CFLAGS=--coverage").assert_success();
    project
        .run_command("gcov -t out/obj/t/t.c.o")
        .assert_success()
        .assert_output_contains("1:    2:  return 0;");
}
