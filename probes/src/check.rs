//! The checks that can be run on a toolchain, and their results.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::Compiler;

/// A check, and the context in which it runs.
#[derive(Clone, Debug)]
pub struct Probe {
    pub context: Arc<Context>,
    pub check: Check,
}

impl Probe {
    pub fn new(context: &Arc<Context>, check: Check) -> Probe {
        Probe { context: Arc::clone(context), check }
    }
}

/// The compiler and flags of a probe. Probes with equal contexts are batched, even without a shared
/// `Arc`.
#[derive(Clone, Debug)]
pub struct Context {
    pub compiler: Arc<Compiler>,
    /// Given to compiles and to links, as `CPPFLAGS` and `CFLAGS` are.
    pub flags: Vec<String>,
    /// Given to links before the object, as `LDFLAGS` is.
    pub link_flags: Vec<String>,
    /// Given to links after the object, as `LIBS` is: complete arguments, such as `-lm` or a path.
    pub libraries: Vec<String>,
    /// `NAME` or `NAME=VALUE`.
    pub defines: Vec<String>,
    /// Headers that come first, in this order. There are no default ones.
    pub includes: Vec<String>,
    pub execution: Execution,
    /// The flags are under test: if the compiler rejects them, the result is false and not an
    /// error.
    pub are_flags_under_test: bool,
}

impl Context {
    /// A context with no flags, defines or includes, whose programs run on this machine.
    pub fn new(compiler: Arc<Compiler>) -> Context {
        Context {
            compiler,
            flags: Vec::new(),
            link_flags: Vec::new(),
            libraries: Vec::new(),
            defines: Vec::new(),
            includes: Vec::new(),
            execution: Execution::Native,
            are_flags_under_test: false,
        }
    }
}

/// How the compiler's programs are started.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub enum Execution {
    Native,
    /// Through this command prefix, such as `qemu-aarch64 -L /usr/aarch64-linux-gnu`.
    Emulator(Vec<String>),
    /// Programs cannot run. A run probe returns its declared cross result, or is an error.
    Unavailable,
}

/// What a probe tests. The result is a [`Value::Bool`] unless the variant documents another.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub enum Check {
    /// The header compiles after the context's includes, and after nothing else.
    Header(String),
    /// The symbol links and is not a glibc stub. Includes and defines are ignored.
    Function(String),
    /// The includes declare this function or variable, and the symbol that it expands to links.
    Symbol(String),
    /// A program links with `-l<name>`, and finds `function` there if one is given.
    Library { name: String, function: Option<String> },
    /// The first library choice that links `function`: [`Value::Words`], empty when it needs no
    /// library and otherwise `-l<name>`; or [`Value::Missing`].
    SearchLibraries { function: String, libraries: Vec<String> },
    /// The name is a macro, or can be used in an expression.
    Declaration(String),
    /// A path such as `struct stat.st_mtim.tv_nsec`.
    Member(String),
    /// The text names a complete type.
    Type(String),
    /// [`Value::Integer`], or [`Value::Missing`] if there is no such type.
    SizeOf(String),
    /// [`Value::Integer`], or [`Value::Missing`] if there is no such type.
    AlignOf(String),
    /// The value of a constant expression: [`Value::Integer`] or [`Value::Missing`].
    Integer(String),
    /// What a macro expands to: [`Value::Text`], or [`Value::Missing`] if it is not defined.
    MacroValue(String),
    /// The most significant byte comes first.
    BigEndian,
    /// `__attribute__((text))` is accepted without a warning on the given kind of declaration.
    Attribute { text: String, place: Place },
    /// The compiler has this builtin, such as `__builtin_expect`. A complete call, such as
    /// `__builtin_clz(1)`, is compiled.
    Builtin(String),
    /// The compiler accepts the flag without a diagnostic. It may consist of several arguments.
    CompileFlag(String),
    /// A program links with the flag without a diagnostic.
    LinkFlag(String),
    /// [`Value::Words`]: the compile flags that are accepted, each after those accepted before it.
    SupportedFlags(Vec<String>),
    /// The compiler accepts `-std=<name>`, such as `c11` or `gnu++20`.
    Standard(String),
    /// The program, after the context's includes, preprocesses. With `finds`, a line of the output
    /// matches that regular expression, regardless of the exit status.
    Preprocesses { program: String, finds: Option<String> },
    /// The program, after the context's includes, compiles to an object.
    Compiles(String),
    /// The program compiles and links.
    Links(String),
    /// The program builds and exits with 0. `cross` is the result when it cannot be started.
    Runs { program: String, cross: Option<bool> },
    /// What the program prints, trimmed, as [`Value::Text`]; [`Value::Missing`] if it fails.
    Prints { program: String, cross: Option<String> },
}

