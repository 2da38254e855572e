//! Which files are installed, and how they are written and removed.

use snapbox::assert_data_eq;

use super::{ShellCommands, create_demo_project};
use crate::support::Project;

fn create_data_project(tables: &str) -> Project {
    let project = Project::new(tables);
    project
        .write_file("api/a.h", "a")
        .write_file("api/sub/b.h", "b")
        .write_file("api/sub/private.h", "p");
    project
}

#[test]
fn restrictive_umask_does_not_affect_installed_modes() {
    let project = create_demo_project();
    project
        .run_shell("umask 077; chmod 600 demo.conf; DESTDIR=stage gantry install --prefix /opt/x");
    assert_data_eq!(
        project.list_files("stage/opt/x"),
        "\
bin/hello 755
etc/demo.conf 644
include/greet/greet.h 644
lib/cmake/demo/demoConfig.cmake 644
lib/cmake/demo/demoConfigVersion.cmake 644
lib/demo/libloud.so 755
lib/demo/libroots.a 644
lib/libgreet.a 644
lib/libgreet.so -> libgreet.so.1.2.3
lib/libgreet.so.1 -> libgreet.so.1.2.3
lib/libgreet.so.1.2.3 755
lib/pkgconfig/greet.pc 644
share/man/man1/hello.1 644
"
    );
    assert_eq!(project.run_shell("find stage -type d ! -perm 755"), "");
    assert_eq!(project.run_shell("grep -rlF \"$PWD\" stage || true"), "");
    let runtime_output =
        project.run_gantry("install --list --part runtime --prefix /opt/x").assert_success();
    runtime_output
        .assert_output_contains("/opt/x/lib/libgreet.so.1\n")
        .assert_output_excludes("libgreet.so\n")
        .assert_output_excludes("greet.h");
}

#[test]
fn install_tables_cover_automake_install_features() {
    let project = create_data_project(
        r#"
[options]
extra = { type = "bool" }

[files."custom.pc"]
template = "custom.pc.in"

[targets.table]
kind = "command"
command = ["echo", "rows"]
stdout = "table.txt"

[targets.custom]
kind = "static-library"
sources = ["custom.c"]
include-dirs = ["api"]
install = { to = "${libdir}/odd", export = false }

[[install]]
to = "${includedir}/demo"
files = ["api/**"]
from = "api"
exclude = ["**/private.h"]

[[install]]
to = "${libdir}/pkgconfig"
files = ["${build-dir}/custom.pc"]

[[install]]
to = "share/flat"
files = ["api/sub/b.h", "${target.table}", { when = "extra", value = "absent" }]

[[install]]
to = "${bindir}"
files = "tool.sh"
rename = "tool"
mode = "750"
links = { untool = "tool" }

[[install]]
to = "${localstatedir}/spool"
mode = "1777"

[[install]]
when = "extra"
to = "/never"
"#,
    );
    project
        .write_file("custom.pc.in", "prefix=@prefix@\n")
        .write_file("custom.c", "int custom;")
        .write_file("tool.sh", "");
    project.run_gantry("install --destdir stage --prefix /p").assert_success();
    assert_data_eq!(
        project.list_files("stage"),
        "\
p/bin/tool 750
p/bin/untool -> tool
p/include/demo/a.h 644
p/include/demo/sub/b.h 644
p/lib/odd/libcustom.a 644
p/lib/pkgconfig/custom.pc 644
p/share/flat/b.h 644
p/share/flat/table.txt 644
"
    );
    assert_eq!(project.read_file("stage/p/lib/pkgconfig/custom.pc"), "prefix=/p\n");
    assert_eq!(project.run_shell("stat -c %a stage/p/var/spool; ls stage"), "1777\np\n");
}

