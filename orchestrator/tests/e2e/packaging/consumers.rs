//! Other builds consume an installed library through pkg-config and CMake after the build
//! directory is removed.

use super::{HELLO_SOURCE, ShellCommands, create_demo_project, create_demo_project_in};
use crate::support::{CLANG, CommandOutput, Project, get_repository_root};

const MAINTAINER: &str = "[dist]\nmaintainer = 'Demo maintainers <maintainers@example.org>'\n";

/// Builds `main.c` against each of `targets`, runs the executables, and returns their output.
pub fn run_cmake_consumers(
    project: &Project,
    prefix: &str,
    package_request: &str,
    targets: &[&str],
) -> String {
    let mut script = format!(
        "cmake_minimum_required(VERSION 3.16)\nproject(user C)\nfind_package({package_request} REQUIRED)\n"
    );
    for (index, target) in targets.iter().enumerate() {
        script += &format!(
            "add_executable(user{index} ../main.c)\ntarget_link_libraries(user{index} {target})\n"
        );
    }
    project.write_file("user/CMakeLists.txt", script);
    let mut cmake = project.create_command("cmake");
    cmake.args(["-GNinja", "-Suser", "-Buser/out", &format!("-DCMAKE_PREFIX_PATH={prefix}")]);
    CommandOutput::capture(&mut cmake).assert_success();
    project.run_shell("ninja -C user/out >&2; for user in user/out/user?; do $user; done")
}

/// Builds `main.c` with `extra_flags` and the shell-split output of the pkg-config `query`.
fn build_pkg_config_consumer(project: &Project, query: &str, extra_flags: &[&str]) {
    let flags = shlex::split(&project.run_command(query).assert_success().stdout).unwrap();
    CommandOutput::capture(
        project
            .create_command("cc")
            .args(["main.c", "-o", "user.out"])
            .args(extra_flags)
            .args(flags),
    )
    .assert_success();
}

#[test]
fn staged_install_supports_shared_and_static_consumers() {
    let project = create_demo_project();
    project.run_shell("gantry install --destdir stage --prefix /opt/demo; rm -r build include src");
    project.write_file("main.c", HELLO_SOURCE);
    let stage = project.root.join("stage");
    let query = format!(
        "PKG_CONFIG_SYSROOT_DIR={stage} PKG_CONFIG_PATH={stage}/opt/demo/lib/pkgconfig pkg-config --cflags --libs"
    );
    build_pkg_config_consumer(&project, &format!("{query} 'greet >= 1.2'"), &[]);
    assert_eq!(project.run_shell("LD_LIBRARY_PATH=stage/opt/demo/lib ./user.out"), "9 7\n");
    build_pkg_config_consumer(&project, &format!("{query} --static greet"), &["-static"]);
    assert_eq!(project.run_shell("./user.out"), "9 7\n");

    let targets = ["demo::greet", "demo::greet-static"];
    assert_eq!(
        run_cmake_consumers(&project, &format!("{stage}/opt/demo"), "demo 1.1", &targets),
        "9 7\n9 7\n"
    );
    assert_eq!(project.run_shell("readelf -d user/out/user? | grep -c libgreet.so.1"), "1\n");
    let version_checks = "foreach(v 1.2.0 1.3 0.9 2 1...<2 1...<1.2)\nfind_package(demo ${v} QUIET)\nmessage(\"${v} ${demo_FOUND}\")\nendforeach()\n";
    project.write_file(
        "user/CMakeLists.txt",
        format!("cmake_minimum_required(VERSION 3.19)\nproject(user C)\n{version_checks}"),
    );
    project
        .run_command("cmake user/out")
        .assert_success()
        .assert_output_contains("1.2.0 1\n1.3 0\n0.9 0\n2 0\n1...<2 1\n1...<1.2 0\n");
}

