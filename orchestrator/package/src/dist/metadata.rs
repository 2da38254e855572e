//! The validated project metadata that all package formats share.

use camino::Utf8PathBuf;
use gantry_config::manifest::packaging::Part;
use gantry_config::manifest::{Scope, sanitize_name};
use gantry_diagnostics::diagnostic::{Diagnostic, Result};
use gantry_diagnostics::origin::{Located, Origin};
use gantry_plan::plan::{PlanInputs, glob};

use super::Release;
use crate::collapse_whitespace;
use crate::tree::Entry;

const LICENSE_FILES: [&str; 4] = ["LICENSE*", "LICENCE*", "COPYING*", "NOTICE*"];

pub struct PackageMetadata {
    pub release: Release,
    /// Sanitized for use in a file name.
    pub name: String,
    triple: String,
    pub revision: String,
    /// One line.
    summary: String,
    /// The description after its first line.
    details: String,
    /// One line.
    pub license: Option<String>,
    /// A valid URL.
    pub homepage: Option<String>,
    pub maintainer: Option<Located<String>>,
    /// Keyed by path relative to the project.
    pub license_files: Vec<(Utf8PathBuf, Entry)>,
}

impl PackageMetadata {
    pub fn new(inputs: PlanInputs, release: Release) -> Result<PackageMetadata> {
        let (project, dist) = (&inputs.manifest.project, &inputs.manifest.dist);
        let revision = dist.revision.clone().unwrap_or(Located::new("1".into(), Origin::Default));
        let is_allowed =
            |character: char| character.is_ascii_alphanumeric() || ".+~".contains(character);
        if revision.is_empty() || !revision.chars().all(is_allowed) {
            let error =
                Diagnostic::error("`revision` must consist of letters, digits, `.`, `+` and `~`");
            return Err(error.with_origin(&revision.origin).into());
        }
        let description =
            project.description.as_deref().map(str::trim).filter(|text| !text.is_empty());
        let description = description.unwrap_or_default();
        let (summary, details) = description.split_once(['\n', '\r']).unwrap_or((description, ""));
        let normalize_field = |text: &Option<String>| {
            text.as_deref().map(collapse_whitespace).filter(|text| !text.is_empty())
        };
        Ok(PackageMetadata {
            release,
            name: project.to_file_name(),
            triple: sanitize_name(
                &inputs.config_values.get_value("host.triple", &Origin::Default)?.to_string(),
            ),
            revision: revision.value,
            summary: Some(collapse_whitespace(summary))
                .filter(|text| !text.is_empty())
                .unwrap_or(format!("files of the {} project", project.to_file_name())),
            details: details.trim().lines().map(collapse_whitespace).collect::<Vec<_>>().join("\n"),
            license: normalize_field(&project.license),
            homepage: normalize_field(&project.homepage).map(|url| encode_url(&url)),
            maintainer: dist
                .maintainer
                .clone()
                .map(|maintainer| maintainer.map(|text| collapse_whitespace(&text))),
            license_files: find_license_files(inputs)?,
        })
    }

    pub fn format_source_stem(&self) -> String {
        format!("{}-{}", self.name, self.release.version)
    }

    pub fn format_binary_stem(&self) -> String {
        format!("{}-{}", self.format_source_stem(), self.triple)
    }

    /// Formats the long description of the package for `part`.
    pub fn format_details(&self, part: Part) -> String {
        let contents = match part {
            Part::Runtime => "the programs, libraries and data",
            Part::Development => "the headers and other files for building with it",
            Part::Debug => "its debug symbols",
        };
        let text =
            format!("{}\n\nThis package of {} contains {contents}.", self.details, self.name);
        text.trim_start().to_owned()
    }

    pub fn format_summary(&self, part: Part) -> String {
        let suffix = match part {
            Part::Runtime => "",
            Part::Development => " (development files)",
            Part::Debug => " (debug symbols)",
        };
        format!("{}{suffix}", self.summary)
    }
}

pub fn encode_url(url: &str) -> String {
    let fragment = url.find('#');
    let is_escape = |index: usize| {
        url.as_bytes()
            .get(index + 1..index + 3)
            .is_some_and(|digits| digits.iter().all(u8::is_ascii_hexdigit))
    };
    let encode_byte = |(index, byte): (usize, u8)| {
        let is_literal = byte.is_ascii_alphanumeric()
            || b"-._~:/?@!$&'()*+,;=".contains(&byte)
            || Some(index) == fragment
            || byte == b'%' && is_escape(index);
        if is_literal { char::from(byte).to_string() } else { format!("%{byte:02X}") }
    };
    url.bytes().enumerate().map(encode_byte).collect()
}

fn find_license_files(inputs: PlanInputs) -> Result<Vec<(Utf8PathBuf, Entry)>> {
    let (root, explicit_patterns) = (&inputs.manifest.root, &inputs.manifest.dist.license_files);
    let patterns = match explicit_patterns {
        Some(list) => list.resolve(inputs.config_values)?,
        None => {
            LICENSE_FILES.map(|pattern| Located::new(pattern.to_owned(), Origin::Default)).into()
        }
    };
    let mut files = Vec::new();
    for pattern in patterns {
        gantry_plan::plan::check_output_name(&pattern, &pattern.origin)?;
        let matches = glob::expand_pattern(root, "".into(), &pattern, &pattern.origin)?;
        if matches.is_empty() && explicit_patterns.is_some() {
            let error = Diagnostic::error(format!("no file matches `{}`", pattern.value));
            return Err(error.with_origin(&pattern.origin).into());
        }
        for name in matches {
            let entry = Entry::from_file(&root.join(&name), Part::Runtime, &pattern.origin)?;
            files.push((name, Entry { mode: 0o644, ..entry }));
        }
    }
    Ok(files)
}
