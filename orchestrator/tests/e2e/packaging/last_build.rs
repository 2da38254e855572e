//! `install` and `package` never silently replace the configuration that was built.

use crate::support::Project;

const INSTALL: &str = "install --destdir stage";

fn create_project() -> Project {
    let project = Project::new(
        "[options]\nstats = { type = 'bool' }\n\
        [targets.app]\nkind = 'executable'\nsources = 'main.c'\ninstall = true\n\
        [targets.other]\nkind = 'executable'\nsources = 'main.c'\n",
    );
    project.write_file("main.c", "int main(void) { return 0; }\n");
    project
}

#[test]
fn build_in_other_directory_makes_default_ambiguous() {
    for (command, selection_arguments) in [
        ("build --profile release --enable-stats", "--profile release --enable-stats\n"),
        ("test --profile release,lto", "--profile release,lto\n"),
        ("build -B out", "-B out\n"),
        ("build -B ../out", "-B ../out\n"),
    ] {
        let project = create_project();
        project.run_gantry(command).assert_success();
        let output = project.run_gantry(INSTALL).assert_rejected();
        output
            .assert_output_contains(&format!("gantry install {selection_arguments}"))
            .assert_output_contains("gantry install --profile devel\n");
        project
            .run_gantry("package")
            .assert_rejected()
            .assert_output_contains(&format!("gantry package {selection_arguments}"));
        assert!(!project.root.join("build/devel").exists());
        project.run_gantry(&format!("{INSTALL} {selection_arguments}")).assert_success();
    }
}

#[test]
fn default_directory_is_used_after_build_or_configure() {
    let project = create_project();
    project.run_gantry("build --profile release").assert_success();
    project.run_gantry("build").assert_success();
    project.run_gantry("test --profile og-debug").assert_success();
    project.run_gantry(INSTALL).assert_success().assert_output_contains("nothing to do");
    project.run_gantry("build --profile release").assert_success();
    project.run_gantry(INSTALL).assert_rejected();

    for _ in 0..2 {
        project.run_gantry("configure").assert_success();
        project.run_gantry(INSTALL).assert_success();
        project.run_gantry("build --profile release").assert_success();
        project.run_gantry(INSTALL).assert_rejected();
    }
    project.run_gantry("build").assert_success();
    project.run_gantry("build --profile release").assert_success();
    project.run_gantry(INSTALL).assert_success().assert_output_contains("nothing to do");
}

#[test]
fn unsaved_settings_are_not_dropped() {
    let project = create_project();
    project.run_gantry("CFLAGS=-DKEY=secret build --enable-stats").assert_success();
    let output = project.run_gantry(INSTALL).assert_rejected();
    output
        .assert_output_contains("`stats` was set by --enable-stats")
        .assert_output_contains("`cflags` was set by $CFLAGS");
    project
        .run_gantry("package --profile devel --enable-stats")
        .assert_rejected()
        .assert_output_excludes("secret");
    project.run_gantry(&format!("{INSTALL} --no-build")).assert_success();
    let repeated_command = format!("CFLAGS=-DKEY=secret {INSTALL} --enable-stats --prefix /p");
    project.run_gantry(&repeated_command).assert_success().assert_output_contains("nothing to do");
    project.run_gantry("build").assert_success();
    project.run_gantry(INSTALL).assert_success();
}

#[test]
fn partial_build_does_not_select_default_directory() {
    let project = create_project();
    for _ in 0..2 {
        project.run_gantry("build --profile release").assert_success();
        for command in ["test", "build other", "check", "lock"] {
            project.run_gantry(command).assert_success();
            for subcommand in [INSTALL, "package"] {
                let output = project.run_gantry(subcommand).assert_rejected();
                output.assert_output_contains("the last build was in `build/release`");
            }
        }
        project.run_gantry("build app").assert_success();
        project.run_gantry("build other").assert_success();
        project.run_gantry(INSTALL).assert_success().assert_output_contains("nothing to do");
    }
}

#[test]
fn unsaved_variables_are_not_dropped() {
    let project = create_project();
    for (command, source) in [
        ("build ACME_MODE=secret", "ACME_MODE=..."),
        ("build CPATH=secret", "CPATH=..."),
        ("OMPI_CPPFLAGS=secret build", "$OMPI_CPPFLAGS"),
        ("PKG_CONFIG_PATH=secret build", "$PKG_CONFIG_PATH"),
    ] {
        project.run_gantry(command).assert_success();
        assert!(!project.read_file("build/devel/.gantry/last-build.json").contains("secret"));
        for subcommand in [INSTALL, "package"] {
            let output = project.run_gantry(subcommand).assert_rejected();
            output.assert_output_contains(&format!("was set by {source}"));
        }
        let output = project.run_gantry(&command.replace("build", INSTALL)).assert_success();
        output.assert_output_contains("nothing to do");
    }
    project.run_gantry("EDITOR=vi build DESTDIR=stage").assert_success();
    project.run_gantry(INSTALL).assert_success();
    project.run_gantry("CPATH=include configure ACME_MODE=1").assert_success();
    project.run_gantry("CPATH=include build ACME_MODE=1").assert_success();
    project.run_gantry(INSTALL).assert_success().assert_output_contains("nothing to do");
}

#[test]
fn argument_is_not_replaced_by_environment_or_partial_build() {
    let project = create_project();
    for name in ["CFLAGS", "OMPI_CPPFLAGS"] {
        project.run_gantry(&format!("{name}=-DA build {name}=-DB")).assert_success();
        project.run_gantry(&format!("{name}=-DA {INSTALL}")).assert_rejected();
        project.run_gantry("build other").assert_success();
        project.run_gantry(INSTALL).assert_rejected().assert_output_contains(name);
        project.run_gantry(&format!("{INSTALL} {name}=-DC")).assert_success();
    }
}
