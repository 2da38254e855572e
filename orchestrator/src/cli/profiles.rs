//! `gantry profiles`.

use gantry_config::settings::list_profiles;
use gantry_diagnostics::diagnostic::Result;

use crate::project::ProjectLoader;

pub fn run_profiles(loader: &ProjectLoader) -> Result<()> {
    let root = loader.find_manifest()?.map(|manifest| manifest.root);
    loader.events.emit_table(list_profiles(&root.unwrap_or_else(|| loader.get_base_directory()))?);
    Ok(())
}