#[test]
fn invalid_install_table_installs_nothing() {
    let project = create_data_project("");
    let format_table = |keys: &str| format!("[[install]]\nto = \"x\"\n{keys}\n");
    let cases = [
        (format_table("files = 'api'"), "write `api/**`"),
        (format_table("files = 'api/*.hh'"), "no file matches"),
        (format_table("files = '${prefx}/a'"), "did you mean `prefix`"),
        (format_table("files = 'api/**'\nrename = 'one'"), "but 3 files match"),
        (format_table("files = 'api/a.h'\nrename = '../up'"), "`../up` cannot"),
        (format_table("files = 'api/a.h'\nfrom = 'api/sub'"), "is not inside"),
        (format_table("files = 'api/a.h'\nmode = 'rwx'"), "octal"),
        (format_table("manuals = 'api/a.h'"), "number of a section"),
        (format_table("files = '${target.nope}'"), "no target `nope`"),
        (
            format_table("files = 'api/a.h'")
                + &format_table("files = 'api/sub/b.h'\nrename = 'a.h'"),
            "two different",
        ),
        (
            format_table("links = { sub = 'elsewhere' }\nfiles = 'api/**'\nfrom = 'api'"),
            "to be a directory",
        ),
    ];
    for (tables, expected_message) in cases {
        project
            .write_manifest(&tables)
            .run_gantry("install --destdir stage")
            .assert_rejected()
            .assert_output_contains(expected_message)
            .assert_output_contains("Gantry.toml:");
    }
    assert!(!project.root.join("stage").exists());
}

#[test]
fn parent_components_cannot_escape_destdir() {
    let project = create_data_project("[[install]]\nto = 'a/../../up'\nfiles = 'api/a.h'");
    project
        .run_gantry("install --destdir stage")
        .assert_rejected()
        .assert_output_contains("is outside the prefix");
    let project =
        create_data_project("[[install]]\nto = '${prefix}/../../../up'\nfiles = 'api/a.h'");
    project.run_gantry("install --destdir a/b/stage --prefix /p").assert_success();
    assert_eq!(project.list_files("a"), "b/stage/up/a.h 644\n");
}

#[test]
fn source_is_never_installed_onto_itself() {
    let project = create_data_project("[[install]]\nto = 'api'\nfiles = 'api/a.h'");
    project
        .run_gantry(&format!("install --prefix {}", project.root))
        .assert_rejected()
        .assert_output_contains("onto itself");
    project.run_gantry(&format!("uninstall --prefix {}", project.root)).assert_success();
    assert_eq!(project.read_file("api/a.h"), "a");
}

#[test]
fn reinstall_rewrites_only_changed_files() {
    let project = create_data_project("[[install]]\nto = 'x'\nfiles = ['api/a.h', 'api/sub/b.h']");
    let run_install = || project.run_gantry("install --destdir stage --prefix /").assert_success();
    run_install();
    let previous_stat = project.run_shell("stat -c '%i %y' stage/x/b.h");
    // The size and mtime are unchanged, and a symlink at the destination is not followed.
    project.run_shell("cp -p api/a.h old; printf z >api/a.h; touch -r old api/a.h");
    run_install().assert_output_contains("2 files").assert_output_contains("(1 unchanged)");
    assert_eq!(project.read_file("stage/x/a.h"), "z");
    project.run_shell("ln -sf ../../old stage/x/a.h");
    run_install();
    assert_eq!(project.run_shell("cat old stage/x/a.h"), "az");
    assert_eq!(project.run_shell("stat -c '%i %y' stage/x/b.h"), previous_stat);
}

#[test]
fn install_preserves_edited_config_file() {
    let project = create_data_project("[[install]]\nto = '${sysconfdir}'\nfiles = 'api/a.h'");
    let run_install = || project.run_gantry("install --destdir stage --prefix /").assert_success();
    run_install();
    project.write_file("api/a.h", "second");
    run_install().assert_output_excludes("warning");
    project.write_file("stage/etc/a.h", "edited").write_file("api/a.h", "third");
    run_install().assert_output_contains("is kept");
    assert_eq!(project.run_shell("cat stage/etc/a.h stage/etc/a.h.new"), "editedthird");
}

