//! The file names of a shared library, from a plain or a Libtool version.

use gantry_diagnostics::diagnostic::{Diagnostic, Result};
use gantry_diagnostics::origin::Located;

#[derive(Debug, PartialEq, Eq)]
pub struct SharedNames {
    /// The library itself: `libx.so.1.2.3`.
    pub file: String,
    /// The name that programs pass to the loader: `libx.so.1`.
    pub soname: String,
    /// The name that `-lx` finds: `libx.so`.
    pub linker_name: String,
}

impl SharedNames {
    /// `suffix` allows two releases to be installed together, like Libtool's `-release`: it is part
    /// of every name except `linker_name`. `soversion` replaces the major version in the soname.
    pub fn new(stem: &str, suffix: &str, version: &[u32], soversion: Option<&str>) -> SharedNames {
        let format_name = |parts: &[u32]| {
            parts.iter().fold(format!("{stem}{suffix}.so"), |name, part| format!("{name}.{part}"))
        };
        let soname = match soversion {
            Some(soversion) => format!("{stem}{suffix}.so.{soversion}"),
            None => format_name(&version[..version.len().min(1)]),
        };
        let file = if version.is_empty() { soname.clone() } else { format_name(version) };
        SharedNames { file, soname, linker_name: format!("{stem}.so") }
    }

    /// Each symbolic link to the file.
    pub fn list_links(&self) -> impl Iterator<Item = &str> {
        let linker_name = (self.linker_name != self.soname).then_some(&self.linker_name);
        let names = [Some(&self.soname), linker_name].into_iter().flatten();
        names.filter(|name| **name != self.file).map(String::as_str)
    }
}

/// `MAJOR[.MINOR[.PATCH]]`.
pub fn parse_plain(text: &Located<String>) -> Result<Vec<u32>> {
    parse_numbers(text, '.', "MAJOR[.MINOR[.PATCH]]")
}

/// `CURRENT[:REVISION[:AGE]]`, numbered as Libtool does on ELF systems.
pub fn parse_libtool(text: &Located<String>) -> Result<Vec<u32>> {
    let numbers = parse_numbers(text, ':', "CURRENT[:REVISION[:AGE]]")?;
    let [current, revision, age] = [0, 1, 2].map(|index| numbers.get(index).copied().unwrap_or(0));
    let Some(major) = current.checked_sub(age) else {
        let message = format!("the age {age} is greater than the current interface {current}");
        let hint = "the age counts the earlier interfaces that the library still offers";
        return Err(Diagnostic::error(message).with_origin(&text.origin).hint(hint).into());
    };
    Ok(vec![major, age, revision])
}

fn parse_numbers(
    text: &Located<String>,
    separator: char,
    expected_format: &str,
) -> Result<Vec<u32>> {
    let numbers: Option<Vec<u32>> = text.split(separator).map(|part| part.parse().ok()).collect();
    numbers.filter(|numbers| numbers.len() <= 3).ok_or_else(|| {
        let message = format!("`{}` is not a library version", text.value);
        Diagnostic::error(message)
            .with_origin(&text.origin)
            .hint(format!("write {expected_format}"))
            .into()
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use gantry_diagnostics::origin::Origin;

    fn locate_text(value: &str) -> Located<String> {
        Located::new(value.into(), Origin::Default)
    }

    #[test]
    fn reorders_libtool_numbers() {
        assert_eq!(parse_libtool(&locate_text("7:2:3")).unwrap(), [4, 3, 2]);
        assert_eq!(parse_libtool(&locate_text("5")).unwrap(), [5, 0, 0]);
        for invalid in ["1:0:2", "1.0.0", "1:2:0:0", ""] {
            assert!(parse_libtool(&locate_text(invalid)).is_err(), "{invalid}");
        }
    }

    #[test]
    fn omits_link_with_the_library_file_name() {
        let list_links = |suffix, version: &[u32]| {
            SharedNames::new("libx", suffix, version, None)
                .list_links()
                .collect::<Vec<_>>()
                .join(" ")
        };
        assert_eq!(list_links("", &[]), "");
        assert_eq!(list_links("", &[1]), "libx.so");
        assert_eq!(list_links("-2", &[]), "libx.so");
        assert_eq!(list_links("-2", &[1, 0]), "libx-2.so.1 libx.so");
    }
}
