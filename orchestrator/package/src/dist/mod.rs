//! The packages of one release. They are moved to the output directory after all are written.

mod architecture;
mod date;
mod deb;
mod gantry_outputs;
mod gzip;
mod metadata;
mod modules;
mod package_set;
mod release;
mod required_files;
mod rpm;
mod sbom;
mod source;
mod staging;
mod tarball;
mod tracked_files;

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, BufWriter, Write};

use camino::{Utf8Path, Utf8PathBuf};
use gantry_base::Digest;
use gantry_config::settings::keys;

use self::architecture::Architecture;
pub use self::gantry_outputs::GantryOutputs;
use self::metadata::PackageMetadata;
pub use self::release::{Release, VersionPolicy};
use self::required_files::RequiredFiles;
use self::staging::InterruptibleFile;
use super::export::PrefixMode;
use super::fixup::{FixedUpTree, FixupOptions, fix_up_tree};
use super::run_path::is_system_libdir;
use super::select::select_files;
use super::{BuiltProject, StripMode, TempDirectory};
use gantry_base::parallel;
use gantry_diagnostics::diagnostic::{Diagnostic, Error, IoContext, Result, Severity};
use gantry_diagnostics::event::Events;
use gantry_diagnostics::origin::Origin;
use gantry_engine::exec::Interrupt;
use gantry_plan::plan::PlanInputs;

const CHECKSUMS_FILE: &str = "SHA256SUMS";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub enum Format {
    /// The installed files, to be unpacked anywhere
    Tar,
    /// Debian packages for the runtime, development and debug parts
    Deb,
    /// RPM packages for the same parts
    Rpm,
    // Last, so that it is checked against every file that the other formats' builds read.
    /// The project with its external sources
    Source,
}

impl Format {
    /// The formats with distribution-specific installation directories.
    pub const DISTRIBUTIONS: [Format; 2] = [Format::Deb, Format::Rpm];

    pub fn get_name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    /// Returns the distribution's default for each installation directory that the user has not
    /// set.
    pub fn get_default_directories(
        self,
        inputs: PlanInputs,
    ) -> Result<Vec<(&'static str, String)>> {
        let settings = &inputs.validated_settings.settings;
        let is_unset = |key| settings.get_origin(key) == Origin::Default;
        let libdir = match self {
            Format::Tar | Format::Source => return Ok(Vec::new()),
            Format::Deb => format!("lib/{}", Architecture::detect(inputs)?.multiarch),
            Format::Rpm => Architecture::detect(inputs)?.rpm_libdir.to_owned(),
        };
        if !is_unset(keys::PREFIX) && settings.get_directory(keys::PREFIX) != "/usr" {
            return Ok(Vec::new());
        }
        let defaults = [
            (keys::PREFIX, "/usr"),
            (keys::LIBDIR, &libdir),
            (keys::SYSCONFDIR, "/etc"),
            (keys::LOCALSTATEDIR, "/var"),
            (keys::SHAREDSTATEDIR, "/var/lib"),
            (keys::RUNSTATEDIR, "/run"),
        ];
        let unset_defaults = defaults.into_iter().filter(|(key, _)| is_unset(*key));
        Ok(unset_defaults.map(|(key, directory)| (key.name(), directory.to_owned())).collect())
    }
}

pub struct PackageWriter<'a> {
    metadata: PackageMetadata,
    output_dir: Utf8PathBuf,
    temp_dir: TempDirectory,
    names: Vec<String>,
    required_files: RequiredFiles,
    /// The sonames that packaged files load and that none of the packages provides.
    external_libraries: BTreeSet<String>,
    gantry_outputs: &'a GantryOutputs,
    events: &'a Events,
    interrupt: &'a Interrupt,
}

impl<'a> PackageWriter<'a> {
    /// Validates the requirements of `formats` before anything is built.
    pub fn new(
        project: BuiltProject,
        release: Release,
        formats: &[Format],
        output_dir: &Utf8Path,
        gantry_outputs: &'a GantryOutputs,
        events: &'a Events,
        interrupt: &'a Interrupt,
    ) -> Result<PackageWriter<'a>> {
        staging::check_output_directory(output_dir)?;
        let metadata = PackageMetadata::new(project.inputs, release)?;
        if formats.contains(&Format::Deb) {
            deb::get_maintainer(&metadata)?;
        }
        let is_binary = formats.iter().any(|format| *format != Format::Source);
        let mut required_files = RequiredFiles::from_plan(project);
        required_files.add_copied_files(
            metadata.license_files.iter().filter(|_| is_binary).map(|(_, entry)| entry),
        );
        if is_binary && metadata.release.is_release {
            tracked_files::check_tracked(project, &required_files, &metadata.release)?;
        }
        let settings = &project.inputs.validated_settings.settings;
        if is_binary && settings.get_optimization_level() == Some(0) {
            let warning = Diagnostic::warning("the packaged code is not optimised");
            events.emit_diagnostic(&warning.hint("add `--profile release`"));
        }

