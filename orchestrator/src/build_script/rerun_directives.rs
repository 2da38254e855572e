//! The `rerun-if-changed` and `rerun-if-env-changed` directives for Cargo.

use camino::Utf8PathBuf;
use gantry_base::watched_paths::WatchedPaths;
use gantry_config::manifest::Location;
use gantry_config::settings::LOCAL_FILE;
use gantry_diagnostics::diagnostic::Result;
use gantry_engine::graph::FileId;
use gantry_probes::variables::list_built_in_names;
use indexmap::IndexSet;

use crate::session::BuildSession;

pub fn list_rerun_directives(
    session: &BuildSession<'_>,
    goals: &[FileId],
    target: &str,
) -> Result<Vec<String>> {
    let (manifest, settings) = (
        &session.configured_project.manifest,
        &session.configured_project.validated_settings.settings,
    );
    let manifests = manifest.directories.iter().map(|directory| directory.file.clone());
    let patches = manifest
        .sources
        .iter()
        .flat_map(|source| source.patches.iter().map(|patch| source.directory.resolve_path(patch)));
    // Steps read the patched copy, in the build directory.
    let patched_sources =
        manifest.sources.iter().filter_map(|source| match &source.location.value {
            Location::Path(path) if !source.patches.is_empty() => {
                Some(source.directory.resolve_path(path))
            }
            _ => None,
        });
    let settings_paths = ["profiles", LOCAL_FILE].map(Utf8PathBuf::from);
    let paths = manifests
        .chain(patches)
        .chain(patched_sources)
        .chain(settings_paths)
        .chain(session.configured_project.config_values.templates.clone());
    let paths = paths.chain(session.plan.searched_directories.clone());
    let mut watched_paths = WatchedPaths::new(&settings.build_dir);
    for path in paths {
        watched_paths.add_tree(&manifest.root.join(path));
    }
    let probe_inputs = session
        .configured_project
        .validated_settings
        .prober
        .take_inputs()
        .into_iter()
        .map(Into::into);
    for path in session.list_source_inputs(goals)?.into_iter().chain(probe_inputs) {
        watched_paths.add_entry(&manifest.root.join(path));
    }
    let files = watched_paths.format_paths().map(|path| format!("rerun-if-changed={path}"));
    let suffix = target.replace(['-', '.'], "_");
    let variables = settings
        .list_variable_names()
        .flat_map(|name| [name.to_owned(), format!("{name}_{suffix}")]);
    // The `cc` crate locates these programs, and accepts more variable names for them.
    let programs = ["CC", "CXX", "AR"].into_iter().flat_map(|name| {
        [format!("{name}_{target}"), format!("TARGET_{name}"), format!("HOST_{name}")]
    });
    let mut variables: IndexSet<_> = variables.chain(programs).collect();
    variables.extend(list_built_in_names().chain(["PATH", "SOURCE_DATE_EPOCH"]).map(Into::into));
    variables
        .extend(settings.list_passed_patterns().into_iter().filter(|name| !name.ends_with('*')));
    variables.extend(settings.select_passed_variables().into_keys());
    Ok(files.chain(variables.iter().map(|name| format!("rerun-if-env-changed={name}"))).collect())
}
