//! Tests upgrades, and corruption that checksums cannot detect: lost or duplicated entries.

use std::fs;

use camino::Utf8Path;

use super::*;

const PATHS: [&str; 4] = ["a.c", "/usr/include/a.h", "build/a.o", "build/b.o"];

fn add_records(build_log: &mut BuildLog) {
    for (index, output) in ["build/a.o", "build/b.o", "build/a.o"].into_iter().enumerate() {
        let content =
            Content::File { digest: Digest::from_bytes([index as u8]), executable: false };
        let versions = PATHS.map(|path| {
            let path = build_log.intern_path(path);
            build_log.record_snapshot(path, FileSnapshot { content, stat: None }, 0, 0)
        });
        let [command, tools, file_names, order_only_inputs] = [Digest::default(); 4];
        let record = StepRecord {
            fingerprint: Fingerprint { command, tools, file_names, order_only_inputs },
            launcher: None,
            inputs: build_log.intern_partitioned_groups(versions[..2].into()).into(),
            outputs: versions[2..].into(),
            links: [(build_log.intern_path("build/link"), "a.o".into())].into(),
            side_outputs: [SideOutputRecord {
                path: build_log.intern_path("build/a.map"),
                is_exclusive: true,
            }]
            .into(),
            is_complete: true,
            duration_milliseconds: 1,
        };
        build_log.claim_path(output);
        build_log.set_record(output, record);
    }
}

/// Dereferences every ID, and returns the number of records.
fn count_traversable_records(build_log: &mut BuildLog) -> usize {
    let records: Vec<_> =
        build_log.iter_paths().filter_map(|(.., state)| state.record.clone()).collect();
    for record in &records {
        build_log.validate_groups(&record.inputs, 0);
        build_log.validate_versions(&record.outputs, 0);
    }
    build_log.list_source_paths(PATHS.into_iter());
    add_records(&mut build_log.to_compacted());
    records.len()
}

#[test]
fn corrupt_build_log_loads_and_accepts_new_records() {
    let directory = tempfile::tempdir().unwrap();
    let layout = create_layout(&directory);
    let path = layout.get_state_directory().join("build-log");
    let load_log = || BuildLog::load(layout.clone()).unwrap();
    let mut build_log = load_log();
    add_records(&mut build_log);
    let original = build_log.journal.pending.clone();
    let (mut rng, mut nonempty_count) = (fastrand::Rng::with_seed(1), 0);
    for _ in 0..600 {
        let mut bytes = original.clone();
        let (offset, length) = (rng.usize(..bytes.len() - 40), rng.usize(1..40));
        match rng.u8(..4) {
            0 => bytes[offset] = rng.u8(..),
            1 => bytes[offset] = rng.u8(..8),
            2 => drop(bytes.drain(offset..offset + length)),
            _ => drop(bytes.splice(offset..offset, original[offset..offset + length].to_vec())),
        }
        let mut journal = Journal::new(path.clone());
        journal.pending = bytes;
        journal.flush().unwrap();
        let mut build_log = load_log();
        nonempty_count += usize::from(count_traversable_records(&mut build_log) > 0);
        add_records(&mut build_log);
        build_log.flush().unwrap();
        assert!(count_traversable_records(&mut load_log()) >= 2);
    }
    assert!((60..540).contains(&nonempty_count), "{nonempty_count}");
}

fn create_layout(directory: &tempfile::TempDir) -> Layout {
    let layout = Layout::new(Utf8Path::from_path(directory.path()).unwrap(), "build".into());
    fs::create_dir_all(layout.get_state_directory()).unwrap();
    layout
}

/// Saves and reloads the log, checks that it has no records, and returns its claimed paths.
fn list_migrated_claims(layout: &Layout) -> Vec<String> {
    BuildLog::load(layout.clone()).unwrap().save().unwrap();
    let mut build_log = BuildLog::load(layout.clone()).unwrap();
    assert_eq!(count_traversable_records(&mut build_log), 0);
    let claimed_paths = build_log.iter_paths().filter(|(.., state)| state.is_claimed);
    claimed_paths.map(|(_, path, _)| path.to_owned()).collect()
}

/// The first release wrote the fixture, in builds with and then without the target `removed`.
#[test]
fn claims_survive_an_upgrade_from_the_legacy_format() {
    let directory = tempfile::tempdir().unwrap();
    let layout = create_layout(&directory);
    let legacy_path = layout.get_state_directory().join(LEGACY_FILE_NAME);
    fs::write(&legacy_path, include_bytes!("legacy-format.bin")).unwrap();
    assert_eq!(list_migrated_claims(&layout), ["build/gen/kept/out"]);
    assert!(!legacy_path.exists());
}

#[test]
fn claims_survive_a_change_of_source_digest() {
    let directory = tempfile::tempdir().unwrap();
    let layout = create_layout(&directory);
    let mut build_log = BuildLog::load(layout.clone()).unwrap();
    add_records(&mut build_log);
    assert_eq!(
        Digest::from_bytes(&build_log.journal.pending).to_string(),
        "d91d08dbf60fbdf3b4eeb91b5e2d10a5c261a00a508c9282ff69e3df1d8f36e1",
        "the encoding changed: change `HEADER_PREFIX`, and decode the old one in `migration`"
    );
    build_log.flush().unwrap();
    let path = layout.get_state_directory().join("build-log");
    let mut bytes = fs::read(&path).unwrap();
    bytes[journal::HEADER_PREFIX.len()] = b'x';
    fs::write(&path, bytes).unwrap();
    assert_eq!(list_migrated_claims(&layout), ["build/a.o", "build/b.o"]);
}
