//! External sources: paths, archives and git commits, with patches.

use std::io::{Read, Write};
use std::net::TcpListener;

use gantry_probes::inputs::Digest;

use crate::support::Project;

const TARGET: &str = "[targets.app]\nkind = 'executable'\nsources = ['${sources.dep}/*.c']\n";
const PATCH: &str = "--- a/main.c\n+++ b/main.c\n@@ -1 +1 @@\n-int main(void) { return 3; }\n+int main(void) { return 4; }\n";

fn create_upstream_project() -> Project {
    let project = Project::new("");
    project
        .write_file("up/dep-1/main.c", "int main(void) { return 3; }\n")
        .write_file("fix.patch", PATCH);
    project
}

fn write_archive_manifest(
    project: &Project,
    location: &str,
    checksum_file: &str,
    extra_keys: &str,
) {
    let sha256 = Digest::from_bytes(std::fs::read(project.root.join(checksum_file)).unwrap());
    project.write_manifest(&format!(
        "[sources.dep]\narchive = '{location}'\nsha256 = '{sha256}'\n{extra_keys}\n{TARGET}"
    ));
}

#[track_caller]
fn assert_app_returns(project: &Project, exit_code: i32) {
    project.run_gantry("build").assert_success();
    project.run_command("build/devel/bin/app").assert_exit_code(exit_code);
}

#[test]
fn archive_is_downloaded_once_and_reused_offline() {
    let project = create_upstream_project();
    project.run_command("tar -C up -czf dep.tgz dep-1").assert_success();
    let body = std::fs::read(project.root.join("dep.tgz")).unwrap();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://user:secret@{}/dep", listener.local_addr().unwrap());
    let server = std::thread::spawn(move || {
        let (mut stream, _) = listener.accept().unwrap();
        assert!(stream.read(&mut [0; 4096]).unwrap() > 0);
        write!(stream, "HTTP/1.0 200 OK\r\nContent-Length: {}\r\n\r\n", body.len()).unwrap();
        stream.write_all(&body).unwrap();
    });
    write_archive_manifest(&project, &url, "dep.tgz", "patches = ['fix.patch']");
    project
        .run_gantry("configure")
        .assert_success()
        .assert_output_contains("Fetching")
        .assert_output_excludes("secret");
    server.join().unwrap();
    project.run_command("rm -r build").assert_success();
    assert_app_returns(&project, 4);
    write_archive_manifest(&project, &url, "dep.tgz", "");
    assert_app_returns(&project, 3);
}

#[test]
fn wrong_checksum_is_rejected_before_unpacking() {
    let project = create_upstream_project();
    project.run_command("tar -C up -cJf dep.txz dep-1").assert_success();
    write_archive_manifest(&project, "dep.txz", "fix.patch", "");
    project
        .run_gantry("build")
        .assert_rejected()
        .assert_output_contains("does not have the SHA-256")
        .assert_output_contains("Gantry.toml:5");
    assert!(!project.root.join("build/devel/sources").exists());
    write_archive_manifest(&project, "dep.txz", "dep.txz", "");
    assert_app_returns(&project, 3);
}

#[test]
fn archive_path_traversal_is_rejected() {
    let project = create_upstream_project();
    project.run_command("ln -s ../../.. up/link").assert_success();
    project.run_command("ln -s . up/here").assert_success();
    project.run_command("ln -s here/.. up/chain").assert_success();
    let escaped_path = project.root.join("escaped");
    let tar_argument_lists = [
        "--transform s,fix.patch,../../../../../escaped, fix.patch".to_owned(),
        format!("--transform s,fix.patch,{escaped_path}, fix.patch"),
        "-C up link dep-1".to_owned(),
        "-C up here chain".to_owned(),
        "--transform s,dep-1/main.c,link/../../escaped, -C up link dep-1/main.c".to_owned(),
        "--transform s,dep-1/main.c,link/escaped, -C up link dep-1/main.c".to_owned(),
    ];
    for tar_arguments in tar_argument_lists {
        project.run_command(&format!("tar -Pcf bad.tar {tar_arguments}")).assert_success();
        write_archive_manifest(&project, "bad.tar", "bad.tar", "");
        project.run_gantry("configure").assert_rejected().assert_output_contains("archive");
        assert_eq!(project.run_command("find . -name escaped").stdout, "", "{tar_arguments}");
    }
}

