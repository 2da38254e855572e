//! One of the two builds: a copy of the project, with a separate cache and environment.

use std::fs;
use std::os::unix::fs::symlink;
use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use gantry_base::process::{Process, ProcessRunner, Termination};
use gantry_config::settings::{SAVED_SETTINGS, Settings};
use gantry_config::vcs::get_source_date_epoch;
use gantry_diagnostics::diagnostic::{Diagnostic, Error, IoContext, Result};
use gantry_diagnostics::event::Events;
use gantry_engine::exec::Interrupt;
use gantry_plan::external_sources::copy_tree;
use rustix::fs::Mode;

pub struct Variation {
    pub name: &'static str,
    pub umask: u32,
    pub jobs: usize,
    pub time_zone: &'static str,
    pub locale: &'static str,
    pub copies_in_reverse_order: bool,
}

pub struct ProjectCopy<'a> {
    settings: &'a Settings,
    variation: &'a Variation,
    root: Utf8PathBuf,
    variation_dir: Utf8PathBuf,
    pub build_dir: Utf8PathBuf,
}

impl<'a> ProjectCopy<'a> {
    pub fn create(
        settings: &'a Settings,
        variation: &'a Variation,
        temp_dir: &Utf8Path,
    ) -> Result<ProjectCopy<'a>> {
        let variation_dir = temp_dir.join(variation.name);
        let root = mirror_ancestors(&settings.root, &variation_dir.join("disk"))?
            .join(format!("{}-copy", variation.name));
        copy_tree(&settings.root, &root, variation.copies_in_reverse_order)?;
        // A build directory inside the project keeps its relative path in the copy.
        let relative_path = settings.build_dir.strip_prefix(&settings.root);
        let build_dir = relative_path
            .map_or_else(|_| variation_dir.join("out"), |relative_path| root.join(relative_path));
        let shared_sources =
            settings.environment.get_cache_dir().map(|cache| cache.join("sources"));
        let links = [
            (Some(settings.root.join(".git")), root.join(".git")),
            (shared_sources, variation_dir.join("cache/sources")),
        ];
        for directory in [&build_dir, &variation_dir.join("cache")] {
            fs::create_dir_all(directory).io_context("create", directory)?;
        }
        for (original, link) in links {
            if let Some(original) = original.filter(|original| original.exists()) {
                symlink(original, &link).io_context("create", &link)?;
            }
        }
        let saved_settings = settings.build_dir.join(SAVED_SETTINGS);
        if saved_settings.exists() {
            fs::copy(&saved_settings, build_dir.join(SAVED_SETTINGS))
                .io_context("copy", saved_settings)?;
        }
        Ok(ProjectCopy { settings, variation, root, variation_dir, build_dir })
    }

    pub fn build(
        &self,
        arguments: &[String],
        interrupt: &Interrupt,
        events: &Events,
    ) -> Result<()> {
        let Variation { umask, jobs, time_zone, locale, .. } = *self.variation;
        let program = std::env::current_exe().io_context("find", "gantry")?;
        let mut command = self
            .settings
            .environment
            .create_command(&[&program.to_string_lossy(), "build"], &self.root);
        command.args(["-B", self.build_dir.as_str(), "-j", &jobs.to_string()]).args(arguments);
        command
            .arg("--set=cache=false")
            .env("GANTRY_CACHE_DIR", self.variation_dir.join("cache"))
            .env("TZ", time_zone)
            .env("LC_ALL", locale);
        // A compiler cache would return the objects of the first build to the second.
        command.env("CCACHE_DISABLE", "1").env("SCCACHE_RECACHE", "1");
        // If the project is a subdirectory of a repository, git cannot find the commit from the copy.
        let date = get_source_date_epoch(&self.settings.root, &self.settings.environment);
        command.envs(date.ok().flatten().map(|date| ("SOURCE_DATE_EPOCH", date.to_string())));
        let mut runner = ProcessRunner::default();
        runner.signals = Some(Arc::new(interrupt.clone()));
        let previous_umask = rustix::process::umask(Mode::from_raw_mode(umask));
        let output = runner.run(Process::new(command));
        rustix::process::umask(previous_umask);
        let output = output.io_context("run", "gantry")?;
        let stderr = String::from_utf8_lossy(&output.stderr);
        events.emit_detail(&stderr);
        match output.termination {
            _ if interrupt.is_raised() => Err(Error::Interrupted),
            Termination::Exited(0) => Ok(()),
            Termination::Exited(130) => Err(Error::Interrupted),
            _ => Err(Diagnostic::error("a copy of the project does not build")
                .note(stderr)
                .into_failure()),
        }
    }
}

/// Recreates the ancestors of `root` inside `mirror_root`, with symlinks to their other entries, so
/// that a path such as `../library` resolves identically from the copy. Returns the innermost one.
fn mirror_ancestors(root: &Utf8Path, mirror_root: &Utf8Path) -> Result<Utf8PathBuf> {
    let get_mirror_path =
        |directory: &Utf8Path| mirror_root.join(directory.as_str().trim_start_matches('/'));
    let parent = get_mirror_path(root.parent().unwrap_or(root));
    fs::create_dir_all(&parent).io_context("create", &parent)?;
    for directory in root.ancestors().skip(1) {
        for entry in directory.read_dir_utf8().into_iter().flatten().flatten() {
            let link = get_mirror_path(entry.path());
            if !link.exists() {
                symlink(entry.path(), &link).io_context("create", &link)?;
            }
        }
    }
    Ok(parent)
}
