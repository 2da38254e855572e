//! Generates the manifest tables that build the existing sources of a directory.

use std::collections::{BTreeMap, BTreeSet};

use gantry_config::manifest::targets::{Kind, SourceLanguage};
use gantry_config::manifest::{format_toml_key, format_toml_string};
use gantry_diagnostics::diagnostic::Diagnostic;
use gantry_diagnostics::event::Events;
use gantry_plan::plan::glob::is_pattern;

use super::classify::{HeaderStems, Purpose};
use super::includes::IncludeAnalysis;
use super::infer_targets::{Target, infer_targets};
use super::scan::SourceFile;

/// The maximum number of sources listed in a warning.
const MAX_LISTED_SOURCES: usize = 5;
const MAX_LINE_WIDTH: usize = 100;

/// Returns the TOML tables that follow `[project]`.
pub fn generate_tables(project_name: &str, files: &[SourceFile], events: &Events) -> String {
    let headers = HeaderStems::from_files(files);
    let includes = IncludeAnalysis::new(files, &headers);
    let sources = files.iter().filter(|file| file.language != SourceLanguage::Header);
    let mut sources: Vec<_> = sources.filter(|file| !includes.is_fragment(file)).collect();
    let mut skip_sources = |reason, predicate: &dyn Fn(&SourceFile) -> bool| {
        warn_about_skipped_sources(
            &sources.extract_if(.., |file| predicate(file)).collect::<Vec<_>>(),
            reason,
            events,
        );
    };
    skip_sources("are for another operating system", &SourceFile::is_for_other_os);
    skip_sources("only include other sources", &|file| file.is_amalgamation(&headers));
    skip_sources("are tests with a missing header", &|file| {
        includes.is_test_with_missing_header(file)
    });
    let (targets, unassigned_sources) = infer_targets(project_name, &sources, &headers);
    warn_about_skipped_sources(&unassigned_sources, "belong to no program", events);

    let mut text = String::new();
    if includes.is_config_header_missing() {
        text += "\n[headers.\"config.h\"]\n";
    }
    let (public_dirs, private_dirs) = includes.get_include_dirs();
    let is_public = |target: &Target| target.is_installed_library();
    let default_dirs = if targets.iter().any(is_public) {
        private_dirs
    } else {
        [public_dirs.clone(), private_dirs].concat()
    };
    let defaults = format_list("include-dirs", &default_dirs)
        + &format_list("libraries", &includes.get_system_libraries());
    if !defaults.is_empty() {
        text += &format!("\n[defaults]\n{defaults}");
    }
    for target in &targets {
        text +=
            &format_target_table(target, if is_public(target) { &public_dirs } else { &[] }, files);
        let source_count = target.sources.len();
        let plural_suffix = if source_count == 1 { "" } else { "s" };
        events.emit_status(
            "Found",
            format!(
                "{} `{}` ({source_count} source{plural_suffix})",
                target.kind.as_str(),
                target.name
            ),
        );
    }
    text
}

fn warn_about_skipped_sources(sources: &[&SourceFile], reason: &str, events: &Events) {
    if !sources.is_empty() {
        let warning = Diagnostic::warning(format!("skipped the sources that {reason}"));
        events.emit_diagnostic(
            &warning.with_note_list(sources.iter().map(|file| &file.path), MAX_LISTED_SOURCES),
        );
    }
}

fn format_target_table(target: &Target, include_dirs: &[String], files: &[SourceFile]) -> String {
    let (sources, exclude) = get_source_patterns(&target.sources, files);
    let trailing_key = match (target.kind, target.purpose) {
        _ if target.is_installed_library() => "install = true\n",
        (Kind::Executable, Purpose::Product) => "install = true\n",
        (_, Purpose::Extra) => "default = false\n",
        _ => "",
    };
    let lists = [
        ("sources", &sources[..]),
        ("exclude", &exclude),
        ("include-dirs", include_dirs),
        ("deps", &target.deps),
    ];
    let lists: String = lists.iter().map(|(key, items)| format_list(key, items)).collect();
    format!(
        "\n[targets.{}]\nkind = \"{}\"\n{lists}{trailing_key}",
        format_toml_key(&target.name),
        target.kind.as_str()
    )
}

/// Returns the `sources` and `exclude` lists. A glob such as `src/*.c` is used where it is shorter
/// than listing the files, so that a new file needs no manifest edit.
fn get_source_patterns(
    sources: &[&SourceFile],
    files: &[SourceFile],
) -> (Vec<String>, Vec<String>) {
    let get_glob = |file: &SourceFile| {
        file.directory().join(format!("*.{}", file.path.extension().unwrap_or_default()))
    };
    let target_paths: BTreeSet<_> = sources.iter().map(|file| file.path.as_str()).collect();
    let directories: BTreeSet<_> = sources.iter().map(|file| file.directory()).collect();
    let mut groups: BTreeMap<_, Vec<&str>> =
        sources.iter().map(|file| (get_glob(file), vec![])).collect();
    for file in files.iter().filter(|file| directories.contains(file.directory())) {
        groups.entry(get_glob(file)).and_modify(|group| group.push(file.path.as_str()));
    }
    let mut listed_paths = Vec::new();
    let mut excluded_paths = Vec::new();
    for (pattern, group) in groups {
        let (in_target, not_in_target): (Vec<_>, Vec<_>) =
            group.into_iter().partition(|path| target_paths.contains(path));
        if in_target.len() > not_in_target.len() + 1
            && !pattern.parent().is_some_and(|dir| is_pattern(dir.as_str()))
        {
            listed_paths.push(pattern.into_string());
            excluded_paths.extend(not_in_target.into_iter().map(String::from));
        } else {
            listed_paths.extend(in_target.into_iter().map(String::from));
        }
    }
    (listed_paths, excluded_paths)
}

fn format_list(key: &str, items: &[String]) -> String {
    let items: Vec<_> =
        items.iter().map(|item| format_toml_string(&item.replace("${", "$${"))).collect();
    if items.is_empty() {
        return String::new();
    }
    let line = format!("{key} = [{}]\n", items.join(", "));
    if line.len() <= MAX_LINE_WIDTH {
        line
    } else {
        format!("{key} = [\n    {},\n]\n", items.join(",\n    "))
    }
}
