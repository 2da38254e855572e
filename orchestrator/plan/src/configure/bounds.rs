//! Version bounds, such as `>= 2.0, < 3`.

use std::cmp::Ordering;

use gantry_config::manifest::{compare_versions, parse_c_integer};
use gantry_diagnostics::diagnostic::{Diagnostic, Result};
use gantry_diagnostics::origin::Located;

type Comparison = fn(Ordering) -> bool;

const OPERATORS: [(&str, Comparison); 7] = [
    (">=", Ordering::is_ge),
    ("<=", Ordering::is_le),
    ("==", Ordering::is_eq),
    ("!=", Ordering::is_ne),
    (">", Ordering::is_gt),
    ("<", Ordering::is_lt),
    ("=", Ordering::is_eq),
];

struct Bound<'a> {
    operator: &'static str,
    comparison: Comparison,
    version: &'a str,
}

/// An empty list accepts any version, even an unknown one.
pub struct Bounds<'a>(Vec<Bound<'a>>);

impl<'a> Bounds<'a> {
    pub fn parse(declared: Option<&'a Located<String>>) -> Result<Bounds<'a>> {
        let Some(declared) = declared else { return Ok(Bounds(Vec::new())) };
        let parse_bound = |text: &'a str| {
            let bound = OPERATORS.iter().find_map(|&(operator, comparison)| {
                Some(Bound {
                    operator,
                    comparison,
                    version: text.trim().strip_prefix(operator)?.trim(),
                })
            })?;
            let version = bound.version;
            let is_version = compare_versions(version, version).is_some() && !version.contains(' ');
            is_version.then_some(bound)
        };
        declared.split(',').map(parse_bound).collect::<Option<_>>().map(Bounds).ok_or_else(|| {
            Diagnostic::error(format!("`{}` is not a version bound", declared.value))
                .with_origin(&declared.origin)
                .hint("write a comparison and a version, with commas between bounds: `>= 2.0, < 3`")
                .into()
        })
    }

    pub fn is_satisfied_by(&self, version: Option<&str>) -> bool {
        self.0.iter().all(|bound| {
            version
                .and_then(|version| {
                    compare_versions(&to_decimal(version), &to_decimal(bound.version))
                })
                .is_some_and(bound.comparison)
        })
    }

    /// The first bound that is not in the encoding of `macro_value`, if that is one integer.
    /// 107400 may encode 1.74 or 10.74, so neither `1.80` nor `2` can be compared with it.
    pub fn find_incomparable(&self, macro_value: &str) -> Option<&'a str> {
        let digit_count = parse_c_integer(macro_value)?.to_string().len();
        let is_comparable = |version: &str| match version.split_once('.') {
            // The macro may be only the major version.
            Some((major, _)) => major != "0" && digit_count <= major.len(),
            None => version.starts_with('0') || digit_count <= version.len() + 1,
        };
        self.0.iter().map(|bound| bound.version).find(|version| !is_comparable(version))
    }

    /// The entries of a `.pc` file's `Requires` field for `module`, which has `found_version`.
    pub fn format_requirements(&self, module: &str, found_version: &str) -> Vec<String> {
        let name = get_module_name(module);
        let constraints = self.0.iter().map(|bound| {
            // pkg-config orders `2` before `2.0`.
            let is_equal = compare_versions(bound.version, found_version) == Some(Ordering::Equal);
            let version = if is_equal { found_version } else { bound.version };
            format!("{name} {} {version}", bound.operator.replace("==", "="))
        });
        let mut requirements: Vec<_> = constraints.collect();
        if requirements.is_empty() || name != module {
            requirements.insert(0, module.to_owned());
        }
        requirements
    }
}

/// `zlib` for `zlib >= 1.2`.
pub fn get_module_name(module: &str) -> &str {
    module.split([' ', '<', '>', '=', '!']).next().unwrap_or(module)
}

/// A version macro may be one C integer, such as `0x30000020L`.
fn to_decimal(version: &str) -> String {
    parse_c_integer(version).map_or_else(|| version.to_owned(), |number| number.to_string())
}
