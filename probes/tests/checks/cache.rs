//! A cached result is invalidated when any input changes, and a tool crash is never cached.

use std::sync::Arc;
use std::time::Duration;

use gantry_probes::Value::Integer;
use gantry_probes::{Context, ErrorKind, Options, Probe, Prober, ToolCommand};

use crate::fixture::*;

#[test]
fn installing_changing_shadowing_and_removing_a_header() {
    for_each_compiler(|fixture| {
        let arguments = "-Ihi -Ilo v/v.h";
        let assert_state = |expected_presence, value| {
            fixture.assert_cached_results(&[
                ("-Ihi -Ilo", header("v/v.h"), expected_presence),
                (arguments, integer("V"), value),
            ])
        };
        assert_state(NO, gantry_probes::Value::Missing);
        fixture.write("lo/v/v.h", "#define V 1");
        assert_state(YES, Integer(1));
        fixture
            .write("new.h", "#define V 3")
            .run_shell("touch -r lo/v/v.h new.h; cp -p new.h lo/v/v.h");
        assert_state(YES, Integer(3));
        fixture.write("hi/v/v.h", "#define V 2");
        assert_state(YES, Integer(2));
        fixture.run_shell("rm hi/v/v.h");
        assert_state(YES, Integer(3));
    });
}

#[test]
fn has_include_and_missing_nested_header_are_inputs() {
    for_each_compiler(|fixture| {
        fixture.write("d/outer.h", "#include \"inner.h\"");
        fixture.write(
            "has_include.h",
            "#if __has_include(<x.h>)\n#define V 2\n#else\n#define V 1\n#endif",
        );
        fixture.assert_cached_results(&[
            ("", header("d/outer.h"), NO),
            ("has_include.h", integer("V"), Integer(1)),
        ]);
        fixture.write("d/inner.h", "").write("x.h", "");
        fixture.assert_cached_results(&[
            ("", header("d/outer.h"), YES),
            ("has_include.h", integer("V"), Integer(2)),
        ]);
    });
}

#[test]
fn installing_changing_shadowing_and_removing_a_library() {
    for (compiler, linker) in [(GCC, "bfd"), (GCC, "gold"), (CLANG, "lld")] {
        let fixture = Fixture::new(compiler);
        let arguments = format!("-fuse-ld={linker} -Wl,-Llow -lown");
        let assert_state = |a_result, b_result| {
            fixture.assert_cached_results(&[
                (&arguments, function("a"), a_result),
                (&arguments, function("b"), b_result),
            ])
        };
        assert_state(NO, NO);
        fixture
            .create_archive("own", &["int a(void) { return 0; }"])
            .run_shell("mkdir low; mv libown.a low");
        assert_state(YES, NO);
        fixture.create_shared_library("own", "int b(void) { return 0; }", "");
        assert_state(NO, YES);
        fixture.create_shared_library(
            "own",
            "int a(void) { return 0; } int b(void) { return 0; }",
            "",
        );
        assert_state(YES, YES);
        fixture.run_shell("rm libown.so low/libown.a");
        assert_state(NO, NO);
    }
}

#[test]
fn response_files_forced_includes_and_variables_are_inputs() {
    for_each_compiler(|fixture| {
        for value in [1, 2] {
            fixture
                .write("opts", &format!("-DV={value}"))
                .write("forced.h", &format!("enum {{ V = {value} }};"));
            fixture.write(&format!("{value}/p.h"), &format!("#define V {value}"));
            fixture.assert_cached_results(
                &["@opts", "-includeforced.h"]
                    .map(|arguments| (arguments, integer("V"), Integer(value))),
            );
        }
        for value in [1, 2] {
            fixture.environment.insert("CPATH".into(), value.to_string());
            fixture.assert_cached_results(&[("p.h", integer("V"), Integer(value))]);
        }
    });
}

#[test]
fn changed_wrapper_assembler_or_linker_is_another_compiler() {
    let mut fixture = Fixture::new("'my sdk/cc'");
    let get_digest = |fixture: &Fixture| {
        fixture.create_prober(true).compiler(&fixture.create_spec()).unwrap().digest
    };
    fixture.write_script("my sdk/cc", "exec \"$(dirname \"$0\")/inner\" \"$@\"");
    for value in [1, 2] {
        fixture.write_script("my sdk/inner", &format!("exec gcc -DV={value} \"$@\""));
        fixture.assert_cached_results(&[("", integer("V"), Integer(value))]);
    }

    fixture.compiler = GCC.into();
    let path = format!("{}/bin:{}", fixture.root, fixture.environment["PATH"]);
    fixture.environment.insert("PATH".into(), path);
    let mut digests = vec![get_digest(&fixture)];
    for tool in ["as", "ld"] {
        fixture.write_script(&format!("bin/{tool}"), &format!("exec /usr/bin/{tool} \"$@\""));
        assert!(!digests.contains(&get_digest(&fixture)), "{tool}");
        digests.push(get_digest(&fixture));
    }
    fixture.assert_cached_results(&[(
        "",
        link_flag("-fuse-ld=mold"),
        gantry_probes::Value::Bool(
            fixture.create_prober(true).find_program("ld.mold", &[]).is_some(),
        ),
    )]);
    fixture.write_script("bin/ld.mold", "exec /usr/bin/ld \"$@\"");
    fixture.assert_cached_results(&[("", link_flag("-fuse-ld=mold"), YES)]);
}

