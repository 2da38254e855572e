//! Generates the programs that probes compile. Batched and unbatched probes share this code.

use std::fmt::Write;

use crate::check::strip_arguments;
use crate::{Check, Context, Language, Place};

/// The first field of each record in an object. The probe's index, value and sign follow.
pub const RECORD_MARKER: u64 = 0x4761_6e74_7279_5f31;

/// A symbol that nothing defines.
pub const MISSING_SYMBOL: &str = "gantry_no_such_symbol";

/// ISO C forbids an empty file.
pub const FILLER_DECLARATION: &str = "typedef int gantry_not_empty;\n";

/// Compiles without a warning under any flags, and makes the compiler generate code.
pub const TRIVIAL_PROGRAM: &str =
    "static volatile int gantry_status;\nint main(void) { return gantry_status; }\n";

/// Prepended to the name of a glibc stub, which links but always fails, so that the link fails.
pub const STUB_PREFIX: &str = "gantry_stub_";

const INCLUDE_STUBS: &str = "#ifdef __has_include
#if __has_include(<gnu/stubs.h>)
#include <gnu/stubs.h>
#endif
#endif
";

/// A program of several probes, with the index of the probe that each line belongs to.
#[derive(Default)]
pub struct Listing {
    pub text: String,
    probe_indexes: Vec<Option<usize>>,
}

impl Listing {
    /// `lines` ends with a newline.
    pub fn push(&mut self, lines: &str, probe_index: Option<usize>) {
        self.text += lines;
        self.probe_indexes
            .extend(memchr::memchr_iter(b'\n', lines.as_bytes()).map(|_| probe_index));
    }

    /// The index of the probe at the location that starts `diagnostic`, such as `probe.c:12:`.
    pub fn find_probe_index(&self, diagnostic: &str, file_name: &str) -> Option<usize> {
        let location = diagnostic.strip_prefix(file_name)?.strip_prefix(':')?;
        let line: usize = location.split([':', ',']).next()?.parse().ok()?;
        *self.probe_indexes.get(line.checked_sub(1)?)?
    }
}

/// The macro in `NAME`, `NAME=VALUE` or `NAME(x)=VALUE`.
pub fn parse_macro_name(define: &str) -> &str {
    define.split(['=', '(']).next().unwrap_or(define)
}

pub fn generate_includes(context: &Context) -> String {
    context.includes.iter().map(|name| format!("#include <{name}>\n")).collect()
}

pub fn generate_header_test(context: &Context, name: &str) -> String {
    format!("{}#include <{name}>\n{FILLER_DECLARATION}", generate_includes(context))
}

/// A function that is never emitted, and that compiles only if `check` passes. Its block isolates
/// the names and errors of one probe from the next.
pub fn generate_expression_test(index: usize, check: &Check, language: Language) -> String {
    let body = match check {
        Check::Declaration(text) => {
            let name = strip_arguments(text);
            let usage = match text.split_once('(').filter(|_| language == Language::Cxx) {
                Some((_, types)) => format!("{name}({})", format_null_arguments(types)),
                None => name.into(),
            };
            guard_with_ifndef(name, &format!("(void){usage};"))
        }
        Check::Member(path) => {
            let (aggregate, member) = path.split_once('.').unwrap_or_default();
            // `sizeof` would reject a bit-field.
            format!("(void)(({aggregate} *)0)->{member};")
        }
        Check::Type(name) if name.contains(['(', '[']) => format!("(void)sizeof({name});"),
        // The `typedef` rejects a variable, and the `sizeof` an incomplete type.
        Check::Type(name) => format!("typedef {name} gantry_type; (void)sizeof({name});"),
        Check::Builtin(name) => {
            format!("\n#if !__has_builtin({name})\n(void){MISSING_SYMBOL};\n#endif\n")
        }
        _ => match format_expression(check) {
            // No compiler can fold the remainder of an address.
            Some(value) => format!("enum {{ gantry_is_constant = (int)(({value}) % 251) }};"),
            None => format!("(void){MISSING_SYMBOL};"),
        },
    };
    format!("static __inline__ void gantry_{index}(void) {{ {body} }}\n")
}

fn guard_with_ifndef(name: &str, statement: &str) -> String {
    if is_identifier(name) {
        format!("\n#ifndef {name}\n{statement}\n#endif\n")
    } else {
        statement.into()
    }
}

