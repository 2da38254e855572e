//! Selects the macros, requirements, headers and files of an analysis that belong in the manifest.

use std::collections::BTreeSet;

use camino::Utf8Path;
use gantry_config::manifest::{OPTIMIZATION_LEVEL, is_feature_test};
use gantry_diagnostics::diagnostic::{Diagnostic, Result};

use super::analysis::{
    Analysis, BUILD_DIR, Failure, Macro, NOT_SPECIFIED, SOURCE_DIR, Template, UntranslatedCommand,
    VariableKind, YES,
};
use super::automake::{self, Makefiles, is_makefile};
use super::c_source;
use super::decision_diagram::{ALWAYS, Guard, NEVER, Variable};
use super::document::{DirectoryManifest, Item, Section};
use super::text::SymbolicText;

pub struct ManifestModel {
    pub name: String,
    pub version: String,
    pub homepage: Option<String>,
    /// `[headers]` and `[files]`.
    pub sections: Vec<Section>,
    /// The flag lists and conditionals for the makefiles of a project that does not use Automake.
    pub values: Vec<(String, Item)>,
    /// The script's definition of `OPTIMIZATION_LEVEL`, which Gantry's definition replaces.
    pub level_macro: Option<Macro>,
    /// The optimization level that the script selects by default.
    pub opt_level: Option<String>,
    pub makefiles: Option<Makefiles>,
}

impl ManifestModel {
    /// The root manifest is first.
    pub fn get_directory_manifests(&self) -> &[DirectoryManifest] {
        self.makefiles.as_ref().map_or(&[], |makefiles| &makefiles.manifests)
    }
}

/// Builds the model, and removes unused macros and uncertain failures from `analysis`.
pub fn build_manifest_model(analysis: &mut Analysis, root: &Utf8Path) -> Result<ManifestModel> {
    let (mut sections, mut template_macros) = (Vec::new(), BTreeSet::new());
    for header in analysis.headers.clone() {
        let text = read_template(analysis, root, &header)?;
        template_macros.extend(text.lines().filter_map(parse_macro_placeholder).map(String::from));
        let mut section = make_template_section("headers", &header);
        section.keys.push(("format".to_owned(), Item::Text("autoconf".into())));
        sections.push(section);
    }
    for file in analysis.files.clone().into_iter().filter(|file| !is_makefile(root, file)) {
        let text = read_template(analysis, root, &file)?;
        let names: BTreeSet<_> =
            text.split('@').filter(|name| super::shell::is_name(name)).collect();
        let values = names.into_iter().filter_map(|name| {
            Some((name.to_owned(), Item::Value(get_substitution(analysis, &file, name)?)))
        });
        let path = ["files", &file.output, "values"].map(String::from).to_vec();
        let values = Section { path, care_set: file.guard, keys: values.collect() };
        sections.push(make_template_section("files", &file));
        if !values.keys.is_empty() {
            sections.push(values);
        }
    }
    let level_macro = analysis.macros.shift_remove(OPTIMIZATION_LEVEL);
    retain_used_macros(analysis, &template_macros);
    retain_certain_failures(analysis);
    let opt_level = find_default_opt_level(analysis, level_macro.as_ref());
    let makefiles = automake::translate_makefiles(analysis, root, opt_level.as_deref())?;
    let values = if makefiles.is_none() { collect_target_values(analysis) } else { Vec::new() };
    let get_constant =
        |name: &str| analysis.outputs.get(name)?.to_constant().filter(|value| !value.is_empty());
    let name = ["PACKAGE_TARNAME", "PACKAGE", "PACKAGE_NAME"].into_iter().find_map(get_constant);
    Ok(ManifestModel {
        name: name.or(root.file_name().map(String::from)).unwrap_or("project".into()),
        version: ["PACKAGE_VERSION", "VERSION"]
            .into_iter()
            .find_map(get_constant)
            .unwrap_or("0".into()),
        homepage: get_constant("PACKAGE_URL"),
        sections,
        values,
        level_macro,
        opt_level,
        makefiles,
    })
}