#[test]
fn static_lto_library_links_with_different_compiler() {
    let project = create_demo_project();
    project.write_file("main.c", HELLO_SOURCE);
    for (library_compiler, consumer_compiler) in [("gcc", CLANG), (CLANG, "gcc")] {
        let settings = format!("--profile release,lto CC={library_compiler} LDFLAGS=-fuse-ld=gold");
        project.run_shell(&format!("gantry install --prefix $PWD/p --strip {settings}"));
        assert!(
            !project
                .run_shell("readelf -SW p/lib/libgreet.a p/lib/demo/libroots.a")
                .contains("lto")
        );
        let flags = "$(PKG_CONFIG_PATH=p/lib/pkgconfig pkg-config --cflags --libs --static greet)";
        let link_command = format!("{consumer_compiler} -fuse-ld=lld -static main.c {flags}");
        assert_eq!(project.run_shell(&format!("{link_command}; ./a.out")), "9 7\n");
    }
}

#[test]
fn header_only_library_has_no_archive_and_exports_dependency() {
    let extra_tables = "[targets.hh]\nkind = 'static-library'\ninclude-dirs = 'hh'\ndeps = 'greet'\ninstall = true";
    let project = create_demo_project_in("project", extra_tables);
    project.write_file("hh/Core", "#include <hh.tpp>\n").write_file("hh/hh.tpp", HELLO_SOURCE);
    project
        .write_file("hh/Makefile", "all:\n")
        .write_file("hh/configure", "#!/bin/sh\n#include <a.h>\n");
    project
        .write_file("main.c", "#include <Core>\n")
        .run_shell("gantry install --prefix $PWD/p; rm -r build hh");
    assert_eq!(project.run_shell("find p -name '*hh.a'; ls p/include"), "Core\ngreet\nhh.tpp\n");
    build_pkg_config_consumer(
        &project,
        "PKG_CONFIG_PATH=p/lib/pkgconfig pkg-config --cflags --libs hh",
        &[],
    );
    let prefix = project.root.join("p");
    assert_eq!(run_cmake_consumers(&project, prefix.as_str(), "demo", &["demo::hh"]), "9 7\n");
}

#[test]
fn extracted_tarball_is_relocatable() {
    let project = create_demo_project();
    project.run_shell("gantry package --prefix /usr --sysconfdir /etc; tar xf build/devel/dist/*.tar.gz; mv demo-1.2.0-* moved; rm -r build");
    assert_eq!(
        project.run_shell("moved/usr/bin/hello; cat moved/etc/demo.conf"),
        "9 7\nvolume = 1\n"
    );
    project.write_file("main.c", HELLO_SOURCE);
    build_pkg_config_consumer(
        &project,
        "PKG_CONFIG_PATH=moved/usr/lib/pkgconfig pkg-config --cflags --libs --static greet",
        &["-static"],
    );
    assert_eq!(project.run_shell("./user.out"), "9 7\n");
}

#[test]
fn static_library_dependencies_propagate_to_c_consumer() {
    let project = Project::new(
        r#"
[packages.outer]
pkg-config = "outer"

[targets.parts]
kind = "convenience-library"
sources = ["parts.cpp"]

[targets.self-registering]
kind = "library"
sources = ["lib.c", "unreferenced.c"]
private-deps = ["parts", "outer"]
link-whole = true
install = { name = "whole" }
"#,
    );
    project
        .write_file("pc/outer.pc", "Name: outer\nDescription: o\nVersion: 1\nLibs: -lm\n")
        .write_file("parts.cpp", "#include <string>\nextern \"C\" int size(int n) { return std::string(n, 'x').size(); }")
        .write_file("lib.c", "#include <math.h>\nint size(int);\nint api(int n) { return cbrt(size(n)) + .5; }")
        .write_file("unreferenced.c", "#include <stdio.h>\n__attribute__((constructor)) static void f(void) { puts(\"in\"); }")
        .write_file("main.c", "int api(int);\nint main(void) { return api(27) - 3; }");
    project.run_shell("PKG_CONFIG_PATH=$PWD/pc gantry install --prefix $PWD/p; rm -r build");
    assert!(project.read_file("p/lib/pkgconfig/whole.pc").contains("Requires.private: outer\n"));
    build_pkg_config_consumer(
        &project,
        "PKG_CONFIG_PATH=pc:p/lib/pkgconfig pkg-config --libs --static whole",
        &["-static"],
    );
    assert_eq!(project.run_shell("./user.out"), "in\n");
    assert_eq!(
        run_cmake_consumers(
            &project,
            project.root.join("p").as_str(),
            "demo",
            &["demo::whole-static"]
        ),
        "in\n"
    );
}