#[test]
fn install_never_widens_config_file_permissions() {
    let project = create_data_project("[[install]]\nto = '${sysconfdir}'\nfiles = 'api/a.h'");
    let install = "gantry install --destdir stage --prefix /";
    project.run_shell(&format!(
        "{install}; chmod 600 stage/etc/a.h; {install}; echo b >api/a.h; {install}"
    ));
    assert_eq!(
        project.list_files("stage") + &project.read_file("stage/etc/a.h"),
        "etc/a.h 600\nb\n"
    );
}

#[test]
fn install_does_not_follow_previously_installed_symlink() {
    let project = create_data_project("");
    let link_table = format!("[[install]]\nto = 'x'\nlinks.doc = '{}/api'", project.root);
    project
        .write_manifest(&link_table)
        .run_gantry("install --destdir stage --prefix /p")
        .assert_success();
    project.write_manifest("[[install]]\nto = 'x/doc'\nfiles = 'api/sub/b.h'\nrename = 'a.h'");
    project.run_gantry("install --destdir stage --prefix /p").assert_success();
    assert_eq!(project.run_shell("cat api/a.h stage/p/x/doc/a.h"), "ab");
}

#[test]
fn uninstall_removes_only_unmodified_installed_files() {
    let project = create_data_project("[[install]]\nto = 'x'\nfiles = 'api/**'\nfrom = 'api'");
    project.run_shell("mkdir -p stage/p/foreign; for p in p q; do gantry install --destdir stage --prefix /$p; done");
    // The install manifest survives `clean` and the removal of the files from `Gantry.toml`.
    project
        .write_manifest("")
        .write_file("stage/p/x/a.h", "edited")
        .run_gantry("clean")
        .assert_success();
    project
        .run_gantry("uninstall --destdir stage")
        .assert_rejected()
        .assert_output_contains("--prefix=/q");
    project
        .run_gantry("uninstall --destdir stage --prefix /p")
        .assert_success()
        .assert_output_contains("a.h` has changed");
    assert_eq!(
        project.run_shell("find stage/p | sort"),
        "stage/p\nstage/p/foreign\nstage/p/x\nstage/p/x/a.h\n"
    );
    project.run_gantry("DESTDIR=stage uninstall --prefix /p --force").assert_success();
    assert_eq!(project.run_shell("ls stage/p; ls stage/q/x"), "foreign\na.h\nsub\n");
}

#[test]
fn debugger_finds_split_debug_files() {
    let project = create_demo_project();
    project.run_gantry("install --destdir stage --prefix /p --split-debug").assert_success();
    project.run_shell("rm -r build");
    assert_eq!(project.run_shell("stage/p/bin/hello"), "9 7\n");
    let sections = project.run_shell("readelf -SW stage/p/bin/hello stage/p/lib/libgreet.so");
    assert!(!sections.contains(".symtab") && !sections.contains(".debug_info"), "{sections}");
    assert!(!project.run_shell("readelf -SW stage/p/lib/libgreet.a").contains(".debug_info"));
    let gdb_output = project.run_shell("gdb -nx -batch -ex 'list greet' stage/p/lib/libgreet.so.1");
    assert!(gdb_output.contains("return root(x)"), "{gdb_output}");
}

#[test]
fn cross_compiled_binary_is_stripped_by_cross_objcopy() {
    let project = create_demo_project();
    project
        .run_gantry("install --host aarch64-linux-gnu --destdir stage --prefix /p --strip")
        .assert_success();
    assert!(!project.run_shell("readelf -SW stage/p/bin/hello; find stage").contains("debug"));
    assert_eq!(
        project.run_shell("qemu-aarch64 -L /usr/aarch64-linux-gnu stage/p/bin/hello"),
        "9 7\n"
    );
}

