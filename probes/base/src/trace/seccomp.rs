//! The kernel interfaces that tracing needs. This is Gantry's only `unsafe` code.

use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd, OwnedFd};

use libc::{c_long, c_ulong, iovec, seccomp_notif, seccomp_notif_resp, sock_filter, sock_fprog};

/// `_IOWR('!', 0, seccomp_notif)`, `_IOWR('!', 1, seccomp_notif_resp)` and `_IOW('!', 4, u64)`.
const IOCTL_RECEIVE: u32 = 0xc050_2100;
const IOCTL_SEND: u32 = 0xc018_2101;
const IOCTL_SET_FLAGS: u32 = 0x4008_2104;

/// Since Linux 6.6: switch between the caller and the tracer without changing CPU.
const SYNC_WAKE_UP: u64 = 1;

/// Receives the system calls that a filter has suspended.
pub struct Listener(OwnedFd);

/// A suspended system call.
pub struct Syscall(pub seccomp_notif);

impl Listener {
    /// Applies `program` to the calling thread and its future children, irreversibly.
    pub fn install(program: &[sock_filter]) -> io::Result<Listener> {
        rustix::thread::set_no_new_privs(true)?;
        let program = sock_fprog { len: program.len() as u16, filter: program.as_ptr().cast_mut() };
        let install = |flags: c_ulong| {
            // Without `SPEC_ALLOW`, some kernels enable a slow speculation mitigation.
            let flags = flags
                | libc::SECCOMP_FILTER_FLAG_NEW_LISTENER
                | libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW;
            // SAFETY: `program` describes a live slice, which the kernel only copies.
            check_result(unsafe {
                libc::syscall(
                    libc::SYS_seccomp,
                    libc::SECCOMP_SET_MODE_FILTER,
                    flags,
                    &raw const program,
                )
            })
        };
        // `WAIT_KILLABLE_RECV` (Linux 5.19) prevents signals from interrupting a received call.
        let descriptor =
            install(libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV).or_else(|_| install(0))?;
        // SAFETY: the kernel has just created this descriptor, and nothing else owns it.
        let listener = Listener(unsafe { OwnedFd::from_raw_fd(descriptor as i32) });
        // SAFETY: this request takes its argument by value.
        unsafe { libc::ioctl(listener.0.as_raw_fd(), IOCTL_SET_FLAGS as _, SYNC_WAKE_UP) };
        Ok(listener)
    }

    /// Returns a function that switches its thread to a private descriptor table without the
    /// listener. A child that held the listener before its `execve` would block forever if Gantry
    /// were killed.
    pub fn detach_from_thread(&self) -> impl FnOnce() + use<> {
        let descriptor = self.0.as_raw_fd();
        // SAFETY: only the calling thread's copy is closed, and that thread no longer owns it.
        move || unsafe {
            libc::syscall(libc::SYS_close_range, descriptor, descriptor, libc::CLOSE_RANGE_UNSHARE);
        }
    }

    /// Blocks unless the listener has polled as readable.
    pub fn receive(&self) -> io::Result<Syscall> {
        // SAFETY: the struct contains only integers, and the kernel requires it to be zeroed.
        let mut notification: seccomp_notif = unsafe { std::mem::zeroed() };
        // SAFETY: this request writes one `seccomp_notif`.
        let result =
            unsafe { libc::ioctl(self.0.as_raw_fd(), IOCTL_RECEIVE as _, &raw mut notification) };
        check_result(result.into()).map(|_| Syscall(notification))
    }

    /// Lets the call proceed unchanged. Returns `false` if its thread had stopped waiting.
    pub fn resume(&self, syscall: &Syscall) -> bool {
        let flags = libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32;
        let mut response = seccomp_notif_resp { id: syscall.0.id, val: 0, error: 0, flags };
        // SAFETY: this request reads one `seccomp_notif_resp`.
        unsafe { libc::ioctl(self.0.as_raw_fd(), IOCTL_SEND as _, &raw mut response) == 0 }
    }
}

impl AsFd for Listener {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

impl Syscall {
    /// Fills `buffer` from the caller's memory at `address`.
    pub fn read_memory(&self, address: u64, buffer: &mut [u8]) -> io::Result<()> {
        let local = iovec { iov_base: buffer.as_mut_ptr().cast(), iov_len: buffer.len() };
        let remote = iovec { iov_base: address as _, iov_len: buffer.len() };
        // SAFETY: `local` is exactly `buffer`, and the kernel validates `remote`.
        let result = unsafe { libc::process_vm_readv(self.0.pid as i32, &local, 1, &remote, 1, 0) };
        check_result(result as c_long).map(drop)
    }

    /// Copies `bytes` to the caller's memory at `address`.
    pub fn write_memory(&self, address: u64, bytes: &[u8]) -> io::Result<()> {
        let local = iovec { iov_base: bytes.as_ptr().cast_mut().cast(), iov_len: bytes.len() };
        let remote = iovec { iov_base: address as _, iov_len: bytes.len() };
        // SAFETY: `local` is only read, and the kernel validates `remote`.
        let result =
            unsafe { libc::process_vm_writev(self.0.pid as i32, &local, 1, &remote, 1, 0) };
        check_result(result as c_long).map(drop)
    }
}

fn check_result(result: c_long) -> io::Result<c_long> {
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(result) }
}
