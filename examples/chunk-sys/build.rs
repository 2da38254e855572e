fn main() -> std::process::ExitCode {
    gantry_build::BuildScript::new("../..")
        .target("chunk")
        .target("chunk-bindings")
        .arg("--enable-stats")
        .run()
}
