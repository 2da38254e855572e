//! Parses each source of settings (files, variables and arguments) into [`LayerValue`]s.

use camino::Utf8Path;
use gantry_diagnostics::diagnostic::{
    Diagnostic, MAX_DIAGNOSTICS, Result, Severity, find_closest_match,
};
use gantry_diagnostics::origin::{Located, Origin};
use gantry_probes::Language;
use rustc_hash::{FxHashMap, FxHashSet};

use super::arguments::{Assignment, AssignmentKind};
use super::definition::{Definition, Kind, Section};
use super::flag::Flag;
use super::{flag_parser, keys};
use crate::manifest::tree::create_type_error;
use crate::manifest::{FromToml, Named, Node, Toml};

/// Switches of Autoconf, Automake and Libtool that packaging tools pass to every project.
const IGNORED_SWITCHES: &[&str] = &[
    "dependency-tracking",
    "fast-install",
    "gnu-ld",
    "libtool-lock",
    "libtool-sysroot",
    "maintainer-mode",
    "option-checking",
    "silent-rules",
];

/// The kind of a layer, in increasing precedence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tier {
    Manifest,
    Profile,
    Local,
    /// Overridden values of variables. They have no effect, and only `explain` shows them.
    Replaced,
    /// Environment variables and `NAME=value` arguments.
    Variables,
    CommandLine,
}

/// One layer's value for one setting.
#[derive(Clone, Debug)]
pub struct LayerValue {
    /// An index into the list of definitions.
    pub definition_index: usize,
    /// The index of the layer, in increasing precedence.
    pub layer: usize,
    pub tier: Tier,
    pub origin: Origin,
    /// The value, the items of a list, or the program of a command.
    pub items: Vec<Located<String>>,
    /// The value of a flags setting, or the flags after a compiler's name.
    pub flags: Vec<Flag>,
    /// Whether this appends to the values of lower layers instead of replacing them.
    pub is_additive: bool,
    /// The raw flag from which this value was inferred, if any.
    pub source_flag: Option<SourceFlag>,
}

#[derive(Clone, Debug)]
pub struct SourceFlag {
    /// The whole flag, as written.
    pub text: String,
    /// The canonical form of the directive that maps to this setting.
    pub canonical_text: String,
    /// `None` for a link flag or a device flag.
    pub language: Option<Language>,
}

impl LayerValue {
    pub fn to_text(&self) -> String {
        let items = self.items.iter().map(|item| item.value.clone());
        items.chain(self.flags.iter().map(Flag::to_string)).collect::<Vec<_>>().join(" ")
    }

    /// Adds a label with this value of the setting `name` and its origin to `diagnostic`.
    pub fn add_label(&self, name: &str, diagnostic: Diagnostic) -> Diagnostic {
        let source_suffix = self
            .source_flag
            .as_ref()
            .map_or(String::new(), |source_flag| format!(" with `{}`", source_flag.text));
        let text = if self.is_additive {
            format!("adds `{}` to {name}{source_suffix}", self.to_text())
        } else {
            format!("sets {name} to `{}`{source_suffix}", self.to_text())
        };
        diagnostic.label(&self.origin, text)
    }
}

/// Collects the values and diagnostics of all layers, in increasing precedence.
pub struct Layers<'a> {
    definitions: &'a [Definition],
    /// Indices into `definitions`, by name and by name with `_` replaced by `-`.
    indices: FxHashMap<String, usize>,
    root: &'a Utf8Path,
    layer: usize,
    /// The indices of the settings that a profile has assigned.
    assigned_by_profiles: FxHashSet<usize>,
    pub layer_values: Vec<LayerValue>,
    pub diagnostics: Vec<Diagnostic>,
}

