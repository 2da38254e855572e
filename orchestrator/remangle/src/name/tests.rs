use super::*;

/// Rows of input name, mapping name and expected name, all mangled by clang 22.
const CASES: &str = include_str!("cases.tsv");

const UNCHANGED: TypeMapping = TypeMapping {
    char: CharMapping::Char,
    long: LongMapping::Long,
    half_as_float16: false,
    spir_pointers: false,
};
const PORTABLE: TypeMapping = TypeMapping {
    char: CharMapping::SignedChar,
    long: LongMapping::LongLong,
    half_as_float16: true,
    ..UNCHANGED
};

fn read_cases() -> impl Iterator<Item = [&'static str; 3]> {
    CASES.lines().map(|line| line.split('\t').collect::<Vec<_>>().try_into().unwrap())
}

fn remangle_name(name: &str, dialect: Dialect, mapping: TypeMapping) -> Option<String> {
    Some(Signature::parse(name, dialect)?.mangle(mapping))
}

#[test]
fn every_recorded_mangling_is_reproduced() {
    let create_mapping = |char, long| TypeMapping { char, long, ..UNCHANGED };
    for [input, mapping_name, expected] in read_cases() {
        let (dialect, mapping) = match mapping_name {
            "rename" => (Dialect::Cxx, PORTABLE),
            "rename:hidden-substitution" => (Dialect::OpenCl, PORTABLE),
            "rename:spir" => (Dialect::OpenCl, TypeMapping { spir_pointers: true, ..PORTABLE }),
            "extra:l64" => (Dialect::Cxx, TypeMapping { long: LongMapping::Long, ..PORTABLE }),
            "source:l64-signed_char" => {
                (Dialect::Cxx, create_mapping(CharMapping::SignedChar, LongMapping::LongLong))
            }
            "source:l64-unsigned_char" => {
                (Dialect::Cxx, create_mapping(CharMapping::UnsignedChar, LongMapping::LongLong))
            }
            "source:l32-signed_char" => {
                (Dialect::Cxx, create_mapping(CharMapping::SignedChar, LongMapping::Int))
            }
            "source:l32-unsigned_char" => {
                (Dialect::Cxx, create_mapping(CharMapping::UnsignedChar, LongMapping::Int))
            }
            other => panic!("unknown mapping {other}"),
        };
        assert_eq!(
            remangle_name(input, dialect, mapping).as_deref(),
            Some(expected),
            "{input} {mapping_name}"
        );
    }
    assert_eq!(read_cases().count(), 391);
}

#[test]
fn type_codes_in_identifiers_and_operators_are_not_mapped() {
    for (name, expected) in [
        ("_Z3clm3lmc", "_Z3clm3lmc"),
        ("_ZN1SclEl", "_ZN1SclEx"),
        ("_ZNK1ScvlEv", "_ZNK1ScvxEv"),
        ("_ZN1SC2Em", "_ZN1SC2Ey"),
        ("_Z1fB3clml", "_Z1fB3clmx"),
        ("_Z6größl", "_Z6größx"),
        ("_Z1fPU8CLglobalc", "_Z1fPU8CLglobala"),
    ] {
        assert_eq!(remangle_name(name, Dialect::Cxx, PORTABLE).unwrap(), expected);
    }
}

#[test]
fn hidden_substitution_shifts_later_indices() {
    let name = "_Z1fPfDv2_lDv2_iS1_";
    assert_eq!(remangle_name(name, Dialect::Cxx, PORTABLE).unwrap(), "_Z1fPfDv2_xDv2_iS1_");
    assert_eq!(remangle_name(name, Dialect::OpenCl, PORTABLE).unwrap(), "_Z1fPfDv2_xDv2_iS0_");
}

#[test]
fn invalid_names_fail_to_parse() {
    for name in [
        "_Z",
        "_Z9f",
        "_Z1fS_",
        "_Z1fPlPl",
        "_Z1fPPlS00_",
        "_Z1fPFvlEM1aS_",
        "_Z1fP",
        "_Z1fIE",
        "_Z1fN1aE",
        "_Z1fDTfp_E",
        "_Z1öl",
    ] {
        assert!(Signature::parse(name, Dialect::Cxx).is_none(), "{name}");
    }
}

#[test]
fn deep_nesting_does_not_overflow_the_stack() {
    for fragment in ["P", "PA1_", "1aI", "IJ", "J", "PF", "M1aF", "Ncv", "l"] {
        for prefix in ["_Z1f", "_Z1fI"] {
            let name = format!("{prefix}{}l", fragment.repeat(100_000));
            assert!(Signature::parse(&name, Dialect::OpenCl).is_none(), "{fragment}");
        }
    }
    assert!(Signature::parse(&format!("_ZN{}El", "1a".repeat(100_000)), Dialect::Cxx).is_none());
}

/// Each type is a pair of the previous one, so the last expands to 2^30 nodes.
#[test]
fn substitutions_are_never_expanded() {
    let mut name = String::from("_Z1f1pIllE");
    for index in "0123456789ABCDEFGHIJKLMNOPQRST".chars() {
        name += &format!("S_IS{index}_S{index}_E");
    }
    assert_eq!(remangle_name(&name, Dialect::Cxx, PORTABLE).unwrap(), name.replace("IllE", "IxxE"));
}

#[test]
fn mutated_names_are_rejected_or_round_trip() {
    const FRAGMENTS: &str = "P R K V N E I J L S S_ S0_ S1_ St Sa T_ T0_ F A2_ M Dv2_ Dp Do Dh U3AS4 \
                          U7_Atomic u1a 1a 2 cv cl C1 B1a l m c x v _ é";
    let fragments: Vec<&str> = FRAGMENTS.split_whitespace().collect();
    let seeds: Vec<&str> = read_cases().map(|[input, ..]| input).collect();
    let case_count =
        std::env::var("GANTRY_TEST_CASES").map_or(20_000, |count| count.parse().unwrap());
    let mut rng = fastrand::Rng::with_seed(6);
    let mut parsed_count = 0;
    for _ in 0..case_count {
        let mut name: Vec<char> = rng.choice(&seeds).unwrap().chars().collect();
        for _ in 0..rng.usize(1..5) {
            let start = rng.usize(2..=name.len());
            let end = (start + rng.usize(..3)).min(name.len());
            name.splice(start..end, rng.choice(&fragments).unwrap().chars());
        }
        let name = String::from_iter(name);
        if let Some(remangled) = remangle_name(&name, Dialect::Cxx, UNCHANGED) {
            assert_eq!(remangled, name);
            parsed_count += 1;
        }
        let spir = TypeMapping { spir_pointers: rng.bool(), ..PORTABLE };
        if let Some(remangled) = remangle_name(&name, Dialect::OpenCl, spir) {
            assert!(remangled.len() <= 6 * name.len(), "{name}");
        }
    }
    assert!(parsed_count > case_count / 20, "only {parsed_count} mutated names were parsed");
}
