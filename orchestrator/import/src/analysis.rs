//! The effects of a `configure` script, expressed in terms of options and probes.

use std::rc::Rc;

use gantry_probes::Language;
use indexmap::IndexMap;

use super::decision_diagram::{ALWAYS, Choice, DecisionDiagram, Guard, NEVER, Variable};
use super::text::{self, Symbol, SymbolicText};

/// A placeholder for the project's source directory, `$srcdir`.
pub const SOURCE_DIR: &str = "/\u{E000}";

/// A placeholder for the directory in which `configure` runs.
pub const BUILD_DIR: &str = "/\u{E001}";

/// The choice that represents `true` for a Boolean variable.
pub const YES: Choice = 0;

/// The choice of an option variable that represents an option the user did not pass.
pub const NOT_SPECIFIED: Choice = 0;

/// An ordered argument list, each argument with the condition under which it is present.
pub type GuardedArguments = Vec<(Guard, String)>;

#[derive(Default)]
pub struct Analysis {
    pub diagram: DecisionDiagram,
    /// Indexed by variable ID.
    pub variables: Vec<VariableInfo>,
    pub macros: IndexMap<String, Macro>,
    /// Every `AC_SUBST` variable except the conditionals. Flag variables such as `CFLAGS` contain a
    /// [`VariableKind::UserFlags`] symbol for the user's flags, which argument lists omit.
    pub outputs: IndexMap<String, SymbolicText>,
    /// Every `AM_CONDITIONAL`.
    pub conditionals: IndexMap<String, Guard>,
    /// `AC_CONFIG_FILES`, makefiles included.
    pub files: Vec<Template>,
    /// `AC_CONFIG_HEADERS`.
    pub headers: Vec<Template>,
    /// The conditions under which `configure` exits with an error.
    pub failures: Vec<Failure>,
    /// Untranslated commands whose effects appear in no macro or variable.
    pub untranslated_commands: Vec<UntranslatedCommand>,
    /// `AC_PREFIX_DEFAULT`, unless it is `/usr/local`.
    pub default_prefix: Option<String>,
    /// The flags that Libtool adds when it compiles for a shared library.
    pub pic_flags: SymbolicText,
    /// `AC_CONFIG_LIBOBJ_DIR`.
    pub libobj_dir: String,
    /// Whether Autoconf defaults to `-g -O2` when the user sets no `CFLAGS`.
    pub uses_default_optimization: bool,
    /// Suggested names for conditions: the shell variable that is `yes` exactly when the condition
    /// is true.
    pub name_hints: IndexMap<Guard, String>,
}

pub struct VariableInfo {
    pub kind: VariableKind,
    /// The file that `line` refers to. `None` means `configure`.
    pub file: Option<Rc<str>>,
    pub line: u32,
    /// The literals that the variable has been compared with, indexed by choice.
    pub choices: Vec<Rc<str>>,
}

