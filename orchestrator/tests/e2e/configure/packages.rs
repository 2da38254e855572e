//! Detection of external libraries.

use super::{DEFINED, UNDEFINED, assert_macros, create_project};
use crate::support::Project;

const WIDGET: &str = r#"
[packages.widget]
pkg-config = "widget"
header = "widget.h"
library = "widget"
function = "widget_value"
version = ">= 2.0, < 3"
version-macro = "WIDGET_VERSION"
"#;

/// Installs a library under `prefix`. Its function returns `value`.
fn install_widget(project: &Project, prefix: &str, libdir: &str, version: &str, value: u8) {
    let header = format!("#define WIDGET_VERSION \"{version}\"\nint widget_value(void);\n");
    project.write_file(&format!("{prefix}/include/widget.h"), header);
    project.write_file(
        &format!("{prefix}/{libdir}/w.c"),
        format!("int widget_value(void) {{ return {value}; }}"),
    );
    project
        .run_command(&format!(
            "gcc -shared -fPIC '{prefix}/{libdir}/w.c' -o '{prefix}/{libdir}/libwidget.so'"
        ))
        .assert_success();
}

fn write_pc_file(project: &Project, path: &str, prefix: &str, version: &str) {
    let prefix = project.root.join(prefix);
    project.write_file(path, format!("Name: w\nDescription: w\nVersion: {version}\nCflags: -I{prefix}/include\nLibs: -L{prefix}/lib -lwidget\n"));
}

#[test]
fn missing_package_is_disabled_unless_requested_and_error_lists_attempts() {
    let project = create_project(WIDGET);
    project
        .run_gantry("configure")
        .assert_success()
        .assert_output_contains("`widget.h` is missing");
    assert_macros(&project, &[("HAVE_WIDGET", UNDEFINED)]);
    project.run_gantry("configure --with-widget").assert_rejected().assert_transcript(
        "\
error: package `widget` was not found
  argument --with-widget  requires it
  tried pkg-config widget: [..]
  tried widget.h -lwidget: `widget.h` is missing or does not compile
hint: [..]
",
    );
}

#[test]
fn prefix_is_searched_and_its_flags_apply_only_to_dependents() {
    let project = create_project(&format!(
        r#"{WIDGET}
[[probes]]
name = "WITH"
packages = ["widget"]
includes = ["widget.h"]
runs = "int main(void) {{ return widget_value() != 7; }}"

[[probes]]
headers = ["widget.h"]

[targets.show]
kind = "executable"
sources = ["show.c"]
deps = ["widget"]
"#
    ));
    install_widget(&project, "my sdk, v2", "lib64", "2.10", 7);
    project
        .write_file("show.c", "#include <widget.h>\nint main(void) { return widget_value(); }\n");
    project
        .run_gantry("build '--with-widget=my sdk, v2'")
        .assert_success()
        .assert_output_contains("on (2.10)");
    assert_macros(
        &project,
        &[("HAVE_WIDGET", DEFINED), ("WITH", DEFINED), ("HAVE_WIDGET_H", UNDEFINED)],
    );
    project.run_command("build/devel/bin/show").assert_exit_code(7);
}

#[test]
fn system_copy_does_not_satisfy_explicit_prefix() {
    let project =
        create_project("[packages.maths]\nheader = 'math.h'\nlibrary = 'm'\nfunction = 'cos'\n");
    project.run_gantry("configure --with-maths").assert_success();
    project.run_gantry("configure --with-maths=/usr").assert_success();
    project
        .run_gantry("configure --with-maths=empty")
        .assert_rejected()
        .assert_output_contains("empty/include/math.h");
}

#[test]
fn stubs_are_linked_but_excluded_from_run_path() {
    let project = create_project(WIDGET);
    install_widget(&project, "sdk", "lib64/stubs", "2.0", 1);
    project
        .run_gantry("explain widget.libs --with-widget=sdk")
        .assert_success()
        .assert_output_contains("lib64/stubs -lwidget\n");
}

