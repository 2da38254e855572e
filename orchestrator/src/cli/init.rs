//! `gantry init`.

use camino::Utf8PathBuf;
use gantry_base::normalize_path;
use gantry_diagnostics::diagnostic::{Diagnostic, Result};

use crate::init::{self, Dependency, InitOptions, Language};
use crate::project::ProjectLoader;

#[derive(clap::Args)]
pub struct Options {
    /// The project directory, created if it does not exist [default: the current directory]
    #[arg(value_name = "DIR")]
    directory: Option<Utf8PathBuf>,
    /// The project's name [default: the directory's name]
    #[arg(long, value_parser = clap::builder::NonEmptyStringValueParser::new())]
    name: Option<String>,
    /// Start with a library and a test, not a program
    #[arg(long)]
    lib: bool,
    /// The language of the sample sources [default: c]
    #[arg(long, value_enum)]
    language: Option<Language>,
    /// Also add the crate and the alias that make `cargo xtask` run Gantry
    #[arg(long)]
    xtask: bool,
    /// The git URL or directory of that crate's Gantry dependency [default: this program's source]
    #[arg(long, value_name = "SOURCE", requires = "xtask")]
    gantry_from: Option<String>,
}

pub fn run_init(options: &Options, loader: &ProjectLoader) -> Result<()> {
    if let Some(argument) = loader.arguments.tokens().first() {
        let error = Diagnostic::error(format!("`init` saves no setting, such as `{argument}`"));
        return Err(error.hint("pass the setting to `gantry configure` afterwards").into());
    }
    let mut root = loader.get_base_directory();
    root.extend(&options.directory);
    let root = root.canonicalize_utf8().unwrap_or_else(|_| normalize_path(&root));
    let resolve_dependency = || match &options.gantry_from {
        Some(source) => Dependency::from_source(source, &loader.environment.current_dir),
        None => Ok(Dependency::from_current_executable()),
    };
    let init_options = InitOptions {
        name: options.name.as_deref(),
        is_library: options.lib,
        language: options.language,
        xtask: if options.xtask { Some(resolve_dependency()?) } else { None },
    };
    init::init_project(&root, &init_options, &loader.events)
}