/// The meaning of a decision diagram variable.
#[derive(Clone)]
pub enum VariableKind {
    /// A built-in such as `host.arch`, whose only values are its choices.
    BuiltinEnum(&'static str),
    /// A built-in condition, such as `cross`.
    BuiltinCondition(&'static str),
    /// A built-in string, such as `prefix`.
    BuiltinSetting(&'static str),
    /// A flag list that Gantry itself passes to every compile or link command.
    UserFlags(&'static str),
    Compiler(Language),
    Option(ProjectOption),
    /// The value of a list option, with commas replaced by spaces.
    OptionItems(Variable),
    /// Whether a list option contains this item.
    OptionContains(Variable, String),
    /// Whether the probe succeeds.
    Probe(Rc<Probe>),
    /// A string result of a probe: its value, or a field such as `.cflags`.
    ProbeValue(Variable, &'static str),
    /// A comparison deferred to configure time. The operator is in manifest syntax.
    Comparison(SymbolicText, &'static str, SymbolicText),
    /// A large condition, replaced by one variable to keep the decision diagram small.
    OpaqueCondition(Guard),
    /// A reference to an `AM_CONDITIONAL` in a makefile.
    AutomakeConditional(String, Guard),
    /// A flag list that the manifest declares under a name derived from this one.
    NamedList(String, GuardedArguments),
    /// A string that the manifest declares under a name derived from this one. If the name is
    /// empty, the string is inlined as a list item.
    NamedText(String, SymbolicText),
    /// A name that is in scope only inside a target, such as `inputs`.
    TargetReference(String),
    /// An untranslatable value: a string if `is_text`, otherwise a condition.
    Unknown {
        description: String,
        is_text: bool,
    },
}

#[derive(Clone, Default)]
pub struct ProjectOption {
    /// The shell variable, such as `enable_debug` or `with_zlib`.
    pub variable: String,
    pub help: Option<String>,
    /// Whether `configure --help` shows the option with a value.
    pub takes_value: bool,
    /// The value that the script assigns when the user does not pass the option.
    pub default: Option<Rc<str>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Probe {
    pub guard: Guard,
    pub check: Check,
    pub context: ProbeContext,
    /// The number of macro definitions before this probe. See [`Macro::history`].
    pub macro_count: usize,
    /// The text of the preceding "checking ..." message.
    pub description: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct ProbeContext {
    pub is_cxx: bool,
    pub defines: GuardedArguments,
    pub includes: GuardedArguments,
    pub flags: GuardedArguments,
    pub link_flags: GuardedArguments,
    pub libraries: GuardedArguments,
}

/// The test that a probe performs. Strings may contain symbols.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Check {
    Header(String),
    Function(String),
    /// Whether `function` links, with library `name` or else with only the context's libraries.
    Library {
        name: Option<String>,
        function: String,
    },
    Declaration(String),
    Member(String),
    Type(String),
    SizeOf(String),
    Integer(String),
    BigEndian,
    Compiles(SymbolicText),
    Links(SymbolicText),
    Runs(SymbolicText),
    Prints(SymbolicText),
    /// A program instrumented to print its exit status.
    ExitStatus(SymbolicText),
    Preprocesses {
        program: SymbolicText,
        pattern: Option<String>,
    },
    Program(String),
    /// The manifest key (`file`, `directory` or `path`) and the path to test.
    Exists(&'static str, String),
    /// The command line and its standard input.
    Command(Vec<String>, SymbolicText),
    Package(String),
}

#[derive(Clone, Default)]
pub struct Macro {
    pub defined: Guard,
    /// Valid only where `defined` is true.
    pub value: SymbolicText,
    /// Each `#define`: its sequence number, its guard and its value.
    pub history: Vec<(usize, Guard, SymbolicText)>,
    pub line: u32,
}

/// A file that `config.status` would write. Paths are relative to the project.
#[derive(Clone, Debug)]
pub struct Template {
    pub guard: Guard,
    pub output: String,
    /// Concatenated in this order.
    pub inputs: Vec<String>,
    pub is_executable: bool,
}

pub struct Failure {
    pub guard: Guard,
    pub message: SymbolicText,
}

/// A command that fails the build wherever `guard` is true, until the user resolves it.
pub struct UntranslatedCommand {
    pub guard: Guard,
    /// A [`VariableKind::Unknown`] variable with the command's description and location.
    pub cause: Variable,
    /// Whether the command may have defined arbitrary macros.
    pub may_define: bool,
}

impl ProbeContext {
    pub fn get_argument_lists(&self) -> [&GuardedArguments; 5] {
        [&self.defines, &self.includes, &self.flags, &self.link_flags, &self.libraries]
    }
}

impl Check {
    pub fn get_program(&self) -> Option<&SymbolicText> {
        use Check::*;
        match self {
            Compiles(program) | Links(program) | Runs(program) | Prints(program) => Some(program),
            Preprocesses { program, .. } | ExitStatus(program) => Some(program),
            _ => None,
        }
    }

    /// Returns all operands of the check as one text.
    pub fn get_subject(&self) -> SymbolicText {
        use Check::*;
        match self {
            Header(text)
            | Function(text)
            | Declaration(text)
            | Member(text)
            | Type(text)
            | SizeOf(text)
            | Integer(text)
            | Program(text)
            | Exists(_, text)
            | Package(text) => text.as_str().into(),
            Library { name, function } => {
                format!("{function} {}", name.as_deref().unwrap_or("")).as_str().into()
            }
            Command(arguments, input) => {
                let mut subject = SymbolicText::from(format!("{} ", arguments.join(" ")).as_str());
                subject.append(input);
                subject
            }
            _ => self.get_program().cloned().unwrap_or_default(),
        }
    }

    pub fn runs_compiler(&self) -> bool {
        !matches!(
            self,
            Check::Program(_) | Check::Exists(..) | Check::Command(..) | Check::Package(_)
        )
    }
}

impl Analysis {
    pub fn get_variable(&self, variable: Variable) -> &VariableInfo {
        &self.variables[variable.0 as usize]
    }

    pub fn get_kind(&self, variable: Variable) -> &VariableKind {
        &self.get_variable(variable).kind
    }

    /// Whether `variable` is an unknown value, or a comparison or condition that depends on one.
    pub fn is_unknown(&self, variable: Variable) -> bool {
        match self.get_kind(variable) {
            VariableKind::Comparison(left, _, right) => {
                text::find_symbols(&(left.concat_segments() + &right.concat_segments()))
                    .any(|operand| self.is_unknown(operand))
            }
            VariableKind::OpaqueCondition(guard) => {
                self.diagram.get_support(*guard).into_iter().any(|operand| self.is_unknown(operand))
            }
            kind => matches!(kind, VariableKind::Unknown { .. }),
        }
    }

    pub fn add_variable(&mut self, kind: VariableKind, line: u32) -> Variable {
        if self.variables.len() + 1 == text::MAX_SYMBOLS {
            self.diagram.consume_steps(usize::MAX);
            return Variable(0);
        }
        let mut choices = Vec::new();
        if matches!(kind, VariableKind::Option(_)) {
            // Reserves the index `NOT_SPECIFIED` with a literal that no shell string can equal.
            choices.push("\0".into());
        }
        self.variables.push(VariableInfo { kind, file: None, line, choices });
        Variable(self.variables.len() as u32 - 1)
    }

    pub fn intern_choice(&mut self, symbol: Symbol, literal: &str) -> Choice {
        let choices = &mut self.variables[symbol.0 as usize].choices;
        if let Some(index) = choices.iter().position(|choice| &**choice == literal) {
            return index as Choice;
        }
        choices.push(literal.into());
        (choices.len() - 1) as Choice
    }

    /// Returns the condition that the value of `symbol` equals `literal`.
    pub fn make_equality(&mut self, symbol: Symbol, literal: &str) -> Guard {
        let choice = self.intern_choice(symbol, literal);
        let matches_default = match self.get_kind(symbol) {
            VariableKind::Option(option) if option.default.as_deref() == Some(literal) => {
                self.diagram.make_literal(symbol, NOT_SPECIFIED)
            }
            _ => NEVER,
        };
        self.diagram.or(self.diagram.make_literal(symbol, choice), matches_default)
    }

    /// Splits `text` at whitespace. If there are too many combinations, returns one unknown
    /// argument.
    pub fn split_arguments(&mut self, text: &SymbolicText, line: u32) -> GuardedArguments {
        text.split_fields(&self.diagram).unwrap_or_else(|| {
            let description = "a list with too many possible items".to_owned();
            let unknown =
                self.add_variable(VariableKind::Unknown { description, is_text: true }, line);
            vec![(ALWAYS, text::encode_symbol(unknown).to_string())]
        })
    }
}
