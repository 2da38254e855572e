//! `gantry uninstall`.

use camino::Utf8PathBuf;
use gantry_config::settings::SavedSettingsPolicy;
use gantry_diagnostics::diagnostic::Result;
use gantry_package::Destination;

use crate::project::ProjectLoader;

#[derive(clap::Args)]
pub struct Options {
    /// The directory that `install` prepended to every path [default: $DESTDIR]
    #[arg(long, value_name = "DIR")]
    destdir: Option<Utf8PathBuf>,
    /// Also remove the files that were modified after installation
    #[arg(long)]
    force: bool,
}

pub fn run_uninstall(options: &Options, loader: &ProjectLoader) -> Result<()> {
    let settings = loader.resolve_settings(&loader.load_manifest()?, SavedSettingsPolicy::Load)?;
    let destination = Destination::new(&settings, options.destdir.as_deref());
    gantry_package::uninstall(&settings.build_dir, &destination, options.force, &loader.events)
}
