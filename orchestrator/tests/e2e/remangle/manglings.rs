//! Random signatures: the names in a remangled library must be those that clang emits for C++
//! callers.

use std::collections::BTreeSet;
use std::fmt::Write;

use fastrand::Rng;
use gantry_remangle::Variant;

use super::{get_requested_case_count, list_exports, read_bytes, run_bitstream_backend};
use crate::support::{CLANG, Project};

/// Returns the `-D` flags that define the macros for the remangled types.
fn format_type_macros(char: &str, long: &str, half: &str) -> String {
    format!("'-DCHAR={char}' '-DLONG={long}' -DHALF={half}")
}

fn compile_and_list_exports(project: &Project, flags: &str, output: &str) -> BTreeSet<String> {
    project
        .run_command(&format!("{CLANG} -w -nogpulib -emit-llvm -c {flags} a.txt -o {output}"))
        .assert_success();
    list_exports(project, output)
}

fn remangle_and_list_exports(project: &Project, path: &str, variant: &str) -> BTreeSet<String> {
    let variant: Variant = variant.parse().unwrap();
    let result = run_bitstream_backend(&read_bytes(project, path), &[variant]).unwrap();
    assert_eq!(result.warnings, []);
    list_exports(project.write_file("out.bc", &result.modules[0]), "out.bc")
}

/// Asserts that the library exports exactly the names of all C++ forms of its types.
fn assert_exports_match_clang(
    project: &Project,
    library_flags: &str,
    half: &str,
    caller_flags: &str,
) {
    compile_and_list_exports(
        project,
        &format!("{library_flags} {}", format_type_macros("char", "long", half)),
        "library.bc",
    );
    let mut expected = BTreeSet::new();
    for (char, long) in
        ["char", "signed char"].map(|char| [(char, "long"), (char, "long long")]).concat()
    {
        let flags = format!("{caller_flags} {}", format_type_macros(char, long, "_Float16"));
        expected.extend(compile_and_list_exports(project, &flags, "caller.bc"));
    }
    let actual = remangle_and_list_exports(project, "library.bc", "l64-signed_char");
    assert_eq!(actual.symmetric_difference(&expected).collect::<Vec<_>>(), [] as [&String; 0]);
    assert!(actual.len() > FUNCTION_COUNT);
}

const FUNCTION_COUNT: usize = 250;
const SCALARS: [&str; 10] = [
    "CHAR",
    "signed char",
    "unsigned char",
    "LONG",
    "unsigned LONG",
    "int",
    "unsigned",
    "HALF",
    "float",
    "LONG",
];

/// Returns one seed for each generated source file.
fn get_seeds() -> std::ops::Range<u64> {
    0..get_requested_case_count().map_or(1, |cases| cases.div_ceil(FUNCTION_COUNT)) as u64
}

fn choose_random<'a>(rng: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[rng.usize(..choices.len())]
}

/// Generates a parameter list from a small pool of types, which produces many substitutions.
fn generate_parameters(rng: &mut Rng, mut generate_type: impl FnMut(&mut Rng) -> String) -> String {
    let pool: Vec<String> = (0..rng.usize(1..6)).map(|_| generate_type(rng)).collect();
    let selected_types: Vec<&str> =
        (0..rng.usize(1..9)).map(|_| &*pool[rng.usize(..pool.len())]).collect();
    selected_types.join(", ")
}

/// Declares a random type with `typedef`s that are valid in OpenCL C and C++, and returns its name.
fn generate_opencl_type(rng: &mut Rng, source: &mut String) -> String {
    let mut name = choose_random(rng, &SCALARS).to_owned();
    let mut define_alias = |name: &mut String, prefix: &str, suffix: &str| {
        let alias = format!("t{}", source.len());
        writeln!(source, "typedef {} {alias} {suffix};", prefix.replace('@', name)).unwrap();
        *name = alias;
    };
    let mut pointer_depth = rng.usize(..3);
    match rng.u8(..8) {
        0..4 => define_alias(
            &mut name,
            "@",
            &format!("__attribute__((ext_vector_type({})))", 2 << rng.u8(..2)),
        ),
        4 => {
            name = choose_random(rng, &["atomic_long", "atomic_ulong", "atomic_int"]).to_owned();
            pointer_depth = 1;
        }
        5 => name = "struct cell".to_owned(),
        _ => {}
    }
    for _ in 0..pointer_depth {
        let space = choose_random(rng, &["GLOBAL", "LOCAL", "PRIVATE", "GENERIC"]);
        let qualifier = choose_random(rng, &["", "", "const", "volatile"]);
        define_alias(&mut name, &format!("{space} {qualifier} @ *"), "");
    }
    name
}