/// `char *, int)` becomes `(char *)0, (int)0`.
fn format_null_arguments(types: &str) -> String {
    let types = types.trim_end().strip_suffix(')').unwrap_or(types).split(',').map(str::trim);
    let arguments =
        types.filter(|name| !matches!(*name, "" | "void")).map(|name| format!("({name})0"));
    arguments.collect::<Vec<_>>().join(", ")
}

/// The constant expression that `check` evaluates.
pub fn format_expression(check: &Check) -> Option<String> {
    match check {
        Check::SizeOf(name) => Some(format!("sizeof({name})")),
        // As Autoconf measures it: `__alignof__` returns the preferred alignment, which may be
        // more.
        Check::AlignOf(name) => Some(format!("__builtin_offsetof(gantry_padded({name}), second)")),
        Check::Integer(text) => Some(text.clone()),
        Check::BigEndian => Some("__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__".into()),
        _ => None,
    }
}

/// The definitions that [`format_expression`] requires.
pub fn get_helper_definitions(check: &Check, language: Language) -> &'static str {
    match (check, language) {
        (Check::AlignOf(_), Language::C) => {
            "#define gantry_padded(type) struct { char first; __typeof__(type) second; }\n"
        }
        (Check::AlignOf(_), Language::Cxx) => {
            "template <class T> struct gantry_pair { char first; T second; };\n\
             #define gantry_padded(...) gantry_pair<__VA_ARGS__ >\n"
        }
        _ => "",
    }
}

/// An array from which `value` can be read without running the program. The last element is 0 for a
/// non-negative value, 1 for a negative one and 2 for one that exceeds 64 bits.
pub fn generate_record(index: usize, value: &str) -> String {
    format!(
        "__attribute__((__used__)) static const unsigned long long gantry_record_{index}[] = {{ \
         {RECORD_MARKER:#x}ULL, {index}, (unsigned long long)({value}), (unsigned long long)(({value}) < 0 \
         ? (({value}) == (long long)({value}) ? 1 : 2) \
         : (({value}) == (unsigned long long)({value}) ? 0 : 2)) }};\n"
    )
}

/// Strong references to bare symbols, which no optimiser can remove. Assembler labels avoid
/// conflicts with builtins, macros and prototypes.
pub fn generate_function_references(names: &[&str], needs_code: bool) -> String {
    let mut text = String::from(INCLUDE_STUBS);
    text += "#define gantry_text(word) #word\n\
             #define gantry_symbol(prefix, name) __asm__(gantry_text(prefix) name)\n";
    let mut table = String::new();
    for (index, name) in names.iter().enumerate() {
        let declaration = format!("char gantry_{index}(void) gantry_symbol(__USER_LABEL_PREFIX__,");
        _ = writeln!(text, "#if defined __stub_{name} || defined __stub___{name}");
        _ = writeln!(text, "{declaration} \"{STUB_PREFIX}{name}\");\n#else");
        _ = writeln!(text, "{declaration} \"{name}\");\n#endif");
        _ = write!(table, "gantry_{index}, ");
    }
    if !needs_code {
        return text + &format!("char (*gantry_table[])(void) __asm__(\"main\") = {{ {table}}};\n");
    }
    _ = writeln!(text, "static char (*volatile gantry_table[])(void) = {{ {table}}};");
    text + "int main(int argc, char **argv) { return gantry_table[argc - 1](); }\n"
}

/// A reference to `name`, after macro expansion by the includes.
pub fn generate_symbol_reference(context: &Context, name: &str) -> String {
    let mut text = generate_includes(context) + INCLUDE_STUBS;
    if is_identifier(name) {
        _ = writeln!(text, "#if defined __stub_{name} || defined __stub___{name}");
        _ = writeln!(text, "#error \"{name} is a stub that always fails\"\n#endif");
    }
    _ = writeln!(text, "static __typeof__(&{name}) volatile gantry_address;");
    text + &format!("int main(void) {{ gantry_address = &{name}; return !gantry_address; }}\n")
}

pub const MACRO_MARKERS: [&str; 2] = ["gantry_value_starts", "gantry_value_ends"];

pub fn generate_macro_expansion(context: &Context, name: &str) -> String {
    let [start, end] = MACRO_MARKERS;
    format!("{}#ifdef {name}\n{start} {name} {end}\n#endif\n", generate_includes(context))
}

