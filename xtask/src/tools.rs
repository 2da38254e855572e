//! The tools required to build, test and benchmark, and `--install-tools`.

use crate::Result;
use crate::shell::{self, get_repository_root, is_on_path};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Build,
    Test,
    Bench,
}

/// A marker that shows whether a tool is installed, and the tool's package. A marker with a `/` is
/// a file path, relative to the repository unless it is absolute; any other is a program on `PATH`.
type Tool = (&'static str, &'static str);

const DEBIAN_BUILD: &[Tool] = &[
    ("g++", "g++"),
    ("cmake", "cmake"),
    ("ninja", "ninja-build"),
    ("clang-22", "clang-22"),
    ("llvm-link-22", "llvm-22"),
    ("ld.lld-22", "lld-22"),
    ("/usr/lib/llvm-22/lib/libclang.so", "libclang-22-dev"),
];

const DEBIAN_TEST: &[Tool] = &[
    ("clang-14", "clang-14"),
    ("llvm-link-14", "llvm-14"),
    ("ld.lld-14", "lld-14"),
    ("clang-19", "clang-19"),
    ("llvm-link-19", "llvm-19"),
    ("ld.lld", "lld"),
    ("clang-tidy-22", "clang-tidy-22"),
    ("/usr/lib/llvm-22/lib/clang/22/lib/linux/", "libclang-rt-22-dev"),
    ("/usr/lib/clc/amdgcn-amd-amdhsa.bc", "libclc-22"),
    ("/usr/src/googletest/CMakeLists.txt", "googletest"),
    ("aarch64-linux-gnu-gcc", "gcc-aarch64-linux-gnu"),
    ("aarch64-linux-gnu-g++", "g++-aarch64-linux-gnu"),
    ("/usr/aarch64-linux-gnu/include/stdio.h", "libc6-dev-arm64-cross"),
    ("musl-gcc", "musl-tools"),
    ("qemu-aarch64", "qemu-user"),
    ("autoconf", "autoconf"),
    ("automake", "automake"),
    ("libtoolize", "libtool"),
    ("bison", "bison"),
    ("flex", "flex"),
    ("msgfmt", "gettext"),
    ("make", "make"),
    ("/usr/src/binutils/", "binutils-source"),
    ("strace", "strace"),
    ("pkg-config", "pkg-config"),
    ("ccache", "ccache"),
    ("distccd", "distcc"),
    ("openssl", "openssl"),
    ("shellcheck", "shellcheck"),
    ("gdb", "gdb"),
    ("git", "git"),
    ("curl", "curl"),
    ("patch", "patch"),
    ("xz", "xz-utils"),
    ("pip3", "python3-pip"),
    ("dpkg-shlibdeps", "dpkg-dev"),
    ("lintian", "lintian"),
    ("rpm", "rpm"),
    ("cpio", "cpio"),
    ("ld.gold", "binutils"),
    ("ld.mold", "mold"),
    ("clang-offload-bundler-22", "clang-tools-22"),
    ("script", "bsdutils"),
    ("zsh", "zsh"),
    ("fish", "fish"),
    ("mandoc", "mandoc"),
];

const DEBIAN_BENCH: &[Tool] = &[
    ("meson", "meson"),
    ("autoconf", "autoconf"),
    ("make", "make"),
    ("ccache", "ccache"),
    ("/usr/bin/time", "time"),
    ("dpkg-shlibdeps", "dpkg-dev"),
    ("rpmbuild", "rpm"),
    ("file", "file"),
    ("pip3", "python3-pip"),
    ("/usr/lib/clc/amdgcn-amd-amdhsa.bc", "libclc-22"),
];

const FEDORA_BUILD: &[Tool] = &[
    ("g++", "gcc-c++"),
    ("cmake", "cmake"),
    ("ninja", "ninja-build"),
    ("clang", "clang"),
    ("llvm-link", "llvm"),
    ("ld.lld", "lld"),
    ("/usr/lib64/libclang.so", "clang-devel"),
];

const NVIDIA_DIR: &str = "target/tools/nvidia";

/// NVIDIA's packages on PyPI. The older `ptxas` still supports sm_60; only the newer has `nvcc`.
const NVIDIA_TEST: &[Tool] = &[
    ("target/tools/nvidia/nvidia/cuda_nvcc/bin/ptxas", "nvidia-cuda-nvcc-cu12==12.9.*"),
    ("target/tools/nvidia/nvidia/cu13/bin/nvcc", "nvidia-cuda-nvcc==13.5.*"),
    ("target/tools/nvidia/nvidia/cu13/include/cccl", "nvidia-cuda-cccl"),
];

