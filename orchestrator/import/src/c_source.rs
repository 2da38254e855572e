//! Lexical helpers for C source text.

/// Removes block comments. String literals are not parsed, which can only cause a missed match.
pub fn strip_comments(mut text: &str) -> String {
    let mut stripped_text = String::with_capacity(text.len());
    while let Some((before, after)) = text.split_once("/*") {
        stripped_text.push_str(before);
        text = after.split_once("*/").map_or("", |(_, rest)| rest);
    }
    stripped_text + text
}

/// Removes comments and whitespace, so that Autoconf's standard test programs can be recognized.
pub fn minify_source(text: &str) -> String {
    strip_comments(text).split_whitespace().collect()
}

/// Whether `minified` is an empty program, such as those that test a compiler flag.
pub fn is_empty_program(minified: &str) -> bool {
    let body = minified.strip_prefix("intmain(").and_then(|rest| rest.split_once("){"));
    let body = body.map(|(_, body)| body.replace(';', ""));
    minified.is_empty() || matches!(body.as_deref(), Some("}" | "return0}" | "return0return0}"))
}

pub fn find_identifiers(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character: char| !character.is_ascii_alphanumeric() && character != '_')
        .filter(|token| !token.is_empty())
}

/// Returns the text after `#name`, if `line` is that preprocessor directive.
pub fn parse_directive<'a>(line: &'a str, name: &str) -> Option<&'a str> {
    Some(line.trim_start().strip_prefix('#')?.trim_start().strip_prefix(name)?.trim_start())
}

/// Returns the file names in the `#include` directives of `text`.
pub fn find_includes(text: &str) -> impl Iterator<Item = &str> {
    let files =
        text.lines().filter_map(|line| parse_directive(line, "include")?.strip_prefix(['<', '"']));
    files.filter_map(|file| file.split(['>', '"']).next())
}
