//! The arguments that packaging tools pass to `./configure`.

use super::get_setting_value;
use crate::flags::create_c_project;

const DEBHELPER: &str = "--build=x86_64-linux-gnu --prefix=/usr '--includedir=${prefix}/include' \
    '--mandir=${prefix}/share/man' '--infodir=${prefix}/share/info' --sysconfdir=/etc \
    --localstatedir=/var --disable-option-checking --disable-silent-rules \
    '--libdir=${prefix}/lib/x86_64-linux-gnu' '--libexecdir=${prefix}/lib/x86_64-linux-gnu' \
    --runstatedir=/run --disable-maintainer-mode --disable-dependency-tracking";

const RPM: &str = "--build=x86_64-redhat-linux-gnu --host=x86_64-redhat-linux-gnu --program-prefix= \
    --disable-dependency-tracking --prefix=/usr --exec-prefix=/usr --bindir=/usr/bin \
    --sbindir=/usr/sbin --sysconfdir=/etc --datadir=/usr/share --includedir=/usr/include \
    --libdir=/usr/lib64 --libexecdir=/usr/libexec --localstatedir=/var --runstatedir=/run \
    --sharedstatedir=/var/lib --mandir=/usr/share/man --infodir=/usr/share/info";

const ECONF: &str = "--prefix=/usr --build=x86_64-pc-linux-gnu --host=x86_64-pc-linux-gnu \
    --target=x86_64-pc-linux-gnu --datarootdir=/usr/share --disable-dependency-tracking \
    --disable-silent-rules --disable-static --docdir=/usr/share/doc/demo-1.2.0 \
    --htmldir=/usr/share/doc/demo-1.2.0/html --with-sysroot=/ --libdir=/usr/lib64";

#[test]
fn native_command_lines_work_unchanged() {
    for (line, libdir) in
        [(DEBHELPER, "/usr/lib/x86_64-linux-gnu"), (RPM, "/usr/lib64"), (ECONF, "/usr/lib64")]
    {
        let project = create_c_project("[[require]]\nthat = \"!cross\"");
        let unused_variables = "FFLAGS=-O2 FCFLAGS=-O2 OBJCFLAGS=-O2 DFLAGS=-frelease VALAFLAGS=-g";
        project
            .run_gantry(&format!("configure {line} {unused_variables}"))
            .assert_success()
            .assert_output_excludes("warning");
        project.run_gantry("build").assert_success();
        project.run_command("build/devel/bin/demo").assert_output_contains("hello");
        assert_eq!(get_setting_value(&project, "libdir", ""), libdir);
    }
}

#[test]
fn debhelper_cross_command_line_builds_for_host() {
    let project = create_c_project("");
    project.run_gantry(&format!("configure {DEBHELPER} --host=aarch64-linux-gnu")).assert_success();
    project.run_gantry("build").assert_success();
    project.run_command("readelf -h build/devel/bin/demo").assert_output_contains("AArch64");
}

#[test]
fn unknown_option_only_warns_with_option_checking_disabled() {
    let project = create_c_project("");
    let output =
        project.run_gantry(&format!("configure {DEBHELPER} --enable-gtk-doc")).assert_success();
    output.assert_output_contains("warning: the project has no option or package `gtk-doc`");
    project.run_gantry("check").assert_success().assert_output_excludes("warning");
    project.run_gantry("configure --enable-gtk-doc").assert_rejected();
    project
        .run_gantry("configure CFLAG=-O2")
        .assert_success()
        .assert_output_contains("did you mean `CFLAGS`?");
}

#[test]
fn unsupported_configure_arguments_are_rejected() {
    let project = create_c_project("");
    project
        .run_gantry("configure --program-prefix=g")
        .assert_rejected()
        .assert_output_contains("cannot be renamed");
    project
        .run_gantry("build --target aarch64-linux-gnu")
        .assert_rejected()
        .assert_output_contains("--host=TRIPLE");
    project
        .run_gantry("configure --sysroot=absent")
        .assert_rejected()
        .assert_output_contains("is not a directory");
    project
        .run_gantry("configure --prefix=stage")
        .assert_rejected()
        .assert_output_contains("must be an absolute path");
    project
        .run_gantry("configure '--libdir=${prefx}/lib'")
        .assert_rejected()
        .assert_output_contains("did you mean `prefix`?");
    project
        .run_gantry("configure --prefx=/usr")
        .assert_rejected()
        .assert_output_contains("--prefix");
}
