//! At `-O0`, marks for inlining the functions through which the arch value reaches a branch.
//!
//! No other pass propagates a value out of a C++ `inline` function, which the linker may replace,
//! or through a function that is called with different arguments, such as `at_least(80)`.

use std::collections::BTreeSet;

use gantry_base::{Digest, Hasher};
use gantry_engine::graph::{InProcessAction, Invocation};

const ARCH_SYMBOLS: [&str; 3] = ["__nvvm_reflect", "llvm.nvvm.reflect", "__oclc_ISA_version"];

/// The step's input and output are textual LLVM IR, with locals already promoted to registers.
#[derive(Debug)]
pub struct MarkHelpers;

impl InProcessAction for MarkHelpers {
    fn compute_key(&self) -> Digest {
        Hasher::new("arch helpers").finish()
    }

    fn call(&self, invocation: &Invocation) -> Result<String, String> {
        let module = invocation.read_inputs()?.concat();
        invocation.write_output(&mark_helpers(&String::from_utf8_lossy(&module)))?;
        Ok(String::new())
    }
}

struct Definition<'a> {
    name: &'a str,
    returns_integer: bool,
    header: &'a str,
    body: &'a str,
}

impl<'a> Definition<'a> {
    /// Parses `text`, which follows the keyword `define`.
    fn parse(text: &'a str) -> Option<Definition<'a>> {
        let (header, body) = text.split_once("\n}")?.0.split_once('\n')?;
        let result = header.split_once(" @")?.0.rsplit(' ').next()?;
        let returns_integer =
            result.strip_prefix('i').is_some_and(|number| number.parse::<u32>().is_ok());
        Some(Definition { name: list_names(header, '@').next()?, returns_integer, header, body })
    }
}

/// The names after `sigil` in a line.
fn list_names(line: &str, sigil: char) -> impl Iterator<Item = &str> {
    line.split(sigil).skip(1).filter_map(|rest| match rest.strip_prefix('"') {
        Some(quoted) => quoted.split('"').next(),
        None => rest
            .split(|character: char| {
                !character.is_ascii_alphanumeric() && !"-$._".contains(character)
            })
            .next(),
    })
}

/// The functions whose result may depend on the arch, and those that receive such a value.
fn find_helpers(module: &str) -> BTreeSet<&str> {
    let functions: Vec<_> =
        module.split("\ndefine ").skip(1).filter_map(Definition::parse).collect();
    let (mut producers, mut consumers) = (BTreeSet::from(ARCH_SYMBOLS), BTreeSet::new());
    loop {
        let previous_count = producers.len() + consumers.len();
        for function in &functions {
            let is_consumer = consumers.contains(function.name);
            let mut derived_values: BTreeSet<_> =
                list_names(function.header, '%').filter(|_| is_consumer).collect();
            for line in function.body.lines() {
                let (result, operation) = line.split_once(" = ").unwrap_or(("", line));
                let reads_arch = list_names(operation, '@').any(|name| producers.contains(name));
                let uses_arch =
                    list_names(operation, '%').any(|name| derived_values.contains(name));
                if reads_arch && function.returns_integer {
                    producers.insert(function.name);
                }
                if uses_arch && operation.contains("call ") {
                    consumers.extend(list_names(operation, '@').next());
                }
                if reads_arch || uses_arch {
                    derived_values.extend(list_names(result, '%'));
                }
            }
        }
        if producers.len() + consumers.len() == previous_count {
            return &producers | &consumers;
        }
    }
}

/// Functions share numbered attribute groups, so each group gets an `alwaysinline` copy for the
/// helpers.
fn mark_helpers(module: &str) -> String {
    let helpers = find_helpers(module);
    let group_count = module.matches("\nattributes #").count();
    let get_inline_group =
        |token: &str| Some(token.strip_prefix('#')?.parse::<usize>().ok()? + group_count);
    let mut marked_module = String::with_capacity(module.len());
    // The first comment names the build directory.
    for line in module.lines().filter(|line| !line.starts_with("; ModuleID")) {
        let is_helper = || list_names(line, '@').next().is_some_and(|name| helpers.contains(name));
        let tokens = line.split(' ');
        if line.starts_with("define ") && is_helper() {
            let tokens = tokens.map(|token| {
                get_inline_group(token).map_or(token.to_owned(), |number| format!("#{number}"))
            });
            marked_module += &tokens.collect::<Vec<_>>().join(" ");
        } else if line.starts_with("attributes #")
            && let Some(number) = tokens.clone().nth(1).and_then(get_inline_group)
        {
            let retained_tokens =
                tokens.skip(4).filter(|token| !matches!(*token, "noinline" | "optnone"));
            let retained_tokens = retained_tokens.collect::<Vec<_>>().join(" ");
            marked_module +=
                &format!("{line}\nattributes #{number} = {{ alwaysinline {retained_tokens}");
        } else {
            marked_module += line;
        }
        marked_module.push('\n');
    }
    marked_module
}
