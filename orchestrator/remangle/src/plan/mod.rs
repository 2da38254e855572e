//! Computes the symbol names of every variant before any edit, independently of symbol order.
//!
//! Each function is renamed to its *portable* name, whose types are the same on every host: `signed
//! char`, `long long`, `_Float16`. Its *host names* are that name with `char`, `long` or both
//! restored. Each host name is assigned to a clone of the overload whose portable types match the
//! host's `char` and `long`.

use std::borrow::Cow;

use gantry_base::parallel;
use rustc_hash::{FxHashMap, FxHashSet};

use super::error::{ModuleError, Result};
use super::name::{CharMapping, Dialect, LongMapping, Signature, TypeMapping};
use super::{CharSign, LongWidth, Variant};

/// A global value of a module.
pub struct Symbol<'a> {
    pub name: Cow<'a, [u8]>,
    pub kind: SymbolKind,
    pub is_local: bool,
    /// A `blockaddress` constant refers to one of its basic blocks.
    pub has_block_address: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SymbolKind {
    Variable,
    Declaration,
    /// A function with a body, or an alias.
    Definition,
}

/// The properties of a module that affect mangling.
pub struct ModuleInfo<'a> {
    pub triple: &'a str,
    /// The module has `opencl.ocl.version` metadata.
    pub has_opencl_metadata: bool,
}

/// The action applied to a symbol. It is the same in every variant.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SymbolAction {
    Keep,
    Rename(String),
    /// A declaration whose uses are redirected to the other symbol that gets this name.
    Merge(String),
}

#[derive(Debug, PartialEq, Eq)]
pub struct SymbolClone {
    pub name: String,
    /// The index of the symbol to clone.
    pub source: usize,
}

pub struct Plan {
    /// Indexed like the module's symbols.
    pub actions: Vec<SymbolAction>,
    /// The clones of each requested variant, sorted by name.
    pub clones: Vec<Vec<SymbolClone>>,
    /// Mangled names outside the supported grammar, sorted. They are not renamed.
    pub unparsed_names: Vec<String>,
}

/// The names derived from one function.
struct FunctionNames {
    portable: String,
    /// Each host name, with the overload that it resolves to in each variant.
    host_names: Vec<(String, Vec<Overload>)>,
}

/// The portable name of an overload, or `None` for the function itself.
type Overload = Option<String>;

enum ParsedSymbol {
    Exempt,
    Unparsed,
    Function(FunctionNames),
}

impl Plan {
    pub fn new(symbols: &[Symbol], module_info: &ModuleInfo, variants: &[Variant]) -> Result<Plan> {
        let is_opencl =
            module_info.has_opencl_metadata || symbols.iter().any(requires_opencl_dialect);
        let dialect = if is_opencl { Dialect::OpenCl } else { Dialect::Cxx };
        let is_spir = module_info.triple.starts_with("spir");
        let parsed_symbols =
            parallel::map(symbols, 512, |symbol| parse_symbol(symbol, dialect, is_spir, variants));
        let names = NameAssignment::new(symbols, &parsed_symbols);
        let mut unparsed_names: Vec<String> = (symbols.iter().zip(&parsed_symbols))
            .filter(|(_, parsed)| matches!(parsed, ParsedSymbol::Unparsed))
            .map(|(symbol, _)| symbol.to_name_string().into_owned())
            .collect();
        unparsed_names.sort_unstable();
        let clones = (0..variants.len()).map(|variant_index| names.compute_clones(variant_index));
        Ok(Plan {
            actions: names.compute_actions()?,
            clones: clones.collect::<Result<_>>()?,
            unparsed_names,
        })
    }
}

impl Symbol<'_> {
    fn to_name_string(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.name)
    }

    /// Returns the name if it is a mangled function name that another module can call.
    fn get_callable_name(&self) -> Option<&str> {
        let name = str::from_utf8(&self.name).ok()?;
        // Thunks, guard variables, local entities and optimiser-generated clones have no external
        // callers.
        let is_ordinary_name =
            !name.strip_prefix("_Z")?.starts_with(['T', 'G', 'Z']) && !name.contains('.');
        // libclc resolves these later, against a library that is not remangled.
        let is_clc_import = self.kind == SymbolKind::Declaration && name.contains("__clc_");
        (is_ordinary_name && !is_clc_import && !self.is_local && self.kind != SymbolKind::Variable)
            .then_some(name)
    }
}

