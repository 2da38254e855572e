//! One file with all the results of one compiler and set of flags. They share most inputs, so each
//! path is stored once, and validated at most once, when a result needs it.

use std::fs::File;
use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use gantry_base::InputKind;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::recorder::InputState;
use super::{RecordedInput, StatCache, load, store};
use crate::Value;
use crate::inputs::{Digest, DirHandle};

/// Older results beyond this count are evicted, so that reading the file stays fast.
const MAX_RESULT_COUNT: usize = 20_000;

#[derive(Clone, Serialize, Deserialize)]
pub struct CacheEntry {
    pub value: Value,
    pub warning: Option<String>,
}

#[derive(Default, Serialize, Deserialize)]
struct StoredResults {
    inputs: Vec<RecordedInput>,
    /// Indexes into `inputs`.
    sets: Vec<Vec<u32>>,
    /// Each with an index into `sets`, newest first.
    probe_results: Vec<(Digest, CacheEntry, u32)>,
}

impl StoredResults {
    /// Empty if the file is corrupt or has an index out of range.
    fn load(file: &Utf8Path) -> StoredResults {
        let is_valid = |stored: &StoredResults| {
            stored.sets.iter().flatten().all(|&index| (index as usize) < stored.inputs.len())
                && stored.probe_results.iter().all(|&(.., set)| (set as usize) < stored.sets.len())
        };
        load(file).filter(is_valid).unwrap_or_default()
    }
}

/// The results of one job, and its inputs.
type Batch = (Vec<(Digest, CacheEntry)>, Vec<Arc<RecordedInput>>);

#[derive(Default)]
pub struct ProbeCacheFile {
    file: Option<Utf8PathBuf>,
    stored: StoredResults,
    indexes_by_key: FxHashMap<Digest, usize>,
    input_validity: Vec<Option<bool>>,
    set_validity: Vec<Option<bool>>,
    /// Inputs with unchanged content and a new stat.
    refreshed_inputs: Vec<RecordedInput>,
    added: Vec<Batch>,
}

impl ProbeCacheFile {
    pub fn open(file: Option<Utf8PathBuf>) -> ProbeCacheFile {
        let stored_results = file.as_deref().map(StoredResults::load).unwrap_or_default();
        ProbeCacheFile {
            file,
            indexes_by_key: stored_results
                .probe_results
                .iter()
                .enumerate()
                .map(|(index, (key, ..))| (*key, index))
                .collect(),
            input_validity: vec![None; stored_results.inputs.len()],
            set_validity: vec![None; stored_results.sets.len()],
            stored: stored_results,
            ..ProbeCacheFile::default()
        }
    }

    pub fn is_persistent(&self) -> bool {
        self.file.is_some()
    }

    pub fn get(
        &mut self,
        key: &Digest,
        dir_handle: &DirHandle,
        stat_cache: &StatCache,
    ) -> Option<CacheEntry> {
        let (_, entry, set) = &self.stored.probe_results[*self.indexes_by_key.get(key)?];
        let mut is_input_valid = |index: &u32| {
            let input = &self.stored.inputs[*index as usize];
            *self.input_validity[*index as usize].get_or_insert_with(|| {
                let current_state = input.revalidate(dir_handle, stat_cache);
                let changed_state = current_state.filter(|state| *state != input.state);
                self.refreshed_inputs
                    .extend(changed_state.map(|state| RecordedInput { state, ..input.clone() }));
                current_state.is_some()
            })
        };
        let set = *set as usize;
        let are_all_valid = self.set_validity[set]
            .get_or_insert_with(|| self.stored.sets[set].iter().all(&mut is_input_valid));
        are_all_valid.then(|| entry.clone())
    }

    pub fn add(
        &mut self,
        probe_results: Vec<(Digest, CacheEntry)>,
        inputs: Vec<Arc<RecordedInput>>,
    ) {
        self.added.push((probe_results, inputs));
    }

    /// The inputs of the results that were looked up or added.
    pub fn list_inputs(&self) -> impl Iterator<Item = &RecordedInput> {
        let validated_inputs = self
            .stored
            .inputs
            .iter()
            .zip(&self.input_validity)
            .filter(|(_, validity)| validity.is_some());
        let added_inputs = self.added.iter().flat_map(|(_, inputs)| inputs).map(|input| &**input);
        validated_inputs.map(|(input, _)| input).chain(added_inputs)
    }

