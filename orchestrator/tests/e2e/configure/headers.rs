//! Generated headers and files.

use super::{assert_macros, create_project};
use crate::support::Project;

#[test]
fn user_text_is_escaped_in_every_header_format() {
    let project = Project::new(
        r#"
[options]
greeting = { type = "string", define = "GREETING", help = "ends */ early" }
[headers."plain.h"]
[headers."autoconf.h"]
template = "autoconf.h.in"
[headers."cmake.h"]
template = "cmake.h.in"
"#,
    );
    project
        .write_file("autoconf.h.in", "#undef GREETING\n")
        .write_file("cmake.h.in", "#cmakedefine GREETING \"@GREETING@\"\n");
    let text = "a \"b\" \\ ??/ ${x} @GREETING@ é\n#error";
    assert!(
        project
            .create_gantry_command("configure")
            .arg(format!("--enable-greeting={text}"))
            .output()
            .unwrap()
            .status
            .success()
    );
    project
        .write_file("show.c", "#include <stdio.h>\nint main(void) { fputs(GREETING, stdout); }\n");
    for header in ["plain.h", "autoconf.h", "cmake.h"] {
        project
            .run_command(&format!(
                "gcc -std=c99 -Werror -include build/devel/include/{header} show.c -o show"
            ))
            .assert_success();
        assert_eq!(
            project.run_command(project.root.join("show").as_str()).stdout,
            text,
            "{header}"
        );
    }
}

#[test]
fn generated_files_are_rewritten_on_change_and_removed_when_disabled() {
    let project = Project::new(
        r#"
[options]
extra = { type = "bool", default = true }
[headers."config.h"]
[files."share/demo.pc"]
when = "extra"
template = "demo.pc.in"
values = { LIBS = ["-ldemo", "-lm"] }
"#,
    );
    project.write_file(
        "demo.pc.in",
        "prefix=@prefix@\nVersion: @project.version@\nLibs: -L${libdir} @LIBS@ me@example.org\n",
    );
    project.run_gantry("configure --prefix=/opt/x").assert_success();
    assert_eq!(
        project.read_file("build/devel/share/demo.pc"),
        "prefix=/opt/x\nVersion: 1.2.0\nLibs: -L${libdir} -ldemo -lm me@example.org\n"
    );
    let get_mtime = || {
        project.root.join("build/devel/include/config.h").metadata().unwrap().modified().unwrap()
    };
    let previous_mtime = get_mtime();
    project.run_gantry("configure --disable-extra").assert_success();
    assert_eq!(get_mtime(), previous_mtime);
    assert!(!project.root.join("build/devel/share/demo.pc").exists());
}

#[test]
fn header_can_filter_and_prefix_macros() {
    let project =
        create_project("only = ['USE_*']\nprefix = 'DEMO_'\n[defines]\nUSE_X = 3\nOTHER = 1\n");
    project.run_gantry("configure").assert_success();
    assert_macros(&project, &[("DEMO_USE_X", Some("3"))]);
    assert!(!project.read_file("build/devel/include/config.h").contains("OTHER"));
}

#[test]
fn template_typo_is_reported_and_ambiguous_format_is_rejected() {
    let project = create_project("template = 'config.h.in'\n[defines]\nHAVE_WIDGETS = 1\n");
    project.write_file("config.h.in", "#undef HAVE_WIDGET\n#undef const\n");
    project
        .run_gantry("configure")
        .assert_success()
        .assert_output_contains("did you mean `HAVE_WIDGETS`?")
        .assert_output_excludes("const");
    project.write_file("config.h.in", "#undef HAVE_WIDGETS\n#define V \"@project.version@\"\n");
    project
        .run_gantry("configure")
        .assert_rejected()
        .assert_output_contains("format = \"autoconf\"");
}

#[test]
fn output_outside_build_directory_is_rejected() {
    for name in ["../../../escape.h", "/tmp/escape.h"] {
        Project::new(&format!("[headers.'{name}']\n"))
            .run_gantry("configure")
            .assert_rejected()
            .assert_output_contains("not a file within");
    }
}

#[test]
fn generated_file_never_overwrites_other_file() {
    let project = create_project("");
    project
        .write_file("t.c", "int main(void) { return @cross@; }\n")
        .write_file("old-mac", "a\rb\r");
    let app_table = "[targets.app]\nkind = 'executable'\nsources = 't.c'\n";
    for (name, template, options, expected_message) in [
        ("bin/app", "t.c", "", "both configured and built"),
        ("compile_commands.json", "t.c", "", "both configured and built"),
        ("config.log", "t.c", "", "Gantry itself writes"),
        ("t.c", "t.c", "-B .", "would overwrite `t.c`"),
        ("lines", "old-mac", "", "LF or CRLF"),
    ] {
        project.write_manifest(&format!("[files.'{name}']\ntemplate = '{template}'\n{app_table}"));
        project
            .run_gantry(&format!("configure {options}"))
            .assert_rejected()
            .assert_output_contains(expected_message);
    }
    assert!(project.read_file("t.c").contains("@cross@"));
}

#[test]
fn cmake_template_has_project_variables() {
    let project = crate::support::Project::new(
        "description = 'A \"demo\"'\n[headers.'c.h']\ntemplate = 'c.h.in'\nvalues = { PROJECT_HOMEPAGE_URL = 'custom' }",
    );
    let template = "#cmakedefine PROJECT_VERSION \"@PROJECT_VERSION@\"\n\
        @PROJECT_NAME@ ${CMAKE_PROJECT_NAME} @PROJECT_VERSION_MAJOR@ ${demo_VERSION_MINOR} \
        @PROJECT_VERSION_PATCH@ [@PROJECT_VERSION_TWEAK@] @PROJECT_DESCRIPTION@ @PROJECT_HOMEPAGE_URL@\n";
    project.write_file("c.h.in", template).run_gantry("configure").assert_success();
    assert_eq!(
        project.read_file("build/devel/include/c.h"),
        "#define PROJECT_VERSION \"1.2.0\"\ndemo demo 1 2 0 [] A \\\"demo\\\" custom\n"
    );
}
