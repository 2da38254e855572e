//! The rules for contradictory flags, and their evaluation against a compile and a link.

use gantry_config::keywords;
use gantry_config::manifest::{Condition, FromToml, Node, ProbeLanguage, parse_toml};
use gantry_config::settings::{Flag, Settings};
use gantry_config::table;
use gantry_diagnostics::diagnostic::{Diagnostic, Result};
use gantry_diagnostics::origin::{Located, Origin};
use gantry_probes::{Family, Language};

use super::effective::{ResolvedFlags, SourcedDirective};

keywords! {
    enum RuleAction { Reject = "reject", Warn = "warn" }
}

keywords! {
    enum CompilerName { Gcc = "gcc", Clang = "clang" }
}

table! {
    pub struct Rule {
        verdict: Option<RuleAction>,
        when: Option<Condition>,
        compilers: Vec<CompilerName>,
        languages: Vec<ProbeLanguage>,
        /// Patterns that were passed and then cancelled.
        cancelled: Vec<Pattern>,
        /// Patterns that must all be in effect in a compile. `|` separates alternatives.
        compile: Vec<Pattern>,
        /// Patterns that must all be in effect in a link.
        link: Vec<Pattern>,
        /// The patterns must match in the order written.
        ordered: bool,
        /// The rule does not apply if one of these is in effect.
        unless: Vec<Pattern>,
        message: Located<String>,
        hint: Option<String>,
    }
}

table! {
    struct RuleFile {
        rules: Vec<Rule>,
    }
}

/// Flags separated by `|`, in which `*` matches any text.
#[derive(Clone, Debug)]
struct Pattern(Vec<String>);

impl FromToml for Pattern {
    fn from_toml(node: &Node) -> Result<Pattern> {
        let canonicalize =
            |text: &str| match Flag::from_token(text, &Origin::Default).directives.as_slice() {
                _ if text.contains('*') => Ok(text.to_owned()),
                [directive] if text.starts_with('-') => Ok(directive.text.clone()),
                _ => Err(Diagnostic::error(format!("`{text}` is not a single flag"))
                    .with_origin(&node.origin)
                    .hint("write each flag as a separate item; `|` separates alternatives")),
            };
        let text = String::from_toml(node)?;
        Ok(Pattern(text.split('|').map(str::trim).map(canonicalize).collect::<Result<_, _>>()?))
    }
}

impl gantry_config::manifest::schema::JsonSchema for Pattern {
    fn build_schema(
        schema: &mut gantry_config::manifest::schema::SchemaBuilder,
    ) -> serde_json::Value {
        String::build_schema(schema)
    }
}

impl Pattern {
    fn matches(&self, sourced: &SourcedDirective) -> bool {
        self.0.iter().any(|pattern| matches_glob(pattern, &sourced.directive.text))
    }
}

fn matches_glob(pattern: &str, text: &str) -> bool {
    // Fast path: almost every comparison fails on the literal prefix.
    let literal_prefix = pattern.bytes().take_while(|&byte| byte != b'*');
    if literal_prefix.zip(text.bytes()).any(|(expected, actual)| expected != actual) {
        return false;
    }
    let Some((first, rest)) = pattern.split_once('*') else { return pattern == text };
    let (middle, last) = rest.rsplit_once('*').unwrap_or(("", rest));
    let middle_text = text.strip_prefix(first).and_then(|text| text.strip_suffix(last));
    let find_end =
        |text: &'_ str, literal| text.find(literal).map(|offset| offset + str::len(literal));
    middle_text.is_some_and(|text| {
        middle
            .split('*')
            .try_fold(0, |offset, literal| Some(offset + find_end(&text[offset..], literal)?))
            .is_some()
    })
}

#[derive(Debug)]
pub struct Rules {
    rules: Vec<Rule>,
    built_in_count: usize,
}

impl Rules {
    /// Parses a rule table that is compiled into Gantry.
    pub fn parse_built_in(text: &str) -> Result<Rules> {
        let rules = RuleFile::from_toml(&parse_toml(text, "built-in rules")?)?.rules;
        Ok(Rules { built_in_count: rules.len(), rules })
    }

    pub fn load(settings: &Settings) -> Result<Rules> {
        let Rules { mut rules, built_in_count } =
            Rules::parse_built_in(include_str!("rules.toml"))?;
        for node in &settings.rules {
            let rule = Rule::from_toml(node)?;
            if rule.compile.is_empty() && rule.link.is_empty() {
                let error = Diagnostic::error("a rule needs flags in `compile` or `link`");
                return Err(error.with_origin(&node.origin).into());
            }
            if Condition::evaluate_all(&rule.when, settings)? {
                rules.push(rule);
            }
        }
        Ok(Rules { rules, built_in_count })
    }

