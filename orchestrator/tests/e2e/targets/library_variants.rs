//! A `library` whose static and shared variants have different defines.

use crate::support::Project;

const MANIFEST: &str = r#"
[targets.core]
kind = "library"
sources = ["a.c", "b.c"]
shared-defines = ["IS_SHARED"]
"#;

const VARIANT_NAME_MACRO: &str =
    "#ifdef IS_SHARED\n#define NAME(x) x##_shared\n#else\n#define NAME(x) x##_static\n#endif\n";

/// Builds `project` and returns the sorted names of the compiled sources.
fn build_and_list_compiled_sources(project: &Project) -> String {
    project.write_file("log", "");
    project.run_gantry(&format!("build CC={}/cc", project.root)).assert_success();
    let log = project.read_file("log");
    let mut sources: Vec<_> =
        log.split_whitespace().filter(|argument| ["a.c", "b.c"].contains(argument)).collect();
    sources.sort_unstable();
    sources.join(" ")
}

#[test]
fn source_is_compiled_twice_only_while_its_inputs_reference_macro() {
    let project = Project::new(MANIFEST);
    project.write_script("cc", &format!("echo \"$@\" >> {}/log; exec gcc \"$@\"", project.root));
    project
        .write_file("a.c", format!("{VARIANT_NAME_MACRO}int NAME(a);"))
        .write_file("b.c", "#include \"b.h\"\nint NAME(b);");
    project.write_file("b.h", "#define NAME(x) x##_NOT_IS_SHARED\n");
    let list_archive_symbols =
        || project.run_command("nm build/devel/lib/libcore.a").assert_success();

    assert_eq!(build_and_list_compiled_sources(&project), "a.c a.c b.c");
    list_archive_symbols()
        .assert_output_contains("a_static")
        .assert_output_contains("b_NOT_IS_SHARED");
    assert_eq!(build_and_list_compiled_sources(&project), "");

    project.write_file("b.h", "#define NAME(x) x##_edited\n");
    assert_eq!(build_and_list_compiled_sources(&project), "b.c");
    list_archive_symbols().assert_output_contains("b_edited");

    project.write_file("b.h", VARIANT_NAME_MACRO);
    assert_eq!(build_and_list_compiled_sources(&project), "b.c b.c");
    list_archive_symbols().assert_output_contains("b_static").assert_output_excludes("_shared");

    project.write_file(
        "b.h",
        "#if FORM\n#define NAME(x) x##_shared\n#else\n#define NAME(x) x##_other\n#endif\n",
    );
    project.write_manifest(&format!("{MANIFEST}defines = ['FORM=IS_SHARED']"));
    build_and_list_compiled_sources(&project);
    list_archive_symbols().assert_output_contains("b_other");
}

#[test]
fn token_pasted_macro_name_compiles_each_variant_separately() {
    let project = Project::new(&format!("{MANIFEST}defines = ['SUFFIX=SHARED']"));
    project.write_script("cc", &format!("echo \"$@\" >> {}/log; exec gcc \"$@\"", project.root));
    let paste_macros = "#define PASTE(a, b) a##b\n#define JOIN(a, b) PASTE(a, b)\n";
    project.write_file(
        "b.c",
        format!("#include <stdio.h>\n{paste_macros}int JOIN(b, _); /* IS_SHARED */"),
    );
    for (condition, expected) in
        [("JOIN(IS_, SUFFIX)", "a.c a.c b.c"), ("IS_SH\\\nARED", "a.c a.c")]
    {
        let source =
            format!("{paste_macros}#if {condition}\nint a_shared;\n#else\nint a_static;\n#endif");
        project.write_file("a.c", source);
        assert_eq!(build_and_list_compiled_sources(&project), expected);
        project
            .run_command("nm build/devel/lib/libcore.a")
            .assert_success()
            .assert_output_contains("a_static");
    }
}

#[test]
fn macro_debug_information_matches_each_variant() {
    let project = Project::new(MANIFEST);
    project.write_file("a.c", "int a;").write_file("b.c", "int b;");
    project.run_gantry("build CFLAGS=-g3").assert_success();
    project.run_command("grep -c IS_SHARED build/devel/lib/libcore.so").assert_success();
    project.run_command("grep -c IS_SHARED build/devel/lib/libcore.a").assert_exit_code(1);
}
