//! Infers targets from sources: a program or test for each `main`, and libraries for the other
//! sources.

use std::collections::{BTreeMap, BTreeSet};

use gantry_config::manifest::sanitize_name;
use gantry_config::manifest::targets::Kind;

use super::classify::{HeaderStems, Purpose};
use super::scan::SourceFile;

/// In these directories, sources are not assigned to a program just because it is in the same
/// directory.
const SHARED_DIRECTORIES: &[&str] = &["", "lib", "source", "src"];

pub struct Target<'a> {
    pub name: String,
    pub kind: Kind,
    pub purpose: Purpose,
    pub sources: Vec<&'a SourceFile>,
    pub deps: Vec<String>,
}

impl Target<'_> {
    /// A target with no sources is a header-only library.
    pub fn is_installed_library(&self) -> bool {
        self.kind == Kind::Library || self.sources.is_empty()
    }
}

type SharedSources<'a> = BTreeMap<Purpose, Vec<&'a SourceFile>>;

/// Returns the targets, libraries first, and the sources that belong to no target.
pub fn infer_targets<'a>(
    project_name: &str,
    sources: &[&'a SourceFile],
    headers: &HeaderStems,
) -> (Vec<Target<'a>>, Vec<&'a SourceFile>) {
    let (mut programs, shared_sources) = infer_programs(project_name, sources, headers);
    let (mut libraries, unassigned_sources) =
        infer_libraries(project_name, shared_sources, &programs);
    let mut used_names = BTreeSet::new();
    for target in programs.iter_mut().chain(&mut libraries) {
        let numbered_names = (2..).map(|number| format!("{}-{number}", target.name));
        let mut names = [target.name.clone()].into_iter().chain(numbered_names);
        target.name = names.find(|name| used_names.insert(name.clone())).unwrap_or_default();
    }
    let library_names: Vec<_> =
        libraries.iter().rev().map(|library| (library.purpose, library.name.clone())).collect();
    libraries.append(&mut programs);
    for target in &mut libraries {
        let is_dependency = |(purpose, name): &&(Purpose, String)| {
            *name != target.name && [Purpose::Product, target.purpose].contains(purpose)
        };
        target.deps =
            library_names.iter().filter(is_dependency).map(|(_, name)| name.clone()).collect();
    }
    (libraries, unassigned_sources)
}

/// Returns the programs and tests, and the sources that are not private to any of them.
fn infer_programs<'a>(
    project_name: &str,
    sources: &[&'a SourceFile],
    headers: &HeaderStems,
) -> (Vec<Target<'a>>, SharedSources<'a>) {
    let (main_files, other_files): (Vec<_>, Vec<_>) =
        sources.iter().copied().partition(|file| file.is_program(headers));
    let create_program = |main: &'a SourceFile| {
        let (name, purpose) = (infer_program_name(project_name, main), main.infer_purpose());
        let kind = if purpose == Purpose::Test { Kind::Test } else { Kind::Executable };
        Target { name, kind, purpose, sources: vec![main], deps: vec![] }
    };
    let mut programs: Vec<_> = main_files.into_iter().map(create_program).collect();
    programs.sort_by_key(|program| program.purpose);

    let has_single_program = programs.len() == 1;
    let mut shared_sources = SharedSources::new();
    for file in other_files {
        let purpose = file.infer_purpose();
        let is_private =
            !SHARED_DIRECTORIES.contains(&file.directory().as_str()) && purpose != Purpose::Test;
        let mut candidates = programs.iter_mut().filter(|program| {
            (has_single_program && program.purpose == purpose)
                || (is_private && program.sources[0].directory() == file.directory())
        });
        match (candidates.next(), candidates.next()) {
            (Some(owner), None) if owner.purpose == purpose => owner.sources.push(file),
            _ => shared_sources.entry(purpose).or_default().push(file),
        }
    }
    (programs, shared_sources)
}

fn infer_libraries<'a>(
    project_name: &str,
    mut shared_sources: SharedSources<'a>,
    programs: &[Target],
) -> (Vec<Target<'a>>, Vec<&'a SourceFile>) {
    let is_used = |purpose| programs.iter().any(|program| program.purpose == purpose);
    if !is_used(Purpose::Product) {
        shared_sources.entry(Purpose::Product).or_default();
    }
    let mut libraries = Vec::new();
    let mut unassigned_sources = Vec::new();
    for (purpose, sources) in shared_sources {
        let (name, kind) = match (purpose, is_used(purpose)) {
            (Purpose::Product, false) if sources.is_empty() => {
                (infer_library_name(project_name).into(), Kind::StaticLibrary)
            }
            (Purpose::Product, false) => (infer_library_name(project_name).into(), Kind::Library),
            (Purpose::Product, true) => (format!("{project_name}-core"), Kind::StaticLibrary),
            (Purpose::Test, true) => ("test-support".into(), Kind::StaticLibrary),
            (Purpose::Extra, true) => ("example-support".into(), Kind::StaticLibrary),
            (_, false) => {
                unassigned_sources.extend(sources);
                continue;
            }
        };
        libraries.push(Target { name, kind, purpose, sources, deps: vec![] });
    }
    (libraries, unassigned_sources)
}

fn infer_program_name(project_name: &str, main: &SourceFile) -> String {
    let directory_name = main.directory().iter().rfind(|name| !SHARED_DIRECTORIES.contains(name));
    sanitize_name(match main.path.file_stem() {
        Some("main") | None => directory_name.unwrap_or(project_name),
        Some(stem) => stem,
    })
}

/// Strips a `lib` prefix from `project_name`, so that the output file is not named `liblib...`.
pub fn infer_library_name(project_name: &str) -> &str {
    let unprefixed_name =
        project_name.strip_prefix("lib").filter(|suffix| !suffix.starts_with("rar"));
    unprefixed_name
        .filter(|suffix| suffix.starts_with(char::is_alphanumeric))
        .unwrap_or(project_name)
}
