//! Parses the arguments that the planner generates for a worker job. A build script has no clap.

use gantry_diagnostics::diagnostic::{Error, Result};

/// Options of the form `--name=value`, optionally followed by `--` and trailing arguments.
pub struct JobArguments<'a> {
    options: Vec<(&'a str, &'a str)>,
    trailing: &'a [String],
}

impl<'a> JobArguments<'a> {
    /// Calls `create_job` with the parsed `arguments`, and rejects any that it does not take.
    pub fn parse_job<Job>(
        arguments: &'a [String],
        create_job: fn(&mut JobArguments) -> Result<Job>,
    ) -> Result<Job> {
        let (options, trailing) = match arguments.iter().position(|argument| argument == "--") {
            Some(index) => (&arguments[..index], &arguments[index + 1..]),
            None => (arguments, &[][..]),
        };
        let options = options.iter().map(|argument| {
            argument.strip_prefix("--").and_then(|option| option.split_once('=')).ok_or_else(|| {
                Error::failed(format!("the worker argument `{argument}` is not `--name=value`"))
            })
        });
        let mut job_arguments = JobArguments { options: options.collect::<Result<_>>()?, trailing };
        let job = create_job(&mut job_arguments)?;
        if let Some((name, _)) = job_arguments.options.first() {
            return Err(Error::failed(format!("unknown worker option `--{name}`")));
        }
        if let Some(argument) = job_arguments.trailing.first() {
            return Err(Error::failed(format!("unexpected worker argument `{argument}`")));
        }
        Ok(job)
    }

    /// Removes every `--name` option, and returns the values in order.
    pub fn take_all<T: From<&'a str>>(&mut self, name: &str) -> Vec<T> {
        let matches = self.options.extract_if(.., |(option_name, _)| *option_name == name);
        matches.map(|(_, value)| value.into()).collect()
    }

    pub fn take_optional<T: From<&'a str>>(&mut self, name: &str) -> Result<Option<T>> {
        let mut values = self.take_all(name);
        if values.len() > 1 {
            return Err(Error::failed(format!("the worker option `--{name}` is repeated")));
        }
        Ok(values.pop())
    }

    pub fn take_required<T: From<&'a str>>(&mut self, name: &str) -> Result<T> {
        self.take_optional(name)?
            .ok_or_else(|| Error::failed(format!("the worker option `--{name}` is missing")))
    }

    /// Removes and returns the arguments after `--`.
    pub fn take_trailing(&mut self) -> Vec<String> {
        std::mem::take(&mut self.trailing).to_vec()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse_line(line: &str) -> Result<(String, Vec<String>, Vec<String>)> {
        let arguments: Vec<_> = line.split(' ').map(String::from).collect();
        JobArguments::parse_job(&arguments, |options| {
            Ok((
                options.take_required("output")?,
                options.take_all("flag"),
                options.take_trailing(),
            ))
        })
    }

    #[test]
    fn keeps_values_verbatim_and_in_order() {
        let (output, flags, trailing) =
            parse_line("--flag=-DA=1 --output=a --flag= --flag=-- -- cc -- --flag=b").unwrap();
        assert_eq!(output, "a");
        assert_eq!(flags, ["-DA=1", "", "--"]);
        assert_eq!(trailing, ["cc", "--", "--flag=b"]);
    }

    #[test]
    fn rejects_malformed_missing_repeated_and_unknown_options() {
        for (line, expected) in [
            ("--output a", "the worker argument `--output` is not `--name=value`"),
            ("--flag=a", "the worker option `--output` is missing"),
            ("--output=a --output=b", "the worker option `--output` is repeated"),
            ("--output=a --other=b", "unknown worker option `--other`"),
        ] {
            assert_eq!(parse_line(line).unwrap_err().diagnostics()[0].message, expected);
        }
    }
}
