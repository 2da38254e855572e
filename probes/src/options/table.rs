//! The table. It lists each option that takes a separate argument, and each whose class is used.

use std::sync::LazyLock;

use super::Arity::{
    CommaJoined, EqualsOrSeparate, Joined, JoinedAndSeparate, JoinedOrSeparate, NoArgument,
    Separate,
};
use super::Class::{self, Forward};
use super::Phase::{self, Compile, CompileAndLink, Device, Link, Preprocessor};
use super::{Arity, OptionSpec, Recipient};

#[rustfmt::skip]
const OPTIONS: &[(Class, Phase, Arity, &[&str])] = &[
    (Class::Macro, Preprocessor, JoinedOrSeparate, &["-D", "-U"]),
    (Class::IncludeDirectory, Preprocessor, JoinedOrSeparate, &[
        "-I", "-iquote", "-isystem", "-idirafter", "-isystem-after", "-cxx-isystem", "-stdlib++-isystem",
    ]),
    (Class::IncludeDirectory, Preprocessor, Joined, &["--embed-dir="]),
    (Class::ForcedInclude, Preprocessor, JoinedOrSeparate, &["-include", "-imacros"]),
    (Class::ForcedInclude, Preprocessor, Separate(1), &["-include-pch"]),
    (Class::HeaderSearch, Preprocessor, NoArgument, &["-nostdinc", "-nostdinc++", "-nostdlibinc", "-nobuiltininc"]),
    (Class::HeaderSearch, Preprocessor, JoinedOrSeparate, &[
        "-iprefix", "-iwithprefix", "-iwithprefixbefore", "-iwithsysroot", "-imultilib", "-imultiarch",
    ]),
    (Class::HeaderSource, Preprocessor, NoArgument, &["-I-", "-remap"]),
    (Class::HeaderSource, Preprocessor, JoinedOrSeparate, &[
        "-iframework", "-iframeworkwithsysroot", "-ivfsoverlay", "-iapinotes-modules",
    ]),
    (Class::HeaderSource, CompileAndLink, JoinedOrSeparate, &["-F", "-vfsoverlay"]),
    (Class::HeaderSource, Compile, Joined, &["-fmodule"]),
    (Class::HeaderSource, Compile, Separate(1), &["-fmodule-implementation-of", "-fmodules-user-build-path"]),
    (Class::Depfile, Preprocessor, NoArgument, &["-M", "-MM", "-MD", "-MMD", "-MG", "-MP"]),
    (Class::Depfile, Preprocessor, JoinedOrSeparate, &["-MF", "-MQ", "-MT"]),
    (Class::Other, Preprocessor, NoArgument, &["-undef"]),
    (Class::Other, Preprocessor, JoinedOrSeparate, &["-A"]),
    (Class::Other, Preprocessor, EqualsOrSeparate, &["--system-header-prefix", "--no-system-header-prefix"]),

    (Class::Sysroot, CompileAndLink, EqualsOrSeparate, &["--sysroot"]),
    (Class::Sysroot, CompileAndLink, JoinedOrSeparate, &["-isysroot"]),
    (Class::Target, CompileAndLink, Joined, &["--target="]),
    (Class::Target, CompileAndLink, Separate(1), &["-arch"]),
    (Class::Target, CompileAndLink, NoArgument, &["-m16", "-m31", "-m32", "-m64", "-mx32", "-mbig-endian", "-mlittle-endian"]),
    (Class::Target, CompileAndLink, Joined, &["-mabi=", "-mfloat-abi="]),
    (Class::Toolchain, CompileAndLink, JoinedOrSeparate, &["-B"]),
    (Class::Toolchain, CompileAndLink, EqualsOrSeparate, &["-specs", "--config", "-resource-dir"]),
    (Class::Toolchain, CompileAndLink, Separate(1), &["-wrapper", "-ccc-gcc-name", "-ccc-install-dir"]),
    (Class::Toolchain, CompileAndLink, Joined, &["--gcc-toolchain=", "--gcc-install-dir=", "--gcc-triple="]),
    (Class::Toolchain, Link, Joined, &["-fuse-ld=", "--ld-path="]),
    (Class::Plugin, Compile, Joined, &["-fplugin", "-fpass-plugin="]),
    (Class::Standard, Compile, Joined, &["-std="]),
    (Class::Standard, Compile, NoArgument, &["-ansi"]),
    (Class::Language, Compile, JoinedOrSeparate, &["-x"]),
    (Class::Output, CompileAndLink, JoinedOrSeparate, &["-o"]),
    (Class::Output, Compile, JoinedOrSeparate, &["-MJ"]),
    (Class::Output, Compile, EqualsOrSeparate, &["-aux-info"]),
    (Class::Output, Compile, Separate(1), &[
        "-dumpbase", "-dumpbase-ext", "-dumpdir", "-serialize-diagnostics", "-dependency-file", "-dependency-dot",
        "-module-dependency-dir", "-gen-cdb-fragment-path",
    ]),
    (Class::Other, Compile, Joined, &["-O"]),
    (Class::Other, CompileAndLink, NoArgument, &["-static"]),
    (Class::Other, CompileAndLink, EqualsOrSeparate, &["--param", "--stdlib", "--rtlib", "--mhwdiv", "-working-directory"]),
    (Class::Other, Compile, EqualsOrSeparate, &[
        "-fdebug-compilation-dir", "-fnew-alignment", "-ftrapv-handler", "-object-file-name", "--analyzer-output",
    ]),
    (Class::Other, Compile, Separate(1), &["-meabi", "-mthread-model"]),

    (Class::Library, Link, JoinedOrSeparate, &["-l"]),
    (Class::Library, Link, Separate(1), &["-framework", "-weak_framework", "-weak_library", "-force_load"]),
    (Class::LibraryDirectory, Link, JoinedOrSeparate, &["-L"]),
    (Class::Symbol, Link, JoinedOrSeparate, &["-u"]),
    (Class::Startup, CompileAndLink, NoArgument, &["-nostdlib", "-nostdlib++", "-nostartfiles", "-nodefaultlibs", "-nolibc"]),
    (Class::Startup, Link, JoinedOrSeparate, &["-T"]),
    (Class::Startup, Link, Separate(1), &["-e", "-Tbss", "-Tdata", "-Ttext"]),
    (Class::Other, Link, NoArgument, &["-rdynamic", "-shared", "-pie", "-no-pie", "-static-pie"]),
    (Class::Other, Link, Joined, &["-unwindlib="]),
    (Class::Other, Link, JoinedOrSeparate, &["-z", "-undefined", "-compatibility_version", "-current_version"]),
    (Class::Other, Link, EqualsOrSeparate, &["--dyld-prefix"]),
    (Class::Other, Link, Separate(1), &[
        "-rpath", "-install_name", "-bundle_loader", "-exported_symbols_list", "-unexported_symbols_list", "-filelist",
        "-init", "-umbrella",
    ]),
    (Class::Other, Link, Separate(2), &["-segaddr", "-sectobjectsymbols"]),
    (Class::Other, Link, Separate(3), &["-sectalign", "-sectcreate", "-sectorder", "-segcreate", "-segprot"]),

    (Class::Other, Device, Joined, &["--offload-arch=", "--no-offload-arch="]),

    (Forward(Recipient::Preprocessor), Preprocessor, CommaJoined, &["-Wp,"]),
    (Forward(Recipient::Preprocessor), Preprocessor, Separate(1), &["-Xpreprocessor"]),
    (Forward(Recipient::Frontend), Compile, EqualsOrSeparate, &["-Xclang"]),
    (Forward(Recipient::Frontend), Compile, Separate(1), &["-Xanalyzer"]),
    (Forward(Recipient::Backend), Compile, EqualsOrSeparate, &["-mllvm"]),
    (Forward(Recipient::Backend), Compile, Separate(1), &["-mmlir"]),
    (Forward(Recipient::Assembler), Compile, CommaJoined, &["-Wa,"]),
    (Forward(Recipient::Assembler), Compile, Separate(1), &["-Xassembler", "-Xclangas"]),
    (Forward(Recipient::Linker), Link, CommaJoined, &["-Wl,"]),
    (Forward(Recipient::Linker), Link, Separate(1), &["-Xlinker"]),
    (Forward(Recipient::HostCompiler), CompileAndLink, Separate(1), &["-Xarch_host", "-Xcompiler"]),
    (Forward(Recipient::DeviceCompiler), Device, Separate(1), &["-Xarch_device", "-Xopenmp-target"]),
    (Forward(Recipient::DeviceCompiler), Device, JoinedAndSeparate, &["-Xarch_", "-Xopenmp-target="]),
    (Forward(Recipient::DeviceAssembler), Device, Separate(1), &["-Xcuda-ptxas", "-Xcuda-fatbinary", "-Xptxas"]),
    (Forward(Recipient::DeviceLinker), Link, JoinedAndSeparate, &["-Xoffload-linker"]),

    (Class::ResponseFile, CompileAndLink, Joined, &["@"]),
];