#[test]
fn march_native_is_keyed_by_its_expansion() {
    let fixture = Fixture::new("./cc -march=native");
    fixture.write_script("cc", "shift; read cpu < cpu; exec gcc -march=$cpu \"$@\"");
    let mut digests = Vec::new();
    for (cpu, expected) in [("x86-64", NO), ("haswell", YES)] {
        fixture.write("cpu", cpu).run_and_assert(true, &[("", declaration("__AVX2__"), expected)]);
        digests.push(fixture.create_prober(true).compiler(&fixture.create_spec()).unwrap().digest);
    }
    assert_ne!(digests[0], digests[1]);
}

#[test]
fn projects_share_results_only_where_their_files_match() {
    let fixtures = [1, 1, 2].map(|value| {
        let fixture = Fixture::new(GCC);
        fixture.write("v.h", &format!("#define V {value}"));
        (fixture, value)
    });
    let cache = fixtures[0].0.cache.clone();
    let cache_hits = fixtures.each_ref().map(|(fixture, value)| {
        let prober =
            Prober::new(Options { cache_dir: Some(cache.clone()), ..fixture.create_options(true) });
        let probe_results =
            prober.run(&[fixture.create_probe(&prober, "v.h", integer("V"))]).unwrap();
        assert_eq!(probe_results[0].value, Integer(*value));
        probe_results[0].cached
    });
    assert_eq!(cache_hits, [false, true, false]);
}

#[test]
fn relative_tool_directory_is_not_shared_between_projects() {
    let [first, mut second] = [0, 1].map(|_| Fixture::new("gcc -Btools/"));
    second.cache = first.cache.clone();
    first.write_script("tools/as", "exec /usr/bin/as \"$@\"");
    second.write_script("tools/as", "exec /usr/bin/as --defsym other=1 \"$@\"");
    let create_check = || compiles("__asm__(\".ifdef other\\n.err\\n.endif\");");
    first.assert_cached_results(&[("", create_check(), YES)]);
    second.assert_cached_results(&[("", create_check(), NO)]);
}

#[test]
fn concurrent_writers_lose_nothing_and_corrupt_file_is_a_miss() {
    let fixture = Fixture::new(GCC);
    let cases: Vec<_> =
        (0..6).map(|index| ("", integer(&index.to_string()), Integer(index))).collect();
    std::thread::scope(|scope| {
        for case in cases.chunks(1) {
            scope.spawn(|| fixture.run_and_assert(true, case));
        }
    });
    assert!(fixture.run_and_assert(true, &cases).iter().all(|probe_result| probe_result.cached));
    fixture.run_shell("for file in ../cache/*/*; do printf 'garbage' | dd of=$file bs=1 seek=40 conv=notrunc; done");
    assert!(fixture.run_and_assert(true, &cases).iter().all(|probe_result| !probe_result.cached));
}

#[test]
fn input_that_changes_during_the_compile_is_not_recorded() {
    let fixture = Fixture::new("./cc");
    fixture.write("v.h", "#define V 1");
    fixture.write_script(
        "cc",
        "gcc \"$@\" || exit\ncase \"$*\" in *' -c '*) echo '#define V 2' > v.h;; esac",
    );
    fixture.run_and_assert(true, &[("v.h", integer("V"), Integer(1))]);
    fixture.run_and_assert(true, &[("v.h", integer("V"), Integer(2))]);
}

#[test]
fn crash_full_disk_or_timeout_is_an_uncached_error() {
    let fixture = Fixture::new("./cc");
    fixture.write_script("cc", "case \"$*\" in *' -c '*) . ./failure;; esac\nexec gcc \"$@\"");
    let cases =
        [("", header("stdio.h"), YES), ("", function("puts"), YES), ("", function("getpid"), YES)];
    let disk_full = "echo 'fatal error: error writing to x.s: No space left on device' >&2; exit 1";
    for failure in
        ["kill -SEGV $$", "exit 4", disk_full, "echo 'cc1: internal compiler error' >&2; exit 1"]
    {
        fixture.write("failure", failure);
        assert_eq!(fixture.try_run(true, &cases).unwrap_err().kind, ErrorKind::System, "{failure}");
    }
    let probe = fixture.create_probe(&fixture.create_prober(true), "", header("stdio.h"));
    fixture
        .create_prober(true)
        .run(&[fixture.create_probe(&fixture.create_prober(true), "", type_("int"))])
        .unwrap();
    fixture.write("failure", "exec sleep 60");
    let short_timeout_prober = Prober::new(Options {
        timeout: Duration::from_millis(200),
        ..fixture.create_options(true)
    });
    assert!(short_timeout_prober.run(&[probe]).unwrap_err().message.contains("timed out"));
    fixture.write("failure", "").assert_cached_results(&cases);
}

