//! Device builds with real LLVM 14, 19 and 22, `ptxas` and `nvcc`.

mod host;
mod incremental;
mod pipeline;
mod specialization;
mod toolchain;
mod validation;
mod vendor;

use crate::support::{CommandOutput, Project, get_repository_root};

const LLVM_VERSIONS: [u32; 3] = [14, 19, 22];
const NVIDIA_TRIPLE: &str = "nvptx64-nvidia-cuda";
const AMD_TRIPLE: &str = "amdgcn-amd-amdhsa";

/// Creates a project with the source `a.c` and the bitcode target `lib`, whose table contains `keys`.
fn create_bitcode_project(keys: &str) -> Project {
    let project = Project::new(&format_bitcode_target(keys));
    project.write_file("a.c", "int answer(void) { return 42; }\n");
    project
}

fn format_bitcode_target(keys: &str) -> String {
    format!("[targets.lib]\nkind = \"bitcode\"\n{keys}\n")
}

/// Runs `gantry build` with the build directory `b`.
#[track_caller]
fn run_build(project: &Project, arguments: &str) -> CommandOutput {
    project.run_gantry(&format!("build -B b {arguments}"))
}

/// Runs the LLVM verifier on `b/device/NAME.bc` and returns its textual IR.
#[track_caller]
fn verify_and_disassemble(project: &Project, version: u32, name: &str) -> String {
    project
        .run_command(&format!("opt-{version} -passes=verify -S b/device/{name}.bc"))
        .assert_success()
        .stdout
}

/// Returns the sorted subjects of the steps in `output` that have the progress label `label`.
fn list_step_subjects<'a>(output: &'a CommandOutput, label: &str) -> Vec<&'a str> {
    let parse_subject = |line: &'a str| Some(line.split_once(label)?.1.trim());
    let mut subjects: Vec<_> = output.stderr.lines().filter_map(parse_subject).collect();
    subjects.sort_unstable();
    subjects
}

/// Returns the quoted path of an NVIDIA tool installed by `cargo xtask ci --install-tools`.
fn format_nvidia_tool_path(path: &str) -> String {
    format!("'{}'", get_repository_root().join("target/tools/nvidia/nvidia").join(path))
}

#[track_caller]
fn assemble_ptx(project: &Project, arch: &str, ptx: &str) {
    let ptxas = format_nvidia_tool_path("cuda_nvcc/bin/ptxas");
    project.run_command(&format!("{ptxas} -arch {arch} {ptx} -o out.cubin")).assert_success();
}

/// Creates a directory of symlinks to the host C toolchain and to each `(name, program)` in `links`.
/// Returns a `PATH=` assignment that contains only that directory.
fn create_restricted_path(project: &Project, links: &[(&str, &str)]) -> String {
    let directory = project.root.join("path");
    std::fs::create_dir_all(&directory).unwrap();
    let host_links = ["cc", "gcc", "as", "ld", "ar"].map(|name| (name, name));
    for (name, program) in host_links.iter().chain(links) {
        let program_path =
            project.run_command(&format!("sh -c 'command -v {program}'")).assert_success().stdout;
        std::os::unix::fs::symlink(program_path.trim(), directory.join(name)).unwrap();
    }
    format!("PATH={directory}")
}