/// An alias, its arity, and the canonical name in [`OPTIONS`].
const ALIASES: &[(&str, Arity, &str)] = &[
    ("--ansi", NoArgument, "-ansi"),
    ("--assert", EqualsOrSeparate, "-A"),
    ("--cuda-gpu-arch=", Joined, "--offload-arch="),
    ("--define-macro", EqualsOrSeparate, "-D"),
    ("--dumpbase", Separate(1), "-dumpbase"),
    ("--dumpbase-ext", Separate(1), "-dumpbase-ext"),
    ("--dumpdir", Separate(1), "-dumpdir"),
    ("--entry", EqualsOrSeparate, "-e"),
    ("--for-assembler", EqualsOrSeparate, "-Xassembler"),
    ("--for-linker", EqualsOrSeparate, "-Xlinker"),
    ("--force-link", EqualsOrSeparate, "-u"),
    ("--imacros", EqualsOrSeparate, "-imacros"),
    ("--include", EqualsOrSeparate, "-include"),
    ("--include-barrier", NoArgument, "-I-"),
    ("--include-directory", EqualsOrSeparate, "-I"),
    ("--include-directory-after", EqualsOrSeparate, "-idirafter"),
    ("--include-prefix", EqualsOrSeparate, "-iprefix"),
    ("--include-with-prefix", EqualsOrSeparate, "-iwithprefix"),
    ("--include-with-prefix-after", EqualsOrSeparate, "-iwithprefix"),
    ("--include-with-prefix-before", EqualsOrSeparate, "-iwithprefixbefore"),
    ("--language", EqualsOrSeparate, "-x"),
    ("--library-directory", EqualsOrSeparate, "-L"),
    ("--no-standard-includes", NoArgument, "-nostdinc"),
    ("--no-standard-libraries", NoArgument, "-nostdlib"),
    ("--optimize", NoArgument, "-O"),
    ("--optimize=", Joined, "-O"),
    ("--output", EqualsOrSeparate, "-o"),
    ("--prefix", EqualsOrSeparate, "-B"),
    ("--serialize-diagnostics", Separate(1), "-serialize-diagnostics"),
    ("--shared", NoArgument, "-shared"),
    ("--specs", EqualsOrSeparate, "-specs"),
    ("--static", NoArgument, "-static"),
    ("--std", EqualsOrSeparate, "-std="),
    ("--undefine-macro", EqualsOrSeparate, "-U"),
    ("--write-dependencies", NoArgument, "-MD"),
    ("--write-user-dependencies", NoArgument, "-MMD"),
    ("-target", Separate(1), "--target="),
];

