//! The table of built-in settings: the key, type, name, help, default and variable of each.

use super::definition::{Definition, Kind, Section};
use super::key::{Key, types};

/// Generates a typed [`Key`] constant and a [`Definition`] from each row of the table.
macro_rules! define_settings {
    ($($section:ident {
        $($key:ident: $kind:ident = $name:literal, $help:literal $(, $method:ident $arguments:tt)*;)*
    })*) => {
        $($(pub const $key: Key<types::$kind> = Key::new($name);)*)*

        /// The section and name of each built-in setting, in table order.
        pub(super) const BUILT_IN_NAMES: &[(Section, &str)] = &[$($((Section::$section, $name),)*)*];

        pub(super) fn list_built_in_definitions() -> Vec<Definition> {
            vec![$($(
                Definition::new($name, Kind::$kind, Section::$section, $help)$(.$method $arguments)*,
            )*)*]
        }
    };
}

pub const DEFAULT_CACHE_SIZE: &str = "10G";

const LEVELS: &[&str] = &["0", "1", "2", "3", "s", "z", "g", "fast"];
const LEVEL_ALIASES: &[(&str, &str)] = &[("yes", "3"), ("no", "0")];
const DEBUG_LEVELS: &[&str] = &["0", "1", "2", "3"];
const DEBUG_ALIASES: &[(&str, &str)] =
    &[("no", "0"), ("none", "0"), ("lines", "1"), ("yes", "2"), ("full", "2")];

