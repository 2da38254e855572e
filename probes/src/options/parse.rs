//! Splits a command line into options with their arguments.

use super::table::find_spec;
use super::{Arity, Class, OptionSpec, Phase, Recipient};

/// An option with its arguments, or one operand.
#[derive(Debug)]
pub struct ParsedOption<'a, Token = String> {
    pub spec: &'static OptionSpec,
    /// As written, and never empty.
    pub tokens: &'a [Token],
}

impl<Token> Clone for ParsedOption<'_, Token> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<Token> Copy for ParsedOption<'_, Token> {}

/// Iterates `arguments`, which exclude the program. Each token is in exactly one item.
pub fn parse_options<Token: AsRef<str>>(
    mut arguments: &[Token],
) -> impl Iterator<Item = ParsedOption<'_, Token>> + Clone {
    std::iter::from_fn(move || {
        let first = arguments.first()?.as_ref();
        let spec = find_spec(first);
        let token_count = arguments.len().min(1 + spec.count_separate_arguments(first));
        Some(ParsedOption { spec, tokens: arguments.split_off(..token_count)? })
    })
}

/// The number of tokens after `token` that are its arguments, regardless of their syntax.
pub fn count_separate_arguments(token: &str) -> usize {
    find_spec(token).count_separate_arguments(token)
}

impl OptionSpec {
    fn count_separate_arguments(&self, token: &str) -> usize {
        match self.arity {
            Arity::NoArgument | Arity::Joined | Arity::CommaJoined => 0,
            Arity::Separate(count) => count,
            Arity::JoinedOrSeparate | Arity::EqualsOrSeparate => usize::from(token == self.prefix),
            Arity::JoinedAndSeparate => 1,
        }
    }
}

impl<'a, Token: AsRef<str>> ParsedOption<'a, Token> {
    /// The canonical name without the value, or the whole token if the table does not list it.
    pub fn name(&self) -> &'a str {
        if self.spec.name.is_empty() { self.tokens[0].as_ref() } else { self.spec.name }
    }

    /// Whether it is an option that the table does not list.
    pub fn is_unlisted(&self) -> bool {
        self.spec.name.is_empty() && self.get_class() == Class::Other
    }

    pub fn get_class(&self) -> Class {
        self.spec.class
    }

    pub fn get_phase(&self) -> Phase {
        self.spec.phase
    }

    /// The first argument, joined or separate. It is always a suffix of its token.
    pub fn get_value(&self) -> Option<&'a str> {
        let first = self.tokens[0].as_ref();
        if self.spec.count_separate_arguments(first) > 0 {
            return self.tokens.get(1).map(AsRef::as_ref);
        }
        let suffix = &first[self.spec.prefix.len()..];
        match self.spec.arity {
            Arity::NoArgument => None,
            Arity::EqualsOrSeparate => suffix.strip_prefix('='),
            _ => Some(suffix),
        }
    }

    /// The value, if it is a file or directory to read. `None` for a search directory that starts
    /// with `=` or `$SYSROOT`, which is relative to the sysroot.
    pub fn get_input_path(&self) -> Option<&'a str> {
        let value = self.get_value()?;
        let is_path = match self.get_class() {
            Class::IncludeDirectory | Class::LibraryDirectory => {
                !value.starts_with('=') && !value.starts_with("$SYSROOT")
            }
            Class::ForcedInclude | Class::Sysroot | Class::ResponseFile => true,
            Class::Toolchain => !matches!(self.name(), "-fuse-ld=" | "--gcc-triple="),
            Class::HeaderSource => !self.name().starts_with("-fmodule"),
            _ => matches!(self.name(), "-T" | "-iprefix"),
        };
        is_path.then_some(value)
    }

    /// The tokens, with [`ParsedOption::get_value`] replaced by `value`.
    pub fn replace_value(&self, value: &str) -> Vec<String> {
        let mut tokens: Vec<_> =
            self.tokens.iter().map(|token| token.as_ref().to_owned()).collect();
        if let Some(old_value) = self.get_value() {
            let token = &mut tokens[usize::from(self.tokens.len() > 1)];
            token.replace_range(token.len() - old_value.len().., value);
        }
        tokens
    }

    /// The program to which the option passes its value.
    pub fn get_recipient(&self) -> Option<Recipient> {
        match self.get_class() {
            Class::Forward(recipient) => Some(recipient),
            _ => None,
        }
    }

    /// The arguments that the recipient receives: `-z` and `now` for `-Wl,-z,now`.
    pub fn get_forwarded_tokens(&self) -> Vec<&'a str> {
        match self.get_recipient().and(self.get_value()) {
            Some(list) if self.spec.arity == Arity::CommaJoined => list.split(',').collect(),
            value => value.into_iter().collect(),
        }
    }

    /// Whether this forwards an argument of the option that `previous` forwards, as the second
    /// half of `-Xlinker -rpath -Xlinker lib` does.
    pub fn is_continuation_of(&self, previous: &Self) -> bool {
        let takes_option = |token: &&str| {
            let name = token.trim_start_matches('-');
            matches!(name, "mllvm" | "plugin-opt" | "target-feature")
                || name.starts_with("plugin-arg-")
        };
        self.get_recipient().is_some()
            && self.get_recipient() == previous.get_recipient()
            && (self.get_value().is_some_and(|value| !value.starts_with('-'))
                || previous.get_forwarded_tokens().last().is_some_and(takes_option))
    }

    /// Whether it requests or configures a depfile, directly or as `-Wp,-MD,file` does.
    pub fn is_depfile_option(&self) -> bool {
        self.get_class() == Class::Depfile
            || self.name() == "-Wp,"
                && matches!(self.get_forwarded_tokens()[..], ["-MD" | "-MMD", _, ..])
    }
}
