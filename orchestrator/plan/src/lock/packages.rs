//! Hashes the headers and libraries of the packages that were found.

use std::collections::BTreeSet;

use camino::{Utf8Path, Utf8PathBuf};
use gantry_diagnostics::diagnostic::Result;
use gantry_probes::inputs::{Hasher, depfile};
use gantry_probes::options::parse_options;
use gantry_probes::{Context, Language, ToolCommand};

use super::digest_cache::DigestCache;
use super::libraries::list_library_files;
use crate::configure::{AttemptSource, FoundPackage, Provenance};
use crate::external_sources::list_files;
use crate::flags::Machine;
use crate::plan::PlanInputs;

pub struct PackageDigest {
    /// A path, or a description of a set of files.
    pub name: String,
    pub digest: String,
    /// Whether a lock without this entry still matches. Other packages may share an include
    /// directory.
    pub is_optional: bool,
}

pub fn hash_packages(inputs: PlanInputs) -> Result<Vec<PackageDigest>> {
    let mut digests = Vec::new();
    let mut cache = DigestCache::load(&inputs.validated_settings.settings.build_dir)?;
    for name in inputs.manifest.packages.iter().map(|package| &package.name.value) {
        let Some(package) = inputs.config_values.get_package(name) else { continue };
        let context = get_probe_context(name, package, inputs)?;
        let system_headers = guess_system_headers(name, package, &context);
        for path in list_include_entries(package, inputs).union(&system_headers) {
            let digest = hash_tree(path, &mut cache)?;
            digests.push(PackageDigest { name: path.to_string(), digest, is_optional: true });
        }
        if let Some(paths) = list_included_files(package, &system_headers, &context, inputs)? {
            let mut hasher = Hasher::new("included files");
            for path in paths {
                hasher.add_field(cache.hash_file(path.as_ref())?);
            }
            let (name, digest) = (format!("headers of {name}"), hasher.finish().to_string());
            digests.push(PackageDigest { name, digest, is_optional: false });
        }
        for (name, path) in list_library_files(&package.usage, &context, inputs.validated_settings)
        {
            let digest = cache.hash_file(path.as_ref())?;
            digests.push(PackageDigest { name: name.into(), digest, is_optional: false });
        }
    }
    cache.store();
    Ok(digests)
}

/// The compiler and flags with which the package `name` was accepted.
fn get_probe_context(name: &str, package: &FoundPackage, inputs: PlanInputs) -> Result<Context> {
    if let Some(Provenance::Checked(attempts)) =
        inputs.config_values.get(name).map(|config_value| &config_value.provenance)
        && let Some(AttemptSource::Probe(probe)) = attempts.last().map(|attempt| &attempt.source)
    {
        return Ok(Context::clone(&probe.context));
    }
    let mut context =
        inputs.validated_settings.get_driver(Machine::Host, Language::C)?.context.clone();
    context.flags.extend_from_slice(&package.cflags);
    Ok(context)
}

/// Lists the entries of the package's include directories, and those that contain its probed
/// headers.
fn list_include_entries(package: &FoundPackage, inputs: PlanInputs) -> BTreeSet<Utf8PathBuf> {
    let (headers, settings) = (&package.usage.headers, &inputs.validated_settings.settings);
    let directories = headers.directories.iter().map(|directory| settings.root.join(directory));
    let entries = directories
        .filter(|directory| !settings.root.starts_with(directory))
        .flat_map(|directory| directory.read_dir_utf8().into_iter().flatten().flatten())
        .filter(|entry| !entry.file_name().starts_with('.'))
        .map(|entry| entry.into_path());
    let probed_headers = headers.probed_headers.iter().filter_map(|(name, directory)| {
        let first_component = Utf8Path::new(name).iter().next()?;
        let is_inside = !matches!(first_component, "/" | "." | "..");
        is_inside.then(|| settings.root.join(directory).join(first_component))
    });
    entries.chain(probed_headers).filter(|path| !settings.build_dir.starts_with(path)).collect()
}

/// For a package without include directories, finds the entries of the compiler's built-in
/// directories that are named after the package, its modules or its libraries.
fn guess_system_headers(
    name: &str,
    package: &FoundPackage,
    context: &Context,
) -> BTreeSet<Utf8PathBuf> {
    if !package.usage.headers.directories.is_empty() {
        return BTreeSet::new();
    }
    let modules =
        package.modules.iter().filter_map(|module| module.split([' ', '<', '>', '=']).next());
    let libraries =
        package.usage.link.libraries.iter().filter_map(|library| library.path.file_stem());
    let stems = modules.chain(libraries).chain([name]);
    let stems = stems.flat_map(|stem| [stem, stem.strip_prefix("lib").unwrap_or(stem)]);
    let names = stems
        .filter(|stem| !stem.is_empty())
        .flat_map(|stem| ["", ".h", ".hpp"].map(|suffix| format!("{stem}{suffix}")));
    let find_entry = |name: String| {
        let mut paths = context.compiler.include_dirs.iter().map(|directory| directory.join(&name));
        paths.find(|path| path.exists())
    };
    names.filter_map(find_entry).collect()
}

/// Covers the names and content of the files that `path` is or contains, through links to files.
fn hash_tree(path: &Utf8Path, cache: &mut DigestCache) -> Result<String> {
    if path.is_file() {
        return cache.hash_file(path.as_ref());
    }
    let mut hasher = Hasher::new("header tree");
    let files = if path.is_dir() { list_files(path)? } else { Vec::new() };
    for (name, _) in files {
        let file = path.as_std_path().join(&name);
        if file.is_file() {
            hasher
                .add_field(name.as_os_str().as_encoded_bytes())
                .add_field(cache.hash_file(&file)?);
        }
    }
    Ok(hasher.finish().to_string())
}

/// Lists the files that the preprocessor reads for the package's probed headers, or else for
/// `guessed_headers`. Returns `None` if there are no headers, or if preprocessing fails.
fn list_included_files(
    package: &FoundPackage,
    guessed_headers: &BTreeSet<Utf8PathBuf>,
    context: &Context,
    inputs: PlanInputs,
) -> Result<Option<Vec<Utf8PathBuf>>> {
    let mut names: Vec<_> =
        package.usage.headers.probed_headers.iter().map(|(name, _)| &**name).collect();
    if names.is_empty() {
        let files = guessed_headers.iter().filter(|path| path.is_file());
        names.extend(files.filter_map(|path| path.file_name()));
    }
    if names.is_empty() {
        return Ok(None);
    }
    let mut argv = context.compiler.argv.clone();
    let options = parse_options(&context.flags).filter(|option| !option.is_depfile_option());
    argv.extend(options.flat_map(|option| option.tokens).cloned());
    argv.extend(context.defines.iter().map(|define| format!("-D{define}")));
    let language = if context.compiler.language == Language::Cxx { "c++" } else { "c" };
    argv.extend(["-w", "-M", "-x", language, "-"].map(String::from));
    let stdin = names.iter().map(|name| format!("#include <{name}>\n")).collect();
    let output = inputs.validated_settings.prober.run_tool(&ToolCommand {
        argv,
        stdin,
        ..ToolCommand::default()
    })?;
    if !output.success() {
        return Ok(None);
    }
    let paths = depfile::parse_prerequisites(&output.stdout).into_iter();
    let paths = paths.map(|path| inputs.manifest.root.join(path));
    Ok(Some(paths.filter(|path| path.is_file()).collect()))
}
