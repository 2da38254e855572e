//! `host.*` values describe the compiler's target, which must match `--host`.

use crate::support::{CLANG, Project};

const MANIFEST: &str = r#"
[defines]
HOST = "${host.arch} ${host.libc} ${host.triple}"
[headers."config.h"]
[targets.f]
kind = "static-library"
sources = ["f.c"]
"#;

fn create_project() -> Project {
    let project = Project::new(MANIFEST);
    project
        .write_file("f.c", "int f(void) { return 0; }\n")
        .write_script("cc32", "exec gcc -m32 \"$@\"");
    project
}

#[track_caller]
fn assert_host(project: &Project, arguments: &str, expected: &str) {
    project.run_gantry(&format!("configure {arguments}")).assert_success();
    let header = project.read_file("build/devel/include/config.h");
    assert!(header.contains(&format!("#define HOST \"{expected}\"")), "{arguments}:\n{header}");
}

#[test]
fn host_values_follow_flags_and_wrappers() {
    let project = create_project();
    let wrapper = format!("CC={}/cc32", project.root);
    // These links need no libraries of the other ABI.
    let link_flags = "LDFLAGS='-nostdlib -Wl,-e,main'";
    for (arguments, expected) in [
        ("CC=gcc", "x86_64 gnu x86_64-linux-gnu"),
        ("CC=gcc CFLAGS=-m32", "i686 gnu i686-linux-gnu"),
        ("CC='gcc -m32' CFLAGS=-m64", "x86_64 gnu x86_64-linux-gnu"),
        ("CC='gcc -mx32'", "x86_64 gnux32 x86_64-linux-gnux32"),
        (&wrapper, "i686 gnu i686-linux-gnu"),
        (&format!("CC='{CLANG} -m32'"), "i686 gnu i686-pc-linux-gnu"),
        ("CC=musl-gcc", "x86_64 musl x86_64-linux-musl"),
        ("CC='aarch64-linux-gnu-gcc -mbig-endian'", "aarch64_be gnu aarch64_be-linux-gnu"),
    ] {
        assert_host(&project, &format!("{arguments} {link_flags}"), expected);
    }
}

#[test]
fn compiler_with_target_other_than_host_is_rejected() {
    let project = create_project();
    for (arguments, expected_hint) in [
        ("--host=i686-unknown-linux-gnu CC=gcc", "`-m32`"),
        ("--host=x86_64-unknown-linux-gnux32 CC=gcc", "`-mx32`"),
        ("--host=x86_64-redhat-linux CFLAGS=-m32", "`-m64`"),
        ("--host=x86_64-pc-linux-gnu CC='gcc -mx32'", "`-m64`"),
        ("--host=x86_64-linux-gnu CC=musl-gcc", "--host=x86_64-linux-musl"),
        ("--host=x86_64-unknown-linux-musl CC=gcc", "--host=x86_64-linux-gnu"),
        ("--host=x86_64-w64-mingw32 CC=gcc", "--host=x86_64-linux-gnu"),
        ("--host=x86_64-unknown-none CC=gcc", "`-ffreestanding`"),
        (&format!("--host=x86_64-unknown-linux-musl CC={CLANG}"), "`--sysroot`"),
        (
            &format!("--host=ppc64le-linux CC='{CLANG} --target=powerpc64-linux-gnu'"),
            "--host=powerpc64-",
        ),
        (
            &format!("--host=armv7-linux-gnueabihf CC={CLANG} CFLAGS=-mfloat-abi=soft"),
            "-linux-gnueabi`",
        ),
    ] {
        project
            .run_gantry(&format!("build {arguments}"))
            .assert_rejected()
            .assert_output_contains("does not generate code for")
            .assert_output_contains(expected_hint);
    }
    assert!(!project.root.join("build/devel/lib/libf.a").exists());
}

#[test]
fn every_host_triple_alias_selects_compiler() {
    let project = create_project();
    for (arguments, expected) in [
        ("--host=x86_64-redhat-linux", "x86_64 gnu x86_64-linux-gnu"),
        (
            "--host=i386-redhat-linux-gnu CC=gcc CFLAGS=-m32 LDFLAGS=-nostdlib",
            "i686 gnu i686-linux-gnu",
        ),
        ("--host=x86_64-unknown-linux-musl", "x86_64 musl x86_64-linux-musl"),
        ("--host=aarch64-redhat-linux", "aarch64 gnu aarch64-linux-gnu"),
        ("--host=arm64-linux-gnu", "aarch64 gnu aarch64-linux-gnu"),
    ] {
        assert_host(&project, arguments, expected);
    }
    for (host, expected) in [
        ("ppc64le-redhat-linux", "powerpc64le gnu ppc64le-redhat-linux"),
        ("riscv64gc-unknown-linux-gnu", "riscv64 gnu riscv64-unknown-linux-gnu"),
        ("armv7-unknown-linux-gnueabihf", "armv7 gnu armv7-unknown-linux-gnueabihf"),
        ("armv7hl-redhat-linux-gnueabi", "armv7hl gnu armv7hl-unknown-linux-gnueabihf"),
    ] {
        assert_host(&project, &format!("--host={host} CC={CLANG} --sysroot=."), expected);
    }
}

