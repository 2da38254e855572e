//! Lists the checks of a `[[probes]]` table, each with the name that receives its result.

use camino::Utf8Path;
use gantry_config::manifest::{List, ProbeTable, Text};
use gantry_diagnostics::diagnostic::{Diagnostic, Result};
use gantry_diagnostics::origin::{Located, Origin};
use gantry_probes::{Check, Place};

pub struct NamedCheck<'a> {
    pub name: Located<String>,
    pub subject: Subject<'a>,
}

pub enum Subject<'a> {
    Fixed(Check),
    /// A program or an expression, which may contain `${...}`.
    Code(fn(String) -> Check, &'a Text),
    Runs(&'a Text),
    Preprocesses(&'a Text),
    /// A path, and the predicate that it must satisfy.
    Exists(fn(&Utf8Path) -> bool, &'a Text),
    SupportedFlags(&'a List),
    SupportedLinkFlags(&'a List),
    Program(&'a List),
    Command(&'a List),
}

impl NamedCheck<'_> {
    pub fn defines_macro(&self) -> bool {
        matches!(
            self.subject,
            Subject::Fixed(_) | Subject::Code(..) | Subject::Runs(_) | Subject::Preprocesses(_)
        )
    }

    /// Returns the name of the check's secondary result, if it has one.
    pub fn get_secondary_name(&self) -> Option<String> {
        match self.subject {
            Subject::Fixed(Check::SearchLibraries { .. }) => Some("libraries"),
            Subject::Program(_) => Some("version"),
            _ => None,
        }
        .map(|suffix| format!("{}.{suffix}", self.name.value))
    }

    /// Lists the user's C source fragments, which may refer to the project's macros.
    pub fn list_source_fragments(&self) -> Vec<&str> {
        use Check::*;
        match &self.subject {
            Subject::Code(_, text) | Subject::Runs(text) | Subject::Preprocesses(text) => {
                text.iter_literal_parts().collect()
            }
            Subject::Fixed(
                Declaration(text) | Member(text) | Type(text) | SizeOf(text) | AlignOf(text),
            ) => {
                vec![text]
            }
            _ => Vec::new(),
        }
    }
}

pub fn list_checks<'a>(table: &'a ProbeTable, origin: &Origin) -> Result<Vec<NamedCheck<'a>>> {
    reject_unrelated_keys(table, origin)?;
    let mut subjects = list_subjects(table);
    match (&table.name, subjects.len()) {
        (_, 0) => Err(Diagnostic::error("this probe has no checks")
            .with_origin(origin)
            .hint("add a check, such as `headers`, `functions` or `compiles`")
            .into()),
        (Some(name), 1) => {
            Ok(vec![NamedCheck { name: name.clone(), subject: subjects.remove(0).value }])
        }
        (Some(name), count) => Err(Diagnostic::error(format!(
            "one `name` cannot identify {count} checks"
        ))
        .with_origin(&name.origin)
        .hint("use a separate `[[probes]]` table for each; the headers to include first are `includes`")
        .into()),
        (None, _) => subjects.into_iter().map(assign_default_name).collect(),
    }
}

fn assign_default_name(subject: Located<Subject<'_>>) -> Result<NamedCheck<'_>> {
    let name = if let Subject::Fixed(check) = &subject.value { check.macro_name() } else { None };
    let name = name.ok_or_else(|| {
        Diagnostic::error("this check needs a `name`, in a separate `[[probes]]` table")
            .with_origin(&subject.origin)
    })?;
    Ok(NamedCheck { name: Located::new(name, subject.origin), subject: subject.value })
}

fn list_subjects(table: &ProbeTable) -> Vec<Located<Subject<'_>>> {
    type CheckConstructor = fn(String) -> Check;
    let listed_checks: [(_, CheckConstructor); 12] = [
        (&table.headers, Check::Header),
        (&table.functions, Check::Function),
        (&table.declarations, Check::Declaration),
        (&table.members, Check::Member),
        (&table.types, Check::Type),
        (&table.sizeof, Check::SizeOf),
        (&table.alignof, Check::AlignOf),
        (&table.attributes, |text| Check::Attribute { text, place: Place::Function }),
        (&table.builtins, Check::Builtin),
        (&table.flags, Check::CompileFlag),
        (&table.link_flags, Check::LinkFlag),
        (&table.standards, Check::Standard),
    ];
    let code_checks: [(_, CheckConstructor); 5] = [
        (&table.prints, |program| Check::Prints { program, cross: None }),
        (&table.integer, Check::Integer),
        (&table.r#macro, Check::MacroValue),
        (&table.compiles, Check::Compiles),
        (&table.links, Check::Links),
    ];
    let mut subjects = Vec::new();
    let mut add_subject =
        |subject, origin: &Origin| subjects.push(Located::new(subject, origin.clone()));
    for (list, constructor) in listed_checks {
        list.iter().for_each(|item| {
            add_subject(Subject::Fixed(constructor(item.value.clone())), &item.origin)
        });
    }
    for library in &table.library {
        let (name, function) = (library.name.clone(), library.function.clone());
        add_subject(Subject::Fixed(Check::Library { name, function }), &library.origin);
    }
    if let Some(search) = &table.search_libraries {
        let (function, libraries) = (search.function.clone(), search.libraries.clone());
        add_subject(Subject::Fixed(Check::SearchLibraries { function, libraries }), &search.origin);
    }
    if let Some(Located { value: true, origin }) = &table.byte_order {
        add_subject(Subject::Fixed(Check::BigEndian), origin);
    }
    for (text, constructor) in code_checks {
        text.iter().for_each(|text| add_subject(Subject::Code(constructor, text), &text.origin));
    }
    table.runs.iter().for_each(|text| add_subject(Subject::Runs(text), &text.origin));
    table
        .preprocesses
        .iter()
        .for_each(|text| add_subject(Subject::Preprocesses(text), &text.origin));
    let paths = [
        (&table.file, Utf8Path::is_file as fn(&Utf8Path) -> bool),
        (&table.directory, Utf8Path::is_dir),
        (&table.path, Utf8Path::exists),
    ];
    for (text, predicate) in paths {
        text.iter().for_each(|text| add_subject(Subject::Exists(predicate, text), &text.origin));
    }
    let lists = [
        (&table.supported_flags, Subject::SupportedFlags as fn(_) -> _),
        (&table.supported_link_flags, Subject::SupportedLinkFlags),
        (&table.program, Subject::Program),
        (&table.command, Subject::Command),
    ];
    for (list, constructor) in lists {
        list.iter().for_each(|list| add_subject(constructor(&list.value), &list.origin));
    }
    subjects
}

/// Rejects keys of another kind of check, which would otherwise be silently ignored.
fn reject_unrelated_keys(table: &ProbeTable, origin: &Origin) -> Result<()> {
    let dependent_keys = [
        ("cross", table.cross.is_some(), "runs", table.runs.is_some()),
        ("version", table.version.is_some(), "program", table.program.is_some()),
        (
            "version-arguments",
            table.version_arguments.is_some(),
            "program",
            table.program.is_some(),
        ),
        ("finds", table.finds.is_some(), "preprocesses", table.preprocesses.is_some()),
        ("input", table.input.is_some(), "command", table.command.is_some()),
        ("capture", table.capture.is_some(), "command", table.command.is_some()),
        ("inputs", !table.inputs.is_empty(), "command", table.command.is_some()),
    ];
    for (key, is_present, required_key, has_required_key) in dependent_keys {
        if is_present && !has_required_key {
            let message = format!("`{key}` requires `{required_key}`");
            return Err(Diagnostic::error(message).with_origin(origin).into());
        }
    }
    Ok(())
}