        Ok(PackageWriter {
            metadata,
            output_dir: output_dir.into(),
            temp_dir: staging::create_staging_directory(&settings.build_dir)?,
            names: Vec::new(),
            required_files,
            external_libraries: BTreeSet::new(),
            gantry_outputs,
            events,
            interrupt,
        })
    }

    /// Records the files that a build for the packages read.
    pub fn record_read_files(&mut self, read_files: &[Utf8PathBuf]) {
        self.required_files.add_read_files(read_files);
    }

    /// `strip` applies to the tarball. Distribution packages always have separate debug files.
    pub fn add_format(
        &mut self,
        format: Format,
        built_project: BuiltProject,
        strip: StripMode,
    ) -> Result<()> {
        let system_options = FixupOptions {
            strip: StripMode::Split,
            uses_system_debug_dir: true,
            is_default_search_dir: is_system_libdir,
            root: None,
        };
        let names = match format {
            Format::Source => vec![source::write_tarball(self, built_project)?],
            Format::Tar => {
                let options = FixupOptions {
                    strip,
                    uses_system_debug_dir: false,
                    is_default_search_dir: |_| false,
                    root: None,
                };
                let fixed_up_tree =
                    self.prepare_tree(built_project, PrefixMode::Relocatable, options)?;
                tarball::write_binary(self, built_project, &fixed_up_tree.tree)?
            }
            Format::Deb => {
                let fixed_up_tree =
                    self.prepare_tree(built_project, PrefixMode::Fixed, system_options)?;
                deb::write_packages(self, built_project, &fixed_up_tree.tree)?
            }
            Format::Rpm => {
                let fixed_up_tree =
                    self.prepare_tree(built_project, PrefixMode::Fixed, system_options)?;
                rpm::write_packages(self, built_project, &fixed_up_tree.tree)?
            }
        };
        self.names.extend(names);
        Ok(())
    }

    /// Adds the SBOM and the checksums, and returns every file's path.
    pub fn publish_packages(mut self, project: BuiltProject) -> Result<Vec<Utf8PathBuf>> {
        let compute_digest = |name: &String| {
            let path = self.temp_dir.path.join(name);
            Ok((
                name.clone(),
                File::open(&path).and_then(Digest::from_reader).io_context("read", &path)?,
            ))
        };
        let mut digests = parallel::map(&self.names, 1, compute_digest)
            .into_iter()
            .collect::<Result<Vec<_>>>()?;
        let sbom_text = sbom::format_sbom(&self, project, &digests)?;
        let name = format!("{}.cdx.json", self.metadata.format_binary_stem());
        digests.push((name.clone(), Digest::from_bytes(&sbom_text)));
        digests.sort();
        let checksums: String =
            digests.iter().map(|(name, digest)| format!("{digest}  {name}\n")).collect();
        for (name, text) in [(name, sbom_text), (CHECKSUMS_FILE.to_owned(), checksums)] {
            let name = self.write_staged_file(name, |writer| writer.write_all(text.as_bytes()))?;
            self.names.push(name);
        }
        staging::publish_files(&self.names, &self.temp_dir.path, &self.output_dir, self.interrupt)
    }

    fn prepare_tree(
        &mut self,
        built_project: BuiltProject,
        prefix: PrefixMode,
        options: FixupOptions,
    ) -> Result<FixedUpTree> {
        let fixed_up_tree = self.events.record_span("stage", "list the files", || {
            fix_up_tree(built_project, select_files(built_project, prefix)?, options)
        })?;
        let to_error =
            |warning: &Diagnostic| Diagnostic { severity: Severity::Error, ..warning.clone() };
        Error::reject_all(fixed_up_tree.leak_warnings.iter().map(to_error).collect())?;
        if fixed_up_tree.tree.0.is_empty() {
            let hint = "set `install = true` on targets, and list other files in `[[install]]`";
            return Err(Diagnostic::error("there is nothing to package").hint(hint).into());
        }
        self.required_files.add_copied_files(fixed_up_tree.tree.0.values());
        if self.metadata.release.is_release {
            tracked_files::check_tracked(
                built_project,
                &self.required_files,
                &self.metadata.release,
            )?;
        }
        let elf_files = || fixed_up_tree.tree.list_elf_files().map(|(.., elf)| elf);
        let provided_sonames: BTreeSet<_> =
            elf_files().filter_map(|elf| elf.soname.as_ref()).collect();
        let loaded_sonames = elf_files().flat_map(|elf| &elf.needed).map(|(soname, _)| soname);
        self.external_libraries
            .extend(loaded_sonames.filter(|soname| !provided_sonames.contains(soname)).cloned());
        Ok(fixed_up_tree)
    }

    /// Writes a file in the staging directory, and returns its name.
    fn write_staged_file(
        &self,
        name: String,
        write: impl FnOnce(&mut BufWriter<InterruptibleFile>) -> io::Result<()>,
    ) -> Result<String> {
        let file = InterruptibleFile::create(&self.temp_dir.path.join(&name), self.interrupt);
        let mut writer = BufWriter::with_capacity(1 << 17, file.io_context("write", &name)?);
        self.events
            .record_span("stage", &name, || write(&mut writer).and_then(|()| writer.flush()))
            .io_context("write", &name)?;
        Ok(name)
    }
}

/// Returns a function that adds `path` to an I/O error's message.
fn with_path_context(path: &Utf8Path) -> impl Fn(io::Error) -> io::Error {
    move |error| io::Error::new(error.kind(), format!("`{path}`: {error}"))
}
