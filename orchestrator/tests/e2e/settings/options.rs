//! Project options and packages on the command line.

use super::get_setting_value;
use crate::support::Project;

pub const OPTIONS: &str = r#"[options]
stats = { type = "bool", define = "STATS", help = "Collect counters" }
backend = { type = "choice", choices = ["poll", "epoll"], define = "BACKEND", help = "Event loop" }
greeting = { type = "string", default = "hi", define = "GREETING" }
max_depth = { type = "integer", default = 8, define = "DEPTH" }
codecs = { type = "list", choices = ["lz4", "zstd", "xz"], default = ["lz4"], define = "CODECS" }

[packages.numa]
header = "no-such-numa.h"
help = "Place memory"

[headers."config.h"]
"#;

#[test]
fn each_option_type_is_written_to_header() {
    let project = Project::new(OPTIONS);
    let line = r#"configure --enable-stats --with-backend=epoll --set 'greeting=a "b" ${c}=1.10'
        --enable-max-depth=-3 --set codecs+=zstd,xz"#;
    project.run_gantry(line).assert_success();
    let header = project.read_file("build/devel/include/config.h");
    for define in [
        "STATS 1",
        "BACKEND \"epoll\"",
        r#"GREETING "a \"b\" ${c}=1.10""#,
        "DEPTH -3",
        "CODECS \"lz4,zstd,xz\"",
    ] {
        assert!(header.contains(&format!("#define {define}\n")), "{define} in\n{header}");
    }
}

#[test]
fn last_argument_for_option_takes_precedence() {
    let project = Project::new(OPTIONS);
    assert_eq!(get_setting_value(&project, "stats", "--enable-stats --disable-stats"), "false");
    assert_eq!(
        get_setting_value(&project, "codecs", "--enable-codecs=xz --disable-codecs"),
        "(none)"
    );
    project
        .run_gantry("check --enable-stats --disable-stats --with-numa --without-numa")
        .assert_success();
}

#[test]
fn profile_or_argument_can_require_package() {
    let project = Project::new(OPTIONS);
    project.write_file("profiles/big.toml", "[settings]\nwith-numa = true");
    project.run_gantry("check").assert_success();
    project
        .run_gantry("check --profile big")
        .assert_rejected()
        .assert_output_contains("profiles/big.toml:2");
    project.run_gantry("check --profile big --without-numa").assert_success();
    project.write_file("my sdk/include/no-such-numa.h", "");
    project.run_gantry("check '--with-numa=my sdk'").assert_success();
}

#[test]
fn help_lists_project_options_and_packages() {
    let help = Project::new(OPTIONS).run_gantry("configure --help").assert_success().stdout;
    snapbox::assert_data_eq!(
        &help[help.find("Packages of").unwrap()..],
        "\
Packages of demo:
  --with-numa[=PREFIX], --without-numa  Place memory [auto]

Options of demo:
  --enable-stats, --disable-stats  Collect counters [false]
  --enable-backend=poll|epoll      Event loop [poll]
  --enable-greeting=VALUE          [hi]
  --enable-max_depth=N             [8]
  --enable-codecs=lz4|zstd|xz,...  [lz4]
"
    );
}

#[test]
fn all_invalid_names_and_values_are_reported_together() {
    let line = "configure --enable-stast --with-nuam --set opt-levl=2 --set backend=epol \
                --set max_depth=deep --set opt-level=7 --enable-stats=maybe prefix=/usr";
    Project::new(OPTIONS).run_gantry(line).assert_rejected().assert_transcript(
        "\
error: the project has no option or package `stast`
  argument --enable-stast
hint: did you mean `--enable-stats` or `--disable-stats`?
error: the project has no option or package `nuam`
  argument --with-nuam
hint: did you mean `--with-numa` or `--without-numa`?
error: there is no setting or option `opt-levl`
  argument --set opt-levl=2
hint: did you mean `opt-level`?
error: `backend` cannot be `epol`
  argument --set backend=epol
hint: did you mean `epoll`?
error: `max_depth` cannot be `deep`: expected an integer
  argument --set max_depth=deep
error: `opt-level` cannot be `7`
  argument --set opt-level=7
hint: the choices are `0`, `1`, `2`, `3`, `s`, `z`, `g`, `fast`
error: `stats` cannot be `maybe`
  argument --enable-stats=maybe
hint: write `true` or `false`
error: nothing reads the variable `prefix`
  argument prefix=/usr
hint: did you mean `--set prefix=/usr`?
",
    );
}

#[test]
fn failed_requirement_reports_conflicting_argument() {
    let require =
        "[[require]]\nthat = \"!stats || backend == 'epoll'\"\nmessage = \"counters need epoll\"";
    Project::new(&format!("{OPTIONS}{require}"))
        .run_gantry("check --enable-stats")
        .assert_rejected()
        .assert_transcript(
            r#"error: counters need epoll
  Gantry.toml:17           the project requires this
    | that = "!stats || backend == 'epoll'"
  argument --enable-stats  sets stats to `true`
  Gantry.toml:6            leaves backend at `poll`
    | backend = [..]
hint: change `stats` or `backend`
"#,
        );
}

#[test]
fn option_cannot_shadow_setting() {
    let project = Project::new("[options]\nopt_level = { type = \"integer\" }");
    project
        .run_gantry("check")
        .assert_rejected()
        .assert_output_contains("`opt_level` is already a setting")
        .assert_output_contains("Gantry.toml:5");
}