fn find_default_opt_level(analysis: &Analysis, level_macro: Option<&Macro>) -> Option<String> {
    let diagram = &analysis.diagram;
    let mut default_options = ALWAYS;
    for (index, info) in analysis.variables.iter().enumerate() {
        if matches!(info.kind, VariableKind::Option(_) | VariableKind::UserFlags(_)) {
            // `NOT_SPECIFIED` is choice 0, which for user flags is the empty string.
            default_options = diagram
                .and(default_options, diagram.make_literal(Variable(index as u32), NOT_SPECIFIED));
        }
    }
    let macro_level = level_macro.and_then(|definition| {
        definition
            .value
            .simplify_under(diagram, diagram.and(default_options, definition.defined))
            .to_constant()
    });
    let find_in_cflags = || {
        let flags = analysis
            .outputs
            .get("CFLAGS")?
            .simplify_under(diagram, default_options)
            .split_fields(diagram)?;
        let mut unconditional_flags = flags.into_iter().rev().filter(|(guard, _)| *guard == ALWAYS);
        unconditional_flags.find_map(|(_, flag)| flag.strip_prefix("-O").map(String::from))
    };
    let level = macro_level
        .or_else(find_in_cflags)
        .filter(|level| matches!(&**level, "0" | "1" | "2" | "3" | "s"));
    level.or(analysis.uses_default_optimization.then(|| "2".to_owned()))
}

fn make_template_section(table: &str, template: &Template) -> Section {
    let keys = vec![
        ("when", Item::When(template.guard)),
        ("template", Item::Text(template.inputs[0].as_str().into())),
        ("executable", Item::Switch(if template.is_executable { ALWAYS } else { NEVER })),
    ];
    Section::new(&[table, &template.output], template.guard, keys)
}

fn collect_target_values(analysis: &mut Analysis) -> Vec<(String, Item)> {
    let mut values = Vec::new();
    for (name, value) in analysis.outputs.clone() {
        let is_flags = ["CFLAGS", "CXXFLAGS", "CPPFLAGS", "LDFLAGS", "LIBS"]
            .iter()
            .any(|suffix| name.ends_with(suffix));
        let value = value.map_strings(|segment| {
            let directory_variables = [
                ("abs_top_srcdir", SOURCE_DIR),
                ("top_srcdir", SOURCE_DIR),
                ("abs_top_builddir", BUILD_DIR),
                ("top_builddir", BUILD_DIR),
            ];
            directory_variables.iter().fold(segment.to_owned(), |segment, (name, dir)| {
                segment.replace(&format!("${{{name}}}"), dir).replace(&format!("$({name})"), dir)
            })
        });
        // Values with make references or shell quoting cannot be translated.
        if is_flags && !value.concat_segments().contains(['$', '`', '"', '\'', '\\']) {
            values.push((name, Item::List(analysis.split_arguments(&value, 0))));
        }
    }
    let is_automake_internal =
        |name: &str| name.starts_with("am__") || matches!(name, "AMDEP" | "MAINTAINER_MODE");
    let project_conditionals =
        analysis.conditionals.iter().filter(|(name, _)| !is_automake_internal(name));
    values.extend(project_conditionals.map(|(name, guard)| (name.clone(), Item::That(*guard))));
    values
}

fn read_template(analysis: &mut Analysis, root: &Utf8Path, template: &Template) -> Result<String> {
    if template.inputs.len() > 1 {
        let description = format!(
            "the concatenation of `{}` into `{}`",
            template.inputs.join("` and `"),
            template.output
        );
        let cause = analysis.add_variable(VariableKind::Unknown { description, is_text: false }, 0);
        analysis.untranslated_commands.push(UntranslatedCommand {
            guard: template.guard,
            cause,
            may_define: false,
        });
    }
    let input = &template.inputs[0];
    match std::fs::read(root.join(input)) {
        Ok(bytes) => Ok(String::from_utf8_lossy(&bytes).into_owned()),
        // A release may omit a conditional template, such as one for another platform.
        Err(_) if template.guard != ALWAYS => Ok(String::new()),
        Err(error) => {
            Err(Diagnostic::error(format!("cannot read the template `{input}`: {error}"))
                .hint("run `autoreconf --install`, which also generates `config.h.in`")
                .into())
        }
    }
}

/// Returns the macro name in an `#undef` or `#define` line of `config.h.in`.
fn parse_macro_placeholder(line: &str) -> Option<&str> {
    c_source::find_identifiers(
        c_source::parse_directive(line, "undef").or(c_source::parse_directive(line, "define"))?,
    )
    .next()
}

