use gantry_probes::{BuildScript, Check};

fn main() -> gantry_probes::Result<()> {
    let mut build = cc::Build::new();
    build.define("_GNU_SOURCE", None);

    let mut script = BuildScript::new(&build)?;
    script.check(&[], Check::Header("sys/epoll.h".into()));
    script.check(&[], Check::Function("strnlen".into()));
    script.check(&[], Check::Function("pledge".into()));
    script.check(&["sys/stat.h"], Check::Member("struct stat.st_mtim".into()));
    script.check(&[], Check::SizeOf("long".into()));
    script.check_as("HAVE_BYTE_SWAP", &[], Check::Builtin("__builtin_bswap64".into()));
    let findings = script.run()?;

    // For Rust: `#[cfg(have_strnlen)]`, `#[cfg(sizeof_long = "8")]`.
    findings.emit();
    // For C: `#include "config.h"`.
    build.include(findings.write_header("config.h")?);
    Ok(())
}