#[test]
fn pkg_config_results_track_pc_file_and_are_validated() {
    let project = create_project(WIDGET);
    let assert_detection = |expected, expected_reason: &str| {
        project
            .run_gantry(&format!("PKG_CONFIG_PATH={}/pc configure", project.root))
            .assert_success();
        assert_macros(&project, &[("HAVE_WIDGET", expected)]);
        project
            .run_gantry("explain widget")
            .assert_success()
            .assert_output_contains(expected_reason);
    };
    install_widget(&project, "sdk", "lib", "2.1", 1);
    assert_detection(UNDEFINED, "pkg-config widget: ");
    write_pc_file(&project, "pc/widget.pc", "sdk", "2.1");
    assert_detection(DEFINED, "widget_value");
    write_pc_file(&project, "pc/widget.pc", "sdk", "3.0");
    assert_detection(UNDEFINED, "version 3.0 does not satisfy `>= 2.0, < 3`");
    write_pc_file(&project, "pc/widget.pc", "sdk", "2.2");
    std::fs::remove_file(project.root.join("sdk/lib/libwidget.so")).unwrap();
    assert_detection(UNDEFINED, "`widget_value` does not link");
}

#[test]
fn alternatives_are_tried_in_order_and_packages_can_depend_on_packages() {
    let project = create_project(
        r#"
[packages.maths]
alternatives = [{ library = "nosuch" }, { library = "m", function = "cos" }, { library = "c" }]

[packages.trig]
packages = ["maths"]
function = "sin"

[defines]
LIBS = "${trig.libs}"
"#,
    );
    project.run_gantry("configure").assert_success();
    assert_macros(&project, &[("HAVE_TRIG", DEFINED), ("LIBS", Some("\"-lm\""))]);
    project.run_gantry("configure --without-maths").assert_success();
    assert_macros(&project, &[("HAVE_TRIG", UNDEFINED), ("LIBS", UNDEFINED)]);
    project
        .run_gantry("configure --without-maths --with-trig")
        .assert_rejected()
        .assert_output_contains("`maths` is not used");
}

#[test]
fn header_without_pkg_config_module_does_not_enable_package() {
    let project =
        create_project("[packages.absent]\npkg-config = 'no-such-module'\nheader = 'stdio.h'\n");
    project.run_gantry("configure").assert_success();
    assert_macros(&project, &[("HAVE_ABSENT", UNDEFINED)]);
}

#[test]
fn hexadecimal_version_macro_is_compared_numerically() {
    let project = create_project(
        "[packages.'v${v}']\nforeach = { v = ['9', '10', '11'] }\nheader = 'stdio.h'\n\
         cflags = '-DV=0x10L'\nversion-macro = 'V'\nversion = '>= 0x${v}'\n",
    );
    project.run_gantry("configure").assert_success();
    assert_macros(
        &project,
        &[("HAVE_V9", DEFINED), ("HAVE_V10", DEFINED), ("HAVE_V11", UNDEFINED)],
    );
}

#[test]
fn prebuilt_library_path_is_relative_to_declaring_manifest() {
    let project = create_project("");
    let root_manifest = project.read_file("Gantry.toml");
    project
        .write_file("Gantry.toml", format!("include = 'sub'\n{root_manifest}"))
        .write_file("f.c", "void f(void) {}");
    project.write_file("sub/Gantry.toml", "[packages.pre]\nlibrary = './libf.a'\nfunction = 'f'\n[[probes]]\nlibraries = 'libf.a'\nfunctions = 'f'\n");
    project.run_command("sh -c 'cc -c f.c && ar rc sub/libf.a f.o'").assert_success();
    project.run_gantry("configure").assert_success();
    assert_macros(&project, &[("HAVE_PRE", DEFINED), ("HAVE_F", DEFINED)]);
}
