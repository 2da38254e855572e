//! Debian packages: one for each part that has files.

mod control;
mod depends;
mod documents;

use std::io::{self, Write};

use gantry_base::parallel;
use gantry_config::manifest::packaging::Part;
use gantry_diagnostics::diagnostic::{Diagnostic, Result};

use self::control::ControlArchive;
use super::metadata::PackageMetadata;
use super::package_set::PackageSet;
use super::{PackageWriter, tarball};
use crate::tree::{Content, Entry};
use crate::{BuiltProject, Tree};

pub fn write_packages(
    dist: &PackageWriter,
    built_project: BuiltProject,
    tree: &Tree,
) -> Result<Vec<String>> {
    if let Some((path, entry)) = tree.0.iter().find(|(path, _)| path.as_str().contains('\n')) {
        let message = format!(
            "dpkg cannot install `{}`: the path contains a line break",
            path.as_str().escape_debug()
        );
        return Err(Diagnostic::error(message).with_origin(&entry.origin).into());
    }
    let keys = built_project.inputs.manifest.dist.deb.as_ref().map(|deb| &deb.package.0);
    let mut package_set = PackageSet::new((dist, built_project, tree), keys, ["-dev", "-dbgsym"])?;
    package_set.name = package_set.name.to_lowercase().replace('_', "-");
    // Debian requires a package name of at least two characters.
    if package_set.name.len() < 2 {
        package_set.name += "-pkg";
    }
    package_set.write_packages(write_part)
}

/// Returns the validated maintainer, a mandatory field of a Debian package.
pub fn get_maintainer(metadata: &PackageMetadata) -> Result<&str> {
    let hint = "write `maintainer = \"Name <name@example.org>\"` in `[dist]`";
    let Some(maintainer) = &metadata.maintainer else {
        return Err(Diagnostic::error("a `.deb` needs a maintainer").hint(hint).into());
    };
    let name_and_address = maintainer.strip_suffix('>').and_then(|rest| rest.rsplit_once(" <"));
    if !name_and_address.is_some_and(|(_, address)| address.contains('@') && !address.contains(' '))
    {
        let error = Diagnostic::error("`maintainer` is not in the format `Name <address>`");
        return Err(error.with_origin(&maintainer.origin).hint(hint).into());
    }
    Ok(maintainer)
}

fn write_part(package_set: &PackageSet, part: Part) -> Result<String> {
    let (dist, time) = (package_set.dist, package_set.dist.metadata.release.time);
    let mut files = documents::compress_manuals(
        package_set.built_project,
        package_set.tree.filter_by_part(|entry_part| entry_part == part),
    )?;
    documents::add_documents(package_set, part, &mut files)?;
    let is_library = |entry: &&mut Entry| entry.elf.iter().any(|elf| elf.soname.is_some());
    files.0.values_mut().filter(is_library).for_each(|entry| entry.mode = 0o644);
    let stem = format!(
        "{}_{}_{}",
        package_set.get_package_name(part),
        package_set.version,
        package_set.architecture.deb
    );
    // Finding the dependencies takes about as long as compressing.
    let (control, data) = std::thread::scope(|scope| {
        let control =
            scope.spawn(|| ControlArchive { package_set, part, files: &files }.create_members());
        let write =
            |writer: &mut _| tarball::write_tree(writer, files.clone(), "/".into(), ".", time);
        let data = dist.write_staged_file(format!("{stem}.data"), write);
        (parallel::unwrap_joined(control.join()), data)
    });
    let data = Entry::from_file(&dist.temp_dir.path.join(data?), part, &Default::default())?;
    let control = control?;
    dist.write_staged_file(format!("{stem}.deb"), |writer| {
        let mut control_tarball = Vec::new();
        tarball::write_tree(&mut control_tarball, control, "/".into(), ".", time)?;
        writer.write_all(b"!<arch>\n")?;
        append_member(writer, "debian-binary", &Content::Bytes(b"2.0\n".into()), time)?;
        append_member(writer, "control.tar.gz", &Content::Bytes(control_tarball), time)?;
        append_member(writer, "data.tar.gz", &data.content, time)
    })
}

/// Appends one member to an `ar` archive.
fn append_member(
    writer: &mut impl Write,
    name: &str,
    content: &Content,
    time: u32,
) -> io::Result<()> {
    let size = content.size();
    if size >= 10_000_000_000 {
        return Err(io::Error::other("a `.deb` must be smaller than 10 GB"));
    }
    writeln!(writer, "{name:16}{time:<12}0     0     100644  {size:<10}`")?;
    content.copy_to(writer)?;
    writer.write_all(&b"\n"[..(size % 2) as usize])
}
