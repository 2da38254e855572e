//! Rejects malformed probes, for which a compiler would otherwise yield the result "no".

use super::flags;
use super::source::{is_identifier, parse_macro_name};
use crate::check::strip_arguments;
use crate::{Check, Context, Error, Probe, Result};

pub fn validate_context(context: &Context) -> Result<()> {
    context.includes.iter().try_for_each(|name| validate_header(name))?;
    for define in &context.defines {
        let name = parse_macro_name(define);
        require_valid(
            is_identifier(name) && !define.contains(['\n', '\0']),
            define,
            "a define such as `NAME` or `NAME=1`",
        )?;
    }
    Ok(())
}

pub fn validate_check(probe: &Probe) -> Result<()> {
    let validate_function =
        |name: &str| require_valid(is_identifier(name), name, "the name of a function");
    let validate_library = |name: &str| {
        require_valid(
            !name.is_empty() && !name.starts_with('-'),
            name,
            "the name of a library, such as `m`",
        )
    };
    match &probe.check {
        Check::Header(name) => validate_header(name),
        Check::Function(name) => validate_function(name),
        Check::MacroValue(name) => require_valid(is_identifier(name), name, "the name of a macro"),
        Check::Library { name, function: function_name } => {
            validate_library(name).and(function_name.as_deref().map_or(Ok(()), validate_function))
        }
        Check::SearchLibraries { function: name, libraries } => validate_function(name)
            .and(libraries.iter().try_for_each(|name| validate_library(name))),
        Check::Member(path) => {
            let has_type_and_member = path.split_once('.').is_some_and(|(aggregate, member)| {
                !aggregate.trim().is_empty() && !member.trim().is_empty()
            });
            require_valid(
                has_type_and_member && !path.contains('\n'),
                path,
                "a member such as `struct stat.st_size`",
            )
        }
        Check::Builtin(text) => {
            require_valid(is_identifier(strip_arguments(text)), text, "a builtin")?;
            let compiler = &probe.context.compiler;
            if !text.contains('(')
                && compiler.family == crate::Family::Gcc
                && compiler.version.major < 10
            {
                return Err(Error::rejected(format!(
                    "gcc {} cannot be queried for `{text}` by name",
                    compiler.version
                ))
                .hint("specify a complete call, such as `__builtin_clz(1)`"));
            }
            Ok(())
        }
        Check::CompileFlag(flag) | Check::LinkFlag(flag) => flags::split_flag(flag).map(drop),
        Check::SupportedFlags(list) => {
            list.iter().try_for_each(|flag| flags::split_flag(flag).map(drop))
        }
        Check::Preprocesses { finds: Some(pattern), .. } => {
            super::unbatched::compile_pattern(pattern).map(drop)
        }
        Check::Symbol(text)
        | Check::Declaration(text)
        | Check::Type(text)
        | Check::SizeOf(text)
        | Check::AlignOf(text)
        | Check::Integer(text)
        | Check::Standard(text)
        | Check::Attribute { text, .. } => {
            require_valid(!text.trim().is_empty(), text, "a valid check subject")
        }
        _ => Ok(()),
    }
}

fn validate_header(name: &str) -> Result<()> {
    let is_plain = !name.is_empty()
        && name.trim() == name
        && !name.contains(['<', '>', '"', '\n', '\r', '\0']);
    require_valid(is_plain, name, "the name of a header, such as `sys/stat.h`")
}

fn require_valid(is_valid: bool, text: &str, expected: &str) -> Result<()> {
    if is_valid {
        Ok(())
    } else {
        Err(Error::rejected(format!("`{}` is not {expected}", text.escape_debug())))
    }
}
