//! Compares imported projects with what Automake builds, tests and installs.

mod errors;
mod idioms;
mod libtool;
mod without_libtool;

use std::collections::BTreeSet;

use crate::support::Project;

/// Writes the files of `listing`, each of which follows a line `--- PATH`, and runs `autoreconf`.
fn create_automake_project(listing: &str) -> Project {
    let project = Project::new("");
    std::fs::remove_file(project.root.join("Gantry.toml")).unwrap();
    for file in listing.split("\n--- ").skip(1) {
        let (path, text) = file.split_once('\n').unwrap();
        match text.strip_prefix("#!/bin/sh\n") {
            Some(body) => project.write_script(path, body),
            None => project.write_file(path, format!("{text}\n")),
        };
    }
    project.run_command("autoreconf --install").assert_success();
    project
}

/// Builds, tests and installs with make and with Gantry in `../NAME`, and asserts that the results
/// are equal. Returns the description of the installed tree.
#[track_caller]
fn assert_matches_make(project: &Project, name: &str, options: &str) -> BTreeSet<String> {
    let dir = project.root.parent().unwrap().join(name);
    let (make_dir, gantry_dir, root) = (dir.join("make"), dir.join("gantry"), &project.root);
    std::fs::create_dir_all(&make_dir).unwrap();
    let options = format!("--prefix=/opt/demo {options}");
    project.run_command(&format!("env -C {make_dir} {root}/configure {options}")).assert_success();
    let check_output = project.run_command(&format!("make -C {make_dir} check")).assert_success();
    project
        .run_command(&format!("make -C {make_dir} install DESTDIR={dir}/expected"))
        .assert_success();

    project.run_gantry(&format!("configure -B {gantry_dir} {options}")).assert_success();
    project.run_gantry(&format!("test -B {gantry_dir}")).assert_success();
    project.run_gantry(&format!("install -B {gantry_dir} --destdir {dir}/actual")).assert_success();

    let count_results = |prefixes: &[&str]| {
        check_output
            .stdout
            .lines()
            .filter(|line| prefixes.iter().any(|prefix| line.starts_with(prefix)))
            .count()
    };
    let report = project.read_file(gantry_dir.join("tests/junit.xml").as_str());
    assert_eq!(
        report.matches("<testcase ").count(),
        count_results(&["PASS: ", "XFAIL: ", "SKIP: "])
    );
    assert_eq!(report.matches("<skipped").count(), count_results(&["SKIP: "]));

    let [expected, actual] = ["expected", "actual"]
        .map(|tree| describe_installed_tree(project, dir.join(tree).as_str()));
    let [missing_lines, extra_lines] = [&expected - &actual, &actual - &expected];
    assert!(
        missing_lines.is_empty() && extra_lines.is_empty(),
        "only make: {missing_lines:#?}\nonly Gantry: {extra_lines:#?}"
    );
    actual
}

/// Returns each installed path with its mode, and its text, link target, soname, symbols or output.
fn describe_installed_tree(project: &Project, root: &str) -> BTreeSet<String> {
    let get_stdout = |line: &str| project.run_command(line).assert_success().stdout;
    let prefix = format!("{root}/opt/demo");
    let mut lines = BTreeSet::new();
    let find_command =
        format!("find {prefix} ( ! -type d -o -empty ) ! -name *.la -printf '%P|%y|%m|%l\\n'");
    for entry in get_stdout(&find_command).lines() {
        let [name, kind, ..] = entry.split('|').collect::<Vec<_>>()[..] else { unreachable!() };
        let path = format!("{prefix}/{name}");
        let bytes = if kind == "f" { std::fs::read(&path).unwrap() } else { Vec::new() };
        let list_symbols = |option: &str| {
            let symbol_listing =
                get_stdout(&format!("nm {option} --defined-only --format=just-symbols {path}"));
            symbol_listing
                .lines()
                .filter(|line| !line.is_empty() && !line.ends_with(':'))
                .map(String::from)
                .collect()
        };
        let mut properties: Vec<String> = match &bytes[..] {
            [0x7f, b'E', b'L', b'F', ..] => list_symbols("--dynamic"),
            [b'!', b'<', ..] => list_symbols("--extern-only"),
            _ => vec![String::from_utf8_lossy(&bytes).into_owned()],
        };
        if bytes.starts_with(b"\x7fELF") {
            let dynamic_section = get_stdout(&format!("readelf --dynamic {path}"));
            properties.extend(
                dynamic_section
                    .lines()
                    .filter_map(|line| Some(line.split_once("Library soname: ")?.1.into())),
            );
            if !name.contains(".so") {
                let stdout = get_stdout(&format!("LD_LIBRARY_PATH={prefix}/lib {path} {prefix}"));
                properties.push(format!("prints {stdout}"));
            }
        }
        lines.insert(entry.to_owned());
        lines.extend(properties.iter().map(|property| format!("{name}: {property}")));
    }
    lines
}

#[track_caller]
fn assert_contains_lines(lines: &BTreeSet<String>, expected: &[&str]) {
    for line in expected {
        assert!(lines.contains(*line), "no `{line}` in {lines:#?}");
    }
}
