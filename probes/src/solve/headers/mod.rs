//! Batches C header checks into two runs of gcc, whose time for one header is mostly startup.
//!
//! An earlier header can change whether a later one compiles, so each is isolated at both stages:
//!
//! 1. One preprocessor run includes each header, and then restores every macro that its files can
//!    define. Each header thus expands to the same text as in a separate run.
//! 2. One compile checks all the texts, with the identifiers of each renamed to be unique.
//!
//! A batch only proves that a header compiles. A header that causes an error at either stage, or
//! that has an effect not tied to an identifier, such as a pragma, is compiled unbatched.

mod include_graph;
mod rename;

use std::collections::BTreeSet;
use std::fmt::Write;

use object::{Object, ObjectSymbol, SymbolKind};
use rustc_hash::FxHashSet;

use self::include_graph::IncludeGraph;
use self::rename::Renamer;
use super::session::{CompileOptions, ProbeSession, Stage};
use super::setup::Setup;
use super::source::{self, Listing};
use super::{JobOutcome, Strategy};
use crate::{Language, Probe, Result, Value};

/// Fewer headers are faster unbatched.
pub const MIN_BATCH_SIZE: usize = 4;

/// The limit on compiles of the renamed texts. Each omits the headers that failed in the previous
/// one.
const MAX_ROUND_COUNT: usize = 3;

const START_MARKER: &str = "gantry_header_starts";
const END_MARKER: &str = "gantry_header_ends";

/// gcc treats the names of library functions as ordinary identifiers, except for warnings. Clang
/// does not.
pub fn is_batching_supported(setup: &Setup) -> bool {
    let compiler = &setup.compiler;
    compiler.is_unwrapped_gcc
        && compiler.language == Language::C
        && compiler.version.major >= 7
        && !compiler.fails_on_warnings
        && !setup.has_other_header_sources()
}

/// All `probes` have the same defines.
pub fn run_probes(session: &mut ProbeSession, probes: &[&Probe]) -> Result<JobOutcome> {
    let mut outcome = JobOutcome::default();
    let Preprocessed { texts, unreached_indexes } = preprocess_headers(session, probes)?;
    let passed_indexes = compile_renamed_texts(session, texts)?;
    let is_retried = unreached_indexes.len() >= MIN_BATCH_SIZE;
    for index in 0..probes.len() {
        if passed_indexes.contains(&index) {
            outcome.resolve(index, Value::Bool(true));
        } else if !is_retried || !unreached_indexes.contains(&index) {
            outcome.defer(Strategy::Unbatched, vec![index]);
        }
    }
    outcome.defer(Strategy::Headers, if is_retried { unreached_indexes } else { Vec::new() });
    Ok(outcome)
}

#[derive(Default)]
struct Preprocessed {
    /// Each with the index of its probe.
    texts: Vec<(usize, String)>,
    /// The probes after a fatal error, and those that an unattributed error may belong to.
    unreached_indexes: Vec<usize>,
}

