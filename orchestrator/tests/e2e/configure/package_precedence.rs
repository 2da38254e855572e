//! A target compiles against, links and loads the copy of a package that the probes found.

use crate::support::{CLANG, Project};

const MAIN_SOURCE: &str = r#"#include <stdio.h>
#include <bar.h>
#include <foo.h>
int main(void) { printf("bar %d %d foo %d %d", bar_VERSION, bar(), foo_VERSION, foo()); }
"#;

const MANIFEST: &str = r#"
[packages.'${name}']
foreach = { name = ["bar", "foo"] }
header = "${name}.h"
library = "${name}"
function = "${name}"

[targets.app]
kind = "executable"
sources = ["main.c"]
deps = ["foo", "bar"]
"#;

#[derive(Clone, Copy, Debug)]
enum LibraryKind {
    Shared,
    WithoutSoname,
    Archive,
}

/// Installs a library whose header and function both report `version`.
fn install_library(project: &Project, prefix: &str, name: &str, version: u8, kind: LibraryKind) {
    let header = format!(
        "#define {name}_VERSION {version}\nint {name}(void);\nstatic inline void {name}_warn(int unused) {{}}\n"
    );
    project.write_file(&format!("{prefix}/include/{name}.h"), header);
    project.write_file(
        &format!("{prefix}/lib/l.c"),
        format!("int {name}(void) {{ return {version}; }}"),
    );
    let command = match kind {
        LibraryKind::Shared => format!(
            "cc -shared l.c -Wl,-soname,lib{name}.so.1 -o lib{name}.so.1; ln -s lib{name}.so.1 lib{name}.so"
        ),
        LibraryKind::WithoutSoname => format!("cc -shared l.c -o lib{name}.so"),
        LibraryKind::Archive => format!("cc -c l.c; ar rc lib{name}.a l.o"),
    };
    project.run_command(&format!("sh -ec \"cd '{prefix}/lib'; {command}\"")).assert_success();
}

fn write_pc_file(project: &Project, prefix: &str, name: &str, fields: &str) {
    let text = format!(
        "prefix={}\nName: {name}\nDescription: d\nVersion: 1\n{fields}\n",
        project.root.join(prefix)
    );
    project.write_file(&format!("pc/{name}.pc"), text);
}

#[track_caller]
fn assert_app_prints(project: &Project, command_line: &str, expected: &str) {
    project.run_gantry(command_line).assert_success();
    assert_eq!(
        project.run_command("build/devel/bin/app").assert_success().stdout,
        expected,
        "{command_line}"
    );
}

#[test]
fn named_prefix_precedes_search_paths_of_flags_and_variables() {
    for kind in [LibraryKind::Shared, LibraryKind::WithoutSoname, LibraryKind::Archive] {
        let project = Project::new(MANIFEST);
        project.write_file("main.c", MAIN_SOURCE);
        install_library(&project, "old", "bar", 1, LibraryKind::Shared);
        install_library(&project, "old", "foo", 1, LibraryKind::Shared);
        install_library(&project, "new", "bar", 2, kind);
        let (old_prefix, new_prefix) = (project.root.join("old"), project.root.join("new"));
        let run_path = format!("-Wl,-rpath,{old_prefix}/lib");
        let environments = [
            format!("CPPFLAGS=-I{old_prefix}/include 'LDFLAGS=-L{old_prefix}/lib {run_path}'"),
            format!("CPATH={old_prefix}/include LIBRARY_PATH={old_prefix}/lib LDFLAGS={run_path}"),
            format!(
                "CC={CLANG} 'CPPFLAGS=-I{old_prefix}/include -I{new_prefix}/include' 'LDFLAGS=-L{old_prefix}/lib -L{new_prefix}/lib {run_path}'"
            ),
        ];
        let environment_count =
            if matches!(kind, LibraryKind::Shared) { environments.len() } else { 1 };
        for environment in &environments[..environment_count] {
            assert_app_prints(
                &project,
                &format!("{environment} build --with-bar=new"),
                "bar 2 2 foo 1 1",
            );
        }
    }
}

