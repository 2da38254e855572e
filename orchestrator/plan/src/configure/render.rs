//! Renders the headers and files that the manifest declares.

use camino::{Utf8Component, Utf8Path, Utf8PathBuf};
use gantry_base::fs::STATE_DIR;
use gantry_config::manifest::{Condition, Declared, File, Header, Manifest, OPTIMIZATION_LEVEL};
use gantry_config::settings::SAVED_SETTINGS;
use gantry_diagnostics::diagnostic::{Diagnostic, Error, Result};
use gantry_diagnostics::origin::Located;
use gantry_probes::header::{self, Define, RenderedTemplate};
use memchr::memmem;
use rustc_hash::FxHashMap;

use super::config_values::{ConfigValues, GeneratedFile, format_macro_value};
use super::record::CONFIG_LOG;
use super::template::Template;
use crate::path_pattern::PathPattern;

/// The maximum total size of the generated files, in bytes.
const MAX_TOTAL_SIZE: usize = 128 << 20;
/// The maximum number of name comparisons in the search for typos.
const MAX_COMPARISONS: usize = 50_000;

/// A target or file that overrides the optimization level is compiled with `GANTRY_OPT_LEVEL`.
const OPT_LEVEL_OVERRIDE: &str = "
#ifdef GANTRY_OPT_LEVEL
#undef OPTIMIZATION_LEVEL
#if GANTRY_OPT_LEVEL >= 0
#define OPTIMIZATION_LEVEL GANTRY_OPT_LEVEL
#endif
#endif
";

/// Adds the files to `config_values`. A file that depends on an unresolved value is skipped.
pub fn render_files(
    manifest: &Manifest,
    config_values: &mut ConfigValues,
    build_dir: &Utf8Path,
) -> Result<()> {
    let mut renderer = Renderer {
        root: &manifest.root,
        config_values,
        templates: Vec::new(),
        warnings: Vec::new(),
        comparison_budget: MAX_COMPARISONS,
    };
    let mut files = Vec::new();
    let mut blocked_files = Vec::new();
    let mut total_size = 0;
    let mut add_file = |name: &Located<String>, result: Result<Option<GeneratedFile>>| match result
    {
        Ok(file) => {
            total_size += file.as_ref().map_or(0, |file| file.content.len());
            if total_size > MAX_TOTAL_SIZE {
                let message = format!("the generated files exceed {} MiB", MAX_TOTAL_SIZE >> 20);
                return Err(Diagnostic::error(message).with_origin(&name.origin).into());
            }
            files.extend(file.map(|file| (file, name.origin.clone())));
            Ok(())
        }
        Err(Error::Unresolved(cause)) => {
            blocked_files.push((cause, format!("`{}`", name.value)));
            Ok(())
        }
        Err(error) => Err(error),
    };
    for header in &manifest.headers {
        add_file(&header.name, renderer.render_header(header))?;
    }
    for file in &manifest.files {
        add_file(&file.name, renderer.render_file(file))?;
    }
    let mut origins_by_path = FxHashMap::default();
    for (file, origin) in &files {
        if let Some(first) = origins_by_path.insert(file.path.as_path(), origin) {
            return Err(Diagnostic::error(format!("`{}` is generated twice", file.path))
                .with_origin(first)
                .with_origin(origin)
                .into());
        }
    }
    for (path, origin) in files.iter().map(|(file, origin)| (&file.path, origin)) {
        if let Some((parent, first)) =
            path.ancestors().skip(1).find_map(|ancestor| origins_by_path.get_key_value(ancestor))
        {
            let error =
                Diagnostic::error(format!("`{parent}` would be both a file and a directory"));
            return Err(error.with_origin(first).with_origin(origin).into());
        }
    }
    let Renderer { templates, warnings, .. } = renderer;
    for source in
        templates.iter().chain(manifest.directories.iter().map(|directory| &directory.file))
    {
        let relative_path =
            manifest.root.join(source).strip_prefix(build_dir).map(Utf8Path::to_owned);
        if let Some(origin) = relative_path.ok().and_then(|path| origins_by_path.get(&*path)) {
            let error = Diagnostic::error(format!("this file would overwrite `{source}`"));
            return Err(error
                .with_origin(origin)
                .hint("build in another directory, with `-B`")
                .into());
        }
    }
    config_values.templates = templates;
    config_values.warnings.extend(warnings);
    config_values.blocked_dependents.extend(blocked_files);
    config_values.files = files.into_iter().map(|(file, _)| file).collect();
    Ok(())
}

