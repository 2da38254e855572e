//! Tokenizes LLVM's textual IR, skipping strings and comments.

use std::borrow::Cow;
use std::fmt::Write;
use std::ops::Range;

#[derive(Debug, PartialEq, Eq)]
pub enum Token<'a> {
    /// `@name`
    Global(Cow<'a, [u8]>),
    /// `$name`
    Comdat(Cow<'a, [u8]>),
    /// `!12`
    Node(u32),
    /// A keyword, type or number.
    Keyword(&'a str),
}

fn is_name_byte(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || b"-$._".contains(byte)
}

pub fn tokenize(text: &str) -> impl Iterator<Item = (Range<usize>, Token<'_>)> {
    let bytes = text.as_bytes();
    let skip_past = move |start: usize, delimiter: u8| {
        memchr::memchr(delimiter, &bytes[start..]).map_or(bytes.len(), |offset| start + offset + 1)
    };
    let find_name_end = move |start: usize| match bytes.get(start) {
        Some(b'"') => skip_past(start + 1, b'"'),
        _ => start + bytes[start..].iter().take_while(|byte| is_name_byte(byte)).count(),
    };
    let mut offset = 0;
    std::iter::from_fn(move || {
        loop {
            let (start, first_byte) = (offset, *bytes.get(offset)?);
            offset = match first_byte {
                b';' => skip_past(start, b'\n'),
                b'@' | b'$' | b'!' | b'%' => find_name_end(start + 1),
                _ => find_name_end(start).max(start + 1),
            };
            let token = match first_byte {
                b'@' => Token::Global(unquote(&bytes[start + 1..offset])),
                b'$' => Token::Comdat(unquote(&bytes[start + 1..offset])),
                b'!' => match text[start + 1..offset].parse() {
                    Ok(id) => Token::Node(id),
                    Err(_) => continue,
                },
                _ if is_name_byte(&first_byte) => Token::Keyword(&text[start..offset]),
                _ => continue,
            };
            return Some((start..offset, token));
        }
    })
}

/// Returns the IDs of the metadata nodes that `text` refers to.
pub fn find_node_ids(text: &str) -> impl Iterator<Item = u32> {
    tokenize(text)
        .filter_map(|(_, token)| if let Token::Node(id) = token { Some(id) } else { None })
}

fn unquote(name: &[u8]) -> Cow<'_, [u8]> {
    let [b'"', quoted @ .., b'"'] = name else { return Cow::Borrowed(name) };
    let parse_hex_digit = |byte: &u8| char::from(*byte).to_digit(16).unwrap_or(0) as u8;
    let (mut remaining, mut unescaped) = (quoted, Vec::new());
    loop {
        let (byte, tail) = match remaining {
            [] => return Cow::Owned(unescaped),
            [b'\\', b'\\', tail @ ..] => (b'\\', tail),
            [b'\\', high, low, tail @ ..] => {
                (parse_hex_digit(high) << 4 | parse_hex_digit(low), tail)
            }
            [byte, tail @ ..] => (*byte, tail),
        };
        unescaped.push(byte);
        remaining = tail;
    }
}

/// Formats `name` as a quoted and escaped identifier with the prefix `sigil`.
pub fn quote_identifier(sigil: char, name: &str) -> String {
    let mut quoted_text = format!("{sigil}\"");
    for byte in name.bytes() {
        if is_name_byte(&byte) {
            quoted_text.push(byte.into());
        } else {
            // Writing to a string cannot fail.
            let _ = write!(quoted_text, "\\{byte:02X}");
        }
    }
    quoted_text + "\""
}

/// Appends `text` to `output`, replacing each token for which `get_replacement` returns `Some`.
pub fn replace_tokens(
    text: &str,
    output: &mut String,
    mut get_replacement: impl FnMut(Token) -> Option<String>,
) {
    let mut copied_end = 0;
    for (range, token) in tokenize(text) {
        if let Some(replacement) = get_replacement(token) {
            output.extend([&text[copied_end..range.start], &replacement]);
            copied_end = range.end;
        }
    }
    output.push_str(&text[copied_end..]);
}
