//! The triple of the machine that Gantry runs on.

pub fn get_native_triple() -> String {
    let arch = match std::env::consts::ARCH {
        "powerpc64" if cfg!(target_endian = "little") => "powerpc64le",
        "mips" if cfg!(target_endian = "little") => "mipsel",
        "mips64" if cfg!(target_endian = "little") => "mips64el",
        arch => arch,
    };
    let libc = if cfg!(target_env = "musl") { "-musl" } else { "" };
    format!("{arch}-{}{libc}", std::env::consts::OS)
}