fn preprocess_headers(session: &mut ProbeSession, probes: &[&Probe]) -> Result<Preprocessed> {
    let (compiler, defines) = (&session.setup.compiler, &probes[0].context.defines);
    let mut include_graph = IncludeGraph::new(session.prober.get_dir_handle()?, compiler);
    let reachable_files: Vec<_> = probes
        .iter()
        .map(|probe| {
            include_graph.collect_files(
                probe
                    .context
                    .includes
                    .iter()
                    .map(String::as_str)
                    .chain([probe.check.get_subject()]),
            )
        })
        .collect();
    let member_indexes: Vec<_> =
        (0..probes.len()).filter(|index| reachable_files[*index].is_some()).collect();
    if member_indexes.len() < MIN_BATCH_SIZE {
        return Ok(Preprocessed::default());
    }

    let defined_names = defines.iter().map(|define| source::parse_macro_name(define));
    let initial_macros: FxHashSet<_> =
        compiler.list_predefined_names().chain(defined_names).collect();
    let may_be_defined = |name: &&str| {
        initial_macros.contains(name)
            || name.starts_with("__has_")
            || name.starts_with("__") && name.ends_with("__")
    };
    let mut listing = Listing::default();
    let mut undefined_names = FxHashSet::default();
    for &index in &member_indexes {
        let names: BTreeSet<_> = reachable_files[index]
            .iter()
            .flatten()
            .flat_map(|file| include_graph.list_macros(*file))
            .collect();
        let (saved_macros, new_macros): (Vec<_>, Vec<_>) =
            names.into_iter().partition(may_be_defined);
        let mut text = String::new();
        for name in &saved_macros {
            _ = writeln!(text, "#pragma push_macro(\"{name}\")");
        }
        _ = writeln!(
            text,
            "{START_MARKER}\n{}{END_MARKER}",
            source::generate_header_test(&probes[index].context, probes[index].check.get_subject())
        );
        for name in saved_macros.iter().rev() {
            _ = writeln!(text, "#pragma pop_macro(\"{name}\")");
        }
        new_macros.iter().for_each(|name| text.extend(["#undef ", name, "\n"]));
        undefined_names.extend(new_macros);
        listing.push(&text, Some(index));
    }
    // Any output before the first header, from this test or a forced include, invalidates the
    // batch.
    let condition: String =
        undefined_names.iter().flat_map(|name| [" || defined ", name]).collect();
    let prelude = format!("#if 0{condition}\ngantry_was_defined\n#endif\n#line 1\n");
    let compile_options = CompileOptions {
        reports_all_errors: true,
        ..CompileOptions::without_warnings(Stage::Preprocessed, defines)
    };
    let has_passed = session.compile(&(prelude + &listing.text), compile_options)?;

    // gcc prints the include stack before a header's first error.
    let source = session.get_source_name();
    let mut failed_indexes = FxHashSet::default();
    let mut probe_index = None;
    let mut are_errors_attributed = true;
    for line in session.stderr().lines() {
        probe_index = line
            .find(&source)
            .and_then(|offset| listing.find_probe_index(&line[offset..], &source))
            .or(probe_index);
        if line.contains("error: ") {
            are_errors_attributed &= probe_index.is_some();
            failed_indexes.extend(probe_index.take());
        }
    }
    let mut sections = session.preprocessed.split(START_MARKER);
    let is_clean = sections.next().is_some_and(|before| before.trim().is_empty());
    let sections: Vec<_> = sections.collect();
    if !is_clean
        || sections.len() > member_indexes.len()
        || !has_passed && failed_indexes.is_empty()
    {
        return Ok(Preprocessed::default());
    }
    if !are_errors_attributed {
        let unreached_probes =
            member_indexes.into_iter().filter(|index| !failed_indexes.contains(index)).collect();
        return Ok(Preprocessed { texts: Vec::new(), unreached_indexes: unreached_probes });
    }
    let (reached_probes, unreached_probes) = member_indexes.split_at(sections.len());
    let extract_text = |(index, section): (&usize, &str)| {
        let text = section
            .trim_end()
            .strip_suffix(END_MARKER)
            .filter(|_| !failed_indexes.contains(index))?;
        Some((*index, text.into()))
    };
    let unreached_probes =
        if reached_probes.is_empty() { Vec::new() } else { unreached_probes.to_vec() };
    Ok(Preprocessed {
        texts: reached_probes.iter().zip(sections).filter_map(extract_text).collect(),
        unreached_indexes: unreached_probes,
    })
}

/// The indexes of the `texts` that are proven to compile.
fn compile_renamed_texts(
    session: &mut ProbeSession,
    texts: Vec<(usize, String)>,
) -> Result<Vec<usize>> {
    let renamer = Renamer::new(&session.setup.compiler);
    let mut units: Vec<_> = texts
        .iter()
        .filter_map(|(index, text)| Some((*index, renamer.rename(text, *index)?)))
        .collect();
    for _ in 0..MAX_ROUND_COUNT {
        if units.is_empty() {
            break;
        }
        let mut listing = Listing::default();
        units.iter().for_each(|(index, unit)| listing.push(&unit.text, Some(*index)));
        // Declaring each original name proves that it is not a keyword or a builtin.
        let mut declared_names = FxHashSet::default();
        for (index, unit) in &units {
            let new_names: String = unit
                .old_names
                .iter()
                .filter(|name| declared_names.insert(**name))
                .flat_map(|name| [", ", name])
                .collect();
            listing.push(&format!("enum {{ gantry_names_{index}{new_names} }};\n"), Some(*index));
        }
        // A wrongly renamed builtin or attribute argument would otherwise only cause a warning.
        let extra_flags = &[
            "-Wno-builtin-declaration-mismatch",
            "-Werror=implicit-function-declaration",
            "-Werror=attributes",
        ];
        let compile_options = CompileOptions {
            extra_flags,
            reports_all_errors: true,
            ..CompileOptions::new(Stage::Object, &[])
        };
        if session.compile(&listing.text, compile_options)? {
            let bytes = session.read_object()?;
            let is_valid = object::File::parse(&*bytes)
                .is_ok_and(|object| !object.symbols().any(|symbol| escapes_renaming(&symbol)));
            return Ok(units.iter().map(|(index, _)| *index).filter(|_| is_valid).collect());
        }
        let source = session.get_source_name();
        let errors = session.stderr().lines().filter(|line| line.contains("error: "));
        let failed_indexes: FxHashSet<_> =
            errors.filter_map(|line| listing.find_probe_index(line, &source)).collect();
        units.retain(|(index, _)| !failed_indexes.is_empty() && !failed_indexes.contains(index));
    }
    Ok(Vec::new())
}

/// Code can contain assembly that uses the original names, and an assembler label is not renamed.
fn escapes_renaming(symbol: &object::Symbol) -> bool {
    match symbol.kind() {
        SymbolKind::Text => true,
        SymbolKind::Data | SymbolKind::Tls => {
            !symbol.name().is_ok_and(|name| name.contains(rename::RENAME_SUFFIX))
        }
        _ => false,
    }
}
