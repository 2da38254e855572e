//! The client of the step caches: finds a cached result whose inputs are current, and stores new
//! ones.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::OpenOptionsExt;
use std::sync::{Mutex, Once, PoisonError};

use camino::Utf8Path;
use gantry_base::fs::remove_path;
use gantry_base::{Content, Digest};
use gantry_diagnostics::diagnostic::Diagnostic;
use rustc_hash::FxHashMap;

use super::build_log::{FileVersionId, GroupId, LogicalTime};
use super::cache::{Cache, CachedInput, StepResult};
use super::freshness::FreshnessChecker;
use super::outputs::{
    EntryKind, OutputEntry, STAGING_DIRECTORY, StepOutputs, move_to_destination, set_precise_mtime,
};
use super::remote::{LookupRequest, RemoteClient};
use crate::graph::{Action, Anchor, Caching, StepId, StepOrder};
use gantry_base::with_parent_directory;

pub struct ActionCache<'a> {
    checker: &'a FreshnessChecker<'a>,
    order: &'a StepOrder,
    pub remote: Option<RemoteClient<'a>>,
    /// The validated lists of system inputs, which many steps share.
    valid_system_inputs: Mutex<FxHashMap<Digest, Vec<GroupId>>>,
    write_warning: Once,
}

/// A cache lookup for a step. File states older than `not_before` are stale.
pub struct CacheQuery {
    pub id: StepId,
    pub key: Digest,
    pub not_before: LogicalTime,
}

