fn main() -> std::process::ExitCode {
    gantry_build::run(std::env::args_os())
}
