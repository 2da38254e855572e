//! Replaces values that may be secret with digests, because the lock is committed.

use std::sync::LazyLock;

use gantry_base::Digest;
use gantry_config::manifest::FILE_NAME;
use gantry_diagnostics::origin::Origin;
use regex_lite::Regex;

const DIGEST_PREFIX: &str = "sha256:";

/// An option that defines a macro or a symbol, alone or within a list such as `-Wp,-DX=1`.
static DEFINITION_OPTION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(^|[,=\s])(-D|--define-macro|--?defsym)[,=]?").expect("the pattern is valid")
});

pub fn hash_text(text: &str) -> String {
    format!("{DIGEST_PREFIX}{}", Digest::from_bytes(text))
}

/// Whether a value from `origin` comes from a committed file, and is therefore public.
pub fn is_committed(origin: &Origin) -> bool {
    match origin {
        Origin::Default => true,
        Origin::File { file, .. } => {
            file.name.ends_with(FILE_NAME) || file.name.contains("profiles/")
        }
        _ => false,
    }
}

/// For each of `tokens`, the offset of its first macro value, if any.
pub fn find_macro_values(tokens: &[String]) -> Vec<Option<usize>> {
    let mut expects_definition = false;
    let find_value = |token: &String| {
        // As in `-Xpreprocessor -D -Xpreprocessor X=1`.
        if expects_definition && token.starts_with("-X") {
            return None;
        }
        let option_end = DEFINITION_OPTION.find(token).map(|option| option.end());
        let name_start = if expects_definition { Some(0) } else { option_end };
        expects_definition = name_start == Some(token.len());
        Some(name_start? + token[name_start?..].find('=')? + 1)
    };
    tokens.iter().map(find_value).collect()
}

/// `tokens` with a digest for each macro value, where `is_private` accepts the token's index.
pub fn mask_macro_values(tokens: &[String], is_private: impl Fn(usize) -> bool) -> Vec<String> {
    let mask_token = |(index, (token, offset)): (usize, (&String, Option<usize>))| match offset
        .filter(|_| is_private(index))
        .map(|offset| token.split_at(offset))
    {
        Some((name, value)) if !is_digest(value) => format!("{name}{}", hash_text(value)),
        _ => token.clone(),
    };
    tokens.iter().zip(find_macro_values(tokens)).enumerate().map(mask_token).collect()
}

/// Masks every macro value in the shell-quoted `text`, so that two origins of one value compare equal.
pub fn mask_all_macro_values(text: &str) -> String {
    let tokens = shlex::split(text).unwrap_or_default();
    let masked_tokens = mask_macro_values(&tokens, |_| true);
    if masked_tokens == tokens { text.to_owned() } else { join_tokens(&masked_tokens) }
}

pub fn join_tokens(tokens: &[String]) -> String {
    shlex::try_join(tokens.iter().map(String::as_str)).unwrap_or_default()
}

fn is_digest(text: &str) -> bool {
    text.strip_prefix(DIGEST_PREFIX).is_some_and(|digits| {
        digits.len() == 64 && digits.bytes().all(|digit| digit.is_ascii_hexdigit())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mask_all_macro_values_covers_every_define_syntax_idempotently() {
        for flags in [
            "-DKEY=secret",
            "-D KEY=secret",
            "'-DKEY(x)=\"a secret\"'",
            "-Wp,-DA=1,-DKEY=secret",
            "-Wp,-D,KEY=secret",
            "--define-macro=KEY=secret",
            "--define-macro KEY=secret",
            "-Xpreprocessor -D -Xpreprocessor KEY=secret",
            "-Xcompiler=-DKEY=secret",
            "-Wl,--defsym,key=secret",
        ] {
            let masked_text = mask_all_macro_values(flags);
            assert!(!masked_text.contains("secret"), "{masked_text}");
            assert_eq!(mask_all_macro_values(&masked_text), masked_text);
        }
        let flags = "-DKEY -march=native -D X -std=c11 -I/a-Db=c";
        assert_eq!(mask_all_macro_values(flags), flags);
    }
}