#[test]
fn opencl_signatures_match_clang_cxx_mangling() {
    let project = Project::new("");
    for seed in get_seeds() {
        let mut rng = Rng::with_seed(seed);
        let mut source = String::from("#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n");
        source += "struct cell { int value; };\n#ifdef __cplusplus\n";
        source +=
            "#define atomic_long _Atomic(LONG)\n#define atomic_ulong _Atomic(unsigned LONG)\n";
        source += "#define atomic_int _Atomic(int)\n#endif\n";
        for index in 0..FUNCTION_COUNT {
            let parameters =
                generate_parameters(&mut rng, |rng| generate_opencl_type(rng, &mut source));
            writeln!(source, "__attribute__((overloadable)) void calm{index}({parameters}) {{}}")
                .unwrap();
        }
        project.write_file("a.txt", source);
        let format_address_space =
            |number: u32| format!("__attribute__((address_space({number})))");
        let opencl = "-x cl -cl-std=CL2.0 -cl-no-stdinc -Xclang -cl-ext=+all -DGLOBAL=global -DLOCAL=local \
                      -DPRIVATE=private -DGENERIC=generic";
        for (target, private) in
            [("nvptx64", String::new()), ("amdgcn-amd-amdhsa", format_address_space(5))]
        {
            let (global, local) = (format_address_space(1), format_address_space(3));
            let cxx =
                format!("-x c++ -DGLOBAL={global} -DLOCAL={local} -DPRIVATE={private} -DGENERIC=");
            let [library, caller] =
                [opencl, &cxx].map(|flags| format!("--target={target} {flags}"));
            assert_exports_match_clang(&project, &library, "half", &caller);
        }
    }
}

const CXX_PRELUDE: &str = "
template <class T> using same = T;
template <class T> using vector = T __attribute__((ext_vector_type(4)));
template <class T> struct box { struct inner {}; template <class U> struct deep {}; };
template <class... T> struct tuple {};
template <LONG N, CHAR C, bool B> struct value {};
template <template <class> class T> struct wrap {};
struct cell {};
namespace dev { struct cell {}; template <class T, int N> struct pack {}; namespace in { enum kind {}; } }
namespace std { struct tag {}; template <class T> struct list { struct node {}; }; }
namespace std { template <class T> struct allocator {}; }
";

/// `@` is a placeholder for any type and `#` for a scalar type. `T` is a template parameter.
const CXX_TYPES: [&str; 31] = [
    "#",
    "#",
    "#",
    "vector<#>",
    "vector<#>",
    "cell",
    "dev::cell",
    "dev::in::kind",
    "std::tag",
    "T",
    "value<3, 65, true>",
    "wrap<box>",
    "same<@>*",
    "const same<@>*",
    "same<@> volatile* __restrict*",
    "__attribute__((address_space(1))) const vector<#>*",
    "box<@>",
    "box<same<@>&>",
    "typename box<@>::inner",
    "typename box<#>::template deep<@>",
    "dev::pack<@, 4>",
    "tuple<@, @>",
    "tuple<>",
    "std::list<@>",
    "typename std::list<@>::node",
    "std::allocator<@>",
    "same<same<@>[3]>*",
    "same<same<@>(@, ...)>*",
    "same<void(same<@>&&) noexcept>*",
    "same<@> cell::*",
    "same<void(@) const> dev::cell::*",
];

fn generate_cxx_type(rng: &mut Rng, depth: u32) -> String {
    let templates = &CXX_TYPES[..if depth == 0 { 12 } else { CXX_TYPES.len() }];
    let template = choose_random(rng, templates);
    let expand_placeholder = |character| match character {
        '@' => generate_cxx_type(rng, depth - 1),
        '#' => choose_random(rng, &SCALARS).to_owned(),
        other => other.to_string(),
    };
    template.chars().map(expand_placeholder).collect()
}

#[test]
fn cxx_signatures_match_clang_mangling() {
    const DECLARATION_TEMPLATES: [&str; 6] = [
        "__attribute__((weak)) void calm$(@) {}",
        "namespace dev::in { __attribute__((weak)) void calm$(@) {} }",
        "struct calm$ { __attribute__((used)) void operator()(@) const & {} };",
        "struct calm$ { __attribute__((used)) calm$(@) {} };",
        "template <class T> struct calm$ { __attribute__((used)) void call(@) {} }; template struct calm$<#>;",
        "template <class T, class... U> T *calm$(@, U...) { return 0; }
         __attribute__((used)) static auto use$ = calm$<#, CHAR, LONG>;",
    ];
    let project = Project::new("");
    for seed in get_seeds() {
        let mut rng = Rng::with_seed(seed);
        let mut source = format!("{CXX_PRELUDE} struct T {{}};\n");
        for index in 0..FUNCTION_COUNT {
            let declaration =
                choose_random(&mut rng, &DECLARATION_TEMPLATES).replace('$', &index.to_string());
            let declaration = declaration.replace('#', &generate_cxx_type(&mut rng, 1));
            source += &declaration
                .replace('@', &generate_parameters(&mut rng, |rng| generate_cxx_type(rng, 3)));
            source += "\n";
        }
        project.write_file("a.txt", source);
        let flags =
            "--target=nvptx64 -x c++ -std=c++20 -Xclang -fnative-half-arguments-and-returns";
        assert_exports_match_clang(&project, flags, "__fp16", flags);

        // A host name is exported only if the name of the overload that it resolves to was mangled
        // correctly.
        compile_and_list_exports(
            &project,
            &format!("{flags} {}", format_type_macros("unsigned char", "int", "__fp16")),
            "narrow.bc",
        );
        project.run_command("llvm-link-22 library.bc narrow.bc -o both.bc").assert_success();
        let host = compile_and_list_exports(
            &project,
            &format!("{flags} {}", format_type_macros("char", "long", "_Float16")),
            "host.bc",
        );
        let actual = remangle_and_list_exports(&project, "both.bc", "l32-unsigned_char");
        assert_eq!(host.difference(&actual).next(), None);
    }
}
