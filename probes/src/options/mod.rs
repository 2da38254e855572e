//! The options of gcc and clang as one table, and the parser that reads a command line with it.
//!
//! ```
//! use gantry_probes::options::{Class, parse_options};
//!
//! let arguments = ["-isystem", "sdk", "-Xlinker", "-I/lib/ld.so", "--include-directory=src"];
//! let directories: Vec<_> = parse_options(&arguments)
//!     .filter(|option| option.get_class() == Class::IncludeDirectory)
//!     .filter_map(|option| option.get_value())
//!     .collect();
//! assert_eq!(directories, ["sdk", "src"]);
//! ```

mod parse;
mod table;
#[cfg(test)]
mod tests;

pub use parse::{ParsedOption, count_separate_arguments, parse_options};

/// One row of the table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OptionSpec {
    /// The option's name, or its prefix if the value is joined to it.
    pub prefix: &'static str,
    /// The canonical name of the option: `-I` for `--include-directory`.
    pub name: &'static str,
    pub arity: Arity,
    pub class: Class,
    pub phase: Phase,
}

/// How an option takes its arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arity {
    /// `-nostdinc`
    NoArgument,
    /// `-std=c11`
    Joined,
    /// `-Wl,-z,now`
    CommaJoined,
    /// `-Xlinker value`, with this number of arguments.
    Separate(usize),
    /// `-Idir` or `-I dir`
    JoinedOrSeparate,
    /// `--sysroot=dir` or `--sysroot dir`
    EqualsOrSeparate,
    /// `-Xarch_sm_80 value`: a suffix of the name, and then the value.
    JoinedAndSeparate,
}

/// What an option does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// Defines or undefines a macro.
    Macro,
    /// Adds its value, a directory, to a header search path.
    IncludeDirectory,
    /// Reads its value, a file, before the source.
    ForcedInclude,
    /// Changes the built-in header search path, or adds to it below a prefix.
    HeaderSearch,
    /// Supplies headers from elsewhere than a search directory: frameworks, overlays, modules.
    HeaderSource,
    /// Requests or configures a depfile.
    Depfile,
    /// Its value is the root directory of the target's headers or libraries.
    Sysroot,
    /// Selects the target triple or its ABI.
    Target,
    /// Selects the programs that the driver runs, or the driver's own configuration.
    Toolchain,
    /// Loads a plugin into the compiler.
    Plugin,
    /// Selects the language standard.
    Standard,
    /// Selects the language of the input files.
    Language,
    /// Its value is a file or directory that the command writes.
    Output,
    /// Its value is the name of a library.
    Library,
    /// Adds its value, a directory, to the library search path.
    LibraryDirectory,
    /// Its value is a symbol that the link must define.
    Symbol,
    /// Replaces the start files, default libraries, entry point or linker script.
    Startup,
    /// Passes its value to another program.
    Forward(Recipient),
    /// `@file`
    ResponseFile,
    /// An operand, such as a source file.
    Input,
    /// Any other option, including those that the table does not list.
    Other,
}

/// The program that receives a forwarded value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Recipient {
    Preprocessor,
    /// Clang's `-cc1`, or its static analyzer.
    Frontend,
    /// LLVM.
    Backend,
    Assembler,
    Linker,
    /// The driver, for the host part of an offloading compile.
    HostCompiler,
    /// The driver, for the device part of an offloading compile.
    DeviceCompiler,
    /// `ptxas` or `fatbinary`.
    DeviceAssembler,
    DeviceLinker,
}

/// The part of a build that an option applies to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Preprocessor,
    Compile,
    Link,
    /// Also the phase of an option that the table does not list.
    CompileAndLink,
    /// The device code of an offloading compile.
    Device,
}
