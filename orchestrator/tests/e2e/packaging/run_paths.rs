//! Installed executables find their libraries in any layout, with no redundant run path entries.

use super::{ShellCommands, create_demo_project, create_demo_project_in};
use crate::support::Project;

#[test]
fn user_run_path_is_preserved_with_every_linker() {
    let project = create_demo_project();
    for linker in ["-fuse-ld=bfd", "-fuse-ld=gold -Wl,--disable-new-dtags", "-fuse-ld=lld"] {
        let flags = format!("{linker} -Wl,-rpath,/vendor/lib:{}/build/devel/lib", project.root);
        project
            .run_gantry(&format!(
                "install --destdir stage --prefix /p --libdir lib64 'LDFLAGS={flags}'"
            ))
            .assert_success();
        let path = project.get_run_path("stage/p/bin/hello");
        assert_eq!(path.as_deref(), Some("$ORIGIN/../lib64:/vendor/lib"), "{linker}");
        assert_eq!(project.run_shell("grep -rlF \"$PWD\" stage || stage/p/bin/hello"), "9 7\n");
    }
}

#[test]
fn system_directories_get_no_run_path_unless_requested() {
    let project = create_demo_project();
    project.run_gantry("install --destdir stage --prefix /usr").assert_success();
    assert_eq!(project.get_run_path("stage/usr/bin/hello"), None);
    assert_eq!(project.get_run_path("stage/usr/lib/demo/libloud.so"), None);
    assert_eq!(project.run_shell("LD_LIBRARY_PATH=stage/usr/lib stage/usr/bin/hello"), "9 7\n");
    project
        .run_gantry("install --destdir stage --prefix /usr 'LDFLAGS=-Wl,-rpath,$ORIGIN/../lib'")
        .assert_success();
    assert_eq!(project.get_run_path("stage/usr/bin/hello").as_deref(), Some("$ORIGIN/../lib"));
}

#[test]
fn executable_in_any_directory_installs_and_finds_libraries() {
    let project = create_demo_project_in(
        "project",
        r#"
[targets.inner]
kind = "shared-library"
sources = ["inner.c"]
subdir = "private"
version = "4.1"

[targets.helper]
kind = "executable"
sources = ["helper.c"]
deps = ["greet", "inner"]
install = { to = "${libexecdir}/a/b" }
"#,
    );
    // The linker tail-merges these two symbol names with the run path strings.
    project.write_file("inner.c", "int private(void) { return 2; }\nint lib(void) { return 3; }");
    let main_source = "int greet(int), private(void), lib(void);\nint main(void) { return greet(25) - private() - lib(); }";
    project.write_file("helper.c", main_source);
    for (libdir, expected) in [
        ("/opt/x/lib", "$ORIGIN/../../../../opt/x/lib:$ORIGIN/../../../../opt/x/lib/private"),
        ("/usr/lib", "$ORIGIN/../../../lib/private"),
    ] {
        project.run_shell(&format!("rm -rf stage; gantry install --destdir stage --prefix /usr --libdir {libdir}; rm -r build"));
        assert_eq!(project.get_run_path("stage/usr/libexec/a/b/helper").as_deref(), Some(expected));
        assert_eq!(
            project.list_files(&format!("stage{libdir}/private")),
            "libinner.so.4 -> libinner.so.4.1\nlibinner.so.4.1 755\n"
        );
        project.run_shell("LD_LIBRARY_PATH=stage/usr/lib stage/usr/libexec/a/b/helper");
    }
}

