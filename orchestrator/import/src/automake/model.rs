//! The data that the translation passes exchange: products, rules, commands and install entries.

use std::rc::Rc;

use camino::{Utf8Path, Utf8PathBuf};
use gantry_config::manifest::targets::SourceLanguage;
use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::location::Location;
use super::makefile::{Makefile, Rule};
use super::paths::{self, get_file_name};
use crate::analysis::GuardedArguments;
use crate::decision_diagram::{ALWAYS, Guard};
use crate::document::Item;
use crate::text::SymbolicText;

pub type Keys = Vec<(&'static str, Item)>;

const COMPILE_FLAGS: [&str; 4] = ["CPPFLAGS", "CFLAGS", "CXXFLAGS", "CCASFLAGS"];

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Primary {
    #[default]
    Programs,
    Libraries,
    LibtoolLibraries,
}

/// A program or library.
#[derive(Clone, Default)]
pub struct Product {
    /// Relative to make's build directory.
    pub path: Utf8PathBuf,
    pub makefile: Rc<Makefile>,
    pub primary: Primary,
    /// The target name in the manifest.
    pub name: String,
    /// The prefix of its per-target variables.
    pub canonical_name: String,
    /// The condition under which `make` builds it.
    pub all_guard: Guard,
    /// The condition under which `make check` builds it.
    pub check_guard: Guard,
    /// The condition under which an `EXTRA_` variable lists it, for builds by name.
    pub extra_guard: Guard,
    /// The condition under which it has an `install_dir`.
    pub install_guard: Guard,
    pub install_dir: SymbolicText,
    pub subdir: Option<String>,

    pub sources: GuardedArguments,
    /// The commands that generate its sources, headers and scripts.
    pub producers: GuardedArguments,
    pub cuda_flags: GuardedArguments,
    pub link: LinkInputs,
    /// Whether it is a synthetic library for object files that another product links directly.
    pub is_object_library: bool,
    /// Whether a script or recipe may run it by its path.
    pub is_run_by_path: bool,
    /// Set for a program that is also a test.
    pub test: Option<TestConfig>,
}

impl Product {
    pub fn is_program(&self) -> bool {
        self.primary == Primary::Programs
    }

    pub fn get_variable_name(&self, suffix: &str) -> String {
        format!("{}_{suffix}", self.canonical_name)
    }

    /// Returns the per-target variable with `suffix` if it is defined, otherwise `fallback`.
    pub fn get_variable_or(&self, suffix: &str, fallback: &str) -> String {
        let name = self.get_variable_name(suffix);
        if self.makefile.is_defined(&name) { name } else { fallback.to_owned() }
    }

    /// Whether it has per-target compile flags, in which case Automake renames its objects.
    pub fn has_per_target_flags(&self) -> bool {
        COMPILE_FLAGS.iter().any(|kind| self.makefile.is_defined(&self.get_variable_name(kind)))
    }

    pub fn get_source_variables(&self) -> [String; 3] {
        ["", "dist_", "nodist_"]
            .map(|prefix| prefix.to_owned() + &self.get_variable_name("SOURCES"))
    }

    /// The file name, without the extension if it is a library.
    pub fn get_stem(&self) -> &str {
        let name = get_file_name(self.path.as_str());
        if self.is_program() { name } else { self.path.file_stem().unwrap_or(name) }
    }

    pub fn has_sources_in(&self, languages: &[SourceLanguage]) -> bool {
        let is_listed = |language| languages.contains(&language);
        self.sources
            .iter()
            .any(|(_, source)| SourceLanguage::from_path(source).is_some_and(is_listed))
    }
}

#[derive(Clone, Default)]
pub struct LinkInputs {
    /// The target names of the project's libraries.
    pub deps: GuardedArguments,
    /// The modules that it loads with `-dlopen`.
    pub dlopened_modules: GuardedArguments,
    /// Object files, whose sources are compiled as part of the product.
    pub objects: GuardedArguments,
    pub flags: GuardedArguments,
    pub libraries: GuardedArguments,
    /// Libtool options with their guards and values.
    pub options: Vec<(Guard, &'static str, String)>,
    /// All `-L` directories of the link.
    pub search_dirs: Vec<String>,
    /// The condition under which the arguments so far leave `--start-group` or `--whole-archive`
    /// active.
    pub in_group: Guard,
}

impl LinkInputs {
    pub fn disable_static(&mut self, condition: Guard) {
        self.options.push((condition, "-shared", String::new()));
    }

    pub fn get_option_values(&self, option: &str) -> GuardedArguments {
        let matching_options = self.options.iter().filter(|(_, name, _)| *name == option);
        matching_options.map(|(guard, _, value)| (*guard, value.clone())).collect()
    }
}

/// The command prefix, environment and expected result of a test.
#[derive(Clone, Default)]
pub struct TestConfig {
    /// The arguments before the test's path.
    pub launcher: GuardedArguments,
    pub environment: IndexMap<String, Item>,
    pub working_dir: String,
    pub should_fail: Guard,
    pub needs: GuardedArguments,
}

impl TestConfig {
    pub fn to_keys(&self) -> Vec<(&'static str, Item)> {
        let variables = self.environment.iter().map(|(name, value)| (name.clone(), value.clone()));
        vec![
            ("after-build", Item::Switch(ALWAYS)),
            ("working-dir", Item::from_text(&self.working_dir)),
            ("environment", Item::Table(variables.collect())),
            ("should-fail", Item::Switch(self.should_fail)),
        ]
    }
}

#[derive(Default)]
pub struct RuleIndex {
    /// Keyed by the target's path in the build directory.
    pub explicit: IndexMap<Utf8PathBuf, Vec<RuleTarget>>,
    pub implicit: Vec<PatternRule>,
    /// The locations of the rules that are translated or already reported.
    pub used_locations: FxHashSet<Location>,
    /// The memoized result for each requested path.
    pub results: FxHashMap<Utf8PathBuf, RuleResult>,
    /// The length of the rule chain being translated.
    pub depth: usize,
}

/// A pattern rule, or a suffix rule converted to one.
#[derive(Clone)]
pub struct PatternRule {
    pub target: String,
    pub prerequisites: String,
    pub rule_target: RuleTarget,
}

/// One target of a rule.
#[derive(Clone)]
pub struct RuleTarget {
    pub makefile: Rc<Makefile>,
    pub index: usize,
    pub condition: Guard,
}

impl RuleTarget {
    pub fn get_rule(&self) -> &Rule {
        &self.makefile.rules[self.index]
    }
}

/// The index of a command, or the location of an untranslatable rule. `None` if no rule generates
/// the file.
pub type RuleResult = Option<Result<usize, Location>>;

/// A rule instantiated for one target file.
pub struct RuleInstance {
    pub makefile: Rc<Makefile>,
    pub location: Location,
    pub condition: Guard,
    pub outputs: Vec<Utf8PathBuf>,
    pub prerequisites: GuardedArguments,
    pub stem: String,
    pub recipe: Vec<(Guard, String)>,
}

/// A `command` target.
#[derive(Clone, Default)]
pub struct Command {
    pub name: String,
    pub makefile: Rc<Makefile>,
    pub condition: Guard,
    /// Relative to the build directory.
    pub outputs: Vec<Utf8PathBuf>,
    pub keys: Vec<(&'static str, Item)>,
    /// Whether the default goal depends on it.
    pub is_default: bool,
    /// Whether it must run before compilation.
    pub precedes_compiles: bool,
}

/// A file, symlink or directory that `make install` creates.
#[derive(Clone)]
pub struct InstallEntry {
    pub condition: Guard,
    pub destination: String,
    /// Relative to `destination`. Empty for the directory itself.
    pub name: String,
    pub content: InstallContent,
}

impl InstallEntry {
    pub fn get_path(&self) -> String {
        paths::join_root(&self.destination, Utf8Path::new(&self.name))
    }
}

#[derive(Clone)]
pub enum InstallContent {
    /// The full source path, and the mode if it is not the default.
    File(String, Option<String>),
    Symlink(String),
    Directory,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum ValueKey {
    Reference(String),
    List(String, GuardedArguments),
    Text(SymbolicText),
}
