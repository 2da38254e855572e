//! `gantry cache`.

use camino::Utf8PathBuf;
use gantry_config::settings::{DEFAULT_CACHE_SIZE, SavedSettingsPolicy, keys};
use gantry_diagnostics::diagnostic::{Diagnostic, IoContext, Result};
use gantry_diagnostics::event::Event;
use gantry_diagnostics::origin::{Located, Origin};
use gantry_engine::exec::cache::{Cache, format_size};

use crate::project::ProjectLoader;
use crate::session::parse_cache_limit;

#[derive(clap::Args)]
pub struct Options {
    /// The operation to perform
    #[arg(value_enum, default_value_t)]
    action: Action,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Action {
    /// Show the cache directory and its size
    #[default]
    #[value(aliases = ["stats", "info"])]
    Show,
    /// Evict the least recently used entries, until the cache fits `cache-size`
    Trim,
    /// Remove all cached step results and probe results
    #[value(alias = "clean")]
    Clear,
}

pub fn run_cache(options: &Options, loader: &ProjectLoader) -> Result<()> {
    let (directory, limit) = resolve_directory_and_limit(loader)?;
    let cache = Cache::new(&directory, limit);
    match options.action {
        Action::Show => Ok(()),
        Action::Trim => cache.evict_to_limit(),
        Action::Clear => cache.clear().and_then(|()| gantry_probes::clear_cache(&directory)),
    }
    .io_context("remove files from", &directory)?;
    let usage = cache.get_usage();
    let (size, max_size) = (format_size(usage.total_size), format_size(limit));
    let text = format!(
        "directory  {directory}\nsteps      {}\nsize       {size} of {max_size}",
        usage.step_count
    );
    loader.events.emit_data(text);
    loader.events.send(Event::Record(&serde_json::json!({
        "event": "cache", "folder": directory, "steps": usage.step_count, "bytes": usage.total_size, "limit": limit,
    })));
    Ok(())
}

/// Outside a project, only the environment provides these values.
fn resolve_directory_and_limit(loader: &ProjectLoader) -> Result<(Utf8PathBuf, u64)> {
    if let Some(manifest) = loader.find_manifest()? {
        let settings = loader.resolve_settings(&manifest, SavedSettingsPolicy::Load)?;
        return Ok((
            settings.get_cache_dir(),
            parse_cache_limit(&settings.get_text(keys::CACHE_SIZE).unwrap_or_default())?,
        ));
    }
    let create_error =
        || Diagnostic::error("there is no cache").hint("set HOME or GANTRY_CACHE_DIR");
    let size = loader.environment.get_located("GANTRY_CACHE_SIZE");
    let size = size.unwrap_or(Located::new(DEFAULT_CACHE_SIZE, Origin::Default));
    Ok((loader.environment.get_cache_dir().ok_or_else(create_error)?, parse_cache_limit(&size)?))
}
