//! Tarballs, `.deb`, `.rpm` and the SBOM, checked with each format's native tools.

use serde_json::Value;
use snapbox::assert_data_eq;

use super::{ShellCommands, create_demo_project, create_demo_project_in};
use crate::support::{CLANG, Project, get_repository_root};

/// Runs dpkg with a private root and database, which does not list the system libraries.
const DPKG: &str = "mkdir -p root/var/lib/dpkg; dpkg --root=$PWD/root --log=$PWD/dpkg.log --force-not-root --force-depends";
const RPM: &str = "rpm --dbpath $PWD/rpmdb";

/// Validates the SBOM in `dist/` with the CycloneDX library and returns it parsed.
fn read_validated_sbom(project: &Project) -> Value {
    let validation_script = "import sys; from cyclonedx.schema import SchemaVersion as V; \
        from cyclonedx.validation.json import JsonStrictValidator as J; \
        sys.exit(J(V.V1_6).validate_str(sys.stdin.read()))";
    let python_path = get_repository_root().join("target/tools/cyclonedx");
    let text = project.run_shell(&format!(
        "PYTHONPATH='{python_path}' python3 -c '{validation_script}' <$(ls dist/*.cdx.json); cat dist/*.cdx.json"
    ));
    serde_json::from_str(&text).unwrap()
}

#[test]
fn dpkg_installs_debs_and_lintian_reports_no_error() {
    let project = create_demo_project();
    project.run_shell(
        "gantry package --format deb -o dist; rm -r build; lintian --fail-on error dist/*.deb",
    );
    assert_data_eq!(
        project.run_shell("for deb in dist/*.deb; do dpkg-deb -W --showformat '${Package} ${Version}: ${Depends}\\n' $deb; done"),
        "demo-dbgsym 1.2.0-1: demo (= 1.2.0-1)\ndemo-dev 1.2.0-1: demo (= 1.2.0-1)\ndemo 1.2.0-1: libc6 (>= 2.[..])\n"
    );
    project.run_shell(&format!("{DPKG} -i dist/*.deb"));
    assert_eq!(project.run_shell(&format!("{DPKG} --verify")), "");
    assert_eq!(
        project.run_shell("LD_LIBRARY_PATH=$(echo root/usr/lib/*-linux-*) root/usr/bin/hello"),
        "9 7\n"
    );
    assert_eq!(
        project.run_shell("cd root/var/lib/dpkg/info; cat demo.conffiles demo.shlibs"),
        "/etc/demo.conf\nlibgreet 1 demo (>= 1.2.0)\n"
    );
    let gdb_output = project.run_shell("gdb -nx -batch -iex 'set debug-file-directory root/usr/lib/debug' -ex 'list main' root/usr/bin/hello");
    assert!(gdb_output.contains("GREET_API"), "{gdb_output}");
    project.run_shell(&format!("{DPKG} --purge demo-dbgsym demo-dev"));
    let remaining_files = project.list_files("root/usr");
    assert!(
        remaining_files.contains("libgreet.so.1 ->")
            && remaining_files.contains("hello.1.gz")
            && !remaining_files.contains("greet.h"),
        "{remaining_files}"
    );
}