define_settings! {
    Compiling {
        OPT_LEVEL: Text = "opt-level", "Optimisation level of C and C++; also --enable-compiler-opt", with_choices(LEVELS, LEVEL_ALIASES), with_default("0");
        DEBUG_INFO: Integer = "debug-info", "Debug information, as -g0 to -g3", with_choices(DEBUG_LEVELS, DEBUG_ALIASES), with_default("0");
        ASSERTIONS: Bool = "assertions", "Enable assertions: NDEBUG is not defined", with_default("true");
        C_STANDARD: Text = "c-standard", "C standard, such as c11 or gnu17";
        CXX_STANDARD: Text = "cxx-standard", "C++ standard, such as c++17 or gnu++20";
        WARNINGS: Names = "warnings", "Names of -W flags, such as all, error and no-unused";
        LTO: Text = "lto", "Link-time optimisation", with_choices(&["off", "on", "thin"], &[("no", "off"), ("yes", "on"), ("full", "on")]), with_default("off");
        PIC: Text = "pic", "Position-independent code; always on for shared libraries", with_choices(&["default", "off", "on", "pie"], &[("no", "off"), ("yes", "on")]), with_default("default");
        SANITIZERS: Names = "sanitizers", "Sanitizers, such as address and undefined; none clears them", with_choices(&[], &[("no", "no-all"), ("none", "no-all"), ("", "no-all")]);
        COVERAGE: Bool = "coverage", "Instrument code for line coverage", with_default("false");
        LINKER: Text = "linker", "Linker, such as lld, gold or mold";
        CPU: Text = "cpu", "The processor to compile for, such as native or x86-64-v3";
        SHARED: Bool = "shared", "Build the shared form of libraries that have both", with_default("true");
        STATIC: Bool = "static", "Build the static form of libraries that have both", with_default("true");
        FLAGS: Flags = "flags", "Flags for compiling and linking C and C++";
        CPPFLAGS: Flags = "cppflags", "Preprocessor flags", with_variable("CPPFLAGS");
        CFLAGS: Flags = "cflags", "Flags for compiling and linking C", with_variable("CFLAGS");
        CXXFLAGS: Flags = "cxxflags", "Flags for compiling and linking C++", with_variable("CXXFLAGS");
        ASFLAGS: Flags = "asflags", "Additional flags for assembly", with_variable("ASFLAGS");
        LDFLAGS: Flags = "ldflags", "Flags for linking, before the objects", with_variable("LDFLAGS");
        LIBS: Flags = "libs", "Flags for linking, after the objects", with_variable("LIBS");
    }
    Tools {
        CC: Compiler = "cc", "C compiler", with_variable("CC");
        CXX: Compiler = "cxx", "C++ compiler", with_variable("CXX");
        AR: Command = "ar", "Archiver", with_variable("AR");
        OBJCOPY: Command = "objcopy", "objcopy, for stripping installed files", with_variable("OBJCOPY");
        PKG_CONFIG: Command = "pkg-config", "pkg-config, for finding packages", with_variable("PKG_CONFIG");
        CMAKE: Text = "cmake", "CMake, for cmake targets", with_variable("CMAKE");
        LIBCLANG: Text = "libclang", "The directory of libclang, for bindings targets; or none", with_variable("LIBCLANG_PATH");
    }
    Cross {
        HOST: Text = "host", "The machine to build for, such as aarch64-linux-gnu";
        BUILD: Text = "build", "The triple of the build machine";
        SYSROOT: Text = "sysroot", "The directory that contains the host's headers and libraries";
        EMULATOR: Command = "emulator", "Runs the host's programs, such as qemu-aarch64";
        CC_FOR_BUILD: Compiler = "cc-for-build", "C compiler for programs that run during the build", with_variable("CC_FOR_BUILD");
        CXX_FOR_BUILD: Compiler = "cxx-for-build", "C++ compiler for the build machine", with_variable("CXX_FOR_BUILD");
        AR_FOR_BUILD: Command = "ar-for-build", "Archiver for the build machine", with_variable("AR_FOR_BUILD");
        CPPFLAGS_FOR_BUILD: Flags = "cppflags-for-build", "Preprocessor flags for the build machine", with_variable("CPPFLAGS_FOR_BUILD");
        CFLAGS_FOR_BUILD: Flags = "cflags-for-build", "C flags for the build machine", with_variable("CFLAGS_FOR_BUILD");
        CXXFLAGS_FOR_BUILD: Flags = "cxxflags-for-build", "C++ flags for the build machine", with_variable("CXXFLAGS_FOR_BUILD");
        LDFLAGS_FOR_BUILD: Flags = "ldflags-for-build", "Link flags for the build machine", with_variable("LDFLAGS_FOR_BUILD");
    }
    Device {
        GPU_ARCHS: List = "gpu-archs", "GPU architectures, such as sm_80 and gfx90a; sm_120? is skipped if unsupported";
        DEVICE_OPT_LEVEL: Text = "device-opt-level", "Optimisation level of device code", with_choices(&LEVELS[..6], LEVEL_ALIASES), with_default("2");
        DEVICE_CHECKS: Integer = "device-checks", "Level of run-time checks in device code; 0 disables them", with_choices(DEBUG_LEVELS, &[("no", "0"), ("yes", "1")]), with_default("0");
        DEVICE_DEBUG_INFO: Integer = "device-debug-info", "Debug information in device code", with_choices(DEBUG_LEVELS, DEBUG_ALIASES), with_default("0");
        DEVICE_FLAGS: Flags = "device-flags", "Flags for compiling device bitcode", with_variable("DEVICE_FLAGS");
        LLVM: Text = "llvm", "The LLVM installation: a version such as 19, or a directory";
        DEVICE_CLANG: Text = "device-clang", "The clang that compiles device bitcode";
        LLVM_LINK: Text = "llvm-link", "The llvm-link of the same LLVM version as device-clang";
        LLVM_OPT: Text = "llvm-opt", "The opt of the same LLVM version as device-clang";
        LLVM_LLC: Text = "llvm-llc", "The llc of the same LLVM version as device-clang";
        NVCC: Text = "nvcc", "The compiler of .cu sources in host targets", with_variable("NVCC");
        NVCC_FLAGS: Flags = "nvcc-flags", "Flags for nvcc", with_variable("NVCCFLAGS");
    }
    Running {
        CACHE: Bool = "cache", "Share the results of steps between build directories", with_default("true");
        CACHE_SIZE: Text = "cache-size", "Maximum size of the step cache", with_variable("GANTRY_CACHE_SIZE"), with_default(DEFAULT_CACHE_SIZE);
        PASS_ENV: Names = "pass-env", "Additional environment variables for probes and steps, as NAME or PREFIX*";
        LINK_JOBS: Integer = "link-jobs", "Maximum number of concurrent links", with_default("4");
        LAUNCHER: Command = "launcher", "Compiler launcher: distcc, icecc, sccache or ccache";
        LAUNCHER_JOBS: Integer = "launcher-jobs", "Maximum number of concurrent launcher compiles, in addition to the -j local jobs";
        REMOTE_CACHE: Text = "remote-cache", "A Remote Execution API cache, as grpcs://HOST:PORT/INSTANCE or grpc://...", with_variable("GANTRY_REMOTE_CACHE");
        REMOTE_CACHE_WRITE: Bool = "remote-cache-write", "Upload results to the remote cache", with_variable("GANTRY_REMOTE_CACHE_WRITE"), with_default("false");
        REMOTE_CACHE_HEADERS: Text = "remote-cache-headers", "A file of `NAME: VALUE` lines for the remote cache, in addition to GANTRY_REMOTE_HEADERS";
        REMOTE_CACHE_CA: Text = "remote-cache-ca", "A PEM file of CA certificates for the remote cache, instead of the system's";
        REMOTE_CACHE_IDENTITY: Text = "remote-cache-identity", "A PEM file with the client certificate and key for the remote cache";
        REMOTE_CACHE_TIMEOUT: Integer = "remote-cache-timeout", "Timeout in seconds, after which the build continues without the remote cache", with_default("10");
    }
    Directories {
        PREFIX: Directory = "prefix", "Installation prefix", with_default("/usr/local");
        EXEC_PREFIX: Directory = "exec-prefix", "Prefix of architecture-dependent files", with_default("${prefix}");
        BINDIR: Directory = "bindir", "Programs", with_default("${exec_prefix}/bin");
        SBINDIR: Directory = "sbindir", "Administrators' programs", with_default("${exec_prefix}/sbin");
        LIBEXECDIR: Directory = "libexecdir", "Programs that other programs run", with_default("${exec_prefix}/libexec");
        LIBDIR: Directory = "libdir", "Libraries", with_default("${exec_prefix}/lib");
        INCLUDEDIR: Directory = "includedir", "Headers", with_default("${prefix}/include");
        OLDINCLUDEDIR: Directory = "oldincludedir", "Headers for compilers other than gcc", with_default("/usr/include");
        SYSCONFDIR: Directory = "sysconfdir", "Configuration", with_default("${prefix}/etc");
        SHAREDSTATEDIR: Directory = "sharedstatedir", "Modifiable architecture-independent data", with_default("${prefix}/com");
        LOCALSTATEDIR: Directory = "localstatedir", "Modifiable single-machine data", with_default("${prefix}/var");
        RUNSTATEDIR: Directory = "runstatedir", "Modifiable per-process data", with_default("${localstatedir}/run");
        DATAROOTDIR: Directory = "datarootdir", "Root of read-only data", with_default("${prefix}/share");
        DATADIR: Directory = "datadir", "Read-only data", with_default("${datarootdir}");
        INFODIR: Directory = "infodir", "Info manuals", with_default("${datarootdir}/info");
        LOCALEDIR: Directory = "localedir", "Translations", with_default("${datarootdir}/locale");
        MANDIR: Directory = "mandir", "Manual pages", with_default("${datarootdir}/man");
        DOCDIR: Directory = "docdir", "Documentation", with_default("${datarootdir}/doc/${PACKAGE_TARNAME}");
        HTMLDIR: Directory = "htmldir", "HTML documentation", with_default("${docdir}");
        DVIDIR: Directory = "dvidir", "DVI documentation", with_default("${docdir}");
        PDFDIR: Directory = "pdfdir", "PDF documentation", with_default("${docdir}");
        PSDIR: Directory = "psdir", "PostScript documentation", with_default("${docdir}");
    }
}
