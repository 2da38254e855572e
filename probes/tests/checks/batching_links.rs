//! Functions and libraries for which a naive batch returns a wrong result.

use crate::fixture::*;

/// Function checks with one context. A name that starts with `!` must not be found.
fn create_function_cases<'a>(arguments: &'a str, names: &str) -> Vec<Case<'a>> {
    let create_case = |name: &str| match name.strip_prefix('!') {
        Some(name) => (arguments, function(name), NO),
        None => (arguments, function(name), YES),
    };
    names.split(' ').map(create_case).collect()
}

#[test]
fn stubs_builtins_and_removed_symbols_are_false() {
    for_each_compiler(|fixture| {
        fixture.assert_results(&create_function_cases("-O2", "!revoke !cos !alloca !stime getpid"));
        fixture.assert_results(&create_function_cases("-ffreestanding", "!revoke getpid"));
        fixture.assert_results(&[
            ("unistd.h", symbol("revoke"), NO),
            ("alloca.h", declaration("alloca"), YES),
        ]);
    });
}

#[test]
fn prototypes_and_renames_do_not_affect_function_checks() {
    for_each_compiler(|fixture| {
        let arguments = "-Werror -includeunistd.h _FILE_OFFSET_BITS=64 stdio.h sys/stat.h";
        fixture
            .assert_results(&create_function_cases(arguments, "getpid memcpy atexit sscanf stat"));
    });
}

#[test]
fn macro_is_not_a_function_without_its_library() {
    for_each_compiler(|fixture| {
        fixture.write("tr.h", "#define tr_get lib_tr_get\nint lib_tr_get(void);");
        fixture.create_archive("tr", &["int lib_tr_get(void) { return 0; }"]).assert_results(&[
            ("tr.h", function("tr_get"), NO),
            ("tr.h", symbol("tr_get"), NO),
            ("tr.h -ltr", symbol("tr_get"), YES),
        ]);
    });
}

#[test]
fn archives_and_as_needed_libraries_are_searched() {
    for_each_compiler(|fixture| {
        fixture.create_archive("a", &["int in_a(void) { return 0; }"]);
        fixture.assert_results(&create_function_cases("-la", "in_a atexit"));
        fixture.assert_results(&create_function_cases("-static", "getpwnam atexit"));
        fixture.assert_results(&create_function_cases("-Wl,--as-needed -lm", "cos sin"));
    });
}

#[test]
fn no_optimisation_drops_a_reference() {
    let uncalled_source =
        "char nosuch(void); char probe(void) { return nosuch(); } int main(void) { return 0; }";
    let table = "char nosuch(void); char (*t[])(void) = { nosuch }; int main(void) { return 0; }";
    for_each_compiler(|fixture| {
        for arguments in ["-O2 -flto", "-O2 -ffunction-sections -fdata-sections -Wl,--gc-sections"]
        {
            let mut cases = create_function_cases(arguments, "!nosuch getpid puts");
            cases.extend([(arguments, links(uncalled_source), NO), (arguments, links(table), NO)]);
            fixture.assert_results(&cases);
        }
    });
}

#[test]
fn flags_that_allow_undefined_symbols_are_removed_or_rejected() {
    for_each_compiler(|fixture| {
        for arguments in
            ["-shared", "-Wl,--unresolved-symbols=ignore-all", "-Wl,--warn-unresolved-symbols"]
        {
            fixture.assert_results(&create_function_cases(arguments, "!nosuch getpid"));
        }
        let checks = [function("nosuch"), function("getpid")];
        fixture.assert_error(
            "-Wl,-O1,--warn-unresolved-symbols",
            &checks,
            "links cannot be probed",
        );
    });
}

#[test]
fn toolchain_that_skips_the_link_is_rejected() {
    let mut fixture = Fixture::new("./cc");
    fixture.write_script("cc", "case \"$*\" in *.out*) exit 0;; esac\nexec gcc \"$@\"");
    fixture.assert_error("", &[function("zz_absent")], "links cannot be probed");
    fixture.assert_error("", &[function("zz_absent"), function("puts")], "links cannot be probed");
    fixture.compiler = GCC.into();
    fixture.assert_error(
        "-Wl,--bogus",
        &[function("puts"), function("getpid")],
        "cannot link an empty program",
    );
    fixture.assert_error("-Wa,--bogus", &[header("stdio.h")], "cannot compile an empty program");
}