#[test]
fn rpm_queries_verifies_and_extracts_packages() {
    let project = create_demo_project_in(
        "project",
        "[dist.rpm]\ndepends = ['bash >= 4']\n[[install]]\nto = 'share/pkgconfig'\nfiles = 'user.pc'",
    );
    project.write_file(
        "user.pc",
        "Name: o\nDescription: o\nVersion: 0.3\nRequires: greet zlib >= 1\n",
    );
    project.run_shell(
        "gantry package --format rpm -o dist; rm -r build; mv dist/demo-1*.rpm main.rpm",
    );
    assert_eq!(
        project.run_shell(&format!("{RPM} -K --nosignature main.rpm")),
        "main.rpm: digests OK\n"
    );
    let query_rpm = |options: &str| project.run_shell(&format!("{RPM} -qp {options}"));
    assert_eq!(
        query_rpm("--qf '%{NVR}: %{SUMMARY}, %{LICENSE}' main.rpm"),
        "demo-1.2.0-1: Greets people, MIT OR Apache-2.0"
    );
    assert_eq!(query_rpm("--configfiles main.rpm"), "/etc/demo.conf\n");
    assert!(query_rpm("--provides main.rpm").contains("libgreet.so.1()(64bit)\n"));
    let requires = query_rpm("--requires main.rpm");
    for requirement in ["bash >= 4\n", "libm.so.6()(64bit)\n", "libc.so.6(GLIBC_2."] {
        assert!(requires.contains(requirement), "{requires}");
    }
    let query_pkg_config_modules =
        |kind| query_rpm(&format!("--{kind} dist/demo-devel-*.rpm | grep pkgconfig"));
    assert_eq!(
        query_pkg_config_modules("provides"),
        "pkgconfig(greet) = 1.2.0\npkgconfig(user) = 0.3\n"
    );
    assert_eq!(query_pkg_config_modules("requires"), "pkgconfig(zlib)\n");
    assert!(query_rpm("--requires dist/demo-debuginfo-*.rpm").contains("demo = 1.2.0-1\n"));
    assert_data_eq!(
        query_rpm("--list main.rpm"),
        "\
/etc/demo.conf
/usr/bin/hello
/usr/lib64/demo
/usr/lib64/demo/libloud.so
/usr/lib64/libgreet.so.1
/usr/lib64/libgreet.so.1.2.3
/usr/share/licenses/demo
/usr/share/licenses/demo/LICENSE-APACHE
/usr/share/licenses/demo/LICENSE-MIT
/usr/share/man/man1/hello.1
"
    );
    // `rpm2archive` reads the payload using the file list in the header, as `rpm --install` does.
    project.run_shell("mkdir a b; for rpm in main.rpm dist/*.rpm; do rpm2cpio $rpm | cpio -idD a; rpm2archive - <$rpm | tar xzC b; done; diff -r a b");
    assert_eq!(project.run_shell("LD_LIBRARY_PATH=a/usr/lib64 a/usr/bin/hello"), "9 7\n");
    assert_eq!(project.get_run_path("a/usr/bin/hello"), None);
    let digests = query_rpm(
        "--qf '[%{FILEDIGESTS}  a%{FILENAMES}\\n]' main.rpm | grep -v '^ ' | sha256sum -c",
    );
    assert!(digests.contains("a/usr/bin/hello: OK"));
}

#[test]
fn package_is_independent_of_path_time_umask_and_core_count() {
    let package_command = "gantry package --format tar,source,deb,rpm --split-debug -o dist";
    let commit = "git init -q; git add .; git commit -qm first";
    let [first, second] =
        [create_demo_project(), create_demo_project_in("some other/directory", "")];
    first.run_shell(&format!("{commit}; {package_command}"));
    second.run_shell(&format!("{commit}; umask 077; chmod -R go= .; find src include *.* -exec touch -d 2011-01-01 {{}} +; TZ=Asia/Tokyo taskset 1 {package_command} -B out"));
    let checksums = first.run_shell("cd dist; sha256sum --quiet -c SHA256SUMS; cat SHA256SUMS");
    assert_eq!(checksums.lines().count(), 10, "{checksums}");
    assert_eq!(second.read_file("dist/SHA256SUMS"), checksums);
    let owners = first.run_shell(
        "TZ=UTC tar tvf dist/*-gnu.tar.gz --full-time | awk '{ print $2, $4, $5 }' | uniq",
    );
    assert_eq!(owners, "root/root 2026-03-04 05:06:07\n");
}

