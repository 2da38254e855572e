//! The names that a target's keys can use.

use std::cell::RefCell;

use camino::Utf8Path;
use gantry_config::manifest::targets::TARGET_PREFIX;
use gantry_config::manifest::{Scope, Value};
use gantry_engine::graph::Anchor;

use super::context::TargetContext;
use super::device::DeviceScope;
use super::{BuildUnitId, Plan, ProductKind, SkipReason, glob};

/// Controls the values of the names that expand to paths.
#[derive(Clone, Copy)]
pub struct ScopeOptions<'a> {
    /// Whether paths are absolute. Otherwise they are relative to the project root.
    pub absolute: bool,
    /// The directory of the manifest that contains the key.
    pub dir: &'a Utf8Path,
    /// Names specific to the target's kind. `NAME.2` is the second item of a list.
    pub names: &'a [(&'static str, Value)],
}

/// A target that some key references as `${target.NAME}`.
pub struct ReferencedTarget<'p> {
    name: &'p str,
    unit_id: Result<BuildUnitId, SkipReason>,
    /// Every output of a command, or the main product of any other target.
    paths: Vec<String>,
}

impl<'p> ReferencedTarget<'p> {
    pub fn new(name: &'p str, unit_id: Result<BuildUnitId, SkipReason>, plan: &Plan) -> Self {
        let products = unit_id.as_ref().map_or(&[][..], |id| &plan.units[id.0].outputs.products);
        let generated_count =
            products.iter().take_while(|product| product.kind == ProductKind::Generated).count();
        let products = products.iter().take(generated_count.max(1));
        let paths = products.map(|product| plan.graph.get_path(product.file).to_string()).collect();
        ReferencedTarget { name, unit_id, paths }
    }
}

/// The configured names, and the names that only a target can use.
pub struct TargetScope<'a, 'p> {
    context: &'a TargetContext<'a, 'p>,
    referenced_targets: &'a [ReferencedTarget<'p>],
    device_names: &'a DeviceScope,
    options: ScopeOptions<'a>,
    used_targets: RefCell<Vec<Result<BuildUnitId, SkipReason>>>,
}

impl<'a, 'p> TargetScope<'a, 'p> {
    pub fn new(
        context: &'a TargetContext<'a, 'p>,
        referenced_targets: &'a [ReferencedTarget<'p>],
        device_names: &'a DeviceScope,
        options: ScopeOptions<'a>,
    ) -> Self {
        TargetScope {
            context,
            referenced_targets,
            device_names,
            options,
            used_targets: RefCell::default(),
        }
    }

    /// The targets that were looked up in this scope.
    pub fn into_used_targets(self) -> Vec<Result<BuildUnitId, SkipReason>> {
        self.used_targets.into_inner()
    }

    fn format_path(&self, path: &str) -> String {
        if self.options.absolute {
            glob::join_path(self.context.layout.root(), path).into_string()
        } else if path.is_empty() {
            ".".to_owned()
        } else {
            path.to_owned()
        }
    }

    fn lookup_target(&self, name: &str) -> Option<Value> {
        let target = self.referenced_targets.iter().find(|target| target.name == name)?;
        self.used_targets.borrow_mut().push(target.unit_id.clone());
        if target.unit_id.is_err() {
            return None;
        }
        Some(to_text_or_list(target.paths.iter().map(|path| self.format_path(path)).collect()))
    }

    fn lookup_kind_specific_name(&self, name: &str) -> Option<Value> {
        let (list_name, number) = match name.split_once('.') {
            Some((list_name, number)) => (list_name, Some(number)),
            None => (name, None),
        };
        let (_, value) =
            self.options.names.iter().find(|(candidate, _)| *candidate == list_name)?;
        let Some(number) = number else { return Some(value.clone()) };
        match (value, number.parse::<usize>().ok()?.checked_sub(1)?) {
            (Value::List(items), index) => items.get(index).map(|item| item.as_str().into()),
            (value, index) => (index == 0).then(|| value.clone()),
        }
    }
}

/// A single path becomes text, so that it can be interpolated into a longer argument.
pub fn to_text_or_list(mut paths: Vec<String>) -> Value {
    if paths.len() == 1 { Value::Text(paths.remove(0)) } else { Value::List(paths) }
}

impl Scope for TargetScope<'_, '_> {
    fn lookup(&self, name: &str) -> Option<Value> {
        let format_directory = |path: &str| Some(Value::Text(self.format_path(path)));
        match (name, name.strip_prefix(TARGET_PREFIX)) {
            (_, Some(target)) => self.lookup_target(target),
            ("source-dir", _) => format_directory(self.options.dir.as_str()),
            ("project-dir", _) => format_directory(""),
            ("build-dir", _) => {
                format_directory(&self.context.layout.format_path(Anchor::Build, ""))
            }
            _ => self
                .lookup_kind_specific_name(name)
                .or_else(|| self.device_names.lookup(name))
                .or_else(|| self.context.inputs.config_values.lookup(name)),
        }
    }

    fn list_names(&self) -> Vec<String> {
        [self.context.inputs.config_values.list_names(), self.device_names.list_names()].concat()
    }

    fn get_choices(&self, name: &str) -> Option<Vec<String>> {
        self.context.inputs.config_values.get_choices(name)
    }
}