#[test]
fn program_that_opens_then_creates_a_temporary_file_is_cached() {
    let program = r#"int main(void) { return fopen("state", "r") || !fopen("state", "w"); }"#;
    Fixture::new(GCC).assert_cached_results(&[("stdio.h", runs(program), YES)]);
}

#[test]
fn program_that_aborts_is_false_with_a_warning_and_one_that_is_killed_is_an_error() {
    let fixture = Fixture::new(GCC);
    for _ in 0..2 {
        let probe_result = &fixture
            .run_and_assert(true, &[("stdlib.h", runs("int main(void) { abort(); }"), NO)])[0];
        assert!(
            !probe_result.cached && probe_result.warning.as_ref().unwrap().contains("signal 6")
        );
    }
    fixture.assert_error(
        "signal.h",
        &[runs("int main(void) { return raise(SIGKILL); }")],
        "signal 9",
    );
}

#[test]
fn member_of_a_thin_archive_changes_while_the_archive_does_not() {
    for linker in ["bfd", "gold", "lld"] {
        let fixture = Fixture::new(GCC);
        let arguments = format!("-fuse-ld={linker} -Wl,-Llib -lthin");
        fixture.write("m.c", "void own(void) {}");
        fixture.run_shell("mkdir lib; gcc -c m.c; ar rcT lib/libthin.a m.o");
        fixture.assert_cached_results(&[(&arguments, function("own"), YES)]);
        fixture.write("m.c", "void gone(void); void own(void) { gone(); }").run_shell("gcc -c m.c");
        fixture.assert_cached_results(&[(&arguments, function("own"), NO)]);
    }
}

#[test]
fn rejection_of_unknown_flag_is_cached() {
    for_each_compiler(|fixture| {
        let run_probe = || {
            let prober = fixture.create_prober(true);
            let context = fixture.create_context(&prober, "--no_exceptions").unwrap();
            let context = Arc::new(Context { are_flags_under_test: true, ..(*context).clone() });
            let probe_results = prober.run(&[Probe::new(&context, compiles("int p;"))]).unwrap();
            (probe_results[0].value.clone(), prober.is_warm())
        };
        assert_eq!([run_probe(), run_probe()], [(NO, false), (NO, true)], "{}", fixture.compiler);
    });
}

#[test]
fn cached_flag_rejection_depends_on_files_that_a_wrapper_reads() {
    let fixture = Fixture::new("./cc");
    fixture.write_script("cc", ". ./settings\n[ \"$1\" = \"$DROPPED\" ] && shift\nexec gcc \"$@\"");
    for (settings, expected) in [("DROPPED=", NO), ("DROPPED=--no_exceptions", YES)] {
        fixture.write("settings", settings);
        for is_cached in [false, true] {
            let prober = fixture.create_prober(true);
            let context = fixture.create_context(&prober, "--no_exceptions").unwrap();
            let context = Arc::new(Context { are_flags_under_test: true, ..(*context).clone() });
            let probe_results = prober.run(&[Probe::new(&context, compiles("int p;"))]).unwrap();
            assert_eq!(
                (&probe_results[0].value, prober.is_warm()),
                (&expected, is_cached),
                "{settings}"
            );
        }
    }
}

#[test]
fn header_rewritten_between_rounds_is_detected() {
    let fixture = Fixture::new(GCC);
    let write_header = |value: i128| _ = fixture.write("v.h", &format!("#define V {value}"));
    let run_probe = |prober: &Prober| {
        prober.run(&[fixture.create_probe(prober, "v.h", integer("V"))]).unwrap().remove(0).value
    };
    // Before each change, the cache has the old result and the stat cache has the old file's stat.
    let assert_state = |value: i128, change: &dyn Fn(&Prober)| {
        fixture.assert_cached_results(&[("v.h", integer("V"), Integer(value - 1))]);
        let prober = fixture.create_prober(true);
        prober.with_stat_cache(|| {
            assert_eq!(run_probe(&prober), Integer(value - 1));
            change(&prober);
            assert_eq!(run_probe(&prober), Integer(value));
        });
        write_header(value + 1);
        assert_eq!(run_probe(&prober), Integer(value + 1));
    };
    write_header(1);
    assert_state(2, &|prober| {
        let argv = split_arguments("sh -c 'echo \"#define V 2\" > v.h'");
        prober.run_tool(&ToolCommand { argv, ..ToolCommand::default() }).unwrap();
    });
    assert_state(4, &|prober| {
        write_header(4);
        prober.clear_stat_cache();
    });
}
