//! `[targets]`: one table per build target, with keys that depend on its `kind`.

mod bindings;
mod bitcode;
mod cmake;
mod command;
mod host;

pub use self::bindings::Bindings;
pub use self::bitcode::{Bitcode, DEVICE_PREFIX, RemangledName, Specialize};
pub use self::cmake::{Cmake, CmakeValue};
pub use self::command::Command;
pub use self::host::*;
use gantry_diagnostics::diagnostic::Result;

use super::{Condition, Fields, FromToml, List, Manifest, Node, Reference, Table};
use crate::keywords;
use crate::table;

keywords! {
    pub enum Kind {
        StaticLibrary = "static-library",
        SharedLibrary = "shared-library",
        Library = "library",
        ConvenienceLibrary = "convenience-library",
        Module = "module",
        Executable = "executable",
        Test = "test",
        Command = "command",
        Cmake = "cmake",
        Bindings = "bindings",
        Bitcode = "bitcode",
    }
}

#[derive(Clone, Debug)]
pub struct Target {
    pub kind: Kind,
    pub common: Common,
    pub body: Body,
}

table! {
    /// The keys of every kind.
    pub struct Common {
        /// The target exists only if this condition is true.
        pub when: Option<Condition>,
        /// Targets and packages whose usage requirements apply to this target and its dependents.
        pub deps: List,
        /// Like `deps`, but dependents inherit only the link requirements.
        pub private_deps: List,
        /// Like `private-deps`, but a dependency that cannot be built is skipped.
        pub optional_deps: List,
        /// Built along with this target, but not used by its compiles or links.
        pub needs: List,
        /// Whether a `build` that names no target includes this one.
        pub default: Option<bool>,
        /// Whether `gantry install` installs it, or a table of install options.
        pub install: super::packaging::TargetInstall,
    }
}

#[derive(Clone, Debug)]
pub enum Body {
    Host(Box<Host>),
    Test(Box<Host>, Box<Test>),
    Command(Box<Command>),
    Cmake(Box<Cmake>),
    Bindings(Box<Bindings>),
    Bitcode(Box<Bitcode>),
}

/// `${target.NAME}` expands to the files of the target `NAME`.
pub const TARGET_PREFIX: &str = "target.";

/// The names that are valid only in a target's keys. The planner defines their values.
pub const LOCAL_NAMES: [&str; 7] =
    ["source-dir", "project-dir", "build-dir", "inputs", "outputs", "output-dir", "depfile"];

pub(super) fn is_local_name(name: &str) -> bool {
    let base_name = name.split_once('.').map_or(name, |(list, _)| list);
    name.starts_with(TARGET_PREFIX) || LOCAL_NAMES.contains(&base_name)
}

impl Target {
    fn list_all_references<'a>(&'a self) -> Vec<Reference<'a>> {
        let mut references = Vec::new();
        self.common.collect_references(&mut references);
        match &self.body {
            Body::Host(host) => host.collect_references(&mut references),
            Body::Test(host, test) => {
                host.collect_references(&mut references);
                test.collect_references(&mut references);
            }
            Body::Command(command) => command.collect_references(&mut references),
            Body::Cmake(cmake) => cmake.collect_references(&mut references),
            Body::Bitcode(bitcode) => bitcode.collect_references(&mut references),
            Body::Bindings(bindings) => bindings.collect_references(&mut references),
        }
        references
    }

    /// Returns the `NAME` of each `${target.NAME}` reference.
    pub fn list_referenced_targets(&self) -> impl Iterator<Item = Reference<'_>> {
        self.list_all_references().into_iter().filter_map(|reference| {
            Some(Reference { name: reference.name.strip_prefix(TARGET_PREFIX)?, ..reference })
        })
    }

    /// The keys of a target that is compiled by a C or C++ compiler.
    pub fn as_host(&self) -> Option<&Host> {
        match &self.body {
            Body::Host(host) | Body::Test(host, _) => Some(host),
            _ => None,
        }
    }
}

impl FromToml for Target {
    fn from_toml(node: &Node) -> Result<Target> {
        fn read_boxed<T: Table>(fields: &mut Fields) -> Result<Box<T>> {
            T::from_fields(fields).map(Box::new)
        }
        Fields::read(node, |fields| {
            let kind = fields.take_field("kind")?;
            let common = Common::from_fields(fields)?;
            let body = match kind {
                Kind::Test => Body::Test(Box::new(Host::read(kind, fields)?), read_boxed(fields)?),
                Kind::Command => Body::Command(read_boxed(fields)?),
                Kind::Cmake => Body::Cmake(read_boxed(fields)?),
                Kind::Bitcode => Body::Bitcode(read_boxed(fields)?),
                Kind::Bindings => Body::Bindings(read_boxed(fields)?),
                _ => Body::Host(Box::new(Host::read(kind, fields)?)),
            };
            Ok(Target { kind, common, body })
        })
    }

    fn collect_references<'a>(&'a self, references: &mut Vec<Reference<'a>>) {
        let is_device_name =
            |name: &str| self.kind == Kind::Bitcode && name.starts_with(DEVICE_PREFIX);
        let all_references = self.list_all_references().into_iter();
        references.extend(
            all_references.filter(|reference| {
                !is_local_name(reference.name) && !is_device_name(reference.name)
            }),
        );
    }
}

impl Manifest {
    /// Returns whether any target lists sources in `language`, under any condition.
    pub fn uses_language(&self, language: SourceLanguage) -> bool {
        let mut hosts = self.targets.iter().filter_map(|target| target.as_host());
        hosts.any(|host| host.build.has_sources_in(language))
    }
}