#[test]
fn quotes_newlines_and_dollars_are_escaped() {
    const TEXT: &str = r#"a "b" 'c' ${prefix} $HOME $<d> #e;f \g"#;
    let project = Project::new("");
    let escaped_text = TEXT.replace('\\', "\\\\").replace('"', "\\\"").replace("${", "$${");
    let manifest = format!(
        r#"
[project]
name = 'my "$(lib)"'
version = "1.0"
description = '''{TEXT}
Libs: -lmissing\'''

[targets.odd]
kind = "static-library"
sources = ["odd.c"]
include-dirs = ["include"]
public-defines = ['''TEXT="{escaped_text}"''']
install = {{ headers-to = '''${{includedir}}/it's "$${{x}}" #1''' }}
"#
    );
    project
        .write_file("Gantry.toml", manifest)
        .write_file("odd.c", "int odd;")
        .write_file("include/odd.h", "extern int odd;");
    project.write_file(
        "main.c",
        "#include <odd.h>\n#include <stdio.h>\nint main(void) { puts(TEXT); return odd; }",
    );
    let prefix = project.root.join("pre fix$a");
    project.run_gantry(&format!("install '--prefix={prefix}'")).assert_success();
    let query = format!("'PKG_CONFIG_PATH={prefix}/lib/pkgconfig' pkg-config");
    project
        .run_command(&format!("{query} --list-all"))
        .assert_success()
        .assert_output_contains(&format!("{TEXT} Libs: -lmissing\\"));
    build_pkg_config_consumer(&project, &format!("{query} --cflags --libs odd"), &[]);
    assert_eq!(project.run_shell("./user.out"), format!("{TEXT}\n"));
    assert_eq!(
        run_cmake_consumers(&project, prefix.as_str(), "my-lib", &["my-lib::odd"]),
        format!("{TEXT}\n")
    );
    project
        .run_gantry("install --destdir stage '--prefix=/a\nb'")
        .assert_rejected()
        .assert_output_contains("cannot contain a line break");
}

#[test]
fn vendor_projects_install_and_package() {
    let project = Project::new("");
    project.run_shell(&format!(
        "cp -r '{0}/Gantry.toml' '{0}/vendor' '{0}'/LICENSE-* .",
        get_repository_root()
    ));
    project.write_file("Gantry.toml", project.read_file("Gantry.toml") + MAINTAINER);
    project.run_shell("gantry package --format deb,rpm --profile release,lto -o dist; rm -r build; for deb in dist/*.deb; do dpkg -x $deb stage; done");
    project.run_shell("lintian --fail-on error dist/*.deb; rpm -K --nosignature dist/*.rpm");
    let listing = project.list_files("stage");
    for file in [
        "bin/chunkstat",
        "include/chunk.hpp",
        "gantry-vendor/libcrc32c.a",
        "device/remangled-l64-signed_char.libspirv-nvptx64",
    ] {
        assert!(listing.contains(file), "no {file} in:\n{listing}");
    }
    project.run_shell(
        "LD_LIBRARY_PATH=$(echo stage/usr/lib/*-linux-*) stage/usr/bin/chunkstat Gantry.toml",
    );
    project.run_shell("cp vendor/chunk/tests/cut_test.c main.c; rm -r vendor");
    run_cmake_consumers(
        &project,
        project.root.join("stage/usr").as_str(),
        "gantry-vendor",
        &["gantry-vendor::chunk-static"],
    );
}