#[test]
fn orders_prefixes_of_two_packages_or_rejects_them() {
    let project = Project::new(MANIFEST);
    project.write_file("main.c", MAIN_SOURCE);
    install_library(&project, "a", "bar", 1, LibraryKind::Shared);
    install_library(&project, "a", "foo", 1, LibraryKind::Shared);
    install_library(&project, "b", "bar", 2, LibraryKind::Shared);
    let command_line = "build --with-foo=a --with-bar=b";
    assert_app_prints(&project, command_line, "bar 2 2 foo 1 1");

    install_library(&project, "b", "foo", 2, LibraryKind::Shared);
    let output = project
        .run_gantry(command_line)
        .assert_rejected()
        .assert_output_contains("no order of the include directories");
    output.assert_output_contains("a/include/foo.h").assert_output_contains("b/include/bar.h");
    std::fs::remove_file(project.root.join("b/include/foo.h")).unwrap();
    project
        .run_gantry(command_line)
        .assert_rejected()
        .assert_output_contains("no order of the run paths");
}

#[test]
fn prefix_does_not_shadow_system_package() {
    let project = Project::new(&format!(
        "{}\n[packages.maths]\nheader = 'math.h'\nlibrary = 'm'\nfunction = 'cos'",
        MANIFEST.replace(r#"["foo", "bar"]"#, r#"["foo", "bar", "maths"]"#)
    ));
    let main_source = "#include <bar.h>\n#include <math.h>\nint main(int count, char **) { return cos(count - 1) + bar(); }";
    project.write_file("main.c", main_source.replace("char **", "char **arguments"));
    install_library(&project, "sdk", "bar", 2, LibraryKind::Archive);
    install_library(&project, "sdk", "m", 1, LibraryKind::Archive);
    project.write_file("sdk/include/math.h", "#error the copy in the prefix\n");
    project.run_gantry("build --with-bar=sdk").assert_success();
    project.run_command("build/devel/bin/app").assert_exit_code(3);
    project
        .run_gantry("configure --with-maths=/usr CPPFLAGS=-Isdk/include")
        .assert_rejected()
        .assert_output_contains("no order");
}

#[test]
fn module_under_non_ascii_path_has_system_headers() {
    let project = Project::new(
        "[settings]\nwarnings = ['all', 'extra', 'error']\n[packages.bar]\npkg-config = 'bar'\ndefault = 'yes'\n\
         [targets.app]\nkind = 'executable'\nsources = 'main.c'\ndeps = 'bar'",
    );
    project.write_file(
        "main.c",
        MAIN_SOURCE.replace("#include <foo.h>", "enum { foo_VERSION };\n#define foo() 0"),
    );
    install_library(&project, "josé 日本", "bar", 2, LibraryKind::Shared);
    install_library(&project, "old", "bar", 1, LibraryKind::Shared);
    write_pc_file(
        &project,
        "josé 日本",
        "bar",
        "Cflags: \"-I${prefix}/include\"\nLibs: \"-L${prefix}/lib\" -lbar",
    );
    for flags in ["", "CPPFLAGS=-Iold/include LDFLAGS=-Lold/lib"] {
        assert_app_prints(
            &project,
            &format!("PKG_CONFIG_PATH=pc build {flags}"),
            "bar 2 2 foo 0 0",
        );
    }
}

#[test]
fn only_static_targets_get_private_libraries_of_module() {
    let project = Project::new(
        r#"
[packages.bar]
pkg-config = "bar"
default = "yes"

[targets.static-flag]
kind = "static-library"
public-link-flags = ["-static-pie"]

[targets.'${name}']
foreach = [
    { name = "dynamic", flag = "-pie", dependency = "bar" },
    { name = "direct", flag = "-static", dependency = "bar" },
    { name = "inherited", flag = "-Wl,-O1", dependency = "static-flag" },
]
kind = "executable"
sources = ["main.c"]
deps = ["bar", "${dependency}"]
link-flags = ["${flag}"]
"#,
    );
    project.write_file("main.c", "int bar(void);\nint main(void) { return bar(); }");
    install_library(&project, "sdk", "bar", 2, LibraryKind::Shared);
    install_library(&project, "sdk", "foo", 3, LibraryKind::Archive);
    project.write_file("bar.c", "int foo(void);\nint bar(void) { return foo(); }");
    project.run_command("sh -ec 'cc -c bar.c; ar rc sdk/lib/libbar.a bar.o'").assert_success();
    write_pc_file(&project, "sdk", "bar", "Libs: -L${prefix}/lib -lbar\nLibs.private: -lfoo");
    project.run_gantry("PKG_CONFIG_PATH=pc build").assert_success();
    for (name, expected_status) in [("dynamic", 2), ("direct", 3), ("inherited", 3)] {
        project.run_command(&format!("build/devel/bin/{name}")).assert_exit_code(expected_status);
    }
}

#[test]
fn cross_link_finds_indirect_shared_libraries() {
    let project = Project::new(
        r#"
[packages.upper]
pkg-config = "upper"
function = "upper"
default = "yes"

[targets.middle]
kind = "shared-library"
sources = ["middle.c"]
private-deps = ["upper"]
libraries = ["prebuilt/libside.so"]

[targets.app]
kind = "executable"
sources = ["main.c"]
deps = ["middle"]
"#,
    );
    project
        .write_file("lower/l.c", "int lower(void) { return 1; }")
        .write_file("upper/l.c", "int lower(void);\nint upper(void) { return lower() + 2; }")
        .write_file("prebuilt/l.c", "int side(void) { return 4; }")
        .write_file(
            "middle.c",
            "int upper(void), side(void);\nint middle(void) { return upper() + side(); }",
        )
        .write_file("main.c", "int middle(void);\nint main(void) { return middle(); }");
    for (directory, name, libraries) in
        [("lower", "lower", ""), ("upper", "upper", "-Llower -llower"), ("prebuilt", "side", "")]
    {
        let output = format!("-Wl,-soname,lib{name}.so -o {directory}/lib{name}.so");
        project
            .run_command(&format!(
                "aarch64-linux-gnu-gcc -shared -fPIC {directory}/l.c {output} {libraries}"
            ))
            .assert_success();
    }
    write_pc_file(&project, "lower", "lower", "Libs: -L${prefix} -llower");
    write_pc_file(&project, "upper", "upper", "Requires.private: lower\nLibs: -L${prefix} -lupper");
    project
        .run_gantry("PKG_CONFIG_LIBDIR=pc build -Bout --host aarch64-linux-gnu")
        .assert_success();
    let emulator = "qemu-aarch64 -L /usr/aarch64-linux-gnu -E LD_LIBRARY_PATH=lower:upper:prebuilt";
    project.run_command(&format!("{emulator} out/bin/app")).assert_exit_code(7);
}

#[test]
fn integer_version_macro_needs_bound_in_its_encoding() {
    let project = Project::new("");
    let run_configure = |value: &str, bound: &str| {
        project.write_manifest(&format!(
            "[packages.p]\nheader = 'stdio.h'\ncflags = '-DV={value}'\nversion-macro = 'V'\nversion = '{bound}'\ndefault = 'yes'"
        ));
        project.run_gantry("configure")
    };
    let expression = "(1*100000+74*100)";
    for (value, bound) in
        [("107400", ">= 1.80"), ("107400", ">= 2"), ("0x0108", ">= 1.9"), (expression, ">= 1.0")]
    {
        run_configure(value, bound)
            .assert_rejected()
            .assert_output_contains("cannot be compared with `V`");
    }
    run_configure(expression, ">= 108000")
        .assert_rejected()
        .assert_output_contains("version 107400 does not satisfy");
    run_configure(expression, ">= 107400").assert_success();
    run_configure("3", ">= 2.5").assert_success();
}
