//! Batches the declarations, members, types and constants with equal includes into one translation
//! unit.

use super::session::{CompileOptions, ProbeSession, Stage};
use super::source::{self, Listing};
use super::{JobOutcome, Strategy};
use crate::{Check, Error, ErrorKind, Language, Probe, Result, Value};

/// Errors about a single name, from which a compiler recovers within the block. Any other error may
/// be caused by an adjacent probe, or may suppress the error of one.
const CONFINED_ERRORS: [&str; 11] = [
    "' undeclared (first use in this function)",
    "undeclared identifier",
    "was not declared in this scope",
    "unknown type name",
    "does not name a type",
    "no member named",
    "invalid use of undefined type",
    "incomplete type",
    "incomplete definition of type",
    "in something not a structure or union",
    "is not a structure or union",
];

/// Whether the text of `check` has balanced delimiters and is independent of its position in a
/// file.
pub fn is_batchable(check: &Check) -> bool {
    let (text, allowed_characters) = match check {
        Check::BigEndian => return true,
        Check::Declaration(text) | Check::Builtin(text) => (text, ":"),
        Check::Member(text) | Check::Type(text) | Check::SizeOf(text) | Check::AlignOf(text) => {
            (text, " *.:")
        }
        Check::Integer(text) => (text, " *.:()+-<>=!~&|^?,"),
        _ => return false,
    };
    let mut depth = 0;
    let is_balanced = text.chars().all(|character| {
        depth += i32::from(character == '(') - i32::from(character == ')');
        depth >= 0
    });
    let is_plain = |character: char| {
        character.is_ascii_alphanumeric()
            || character == '_'
            || allowed_characters.contains(character)
    };
    let forbidden_tokens = ["__LINE__", "__COUNTER__", "_Pragma", "gantry_", "<:", ":>"];
    is_balanced
        && depth == 0
        && text.chars().all(is_plain)
        && !forbidden_tokens.iter().any(|token| text.contains(token))
}

pub fn get_negative_value(check: &Check) -> Value {
    match check {
        Check::SizeOf(_) | Check::AlignOf(_) | Check::Integer(_) => Value::Missing,
        _ => Value::Bool(false),
    }
}

/// The program for probes with one context.
pub struct TranslationUnit<'a> {
    probes: &'a [&'a Probe],
    pub listing: Listing,
    pub stage: Stage,
}

impl<'a> TranslationUnit<'a> {
    /// With `has_canary`, a test that must fail is appended at index `probes.len()`.
    pub fn new(probes: &'a [&'a Probe], has_canary: bool) -> TranslationUnit<'a> {
        let context = &probes[0].context;
        let language = context.compiler.language;
        let mut unit =
            TranslationUnit { probes, listing: Listing::default(), stage: Stage::Parsed };
        unit.listing.push(&source::generate_includes(context), None);
        let mut helpers =
            probes.iter().map(|probe| source::get_helper_definitions(&probe.check, language));
        unit.listing.push(helpers.find(|text| !text.is_empty()).unwrap_or(""), None);
        let canary = has_canary.then(|| Check::Declaration(source::MISSING_SYMBOL.into()));
        for (index, check) in probes.iter().map(|probe| &probe.check).chain(&canary).enumerate() {
            unit.listing
                .push(&source::generate_expression_test(index, check, language), Some(index));
        }
        for (index, probe) in probes.iter().enumerate() {
            if let Some(value) = source::format_expression(&probe.check) {
                unit.listing.push(&source::generate_record(index, &value), Some(index));
                unit.stage = Stage::Object;
            }
        }
        unit
    }

    /// The value of every probe, once the unit has compiled.
    pub fn read_values(&self, session: &ProbeSession) -> Result<Vec<Value>> {
        let records = match self.stage {
            Stage::Object if session.setup.is_device => {
                parse_assembly_records(&session.read_object()?)
            }
            Stage::Object => parse_object_records(&session.read_object()?),
            _ => Vec::new(),
        };
        let get_value = |(index, probe): (usize, &&Probe)| {
            if source::format_expression(&probe.check).is_none() {
                return Ok(Value::Bool(true));
            }
            match records.iter().find(|record| record[0] == index as u64) {
                Some([_, value, _]) if probe.check == Check::BigEndian => {
                    Ok(Value::Bool(*value != 0))
                }
                Some([_, value, 0]) => Ok(Value::Integer((*value).into())),
                Some([_, value, 1]) => Ok(Value::Integer(value.cast_signed().into())),
                Some(_) => Ok(Value::Missing),
                None => Err(Error::new(
                    ErrorKind::Toolchain,
                    "cannot find a constant in the compiler's output",
                )
                .detail(session.create_log(Value::Missing).to_string())),
            }
        };
        self.probes.iter().enumerate().map(get_value).collect()
    }
}

/// Parses the records in an object file of any format and either byte order.
fn parse_object_records(object: &[u8]) -> Vec<[u64; 3]> {
    let mut records = Vec::new();
    for decode in [u64::from_le_bytes, u64::from_be_bytes] {
        let marker = decode(source::RECORD_MARKER.to_ne_bytes()).to_ne_bytes();
        for start in memchr::memmem::find_iter(object, &marker) {
            if let [_, index, value, sign, ..] = object[start..].as_chunks().0 {
                records.push([index, value, sign].map(|bytes| decode(*bytes)));
            }
        }
    }
    records
}