/// Whether the name parses only as OpenCL C. This detects OpenCL C in a library whose version
/// metadata was stripped.
fn requires_opencl_dialect(symbol: &Symbol) -> bool {
    symbol.get_callable_name().is_some_and(|name| {
        name.contains('S')
            && Signature::parse(name, Dialect::Cxx).is_none()
            && Signature::parse(name, Dialect::OpenCl).is_some()
    })
}

fn parse_symbol(
    symbol: &Symbol,
    dialect: Dialect,
    spir_pointers: bool,
    variants: &[Variant],
) -> ParsedSymbol {
    let Some(name) = symbol.get_callable_name() else { return ParsedSymbol::Exempt };
    let other_dialect = if dialect == Dialect::Cxx { Dialect::OpenCl } else { Dialect::Cxx };
    let signature =
        match Signature::parse(name, dialect).or_else(|| Signature::parse(name, other_dialect)) {
            Some(signature) if signature.is_function() => signature,
            Some(_) => return ParsedSymbol::Exempt,
            None => return ParsedSymbol::Unparsed,
        };
    let mangle_with_types = |(char, long): (CharMapping, LongMapping)| {
        signature.mangle(TypeMapping { char, long, half_as_float16: true, spir_pointers })
    };
    let portable = (CharMapping::SignedChar, LongMapping::LongLong);
    let is_defined = symbol.kind == SymbolKind::Definition;
    let (has_char, has_long) = (signature.has_char(), signature.has_long());
    let host_type_candidates = [
        (has_char, (CharMapping::Char, LongMapping::LongLong)),
        (has_long, (CharMapping::SignedChar, LongMapping::Long)),
        (has_char && has_long, (CharMapping::Char, LongMapping::Long)),
    ];
    let mut host_names = Vec::new();
    for (is_applicable, host_types) in host_type_candidates {
        if !is_applicable || !is_defined {
            continue;
        }
        let overloads = variants.iter().map(|variant| {
            let resolved_types = resolve_host_types(host_types, *variant);
            (resolved_types != portable).then(|| mangle_with_types(resolved_types))
        });
        host_names.push((mangle_with_types(host_types), overloads.collect()));
    }
    ParsedSymbol::Function(FunctionNames { portable: mangle_with_types(portable), host_names })
}

/// Returns the portable types that `char` and `long` are equivalent to on a host of `variant`.
fn resolve_host_types(
    (char, long): (CharMapping, LongMapping),
    variant: Variant,
) -> (CharMapping, LongMapping) {
    let is_unsigned = char == CharMapping::Char && variant.char == CharSign::Unsigned;
    let is_32_bit = long == LongMapping::Long && variant.long == LongWidth::L32;
    (
        if is_unsigned { CharMapping::UnsignedChar } else { CharMapping::SignedChar },
        if is_32_bit { LongMapping::Int } else { LongMapping::LongLong },
    )
}

/// The assignment of names to symbols.
struct NameAssignment<'a> {
    symbols: &'a [Symbol<'a>],
    parsed_symbols: &'a [ParsedSymbol],
    /// The index of the symbol that owns each portable name.
    owners: FxHashMap<&'a [u8], usize>,
    /// Each host name, its overloads and its function's portable name. Sorted and deduplicated by
    /// host name.
    host_names: Vec<(&'a str, &'a [Overload], &'a str)>,
}