/// Returns the text that `config.status` substitutes for `@name@`. Returns `None` if `name` is
/// undefined or is the Gantry setting of the same name.
fn get_substitution(analysis: &Analysis, file: &Template, name: &str) -> Option<SymbolicText> {
    let parent = Utf8Path::new(&file.output).parent().filter(|parent| *parent != "");
    let subdirectory = parent.map_or(String::new(), |parent| format!("/{parent}"));
    let join_subdirectory = |root: &str| format!("{root}{subdirectory}").as_str().into();
    let make_comment_prefix =
        |guard: Guard| SymbolicText::with_guard(analysis.diagram.not(guard), "#");
    let get_conditional = |suffix| analysis.conditionals.get(name.strip_suffix(suffix)?).copied();
    Some(match (name, get_conditional("_TRUE"), get_conditional("_FALSE")) {
        (_, Some(guard), _) => make_comment_prefix(guard),
        (_, _, Some(guard)) => make_comment_prefix(analysis.diagram.not(guard)),
        ("configure_input", ..) => {
            format!("{}.  Generated from {} by Gantry.", file.output, file.inputs[0])
                .as_str()
                .into()
        }
        ("srcdir" | "abs_srcdir", ..) => join_subdirectory(SOURCE_DIR),
        ("top_srcdir" | "abs_top_srcdir", ..) => SOURCE_DIR.into(),
        ("builddir", ..) => ".".into(),
        ("abs_builddir", ..) => join_subdirectory(BUILD_DIR),
        ("top_builddir" | "abs_top_builddir", ..) => BUILD_DIR.into(),
        _ => {
            let value = analysis.outputs.get(name)?;
            let symbol = value.to_unconditional().as_deref().and_then(super::text::parse_symbol);
            if let Some(symbol) = symbol
                && let VariableKind::BuiltinSetting(setting) = analysis.get_kind(symbol)
                && *setting == name
            {
                return None;
            }
            value.clone()
        }
    })
}

fn retain_used_macros(analysis: &mut Analysis, template_macros: &BTreeSet<String>) {
    let function_like_macros: Vec<_> =
        analysis.macros.extract_if(.., |name, _| name.contains('(')).collect();
    for (signature, definition) in function_like_macros {
        let description = format!("the macro with parameters `{signature}`");
        let value = analysis
            .add_variable(VariableKind::Unknown { description, is_text: true }, definition.line)
            .into();
        let name = signature.split('(').next().unwrap_or("").to_owned();
        analysis.macros.insert(name, Macro { value, history: Vec::new(), ..definition });
    }
    let commands = analysis.untranslated_commands.iter().filter(|command| command.may_define);
    let maybe_defined = analysis.diagram.or_all(commands.map(|command| {
        analysis.diagram.and(command.guard, analysis.diagram.make_literal(command.cause, YES))
    }));
    for name in
        template_macros.iter().filter(|name| maybe_defined != NEVER && *name != OPTIMIZATION_LEVEL)
    {
        let definition = analysis.macros.entry(name.clone()).or_default();
        definition.value = SymbolicText::if_then_else(
            &analysis.diagram,
            definition.defined,
            &definition.value,
            &"1".into(),
        );
        definition.defined = analysis.diagram.or(definition.defined, maybe_defined);
    }
    let mut programs = String::new();
    for info in &analysis.variables {
        if let VariableKind::Probe(probe) = &info.kind {
            programs.extend([probe.check.get_subject().concat_segments().as_str(), " "]);
        }
    }
    let probe_identifiers: BTreeSet<_> = c_source::find_identifiers(&programs).collect();
    let has_header = !analysis.headers.is_empty();
    analysis.macros.retain(|name, _| {
        !has_header
            || template_macros.contains(name)
            || is_feature_test(name)
            || probe_identifiers.contains(name.as_str())
    });
}

/// Restricts each failure to the cases in which it occurs regardless of the unknown values.
fn retain_certain_failures(analysis: &mut Analysis) {
    let mut retained_failures: Vec<Failure> = Vec::new();
    for mut failure in std::mem::take(&mut analysis.failures) {
        failure.guard = quantify_unknowns(analysis, failure.guard, &mut Default::default());
        let is_automake_internal =
            failure.message.concat_segments().contains("Usually this means the macro was only");
        let is_covered = retained_failures.iter().any(|retained_failure| {
            analysis.diagram.implies(failure.guard, retained_failure.guard)
        });
        if failure.guard != NEVER && !is_automake_internal && !is_covered {
            retained_failures.push(failure);
        }
    }
    analysis.failures = retained_failures;
}

/// Returns the condition under which `guard` is true for every value of the unknown variables.
fn quantify_unknowns(
    analysis: &Analysis,
    guard: Guard,
    cache: &mut rustc_hash::FxHashMap<Guard, Guard>,
) -> Guard {
    let diagram = &analysis.diagram;
    let Some(node) = diagram.get_node(guard) else { return guard };
    if let Some(result) = cache.get(&guard) {
        return *result;
    }
    let cases: Vec<_> = node
        .cases
        .iter()
        .map(|(choice, child)| (*choice, quantify_unknowns(analysis, *child, cache)))
        .collect();
    let otherwise = quantify_unknowns(analysis, node.otherwise, cache);
    let result = if analysis.is_unknown(node.variable) {
        cases.iter().fold(otherwise, |conjunction, (_, child)| diagram.and(conjunction, *child))
    } else {
        diagram.make_node(node.variable, cases, otherwise)
    };
    cache.insert(guard, result);
    result
}
