//! Compiler launchers, including distributed compilation with distcc.

use super::jobs::get_max_concurrency;
use super::servers::Server;
use super::{APP_TARGET, assert_same_outputs, create_app_project, wait_until};
use crate::support::{CLANG, Project, get_repository_root};

/// Builds the host library of `vendor/` locally into `local`, and through `distccd` into `distcc`.
fn build_locally_and_with_distcc(settings: &str) -> Project {
    let (server, project) = (Server::start_distccd().unwrap(), Project::new(""));
    let format_build_arguments = |directory| {
        format!(
            "build chunk -C '{}' -B '{}/{directory}' {settings}",
            get_repository_root(),
            project.root
        )
    };
    let common_settings = "--set cache=false --set llvm=none --set libclang=none";
    project
        .run_gantry(&format!("{} {common_settings}", format_build_arguments("local")))
        .assert_success();
    let distcc = format!("DISTCC_HOSTS=127.0.0.1:{} DISTCC_FALLBACK=0", server.port);
    let launcher = "--set launcher=distcc --set launcher-jobs=4";
    let line = format!(
        "{distcc} DISTCC_DIR={} {} {common_settings} {launcher}",
        project.root,
        format_build_arguments("distcc")
    );
    project
        .run_gantry(&line)
        .assert_success()
        .assert_output_excludes("warning")
        .assert_output_excludes("distcc[");
    let log = std::fs::read_to_string(server.directory.join("log")).unwrap();
    for source in get_repository_root().join("vendor/chunk/src").read_dir_utf8().unwrap() {
        let name = format!("chunk/src/{}", source.unwrap().file_name());
        let is_compiled = |line: &str| line.contains("COMPILE_OK") && line.ends_with(&name);
        assert!(!name.ends_with(".c") || log.lines().any(is_compiled), "{name}:\n{log}");
    }
    let port = server.port;
    drop(server);
    wait_until(|| std::net::TcpStream::connect(("127.0.0.1", port)).is_err());
    project
}

#[test]
fn distcc_build_is_identical_to_local_build() {
    let clang = format!("CC={CLANG} --profile release");
    for settings in ["--profile release", &clang] {
        let project = build_locally_and_with_distcc(settings);
        let root = &project.root;
        assert_same_outputs(&root.join("distcc/lib"), &root.join("local/lib"), settings);
    }
}

#[test]
fn distcc_build_differs_only_in_debug_information() {
    let project = build_locally_and_with_distcc(&format!("CC={CLANG}"));
    project
        .run_command("readelf --debug-dump=info distcc/lib/libchunk.so")
        .assert_output_contains(": .\n")
        .assert_output_excludes("/tmp");
    let [distributed, local] = ["distcc", "local"].map(|directory| {
        let strip = "objcopy --strip-debug --remove-section=.note.gnu.build-id";
        project
            .run_command(&format!("{strip} {directory}/lib/libchunk.so {directory}.so"))
            .assert_success();
        std::fs::read(project.root.join(format!("{directory}.so"))).unwrap()
    });
    assert!(distributed == local);
}

/// Installs a launcher that logs each command to `launched` and appends `-DLAUNCHED`. Returns its path.
fn install_logging_launcher(project: &Project, name: &str) -> String {
    project.write_script(name, "echo \"$@\" >> launched; exec \"$@\" -DLAUNCHED");
    format!("{}/{name}", project.root)
}

#[test]
fn launcher_wraps_only_compiles_and_is_not_part_of_toolchain() {
    for arguments in ["CC=gcc '--set=launcher=NAME'", "'CC=NAME gcc'"] {
        let project = create_app_project("[[probes]]\nfunctions = [\"puts\"]", "#define V 1");
        let arguments = arguments.replace("NAME", &install_logging_launcher(&project, "distcc"));
        project.assert_builds_to(&format!("build {arguments}"), 1);
        let launcher_log = project.read_file("launched");
        assert!(
            launcher_log.lines().count() == 1 && launcher_log.contains(" -c main.c"),
            "{launcher_log}"
        );
        assert!(!project.read_file("build/devel/compile_commands.json").contains("distcc"));
        project.run_gantry(&format!("lock {arguments}")).assert_success();
        let lock = project.read_file("Gantry.lock");
        let (_, tools) = lock.split_once(".tools]").unwrap();
        assert!(tools.contains("/gcc\" = ") && !tools.contains("distcc"), "{lock}");
    }
    create_app_project("", "")
        .run_gantry("build --set launcher=distc")
        .assert_rejected()
        .assert_output_contains("cannot find the launcher");
}

#[test]
fn launcher_results_are_reused_only_by_builds_with_that_launcher() {
    let project =
        create_app_project("", "#ifdef LAUNCHED\n#define V 2\n#else\n#define V 1\n#endif");
    let launcher_build =
        format!("build --set launcher={}", install_logging_launcher(&project, "launcher"));
    project.assert_builds_to(&launcher_build, 2);
    project
        .remove_path("build")
        .assert_builds_to(&launcher_build, 2)
        .assert_output_contains("0 ran");
    project.assert_builds_to("build", 1).assert_output_contains("2 ran");
    project.assert_builds_to(&launcher_build, 1).assert_output_contains("nothing to do");
    project
        .remove_path("build")
        .assert_builds_to(&launcher_build, 1)
        .assert_output_contains("0 ran");
}

#[test]
fn launcher_jobs_sets_compile_concurrency() {
    let project = Project::new(&APP_TARGET.replace("main.c", "*.c"));
    project.write_file("main.c", "int main(void) { return 0; }");
    for index in 0..5 {
        project.write_file(&format!("f{index}.c"), format!("int f{index};"));
    }
    let barrier_script =
        "for i in $(seq 3000); do [ $(grep -c + log) -ge 3 ] && break; sleep 0.01; done";
    project
        .write_script("distcc", &format!("echo + >> log; {barrier_script}; \"$@\"; echo - >> log"));
    let launcher = format!("--set launcher={}/distcc", project.root);
    project.assert_builds_to(&format!("build -j1 {launcher} --set launcher-jobs=3"), 0);
    assert_eq!(get_max_concurrency(&project), 3);
    project
        .run_gantry("build --set launcher-jobs=0")
        .assert_rejected()
        .assert_output_contains("at least 1");
}
