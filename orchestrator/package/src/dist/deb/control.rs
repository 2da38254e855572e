//! The control files of a `.deb`.

use std::io;

use camino::Utf8Path;
use gantry_config::manifest::packaging::Part;
use gantry_config::manifest::sanitize_name;
use gantry_config::settings::keys;
use gantry_diagnostics::diagnostic::{IoContext, Result};
use md5::{Digest, Md5};

use super::{PackageSet, depends, get_maintainer};
use crate::Tree;
use crate::run_path::is_system_libdir;
use crate::tree::{Content, Entry};

pub struct ControlArchive<'a> {
    pub package_set: &'a PackageSet<'a>,
    pub part: Part,
    pub files: &'a Tree,
}

impl ControlArchive<'_> {
    pub fn create_members(&self) -> Result<Tree> {
        let is_in_system_dir = |path: &Utf8Path| path.parent().is_some_and(is_system_libdir);
        let libraries = self.files.list_elf_files().filter(|(path, ..)| is_in_system_dir(path));
        let sonames: Vec<_> = libraries.filter_map(|(.., elf)| elf.soname.as_deref()).collect();
        let files = self.files.0.iter().filter(|(_, entry)| entry.is_file());
        let config_files = files.filter(|(path, _)| {
            path.starts_with("/etc")
                || path.starts_with(self.package_set.built_project.get_directory(keys::SYSCONFDIR))
        });
        let members = [
            ("/control", self.format_control_file()?),
            ("/md5sums", self.format_checksums()?),
            ("/conffiles", config_files.map(|(path, _)| format!("{path}\n")).collect()),
            (
                "/shlibs",
                depends::format_shlibs(self.package_set, self.part, sonames.iter().copied()),
            ),
            (
                "/triggers",
                if sonames.is_empty() { "" } else { "activate-noawait ldconfig\n" }.into(),
            ),
        ];
        let non_empty_entries = members.into_iter().filter(|(_, text)| !text.is_empty());
        Ok(Tree(
            non_empty_entries
                .map(|(name, text)| (name.into(), Entry::from_bytes(text, self.part)))
                .collect(),
        ))
    }

    fn format_control_file(&self) -> Result<String> {
        let ControlArchive { package_set, part, files } = *self;
        let metadata = &package_set.dist.metadata;
        let explicit_section = package_set
            .built_project
            .inputs
            .manifest
            .dist
            .deb
            .as_ref()
            .and_then(|deb| deb.section.as_ref());
        let section = match part {
            Part::Runtime => explicit_section.map_or("misc".to_owned(), |section| {
                section.split('/').map(sanitize_name).collect::<Vec<_>>().join("/")
            }),
            Part::Development => "libdevel".to_owned(),
            Part::Debug => "debug".to_owned(),
        };
        let installed_size_kib: u64 =
            files.0.values().map(|entry| entry.content.size().div_ceil(1024).max(1)).sum();
        let stripped_files = package_set.tree.list_elf_files().filter(|_| part == Part::Debug);
        let build_ids: Vec<_> =
            stripped_files.filter_map(|(.., elf)| elf.build_id.as_deref()).collect();
        let description = format_continuation_lines(&metadata.format_details(part));
        let fields = [
            ("Package", package_set.get_package_name(part)),
            (
                "Source",
                if part == Part::Runtime { String::new() } else { package_set.name.clone() },
            ),
            ("Version", package_set.version.clone()),
            ("Auto-Built-Package", if part == Part::Debug { "debug-symbols" } else { "" }.into()),
            ("Architecture", package_set.architecture.deb.to_owned()),
            ("Maintainer", get_maintainer(metadata)?.to_owned()),
            ("Installed-Size", installed_size_kib.to_string()),
            ("Depends", depends::list_dependencies(package_set, part, files)?.join(", ")),
            ("Section", section),
            ("Priority", "optional".to_owned()),
            ("Homepage", metadata.homepage.clone().unwrap_or_default()),
            ("Description", metadata.format_summary(part) + &description),
            ("Build-Ids", build_ids.join(" ")),
        ];
        let non_empty_entries = fields.iter().filter(|(_, value)| !value.is_empty());
        Ok(non_empty_entries.map(|(name, value)| format!("{name}: {value}\n")).collect())
    }

    /// Formats `md5sums` for `dpkg --verify`, which supports no other digest.
    fn format_checksums(&self) -> Result<String> {
        let mut text = String::new();
        for (path, entry) in self.files.0.iter().filter(|(_, entry)| entry.is_file()) {
            let digest = compute_md5(&entry.content).io_context("read the file for", path)?;
            text.extend(digest.iter().map(|byte| format!("{byte:02x}")));
            text += &format!("  {}\n", &path.as_str()[1..]);
        }
        Ok(text)
    }
}

fn compute_md5(content: &Content) -> io::Result<[u8; 16]> {
    let mut hasher = Md5::new();
    content.for_each_chunk(|bytes| {
        hasher.update(bytes);
        Ok(())
    })?;
    Ok(hasher.finalize().into())
}

/// Formats the continuation lines of a field. Each starts with a space, so that `text` cannot start
/// a new field.
fn format_continuation_lines(text: &str) -> String {
    let mut lines: Vec<String> = Vec::new();
    for line in text.lines() {
        lines.push(if line.is_empty() { "." } else { "" }.into());
        for token in line.split(' ').filter(|token| !token.is_empty()) {
            match lines.last_mut() {
                // A leading dot is reserved. With a second space, the line is displayed verbatim.
                Some(last) if last.is_empty() => {
                    *last = if token.starts_with('.') { format!(" {token}") } else { token.into() }
                }
                Some(last) if last.len() + token.len() < 76 || token.starts_with('.') => {
                    *last += &format!(" {token}")
                }
                _ => lines.push(token.to_owned()),
            }
        }
    }
    lines.iter().map(|line| format!("\n {line}")).collect()
}
