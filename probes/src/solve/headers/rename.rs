//! Renames the identifiers in preprocessed C, so that no two texts share one.

use rustc_hash::FxHashSet;

use crate::Compiler;

/// The keywords of every C standard in gcc 7 and later. A missing keyword only costs time: it is
/// renamed, and the header is then compiled unbatched.
const KEYWORDS: &str = "auto break case char const continue default do double else enum extern \
    float for goto if int long register return short signed sizeof static struct switch typedef \
    union unsigned void volatile while _Alignas _Alignof _Atomic _Bool _Complex _Float16 _Float32 \
    _Float32x _Float64 _Float64x _Float128 _Generic _Noreturn _Static_assert _Thread_local \
    __alignof __alignof__ __asm __asm__ __attribute __attribute__ __const __const__ __extension__ \
    __func__ __inline __inline__ __restrict __restrict__ __signed __signed__ __thread __typeof \
    __typeof__ __volatile __volatile__ __builtin_va_list";

/// Part of every renamed identifier.
pub const RENAME_SUFFIX: &str = "_gantry";

/// Library functions whose arguments gcc checks, however they are declared.
const TYPE_GENERIC: [&str; 3] = ["isinf", "isnan", "signbit"];

pub struct Renamer {
    keywords: FxHashSet<&'static str>,
}

pub struct Renamed<'a> {
    pub text: String,
    pub old_names: FxHashSet<&'a str>,
}

pub fn is_identifier_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$'
}

impl Renamer {
    pub fn new(compiler: &Compiler) -> Renamer {
        let mut keywords: FxHashSet<_> = KEYWORDS.split_whitespace().collect();
        let standard = compiler.get_predefined_macro("__STDC_VERSION__").unwrap_or("");
        if standard >= "199901L" {
            keywords.extend(["inline", "restrict"]);
        }
        if standard >= "202311L" {
            keywords.extend([
                "alignas",
                "alignof",
                "bool",
                "false",
                "nullptr",
                "static_assert",
                "true",
                "typeof",
            ]);
        }
        if compiler.get_predefined_macro("__SIZEOF_INT128__").is_some() {
            keywords.extend(["__int128", "__int128_t", "__uint128_t"]);
        }
        Renamer { keywords }
    }

    /// Returns `None` if `text` is unbalanced, or contains more than declarations.
    pub fn rename<'a>(&self, text: &'a str, text_index: usize) -> Option<Renamed<'a>> {
        // An attribute's name is kept. Its argument is renamed only if `text` also uses it
        // elsewhere.
        let mut candidates = Vec::new();
        let mut old_names = FxHashSet::default();
        let mut depth = 0usize;
        let mut attribute_depth = None;
        let (mut second_previous, mut previous) = (";", ";");
        let mut rest = text.trim_start();
        while !rest.is_empty() {
            let (token, after) = rest.split_at(measure_token(rest.as_bytes())?);
            match token.as_bytes()[0] {
                b'(' | b'[' | b'{' if previous == "[" && token == "[" => return None,
                b'(' | b'[' | b'{' => depth += 1,
                b')' | b']' | b'}' => {
                    depth = depth.checked_sub(1)?;
                    attribute_depth = attribute_depth.filter(|outer| depth > *outer);
                }
                first if first.is_ascii_digit() || !is_identifier_byte(first) => {}
                _ if token.starts_with("__attribute") && self.keywords.contains(token) => {
                    attribute_depth = attribute_depth.or(Some(depth))
                }
                _ if token.starts_with("__asm")
                    && depth == 0
                    && matches!(previous, ";" | "}" | "__extension__") =>
                {
                    return None;
                }
                _ if self.keywords.contains(token)
                    || attribute_depth.is_some_and(|outer| depth <= outer + 2) => {}
                // A format archetype. If it were renamed, gcc would not check the indexes after it.
                _ if attribute_depth.is_some() && second_previous.trim_matches('_') == "format" => {
                    if previous != "(" {
                        return None;
                    }
                }
                _ if depth > 0 && TYPE_GENERIC.contains(&token) => return None,
                _ if token.starts_with("__builtin_") && depth > 0 && previous != "extern" => {}
                // A literal prefix, or a name that gcc treats specially.
                _ if after.starts_with(['"', '\'']) || token == "main" => return None,
                _ if token.starts_with("__builtin_") => return None,
                _ if is_atomic_builtin(token) && after.trim_ascii_start().starts_with('(') => {
                    return None;
                }
                _ => {
                    candidates.push((text.len() - after.len(), token));
                    if attribute_depth.is_none() {
                        old_names.insert(token);
                    }
                }
            }
            (second_previous, previous, rest) = (previous, token, after.trim_ascii_start());
        }

        let suffix = format!("{RENAME_SUFFIX}{text_index}");
        let mut renamed_text = String::with_capacity(text.len() * 2);
        let mut copied_length = 0;
        for (end, _) in candidates.into_iter().filter(|(_, name)| old_names.contains(name)) {
            renamed_text.extend([&text[copied_length..end], &suffix]);
            copied_length = end;
        }
        renamed_text.extend([&text[copied_length..], "\n"]);
        (depth == 0).then_some(Renamed { text: renamed_text, old_names })
    }
}

/// Builtins whose calls gcc checks, however they are declared.
fn is_atomic_builtin(name: &str) -> bool {
    name.starts_with("__atomic_") || name.starts_with("__sync_")
}

/// Returns `None` for a directive, a comment, a digraph, an unterminated literal or a non-ASCII
/// character.
fn measure_token(text: &[u8]) -> Option<usize> {
    match text {
        [b'#' | b'\\' | 0x80.., ..] | [b'/', b'*' | b'/', ..] => None,
        [b'<', b'%' | b':', ..] | [b'%' | b':', b'>', ..] => None,
        [quote @ (b'"' | b'\''), ..] => {
            let mut offset = 1;
            while text.get(offset).filter(|byte| **byte != b'\n')? != quote {
                offset += if text[offset] == b'\\' { 2 } else { 1 };
            }
            Some(offset + 1)
        }
        [first, ..] if first.is_ascii_digit() => Some(
            text.iter().take_while(|byte| is_identifier_byte(**byte) || **byte == b'.').count(),
        ),
        _ => Some(text.iter().take_while(|byte| is_identifier_byte(**byte)).count().max(1)),
    }
}