impl<'a> ActionCache<'a> {
    pub fn new(
        checker: &'a FreshnessChecker,
        order: &'a StepOrder,
        slot_count: usize,
    ) -> ActionCache<'a> {
        let options = checker.options;
        let caches = options.remote_cache.as_ref().zip(options.cache.as_ref());
        let remote = caches.and_then(|(settings, local_cache)| {
            RemoteClient::new(settings, local_cache, options.events, slot_count)
        });
        ActionCache {
            checker,
            order,
            remote,
            valid_system_inputs: Mutex::default(),
            write_warning: Once::new(),
        }
    }

    fn get_local_cache(&self) -> Option<&Cache> {
        self.checker.options.cache.as_ref()
    }

    pub fn is_cacheable(&self, id: StepId) -> bool {
        let step = self.checker.graph.get_step(id);
        self.get_local_cache().is_some()
            && matches!(step.action, Action::Run(_) | Action::Call(_))
            && matches!(step.caching, Caching::Shared | Caching::LocationDependent)
    }

    /// `None` if the step's results are not to be cached.
    pub fn compute_key(&self, id: StepId, declared_inputs: &[FileVersionId]) -> Option<Digest> {
        if !self.is_cacheable(id) {
            return None;
        }
        let mut hasher = self.checker.keys.start_cache_key(id);
        let build_log = self.checker.file_states.lock_build_log();
        for &version in declared_inputs {
            match build_log.get_version(version).1 {
                Content::File { digest, executable } => {
                    hasher.add_number(executable.into()).add_digest(&digest)
                }
                Content::Directory(digest) => hasher.add_number(2).add_digest(&digest),
                Content::Absent => hasher.add_number(3),
                Content::Special | Content::Value(_) => return None,
            };
        }
        Some(hasher.finish())
    }

    /// Restores a cached result, and returns it with the versions of its discovered inputs.
    pub fn restore_result(&self, query: &CacheQuery) -> Option<(StepResult, Vec<GroupId>)> {
        let cache = self.get_local_cache()?;
        let (result, inputs) = cache.read_results(&query.key).into_iter().find_map(|result| {
            let inputs = self.validate_cached_inputs(query, &result)?;
            self.restore_entries(cache, &result.entries).ok()?;
            self.restore_entries(cache, &result.side_outputs).ok()?;
            Some((result, inputs))
        })?;
        self.remote.iter().for_each(|remote| remote.enqueue_upload(&query.key, &result, false));
        Some((result, inputs))
    }

    /// Fills the local cache from the remote cache. `retain_pending` receives the steps whose
    /// lookup is unfinished.
    pub fn fetch_results(&self, mut steps: Vec<CacheQuery>, retain_pending: &dyn Fn(&[StepId])) {
        let Some((cache, remote)) = self.get_local_cache().zip(self.remote.as_ref()) else {
            return;
        };
        steps.retain(|step| {
            let has_all_blobs =
                |result: &StepResult| result.list_blobs().all(|blob| cache.has_blob(blob));
            let is_usable = |result| {
                self.validate_cached_inputs(step, result).is_some() && has_all_blobs(result)
            };
            !cache.read_results(&step.key).iter().any(is_usable)
        });
        retain_pending(&steps.iter().map(|step| step.id).collect::<Vec<_>>());
        if !steps.is_empty() {
            remote.fetch_results(&LookupRequest {
                keys: &steps.iter().map(|step| step.key).collect::<Vec<_>>(),
                is_applicable: &|index, result| {
                    self.validate_cached_inputs(&steps[index], result).is_some()
                },
                retain_pending: &|pending| {
                    retain_pending(
                        &pending.iter().map(|&index| steps[index].id).collect::<Vec<_>>(),
                    )
                },
            });
        }
    }

    /// Returns the input versions of `result`, if running the step would reproduce it.
    fn validate_cached_inputs(
        &self,
        query: &CacheQuery,
        result: &StepResult,
    ) -> Option<Vec<GroupId>> {
        let graph = self.checker.graph;
        let step = graph.get_step(query.id);
        let declared_outputs: Vec<_> =
            step.outputs.iter().map(|&output| graph.get_anchored_path(output).1).collect();
        // If an input's producer is not a dependency, run the step to detect the missing
        // dependency.
        let is_unordered_output = |input: &CachedInput| {
            let find_producer = || {
                graph.find_producer_of_path(&graph.layout().format_path(input.anchor, &input.path))
            };
            (input.anchor == Anchor::Build && input.content != Content::Absent)
                && find_producer().is_some_and(|producer| !self.order.precedes(producer, query.id))
        };
        let outputs = StepOutputs { graph, file_states: self.checker.file_states, step };
        let is_restorable = |entry: &OutputEntry| {
            matches!(entry.kind, EntryKind::File { .. })
                && outputs.can_own_side_output(&entry.path, false)
        };
        if !result.side_outputs.iter().all(is_restorable)
            || !step.accepts_launcher(result.launcher)
            || !matches_declared_outputs(&result.entries, &declared_outputs)
            || result.inputs.iter().any(is_unordered_output)
        {
            return None;
        }
        let system = self.validate_system_inputs(&result.system_inputs)?;
        Some([system, self.validate_inputs(&result.inputs, query.not_before)?].concat())
    }

    fn validate_system_inputs(&self, list_digest: &Digest) -> Option<Vec<GroupId>> {
        let lock_valid_lists =
            || self.valid_system_inputs.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(groups) = lock_valid_lists().get(list_digest) {
            return Some(groups.clone());
        }
        let groups =
            self.validate_inputs(&self.get_local_cache()?.read_input_list(list_digest)?, 0)?;
        lock_valid_lists().insert(*list_digest, groups.clone());
        Some(groups)
    }

    /// Returns the versions of `inputs` if all are current. An unreadable input is not current.
    fn validate_inputs(
        &self,
        inputs: &[CachedInput],
        not_before: LogicalTime,
    ) -> Option<Vec<GroupId>> {
        let FreshnessChecker { graph, file_states, .. } = self.checker;
        let mut versions = Vec::with_capacity(inputs.len());
        for CachedInput { kind, anchor, path, content } in inputs {
            let name = graph.layout().format_path(*anchor, path);
            let (version, actual) = self.checker.read_input(*kind, &name, not_before).ok()?;
            if actual != *content {
                return None;
            }
            versions.push(version);
        }
        Some(file_states.lock_build_log().intern_groups(versions))
    }

    /// Copies instead of linking, so that editing an output cannot modify the cache.
    fn restore_entries(&self, cache: &Cache, entries: &[OutputEntry]) -> io::Result<()> {
        let build_dir = self.checker.graph.layout().build_dir();
        for OutputEntry { path, kind } in entries {
            let (destination_path, staged_path) =
                (build_dir.join(path), build_dir.join(STAGING_DIRECTORY).join(path));
            match kind {
                EntryKind::Directory => remove_path(&destination_path)
                    .and_then(|()| fs::create_dir_all(&destination_path))?,
                EntryKind::Link(target) => {
                    remove_path(&destination_path)?;
                    with_parent_directory(&destination_path, || {
                        std::os::unix::fs::symlink(target, &destination_path)
                    })?;
                }
                EntryKind::File { digest, executable } => {
                    let file =
                        recreate_file(&staged_path, if *executable { 0o777 } else { 0o666 })?;
                    cache.read_blob(digest, &file)?;
                    set_precise_mtime(&file)?;
                    drop(file);
                    move_to_destination(&staged_path, &destination_path)?;
                }
            }
        }
        Ok(())
    }

    /// Stores `result` with its `discovered_inputs`.
    pub fn store_result(
        &self,
        CacheQuery { key, .. }: &CacheQuery,
        discovered_inputs: &[FileVersionId],
        mut result: StepResult,
    ) {
        let Some(cache) = self.get_local_cache() else { return };
        let layout = self.checker.graph.layout();
        let build_log = self.checker.file_states.lock_build_log();
        let to_cached_input = |&version: &FileVersionId| {
            let (path, content) = build_log.get_version(version);
            let kind = build_log.get_kind(path);
            let (anchor, path) = layout.split_input_anchor(kind, build_log.get_path(path));
            CachedInput { kind, anchor, path: path.to_owned(), content }
        };
        let mut inputs: Vec<CachedInput> = discovered_inputs.iter().map(to_cached_input).collect();
        drop(build_log);
        inputs.sort_unstable_by(|left, right| {
            (left.anchor, &left.path, left.kind).cmp(&(right.anchor, &right.path, right.kind))
        });
        let (system, inputs): (Vec<_>, _) = inputs.into_iter().partition(|input| {
            input.anchor == Anchor::Absolute && layout.strip_root(&input.path).is_none()
        });
        let write_result = || {
            for OutputEntry { path, kind } in result.entries.iter().chain(&result.side_outputs) {
                if let EntryKind::File { digest, .. } = kind {
                    cache.store_blob_if_missing(
                        digest,
                        File::open(layout.build_dir().join(path))?,
                    )?;
                }
            }
            (result.system_inputs, result.inputs) = (cache.add_input_list(&system)?, inputs);
            self.remote.iter().for_each(|remote| remote.enqueue_upload(key, &result, true));
            cache.add_result(key, result)
        };
        self.warn_on_error(cache, write_result());
    }

    pub fn finish(&self) {
        self.remote.iter().for_each(RemoteClient::report_totals);
        self.get_local_cache()
            .inspect(|cache| self.warn_on_error(cache, cache.flush_size_and_evict()));
    }

    /// A cache write error produces one warning and does not fail the build.
    fn warn_on_error(&self, cache: &Cache, result: io::Result<()>) {
        let Err(error) = result else { return };
        self.write_warning.call_once(|| {
            let message = format!("cannot write to the cache in `{}`: {error}", cache.directory());
            let hint = "set GANTRY_CACHE_DIR to another directory, or pass `--set cache=false`";
            self.checker.options.events.emit_diagnostic(&Diagnostic::warning(message).hint(hint));
        });
    }
}

