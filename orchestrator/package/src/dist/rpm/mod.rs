//! RPM packages, in version 4 of the format: one for each part that has files.

mod header;
mod payload;
mod relations;
mod tag;

use std::fs;
use std::io::Write;

use camino::Utf8Path;
use gantry_base::Digest;
use gantry_config::manifest::packaging::Part;
use gantry_config::settings::keys;
use gantry_diagnostics::diagnostic::{IoContext, Result};

use self::header::{Header, Value};
use self::payload::PayloadFile;
use self::relations::Relations;
use super::PackageWriter;
use super::package_set::PackageSet;
use crate::run_path::is_system_libdir;
use crate::tree::Entry;
use crate::{BuiltProject, Tree};

const SHA256: u32 = 8;
const LICENSE_DIR: &str = "/usr/share/licenses";

/// `%config(noreplace)`, `%doc` and `%license`.
const CONFIG_FLAGS: u32 = 1 | 16;
const DOCUMENT_FLAGS: u32 = 2;
const LICENSE_FLAGS: u32 = 128;

pub fn write_packages(
    dist: &PackageWriter,
    built_project: BuiltProject,
    tree: &Tree,
) -> Result<Vec<String>> {
    let keys = built_project.inputs.manifest.dist.rpm.as_ref();
    PackageSet::new((dist, built_project, tree), keys, ["-devel", "-debuginfo"])?
        .write_packages(write_part)
}

fn write_part(package_set: &PackageSet, part: Part) -> Result<String> {
    let (dist, time) = (package_set.dist, package_set.dist.metadata.release.time);
    let mut tree = package_set.tree.filter_by_part(|entry_part| entry_part == part);
    for (name, entry) in
        dist.metadata.license_files.iter().filter(|_| part == package_set.base_part)
    {
        tree.insert_if_absent(
            Utf8Path::new(LICENSE_DIR).join(&package_set.name).join(name),
            entry.clone(),
        );
    }
    let tree = tree.with_parent_directories(|directory| !is_system_directory(directory));
    let files = tree.0.iter().map(|(path, entry)| PayloadFile {
        path,
        entry,
        flags: get_file_flags(package_set.built_project, path, entry),
    });
    let mut files: Vec<PayloadFile> = files.collect();
    files.sort_by_key(|file| file.path.as_str());

    let label = format!("{}-{}", package_set.get_package_name(part), package_set.version);
    let mut payload_info = None;
    let name = dist.write_staged_file(format!("{label}.cpio"), |writer| {
        payload::write_payload(writer, &files, time).map(|result| payload_info = Some(result))
    })?;
    let (size, digests) =
        payload_info.map(|result| (result.size, result.digests)).unwrap_or_default();
    let path = dist.temp_dir.path.join(name);
    let digest = fs::File::open(&path).and_then(Digest::from_reader).io_context("read", &path)?;
    let archive = Entry::from_file(&path, part, &Default::default())?.content;

    let mut header = create_header(package_set, part, &tree)?;
    payload::add_file_tags(&mut header, &files, digests, time);
    header.set_value(tag::PAYLOAD_DIGEST, Value::StringArray(vec![digest.to_string()]));
    let header = header.encode(tag::IMMUTABLE);
    let mut signature = Header::default();
    signature.set_string(tag::HEADER_SHA256, Digest::from_bytes(&header).to_string());
    signature.set_int32(tag::SIGNED_SIZE, (header.len() as u64 + archive.size()) as u32);
    signature.set_int32(tag::PAYLOAD_SIZE, size);
    let mut signature = signature.encode(tag::SIGNATURES);
    signature.resize(signature.len().next_multiple_of(8), 0);
    dist.write_staged_file(format!("{label}.{}.rpm", package_set.architecture.rpm), |writer| {
        writer.write_all(&[encode_lead(&label), signature, header].concat())?;
        archive.copy_to(writer)
    })
}

fn get_file_flags(built_project: BuiltProject, path: &Utf8Path, entry: &Entry) -> u32 {
    let is_in_directory = |key| path.starts_with(built_project.get_directory(key));
    if !entry.is_file() {
        0
    } else if path.starts_with(LICENSE_DIR) {
        LICENSE_FLAGS
    } else if is_in_directory(keys::SYSCONFDIR) || path.starts_with("/etc") {
        CONFIG_FLAGS
    } else if [keys::MANDIR, keys::INFODIR, keys::DOCDIR].into_iter().any(is_in_directory) {
        DOCUMENT_FLAGS
    } else {
        0
    }
}

