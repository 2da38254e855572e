//! Which files a source tarball contains, and which files make a working tree dirty.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use super::ShellCommands;
use crate::support::Project;

const MAIN_SOURCE: &str = "int main(void) { return 0; }\n";
const COMMIT_SCRIPT: &str = "git init -q; git add .; git commit -qm first";

/// Lists the source tarball without its top-level directory, escaping non-ASCII bytes.
fn list_tarball(project: &Project) -> String {
    project.run_shell("tarball=$(gantry package --snapshot --format source | grep tar.gz)\n\
        tar tf $tarball | grep -v /$ | cut -d/ -f2- | sed 's/-[0-9a-f]\\{16\\}//' | sort | tr '\\n' ' '")
}

#[test]
fn path_source_contributes_only_tracked_files() {
    let project = Project::new(
        "[sources]\nplain.path = '../dep'\nnested.path = 'nested'\n\
        patched = { path = '../dep', patches = 'add.patch' }\n\
        [targets.app]\nkind = 'executable'\nsources = '${sources.plain}/*.c'\n",
    );
    project.write_file("add.patch", "--- /dev/null\n+++ b/added.h\n@@ -0,0 +1 @@\n+int added;\n");
    project.run_shell(COMMIT_SCRIPT);
    for directory in ["../dep", "nested"] {
        project.write_file(&format!("{directory}/main.c"), MAIN_SOURCE).run_shell(&format!(
            "cd {directory}; {COMMIT_SCRIPT}; echo ignored >>.git/info/exclude; touch ignored key.pem .env"
        ));
    }
    assert_eq!(
        list_tarball(project.write_file("prod.env", "")),
        ".gantry-release .gantry-sources/patched/added.h .gantry-sources/patched/main.c \
        .gantry-sources/plain/main.c Gantry.toml add.patch nested/main.c "
    );
    let output = project
        .write_file("../dep/new.c", "")
        .run_gantry("package --format source")
        .assert_rejected();
    output.assert_output_contains(
        "new.c` is needed to build, but would not be in the source tarball",
    );
}

#[test]
fn untracked_path_source_is_filtered_or_rejected() {
    let project = Project::new("[sources.dep]\npath = '../dep'\n");
    project.write_file("../dep/a.c", "").write_file("../dep/.env", "").run_shell(COMMIT_SCRIPT);
    assert_eq!(list_tarball(&project), ".gantry-release .gantry-sources/dep/a.c Gantry.toml ");
    project.write_manifest("[sources.dep]\npath = 'dep'\n").write_file("dep/key.pem", "");
    project
        .run_gantry("package --format source")
        .assert_rejected()
        .assert_output_contains("git tracks no file of the source");
}

#[test]
fn gantry_outputs_never_make_tree_dirty() {
    let project = Project::new(
        "[targets.app]\nkind = 'executable'\nsources = 'main.c'\ninstall = true\n\
        [targets.t]\nkind = 'test'\ncommand = 'true'\n",
    );
    project
        .write_file("main.c", MAIN_SOURCE)
        .run_shell(&format!("{COMMIT_SCRIPT}; git tag v1.2.0"));
    project.run_shell(
        "gantry configure; gantry test; gantry package; gantry build -B out; gantry clean",
    );
    assert_eq!(project.run_shell("git status --porcelain"), "");
    project.run_shell("gantry clean -B out; test ! -e out");

    project.run_shell(
        "gantry test -B . --junit report.xml --trace; gantry install -B . --destdir stage\n\
        gantry package -B . -o previous; find build -name .gitignore -delete",
    );
    let package_command = "package --profile release --require-release";
    project.run_gantry(package_command).assert_success();
    project.run_shell("mv .git ../git");
    assert_eq!(
        project.run_shell(
            "tar tf $(gantry package --format source | grep tar.gz) | cut -d/ -f2- | xargs"
        ),
        ".gantry-release Gantry.toml main.c\n"
    );
    project.run_shell("mv ../git .git; touch build/notes.txt previous/notes.txt stage/notes.txt");
    let output = project.run_gantry(package_command).assert_rejected();
    output.assert_output_contains(
        "commit\n  build/notes.txt\n  previous/notes.txt\n  stage/notes.txt\nhint",
    );
}