impl<'a> Layers<'a> {
    pub fn new(definitions: &'a [Definition], root: &'a Utf8Path) -> Layers<'a> {
        let list_indexed_definitions = || definitions.iter().enumerate().rev();
        let normalized_names = list_indexed_definitions()
            .map(|(index, definition)| (definition.name.replace('_', "-"), index));
        let indices = normalized_names
            .chain(
                list_indexed_definitions()
                    .map(|(index, definition)| (definition.name.clone(), index)),
            )
            .collect();
        Layers {
            definitions,
            indices,
            root,
            layer: 0,
            assigned_by_profiles: FxHashSet::default(),
            layer_values: vec![],
            diagnostics: vec![],
        }
    }

    /// Adds a `[settings]` table.
    pub fn add_table(&mut self, tier: Tier, table: &Node) -> Result<()> {
        self.layer += 1;
        for (name, node) in Named::<Node>::from_toml(table)?.0 {
            let layer_value = match self.find_index(&name) {
                Some(definition_index) => self.read_node(definition_index, tier, &node),
                None if self.diagnostics.len() > MAX_DIAGNOSTICS => break,
                None => Err(self.create_unknown_setting_error(&name, &name.origin)),
            };
            self.record_result(layer_value);
        }
        Ok(())
    }

    /// Adds a layer with the variable value that `get_value` returns for each definition.
    pub fn add_variables(
        &mut self,
        tier: Tier,
        get_value: impl Fn(&Definition) -> Option<Located<String>>,
    ) {
        self.layer += 1;
        for (definition_index, value) in self.definitions.iter().map(get_value).enumerate() {
            let layer_value = value.map(|value| self.read_text(definition_index, tier, &value));
            match layer_value {
                Some(Err(_)) if tier == Tier::Replaced => {}
                Some(layer_value) => self.record_result(layer_value),
                None => {}
            }
        }
    }

    pub fn add_command_line(&mut self, assignments: &[&Assignment]) {
        self.layer += 1;
        let option_checking =
            assignments.iter().rfind(|assignment| assignment.name == "option-checking");
        let is_lenient = option_checking.is_some_and(|assignment| assignment.value == "no");
        for &Assignment { assignment_kind, name, value, origin } in assignments {
            let is_switch =
                matches!(assignment_kind, AssignmentKind::Enable | AssignmentKind::With);
            let Some(definition_index) = self.find_assignment_target(*assignment_kind, name) else {
                if !is_switch {
                    self.diagnostics.push(self.create_unknown_setting_error(name, origin));
                } else if !IGNORED_SWITCHES.contains(&name.as_str()) {
                    let diagnostic = self.create_unknown_switch_error(name, origin);
                    let severity = if is_lenient { Severity::Warning } else { Severity::Error };
                    self.diagnostics.push(Diagnostic { severity, ..diagnostic });
                }
                continue;
            };
            let Definition { kind, choices, .. } = &self.definitions[definition_index];
            let clears_value = is_switch && value == "no" && !choices.contains(value);
            let value = match kind {
                Kind::List if clears_value => "",
                // Libtool's bare `--with-sysroot` selects the compiler's default.
                _ if name == keys::SYSROOT.name()
                    && is_switch
                    && (clears_value || value == "yes") =>
                {
                    ""
                }
                _ => value,
            };
            let value = Located::new(value.to_owned(), origin.clone());
            let layer_value = self.read_text(definition_index, Tier::CommandLine, &value).and_then(
                |layer_value| match (assignment_kind, kind) {
                    (AssignmentKind::Add, Kind::List) => {
                        Ok(LayerValue { is_additive: true, ..layer_value })
                    }
                    (AssignmentKind::Add, _) if !layer_value.is_additive => Err(Diagnostic::error(
                        format!("cannot append to `{name}`, which is not a list"),
                    )
                    .with_origin(origin)),
                    _ => Ok(layer_value),
                },
            );
            self.record_result(layer_value);
        }
    }

    fn record_result(&mut self, layer_value: Result<LayerValue, Diagnostic>) {
        match layer_value {
            Ok(layer_value) => {
                if layer_value.tier == Tier::Profile {
                    self.assigned_by_profiles.insert(layer_value.definition_index);
                }
                self.layer_values.push(layer_value);
            }
            Err(diagnostic) => self.diagnostics.push(diagnostic),
        }
    }

    fn find_index(&self, name: &str) -> Option<usize> {
        self.indices.get(name).or_else(|| self.indices.get(&name.replace('_', "-"))).copied()
    }

    fn find_assignment_target(&self, assignment_kind: AssignmentKind, name: &str) -> Option<usize> {
        let find_package = || self.find_index(&format!("with-{name}"));
        match assignment_kind {
            AssignmentKind::With => find_package().or_else(|| self.find_index(name)),
            AssignmentKind::Enable
                if let Some(index) = self.find_index(&format!("enable-{name}")) =>
            {
                Some(index)
            }
            AssignmentKind::Enable if name == "compiler-opt" => {
                self.find_index(name).or(self.find_index(keys::OPT_LEVEL.name()))
            }
            _ => self.find_index(name).or_else(find_package),
        }
    }

    fn create_unknown_setting_error(&self, name: &str, origin: &Origin) -> Diagnostic {
        let diagnostic = Diagnostic::error(format!("there is no setting or option `{name}`"))
            .with_origin(origin)
            .hint("`gantry configure --help` lists them");
        match self.find_index(&format!("with-{name}")) {
            Some(definition_index) => diagnostic
                .hint(format!("did you mean `{}`?", self.definitions[definition_index].name)),
            None => diagnostic
                .suggest_closest(name, self.definitions.iter().map(|definition| &definition.name)),
        }
    }

    fn create_unknown_switch_error(&self, name: &str, origin: &Origin) -> Diagnostic {
        let split_switch = |definition: &'a Definition| match definition.section {
            Section::Packages => ("with", &definition.name["with-".len()..]),
            _ => ("enable", definition.name.as_str()),
        };
        let other_switches =
            ["compiler-opt"].iter().chain(IGNORED_SWITCHES).map(|name| ("enable", *name));
        let valid_switches: Vec<_> =
            self.definitions.iter().map(split_switch).chain(other_switches).collect();
        let closest_match = find_closest_match(name, valid_switches.iter().map(|(_, name)| *name));
        let hint = match valid_switches.iter().find(|(_, name)| Some(*name) == closest_match) {
            Some(("with", closest_match)) => {
                format!("did you mean `--with-{closest_match}` or `--without-{closest_match}`?")
            }
            Some((_, closest_match)) => {
                format!("did you mean `--enable-{closest_match}` or `--disable-{closest_match}`?")
            }
            None => "`gantry configure --help` lists them".into(),
        };
        Diagnostic::error(format!("the project has no option or package `{name}`"))
            .with_origin(origin)
            .hint(hint)
    }

    fn read_node(
        &self,
        definition_index: usize,
        tier: Tier,
        node: &Node,
    ) -> Result<LayerValue, Diagnostic> {
        let to_text = |node: &Node| match &node.value {
            Toml::String(text) if !text.contains('\0') => Ok(text.clone()),
            Toml::Integer(number) => Ok(number.to_string()),
            Toml::Boolean(boolean) => Ok(boolean.to_string()),
            _ => Err(create_type_error(
                node,
                &format!("a plain value for `{}`", self.definitions[definition_index].name),
            )),
        };
        let to_located_text = |node: &Node| Ok(Located::new(to_text(node)?, node.origin.clone()));
        match &node.value {
            Toml::Array(items) if self.definitions[definition_index].is_multi_valued() => {
                let items = items.iter().map(to_located_text).collect::<Result<_, _>>()?;
                self.read_items(definition_index, tier, &node.origin, items)
            }
            _ => self.read_text(definition_index, tier, &to_located_text(node)?),
        }
    }

    fn read_text(
        &self,
        definition_index: usize,
        tier: Tier,
        text: &Located<String>,
    ) -> Result<LayerValue, Diagnostic> {
        let items = match self.definitions[definition_index].kind {
            // The path of a compiler may contain whitespace.
            Kind::Command | Kind::Compiler
                if text.contains('/') && self.root.join(&text.value).is_file() =>
            {
                vec![text.clone()]
            }
            Kind::Flags | Kind::Command | Kind::Compiler => {
                flag_parser::split_shell_tokens(text, &text.origin)?
            }
            Kind::List | Kind::Names if text.contains(',') || !text.trim().is_empty() => {
                let items = text.split(',').map(str::trim).filter(|item| !item.is_empty());
                items.map(|item| Located::new(item.to_owned(), text.origin.clone())).collect()
            }
            Kind::List => vec![],
            _ => vec![text.clone()],
        };
        self.read_items(definition_index, tier, &text.origin, items)
    }

    fn read_items(
        &self,
        definition_index: usize,
        tier: Tier,
        origin: &Origin,
        items: Vec<Located<String>>,
    ) -> Result<LayerValue, Diagnostic> {
        let definition = &self.definitions[definition_index];
        let (items, flags) = match definition.kind {
            Kind::Flags => (vec![], flag_parser::parse_flags(items, self.root)?),
            Kind::Compiler => flag_parser::parse_compiler_command(items, self.root)?,
            Kind::Command => (items, vec![]),
            _ => (
                items
                    .iter()
                    .map(|item| definition.canonicalize_value(item))
                    .collect::<Result<_, _>>()?,
                vec![],
            ),
        };
        let is_additive = match definition.kind {
            Kind::Flags | Kind::Names => true,
            Kind::List => {
                tier == Tier::Profile && self.assigned_by_profiles.contains(&definition_index)
            }
            _ => false,
        };
        let origin = origin.clone();
        Ok(LayerValue {
            definition_index,
            layer: self.layer,
            tier,
            origin,
            items,
            flags,
            is_additive,
            source_flag: None,
        })
    }
}