#[test]
fn source_tarball_reproduces_package_without_git_or_network() {
    let project = create_demo_project();
    project
        .write_file("../up/extra.c", "int extra = 1;\n")
        .write_file("pc/outer.pc", "Name: o\nDescription: o\nVersion: 3.1\nLibs: -lm\n");
    project.write_file(
        "fix.patch",
        "--- a/extra.c\n+++ b/extra.c\n@@ -1 +1 @@\n-int extra = 1;\n+int extra = 2;\n",
    );
    let commit = project
        .run_shell("cd ../up; git init -q; git add .; git commit -qm up; git rev-parse HEAD");
    let tables = format!(
        "[packages.outer]\npkg-config = 'outer'\n\
        [sources.up]\ngit = '{}/../up'\ncommit = '{}'\npatches = ['fix.patch']\nversion = '0.4'\nlicense = 'Zlib'\n\
        [targets.extra]\nkind = 'static-library'\nsources = ['${{sources.up}}/extra.c']\ndeps = ['outer']\ninstall = true\n\
        [sources.near]\npath = '../up'\n\
        [targets.near]\nkind = 'static-library'\nsources = ['${{sources.near}}/extra.c']\n",
        project.root,
        commit.trim()
    );
    project
        .write_file("Gantry.toml", project.read_file("Gantry.toml") + &tables)
        .write_file(".gitignore", "secret\n")
        .write_file("secret", "");
    let package_command = "PKG_CONFIG_PATH=$PWD/pc gantry package -o dist --format tar";
    project.run_shell(&format!(
        "git init -q; git add .; git commit -qm first; {package_command},source"
    ));

    let sbom = read_validated_sbom(&project);
    let components = sbom["components"].as_array().unwrap();
    let find_component = |name: &str| {
        components
            .iter()
            .find(|component| component["bom-ref"] == name)
            .unwrap_or_else(|| panic!("{name}: {sbom:#}"))
    };
    assert_eq!(find_component("package:outer")["version"], "3.1");
    assert_eq!(find_component("source:up")["pedigree"]["commits"][0]["uid"], commit.trim());
    assert_eq!(find_component("source:up")["licenses"][0]["expression"], "Zlib");
    assert_eq!(find_component("soname:libm.so.6")["type"], "library");
    assert!(!sbom.to_string().contains(project.root.as_str()));

    project.write_script("../no-git/git", "exit 1");
    project.run_shell(&format!(
        "rm -rf ../up ../cache; mkdir ../user; cd ../user; tar xf $(ls ../project/dist/*.tar.gz | grep -v linux); cd demo-*
        test ! -e secret; PATH=$PWD/../../no-git:$PATH {package_command}; cmp dist/*.tar.gz ../../project/dist/*-gnu.tar.gz"
    ));
}

#[test]
fn incomplete_source_tarball_is_rejected() {
    let project = create_demo_project();
    project.write_file(".env", "TOKEN=1").write_file("Gantry.local.toml", "");
    let listing = project.run_shell("tar tf $(gantry package --format source | grep tar.gz)");
    assert!(listing.contains("demo-1.2.0/src/greet.c\n"), "{listing}");
    assert!(![".env", "local", "build"].iter().any(|name| listing.contains(name)), "{listing}");
    project.run_shell(
        "printf 'build\\nroots.c' >.gitignore; git init -q; git add .; git commit -qm first",
    );
    project
        .run_gantry("package --format source")
        .assert_rejected()
        .assert_output_contains("`src/roots.c` is needed to build");
    project.run_shell("git tag v1.2.0");
    project
        .run_gantry("package")
        .assert_rejected()
        .assert_output_contains("`src/roots.c` is needed to build, but git ignores it");
}

#[test]
fn quotes_newlines_and_dollars_are_escaped_in_every_format() {
    let project = Project::new("");
    let long_name = "n".repeat(120);
    let manifest = format!(
        r#"
[project]
name = "My \"odd\" $(name)/\nx"
version = "2.0"
description = "Says \"$HOME\" and %{{name}}\nEssential: yes\n\n.\nmore"
license = "Ours, \"all\"\nrights"
homepage = "https://example.org/a b\nEssential: yes"

[dist]
maintainer = "Zoë O'Neil <z@example.org>"

[[install]]
to = "${{datadir}}/odd"
files = ["data/*"]
links = {{ link = "{long_name}" }}
"#
    );
    let special_name = r#"it's "$a" \ é #%{x}"#;
    project
        .write_file("Gantry.toml", manifest)
        .write_file(&format!("data/{special_name}"), "odd")
        .write_file(&format!("data/{long_name}"), "long");
    project.run_gantry("package --format tar,deb,rpm -o dist").assert_success();
    assert_eq!(
        read_validated_sbom(&project)["metadata"]["component"]["name"],
        "My \"odd\" $(name)/\nx"
    );
    assert_eq!(
        project.run_shell("dpkg-deb -f dist/*.deb Package Essential"),
        "Package: my-odd-name-x\n"
    );
    let summary = "Says \"$HOME\" and %{name}";
    assert!(
        project
            .run_shell("dpkg-deb -f dist/*.deb Description")
            .starts_with(&format!("{summary}\n Essential: yes\n"))
    );
    assert_eq!(project.run_shell(&format!("{RPM} -qp --qf '%{{SUMMARY}}' dist/*.rpm")), summary);
    project.run_shell(&format!("{DPKG} -i dist/*.deb; mkdir t r; tar xf dist/*.tar.gz -C t --strip-components 1; rpm2cpio dist/*.rpm | cpio -idD r"));
    for root_directory in ["root/usr", "t", "r/usr"] {
        assert_eq!(project.read_file(&format!("{root_directory}/share/odd/{special_name}")), "odd");
        assert_eq!(project.read_file(&format!("{root_directory}/share/odd/link")), "long");
    }
    project
        .write_file("data/two\nlines", "")
        .run_gantry("package --format tar,rpm")
        .assert_success();
    project
        .run_gantry("package --format deb")
        .assert_rejected()
        .assert_output_contains("two\\nlines");
}

#[test]
fn cross_compiled_deb_has_multiarch_directories_and_dependencies() {
    let project = create_demo_project();
    project.run_gantry("package --format deb --host aarch64-linux-gnu -o dist").assert_success();
    let control =
        project.run_shell("dpkg-deb -f dist/demo_*_arm64.deb Depends; dpkg-deb -c dist/demo_*");
    assert!(
        control.starts_with("libc6")
            && control.contains("./usr/lib/aarch64-linux-gnu/libgreet.so.1 "),
        "{control}"
    );
}

#[test]
fn deb_requires_maintainer_and_resolved_dependencies() {
    let project = Project::new(
        "[targets.a]\nkind = 'executable'\nsources = 'a.c'\nlibraries = ['x/libx.so.1']\nlink-flags = ['-Wl,-rpath,/opt/x']\ninstall = true\n",
    );
    project
        .write_file("a.c", "int x(void);\nint main(void) { return x(); }")
        .write_file("x/x.c", "int x(void) { return 0; }");
    project.run_shell("cc -shared -fPIC x/x.c -Wl,-soname,libx.so.1 -o x/libx.so.1");
    project
        .run_gantry("package --format deb")
        .assert_rejected()
        .assert_output_contains("needs a maintainer")
        .assert_output_excludes("Compiling");
    project.write_file(
        "Gantry.toml",
        project.read_file("Gantry.toml") + "[dist]\nmaintainer = 'A <a@example.org>'\n",
    );
    project
        .run_gantry("package --format tar,deb -o dist")
        .assert_exit_code(1)
        .assert_output_contains("libx.so.1")
        .assert_output_contains("find-depends = false");
    assert!(!project.root.join("dist").exists());
    project.write_file(
        "Gantry.toml",
        project.read_file("Gantry.toml")
            + "deb = { find-depends = false, depends = ['x (>= 1)'] }\n",
    );
    assert_eq!(
        project.run_shell(
            "gantry package --format deb -o dist >&2; dpkg-deb -f dist/demo_*.deb Depends"
        ),
        "x (>= 1)\n"
    );
}

#[test]
fn minimal_project_passes_lintian() {
    let project = Project::new(
        "[dist]\nmaintainer = 'A B <a@example.org>'\n\
        [targets.a]\nkind = 'executable'\nsources = 'a.c'\ninstall = true\n",
    );
    project.write_file("a.c", "int main(void) { return 0; }");
    project
        .run_shell("gantry package --format deb -o dist; lintian --fail-on error dist/demo_*.deb");
}

#[test]
fn stripped_lto_library_of_generated_code_is_independent_of_build_directory() {
    let project = Project::new(
        "[files.'generated.c']\ntemplate = 'generated.in'\n\
        [targets.generated]\nkind = 'static-library'\nsources = '${build-dir}/generated.c'\ninstall = true",
    );
    project.write_file("generated.in", "const char *get_file(void) { return __FILE__; }");
    for compiler in ["gcc", CLANG] {
        let package_command =
            format!("gantry package --strip --profile release,lto CC={compiler} CFLAGS=-g");
        project.run_shell(&format!(
            "{package_command} -o a; {package_command} -o b -B ../far; cmp a/*.gz b/*.gz; rm -r a b"
        ));
    }
}
