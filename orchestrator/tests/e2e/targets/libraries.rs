//! Static, shared and convenience libraries, and modules.

use super::*;

#[test]
fn static_and_shared_variants_share_objects_unless_defines_differ() {
    let format_manifest = |extra_keys: &str| {
        format!(
            r#"[targets]
            v = {{ kind = "library", sources = "v.c"{extra_keys} }}
            dynamic = {{ kind = "executable", sources = "main.c", deps = "v" }}
            fixed = {{ kind = "executable", sources = "main.c", deps = "v", prefer-static = true }}"#
        )
    };
    let project = Project::new(&format_manifest(""));
    project.write_file("main.c", PRINT_VALUE_SOURCE);
    project.write_file("v.c", "#ifndef V\n#define V 1\n#endif\nint value(void) { return V; }");
    let steps = build_and_list_executed_steps(&project, "build");
    assert_eq!(steps.iter().filter(|step| *step == "Compiling v.c").count(), 1);
    assert!(
        read_dynamic_entries(&project, "build/devel/bin/dynamic", "NEEDED")
            .contains(&"libv.so".into())
    );
    assert!(
        !read_dynamic_entries(&project, "build/devel/bin/fixed", "NEEDED")
            .contains(&"libv.so".into())
    );

    project.write_manifest(&format_manifest(r#", shared-defines = "V=2", static-defines = "V=3""#));
    project.run_gantry("build").assert_success();
    assert_eq!(capture_stdout(&project, "build/devel/bin/dynamic"), "2");
    assert_eq!(capture_stdout(&project, "build/devel/bin/fixed"), "3");

    project.run_gantry("build --disable-shared").assert_success();
    assert_eq!(capture_stdout(&project, "build/devel/bin/dynamic"), "3");
    assert!(!project.root.join("build/devel/lib/libv.so").exists());
}

#[test]
fn file_names_and_symlinks_match_version() {
    let project = Project::new(
        r#"[targets]
        a = { kind = "shared-library", sources = "v.c", libtool-version = "7:2:3" }
        b = { kind = "shared-library", sources = "v.c", version = "${project.version}", soname-suffix = "-x" }
        app = { kind = "executable", sources = "main.c", deps = "b" }"#,
    );
    project
        .write_file("main.c", PRINT_VALUE_SOURCE)
        .write_file("v.c", "int value(void) { return 4; }");
    project.run_gantry("build").assert_success();
    let expected = "liba.so -> liba.so.4.3.2\nliba.so.4 -> liba.so.4.3.2\nliba.so.4.3.2 -> \n\
        libb-x.so.1 -> libb-x.so.1.2.0\nlibb-x.so.1.2.0 -> \nlibb.so -> libb-x.so.1.2.0";
    let listing =
        capture_stdout(&project, r"find build/devel/lib -mindepth 1 -printf '%f -> %l\n'");
    let mut listing: Vec<_> = listing.lines().collect();
    listing.sort();
    assert_eq!(listing.join("\n"), expected);
    assert_eq!(read_dynamic_entries(&project, "build/devel/lib/liba.so", "SONAME"), ["liba.so.4"]);
    assert_eq!(read_dynamic_entries(&project, "build/devel/bin/app", "NEEDED")[0], "libb-x.so.1");
    assert_eq!(capture_stdout(&project, "build/devel/bin/app"), "4");
}

#[test]
fn only_selected_symbols_are_exported() {
    let project = Project::new(
        r#"[targets]
        script = { kind = "shared-library", sources = "s.c", version-script = "a,b.map" }
        list = { kind = "shared-library", sources = "s.c", exports = "pub_*", exports-file = "s.sym" }
        hidden = { kind = "shared-library", sources = "s.c", visibility = "hidden" }"#,
    );
    let source = "void pub_a(void) {} void other(void) {} void inner(void) {}\n\
        __attribute__((visibility(\"default\"))) void marked(void) {}";
    project.write_file("s.c", source).write_file("s.sym", "\u{feff}# comment\r\nother\r\n");
    project.write_file("a,b.map", "V1 { global: pub_a; local: *; };");
    project.run_gantry("build").assert_success();
    assert_eq!(list_exported_symbols(&project, "build/devel/lib/libscript.so"), ["pub_a@@V1"]);
    assert_eq!(list_exported_symbols(&project, "build/devel/lib/liblist.so"), ["other", "pub_a"]);
    assert_eq!(list_exported_symbols(&project, "build/devel/lib/libhidden.so"), ["marked"]);

    project.write_file("a,b.map", "V2 { global: other; local: *; };").write_file("s.sym", "inner");
    project.run_gantry("build").assert_success();
    assert_eq!(list_exported_symbols(&project, "build/devel/lib/libscript.so"), ["other@@V2"]);
    assert_eq!(list_exported_symbols(&project, "build/devel/lib/liblist.so"), ["inner", "pub_a"]);
}

#[test]
fn interdependent_modules_load_from_copied_tree() {
    let project = Project::new(
        r#"[targets]
        core = { kind = "shared-library", sources = "core.c", version = "1", libraries = "dl" }
        ib = { kind = "module", sources = "ib.c", subdir = "demo", libtool-version = "0", deps = "core" }
        mlx = { kind = "module", sources = "mlx.c", subdir = "demo", output-prefix = "", private-deps = "ib" }
        app = { kind = "executable", sources = "main.c", deps = "core", needs = "mlx" }"#,
    );
    let loader_source = r#"#include <dlfcn.h>
        int base(void) { return 100; }
        int value(void) {
            void *module = dlopen("$ORIGIN/demo/mlx.so", RTLD_NOW);
            return module ? ((int (*)(void))dlsym(module, "mlx"))() : -1;
        }"#;
    project.write_file("main.c", PRINT_VALUE_SOURCE).write_file("core.c", loader_source);
    project.write_file("ib.c", "int base(void); int ib(void) { return base() + 20; }");
    project.write_file("mlx.c", "int ib(void); int mlx(void) { return ib() + 3; }");
    project
        .run_gantry("build app --libdir=/usr/local/lib64 LDFLAGS=-Wl,-rpath,/vendor/lib")
        .assert_success();
    assert_eq!(capture_stdout(&project, "build/devel/bin/app"), "123");
    let run_path = read_dynamic_entries(&project, "build/devel/bin/app", "RUNPATH");
    assert_eq!(run_path, ["$ORIGIN/../lib:$ORIGIN/../lib64:/vendor/lib"]);

    project.run_command("mkdir copy").assert_success();
    project.run_command("cp -a build/devel/bin copy/bin").assert_success();
    project.run_command("cp -a build/devel/lib copy/lib64").assert_success();
    std::fs::remove_dir_all(project.root.join("build")).unwrap();
    assert_eq!(capture_stdout(&project, "copy/bin/app"), "123");
}

#[test]
fn convenience_library_is_linked_whole_into_libraries_and_as_needed_into_executables() {
    let project = Project::new(
        r#"[targets]
        inner = { kind = "convenience-library", sources = "inner/part.c", libraries = "m" }
        parts = { kind = "convenience-library", sources = ["part.c", "unused.c"], deps = "inner" }
        all = { kind = "library", deps = "parts" }
        above = { kind = "shared-library", sources = "above.c", deps = "all" }
        direct = { kind = "executable", sources = "main.c", deps = "parts" }
        fixed = { kind = "executable", sources = "main.c", deps = "all", link-flags = "-static" }"#,
    );
    project.write_file("main.c", PRINT_VALUE_SOURCE).write_file("above.c", "void above(void) {}");
    project.write_file(
        "inner/part.c",
        "#include <math.h>\ndouble x = 27; int in(void) { return cbrt(x) + .5; }",
    );
    project.write_file("part.c", "int in(void); int value(void) { return in(); }");
    project.write_file("unused.c", "void unused(void) {}");
    project.run_gantry("build").assert_success();
    assert_eq!(
        list_exported_symbols(&project, "build/devel/lib/liball.so"),
        ["in", "unused", "value"]
    );
    assert_eq!(list_exported_symbols(&project, "build/devel/lib/libabove.so"), ["above"]);
    assert_eq!(
        capture_stdout(&project, "ar t build/devel/lib/liball.a"),
        "part.c.o\nunused.c.o\npart.c.o\n"
    );
    assert_eq!(capture_stdout(&project, "build/devel/bin/direct"), "3");
    assert_eq!(capture_stdout(&project, "build/devel/bin/fixed"), "3");
    project
        .run_command("nm build/devel/bin/direct")
        .assert_success()
        .assert_output_excludes("unused");
}

#[test]
fn static_library_provides_pic_runtime_and_whole_archive_to_dependents() {
    let project = Project::new(
        r#"[targets]
        cxx = { kind = "static-library", sources = "cxx.cpp" }
        hook = { kind = "static-library", sources = "hook.c", link-whole = true }
        so = { kind = "shared-library", sources = "so.c", private-deps = "cxx" }
        top = { kind = "shared-library", sources = "top.c", private-deps = "so", subdir = "deep" }
        app = { kind = "executable", sources = "main.c", deps = ["top", "hook"] }"#,
    );
    let source_requiring_pic_and_runtime =
        "int count = 5; extern \"C\" int cxx() { return *new int(count); }";
    project
        .write_file("cxx.cpp", source_requiring_pic_and_runtime)
        .write_file("main.c", PRINT_VALUE_SOURCE);
    project.write_file("so.c", "int cxx(void); int so(void) { return cxx(); }");
    project.write_file("top.c", "int so(void); int value(void) { return so(); }");
    let hook_source =
        "#include <stdio.h>\n__attribute__((constructor)) static void f(void) { putchar('!'); }";
    project.write_file("hook.c", hook_source);
    project.run_gantry("build").assert_success();
    assert_eq!(capture_stdout(&project, "build/devel/bin/app"), "!5");
    assert!(
        !read_dynamic_entries(&project, "build/devel/bin/app", "NEEDED")
            .contains(&"libso.so".into())
    );

    project.run_gantry(&format!("build -B cross {CROSS_HOST_OPTION}")).assert_success();
    assert_eq!(capture_stdout(&project, &format!("{EMULATOR} cross/bin/app")), "!5");
}

#[test]
fn deleted_source_is_removed_from_archive() {
    let project = Project::new("[targets]\nv = { kind = 'static-library', sources = '**/*.c' }");
    project.write_file("b.c", "int b;").write_file("x/a.c", "int a;").write_file("c.c", "int c;");
    project.run_gantry("build").assert_success();
    std::fs::remove_file(project.root.join("b.c")).unwrap();
    assert_eq!(
        build_and_list_executed_steps(&project, "build"),
        ["Archiving build/devel/lib/libv.a"]
    );
    assert_eq!(capture_stdout(&project, "ar t build/devel/lib/libv.a"), "c.c.o\na.c.o\n");
}

#[test]
fn regex_selects_exported_symbols() {
    let project = Project::new(
        "[targets.x]\nkind = 'shared-library'\nsources = 'x.c'\nexports-regex = '^(a|b)_[^_]'\n",
    );
    project.write_file(
        "x.c",
        "void a_1(void) {} void b_2(void) {} void a__3(void) {} void ca_4(void) {}",
    );
    project.run_gantry("build").assert_success();
    assert_eq!(list_exported_symbols(&project, "build/devel/lib/libx.so"), ["a_1", "b_2"]);
}

#[test]
fn static_flag_from_defaults_selects_static_variant() {
    let project = Project::new("[targets.x]\nkind = 'library'\nsources = 'x.c'\n");
    let root_manifest = project.read_file("Gantry.toml");
    project.write_file("Gantry.toml", format!("include = 'app'\n{root_manifest}"));
    project.write_file("app/Gantry.toml", "[defaults]\nlink-flags = '-static'\n[targets.app]\nkind = 'executable'\nsources = 'main.c'\ndeps = 'x'\n");
    project
        .write_file("x.c", "int value(void) { return 7; }")
        .write_file("app/main.c", PRINT_VALUE_SOURCE);
    project.run_gantry("build").assert_success();
    assert_eq!(capture_stdout(&project, "build/devel/bin/app"), "7");
}

#[test]
fn globs_skip_build_and_excluded_directories_for_any_build_directory() {
    let project = Project::new(
        "[files.'generated.c']\ntemplate = 'src/win/bad.c'\n[targets.app]\nkind = 'executable'\nsources = ['*/*.c', 'src/**/*.c']\nexclude = 'src/win'\n",
    );
    project
        .write_file("src/x.c", "int value(void) { return 7; }")
        .write_file("src/main.c", PRINT_VALUE_SOURCE);
    project.write_file("src/win/bad.c", "#error not for this build\n");
    for build_directory in ["out", "out", "."] {
        project.run_gantry(&format!("build -B {build_directory}")).assert_success();
        assert_eq!(capture_stdout(&project, &format!("{build_directory}/bin/app")), "7");
    }
}

#[test]
fn soversion_accepts_any_text_and_soname_flag_is_rejected() {
    let project = Project::new("");
    project
        .write_file("x.c", "int value(void) { return 7; }")
        .write_file("main.c", PRINT_VALUE_SOURCE);
    let build_with_keys = |keys: &str| {
        project.write_manifest(&format!(
            "[targets.app]\nkind = 'executable'\nsources = 'main.c'\ndeps = 'x'\n\
             [targets.x]\nkind = 'shared-library'\nsources = 'x.c'\n{keys}"
        ));
        project.run_gantry("build")
    };
    for (keys, soname, expected_link_target) in [
        ("version = '0.7.0'\nsoversion = '0.7'", "libx.so.0.7", "libx.so.0.7.0\n"),
        ("soversion = '1d'", "libx.so.1d", "libx.so.1d\n"),
    ] {
        build_with_keys(keys).assert_success();
        assert_eq!(read_dynamic_entries(&project, "build/devel/lib/libx.so", "SONAME"), [soname]);
        assert_eq!(
            capture_stdout(&project, "readlink build/devel/lib/libx.so"),
            expected_link_target
        );
        assert_eq!(capture_stdout(&project, "build/devel/bin/app"), "7");
    }
    build_with_keys("soversion = '../1'")
        .assert_rejected()
        .assert_output_contains("a soname cannot contain a `/`");
    for flags in
        ["'-Wl,-soname,libx.so.9'", "'-Xlinker', '--soname=libx.so.9'", "'-Wl,-h', '-Wl,libx.so.9'"]
    {
        build_with_keys(&format!("link-flags = [{flags}]"))
            .assert_rejected()
            .assert_output_contains("set `soversion`");
    }
}