/// The kind of declaration that an attribute applies to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub enum Place {
    Function,
    Variable,
    Type,
    Statement,
}

/// The value that a check computed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Value {
    Bool(bool),
    Integer(i128),
    Text(String),
    Words(Vec<String>),
    /// The type, constant, macro or library does not exist.
    Missing,
}

impl Value {
    /// Whether the check passed: any value other than `Bool(false)` and `Missing`.
    pub fn is_yes(&self) -> bool {
        !matches!(self, Value::Bool(false) | Value::Missing)
    }
}

/// The result of one probe.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Answer {
    pub value: Value,
    /// No process was started for it.
    pub cached: bool,
    /// A warning for the user, if the result is probably caused by an error in the probe's program.
    pub warning: Option<String>,
}

impl Check {
    /// A short description for logs, such as `header sys/epoll.h`.
    pub fn describe(&self) -> String {
        let (kind, subject) = self.get_kind_and_subject();
        format!("{kind} {subject}").trim_end().into()
    }

    pub(crate) fn get_subject(&self) -> &str {
        self.get_kind_and_subject().1
    }

    fn get_kind_and_subject(&self) -> (&str, &str) {
        match self {
            Check::Header(name) => ("header", name),
            Check::Function(name) | Check::Symbol(name) => ("function", name),
            Check::Library { name, .. } => ("library", name),
            Check::SearchLibraries { function, .. } => ("the library of", function),
            Check::Declaration(name) => ("declaration", name),
            Check::Member(path) => ("member", path),
            Check::Type(name) => ("type", name),
            Check::SizeOf(name) => ("size of", name),
            Check::AlignOf(name) => ("alignment of", name),
            Check::Integer(text) | Check::MacroValue(text) => ("value of", text),
            Check::BigEndian => ("byte order", ""),
            Check::Attribute { text, .. } => ("attribute", text),
            Check::Builtin(name) => ("builtin", name),
            Check::CompileFlag(flag) => ("flag", flag),
            Check::LinkFlag(flag) => ("link flag", flag),
            Check::SupportedFlags(_) => ("supported flags", ""),
            Check::Standard(name) => ("standard", name),
            Check::Preprocesses { .. } => ("a program to preprocess", ""),
            Check::Compiles(_) => ("a program to compile", ""),
            Check::Links(_) => ("a program to link", ""),
            Check::Runs { .. } | Check::Prints { .. } => ("a program to run", ""),
        }
    }

    /// The macro that Autoconf defines for this check, where there is a convention.
    pub fn macro_name(&self) -> Option<String> {
        let (prefix, subject) = match self {
            Check::Header(name) | Check::Function(name) | Check::Symbol(name) => ("HAVE_", &**name),
            Check::Member(name) | Check::Type(name) => ("HAVE_", &**name),
            Check::Library { name, .. } => ("HAVE_LIB", &**name),
            Check::SearchLibraries { function, .. } => ("HAVE_", &**function),
            Check::Declaration(name) => ("HAVE_DECL_", strip_arguments(name)),
            Check::SizeOf(name) => ("SIZEOF_", &**name),
            Check::AlignOf(name) => ("ALIGNOF_", &**name),
            Check::BigEndian => ("WORDS_BIGENDIAN", ""),
            Check::Attribute { text, place } => {
                let prefix = match place {
                    Place::Function => "HAVE_FUNC_ATTRIBUTE_",
                    Place::Variable => "HAVE_VAR_ATTRIBUTE_",
                    Place::Type => "HAVE_TYPE_ATTRIBUTE_",
                    Place::Statement => "HAVE_STATEMENT_ATTRIBUTE_",
                };
                (prefix, strip_arguments(text))
            }
            Check::Builtin(name) => ("HAVE_", strip_arguments(name)),
            Check::CompileFlag(flag) => ("HAVE_FLAG_", flag.trim_start_matches('-')),
            Check::LinkFlag(flag) => ("HAVE_LINK_FLAG_", flag.trim_start_matches('-')),
            Check::Standard(name) => {
                return Some(format!("HAVE_STD_{}", to_macro_name(&name.replace('+', "x"))));
            }
            _ => return None,
        };
        Some(format!("{prefix}{}", to_macro_name(subject)))
    }
}

pub(crate) fn strip_arguments(text: &str) -> &str {
    text.split('(').next().unwrap_or(text).trim()
}

/// Converts `text` to part of a macro name, by Autoconf's rule: `void *` becomes `VOID_P`.
pub fn to_macro_name(text: &str) -> String {
    let convert_character = |character: char| match character {
        '*' => 'P',
        _ if character.is_ascii_alphanumeric() => character.to_ascii_uppercase(),
        _ => '_',
    };
    text.trim().chars().map(convert_character).collect()
}