const UNLISTED: OptionSpec = OptionSpec {
    prefix: "",
    name: "",
    arity: NoArgument,
    class: Class::Other,
    phase: CompileAndLink,
};
const INPUT: OptionSpec = OptionSpec { class: Class::Input, ..UNLISTED };

pub(super) fn list_specs() -> Vec<OptionSpec> {
    let mut specs = Vec::new();
    for &(class, phase, arity, names) in OPTIONS {
        specs.extend(names.iter().map(|&name| OptionSpec {
            prefix: name,
            name,
            arity,
            class,
            phase,
        }));
    }
    for &(alias, arity, name) in ALIASES {
        let aliased_spec =
            specs.iter().find(|spec| spec.name == name).expect("an alias names an option");
        specs.push(OptionSpec { prefix: alias, arity, ..*aliased_spec });
    }
    specs
}

/// The rows by [`get_bucket_index`], longest prefix first, as the drivers match them.
static BUCKETS: LazyLock<Vec<Vec<OptionSpec>>> = LazyLock::new(|| {
    let mut specs = list_specs();
    specs.sort_by_key(|spec| std::cmp::Reverse(spec.prefix.len()));
    let mut buckets = vec![Vec::new(); 256];
    for spec in specs {
        buckets[get_bucket_index(spec.prefix)].push(spec);
    }
    buckets
});

fn get_bucket_index(token: &str) -> usize {
    match token.as_bytes() {
        [b'-', first, ..] | [first, ..] => usize::from(*first),
        [] => 0,
    }
}

/// The row for the option that starts with `token`.
pub(super) fn find_spec(token: &str) -> &'static OptionSpec {
    let is_match = |spec: &&OptionSpec| {
        token.strip_prefix(spec.prefix).is_some_and(|suffix| match spec.arity {
            NoArgument | Separate(_) => suffix.is_empty(),
            EqualsOrSeparate => suffix.is_empty() || suffix.starts_with('='),
            Joined | CommaJoined | JoinedOrSeparate | JoinedAndSeparate => true,
        })
    };
    let default = if token.len() > 1 && token.starts_with('-') { &UNLISTED } else { &INPUT };
    BUCKETS[get_bucket_index(token)].iter().find(is_match).unwrap_or(default)
}