struct Renderer<'a> {
    root: &'a Utf8Path,
    config_values: &'a ConfigValues,
    templates: Vec<Utf8PathBuf>,
    warnings: Vec<Diagnostic>,
    comparison_budget: usize,
}

impl<'a> Renderer<'a> {
    /// Returns `None` if a condition of `header` is false.
    fn render_header(&mut self, header: &'a Declared<Header>) -> Result<Option<GeneratedFile>> {
        if !Condition::evaluate_all(
            header.directory.when.iter().chain(&header.when),
            self.config_values,
        )? {
            return Ok(None);
        }
        let path = Utf8Path::new("include").join(validate_output_path(&header.name)?);
        let mut content = match &header.template {
            None => self.render_without_template(header)?.into_bytes(),
            Some(template) if header.only.is_empty() && header.prefix.is_none() => {
                let mut template = Template::read(
                    template,
                    &header.values,
                    &header.directory,
                    self.root,
                    self.config_values,
                )?;
                let rendered_template = template.render_header(header.format)?;
                self.finish_template(&template, rendered_template)
            }
            Some(template) => {
                return Err(Diagnostic::error(
                    "with a template, `only` and `prefix` are not supported",
                )
                .with_origin(&template.origin)
                .into());
            }
        };
        let name = format!("{}{OPTIMIZATION_LEVEL}", header.prefix.as_deref().unwrap_or(""));
        if memmem::find(&content, format!(" {name} ").as_bytes()).is_some() {
            content.extend(OPT_LEVEL_OVERRIDE.replace(OPTIMIZATION_LEVEL, &name).bytes());
        }
        Ok(Some(GeneratedFile { path, content, is_executable: false }))
    }

    /// Returns `None` if a condition of `file` is false.
    fn render_file(&mut self, file: &'a Declared<File>) -> Result<Option<GeneratedFile>> {
        if !Condition::evaluate_all(
            file.directory.when.iter().chain(&file.when),
            self.config_values,
        )? {
            return Ok(None);
        }
        let mut template = Template::read(
            &file.template,
            &file.values,
            &file.directory,
            self.root,
            self.config_values,
        )?;
        let rendered_template = template.render_file()?;
        let content = self.finish_template(&template, rendered_template);
        let is_executable = template.is_executable || file.executable;
        Ok(Some(GeneratedFile { path: validate_output_path(&file.name)?, content, is_executable }))
    }

    fn render_without_template(&self, header: &Declared<Header>) -> Result<String> {
        let parse_pattern = |pattern: &String| PathPattern::parse(pattern, &header.name.origin);
        let patterns = header.only.iter().map(parse_pattern).collect::<Result<Vec<_>>>()?;
        let prefix = header.prefix.as_deref().unwrap_or("");
        if !prefix.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') {
            return Err(Diagnostic::error(format!(
                "`{prefix}` cannot start the name of a C macro"
            ))
            .with_origin(&header.name.origin)
            .into());
        }
        let selected_macros = self.config_values.iter_macros().filter(|(name, _)| {
            patterns.is_empty() || patterns.iter().any(|pattern| pattern.matches(name))
        });
        let defines = selected_macros.map(|(name, config_value)| Define {
            name: format!("{prefix}{name}"),
            value: format_macro_value(&config_value.value),
            comment: config_value.help.clone(),
        });
        Ok(format!(
            "/* Written by Gantry. Change Gantry.toml, not this file. */\n\n{}",
            header::render_defines(&defines.collect::<Vec<_>>())
        ))
    }

    fn finish_template(
        &mut self,
        template: &Template<'_>,
        rendered_template: RenderedTemplate,
    ) -> Vec<u8> {
        self.warnings.extend(template.find_typos(&rendered_template, &mut self.comparison_budget));
        self.templates.push(template.name.clone());
        rendered_template.text
    }
}

fn validate_output_path(name: &Located<String>) -> Result<Utf8PathBuf> {
    let path = gantry_base::normalize_path(Utf8Path::new(&name.value));
    let is_normal = |component| matches!(component, Utf8Component::Normal(_));
    if path == "" || !path.components().all(is_normal) || path.starts_with(STATE_DIR) {
        return Err(Diagnostic::error(format!(
            "`{}` is not a file within the build directory",
            name.value
        ))
        .with_origin(&name.origin)
        .into());
    }
    if path == CONFIG_LOG || path == SAVED_SETTINGS {
        return Err(Diagnostic::error(format!("Gantry itself writes `{path}`"))
            .with_origin(&name.origin)
            .into());
    }
    Ok(path)
}
