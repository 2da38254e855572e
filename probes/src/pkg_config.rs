//! Queries pkg-config, with its search directories and `.pc` files as cache inputs.

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};

use crate::cache::AccessedPaths;
use crate::process::{CommandSpec, TraceSink};
use crate::{CommandOutput, Error, Prober, Result};

/// A pkg-config query.
#[derive(Clone, Debug, Default)]
pub struct PackageQuery {
    /// The program and its first arguments. If empty, `pkg-config`.
    pub command: Vec<String>,
    /// A module with an optional version constraint: `zlib` or `zlib >= 1.2`.
    pub module: String,
    /// Directories of `.pc` files to search before all others.
    pub search_first: Vec<Utf8PathBuf>,
    /// Query the flags for a static link.
    pub is_static: bool,
    /// Searched instead of the build machine's directories.
    pub sysroot: Option<Box<crate::Sysroot>>,
}

/// The version and flags of a pkg-config module.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Package {
    pub version: String,
    pub compile_flags: Vec<String>,
    /// `-L`, `-l` and other link arguments, in order.
    pub libraries: Vec<String>,
}

impl Prober {
    /// The package, or the command that did not find it. It is an error of kind
    /// [`NotFound`](crate::ErrorKind::NotFound) if pkg-config itself is not installed.
    pub fn query_pkg_config(
        &self,
        query: &PackageQuery,
    ) -> Result<std::result::Result<Package, CommandOutput>> {
        if query.module.trim().is_empty() || query.module.starts_with('-') {
            return Err(Error::rejected(format!("`{}` is not a pkg-config module", query.module)));
        }
        let program = if query.command.is_empty() {
            vec!["pkg-config".into()]
        } else {
            query.command.clone()
        };
        let environment = self.runner.options.environment.iter();
        let inherited_variables = environment
            .filter(|(name, _)| name.starts_with("PKG_CONFIG_") && *name != "PKG_CONFIG_PATH");
        let mut variables: Vec<_> =
            inherited_variables.map(|(name, value)| (name.clone(), value.clone())).collect();
        let priority_dirs = query
            .search_first
            .iter()
            .map(AsRef::as_ref)
            .chain(self.runner.split_path_variable("PKG_CONFIG_PATH"));
        let priority_dirs: Vec<_> = priority_dirs.map(Utf8Path::as_str).collect();
        variables.push(("PKG_CONFIG_PATH".into(), priority_dirs.join(":")));
        if let Some(sysroot) = &query.sysroot {
            sysroot.add_variables(&mut variables);
        }
        let tool = self.identify_tool(&program)?;
        let purpose = format!("package {}", query.module);
        let run_pkg_config = |arguments: &[&str], reads: &mut AccessedPaths| {
            let argv = tool
                .argv
                .iter()
                .cloned()
                .chain(arguments.iter().map(|argument| argument.to_string()))
                .collect();
            self.runner.run_tool(CommandSpec {
                purpose: &purpose,
                argv,
                variables: &variables,
                decode_stdout: Some(decode_output),
                // A wrapper may read anything, and search other directories than it reports.
                trace: tool.is_script.then_some(TraceSink { reads, hashed_files: &tool.files }),
                ..CommandSpec::default()
            })
        };

        let mut key = self.start_key("pkg-config");
        key.add_field(tool.digest)
            .add_fields(&tool.argv)
            .add_field(self.runner.options.work_dir.as_str());
        key.add_fields(variables.iter().flat_map(|(name, value)| [name, value]));
        key.add_field(&query.module).add_number(query.is_static.into());
        key.add_field(format!("{:?}", query.sysroot));
        self.get_or_compute(key.finish(), |reads| {
            // Any `.pc` file can provide the module or one of its dependencies, so all are inputs.
            let built_in_path =
                run_pkg_config(&["--variable=pc_path", "pkg-config"], reads)?.stdout;
            let libdir = variables.iter().find(|(name, _)| name == "PKG_CONFIG_LIBDIR");
            let default_dirs = libdir.map_or(built_in_path.trim(), |(_, value)| value);
            for dir in priority_dirs
                .iter()
                .copied()
                .chain(default_dirs.split(':'))
                .filter(|dir| !dir.is_empty())
            {
                let names = self.get_dir_handle()?.list_directory(dir).unwrap_or_default();
                reads.searched_paths.extend(
                    names
                        .iter()
                        .filter(|name| name.ends_with(".pc"))
                        .map(|name| Utf8Path::new(dir).join(name)),
                );
                reads.searched_paths.push(dir.into());
            }
            let files =
                query.module.split_whitespace().filter(|argument| argument.ends_with(".pc"));
            reads.searched_paths.extend(files.map(Into::into));

            let mut outputs = Vec::new();
            for query_option in ["--modversion", "--cflags", "--libs"] {
                let mut arguments = vec!["--print-errors", query_option, &query.module];
                if query.is_static {
                    arguments.push("--static");
                }
                let output = run_pkg_config(&arguments, reads)?;
                if !output.success() {
                    return Ok(Err(output));
                }
                outputs.push(output);
            }
            let version = outputs[0].stdout.lines().next().unwrap_or_default().trim().into();
            let (mut compile_flags, mut libraries) =
                (parse_flags(&outputs[1])?, parse_flags(&outputs[2])?);
            if let Some(sysroot) = &query.sysroot {
                compile_flags = sysroot.restore_external_dirs(&compile_flags, reads);
                libraries = sysroot.restore_external_dirs(&libraries, reads);
            }
            Ok(Ok(Package { version, compile_flags, libraries }))
        })
    }
}

/// pkg-config escapes each byte of a non-ASCII character, so its output is not valid UTF-8.
fn decode_output(output: &[u8]) -> String {
    let mut decoded_bytes = Vec::with_capacity(output.len());
    let mut bytes = output.iter().copied();
    while let Some(byte) = bytes.next() {
        let escaped_byte = if byte == b'\\' { bytes.next() } else { None };
        match escaped_byte {
            Some(escaped) if escaped.is_ascii() => decoded_bytes.extend([byte, escaped]),
            Some(escaped) => decoded_bytes.push(escaped),
            None => decoded_bytes.push(byte),
        }
    }
    String::from_utf8_lossy(&decoded_bytes).into_owned()
}

fn parse_flags(output: &CommandOutput) -> Result<Vec<String>> {
    if output.stdout.contains(char::REPLACEMENT_CHARACTER) {
        return Err(Error::rejected("pkg-config printed a flag that is not valid UTF-8")
            .detail(output.to_string())
            .hint("install the package under a UTF-8 path"));
    }
    shlex::split(&output.stdout).ok_or_else(|| {
        Error::rejected("pkg-config printed an unclosed quote").detail(output.to_string())
    })
}
