//! Times every subcommand on projects of increasing size, to detect superlinear scaling.

use std::process::Command;
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};

use super::harness::{Harness, capture_stdout, remove_directory, time_command, write_file};
use crate::Result;
use crate::shell;

#[derive(clap::Args)]
pub struct Options {
    /// The directory counts to measure. Each directory has a manifest, an option, probes, a library
    /// and a test
    #[arg(long = "folders", value_delimiter = ',', default_values_t = Options::default().directory_counts)]
    directory_counts: Vec<usize>,
}

impl Default for Options {
    fn default() -> Options {
        Options { directory_counts: vec![3, 50, 500] }
    }
}

/// The label, the command line and whether to repeat it, in execution order. Only idempotent
/// commands are repeated.
const COMMANDS: [(&str, &str, bool); 19] = [
    ("configure, cold", "configure --prefix=/opt/x", false),
    ("configure", "configure --prefix=/opt/x", true),
    ("check", "check", true),
    ("build, cold", "build", false),
    ("build", "build", true),
    ("explain a macro", "explain HAVE_STRUCT_S0", true),
    ("explain a target", "explain part0", true),
    ("graph", "graph", true),
    ("profiles", "profiles", true),
    ("test, first", "test", false),
    ("test", "test", true),
    ("install", "install", false),
    ("uninstall", "uninstall", false),
    ("package", "package", true),
    ("lock", "lock", true),
    ("build --locked", "build --locked", true),
    ("cache", "cache", true),
    ("clean", "clean", false),
    ("build, from the cache", "build", false),
];

pub fn run_suite(harness: &Harness, options: &Options) -> Result {
    // Cargo does not optimise build scripts.
    shell::run_command(&[
        "cargo",
        "build",
        "--quiet",
        "--package=xtask",
        "--example=build_script",
    ])?;
    let executable = Utf8PathBuf::try_from(std::env::current_exe()?)?;
    let build_script = executable.with_file_name("../debug/examples/build_script");
    let columns: Vec<_> = options
        .directory_counts
        .iter()
        .map(|&directory_count| measure_subcommands(harness, directory_count, &build_script))
        .collect::<Result<_>>()?;
    let headings: String = options
        .directory_counts
        .iter()
        .map(|directory_count| format!("{directory_count:>10}"))
        .collect();
    println!("  {:24}{headings} directories", "");
    for (row, (label, _)) in columns.first().into_iter().flatten().enumerate() {
        let times: String =
            columns.iter().map(|column| format!("{:>10.1?}", column[row].1)).collect();
        println!("  {label:24}{times}");
    }
    Ok(())
}

fn measure_subcommands(
    harness: &Harness,
    directory_count: usize,
    build_script: &Utf8Path,
) -> Result<Vec<(&'static str, Duration)>> {
    let (dir, staging_dir) =
        (harness.create_directory("subcommands")?, harness.create_directory("stage")?);
    remove_directory(&harness.get_cache_dir()?)?;
    generate_project(&dir, directory_count)?;
    let create_gantry_command = |line: &str| {
        let mut command = harness.create_command(&dir, &["gantry"]);
        command.args(line.split(' ')).env("DESTDIR", &staging_dir);
        command
    };
    let measure_repeatedly = |command: &mut Command| harness.measure_median(command, || Ok(()));
    let mut times = Vec::new();
    for (label, line, is_repeated) in COMMANDS {
        let command = &mut create_gantry_command(line);
        times.push((
            label,
            if is_repeated { measure_repeatedly(command)? } else { time_command(command)? },
        ));
    }
    times.push(("verify", time_command(&mut create_gantry_command("verify"))?));
    if let Some(mut command) = harness.prepare_xtask_command(&dir)? {
        times.push(("cargo xtask build", measure_repeatedly(&mut command)?));
    }

    let mut command = harness.create_command(&dir, &[build_script.as_str()]);
    command.envs([("TARGET", "native"), ("HOST", "native"), ("PROFILE", "debug")]);
    command
        .envs([("OPT_LEVEL", "0"), ("DEBUG", "true")])
        .env("OUT_DIR", harness.create_directory("out")?);
    capture_stdout(&mut command)?;
    times.push(("build.rs, again", measure_repeatedly(&mut command)?));

    remove_directory(&dir.join("build"))?;
    capture_stdout(
        &mut harness.create_command(&dir, &["find", ".", "-name", "Gantry.*", "-delete"]),
    )?;
    times.push(("init", time_command(&mut create_gantry_command("init"))?));
    Ok(times)
}

const SUBDIRECTORY_MANIFEST: &str = r#"[options]
extra@ = { type = "bool", define = "ENABLE_EXTRA@" }

[[probes]]
includes = ["sys/stat.h"]
headers = ["absent@.h"]
functions = ["absent@"]
types = ["struct s@"]

[targets.part@]
kind = "shared-library"
sources = ["src/*.c", { when = "extra@", value = "extra/*.c" }]
include-dirs = ["include"]
deps = DEPS
install = true

[targets.test@]
kind = "test"
sources = ["test.c"]
deps = ["part@"]
"#;

fn generate_project(dir: &Utf8Path, directory_count: usize) -> Result {
    let directories: Vec<_> = (0..directory_count).map(|index| format!("part{index}")).collect();
    for (index, directory) in directories.iter().enumerate() {
        let dependency_indices =
            [index / 2, index / 7].into_iter().filter(|other_index| *other_index < index);
        let mut deps: Vec<_> =
            dependency_indices.map(|other_index| &directories[other_index]).collect();
        deps.dedup();
        let includes: String = deps.iter().map(|name| format!("#include <{name}.h>\n")).collect();
        let calls: String = deps.iter().map(|name| format!(" * {name}()")).collect();
        let files = [
            ("Gantry.toml", SUBDIRECTORY_MANIFEST.replace("DEPS", &format!("{deps:?}"))),
            ("include/part@.h", "int part@(void);\nint one@(void);\n".into()),
            ("src/one.c", "#include <config.h>\nint one@(void) { return 1; }\n".into()),
            (
                "src/part.c",
                format!(
                    "#include <part@.h>\n{includes}int part@(void) {{ return one@(){calls}; }}\n"
                ),
            ),
            ("test.c", "#include <part@.h>\nint main(void) { return part@() - 1; }\n".into()),
        ];
        let substitute_index = |text: &str| text.replace('@', &index.to_string());
        for (name, text) in &files {
            write_file(&dir.join(directory).join(substitute_index(name)), substitute_index(text))?;
        }
    }
    let project = r#"{ name = "parts", version = "1.0.0", license = "MIT" }"#;
    let root_manifest =
        format!("include = {directories:?}\nproject = {project}\n[headers.\"config.h\"]\n");
    write_file(&dir.join("Gantry.toml"), root_manifest)
}
