//! The table of traced system calls, and the decoding of their arguments.

use std::io;

use libc::c_long;
use rustix::process::Pid;

use super::recorder::{Access, Operation};
use super::seccomp::Syscall;

/// The `AUDIT_ARCH_*` value of the native ABI, where tracing is supported.
pub const AUDIT_ARCH: Option<u32> =
    if cfg!(all(target_arch = "x86_64", target_pointer_width = "64")) {
        Some(0xc000_003e)
    } else if cfg!(all(target_arch = "aarch64", target_endian = "little")) {
        Some(0xc000_00b7)
    } else {
        None
    };

/// The x32 ABI shares its `arch` with x86-64, and sets this bit in its call numbers.
pub const FIRST_FOREIGN_SYSCALL: u32 = 0x4000_0000;

const PAGE_SIZE: u64 = 4096;

/// What a suspended call is about to do.
pub enum Request {
    FileAccess([Option<Access>; 2]),
    NewGroup(Pid),
    /// `sigaction` for `SIGCHLD`, with the address of the new action.
    ChildSignalHandler {
        address: u64,
    },
}

/// Which arguments of a call name a file.
#[derive(Clone, Copy)]
enum Operand {
    /// A path.
    Path(usize),
    /// A directory descriptor, followed by a path.
    PathAt(usize),
    /// A descriptor.
    Descriptor(usize),
}

#[derive(Clone, Copy)]
enum Signature {
    /// The flags follow the operand.
    Open(Operand),
    /// `openat2`, whose flags are in a struct.
    OpenHow,
    Unary(Operation, Operand),
    /// A source and a destination.
    Binary(Operation, Operand, Operand),
    SetGroup,
    SetSession,
    SetSignalHandler,
    /// After this call, paths may resolve differently for the process and for the tracer.
    ChangeNamespace,
}

use Operand::{Descriptor, Path, PathAt};
use Operation::{
    ChangeMetadata, Create, CreateSymlink, Execute, Inspect, Link, List, Move, Read, Remove, Stat,
    Truncate,
};
use Signature::{Binary, ChangeNamespace, Open, Unary};

/// `renameat`, which the `libc` crate does not define for every target.
const SYS_RENAMEAT: c_long = if cfg!(target_arch = "x86_64") { 264 } else { 38 };

const COMMON_SYSCALLS: &[(c_long, Signature)] = &[
    (libc::SYS_openat, Open(PathAt(0))),
    (libc::SYS_newfstatat, Unary(Stat, PathAt(0))),
    (libc::SYS_statx, Unary(Stat, PathAt(0))),
    (libc::SYS_faccessat, Unary(Stat, PathAt(0))),
    (libc::SYS_faccessat2, Unary(Stat, PathAt(0))),
    (libc::SYS_readlinkat, Unary(Inspect, PathAt(0))),
    (libc::SYS_getdents64, Unary(List, Descriptor(0))),
    (libc::SYS_openat2, Signature::OpenHow),
    (libc::SYS_chdir, Unary(Inspect, Path(0))),
    (libc::SYS_execve, Unary(Execute, Path(0))),
    (libc::SYS_execveat, Unary(Execute, PathAt(0))),
    (libc::SYS_mkdirat, Unary(Create, PathAt(0))),
    (libc::SYS_mknodat, Unary(Create, PathAt(0))),
    (libc::SYS_symlinkat, Unary(CreateSymlink, PathAt(1))),
    (libc::SYS_fchmodat, Unary(ChangeMetadata, PathAt(0))),
    (libc::SYS_utimensat, Unary(ChangeMetadata, PathAt(0))),
    (libc::SYS_truncate, Unary(Truncate, Path(0))),
    (libc::SYS_unlinkat, Unary(Remove, PathAt(0))),
    (libc::SYS_linkat, Binary(Link, PathAt(0), PathAt(2))),
    (SYS_RENAMEAT, Binary(Move, PathAt(0), PathAt(2))),
    (libc::SYS_renameat2, Binary(Move, PathAt(0), PathAt(2))),
    (libc::SYS_setpgid, Signature::SetGroup),
    (libc::SYS_setsid, Signature::SetSession),
    (libc::SYS_rt_sigaction, Signature::SetSignalHandler),
    (libc::SYS_chroot, ChangeNamespace),
    (libc::SYS_pivot_root, ChangeNamespace),
    (libc::SYS_mount, ChangeNamespace),
    (libc::SYS_setns, ChangeNamespace),
];