fn recreate_file(path: &Utf8Path, mode: u32) -> io::Result<File> {
    let create_file = || File::options().write(true).create_new(true).mode(mode).open(path);
    with_parent_directory(path, create_file)
        .or_else(|_| remove_path(path).and_then(|()| create_file()))
}

/// Whether the untrusted `entries` contain all `declared` outputs and no path outside them.
fn matches_declared_outputs(entries: &[OutputEntry], declared: &[&str]) -> bool {
    let find_index =
        |path: &str| entries.binary_search_by(|entry| entry.path.as_str().cmp(path)).ok();
    let is_in_output_directory = |path: &str| {
        path.rsplit_once('/').is_some_and(|(directory, name)| {
            !matches!(name, "" | "." | "..")
                && find_index(directory)
                    .is_some_and(|index| entries[index].kind == EntryKind::Directory)
        })
    };
    entries.is_sorted_by(|left, right| left.path < right.path)
        && declared.iter().all(|path| find_index(path).is_some())
        && entries.iter().all(|entry| {
            is_in_output_directory(&entry.path) || declared.contains(&entry.path.as_str())
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cached_entries_outside_the_declared_outputs_are_rejected() {
        let is_accepted = |entry_list: &str| {
            let parse_entry = |token: &str| match token.split_once('>') {
                Some((path, target)) => {
                    OutputEntry { path: path.into(), kind: EntryKind::Link(target.into()) }
                }
                None => OutputEntry { path: token.into(), kind: EntryKind::Directory },
            };
            matches_declared_outputs(
                &entry_list.split(' ').map(parse_entry).collect::<Vec<_>>(),
                &["lib/a", "tree"],
            )
        };
        assert!(is_accepted("lib/a>b tree tree/x tree/x/y>.."));
        for entry_list in [
            "lib/a",
            "lib/a lib/b tree",
            "lib lib/a tree",
            "/etc lib/a tree",
            "../x lib/a tree",
            "lib/a tree tree/..",
            "lib/a tree tree/",
            "lib/a tree tree/../x",
            "lib/a tree>/ tree/x",
            "lib/a tree tree>/ tree/x",
            "lib/a tree tree/x>/ tree/x/y",
        ] {
            assert!(!is_accepted(entry_list), "{entry_list}");
        }
    }
}