#[test]
fn embedded_build_directory_is_reported_and_never_packaged() {
    let project = Project::new("[targets.a]\nkind = 'executable'\nsources = 'a.c'\ninstall = true");
    let data_path = format!("{}/build/devel/data", project.root);
    project.write_file(
        "a.c",
        format!("#include <stdio.h>\nint main(void) {{ puts(\"{data_path}\"); }}"),
    );
    project
        .run_gantry("install --destdir stage")
        .assert_success()
        .assert_output_contains("contains the path of the build directory");
    project
        .run_gantry("package")
        .assert_rejected()
        .assert_output_contains("/usr/local/bin/a` contains the path");
    assert!(!project.root.join("build/devel/dist").exists());
}

#[test]
fn build_directory_is_detected_in_generated_headers_and_package_files() {
    let project = Project::new(
        "[files.'api/v.h']\ntemplate = 'v.in'\n\
        [targets.v]\nkind = 'static-library'\ninclude-dirs = '${build-dir}/api'\n\
        public-defines = 'DATA=${build-dir}'\ninstall = true",
    );
    project.write_file("v.in", format!("// {}/out\n", project.root.parent().unwrap()));
    let output = project.run_gantry("install -B ../out --destdir stage").assert_success();
    output
        .assert_output_contains("v.h` contains the path")
        .assert_output_contains("v.pc` contains the path")
        .assert_output_contains("demoConfig.cmake` contains the path");
}

#[test]
fn cmake_project_installs_files_outside_prefix() {
    let project = Project::new("[targets.c]\nkind = 'cmake'\nsource = 'c'\ninstall = true");
    project.write_file("c/c.conf", "").write_file(
        "c/CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.16)\nproject(c NONE)\ninclude(GNUInstallDirs)\n\
        install(FILES c.conf DESTINATION ${CMAKE_INSTALL_FULL_SYSCONFDIR})\n\
        install(FILES c.conf TYPE LIB)",
    );
    project.run_shell(
        "gantry install --destdir a --prefix /usr; gantry install --destdir b --prefix /",
    );
    assert_eq!(project.list_files("a"), "etc/c.conf 644\nusr/lib/c.conf 644\n");
    assert_eq!(project.list_files("b"), "etc/c.conf 644\nlib/c.conf 644\n");
}

#[test]
fn install_without_build_detects_changed_settings() {
    let project = Project::new(
        "[targets.a]\nkind = 'executable'\nsources = 'a.c'\ndefines = 'P=${prefix}'\ninstall = true",
    );
    let run_install =
        |prefix| project.run_gantry(&format!("install --no-build --destdir s --prefix {prefix}"));
    project.write_file("a.c", "int main(void) { return 0; }");
    run_install("/p").assert_rejected().assert_output_contains("`build/devel/bin/a` is not built");
    project.run_gantry("build --prefix /p").assert_success();
    run_install("/q")
        .assert_success()
        .assert_output_contains("warning: the existing build outputs are out of date")
        .assert_output_contains("Compiling a.c");
    run_install("/p").assert_success().assert_output_excludes("warning");
}

#[test]
fn uninstall_keeps_identical_files_that_install_did_not_write() {
    let project = create_data_project(
        "[[install]]\nto = 'etc'\nfiles = 'api/a.h'\n[[install]]\nto = 'x'\nfiles = 'api/**'\n\
        links.link = 'a.h'",
    );
    project.run_shell("mkdir -p stage/etc stage/x; install -m 664 api/a.h stage/etc; ln -s a.h stage/x/link\n\
        install -m 644 api/a.h stage/x; install -m 755 api/sub/b.h stage/x\n\
        for subcommand in install install 'uninstall --force'; do gantry $subcommand --destdir stage --prefix /; done");
    assert_eq!(project.list_files("stage"), "etc/a.h 664\nx/a.h 644\nx/b.h 644\nx/link -> a.h\n");
}
