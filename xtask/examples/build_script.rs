//! The build script that `cargo xtask bench verbs` times.

fn main() -> std::process::ExitCode {
    gantry_build::BuildScript::new(".").run()
}
