//! Removes URL credentials from text that is printed or logged.

use std::borrow::Cow;
use std::ops::Range;

const PLACEHOLDER: &str = "***";

/// A query parameter whose lowercase name contains one of these carries a credential.
const SECRET_PARAMETERS: [&str; 10] =
    ["auth", "credential", "hmac", "jwt", "key", "pass", "secret", "session", "sig", "token"];

/// Replaces the user information and the secret query values of each URL in `text`.
pub fn redact_credentials(text: &str) -> Cow<'_, str> {
    let ranges = find_credentials(text);
    if ranges.is_empty() {
        return Cow::Borrowed(text);
    }
    let mut redacted_text = String::with_capacity(text.len());
    let mut copied_length = 0;
    for range in ranges {
        if range.start >= copied_length {
            redacted_text.extend([&text[copied_length..range.start], PLACEHOLDER]);
        }
        copied_length = copied_length.max(range.end);
    }
    Cow::Owned(redacted_text + &text[copied_length..])
}

pub fn contains_credentials(text: &str) -> bool {
    !find_credentials(text).is_empty()
}

/// `url` without the user information before its host.
pub fn strip_user_info(url: &str) -> String {
    let Some((scheme, rest)) = url.split_once("://") else { return url.to_owned() };
    format!("{scheme}://{}", &rest[find_user_info_end(rest).map_or(0, |index| index + 1)..])
}

/// The byte ranges of the credentials in `text`, sorted by start. They may overlap.
fn find_credentials(text: &str) -> Vec<Range<usize>> {
    let is_terminator = |character: char| {
        character.is_whitespace() || character.is_control() || "\"`<>\\".contains(character)
    };
    let mut ranges = Vec::new();
    let mut separators = memchr::memmem::find_iter(text.as_bytes(), "://").peekable();
    while let Some(separator_index) = separators.next() {
        let start = separator_index + "://".len();
        let rest = &text[start..separators.peek().copied().unwrap_or(text.len())];
        let url = rest.split(is_terminator).next().unwrap_or(rest);
        if let Some(length) = find_user_info_end(url) {
            ranges.push(start..start + length);
        }
        let Some((path, query)) = url.split_once('?') else { continue };
        let mut offset = start + path.len() + 1;
        for parameter in query.trim_end_matches(['\'', ',', ':']).split('&') {
            if let Some((name, _)) = parameter.split_once('=')
                && SECRET_PARAMETERS.iter().any(|part| name.to_lowercase().contains(part))
            {
                ranges.push(offset + name.len() + 1..offset + parameter.len());
            }
            offset += parameter.len() + 1;
        }
    }
    ranges.sort_by_key(|range| range.start);
    ranges
}

/// The index of the `@` that ends the user information of `url`, which has no scheme.
fn find_user_info_end(url: &str) -> Option<usize> {
    let authority = url.split(['/', '?', '#']).next().unwrap_or(url);
    // A colon that is not followed by a port starts a password with an unescaped delimiter.
    let has_invalid_port = !authority.starts_with('[')
        && authority.split_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_err());
    authority.rfind('@').or_else(|| url.rfind('@').filter(|_| has_invalid_port))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn redacts_user_info_and_secret_parameters() {
        for (text, expected) in [
            ("git = 'https://me:p@ss@host/a.git' # x@y", "git = 'https://***@host/a.git' # x@y"),
            ("https://token@host:8/a,ssh://u:p@h", "https://***@host:8/a,ssh://***@h"),
            ("https://me:a/b?c@host/a", "https://***@host/a"),
            (
                "\"http://h/a?v=1&X-Amz-Signature=ab&Token=c\"",
                "\"http://h/a?v=1&X-Amz-Signature=***&Token=***\"",
            ),
        ] {
            assert_eq!(redact_credentials(text), expected);
        }
    }

    #[test]
    fn preserves_urls_without_credentials() {
        for text in ["https://host:80/@scope/a?id=3", "http://[::1]/a@b", "file:///a@b", "://"] {
            assert_eq!(redact_credentials(text), text);
        }
    }
}