const CYCLONEDX_DIR: &str = "target/tools/cyclonedx";

/// The CycloneDX SBOM validator, from PyPI.
const CYCLONEDX_TEST: &[Tool] =
    &[("target/tools/cyclonedx/cyclonedx", "cyclonedx-python-lib[json-validation]==11.*")];

const JSONSCHEMA_DIR: &str = "target/tools/jsonschema";

/// A JSON Schema validator that reads TOML, from PyPI.
const JSONSCHEMA_TEST: &[Tool] =
    &[("target/tools/jsonschema/check_jsonschema", "check-jsonschema==0.40.*")];

const BUILDGRID_DIR: &str = "target/tools/buildgrid";

/// A remote cache server, from PyPI. Python 3.11 resolves to the oldest version in this range, and
/// 3.13 to the newest.
const BUILDGRID: &[Tool] = &[("target/tools/buildgrid/bin/bgd", "buildgrid>=0.4.4,<0.10")];

/// Prints and runs the commands that install the missing tools for `purpose`.
pub fn install_missing_tools(purpose: Purpose) -> Result {
    get_install_commands(purpose)?.iter().try_for_each(|command| shell::run_command(command))
}

/// Fails with the install commands if a tool for `purpose` is missing, before any test runs.
pub fn require_tools(purpose: Purpose) -> Result {
    let commands = get_install_commands(purpose)?;
    let lines: Vec<_> =
        commands.iter().flat_map(|command| shlex::try_join(command.clone())).collect();
    if lines.is_empty() {
        return Ok(());
    }
    Err(format!(
        "tools are missing\nhint: add `--install-tools`, which runs\n  {}",
        lines.join("\n  ")
    )
    .into())
}

fn get_install_commands(purpose: Purpose) -> Result<Vec<Vec<&'static str>>> {
    let mut commands = get_system_install_commands(purpose)?;
    if !rustix::process::geteuid().is_root() {
        for command in &mut commands {
            command.insert(0, "sudo");
        }
    }
    for (dir, tools) in [
        (NVIDIA_DIR, NVIDIA_TEST),
        (CYCLONEDX_DIR, CYCLONEDX_TEST),
        (JSONSCHEMA_DIR, JSONSCHEMA_TEST),
        (BUILDGRID_DIR, BUILDGRID),
    ] {
        let is_needed =
            purpose == Purpose::Test || (purpose, dir) == (Purpose::Bench, BUILDGRID_DIR);
        if is_needed && !find_missing_packages(tools).is_empty() {
            // One command installs all of `tools`: pip replaces the target directory and does not
            // merge into it.
            let pip = ["pip3", "install", "--quiet", "--no-compile", "--upgrade", "--target", dir];
            commands
                .push(pip.into_iter().chain(tools.iter().map(|(_, package)| *package)).collect());
        }
    }
    Ok(commands)
}

fn get_system_install_commands(purpose: Purpose) -> Result<Vec<Vec<&'static str>>> {
    let (packages, mut commands, installer) = if is_on_path("dnf") && purpose == Purpose::Build {
        (find_missing_packages(FEDORA_BUILD), vec![], "dnf install -y")
    } else {
        let extra_tools = match purpose {
            Purpose::Build => &[],
            Purpose::Test => DEBIAN_TEST,
            Purpose::Bench => DEBIAN_BENCH,
        };
        let apt = "env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends";
        let packages = find_missing_packages(&[DEBIAN_BUILD, extra_tools].concat());
        if !packages.is_empty() && !is_on_path("apt-get") {
            let packages = packages.join(" ");
            return Err(format!("install this system's equivalents of Debian's {packages}").into());
        }
        (packages, vec![vec!["apt-get", "update"]], apt)
    };
    if packages.is_empty() {
        return Ok(Vec::new());
    }
    commands.push(installer.split(' ').chain(packages).collect());
    Ok(commands)
}

fn find_missing_packages(tools: &[Tool]) -> Vec<&'static str> {
    let is_installed = |marker: &str| {
        if marker.contains('/') {
            get_repository_root().join(marker).exists()
        } else {
            is_on_path(marker)
        }
    };
    tools.iter().filter(|(marker, _)| !is_installed(marker)).map(|(_, package)| *package).collect()
}
