//! The dependency graph of targets, which determines the planning order and each target's machines.

use gantry_config::manifest::targets::{Body, Kind, Target, Toolchain};
use gantry_config::manifest::{Condition, Declared, Manifest, Scope};
use gantry_config::settings::keys;
use gantry_diagnostics::diagnostic::{Diagnostic, Result};
use gantry_diagnostics::origin::{Located, Origin};
use gantry_engine::cycle::find_cycle;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::DfsPostOrder;
use rustc_hash::FxHashMap;

use super::{PlanInputs, SkipReason};
use crate::flags::Machine;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dependency {
    Target(usize),
    Package(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    Public,
    Private,
    Optional,
    Needs,
    /// A program that a command runs, so it is built for the build machine.
    Tool,
    /// `${target.NAME}`, which is a dependency only if the condition of its list item is true.
    Reference,
}

#[derive(Debug)]
pub struct Edge {
    pub name: Located<String>,
    pub dependency: Dependency,
    pub relation: Relation,
}

#[derive(Debug)]
struct Node {
    edges: Vec<Edge>,
    disabled_reason: Option<SkipReason>,
    /// The machine that the target is always built for. `None` inherits the machine of each
    /// dependent.
    fixed_machine: Option<Machine>,
    is_required_for: [bool; 2],
    in_shared_object: bool,
    in_installed_archive: bool,
}

#[derive(Debug)]
pub struct Dependencies {
    nodes: Vec<Node>,
    /// Dependencies first.
    order: Vec<usize>,
    is_cross: bool,
}

type DependencyIndex<'a> = FxHashMap<&'a str, Dependency>;

impl Dependencies {
    pub fn resolve(
        PlanInputs { manifest, validated_settings, config_values, .. }: PlanInputs,
    ) -> Result<Dependencies> {
        let targets = manifest.targets.iter().enumerate();
        let packages = manifest.packages.iter().enumerate();
        let names: DependencyIndex = (targets
            .map(|(index, target)| (&**target.name, Dependency::Target(index))))
        .chain(packages.map(|(index, package)| (&**package.name, Dependency::Package(index))))
        .collect();
        let nodes = manifest.targets.iter().map(|target| Node::new(target, &names, config_values));
        let nodes = nodes.collect::<Result<Vec<_>>>()?;
        let is_cross = validated_settings.is_cross()?;
        let mut dependencies =
            Dependencies { order: sort_topologically(manifest, &nodes)?, nodes, is_cross };
        dependencies
            .propagate_requirements(manifest, validated_settings.settings.is_enabled(keys::SHARED));
        Ok(dependencies)
    }

    /// Propagates to each target the machines that its dependents require, and whether its code
    /// is linked into a shared object or an installed archive.
    fn propagate_requirements(&mut self, manifest: &Manifest, builds_shared: bool) {
        for index in self.order.clone().into_iter().rev() {
            let primary = self.get_primary_machine(index);
            let node = &mut self.nodes[index];
            node.is_required_for[primary as usize] = true;
            let kind = manifest.targets[index].kind;
            node.in_shared_object = match kind {
                Kind::SharedLibrary | Kind::Module => true,
                Kind::Library => builds_shared || node.in_shared_object,
                Kind::StaticLibrary | Kind::ConvenienceLibrary => node.in_shared_object,
                _ => false,
            };
            node.in_installed_archive |= manifest.targets[index].common.install.0.is_some();
            node.in_installed_archive &= matches!(
                kind,
                Kind::Library | Kind::StaticLibrary | Kind::ConvenienceLibrary | Kind::Cmake
            );
            let is_archived = node.in_installed_archive;
            let mut requirements = Vec::new();
            for machine in self.list_machines(index) {
                for edge in &self.nodes[index].edges {
                    let Dependency::Target(other) = edge.dependency else { continue };
                    requirements.push((
                        other,
                        self.select_dependency_machine(index, edge, machine),
                        edge.relation.is_linked(),
                    ));
                }
            }
            let is_shared = self.nodes[index].in_shared_object;
            for (other, machine, is_linked) in requirements {
                self.nodes[other].is_required_for[machine as usize] = true;
                self.nodes[other].in_shared_object |= is_shared && is_linked;
                self.nodes[other].in_installed_archive |= is_archived && is_linked;
            }
        }
    }

    fn list_machines(&self, index: usize) -> impl Iterator<Item = Machine> {
        let machines = [Machine::Host, Machine::Build].into_iter();
        machines.filter(move |&machine| self.nodes[index].is_required_for[machine as usize])
    }

    /// Every target with each machine that it is required for, dependencies first.
    pub fn list_instances(&self) -> impl Iterator<Item = (usize, Machine)> {
        self.order
            .iter()
            .flat_map(|&index| self.list_machines(index).map(move |machine| (index, machine)))
    }

    pub fn get_primary_machine(&self, index: usize) -> Machine {
        self.nodes[index].fixed_machine.unwrap_or(Machine::Host)
    }

    /// The machine of the dependency `edge` when the target `index` is built for `machine`.
    pub fn select_dependency_machine(
        &self,
        index: usize,
        edge: &Edge,
        machine: Machine,
    ) -> Machine {
        let Dependency::Target(other) = edge.dependency else { return machine };
        let is_tool =
            |other: &Edge| other.dependency == edge.dependency && other.relation == Relation::Tool;
        let runs_during_build = self.is_cross
            && !edge.relation.is_linked()
            && self.get_edges(index).iter().any(is_tool);
        self.nodes[other].fixed_machine.unwrap_or(if runs_during_build {
            Machine::Build
        } else {
            machine
        })
    }

    pub fn get_edges(&self, index: usize) -> &[Edge] {
        &self.nodes[index].edges
    }

    pub fn get_disabled_reason(&self, index: usize) -> Option<&SkipReason> {
        self.nodes[index].disabled_reason.as_ref()
    }

    pub fn is_in_shared_object(&self, index: usize) -> bool {
        self.nodes[index].in_shared_object
    }

    pub fn is_in_installed_archive(&self, index: usize) -> bool {
        self.nodes[index].in_installed_archive
    }
}

impl Relation {
    fn is_linked(self) -> bool {
        matches!(self, Relation::Public | Relation::Private | Relation::Optional)
    }
}

impl Node {
    fn new(target: &Declared<Target>, names: &DependencyIndex, scope: &dyn Scope) -> Result<Node> {
        check_name(&target.name)?;
        let conditions = target.directory.when.iter().chain(&target.common.when);
        let disabled_reason = Condition::find_first_false(conditions, scope)?.map(|when| {
            SkipReason { reason: format!("`{}` is false", when.text), hint: None, dependency: None }
        });
        let fixed_machine = match (target.as_host(), target.kind) {
            (Some(host), _) => host.build.toolchain.map(|toolchain| match toolchain {
                Toolchain::Host => Machine::Host,
                Toolchain::Build => Machine::Build,
            }),
            (None, Kind::Cmake) => None,
            (None, _) => Some(Machine::Host),
        };
        let edges = list_edges(target, names, scope, disabled_reason.is_none())?;
        Ok(Node {
            edges,
            disabled_reason,
            fixed_machine,
            is_required_for: [false; 2],
            in_shared_object: false,
            in_installed_archive: false,
        })
    }
}

/// Checks that `name` is usable as a directory name.
fn check_name(name: &Located<String>) -> Result<()> {
    let is_invalid = |character: char| character == '/' || character.is_control();
    if name.is_empty() || name.starts_with(['.', '-']) || name.contains(is_invalid) {
        let message = format!("`{}` cannot be the name of a target", name.escape_debug());
        let hint = "use no `/`, and do not start with `.` or `-`; `output-name` names the file";
        return Err(Diagnostic::error(message).with_origin(&name.origin).hint(hint).into());
    }
    Ok(())
}

/// Undefined names are rejected even if `is_enabled` or their condition is false.
fn list_edges(
    target: &Declared<Target>,
    names: &DependencyIndex,
    scope: &dyn Scope,
    is_enabled: bool,
) -> Result<Vec<Edge>> {
    let find_dependency = |name: &str, origin: &Origin| {
        names.get(name).copied().ok_or_else(|| {
            let mut defined_names: Vec<_> = names.keys().collect();
            defined_names.sort_unstable();
            let message = format!("there is no target or package `{name}`");
            Diagnostic::error(message).with_origin(origin).suggest_closest(name, defined_names)
        })
    };
    let common = &target.common;
    let mut lists = vec![
        (&common.deps, Relation::Public),
        (&common.private_deps, Relation::Private),
        (&common.optional_deps, Relation::Optional),
        (&common.needs, Relation::Needs),
    ];
    lists.extend(target.as_host().map(|host| (&host.build.embed, Relation::Private)));
    let mut edges = Vec::new();
    let program = match &target.body {
        Body::Command(command) => {
            lists.push((&command.tools, Relation::Tool));
            Some((&command.command.value, Relation::Tool))
        }
        Body::Test(_, test) => Some((&test.command, Relation::Needs)),
        _ => None,
    };
    if let Some((command, relation)) = program
        && let Some((_, argument)) = command.list_candidates().first()
        && let Some(name) = argument.as_literal().filter(|name| *name != target.name.value)
        && let Some(&dependency @ Dependency::Target(_)) = names.get(name)
    {
        edges.push(Edge {
            name: Located::new(name.into(), argument.origin.clone()),
            dependency,
            relation,
        });
    }
    for (list, relation) in lists {
        for (_, text) in list.list_candidates() {
            text.as_literal().map(|name| find_dependency(name, &text.origin)).transpose()?;
        }
        for name in if is_enabled { list.resolve(scope)? } else { Vec::new() } {
            edges.push(Edge { dependency: find_dependency(&name, &name.origin)?, name, relation });
        }
    }
    for reference in target.list_referenced_targets() {
        let dependency = find_dependency(reference.name, reference.origin)?;
        let name = Located::new(reference.name.to_owned(), reference.origin.clone());
        edges.push(Edge { name, dependency, relation: Relation::Reference });
    }
    if !is_enabled {
        edges.clear();
    }
    Ok(edges)
}

/// Manifest order, except that each dependency precedes its dependents.
fn sort_topologically(manifest: &Manifest, nodes: &[Node]) -> Result<Vec<usize>> {
    let mut graph = DiGraph::<(), &Edge>::with_capacity(nodes.len(), nodes.len());
    for _ in nodes {
        graph.add_node(());
    }
    for (index, node) in nodes.iter().enumerate() {
        for edge in &node.edges {
            if let Dependency::Target(other) = edge.dependency {
                graph.add_edge(NodeIndex::new(index), NodeIndex::new(other), edge);
            }
        }
    }
    if let Some(mut path) = find_cycle(&graph) {
        path.extend(path.first().copied());
        let get_name = |node: &NodeIndex| manifest.targets[node.index()].name.as_str();
        let chain: Vec<_> = path.iter().map(get_name).collect();
        let mut error = Diagnostic::error(format!("targets form a cycle: {}", chain.join(" -> ")));
        for edge in path.windows(2).filter_map(|pair| graph.find_edge(pair[0], pair[1])) {
            let name = &graph[edge].name;
            error = error.label(&name.origin, format!("uses `{}`", name.value));
        }
        return Err(error.hint("move the shared sources into a separate target").into());
    }
    let mut search = DfsPostOrder::empty(&graph);
    let mut order = Vec::with_capacity(nodes.len());
    for start in graph.node_indices() {
        search.move_to(start);
        order.extend(std::iter::from_fn(|| search.next(&graph)).map(NodeIndex::index));
    }
    Ok(order)
}