#[cfg(target_arch = "x86_64")]
const LEGACY_SYSCALLS: &[(c_long, Signature)] = &[
    (libc::SYS_readlink, Unary(Inspect, Path(0))),
    (libc::SYS_access, Unary(Stat, Path(0))),
    (libc::SYS_open, Open(Path(0))),
    (libc::SYS_stat, Unary(Stat, Path(0))),
    (libc::SYS_lstat, Unary(Stat, Path(0))),
    (libc::SYS_getdents, Unary(List, Descriptor(0))),
    (libc::SYS_creat, Unary(Truncate, Path(0))),
    (libc::SYS_mkdir, Unary(Create, Path(0))),
    (libc::SYS_mknod, Unary(Create, Path(0))),
    (libc::SYS_symlink, Unary(CreateSymlink, Path(1))),
    (libc::SYS_chmod, Unary(ChangeMetadata, Path(0))),
    (libc::SYS_unlink, Unary(Remove, Path(0))),
    (libc::SYS_rmdir, Unary(Remove, Path(0))),
    (libc::SYS_link, Binary(Link, Path(0), Path(1))),
    (libc::SYS_rename, Binary(Move, Path(0), Path(1))),
];

#[cfg(not(target_arch = "x86_64"))]
const LEGACY_SYSCALLS: &[(c_long, Signature)] = &[];

pub fn list_traced_syscalls() -> impl Iterator<Item = c_long> {
    LEGACY_SYSCALLS.iter().chain(COMMON_SYSCALLS).map(|(number, _)| *number)
}

/// `None` if the effect of the call on files cannot be determined.
pub fn decode(syscall: &Syscall) -> Option<Request> {
    let call = &syscall.0.data;
    let mut table = LEGACY_SYSCALLS.iter().chain(COMMON_SYSCALLS);
    let (_, signature) = table.find(|(number, _)| *number == c_long::from(call.nr))?;
    if Some(call.arch) != AUDIT_ARCH {
        return None;
    }
    let caller = Pid::from_raw(syscall.0.pid as i32)?;
    let resolve_access = |operation, operand| resolve_operand(syscall, operation, operand).ok();
    let accesses = match *signature {
        Open(operand @ (Path(index) | PathAt(index) | Descriptor(index))) => {
            let flags_index = index + if matches!(operand, PathAt(_)) { 2 } else { 1 };
            [resolve_access(classify_open(call.args[flags_index] as i32), operand)?, None]
        }
        Signature::OpenHow => {
            let mut flags = [0; 4];
            syscall.read_memory(call.args[2], &mut flags).ok()?;
            [resolve_access(classify_open(i32::from_le_bytes(flags)), PathAt(0))?, None]
        }
        Unary(operation, operand) => [resolve_access(operation, operand)?, None],
        Binary(operation, source, destination) => {
            [resolve_access(operation, source)?, resolve_access(Operation::Replace, destination)?]
        }
        Signature::SetSession => return Some(Request::NewGroup(caller)),
        Signature::SetGroup => {
            let process = Pid::from_raw((call.args[0] as i32).max(0)).unwrap_or(caller);
            if Pid::from_raw((call.args[1] as i32).max(0)).is_none_or(|group| group == process) {
                return Some(Request::NewGroup(process));
            }
            [None, None]
        }
        Signature::SetSignalHandler => {
            return Some(Request::ChildSignalHandler { address: call.args[1] });
        }
        ChangeNamespace => return None,
    };
    Some(Request::FileAccess(accesses))
}

