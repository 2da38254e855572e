//! Tests the remangler against clang's mangling, LLVM's verifier and its text backend.

mod backends;
mod callers;
mod corruption;
mod manglings;
mod subcommand;

use std::collections::BTreeSet;
use std::fs;

use gantry_remangle::{RemangleError, Remangled, Variant, remangle_bitstream};

use crate::support::Project;

/// The LLVM versions that the bitstream backend supports.
const LLVM_VERSIONS: [u32; 3] = [14, 19, 22];

const FEATURES_SOURCE: &str = include_str!("inputs/features.cpp");

fn read_bytes(project: &Project, path: &str) -> Vec<u8> {
    fs::read(project.root.join(path)).unwrap()
}

/// Runs the bitstream backend, with no fallback to the text backend.
fn run_bitstream_backend(bitcode: &[u8], variants: &[Variant]) -> Result<Remangled, RemangleError> {
    remangle_bitstream("in.bc", bitcode, variants)
}

/// Lists the mangled names that the module at `path` defines with external linkage.
fn list_exports(project: &Project, path: &str) -> BTreeSet<String> {
    let output = project
        .run_command(&format!("llvm-nm-22 -j --defined-only --extern-only {path}"))
        .assert_success();
    output.stdout.lines().filter(|name| name.starts_with("_Z")).map(str::to_owned).collect()
}

/// The number of cases that `GANTRY_TEST_CASES` requests for the randomised tests.
fn get_requested_case_count() -> Option<usize> {
    std::env::var("GANTRY_TEST_CASES").ok().map(|count| count.parse().unwrap())
}
