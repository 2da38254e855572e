//! Cross compilers, and device compilers that produce no executables.

use gantry_probes::Value::Integer;
use gantry_probes::{Check, Execution};

use crate::fixture::*;

const MALLOC_PROGRAM: &str = "#include <stdlib.h>\nint main(void) { return !malloc(1); }";

fn for_each_cross_compiler(test: impl Fn(&mut Fixture)) {
    // With no command, the compiler is found from the target.
    for compiler in ["", CLANG] {
        let mut fixture = Fixture::new(compiler);
        fixture.target = Some("aarch64-linux-gnu".into());
        fixture.execution = Execution::Unavailable;
        test(&mut fixture);
    }
}

#[test]
fn target_values_are_computed_without_running() {
    for_each_cross_compiler(|fixture| {
        fixture.create_shared_library("native", "int native(void) { return 0; }", "");
        fixture.write("native.h", "int native(void);").assert_results(&[
            ("sys/stat.h", sizeof("struct stat"), Integer(128)),
            ("sys/stat.h", integer("(char)-1"), Integer(255)),
            ("sys/stat.h", Check::BigEndian, NO),
            ("-mbig-endian", Check::BigEndian, YES),
            ("-mbig-endian", integer("-258"), Integer(-258)),
            ("", function("getpid"), YES),
            ("", function("nosuch"), NO),
            ("", header("native.h"), YES),
            ("native.h -lnative", symbol("native"), NO),
            ("", flag("-mavx2"), NO),
        ]);
    });
}

#[test]
fn run_probe_uses_emulator_or_declared_result_or_fails() {
    for_each_cross_compiler(|fixture| {
        let create_run_check =
            |cross| Check::Runs { program: MALLOC_PROGRAM.into(), cross: Some(cross) };
        fixture.run_and_assert(
            true,
            &[("", create_run_check(true), YES), ("", create_run_check(false), NO)],
        );
        let error = fixture
            .try_run(true, &[("", type_("int"), YES), ("", runs(MALLOC_PROGRAM), YES)])
            .unwrap_err();
        assert_eq!(
            (error.probe, error.to_string().contains("emulator")),
            (Some(1), true),
            "{error}"
        );

        fixture.execution =
            Execution::Emulator(split_arguments("qemu-aarch64 -L /usr/aarch64-linux-gnu"));
        fixture.assert_cached_results(&[
            ("", create_run_check(false), YES),
            ("", runs("int main(void) { return (char)-1 > 0; }"), NO),
        ]);
        // Without the target's dynamic loader every program fails, which is an error and not a
        // result.
        fixture.execution = Execution::Emulator(split_arguments("qemu-aarch64 -L /nowhere"));
        assert!(
            fixture
                .try_run(true, &[("", runs(MALLOC_PROGRAM), YES)])
                .unwrap_err()
                .message
                .contains("do not run")
        );
    });
}

#[test]
fn sysroot_hides_build_machine_headers() {
    for_each_compiler(|fixture| {
        fixture.write("root/usr/include/only.h", "");
        fixture.assert_results(&[
            ("--sysroot=root", header("only.h"), YES),
            ("--sysroot=root", header("stdio.h"), NO),
        ]);
    });
}

#[test]
fn device_compilers_use_bitcode_and_reject_links() {
    let targets = [
        ("nvptx64-nvidia-cuda", "-march=sm_80 --cuda-feature=+ptx70", YES, NO),
        ("amdgcn-amd-amdhsa", "-mcpu=gfx90a", NO, YES),
    ];
    for (target, arch, is_nvidia, is_amd) in targets {
        let mut fixture = Fixture::new(CLANG);
        fixture.target = Some(target.into());
        let arguments = format!("{arch} -nogpulib");
        fixture.assert_results(&[
            (&arguments, sizeof("long"), Integer(8)),
            (&arguments, integer("-5"), Integer(-5)),
            (&arguments, Check::Builtin("__nvvm_read_ptx_sreg_tid_x".into()), is_nvidia),
            (
                &arguments,
                compiles("int f(void) { return __builtin_amdgcn_workitem_id_x(); }"),
                is_amd,
            ),
            (&arguments, header("stddef.h"), YES),
            (&arguments, flag("-Wshadow"), YES),
            (&arguments, flag("-fbogus"), NO),
        ]);
        fixture.assert_error(&arguments, &[function("puts")], "links cannot be probed");
    }
}