/// A declaration that is valid for the attribute. A bare attribute name gets default arguments.
pub fn generate_attribute_test(context: &Context, text: &str, declaration_kind: Place) -> String {
    let name = strip_arguments(text).trim_matches('_');
    let arguments = match name {
        _ if text.contains('(') => "",
        "alias" | "ifunc" | "weakref" | "cleanup" => "(gantry_target)",
        "alloc_align" | "alloc_size" | "format_arg" => "(1)",
        "assume_aligned" | "vector_size" => "(16)",
        "error" | "warning" => "(\"message\")",
        "format" => "(__printf__, 1, 2)",
        "optimize" => "(\"O2\")",
        "section" => "(\".gantry\")",
        "tls_model" => "(\"initial-exec\")",
        "visibility" => "(\"hidden\")",
        _ => "",
    };
    let mut text = format!("{text}{arguments}");
    if name != "cleanup" {
        text = text.replace("gantry_target", "\"gantry_target\"");
    }
    let target = text.split(['(', ')', '"']).map(str::trim).filter(|part| !part.is_empty()).nth(1);
    let target = target.unwrap_or("gantry_target");
    let declaration = match (declaration_kind, name) {
        (Place::Function, "alias" | "weakref") => {
            let storage = if name == "weakref" { "static " } else { "" };
            format!("int {target}(void) {{ return 0; }}\n{storage}int gantry_f(void) @;")
        }
        (Place::Function, "ifunc") => {
            format!("int (*{target}(void))(void) {{ return 0; }}\nint gantry_f(void) @;")
        }
        (Place::Function, "alloc_align" | "alloc_size") => {
            "void *gantry_f(int, int, int) @;".into()
        }
        (Place::Function, "artificial" | "gnu_inline") => {
            "@ extern __inline__ void gantry_f(void) {}".into()
        }
        (Place::Function, "constructor" | "destructor" | "naked" | "noreturn") => {
            "void gantry_f(void) @;".into()
        }
        (Place::Function, "externally_visible" | "retain" | "used") => {
            "@ void gantry_f(void) {}".into()
        }
        (Place::Function, _) => "char *gantry_f(const char *, ...) @;".into(),
        (Place::Variable, "cleanup") => {
            format!("void {target}(int *);\nvoid gantry_f(void) {{ int gantry_v @ = 0; }}")
        }
        (Place::Variable, "nonstring") => "char gantry_v[4] @;".into(),
        (Place::Variable, "packed") => "struct gantry_s { char first; int second @; };".into(),
        (Place::Variable, "tls_model") => "__thread int gantry_v @;".into(),
        (Place::Variable, _) => "int gantry_v @;".into(),
        (Place::Type, "mode" | "vector_size") => "typedef int gantry_t @;".into(),
        (Place::Type, "transparent_union") => {
            "union @ gantry_u { int *first; char *second; };".into()
        }
        (Place::Type, _) => "struct @ gantry_s { char first; int second; };".into(),
        (Place::Statement, "musttail") => {
            "int gantry_g(int);\nint gantry_f(int n) { @ return gantry_g(n); }".into()
        }
        (Place::Statement, _) => {
            "int gantry_f(int n) { switch (n) { case 0: n++; @; case 1: n++; } return n; }".into()
        }
    };
    let declaration = declaration.replace('@', &format!("__attribute__(({text}))"));
    let declaration = match context.compiler.language {
        Language::C => declaration,
        Language::Cxx => format!("extern \"C\" {{\n{declaration}\n}}"),
    };
    format!(
        "{}#pragma GCC diagnostic error \"-Wattributes\"\n{declaration}\n",
        generate_includes(context)
    )
}

/// A user's program. A `static inline` function that is never referenced is the code under test,
/// but would not be compiled, so it is marked as used.
pub fn generate_user_program(context: &Context, program: &str) -> String {
    let program = program.trim_start_matches('\u{feff}');
    let list_identifiers =
        || program.split(|character: char| !character.is_ascii_alphanumeric() && character != '_');
    let mut text = generate_includes(context);
    for line in program.split_inclusive('\n') {
        let leading_tokens: Vec<_> = strip_arguments(line).split([' ', '\t', '*']).collect();
        if let ["static", "inline" | "__inline" | "__inline__", .., name] = leading_tokens[..]
            && line.contains('(')
            && !name.starts_with("__attribute")
            && list_identifiers().filter(|identifier| *identifier == name).count() == 1
        {
            text += "__attribute__((__used__)) ";
        }
        text += line;
    }
    if text.ends_with('\n') { text } else { text + "\n" }
}

pub fn is_identifier(text: &str) -> bool {
    text.starts_with(|first: char| !first.is_ascii_digit())
        && text
            .chars()
            .all(|character| character.is_alphanumeric() || character == '_' || character == '$')
}
