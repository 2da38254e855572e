//! Dotted version numbers, as tools print them.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A version such as 12.2.0. Missing parts are 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Version {
    pub major: u32,
    pub minor: u32,
    pub patch: u32,
}

impl fmt::Display for Version {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}.{}.{}", self.major, self.minor, self.patch)
    }
}

/// The first dotted number in `banner`. A packager's version, in parentheses, is the fallback.
pub fn find_version(banner: &str) -> Option<&str> {
    let mut depth = 0usize;
    let mut parenthesized_version = None;
    for segment in
        banner.split_inclusive(|character: char| !character.is_ascii_digit() && character != '.')
    {
        let number = segment.trim_matches(|character: char| !character.is_ascii_digit());
        if number.contains('.') {
            if depth == 0 {
                return Some(number);
            }
            parenthesized_version = parenthesized_version.or(Some(number));
        }
        match segment.chars().last() {
            Some('(') => depth += 1,
            Some(')') => depth = depth.saturating_sub(1),
            Some('\n') if parenthesized_version.is_some() => break,
            _ => {}
        }
    }
    parenthesized_version
}

#[cfg(test)]
mod tests {
    use super::find_version;

    #[test]
    fn packager_version_is_only_a_fallback() {
        assert_eq!(find_version("gcc (Ubuntu 11.4.0-1ubuntu1~22.04) 11.4.1"), Some("11.4.1"));
        assert_eq!(find_version("m4 (GNU M4) 1.4.19\n"), Some("1.4.19"));
        assert_eq!(find_version("This is perl 5, (v5.36.0) built\nGPL 2.0"), Some("5.36.0"));
        assert_eq!(find_version("LLVM (http://llvm.org/):\n  LLVM version 22.1.0"), Some("22.1.0"));
        assert_eq!(find_version("x86_64 tool. No number."), None);
    }
}
