//! Corrupt bitcode is rejected or passed through. It never causes a panic, a hang or oversized
//! output.

use std::time::{Duration, Instant};

use fastrand::Rng;
use gantry_remangle::{Variant, read_identity};

use super::{
    FEATURES_SOURCE, LLVM_VERSIONS, get_requested_case_count, read_bytes, run_bitstream_backend,
};
use crate::support::Project;

fn compile_features(version: u32) -> Vec<u8> {
    let project = Project::new("");
    project.write_file("a.cpp", FEATURES_SOURCE);
    project.run_command(&format!("clang-{version} -w -O2 -g -emit-llvm -c a.cpp")).assert_success();
    read_bytes(&project, "a.bc")
}

fn mutate_bitcode(rng: &mut Rng, bitcode: &mut Vec<u8>) {
    let offset = rng.usize(4..bitcode.len() - 16);
    let length = rng.usize(1..16);
    match rng.u8(..16) {
        0..10 => bitcode[offset] ^= 1 << rng.u8(..8),
        10 => bitcode[offset..offset + length].fill(0xFF),
        11 => bitcode[offset..offset + length].fill(0),
        12 => rng.fill(&mut bitcode[offset..offset + length]),
        13 | 14 => {
            let source_offset = rng.usize(..bitcode.len() - length);
            bitcode.copy_within(source_offset..source_offset + length, offset);
        }
        _ => drop(bitcode.drain(offset..offset + length)),
    }
}

#[test]
fn mutated_bitcode_causes_no_panic_hang_or_oversized_output() {
    for version in LLVM_VERSIONS {
        let valid_bitcode = compile_features(version);
        let case_count = get_requested_case_count().unwrap_or(700);
        let mut rejected_count = 0;
        for seed in 0..case_count {
            let mut rng = Rng::with_seed(seed as u64);
            let mut bitcode = valid_bitcode.clone();
            for _ in 0..rng.usize(1..3) {
                mutate_bitcode(&mut rng, &mut bitcode);
            }
            let start = Instant::now();
            match run_bitstream_backend(&bitcode, &[Variant::ALL[seed % 4]]) {
                Ok(result) => {
                    assert!(
                        result.modules[0].len() < 4 * valid_bitcode.len(),
                        "LLVM {version}, seed {seed}"
                    );
                    read_identity("out.bc", &result.modules[0]).unwrap();
                }
                Err(error) => {
                    assert!(error.to_string().contains("`in.bc`"), "{error}");
                    rejected_count += 1;
                }
            }
            assert!(start.elapsed() < Duration::from_secs(20), "LLVM {version}, seed {seed}");
        }
        assert!(
            case_count / 10 < rejected_count && rejected_count < case_count,
            "{rejected_count} of {case_count} were rejected"
        );
    }
}

#[test]
fn file_truncated_at_any_byte_is_rejected_as_corrupt() {
    let valid_bitcode = compile_features(22);
    for length in 4..valid_bitcode.len() {
        let error =
            run_bitstream_backend(&valid_bitcode[..length], &Variant::ALL).unwrap_err().to_string();
        assert!(error.contains("`in.bc` is corrupt bitcode: "), "{length}: {error}");
    }
}
