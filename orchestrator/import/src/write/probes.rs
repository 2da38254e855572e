//! Emits `[[probes]]` and `[packages]`. Checks with the same context share a table.

use gantry_probes::to_macro_name;

use super::Writer;
use super::toml::{self, Keys, Table, Toml};
use super::visibility::is_system_header;
use crate::analysis::{Check, Probe, VariableKind};
use crate::c_source;
use crate::decision_diagram::{ALWAYS, Variable};
use crate::text::{self, SymbolicText};

/// A probe's keys, before probes are merged into tables.
pub struct ProbeEntry {
    variable: Variable,
    /// `name` and `help`. A probe that has either needs a separate table.
    unique_keys: Keys,
    /// The guard and context. Probes with equal values can share a table.
    shared_keys: Keys,
    check_keys: Keys,
}

/// Returns the manifest key of a check that can share a table, and its default macro name.
fn get_standard_check(check: &Check) -> Option<(&'static str, Option<String>)> {
    use gantry_probes::Check as ProbeCheck;
    let subject = check.get_subject().to_constant()?;
    let (key, probe_check) = match check {
        Check::Header(_) => ("headers", ProbeCheck::Header(subject)),
        Check::Function(_) => ("functions", ProbeCheck::Function(subject)),
        Check::Declaration(_) => ("declarations", ProbeCheck::Declaration(subject)),
        Check::Member(_) => ("members", ProbeCheck::Member(subject)),
        Check::Type(_) => ("types", ProbeCheck::Type(subject)),
        Check::SizeOf(_) => ("sizeof", ProbeCheck::SizeOf(subject)),
        Check::Library { name: Some(name), .. } => {
            ("library", ProbeCheck::Library { name: name.clone(), function: None })
        }
        _ => return None,
    };
    (!check.get_subject().concat_segments().contains(|character: char| !character.is_ascii()))
        .then(|| (key, probe_check.macro_name()))
}

/// Returns Autoconf's test program for a standard check whose subject is known only at configure
/// time.
fn make_test_program(check: &Check) -> Option<(&'static str, String)> {
    let wrap_in_main = |body: String| format!("int main (void)\n{{\n{body}\n  return 0;\n}}\n");
    Some(match check {
        Check::Header(name) => ("compiles", format!("#include <{name}>\n")),
        Check::Function(name) | Check::Library { function: name, .. } => {
            let declaration =
                format!("#ifdef __cplusplus\nextern \"C\"\n#endif\nchar {name} (void);\n");
            ("links", format!("{declaration}int main (void) {{ return {name} (); }}\n"))
        }
        Check::Declaration(name) => {
            ("compiles", wrap_in_main(format!("#ifndef {name}\n  (void) {name};\n#endif")))
        }
        Check::Member(path) => {
            let (aggregate, member) = path.split_once('.')?;
            (
                "compiles",
                wrap_in_main(format!(
                    "  static {aggregate} conftest_value;\n  (void) sizeof conftest_value.{member};"
                )),
            )
        }
        Check::Type(name) => (
            "compiles",
            wrap_in_main(format!(
                "  {name} *conftest_value = 0;\n  (void) sizeof *conftest_value;"
            )),
        ),
        Check::SizeOf(name) => ("integer", format!("sizeof ({name})")),
        _ => return None,
    })
}

/// Removes the blank lines that m4 expansion leaves in `program`.
fn collapse_blank_lines(program: &SymbolicText) -> SymbolicText {
    program.map_strings(|segment| {
        let mut output = String::new();
        for line in segment.split_inclusive('\n') {
            let is_blank = line.ends_with('\n') && line.trim().is_empty();
            if !(is_blank && output.ends_with('\n') && !output.ends_with("\\\n")) {
                output += line;
            }
        }
        output
    })
}