fn create_header(package_set: &PackageSet, part: Part, files: &Tree) -> Result<Header> {
    let metadata = &package_set.dist.metadata;
    let mut header = Header::default();
    let texts = [
        (tag::NAME, package_set.get_package_name(part)),
        (tag::VERSION, metadata.release.to_system_version()),
        (tag::RELEASE, metadata.revision.clone()),
        (tag::BUILD_HOST, "localhost".into()),
        (tag::LICENSE, metadata.license.clone().unwrap_or("Unspecified".into())),
        (tag::PACKAGER, metadata.maintainer.clone().unwrap_or_default().value),
        (tag::URL, metadata.homepage.clone().unwrap_or_default()),
        (tag::OS, "linux".into()),
        (tag::ARCH, package_set.architecture.rpm.into()),
        // Without this tag, RPM treats the file as a source package.
        (tag::SOURCE_RPM, format!("{}-{}.src.rpm", package_set.name, package_set.version)),
        (tag::PAYLOAD_FORMAT, "cpio".into()),
        (tag::PAYLOAD_COMPRESSOR, "gzip".into()),
        (tag::PAYLOAD_FLAGS, "6".into()),
        (tag::ENCODING, "utf-8".into()),
    ];
    texts
        .into_iter()
        .filter(|(_, text)| !text.is_empty())
        .for_each(|(tag, text)| header.set_string(tag, text));
    header.set_value(tag::LANGUAGES, Value::StringArray(vec!["C".into()]));
    header.set_value(tag::SUMMARY, Value::I18nString(metadata.format_summary(part)));
    header.set_value(tag::DESCRIPTION, Value::I18nString(metadata.format_details(part)));
    header.set_value(tag::GROUP, Value::I18nString("Unspecified".into()));
    header.set_int32(tag::BUILD_TIME, metadata.release.time);
    header.set_int32(tag::FILE_DIGEST_ALGORITHM, SHA256);
    header.set_int32(tag::PAYLOAD_DIGEST_ALGORITHM, SHA256);

    let mut provides = Relations::from_provided_files(files);
    provides.add_exact_version(package_set.get_package_name(part), &package_set.version);
    provides.add_to_header(&mut header, tag::PROVIDES);
    let mut requires = Relations::default();
    if part != package_set.base_part {
        requires.add_exact_version(
            package_set.get_package_name(package_set.base_part),
            &package_set.version,
        );
    }
    if package_set.should_find_dependencies() {
        requires.add_file_requirements(files);
    }
    for dependency in package_set.list_declared_dependencies(part)? {
        requires.add_declared(&dependency)?;
    }
    requires.add_features(&package_set.version);
    requires.add_to_header(&mut header, tag::REQUIRES);
    Ok(header)
}

/// Encodes the lead, the fixed-size start of the file. RPM reads only its magic number and
/// signature type.
fn encode_lead(label: &str) -> Vec<u8> {
    let mut lead = vec![0xed, 0xab, 0xee, 0xdb, 3, 0, 0, 0, 0, 1];
    lead.extend(label.bytes().take(65));
    lead.resize(76, 0);
    lead.extend([0, 1, 0, 5]);
    lead.resize(96, 0);
    lead
}

/// Whether `directory` belongs to the system or is shared by many packages. A package owns, and so
/// removes, only its other directories.
fn is_system_directory(directory: &Utf8Path) -> bool {
    const SHARED_DIRECTORIES: &str = "bin sbin lib libexec include etc opt srv run src var var/lib var/log var/cache var/run \
        share share/doc share/info share/licenses share/aclocal share/applications share/pkgconfig \
        share/cmake share/bash-completion share/bash-completion/completions lib/debug \
        lib/debug/.build-id lib/systemd lib/systemd/system lib/udev lib/udev/rules.d \
        etc/ld.so.conf.d etc/profile.d";
    let relative_path =
        ["/usr/local", "/usr", "/"].into_iter().find_map(|root| directory.strip_prefix(root).ok());
    let relative_path = relative_path.unwrap_or(directory);
    let is_in_libdir = directory.parent().is_some_and(is_system_libdir);
    relative_path == ""
        || SHARED_DIRECTORIES.split(' ').any(|shared| relative_path == shared)
        || ["share/man", "share/locale", "share/icons"]
            .iter()
            .any(|tree| relative_path.starts_with(tree))
        || is_system_libdir(directory)
        || is_in_libdir && matches!(directory.file_name(), Some("pkgconfig" | "cmake"))
}
