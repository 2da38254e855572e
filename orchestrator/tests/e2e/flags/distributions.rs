//! The flags that distributions export must build a library and an executable without warnings.

use super::MAIN_SOURCE;
use crate::support::{CLANG, CommandOutput, Project};

/// A name, `CPPFLAGS`, `CFLAGS`, the additional flags in `CXXFLAGS`, and `LDFLAGS`.
struct DistributionFlags(&'static str, &'static str, &'static str, &'static str, &'static str);

#[rustfmt::skip]
const GCC_DISTRIBUTIONS: &[DistributionFlags] = &[
    DistributionFlags("Ubuntu 24.04", "-Wdate-time -D_FORTIFY_SOURCE=3",
        "-g -O2 -fno-omit-frame-pointer -mno-omit-leaf-frame-pointer -ffile-prefix-map=/build/p=. -flto=auto -ffat-lto-objects -fstack-protector-strong -fstack-clash-protection -Wformat -Werror=format-security -fcf-protection -fdebug-prefix-map=/build/p=/usr/src/p-1",
        "", "-Wl,-Bsymbolic-functions -flto=auto -ffat-lto-objects -Wl,-z,relro"),
    DistributionFlags("Older Debian with hardening=+all", "-Wdate-time -D_FORTIFY_SOURCE=2",
        "-g -O2 -fPIE -fstack-protector-strong -Wformat -Werror=format-security",
        "", "-fPIE -pie -Wl,-z,relro -Wl,-z,now"),
    DistributionFlags("Fedora", "",
        "-O2 -flto=auto -ffat-lto-objects -fexceptions -g -grecord-gcc-switches -pipe -Wall -Werror=format-security -Wp,-U_FORTIFY_SOURCE,-D_FORTIFY_SOURCE=3 -Wp,-D_GLIBCXX_ASSERTIONS -specs=hardened-cc1 -fstack-protector-strong -m64 -march=x86-64 -mtune=generic -fasynchronous-unwind-tables -fstack-clash-protection -fcf-protection -mtls-dialect=gnu2",
        "", "-Wl,-z,relro -Wl,--as-needed -Wl,-z,now -specs=hardened-ld -Wl,--build-id=sha1"),
    DistributionFlags("openSUSE", "",
        "-O2 -Wall -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=3 -fstack-protector-strong -funwind-tables -fasynchronous-unwind-tables -fstack-clash-protection -Werror=return-type -flto=auto -g",
        "", "-flto=auto"),
    DistributionFlags("Arch", "",
        "-march=x86-64 -mtune=generic -O2 -pipe -fno-plt -fexceptions -Wp,-D_FORTIFY_SOURCE=3 -Wformat -Werror=format-security -fstack-clash-protection -fcf-protection -g -flto=auto",
        "-Wp,-D_GLIBCXX_ASSERTIONS", "-Wl,-O1 -Wl,--sort-common -Wl,--as-needed -Wl,-z,relro -Wl,-z,now -flto=auto"),
    DistributionFlags("Alpine", "",
        "-Os -fstack-clash-protection -Wformat -Werror=format-security -fno-plt",
        "-D_GLIBCXX_ASSERTIONS=1 -D_LIBCPP_ENABLE_HARDENED_MODE=1", "-Wl,--as-needed,-O1,--sort-common"),
    DistributionFlags("conda-forge", "-DNDEBUG -D_FORTIFY_SOURCE=2 -O2 -isystem /opt/conda/include",
        "-march=nocona -mtune=haswell -ftree-vectorize -fPIC -fstack-protector-strong -fno-plt -O2 -ffunction-sections -pipe -isystem /opt/conda/include",
        "-fvisibility-inlines-hidden -fmessage-length=0",
        "-Wl,-O2 -Wl,--sort-common -Wl,--as-needed -Wl,-z,relro -Wl,-z,now -Wl,--disable-new-dtags -Wl,--gc-sections -Wl,--allow-shlib-undefined -Wl,-rpath,/opt/conda/lib -Wl,-rpath-link,/opt/conda/lib -L/opt/conda/lib"),
    DistributionFlags("Clear Linux", "",
        "-g -O3 -feliminate-unused-debug-types -pipe -Wall -Wp,-D_FORTIFY_SOURCE=2 -fexceptions -fstack-protector --param=ssp-buffer-size=32 -Wformat -Wformat-security -m64 -fasynchronous-unwind-tables -Wp,-D_REENTRANT -ftree-loop-distribute-patterns -Wl,-z -Wl,now -Wl,-z -Wl,relro -fno-semantic-interposition -Wl,-sort-common -Wl,--enable-new-dtags -Wa,-mbranches-within-32B-boundaries",
        "-fvisibility-inlines-hidden", ""),
];

#[rustfmt::skip]
const CLANG_DISTRIBUTIONS: &[DistributionFlags] = &[
    DistributionFlags("Gentoo's LLVM profile", "", "-O2 -pipe -flto=thin -Werror=odr -Werror=strict-aliasing",
        "", "-Wl,-O2 -Wl,--as-needed -fuse-ld=lld"),
    DistributionFlags("FreeBSD ports", "-isystem /usr/local/include",
        "-O2 -pipe -fstack-protector-strong -fno-strict-aliasing", "", "-fstack-protector-strong -L/usr/local/lib"),
    DistributionFlags("A fuzzing service", "",
        "-O1 -fno-omit-frame-pointer -gline-tables-only -DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION -fsanitize=address -fsanitize-address-use-after-scope -fsanitize=fuzzer-no-link",
        "", ""),
];

fn assert_distributions_build(compiler: &str, distributions: &[DistributionFlags]) {
    let project = Project::new(
        r#"
[targets.twice]
kind = "shared-library"
sources = ["twice.cpp"]

[targets.demo]
kind = "executable"
sources = ["main.c"]
deps = ["twice"]
"#,
    );
    project
        .write_file("main.c", MAIN_SOURCE)
        .write_file("twice.cpp", "int factor = 2;\nint twice(int x) { return factor * x; }\n")
        .write_file(
            "hardened-cc1",
            "*cc1_options:\n+ %{!fpie:%{!fPIE:%{!fpic:%{!fPIC:%{!fno-pic:-fPIE}}}}}\n",
        )
        .write_file("hardened-ld", "*self_spec:\n+ %{!static:%{!shared:%{!r:-pie}}}\n");
    for DistributionFlags(name, cppflags, cflags, extra_cxxflags, ldflags) in distributions {
        let mut command = project.create_gantry_command("build --profile release");
        command.env("CC", compiler).env("CPPFLAGS", cppflags).env("LDFLAGS", ldflags);
        command.env("CFLAGS", cflags).env("CXXFLAGS", format!("{cflags} {extra_cxxflags}"));
        let output = CommandOutput::capture(&mut command);
        assert!(
            output.exit_code == Some(0) && !output.stderr.contains("warning"),
            "{name}\n{}",
            output.stderr
        );
        project
            .run_command("ASAN_OPTIONS=detect_leaks=0 build/release/bin/demo")
            .assert_success()
            .assert_output_contains("hello");
    }
}

#[test]
fn gcc_distribution_flags_build_without_warnings() {
    assert_distributions_build("gcc", GCC_DISTRIBUTIONS);
}

#[test]
fn clang_distribution_flags_build_without_warnings() {
    assert_distributions_build(CLANG, CLANG_DISTRIBUTIONS);
}

#[test]
fn opt_level_of_unused_language_does_not_conflict() {
    // The environment that `DEB_CFLAGS_MAINT_APPEND=-O3` produces for a project without C++.
    let project = super::create_c_project("");
    project
        .run_gantry("CFLAGS='-g -O2 -O3' CXXFLAGS='-g -O2' explain opt-level")
        .assert_output_contains("opt-level = 3");
    project.run_gantry("CFLAGS='-g -O2 -O3' CXXFLAGS='-g -O2' check").assert_success();

    project.write_manifest("[targets.demo]\nkind = \"executable\"\nsources = [\"main.cpp\"]");
    project.write_file("main.cpp", MAIN_SOURCE);
    project
        .run_gantry("CFLAGS=-O2 CXXFLAGS=-O3 explain opt-level")
        .assert_output_contains("opt-level = 3");
    project.run_gantry("CFLAGS=-O2 CXXFLAGS=-O3 check").assert_success();
}

#[test]
fn strict_warnings_do_not_fail_try_compile() {
    let project = super::create_mixed_project("");
    let strict_flags = "-Werror -pedantic-errors -Wall -Wextra -Wconversion -Wmissing-declarations";
    let command_line = format!(
        "CFLAGS='{strict_flags} -std=c89 -Wtraditional' CXXFLAGS='{strict_flags} -std=c++98'"
    );
    project.run_gantry(&format!("{command_line} check")).assert_success();
    project
        .run_gantry(&format!("CC={CLANG} check --set warnings=everything,error"))
        .assert_success();
}

#[test]
fn nix_wrapper_variables_are_passed_to_build_and_probes() {
    let project = super::create_c_project("");
    project.write_script("cc", "exec gcc $NIX_CFLAGS_COMPILE \"$@\"");
    project.write_file("own_source.c", "int main(void) { return FROM_NIX; }");
    for value in [3, 4] {
        project
            .run_gantry(&format!("NIX_CFLAGS_COMPILE=-DFROM_NIX={value} CC=./cc build -B b"))
            .assert_success();
        project.run_command("b/bin/demo").assert_exit_code(value);
    }
}