impl<'a> Writer<'a> {
    pub fn get_probe(&self, variable: Variable) -> Option<&'a Probe> {
        if let VariableKind::Probe(probe) = self.analysis.get_kind(variable) {
            Some(probe)
        } else {
            None
        }
    }

    pub fn choose_probe_name(&mut self, variable: Variable) -> String {
        if let Some(name) = self.variable_names.get(&variable) {
            return name.clone();
        }
        let Some(Probe { check, description, .. }) = self.get_probe(variable) else {
            return String::new();
        };
        if let Some((_, Some(default_name))) = get_standard_check(check)
            && self.names.try_reserve(&default_name)
        {
            return default_name;
        }
        let subject = check.get_subject().concat_segments();
        let hint = match check {
            _ if self.find_flag_group(variable).is_some() => "warning flags".to_owned(),
            Check::Program(name) => format!("program {name}"),
            Check::Package(modules) => format!("{} pc", modules.split(' ').next().unwrap_or("")),
            Check::Exists(kind, path) => format!("{kind} {path}"),
            Check::Command(tokens, _) => {
                format!("output of {}", tokens[..tokens.len().min(2)].join(" "))
            }
            Check::BigEndian => "big endian".to_owned(),
            Check::SizeOf(_) | Check::Integer(_) => format!("value of {subject}"),
            _ if check.get_program().is_none() => format!("have {subject}"),
            _ => description.clone().unwrap_or("check".to_owned()),
        };
        let stop_words =
            ["whether", "if", "for", "the", "a", "an", "is", "to", "be", "can", "that"];
        let tokens: Vec<_> =
            c_source::find_identifiers(&hint).filter(|token| !stop_words.contains(token)).collect();
        self.names.reserve_unique(&tokens.join(" ").to_lowercase())
    }

    /// Emits every referenced probe, including those that other probes reference.
    pub fn emit_pending_probes(&mut self) {
        while let Some(variable) = self.pending_probes.pop() {
            let Some(original_probe) = self.get_probe(variable) else { continue };
            let probe = self.find_flag_group(variable).map_or(original_probe, |group| &group.probe);
            let name = self.declare_variable(variable);
            let mut shared_keys = self.make_when_key(probe.guard, ALWAYS);
            if let Check::Package(modules) = &probe.check {
                let define = self.names.reserve_unique(&format!("HAVE_{}", to_macro_name(&name)));
                shared_keys.extend(toml::make_keys([
                    ("pkg-config", split_package_list(modules)),
                    ("define", toml::make_string(define)),
                ]));
                self.packages.push((
                    variable,
                    Table {
                        header: toml::format_header(&["packages", &name], false),
                        keys: shared_keys,
                        comment: None,
                    },
                ));
                continue;
            }
            let defines_macro =
                probe.check.runs_compiler() && self.find_flag_group(variable).is_none();
            if defines_macro && !self.macro_probes.contains(&variable) {
                shared_keys.push(("define".to_owned(), toml::make_bare(false)));
            }
            shared_keys.extend(self.format_context(variable, probe, &name));
            let check_keys = self.format_check(variable, probe, &name);
            let has_default_name = get_standard_check(&probe.check)
                .is_some_and(|(_, default_name)| default_name.as_ref() == Some(&name));
            let mut unique_keys = if has_default_name {
                Keys::new()
            } else {
                toml::make_keys([("name", toml::make_string(name))])
            };
            if defines_macro
                && probe.check.get_program().is_some()
                && let Some(description) = &probe.description
            {
                unique_keys
                    .push(("help".to_owned(), toml::make_string(self.format_message(description))));
            }
            self.probes.push(ProbeEntry { variable, unique_keys, shared_keys, check_keys });
        }
    }

    fn format_context(&mut self, variable: Variable, probe: &Probe, name: &str) -> Keys {
        let mut context = probe.context.clone();
        if let (Check::Library { name: Some(library), .. }, None) =
            (&probe.check, get_standard_check(&probe.check))
        {
            context.libraries.insert(0, (ALWAYS, format!("-l{library}")));
        }
        // C library headers need no prior includes, and without them can be checked in one batch.
        let is_self_contained = |header: &str| {
            is_system_header(header) && (!header.contains('/') || header.starts_with("sys/"))
        };
        if let Check::Header(header) = &probe.check
            && is_self_contained(header)
            && context.includes.iter().all(|(_, include)| is_self_contained(include))
        {
            context.includes.clear();
        }
        let mut keys = Keys::new();
        if context.is_cxx {
            keys.push(("language".to_owned(), toml::make_string("c++")));
        }
        let visibility_keys = self.format_visibility(variable, probe, &mut context.defines);
        for (key, tokens) in ["defines", "includes", "cflags", "ldflags", "libraries"]
            .into_iter()
            .zip(context.get_argument_lists())
        {
            let hint = if key == "includes" {
                "usual_includes".to_owned()
            } else {
                format!("{key}_of_{name}")
            };
            keys.extend(
                self.format_shared_list(&hint, tokens, probe.guard)
                    .map(|list| (key.to_owned(), list)),
            );
        }
        [keys, visibility_keys].concat()
    }

    fn format_check(&mut self, variable: Variable, probe: &Probe, name: &str) -> Keys {
        if let Some(group) = self.find_flag_group(variable) {
            return Writer::format_flag_keys(group);
        }
        let Probe { check, guard, .. } = probe;
        let mut make_key = |key: &str, text: &SymbolicText| {
            let text = self.format_string(&format!("part_of_{name}"), text, *guard);
            toml::make_keys([(
                key,
                toml::make_string(if key == "input" {
                    &text
                } else {
                    text.trim_start_matches('\n')
                }),
            )])
        };
        match (check, get_standard_check(check), make_test_program(check)) {
            (Check::Library { name: Some(name), function }, Some((key, _)), _) => {
                let pair = toml::make_keys([
                    ("name", toml::make_string(name)),
                    ("function", toml::make_string(function)),
                ]);
                toml::make_keys([(key, Toml::Array(vec![Toml::Table(pair)]))])
            }
            (_, Some((key, _)), _) => toml::make_keys([(
                key,
                Toml::Array(vec![toml::make_string(check.get_subject().concat_segments())]),
            )]),
            (Check::Library { name: None, function }, ..) if !text::has_symbols(function) => {
                let search = toml::make_keys([
                    ("function", toml::make_string(function)),
                    ("libraries", Toml::Array(Vec::new())),
                ]);
                toml::make_keys([("search-libraries", Toml::Table(search))])
            }
            (_, _, Some((key, program))) => make_key(key, &program.as_str().into()),
            (Check::Compiles(program), ..) => make_key("compiles", &collapse_blank_lines(program)),
            (Check::Links(program), ..) => make_key("links", &collapse_blank_lines(program)),
            (Check::Runs(program), ..) => make_key("runs", &collapse_blank_lines(program)),
            (Check::Prints(program) | Check::ExitStatus(program), ..) => {
                make_key("prints", &collapse_blank_lines(program))
            }
            (Check::Preprocesses { program, pattern }, ..) => {
                let finds_key =
                    pattern.iter().map(|pattern| ("finds".to_owned(), toml::make_string(pattern)));
                finds_key.chain(make_key("preprocesses", &collapse_blank_lines(program))).collect()
            }
            (Check::BigEndian, ..) => toml::make_keys([("byte-order", toml::make_bare(true))]),
            (Check::Exists(key, _), ..) => make_key(key, &check.get_subject()),
            (Check::Program(_), ..) => make_key("program", &check.get_subject()),
            (Check::Command(tokens, input), ..) => {
                let mut keys =
                    if input.is_empty() { Keys::new() } else { make_key("input", input) };
                let tokens = tokens.iter().map(|token| {
                    toml::make_string(self.format_string(name, &token.as_str().into(), *guard))
                });
                keys.insert(0, ("command".to_owned(), Toml::Array(tokens.collect())));
                keys
            }
            _ => make_key("integer", &check.get_subject()),
        }
    }

    pub fn merge_probe_tables(&mut self) -> Vec<Table> {
        self.probes.sort_by_key(|entry| entry.variable);
        let mut tables: Vec<Table> = Vec::new();
        let mut table_index_by_context = rustc_hash::FxHashMap::<Keys, usize>::default();
        for ProbeEntry { unique_keys, shared_keys, check_keys, .. } in
            std::mem::take(&mut self.probes)
        {
            let index = if unique_keys.is_empty() {
                *table_index_by_context.entry(shared_keys.clone()).or_insert(tables.len())
            } else {
                tables.len()
            };
            if index == tables.len() {
                tables.push(Table {
                    header: toml::format_header(&["probes"], true),
                    keys: [unique_keys, shared_keys].concat(),
                    comment: None,
                });
            }
            for (key, value) in check_keys {
                match (
                    tables[index].keys.iter_mut().find(|(existing_key, _)| *existing_key == key),
                    value,
                ) {
                    (Some((_, Toml::Array(items))), Toml::Array(new_items)) => {
                        items.extend(new_items)
                    }
                    (_, value) => tables[index].keys.push((key, value)),
                }
            }
        }
        tables
    }
}

/// Splits `a >= 1 b` into `a >= 1` and `b`.
fn split_package_list(modules: &str) -> Toml {
    let mut list: Vec<String> = Vec::new();
    for token in modules.split([' ', ',']).filter(|token| !token.is_empty()) {
        let is_operator = |token: &str| token.ends_with(['<', '>', '=']);
        match list.last_mut().filter(|last| is_operator(last) || is_operator(token)) {
            Some(last) => last.extend([" ", token]),
            None => list.push(token.to_owned()),
        }
    }
    Toml::Array(list.into_iter().map(toml::make_string).collect())
}