impl<'a> NameAssignment<'a> {
    fn new(symbols: &'a [Symbol<'a>], parsed_symbols: &'a [ParsedSymbol]) -> NameAssignment<'a> {
        let mut owners = FxHashMap::with_capacity_and_hasher(symbols.len(), Default::default());
        let mut host_names = Vec::new();
        for (index, (symbol, parsed)) in symbols.iter().zip(parsed_symbols).enumerate() {
            let new_name: &[u8] = match parsed {
                ParsedSymbol::Function(function) => {
                    for (name, overloads) in &function.host_names {
                        host_names.push((
                            name.as_str(),
                            overloads.as_slice(),
                            function.portable.as_str(),
                        ));
                    }
                    function.portable.as_bytes()
                }
                _ if symbol.is_local || symbol.name.is_empty() => continue,
                _ => &symbol.name,
            };
            // A definition has priority over a declaration, then the symbol that already has the
            // name.
            let get_priority = |index: usize| {
                let Symbol { name, kind, .. } = &symbols[index];
                (*kind == SymbolKind::Declaration, **name != *new_name, name)
            };
            let owner = owners.entry(new_name).or_insert(index);
            if get_priority(index) < get_priority(*owner) {
                *owner = index;
            }
        }
        host_names.retain(|(name, ..)| !owners.contains_key(name.as_bytes()));
        host_names.sort_unstable_by_key(|(name, ..)| *name);
        host_names.dedup_by_key(|(name, ..)| *name);
        NameAssignment { symbols, parsed_symbols, owners, host_names }
    }

    fn is_assigned(&self, name: &[u8]) -> bool {
        self.owners.contains_key(name)
            || self.host_names.binary_search_by_key(&name, |(name, ..)| name.as_bytes()).is_ok()
    }

    fn compute_actions(&self) -> Result<Vec<SymbolAction>> {
        let mut old_names: Option<FxHashSet<&[u8]>> = None;
        // A symbol whose name is reassigned gets a suffix, so calls inside the library still reach
        // the same body.
        let mut rename_shadowed_symbol = |symbol: &Symbol| {
            let used_names = old_names
                .get_or_insert_with(|| self.symbols.iter().map(|other| &*other.name).collect());
            let mut name = format!("{}.shadowed", symbol.to_name_string());
            while used_names.contains(name.as_bytes()) {
                name.push('_');
            }
            SymbolAction::Rename(name)
        };
        let choose_action = |(index, (symbol, parsed)): (usize, (&Symbol, &ParsedSymbol))| {
            if symbol.is_local || symbol.name.is_empty() {
                return Ok(if self.is_assigned(&symbol.name) {
                    rename_shadowed_symbol(symbol)
                } else {
                    SymbolAction::Keep
                });
            }
            let new_name = match parsed {
                ParsedSymbol::Function(function) => function.portable.as_bytes(),
                _ => &symbol.name,
            };
            let format_new_name = || String::from_utf8_lossy(new_name).into_owned();
            let owner = self.owners[new_name];
            if owner == index {
                return Ok(if *symbol.name == *new_name {
                    SymbolAction::Keep
                } else {
                    SymbolAction::Rename(format_new_name())
                });
            }
            match (symbol.kind, self.symbols[owner].kind) {
                _ if symbol.name == self.symbols[owner].name => {
                    Err(ModuleError::Corrupt("two symbols have the same name"))
                }
                (SymbolKind::Variable, _) | (_, SymbolKind::Variable) => {
                    Err(ModuleError::unrepresentable(
                        format!(
                            "a function must be renamed to `{}`, which is a variable",
                            format_new_name()
                        ),
                        "rename the variable",
                    ))
                }
                (SymbolKind::Declaration, _) => Ok(SymbolAction::Merge(format_new_name())),
                (SymbolKind::Definition, _) => Ok(rename_shadowed_symbol(symbol)),
            }
        };
        self.symbols.iter().zip(self.parsed_symbols).enumerate().map(choose_action).collect()
    }

    fn compute_clones(&self, variant_index: usize) -> Result<Vec<SymbolClone>> {
        let mut clones = Vec::with_capacity(self.host_names.len());
        for &(name, overloads, portable_name) in &self.host_names {
            let overload_name = overloads[variant_index].as_deref().unwrap_or(portable_name);
            let Some(&source) = self.owners.get(overload_name.as_bytes()) else { continue };
            let symbol = &self.symbols[source];
            if symbol.has_block_address {
                return Err(ModuleError::unrepresentable(
                    format!(
                        "`{}` must be cloned, but the address of one of its labels is taken",
                        symbol.to_name_string()
                    ),
                    "move the computed `goto` into a `static` function that is not inlined",
                ));
            }
            if symbol.kind == SymbolKind::Definition {
                clones.push(SymbolClone { name: name.to_owned(), source });
            }
        }
        Ok(clones)
    }
}

#[cfg(test)]
mod tests;