#[test]
fn shared_library_of_cmake_dependency_is_installed() {
    let project = Project::new(
        r#"
[targets.dep]
kind = "cmake"
source = "dep"
shared = true
libraries = ["dep"]

[targets.app]
kind = "executable"
sources = ["app.c"]
deps = ["dep"]
install = true
"#,
    );
    let script = "cmake_minimum_required(VERSION 3.16)\nproject(dep C)\nadd_library(dep dep.c)\ninstall(TARGETS dep)\n";
    project
        .write_file("dep/CMakeLists.txt", script)
        .write_file("dep/dep.c", "int dep(void) { return 0; }");
    project.write_file("app.c", "int dep(void);\nint main(void) { return dep(); }");
    project.run_shell("gantry install --destdir stage --prefix /p --libdir lib64 --strip; rm -r build; stage/p/bin/app");
    assert_eq!(project.list_files("stage/p"), "bin/app 755\nlib64/dep/libdep.so 644\n");
}

#[test]
fn directory_with_loader_metacharacters_is_rejected() {
    let project = create_demo_project();
    for (libdir, expected_message) in [("a:b", "`:`"), ("$LIB", "`$LIB`")] {
        project
            .run_gantry(&format!("install --destdir stage '--libdir=/p/{libdir}'"))
            .assert_rejected()
            .assert_output_contains(expected_message);
    }
}

#[test]
fn symlinked_install_directories_work_for_executables_and_cmake() {
    let project = create_demo_project();
    project.write_file("main.c", super::HELLO_SOURCE);
    for link in ["bin", "lib"] {
        project.run_shell(&format!(
            "rm -rf home real user; mkdir -p home real/a/{link}; ln -s ../real/a/{link} home/{link}"
        ));
        assert_eq!(project.run_shell("gantry install --prefix $PWD/home; home/bin/hello"), "9 7\n");
        assert!(!project.get_run_path("home/bin/hello").unwrap().contains(':'));
        let prefix = project.root.join("home");
        let stdout = super::consumers::run_cmake_consumers(
            &project,
            prefix.as_str(),
            "demo",
            &["demo::greet"],
        );
        assert_eq!(stdout, "9 7\n");
        // Symlinks on the build machine do not apply to a staged tree.
        project.run_shell("gantry install --prefix $PWD/home --destdir stage");
        let staged_run_path = project.get_run_path(&format!("stage{prefix}/bin/hello"));
        assert_eq!(staged_run_path.as_deref(), Some("$ORIGIN/../lib"));
    }
    project.run_shell("mkdir -p linked/p; ln -s ../../real/a linked/p/bin");
    project
        .run_gantry("install --prefix /p --destdir linked")
        .assert_rejected()
        .assert_output_contains("would not find its libraries");
}

#[test]
fn installs_only_run_paths_that_loader_needs() {
    let project = Project::new(
        r#"
[packages.'${name}']
foreach = { name = ["alias", "used", "unused"] }
pkg-config = "${name}"
default = "yes"

[targets.local]
kind = "shared-library"
sources = ["unused/l.c"]

[targets.app]
kind = "executable"
sources = ["main.c"]
deps = ["local", "alias", "used", "unused"]
link-flags = ["-Wl,--as-needed"]
install = true
"#,
    );
    let main_source = "#include <math.h>\nint used(void);\nint main(int count, char **arguments) { return cos(count - 1) - used(); }";
    project.write_file("main.c", main_source);
    for name in ["used", "unused"] {
        project.write_file(&format!("{name}/l.c"), format!("int {name}(void) {{ return 1; }}"));
        project.run_shell(&format!("cc -shared {name}/l.c -o {name}/lib{name}.so"));
    }
    project.run_shell("mkdir alias; ln -s $(cc -print-file-name=libm.so.6) alias/libalias.so");
    for name in ["alias", "used", "unused"] {
        let libs = format!("-L{}/{name} -l{name} -Wl,-rpath,/usr/lib", project.root);
        project.write_file(
            &format!("pc/{name}.pc"),
            format!("Name: n\nDescription: d\nVersion: 1\nLibs: {libs}\n"),
        );
    }
    project.run_shell(
        "PKG_CONFIG_PATH=pc gantry install --prefix /p --destdir stage; stage/p/bin/app",
    );
    assert_eq!(project.get_run_path("stage/p/bin/app"), Some(format!("{}/used", project.root)));
}
