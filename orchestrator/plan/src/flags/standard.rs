//! Treats a dependency's `-std=` as the minimum standard of its dependents.

use gantry_probes::options::{Class, ParsedOption, parse_options};
use gantry_probes::{Compiler, Context, Language};

/// The years of the standards, each with the suffixes that `-std=` takes for it.
#[rustfmt::skip]
const C_STANDARDS: &[(u32, &[&str])] = &[
    (1989, &["89", "90", "1990"]), (1994, &["199409"]), (1999, &["99", "9x", "1999", "199x"]),
    (2011, &["11", "1x", "2011"]), (2017, &["17", "18", "2017", "2018"]), (2023, &["23", "2x", "2024"]),
    (2029, &["2y"]),
];
#[rustfmt::skip]
const CXX_STANDARDS: &[(u32, &[&str])] = &[
    (1998, &["98", "03"]), (2011, &["11", "0x"]), (2014, &["14", "1y"]), (2017, &["17", "1z"]),
    (2020, &["20", "2a"]), (2023, &["23", "2b"]), (2026, &["26", "2c"]),
];

#[derive(Clone, Copy, Debug)]
pub struct Standard<'a> {
    language: Language,
    year: u32,
    /// The text after `c`, `gnu++` and so on.
    suffix: &'a str,
    has_gnu_extensions: bool,
}

fn get_standards(language: Language) -> &'static [(u32, &'static [&'static str])] {
    if language == Language::C { C_STANDARDS } else { CXX_STANDARDS }
}

impl<'a> Standard<'a> {
    /// The standard that `option` selects, if it is a known one. `-ansi` selects that of `language`.
    pub fn parse<Token: AsRef<str>>(
        option: &ParsedOption<'a, Token>,
        language: Language,
    ) -> Option<Self> {
        if option.get_class() != Class::Standard {
            return None;
        }
        let name =
            option.get_value().unwrap_or(if language == Language::C { "c89" } else { "c++98" });
        let suffix = ["gnu++", "c++", "gnu", "c", "iso9899:"]
            .iter()
            .find_map(|prefix| name.strip_prefix(prefix))?;
        let language = if name.contains("++") { Language::Cxx } else { Language::C };
        let (year, suffixes) =
            get_standards(language).iter().find(|(_, names)| names.contains(&suffix))?;
        let suffix = if name.starts_with("iso") { suffixes[0] } else { suffix };
        Some(Standard {
            language,
            year: *year,
            suffix,
            has_gnu_extensions: name.starts_with("gnu"),
        })
    }
}

/// The flag that raises a compile with `flags` to the highest of `minimums`, and that minimum's
/// index. `None` if the standard is high enough. `compiler` supplies the default standard.
pub fn raise_standard<Token: AsRef<str>>(
    compiler: &Compiler,
    flags: &[Token],
    minimums: &[Standard],
) -> Option<(usize, String)> {
    let language = compiler.language;
    let minimums = minimums.iter().enumerate().filter(|(_, minimum)| minimum.language == language);
    let (index, minimum) =
        minimums.max_by_key(|(_, minimum)| (minimum.year, minimum.has_gnu_extensions))?;
    let selected_standard =
        parse_options(flags).filter_map(|option| Standard::parse(&option, language));
    let selected_standard =
        selected_standard.filter(|standard| standard.language == language).last();
    if selected_standard.map_or_else(|| get_predefined_year(compiler), |standard| standard.year)
        >= minimum.year
    {
        return None;
    }
    let has_gnu_extensions = minimum.has_gnu_extensions
        || selected_standard.is_some_and(|standard| standard.has_gnu_extensions);
    let flag = match (minimum.suffix, has_gnu_extensions, language) {
        ("199409", ..) => "-std=iso9899:199409".to_owned(),
        (suffix, true, Language::C) => format!("-std=gnu{suffix}"),
        (suffix, false, Language::C) => format!("-std=c{suffix}"),
        (suffix, true, Language::Cxx) => format!("-std=gnu++{suffix}"),
        (suffix, false, Language::Cxx) => format!("-std=c++{suffix}"),
    };
    Some((index, flag))
}

/// The version macro of a draft has a date before that of its standard.
fn get_predefined_year(compiler: &Compiler) -> u32 {
    let name = if compiler.language == Language::C { "__STDC_VERSION__" } else { "__cplusplus" };
    let date_year = compiler
        .get_predefined_macro(name)
        .and_then(|date| date.get(..4)?.parse().ok())
        .unwrap_or(0);
    let mut years = get_standards(compiler.language).iter().map(|(year, _)| *year);
    years.find(|year| *year >= date_year).unwrap_or(date_year)
}

/// Adds the compile `flags` of a dependency to a probe's `context`.
pub fn add_dependency_flags(context: &mut Context, flags: &[&str]) {
    let mut minimums = Vec::new();
    for option in parse_options(flags) {
        match Standard::parse(&option, context.compiler.language) {
            Some(minimum) => minimums.push(minimum),
            None => context.flags.extend(option.tokens.iter().map(|&token| token.to_owned())),
        }
    }
    if let Some((_, flag)) = raise_standard(&context.compiler, &context.flags, &minimums) {
        context.flags.push(flag);
    }
}
