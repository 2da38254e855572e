//! Invalid command lines, such as other tools' syntax, produce a hint and start no build.

use crate::support::Project;

#[test]
fn invalid_command_line_is_rejected_with_hint() {
    let project = Project::new("");
    for (line, expected) in [
        ("bild", "did you mean `build`?"),
        ("build --release", "did you mean `--profile release`?"),
        ("build opt-level=2", "write `--set opt-level=2`"),
        ("build -j0", "1 or more"),
        ("build --trace Gantry.toml", "pass `--trace` last"),
        ("init other CC=clang", "pass the setting to `gantry configure`"),
        ("build -C ..", "`gantry init` starts a project"),
    ] {
        project.run_gantry(line).assert_rejected().assert_output_contains(expected);
    }
    assert_eq!(project.run_command("ls").stdout, "Gantry.toml\n");
    project.run_gantry("test").assert_success().assert_output_contains("the project has no tests");
}