/// Parses the records in LLVM assembly: `[i64 MARK, i64 0, i64 -1, i64 1]`.
fn parse_assembly_records(assembly: &[u8]) -> Vec<[u64; 3]> {
    let parse_record = |rest: &str| {
        let numbers = rest
            .split(']')
            .next()?
            .split(", i64 ")
            .map(|number| number.parse().ok().map(i64::cast_unsigned));
        numbers.collect::<Option<Vec<_>>>()?.try_into().ok()
    };
    let prefix = format!("[i64 {}, i64 ", source::RECORD_MARKER);
    String::from_utf8_lossy(assembly).split(&prefix).skip(1).filter_map(parse_record).collect()
}

#[derive(Clone, Copy, PartialEq)]
enum ErrorScope {
    None,
    Confined,
    Other,
}

/// Runs one round. A probe whose first error is confined has failed. The others are retried, since
/// the absence of an error proves nothing, except with the canary described below.
pub fn run_probes(
    session: &mut ProbeSession,
    probes: &[&Probe],
    is_first_round: bool,
) -> Result<JobOutcome> {
    let context = &probes[0].context;
    // gcc's C front end checks each function independently. So if every error is confined and the
    // canary failed too, the probes without an error passed. Clang implicitly declares a library
    // function after one error, and C++ reports a template's errors only once.
    let has_independent_functions =
        session.setup.is_gcc() && context.compiler.language == Language::C;
    let has_constants =
        probes.iter().any(|probe| source::format_expression(&probe.check).is_some());
    let has_canary = has_independent_functions && is_first_round && !has_constants;
    let unit = TranslationUnit::new(probes, has_canary);
    let compile_options = CompileOptions {
        reports_all_errors: true,
        ..CompileOptions::without_warnings(unit.stage, &context.defines)
    };
    let mut outcome = JobOutcome::default();
    if session.compile(&unit.listing.text, compile_options)? {
        if has_canary {
            return Err(Error::new(
                ErrorKind::Toolchain,
                "the compiler accepts an undeclared identifier",
            )
            .detail(session.create_log(Value::Missing).to_string()));
        }
        for (index, value) in unit.read_values(session)?.into_iter().enumerate() {
            outcome.resolve(index, value);
        }
        return Ok(outcome);
    }

    let mut error_scopes = vec![ErrorScope::None; probes.len() + 1];
    let mut are_all_confined = true;
    let mut has_unattributed_error = false;
    let source_name = session.get_source_name();
    for line in session.stderr().lines().filter(|line| line.contains("error: ")) {
        let Some(probe_index) = unit.listing.find_probe_index(line, &source_name) else {
            has_unattributed_error = true;
            break;
        };
        let is_confined = CONFINED_ERRORS.iter().any(|pattern| line.contains(pattern));
        if error_scopes[probe_index] == ErrorScope::None {
            error_scopes[probe_index] = if is_confined && are_all_confined {
                ErrorScope::Confined
            } else {
                ErrorScope::Other
            };
        }
        // One syntax error can desynchronize the parser for the rest of the file.
        are_all_confined &=
            !line.contains("expected") && error_scopes[probe_index] == ErrorScope::Confined;
    }
    let is_complete = are_all_confined
        && !has_unattributed_error
        && error_scopes.pop() == Some(ErrorScope::Confined);
    error_scopes.truncate(probes.len());

    if !is_complete && error_scopes.iter().all(|error_scope| *error_scope == ErrorScope::None) {
        let includes = source::generate_includes(context) + source::FILLER_DECLARATION;
        if has_unattributed_error
            && !session.compile(
                &includes,
                CompileOptions::without_warnings(Stage::Parsed, &context.defines),
            )?
        {
            for (index, probe) in probes.iter().enumerate() {
                outcome.resolve(index, get_negative_value(&probe.check));
            }
        } else {
            outcome.bisect(
                Strategy::Expressions { is_first_round: false },
                (0..probes.len()).collect(),
            );
        }
        return Ok(outcome);
    }
    let mut remaining_indexes = Vec::new();
    let mut unconfined_indexes = Vec::new();
    for (index, error_scope) in error_scopes.into_iter().enumerate() {
        match error_scope {
            ErrorScope::Confined => {
                outcome.resolve(index, get_negative_value(&probes[index].check))
            }
            ErrorScope::Other => unconfined_indexes.push(index),
            ErrorScope::None if is_complete => outcome.resolve(index, Value::Bool(true)),
            ErrorScope::None => remaining_indexes.push(index),
        }
    }
    // The first unconfined error invalidated the round. The later ones may be its consequences.
    if let Some((first, others)) = unconfined_indexes.split_first() {
        outcome.defer(Strategy::Unbatched, vec![*first]);
        outcome.bisect(Strategy::Expressions { is_first_round: true }, others.to_vec());
    }
    outcome.defer(Strategy::Expressions { is_first_round: false }, remaining_indexes);
    Ok(outcome)
}