    /// Applies a table in which each rule forbids single flags. The rule's message follows the
    /// flag.
    pub fn find_forbidden_flags(&self, flags: &[&Flag]) -> Vec<Diagnostic> {
        let mut diagnostics = vec![];
        for sourced in ResolvedFlags::new(flags).effective {
            let forbids_directive =
                |rule: &&Rule| rule.compile.iter().any(|pattern| pattern.matches(&sourced));
            diagnostics.extend(self.rules.iter().find(forbids_directive).map(|rule| {
                Diagnostic {
                    hint: rule.hint.clone(),
                    ..Diagnostic::error(format!("`{}` {}", sourced.flag, rule.message.value))
                        .with_origin(&sourced.flag.origin)
                }
            }));
        }
        diagnostics.dedup();
        diagnostics
    }

    /// The rule violations of a compile and the link of its object. `get_family` may run the
    /// compiler, so it is called only when a rule needs it.
    pub fn find_violations(
        &self,
        language: Language,
        compile: &ResolvedFlags,
        link: &ResolvedFlags,
        get_family: &dyn Fn() -> Result<Family>,
    ) -> Result<Vec<Diagnostic>> {
        let language = if language == Language::C { ProbeLanguage::C } else { ProbeLanguage::Cxx };
        let get_compiler = || -> Result<_> {
            Ok(if get_family()? == Family::Gcc { CompilerName::Gcc } else { CompilerName::Clang })
        };
        let mut diagnostics = vec![];
        for (index, rule) in self.rules.iter().enumerate() {
            let Some(matching_flags) = rule.find_matching_flags(compile, link) else { continue };
            if (rule.languages.is_empty() || rule.languages.contains(&language))
                && (rule.compilers.is_empty() || rule.compilers.contains(&get_compiler()?))
            {
                diagnostics
                    .push(rule.create_diagnostic(&matching_flags, index >= self.built_in_count));
            }
        }
        Ok(diagnostics)
    }
}

impl Rule {
    /// The flags that match this rule, if every pattern has a match.
    fn find_matching_flags<'a>(
        &self,
        compile: &ResolvedFlags<'a>,
        link: &ResolvedFlags<'a>,
    ) -> Option<Vec<&'a Flag>> {
        let mut matching_flags = vec![];
        let requirements = [
            (&self.cancelled, &compile.cancelled),
            (&self.compile, &compile.effective),
            (&self.link, &link.effective),
        ];
        for (patterns, directives) in requirements {
            let mut rest = directives.as_slice();
            for pattern in patterns {
                let index = rest.iter().position(|sourced| pattern.matches(sourced))?;
                matching_flags.push(rest[index].flag);
                if self.ordered {
                    rest = &rest[index + 1..];
                }
            }
        }
        let is_exemption =
            |sourced: &SourcedDirective| self.unless.iter().any(|pattern| pattern.matches(sourced));
        let link_directives = if self.link.is_empty() { &[][..] } else { &link.effective };
        matching_flags.dedup();
        (!compile.effective.iter().chain(link_directives).any(is_exemption))
            .then_some(matching_flags)
    }

    fn create_diagnostic(&self, matching_flags: &[&Flag], is_project_rule: bool) -> Diagnostic {
        let diagnostic = match self.verdict {
            Some(RuleAction::Warn) => Diagnostic::warning(&self.message.value),
            _ => Diagnostic::error(&self.message.value),
        };
        let mut diagnostic =
            matching_flags.iter().fold(diagnostic, |diagnostic, flag| flag.add_label(diagnostic));
        if is_project_rule {
            diagnostic = diagnostic.label(&self.message.origin, "has this rule");
        }
        Diagnostic { hint: self.hint.clone(), ..diagnostic }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wildcard_matches_any_text() {
        for (pattern, text, expected) in [
            ("-O", "-O2", false),
            ("-O2", "-O", false),
            ("-std=*", "-std=", true),
            ("-std=*++*", "-std=gnu++17", true),
            ("-std=*++*", "-std=gnu17", false),
            ("-a*a", "-a", false),
            ("-W*b*c*d", "-Wcbd", false),
            ("-W*b*c*d", "-W*bccd", true),
        ] {
            assert_eq!(matches_glob(pattern, text), expected, "{pattern} {text}");
        }
    }
}