#[test]
fn consumers_get_runtime_flags_package_flags_and_version_bounds() {
    let project = Project::new(
        r#"
[packages.base]
pkg-config = "base"
version = ">= 2.0, < 3"
cflags = ["-DAPI_LEVEL=31"]
ldflags = ["-Xlinker", "--defsym", "-Xlinker", "first=main", "-Xlinker", "--defsym", "-Xlinker", "second=main"]

[targets.threads]
kind = "static-library"
sources = ["threads.c"]
flags = ["-fopenmp"]
deps = ["base"]
install = true
"#,
    );
    let write_pc_file = |version| {
        project.write_file(
            "pc/base.pc",
            format!("Name: b\nDescription: b\nVersion: {version}\nCflags: -DBASE=1\n"),
        );
    };
    write_pc_file("2");
    project.write_file(
        "threads.c",
        "#include <omp.h>\nint count(void) { return omp_get_num_threads(); }",
    );
    project.write_file(
        "main.c",
        "#include <stdio.h>\nint count(void), first(void), second(void);\n\
         int (*volatile aliases[])(void) = { first, second };\n\
         int main(void) { printf(\"%d %d %d\", API_LEVEL, BASE, count()); }",
    );
    project.run_shell("PKG_CONFIG_PATH=pc gantry install --prefix $PWD/p");
    let query = "PKG_CONFIG_PATH=pc:p/lib/pkgconfig pkg-config --cflags --libs threads";
    build_pkg_config_consumer(&project, query, &[]);
    assert_eq!(project.run_shell("./user.out"), "31 1 1");
    let prefix = project.root.join("p");
    assert_eq!(
        run_cmake_consumers(&project, prefix.as_str(), "demo", &["demo::threads"]),
        "31 1 1"
    );
    for version in ["1.9", "3.1"] {
        write_pc_file(version);
        project.run_command(query).assert_exit_code(1);
    }
}

#[test]
fn no_installed_file_contains_sysroot() {
    let project = Project::new(
        r#"
[packages.base]
pkg-config = "base"
default = "yes"

[files."flags.pc"]
template = "flags.pc.in"

[targets.upper]
kind = "library"
sources = ["upper.c"]
deps = ["base"]
install = true

[[install]]
to = "${libdir}/pkgconfig"
files = ["${build-dir}/flags.pc"]
"#,
    );
    let sysroot = project.root.with_file_name("sysroot");
    let pc_file =
        "Name: b\nDescription: b\nVersion: 1\nCflags: -I/opt/base\nLibs: -L/opt/base -lbase\n";
    project
        .write_file("../sysroot/opt/base/base.pc", pc_file)
        .write_file(
            "../sysroot/opt/base/base.h",
            "int base(void);\nstatic inline const char *get_file(void) { return __FILE__; }",
        )
        .write_file("base.c", "int base(void) { return 0; }")
        .write_file("flags.pc.in", "Cflags: @base.cflags@\nLibs: @base.libs@\n")
        .write_file(
            "upper.c",
            "#include <base.h>\nint upper(void) { return base() + !*get_file(); }",
        )
        .write_file(
            "main.c",
            "#include <base.h>\nint upper(void);\nint main(void) { return upper() + base(); }",
        );
    project.run_shell(&format!(
        "cc -shared base.c -o {sysroot}/opt/base/libbase.so; ln -s /usr /lib /lib64 {sysroot}
        export PKG_CONFIG_SYSROOT_DIR={sysroot} PKG_CONFIG_LIBDIR={sysroot}/opt/base
        gantry install --sysroot {sysroot} --prefix /p --destdir stage"
    ));
    assert_eq!(project.run_shell(&format!("grep -rlF {sysroot} stage || true")), "");
    assert_eq!(project.get_run_path("stage/p/lib/libupper.so").as_deref(), Some("/opt/base"));
    project.write_file(
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.16)\nproject(user C)\nfind_package(demo REQUIRED)\n\
         add_executable(user main.c)\ntarget_link_libraries(user demo::upper)\n",
    );
    project.run_shell(&format!(
        "cmake -GNinja -Bout -DCMAKE_SYSROOT={sysroot} -Ddemo_DIR=$PWD/stage/p/lib/cmake/demo; ninja -Cout
        LD_LIBRARY_PATH={sysroot}/opt/base:stage/p/lib out/user"
    ));
}