    /// Merges the new results with the current content of the file.
    pub fn save(self) {
        let Some(file) = &self.file else { return };
        if self.added.is_empty() && self.refreshed_inputs.is_empty() {
            return;
        }
        // If locking fails, a concurrent writer may lose its additions, which is harmless.
        let dir = file.parent().unwrap_or(file);
        let guard = std::fs::create_dir_all(dir).and_then(|()| File::open(dir));
        _ = guard.as_ref().map(File::lock);
        let old_results = StoredResults::load(file);
        let mut merged_results = MergedResults::default();
        self.refreshed_inputs.iter().for_each(|input| _ = merged_results.intern(input));
        for (probe_results, inputs) in &self.added {
            let set = merged_results.add_set(inputs.iter().map(|input| &**input));
            probe_results
                .iter()
                .for_each(|(key, entry)| merged_results.add_result(key, entry, set));
        }
        let mut sets = vec![None; old_results.sets.len()];
        for (key, entry, set) in &old_results.probe_results {
            if !merged_results.keys.contains(key)
                && merged_results.stored.probe_results.len() < MAX_RESULT_COUNT
            {
                let inputs = old_results.sets[*set as usize]
                    .iter()
                    .map(|index| &old_results.inputs[*index as usize]);
                let set =
                    *sets[*set as usize].get_or_insert_with(|| merged_results.add_set(inputs));
                merged_results.add_result(key, entry, set);
            }
        }
        store(file, &merged_results.stored);
    }
}

#[derive(Default)]
struct MergedResults<'a> {
    stored: StoredResults,
    keys: rustc_hash::FxHashSet<Digest>,
    /// An older result may depend on different content at the same path.
    versions: FxHashMap<(InputKind, &'a str), Vec<u32>>,
}

impl<'a> MergedResults<'a> {
    fn intern(&mut self, input: &'a RecordedInput) -> u32 {
        let is_same = |index: &&u32| match (self.stored.inputs[**index as usize].state, input.state)
        {
            (InputState::Snapshot(left), InputState::Snapshot(right)) => {
                left.content == right.content
            }
            (left, right) => left == right,
        };
        let versions = self.versions.entry((input.kind, &input.path)).or_default();
        versions.iter().find(is_same).copied().unwrap_or_else(|| {
            versions.push(self.stored.inputs.len() as u32);
            self.stored.inputs.push(input.clone());
            self.stored.inputs.len() as u32 - 1
        })
    }

    fn add_set(&mut self, inputs: impl Iterator<Item = &'a RecordedInput>) -> u32 {
        let set = inputs.map(|input| self.intern(input)).collect();
        self.stored.sets.push(set);
        self.stored.sets.len() as u32 - 1
    }

    fn add_result(&mut self, key: &Digest, entry: &CacheEntry, set: u32) {
        if self.keys.insert(*key) {
            self.stored.probe_results.push((*key, entry.clone(), set));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `GANTRY_TEST_CASES` sets the number of cases.
    #[test]
    fn fuzzed_file_is_a_miss_and_is_repaired_even_with_valid_checksum() {
        let temp_dir = tempfile::tempdir().unwrap();
        let root = Utf8Path::from_path(temp_dir.path()).unwrap();
        let (file, dir_handle) =
            (root.join("cache_file"), DirHandle::open_directory(root).unwrap());
        let add_result = |name: &str| {
            let state = InputState::Snapshot(dir_handle.snapshot_file(name, None).unwrap());
            let entry = CacheEntry { value: Value::Text(name.into()), warning: None };
            let mut cache_file = ProbeCacheFile::open(Some(file.clone()));
            cache_file.add(
                vec![(Digest::from_bytes(name), entry)],
                vec![RecordedInput { kind: InputKind::Content, path: name.into(), state }.into()],
            );
            cache_file.save();
        };
        let get_result = |name: &str| {
            ProbeCacheFile::open(Some(file.clone())).get(
                &Digest::from_bytes(name),
                &dir_handle,
                &StatCache::default(),
            )
        };
        ["a.h", "b.h"].into_iter().for_each(add_result);
        let bytes = std::fs::read(&file).unwrap();
        let (payload, checksum) = bytes.split_at(bytes.len() - 32);
        for seed in
            0..std::env::var("GANTRY_TEST_CASES").map_or(1000, |count| count.parse().unwrap())
        {
            let mut rng = fastrand::Rng::with_seed(seed);
            let mut corrupted_payload = payload.to_vec();
            for _ in 0..rng.u32(1..4) {
                let index = rng.usize(..corrupted_payload.len());
                let replacement = std::iter::repeat_n(rng.u8(..) >> rng.u32(..8), rng.usize(..3));
                corrupted_payload.splice(index..=index, replacement);
            }
            std::fs::write(&file, [&corrupted_payload, checksum].concat()).unwrap();
            assert_eq!(get_result("a.h").is_some(), corrupted_payload == payload, "seed {seed}");
            std::fs::write(
                &file,
                [&corrupted_payload[..], &Digest::from_bytes(&corrupted_payload).0].concat(),
            )
            .unwrap();
            _ = (get_result("a.h"), get_result("b.h"));
            add_result("c.h");
            assert_eq!(get_result("c.h").unwrap().value, Value::Text("c.h".into()), "seed {seed}");
        }
    }
}
