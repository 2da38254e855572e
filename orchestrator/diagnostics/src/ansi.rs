//! Removes terminal escape sequences from the output of tools.

const ESCAPE: char = '\x1b';
const BELL: char = '\x07';
/// CAN and SUB abort any sequence.
const ABORT_CHARACTERS: [char; 2] = ['\x18', '\x1a'];

/// The position within an ECMA-48 sequence.
#[derive(Clone, Copy, PartialEq)]
enum State {
    Text,
    Escape,
    Intermediate,
    ControlSequence,
    OperatingSystemCommand,
    ControlString,
}

/// Returns `text` without escape sequences and without control characters other than whitespace.
pub fn strip_ansi_codes(text: &str) -> String {
    let mut stripped_text = String::with_capacity(text.len());
    let mut state = State::Text;
    for character in text.chars() {
        let is_visible = match state {
            State::OperatingSystemCommand | State::ControlString => false,
            _ if character.is_ascii_control() => character.is_ascii_whitespace(),
            _ => state == State::Text,
        };
        if is_visible {
            stripped_text.push(character);
        }
        state = match (state, character) {
            (_, ESCAPE) => State::Escape,
            _ if ABORT_CHARACTERS.contains(&character) => State::Text,
            (State::Escape, '[') => State::ControlSequence,
            (State::Escape, ']') => State::OperatingSystemCommand,
            (State::Escape, 'P' | 'X' | '^' | '_') => State::ControlString,
            (State::Escape, ' '..='/') => State::Intermediate,
            (State::Escape | State::Intermediate, '0'..='~')
            | (State::ControlSequence, '@'..='~')
            | (State::OperatingSystemCommand, BELL) => State::Text,
            _ => state,
        };
    }
    stripped_text
}

#[test]
fn strips_sequences_and_keeps_text_and_whitespace() {
    for (text, expected) in [
        ("\x1b[01;31m\x1b[Kerror:\x1b[m\x1b[K ‘x’\r\n\t", "error: ‘x’\r\n\t"),
        ("\x1b]8;;https://example.org/é\x07-Wall\x1b]8;;\x1b\\]", "-Wall]"),
        ("a\x1b(Bb\x1b7c\x1bPdata\x1b\\d", "abcd"),
        ("a\0\x08\x7fb\x1b[1\x18c\x1b[", "abc"),
    ] {
        assert_eq!(strip_ansi_codes(text), expected);
    }
}