#[test]
fn archive_members_do_not_affect_other_probes() {
    for_each_compiler(|fixture| {
        fixture.create_interdependent_archives();
        fixture.assert_results(&create_function_cases("-lb", "!broken in_a"));
        fixture.assert_results(&create_function_cases("-le -lb", "early !broken in_a"));
        fixture.assert_results(&create_function_cases("-Wl,-le,-lb", "!early !broken"));
        fixture.assert_results(&create_function_cases("-lx", "x1 x2"));
    });
}

#[test]
fn libraries_are_not_shared_and_missing_library_fails_its_probes() {
    for_each_compiler(|fixture| {
        let cases = [
            create_function_cases("-ldl", "!cos puts"),
            create_function_cases("-lm", "cos puts"),
            create_function_cases("-lnosuch", "!nosuch !puts"),
        ];
        fixture.assert_results(&cases.concat());
    });
}

#[test]
fn indirect_and_broken_shared_libraries() {
    for_each_compiler(|fixture| {
        fixture.create_shared_library(
            "w",
            "double cos(double); double w(double x) { return cos(x); }",
            "-lm",
        );
        fixture.create_shared_library(
            "q",
            "int gone(void); int dso_ok(void) { return gone(); }",
            "",
        );
        fixture.assert_results(&create_function_cases("-lw", "!cos !no1 !no2 w"));
        fixture.assert_results(&create_function_cases("-lq", "!dso_ok !no1"));
        fixture.assert_results(&create_function_cases(
            "-Wl,--allow-shlib-undefined -lq",
            "dso_ok !no1",
        ));
    });
}

#[test]
fn fatal_linker_warning_fails_only_its_probe() {
    for_each_compiler(|fixture| {
        fixture
            .assert_results(&create_function_cases("-Wl,--fatal-warnings", "puts !tmpnam getpid"))
    });
}

#[test]
fn every_linker_and_locale_produces_the_same_results_in_few_rounds() {
    let missing_names: String = (0..30).map(|index| format!("!no{index} ")).collect();
    for_each_compiler(|fixture| {
        fixture.environment.extend(
            [("LANGUAGE", "fr"), ("LC_ALL", "C.UTF-8")]
                .map(|(name, value)| (name.into(), value.into())),
        );
        for arguments in ["-fuse-ld=bfd -lm", "-fuse-ld=gold -lm", "-fuse-ld=lld -lm"] {
            let cases =
                create_function_cases(arguments, &format!("{missing_names}puts getpid cos sin"));
            fixture.run_and_assert(true, &cases);
            let commands = fixture.take_commands();
            assert_eq!(
                commands.iter().filter(|command| command.contains("probe.out")).count(),
                3,
                "{arguments}"
            );
            fixture.assert_cached_results(&cases);
        }
    });
}

#[test]
fn absent_library_needs_no_link_and_is_detected_when_installed() {
    for_each_compiler(|fixture| {
        fixture.assert_results(&create_function_cases("-lm", "cos"));
        fixture.run_and_assert(true, &create_function_cases("-llate -lm", "!in_late !getpid"));
        assert_eq!(fixture.take_commands(), [""; 0]);
        fixture.assert_results(&create_function_cases("-llate -lm", "!in_late !getpid"));
        fixture.create_archive("late", &["int in_late(void) { return 0; }"]);
        fixture.assert_results(&create_function_cases("-llate -lm", "in_late getpid"));
    });
}

#[test]
fn library_in_linker_only_search_directory_is_found() {
    for_each_compiler(|fixture| {
        fixture.create_archive("far", &["int in_far(void) { return 0; }"]);
        fixture.run_shell("mkdir far; mv libfar.a far");
        fixture.write("libscript.so", "SEARCH_DIR(far)").write("options", "-Lfar");
        fixture.write_script("tools/ld", "exec /usr/bin/ld \"$@\" -Lfar");
        for arguments in ["-Wl,-L,far", "-Wl,-z,now,-Lfar", "-Wl,@options", "-lscript", "-Btools"] {
            fixture.assert_results(&create_function_cases(&format!("{arguments} -lfar"), "in_far"));
        }
        fixture.compiler += " -Btools";
        fixture.assert_results(&create_function_cases("-lfar", "in_far"));
    });
}