#[test]
fn pinned_git_commit_is_fetched_once_and_ignores_branch_updates() {
    let project = create_upstream_project();
    let run_git = |line: &str| {
        project
            .run_command(&format!(
                "git -C up/dep-1 -c user.name=a -c user.email=a@example.org {line}"
            ))
            .assert_success()
            .stdout
    };
    project.write_file("up/dep-1/.gitattributes", "main.c export-ignore\n");
    for arguments in ["init", "add .", "commit -m first"] {
        run_git(arguments);
    }
    let commit = run_git("rev-parse HEAD");
    project.write_file("up/dep-1/main.c", "int main(void) { return 9; }\n");
    run_git("commit -am second");
    let pin_commit = |commit: &str| {
        project.write_manifest(&format!("[sources.dep]\ngit = 'up/dep-1'\ncommit = '{commit}'\npatches = ['fix.patch']\n{TARGET}"))
    };
    pin_commit("main")
        .run_gantry("build")
        .assert_rejected()
        .assert_output_contains("a tag or a branch can move");
    pin_commit(&"1".repeat(40))
        .run_gantry("build")
        .assert_rejected()
        .assert_output_contains("has no commit");
    assert_app_returns(pin_commit(commit.trim()), 4);
    project.run_command("rm -r up build").assert_success();
    assert_app_returns(&project, 4);
}

#[test]
fn patched_path_source_tracks_original_without_modifying_it() {
    let project = create_upstream_project();
    project.write_manifest(&format!(
        "[sources.dep]\npath = 'up/dep-1'\npatches = ['fix.patch']\n{TARGET}"
    ));
    assert_app_returns(&project, 4);
    assert!(project.read_file("up/dep-1/main.c").contains("return 3"));
    project.write_file("up/dep-1/main.c", "int main(void) { return 5; }\n");
    project
        .run_gantry("build")
        .assert_exit_code(1)
        .assert_output_contains("this patch")
        .assert_output_contains("FAILED");
}

#[test]
fn edited_unpacked_source_is_rejected_and_preserved() {
    let project = create_upstream_project();
    project.run_command("tar -C up -cf dep.tar dep-1").assert_success();
    write_archive_manifest(&project, "dep.tar", "dep.tar", "");
    assert_app_returns(&project, 3);
    project.write_file("build/devel/sources/dep/main.c", "int main(void) { return 8; }\n");
    project
        .run_gantry("build")
        .assert_rejected()
        .assert_output_contains("was changed after it was unpacked");
    assert!(project.read_file("build/devel/sources/dep/main.c").contains("return 8"));
}

#[test]
fn only_unmodified_unpacked_sources_are_removed() {
    let project = create_upstream_project();
    let source = "[sources.dep]\npath = 'up/dep-1'\npatches = 'fix.patch'\n";
    let has_path = |path: &str| project.root.join(path).exists();
    project.write_manifest(source).run_gantry("configure").assert_success();
    project.write_manifest("").run_gantry("configure").assert_success();
    assert!(!has_path("build/devel/sources"));
    project.write_manifest(source).run_gantry("configure").assert_success();
    project.run_gantry("clean").assert_success();
    assert!(!has_path("build/devel/sources"));

    project.run_gantry("configure").assert_success();
    project.write_file("build/devel/sources/dep/main.c", "mine");
    project.run_gantry("clean").assert_success().assert_output_contains("so it is kept");
    project
        .run_gantry("configure")
        .assert_rejected()
        .assert_output_contains("Gantry did not unpack it");
    assert_eq!(project.read_file("build/devel/sources/dep/main.c"), "mine");
}
