//! Random probes, orders and flags yield the same results batched and unbatched.
//!
//! `GANTRY_TEST_CASES` sets the number of rounds, and `GANTRY_TEST_SEED` the first seed.

use fastrand::Rng;
use gantry_probes::Check;

use crate::fixture::*;

const FLAGS: &str = "-O2 -flto -Werror -Wall -Wextra -pedantic -g -std=c99 -Wl,--gc-sections -ffunction-sections \
    -fuse-ld=lld -Wl,--as-needed -Wl,--fatal-warnings -Wfatal-errors -fPIC _GNU_SOURCE";
const INCLUDES: [&str; 5] = ["", "stdio.h", "sys/stat.h time.h", "odd.h", "odd.h string.h"];
const LIBRARIES: [&str; 5] = ["", "-lm", "-le -lb", "-lb -le -lm", "-lx"];
const HEADERS: &str = "stdio.h no1.h need.h varargs.h sys/time.h linux/time.h odd.h old.h bits/stat.h net/if.h linux/if.h stdbool.h";
const FUNCTIONS: &str =
    "puts cos revoke nosuch atexit tmpnam early broken in_a gone x1 x2 stime environ errno memcpy";
const NAMES: &str = "EOF strlen stdin FILE size_t nope int OPEN CLOSE NOTHING ALIAS RED v strchrnul time_t struct~stat \
    struct~tm struct~nosuch struct~s union~s enum~e long~long void struct~s~* unsigned";
const MEMBERS: &str = "struct~stat.st_mtim.tv_nsec struct~tm.tm_zone struct~s.bit struct~s.nope struct~s.ALIAS nope.x int.x FILE._flags struct~s.OPEN";
const COMPILE_FLAGS: &str = "-Wshadow -Wbogus -Wno-bogus -Wno-shadow -Wformat -Wformat-security -Wall -Wabi -Wno-abi -Wthread-safety -Wlogical-op -Weffc++ -w -fbogus";

fn choose_token(rng: &mut Rng, choices: &str) -> String {
    rng.choice(choices.split_whitespace().collect::<Vec<_>>()).unwrap().replace('~', " ")
}

fn generate_check(rng: &mut Rng) -> Check {
    match rng.u8(..15) {
        0..=1 | 12..=14 => header(&choose_token(rng, HEADERS)),
        2..=4 => function(&choose_token(rng, FUNCTIONS)),
        5..=6 => declaration(&choose_token(rng, NAMES)),
        7 => type_(&choose_token(rng, NAMES)),
        8 => member(&choose_token(rng, MEMBERS)),
        9 => [sizeof, integer][rng.usize(..2)](&choose_token(rng, NAMES)),
        _ => flag(&choose_token(rng, COMPILE_FLAGS)),
    }
}

#[test]
fn batched_equals_unbatched() {
    let read_number =
        |name, default| std::env::var(name).map_or(default, |text| text.parse::<u64>().unwrap());
    let first_seed = read_number("GANTRY_TEST_SEED", 0);
    for seed in first_seed..first_seed + read_number("GANTRY_TEST_CASES", 6) {
        let mut rng = Rng::with_seed(seed);
        let mut fixture = Fixture::new(if seed % 3 == 1 { CLANG } else { GCC });
        let is_cxx = seed % 5 == 4;
        if is_cxx {
            fixture.use_cxx();
        }
        fixture.write("need.h", "size_t need(void);").write("old.h", "#warning old");
        fixture.write(
            "odd.h",
            "#define OPEN int a; {\n#define CLOSE int b; }\n#define NOTHING\n#define ALIAS bit\n\
                            struct s { int bit : 1; };\nenum e { RED = -1 };\nextern int v;",
        );
        fixture.create_interdependent_archives();

        let is_compatible = |flag: &&str| !(is_cxx && *flag == "-std=c99");
        let flags: Vec<_> =
            FLAGS.split_whitespace().filter(is_compatible).filter(|_| rng.u8(..3) == 0).collect();
        let mut generate_arguments = || {
            format!(
                "{} {} {}",
                flags.join(" "),
                rng.choice(INCLUDES).unwrap(),
                rng.choice(LIBRARIES).unwrap()
            )
        };
        let contexts = [generate_arguments(), generate_arguments()];
        let mut cases: Vec<Case> =
            (0..40).map(|_| (&*contexts[rng.usize(..2)], generate_check(&mut rng), NO)).collect();
        let unbatched_results =
            fixture.try_run(false, &cases).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
        cases
            .iter_mut()
            .zip(unbatched_results)
            .for_each(|(case, probe_result)| case.2 = probe_result.value);
        rng.shuffle(&mut cases);
        println!("seed {seed}");
        fixture.assert_cached_results(&cases);
    }
}