#[test]
fn unused_non_utf8_file_name_is_not_an_error() {
    let project = Project::new(
        "[sources.dep]\npath = 'dep'\n[targets.a]\nkind = 'static-library'\n\
        sources = 'src/**/*.c'\nexclude = 'src/old'\ninclude-dirs = 'include'\ninstall = true\n",
    );
    let write_file = |name: &[u8]| {
        let path = project.root.as_std_path().join(OsStr::from_bytes(name));
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, "").unwrap();
    };
    let names: [&[u8]; 5] =
        [b"src/a.c", b"dep/\xe9", b"include/\xe9.txt", b"src/\xe9/notes", b"src/old/\xe9.c"];
    names.into_iter().for_each(write_file);
    project.run_shell(
        "gantry build; gantry install --destdir ../stage; gantry package; gantry verify\n\
        gantry lock; rm Gantry.lock",
    );
    let expected = ".gantry-release Gantry.toml dep/\\351 include/\\351.txt src/\\351/notes src/a.c \
        src/old/\\351.c ";
    project.run_shell(&format!("rm -r build; {COMMIT_SCRIPT}"));
    assert_eq!(list_tarball(&project), expected);

    write_file(b"include/\xe9.h");
    project
        .run_gantry("install --destdir ../stage")
        .assert_rejected()
        .assert_output_contains(".h` is not UTF-8");
    write_file(b"src/\xe9/used.c");
    project.run_gantry("build").assert_rejected().assert_output_contains("used.c` is not UTF-8");
}

#[test]
fn lock_of_path_sources_is_valid_in_unpacked_tarball() {
    let project = Project::new(
        "[dist]\nsource-exclude = 'nested/manual.txt'\n\
        [sources]\nplain.path = '../dep'\nnested.path = 'nested'\n\
        patched = { path = '../dep', patches = 'add.patch' }\n\
        [targets.app]\nkind = 'executable'\nsources = '${sources.nested}/*.c'\n",
    );
    project.write_file("add.patch", "--- /dev/null\n+++ b/added.h\n@@ -0,0 +1 @@\n+int added;\n");
    for directory in ["../dep", "nested"] {
        project.write_file(&format!("{directory}/main.c"), MAIN_SOURCE);
        project.write_file(&format!("{directory}/.clang-format"), "");
        project.write_file(&format!("{directory}/manual.txt"), "");
    }
    project.run_shell(&format!("{COMMIT_SCRIPT}; cd ../dep; {COMMIT_SCRIPT}"));
    project.run_shell(
        "touch ../dep/notes.txt nested/notes.txt; gantry lock; git add Gantry.lock\n\
        tarball=$(gantry package --snapshot --format source | grep tar.gz)\n\
        mkdir ../unpacked; tar xf $tarball -C ../unpacked --strip-components=1",
    );
    project.run_gantry("check --locked -C ../unpacked").assert_success();

    project.write_file("../unpacked/nested/.clang-format", "edited");
    let output = project.run_gantry("check --locked -C ../unpacked").assert_rejected();
    output.assert_output_contains("+ nested = ");
    // An untracked file is locked if it is compiled.
    let output =
        project.write_file("nested/new.c", "").run_gantry("check --locked").assert_rejected();
    output.assert_output_contains("+ nested = ");
}

#[test]
fn format_1_checksum_of_path_source_covers_untracked_files() {
    // The format 1 checksum of `a.c` and `notes.txt`.
    const CHECKSUM: &str = "ecc85684ec0599f7ede3371d474476f9860c5be8d7d50c857a446bac9e39ba82";
    let project = Project::new("[sources.dep]\npath = '../dep'\n");
    project.write_file("../dep/a.c", "int a;\n").run_shell(&format!("cd ../dep; {COMMIT_SCRIPT}"));
    project.write_file("../dep/notes.txt", "notes\n").run_shell(&format!(
        "gantry lock; sed -i 's/^format = 2/format = 1/; s/^dep = .*/dep = \"sha256:{CHECKSUM}\"/' Gantry.lock"
    ));
    project.run_gantry("check --locked").assert_success();
    project.write_file("../dep/notes.txt", "edited\n");
    project.run_gantry("check --locked").assert_rejected().assert_output_contains("+ dep = ");
}
