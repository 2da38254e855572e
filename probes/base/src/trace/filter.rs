//! The classic BPF program that selects the system calls to trace.

use std::io;
use std::sync::LazyLock;

use libc::{
    BPF_ABS, BPF_JEQ, BPF_JGE, BPF_JMP, BPF_JSET, BPF_K, BPF_LD, BPF_RET, BPF_W, sock_filter,
};

use super::syscalls::{AUDIT_ARCH, FIRST_FOREIGN_SYSCALL, list_traced_syscalls};

/// Offsets in `seccomp_data`.
const NUMBER_OFFSET: u32 = 0;
const ARCH_OFFSET: u32 = 4;
const ARGUMENTS_OFFSET: u32 = 16;

/// The first kernel that can resume a suspended call.
const MIN_KERNEL_VERSION: [u32; 2] = [5, 5];

pub fn get_program() -> io::Result<&'static [sock_filter]> {
    static PROGRAM: LazyLock<Result<Vec<sock_filter>, &str>> = LazyLock::new(|| {
        let kernel = rustix::system::uname();
        let release = kernel.release().to_string_lossy();
        let version: Vec<u32> =
            release.split(['.', '-']).map_while(|number| number.parse().ok()).collect();
        if version[..] < MIN_KERNEL_VERSION[..] {
            return Err("Linux 5.5 or later is required");
        }
        AUDIT_ARCH.map(build_program).ok_or("this CPU architecture is not supported")
    });
    PROGRAM.as_deref().map_err(|cause| io::Error::other(*cause))
}

fn build_program(arch: u32) -> Vec<sock_filter> {
    let allow = return_action(libc::SECCOMP_RET_ALLOW);
    let notify = return_action(libc::SECCOMP_RET_USER_NOTIF);
    // Calls of another ABI have other numbers. All are reported, which marks the trace incomplete.
    let mut program = vec![
        load_field(ARCH_OFFSET),
        jump_if(BPF_JEQ, arch, 1, 0),
        notify,
        load_field(NUMBER_OFFSET),
        jump_if(BPF_JGE, FIRST_FOREIGN_SYSCALL, 0, 1),
        notify,
    ];
    let mut add_rule = |number: libc::c_long, body: &[sock_filter]| {
        program.push(jump_if(BPF_JEQ, number as u32, 0, body.len() as u8));
        program.extend_from_slice(body);
    };
    // With `AT_EMPTY_PATH` these are `fstat`, on a file that was already opened.
    for (number, flags_index) in [(libc::SYS_newfstatat, 3), (libc::SYS_statx, 2)] {
        let is_fstat = jump_if(BPF_JSET, libc::AT_EMPTY_PATH as u32, 0, 1);
        add_rule(number, &[load_argument(flags_index), is_fstat, allow, notify]);
    }
    let is_child_signal = jump_if(BPF_JEQ, libc::SIGCHLD as u32, 0, 1);
    add_rule(libc::SYS_rt_sigaction, &[load_argument(0), is_child_signal, notify, allow]);
    // io_uring would bypass the filter. Programs fall back to system calls where it is missing.
    add_rule(
        libc::SYS_io_uring_setup,
        &[return_action(libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32)],
    );
    for number in list_traced_syscalls() {
        add_rule(number, &[notify]);
    }
    program.push(allow);
    program
}

fn load_field(offset: u32) -> sock_filter {
    sock_filter { code: (BPF_LD | BPF_W | BPF_ABS) as u16, jt: 0, jf: 0, k: offset }
}

/// Loads the low 32 bits: every supported architecture is little-endian.
fn load_argument(index: u32) -> sock_filter {
    load_field(ARGUMENTS_OFFSET + 8 * index)
}

fn jump_if(condition: u32, operand: u32, true_offset: u8, false_offset: u8) -> sock_filter {
    let code = (BPF_JMP | condition | BPF_K) as u16;
    sock_filter { code, jt: true_offset, jf: false_offset, k: operand }
}

fn return_action(action: u32) -> sock_filter {
    sock_filter { code: (BPF_RET | BPF_K) as u16, jt: 0, jf: 0, k: action }
}