#[test]
fn clang_links_with_cross_gcc_of_equivalent_triple() {
    let project = super::create_c_project("");
    for host in ["aarch64-redhat-linux", "arm64-linux-gnu"] {
        project.run_gantry(&format!("build --host={host} CC={CLANG}")).assert_success();
        project
            .run_command("qemu-aarch64 -L /usr/aarch64-linux-gnu build/devel/bin/demo")
            .assert_output_contains("hello");
    }
}

#[test]
fn cmake_project_in_c_needs_no_cxx_compiler_for_the_host() {
    let project = Project::new("[targets.f]\nkind = 'cmake'\nsource = 'f'\nlibraries = ['f']");
    let cmake_lists = "cmake_minimum_required(VERSION 3.16)\nproject(f C)\nadd_library(f f.c)\ninstall(TARGETS f)\n";
    project
        .write_file("f/CMakeLists.txt", cmake_lists)
        .write_file("f/f.c", "#include <bits/alltypes.h>\nint f;\n");
    project
        .write_script("bin/gcc", "exec musl-gcc \"$@\"")
        .write_script("bin/g++", "exec g++ \"$@\"");
    project
        .run_gantry(&format!("build --host=x86_64-linux-musl CC={}/bin/gcc", project.root))
        .assert_success();
}

#[test]
fn host_of_a_cxx_project_follows_the_cxx_compiler() {
    let manifest = MANIFEST.replace("f.c", "f.cpp");
    let project = Project::new(&manifest);
    project.write_file("f.cpp", "int f;\n");
    let compiler = "CC=gcc CXX=aarch64-linux-gnu-g++";
    for arguments in [compiler, &format!("{compiler} --host=aarch64-linux-gnu")] {
        assert_host(&project, arguments, "aarch64 gnu aarch64-linux-gnu");
        project.run_gantry("build").assert_success();
    }
    // The C compiler would evaluate this probe for a different target.
    project.write_manifest(&format!("[[probes]]\nsizeof = ['long double']\n{manifest}"));
    project
        .run_gantry(&format!("configure {compiler}"))
        .assert_rejected()
        .assert_output_contains("C is compiled for `x86_64");
}

#[test]
fn c_and_cxx_compilers_for_different_c_libraries_are_rejected() {
    let project = super::create_mixed_project("");
    project
        .run_gantry("build CC=musl-gcc")
        .assert_rejected()
        .assert_output_contains("C is compiled for `x86_64-linux-musl`");
}

const PACKAGE: &str = r#"
[packages.d]
pkg-config = "d"
default = "yes"
[targets.f]
kind = "static-library"
sources = ["f.c"]
deps = ["d"]
"#;

fn format_pc_file(cflags: &str) -> String {
    format!("Name: d\nDescription: d\nVersion: 1\nCflags: {cflags}\n")
}

#[test]
fn cross_pkg_config_is_found_for_every_triple_alias() {
    let project = Project::new(PACKAGE);
    let body = format!("PKG_CONFIG_LIBDIR={}/pc exec pkg-config \"$@\"", project.root);
    project.write_file("pc/d.pc", format_pc_file("-DD=1")).write_file("f.c", "int f = D;\n");
    project.write_script("bin/aarch64-linux-gnu-pkg-config", &body);
    let path = format!("PATH={}/bin:{}", project.root, std::env::var("PATH").unwrap());
    for host in ["aarch64-unknown-linux-gnu", "aarch64-redhat-linux", "arm64-linux-gnu"] {
        project.run_gantry(&format!("'{path}' build --host={host}")).assert_success();
    }
}

#[test]
fn sysroot_is_passed_to_pkg_config() {
    let project = Project::new(PACKAGE);
    project
        .write_file("f.c", "#include <d.h>\nint f = D;\n")
        .write_file("sys/usr/include/d/d.h", "#define D 1\n");
    project.run_gantry("build --host=aarch64-linux-gnu --sysroot=sys").assert_rejected();
    project.write_file(
        "sys/usr/lib/aarch64-linux-gnu/pkgconfig/d.pc",
        format_pc_file("-I/usr/include/d"),
    );
    project.run_gantry("build --host=aarch64-unknown-linux-gnu --sysroot=sys").assert_success();
    project.run_gantry("build --host=aarch64-linux-gnu CFLAGS=--sysroot=sys").assert_success();

    // The directories of a package outside the sysroot are not prefixed with the sysroot.
    let external_prefix = project.root.join("external");
    project.write_file("external/include/d.h", "#define D 2\n");
    project.write_file(
        "external/lib/pkgconfig/d.pc",
        format_pc_file(&format!("-I{external_prefix}/include")),
    );
    project.write_file("f.c", "#include <d.h>\n_Static_assert(D == 2, \"external header\");\n");
    project
        .run_gantry(&format!(
            "build --host=aarch64-linux-gnu --sysroot=sys --with-d={external_prefix}"
        ))
        .assert_success();
}
