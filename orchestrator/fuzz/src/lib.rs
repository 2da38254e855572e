//! Seeded mutation tests of Gantry's parsers.
//!
//! `GANTRY_TEST_CASES` sets the number of cases per test, and `GANTRY_TEST_SEED` the first seed.

use std::panic::{AssertUnwindSafe, catch_unwind};

use fastrand::Rng;
use rustix::time::{ClockId, clock_gettime};

/// The CPU time limit of one case. Only a parser with superlinear cost should reach it.
const MAX_CPU_SECONDS: i64 = 3;

/// Edge-case tokens that are inserted into the input of every parser.
const EDGE_CASE_TOKENS: &[&str] = &[
    "\n",
    "\r\n",
    "\r",
    "\t",
    " ",
    "\0",
    "\\",
    "\"",
    "'",
    "é",
    "\u{feff}",
    "\u{a0}",
    "𝄞",
    "-1",
    "0x",
    "9223372036854775808",
    "340282366920938463463374607431768211456",
    "..",
    "/",
];

/// Calls `check` on mutations of `samples` that include `tokens` of their grammar. `check` returns
/// whether the input was accepted, and asserts the parser's invariants.
pub fn fuzz_bytes(
    samples: &[&str],
    tokens: &[&str],
    case_count: u64,
    mut check: impl FnMut(&[u8]) -> bool,
) {
    let read_env_number =
        |name, default| std::env::var(name).map_or(default, |value| value.parse().unwrap());
    let (first_seed, case_count) =
        (read_env_number("GANTRY_TEST_SEED", 0), read_env_number("GANTRY_TEST_CASES", case_count));
    for sample in samples {
        assert!(check(sample.as_bytes()), "the parser rejected the sample: {sample}");
    }
    let get_cpu_seconds = || clock_gettime(ClockId::ThreadCPUTime).tv_sec;
    let mut accepted_count = 0;
    for seed in first_seed..first_seed + case_count {
        let input = generate_mutation(&mut Rng::with_seed(seed), samples, tokens);
        let start = get_cpu_seconds();
        let outcome = catch_unwind(AssertUnwindSafe(|| check(&input)));
        let has_passed = outcome.is_ok() && get_cpu_seconds() - start <= MAX_CPU_SECONDS;
        assert!(
            has_passed,
            "GANTRY_TEST_SEED={seed} failed or timed out: {}",
            input.escape_ascii()
        );
        accepted_count += u64::from(outcome.unwrap_or(false));
    }
    println!("{case_count} cases, {accepted_count} accepted");
    assert!(accepted_count >= case_count / 100, "fewer than 1% of the mutations were accepted");
}

/// Like [`fuzz_bytes`], for a parser of UTF-8 text.
pub fn fuzz_text(
    samples: &[&str],
    tokens: &[&str],
    case_count: u64,
    mut check: impl FnMut(&str) -> bool,
) {
    fuzz_bytes(samples, tokens, case_count, |bytes| check(&String::from_utf8_lossy(bytes)));
}

fn generate_mutation(rng: &mut Rng, samples: &[&str], tokens: &[&str]) -> Vec<u8> {
    let choose_random =
        |rng: &mut Rng, texts: &[&str]| texts[rng.usize(..texts.len())].as_bytes().to_vec();
    let mut bytes = choose_random(rng, samples);
    for _ in 0..1 + rng.u32(..4) * rng.u32(..3) {
        let start = rng.usize(..=bytes.len());
        let end = bytes.len().min(start + rng.usize(..12));
        let (range, replacement) = match rng.u32(..16) {
            0 => (start..bytes.len(), Vec::new()),
            1 | 2 => (start..end, Vec::new()),
            3 => (start..bytes.len().min(start + 1), vec![rng.u8(..)]),
            4 => (start..start, choose_random(rng, tokens).repeat(rng.usize(2..500))),
            5 => (start..start, bytes[start..end].repeat(rng.usize(1..40))),
            6 => {
                let other_sample = choose_random(rng, samples);
                (start..bytes.len(), other_sample[rng.usize(..=other_sample.len())..].to_vec())
            }
            7 | 8 => (start..start, choose_random(rng, EDGE_CASE_TOKENS)),
            9..=11 => (find_token_range(&bytes, start), choose_random(rng, tokens)),
            _ => (start..start, choose_random(rng, tokens)),
        };
        bytes.splice(range, replacement);
    }
    bytes
}

fn find_token_range(bytes: &[u8], offset: usize) -> std::ops::Range<usize> {
    let is_token_byte = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_-".contains(byte);
    let prefix_length = bytes[..offset].iter().rev().take_while(is_token_byte).count();
    offset - prefix_length..offset + bytes[offset..].iter().take_while(is_token_byte).count()
}
