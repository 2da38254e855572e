//! The documentation files that Debian policy requires in every package, and compressed manual
//! pages.

use std::collections::BTreeSet;

use camino::{Utf8Path, Utf8PathBuf};
use gantry_config::manifest::packaging::Part;
use gantry_config::settings::keys;
use gantry_diagnostics::diagnostic::{IoContext, Result};
use gantry_diagnostics::origin::Origin;

use super::{PackageSet, get_maintainer};
use crate::dist::date::Date;
use crate::dist::gzip;
use crate::elf::ElfInfo;
use crate::tree::{Content, Entry};
use crate::{BuiltProject, Tree, collapse_whitespace};

/// Licenses in `/usr/share/common-licenses`, which a copyright file must reference instead of
/// quoting: the file name, the SPDX identifier prefix, and the title of the text.
const COMMON_LICENSES: [(&str, &str, &str); 8] = [
    ("Apache-2.0", "Apache-2.0", "apache license version 2.0"),
    ("GPL-2", "GPL-2", "gnu general public license version 2"),
    ("GPL-3", "GPL-3", "gnu general public license version 3"),
    ("LGPL-2", "LGPL-2.0", "gnu library general public license version 2"),
    ("LGPL-2.1", "LGPL-2.1", "gnu lesser general public license version 2.1"),
    ("LGPL-3", "LGPL-3", "gnu lesser general public license version 3"),
    ("GFDL-1.2", "GFDL-1.2", "gnu free documentation license version 1.2"),
    ("GFDL-1.3", "GFDL-1.3", "gnu free documentation license version 1.3"),
];

/// Adds the changelog, copyright file and lintian overrides to the package of `part`.
pub fn add_documents(package_set: &PackageSet, part: Part, files: &mut Tree) -> Result<()> {
    let (metadata, name) = (&package_set.dist.metadata, package_set.get_package_name(part));
    let dir = Utf8Path::new("/usr/share/doc").join(&name);
    if part == Part::Debug {
        let link = Content::Link(package_set.get_package_name(package_set.base_part).into());
        files.insert_if_absent(dir, Entry::new(link, part, &Origin::Default));
        return Ok(());
    }
    let overrides = format_lintian_overrides(files);
    if !overrides.is_empty() {
        files.insert_if_absent(
            Utf8Path::new("/usr/share/lintian/overrides").join(name),
            Entry::from_bytes(overrides, part),
        );
    }
    let changelog = format!(
        "{} ({}) unstable; urgency=medium\n\n  * Version {}.\n\n -- {}  {}\n",
        package_set.name,
        package_set.version,
        metadata.release.version,
        get_maintainer(metadata)?,
        Date::from_unix_time(metadata.release.time).to_rfc2822()
    );
    let changelog =
        gzip::compress_best(changelog.as_bytes()).io_context("compress", "the changelog")?;
    files.insert_if_absent(
        dir.join("changelog.Debian.gz"),
        Entry::from_bytes(changelog, Part::Runtime),
    );

    let mut text = format!("{}\n", metadata.name);
    if let Some(url) = &metadata.homepage {
        text += &format!("Source: {url}\n");
    }
    if let Some(license) = &metadata.license {
        text += &format!("License: {license}\n");
    }
    let is_declared = |spdx: &str| {
        metadata
            .license
            .iter()
            .flat_map(|expression| expression.split([' ', '(']))
            .any(|token| token.starts_with(spdx))
    };
    let mut common_licenses: BTreeSet<_> = COMMON_LICENSES
        .iter()
        .filter(|(_, spdx, _)| is_declared(spdx))
        .map(|(name, ..)| *name)
        .collect();
    for (path, entry) in &metadata.license_files {
        let bytes = entry.content.read().io_context("read", path)?;
        let license = String::from_utf8_lossy(&bytes);
        let normalized_text = collapse_whitespace(&license).to_lowercase();
        let matches: Vec<_> =
            COMMON_LICENSES.iter().filter(|(.., title)| normalized_text.contains(title)).collect();
        if matches.is_empty() {
            text += &format!("\n{path}:\n\n{}\n", license.trim_end().replace('\r', ""));
        } else {
            // The file may contain more than the common license, so it is included in full.
            text += &format!("\nSee also {}.\n", dir.join(path));
            files.insert_if_absent(dir.join(path), entry.clone());
            common_licenses.extend(matches.iter().map(|(name, ..)| *name));
        }
    }
    text.extend(common_licenses.iter().map(|name| {
        format!(
            "\nOn Debian systems, the {name} license is in /usr/share/common-licenses/{name}.\n"
        )
    }));
    files.insert_if_absent(dir.join("copyright"), Entry::from_bytes(text, Part::Runtime));
    Ok(())
}

/// Debian's linker omits libc from a library that calls no libc function, which Debian 12's lintian
/// reports as an error.
fn format_lintian_overrides(files: &Tree) -> String {
    let links_libc =
        |elf: &ElfInfo| elf.needed.iter().any(|(soname, _)| soname.starts_with("libc.so"));
    let libraries =
        files.list_elf_files().filter(|(.., elf)| elf.soname.is_some() && !links_libc(elf));
    let format_override = |path: &str| {
        format!("# It calls nothing in libc.\nlibrary-not-linked-against-libc [{path}]\n")
    };
    libraries.map(|(path, ..)| format_override(&path.as_str()[1..])).collect()
}

pub fn compress_manuals(built_project: BuiltProject, files: Tree) -> Result<Tree> {
    let is_manual = |path: &Utf8Path| {
        let is_info = path.starts_with(built_project.get_directory(keys::INFODIR))
            && path.as_str().contains(".info");
        (is_info || path.starts_with(built_project.get_directory(keys::MANDIR)))
            && path.extension() != Some("gz")
    };
    let add_gz_suffix = |path: &Utf8Path| Utf8PathBuf::from(format!("{path}.gz"));
    let mut compressed_files = Tree::default();
    for (path, mut entry) in files.0 {
        if !is_manual(&path) || entry.content == Content::Directory {
            compressed_files.add_entry(path, entry)?;
            continue;
        }
        entry.content = match &entry.content {
            Content::Link(target) => Content::Link(add_gz_suffix(target)),
            content => Content::Bytes(
                content
                    .read()
                    .and_then(|bytes| gzip::compress_best(&bytes))
                    .io_context("compress", &path)?,
            ),
        };
        compressed_files.add_entry(add_gz_suffix(&path), entry)?;
    }
    Ok(compressed_files)
}