/// Adds `SA_RESTART` to the signal action at `address`. Otherwise `SIGCHLD` could make a suspended
/// `stat` fail with `EINTR`, which a shell interprets as a missing file.
pub fn set_restart_flag(syscall: &Syscall, address: u64) {
    // The flags follow the handler.
    let (flags_address, mut flags) = (address.wrapping_add(8), [0; 8]);
    if address != 0 && syscall.read_memory(flags_address, &mut flags).is_ok() {
        let flags = u64::from_le_bytes(flags) | libc::SA_RESTART as u64;
        _ = syscall.write_memory(flags_address, &flags.to_le_bytes());
    }
}

fn classify_open(flags: i32) -> Operation {
    let has_flag = |flag: i32| flags & flag == flag;
    let access_mode = flags & libc::O_ACCMODE;
    if has_flag(libc::O_PATH) {
        Stat
    } else if has_flag(libc::O_TMPFILE) {
        Inspect
    } else if has_flag(libc::O_TRUNC) || has_flag(libc::O_CREAT | libc::O_EXCL) {
        Truncate
    } else if access_mode == libc::O_WRONLY && has_flag(libc::O_APPEND) {
        Operation::Append
    } else if access_mode == libc::O_RDONLY && !has_flag(libc::O_CREAT) {
        Read
    } else {
        Operation::Update
    }
}

/// `Ok(None)` if the call will fail without accessing a file.
fn resolve_operand(
    syscall: &Syscall,
    operation: Operation,
    operand: Operand,
) -> io::Result<Option<Access>> {
    let arguments = &syscall.0.data.args;
    let (descriptor, address) = match operand {
        Path(index) => (libc::AT_FDCWD, Some(arguments[index])),
        PathAt(index) => (arguments[index] as i32, Some(arguments[index + 1])),
        Descriptor(index) => (arguments[index] as i32, None),
    };
    let name = match address.map(|address| read_path(syscall, address)).transpose() {
        Err(error) if error.raw_os_error() == Some(libc::EFAULT) => return Ok(None),
        name => name?.unwrap_or_default(),
    };
    let name = match name.strip_prefix("/proc/self/cwd") {
        Some(rest) if descriptor == libc::AT_FDCWD => format!(".{rest}"),
        _ => name,
    };
    if name.starts_with('/') {
        return Ok(Some(Access { operation, path: name, is_relative: false }));
    }
    let link = match descriptor {
        libc::AT_FDCWD if name.is_empty() => return Ok(None),
        libc::AT_FDCWD => format!("/proc/{}/cwd", syscall.0.pid),
        descriptor => format!("/proc/{}/fd/{descriptor}", syscall.0.pid),
    };
    let directory = match camino::Utf8Path::new(&link).read_link_utf8() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        directory => directory?,
    };
    // A pipe or a socket has no absolute path.
    let access = Access { operation, path: format!("{directory}/{name}"), is_relative: true };
    Ok(directory.is_absolute().then_some(access))
}

fn read_path(syscall: &Syscall, mut address: u64) -> io::Result<String> {
    let (mut path, mut buffer) = (Vec::new(), [0; 256]);
    while path.len() < libc::PATH_MAX as usize {
        // The next page may be unmapped.
        let chunk = &mut buffer[..(PAGE_SIZE - address % PAGE_SIZE).min(256) as usize];
        syscall.read_memory(address, chunk)?;
        let length = chunk.iter().position(|byte| *byte == 0);
        path.extend_from_slice(&chunk[..length.unwrap_or(chunk.len())]);
        if length.is_some() {
            break;
        }
        address += chunk.len() as u64;
    }
    String::from_utf8(path).map_err(io::Error::other)
}
