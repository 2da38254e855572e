//! After random edits, setting changes and kills, an incremental build is identical to a clean build.
//!
//! `GANTRY_TEST_SEQUENCES` sets the number of sequences, and `GANTRY_TEST_SEED` the first seed.

use std::process::Stdio;
use std::time::Duration;

use camino::Utf8Path;
use fastrand::Rng;

use super::{assert_same_outputs, format_command_target, read_build_outputs};
use crate::support::{CommandOutput, Project};

const HEADER_PATHS: [&str; 4] = ["v.h", "k/v.h", "hi/v.h", "lo/opt.h"];
const SOURCE_PATHS: [&str; 3] = ["k/a.c", "k/b.c", "k/sub/a.c"];

/// A project and the state from which its manifest and command line are generated.
struct EditSequence {
    project: Project,
    rng: Rng,
    library: (&'static str, &'static str),
    define: u8,
    is_generating: bool,
    settings: [&'static str; 3],
    history: Vec<String>,
}

impl EditSequence {
    fn new(seed: u64, cache: &Utf8Path) -> EditSequence {
        let mut project = Project::new("");
        project.cache_dir = cache.to_owned();
        project
            .write_file("lo/v.h", "#define V 1\n")
            .write_file("hi/other.h", "")
            .write_file("value", "#define G 1\n");
        project.write_file("lo/g.txt", "#define G 0\n").write_file("opts", "-DO=0");
        project.write_file(
            "main.c",
            "#include \"v.h\"\n#include <config.h>\nint main(void) { return V + X; }",
        );
        let (rng, history) = (Rng::with_seed(seed), vec![format!("seed {seed}")]);
        let (library, settings) = (("k", "static-library"), [""; 3]);
        let mut sequence = EditSequence {
            project,
            rng,
            library,
            define: 0,
            is_generating: true,
            settings,
            history,
        };
        sequence.write_source(SOURCE_PATHS[0]);
        sequence.write_manifest();
        sequence
    }

    fn choose_item<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn write_manifest(&self) {
        let ((name, kind), define) = (self.library, self.define);
        let generator = format_command_target("g", "inputs = [\"value\"]", "cp value \"$1\"");
        let (generator, deps) = if self.is_generating { (&*generator, "\"g\"") } else { ("", "") };
        self.project.write_manifest(&format!(
            "[options]\nx = {{ type = \"integer\", default = 0, define = \"X\" }}\n[headers.\"config.h\"]\n\
            [targets.{name}]\nkind = \"{kind}\"\nsources = [\"k/**/*.c\"]\ndefines = [\"D={define}\"]\n\
            include-dirs = [\"hi\"]\nflags = [\"@opts\"]\ndeps = [{deps}]\n\
            [targets.app]\nkind = \"executable\"\nsources = [\"main.c\"]\ndeps = [\"{name}\"]\n{generator}"
        ));
    }

    fn write_source(&mut self, path: &str) {
        let value = self.rng.u8(..3);
        let text = format!(
            "#include \"v.h\"\n#include <g.txt>\n#if __has_include(<opt.h>)\n#define H 1\n#else\n\
            #define H 0\n#endif\n__attribute__((weak)) int k[] = {{ V, G, H, D, O, {value} }};\n"
        );
        self.project.write_file(path, text);
    }

    fn apply_random_edit(&mut self) {
        let value = self.rng.u8(..3);
        let (header, source) = (self.choose_item(&HEADER_PATHS), self.choose_item(&SOURCE_PATHS));
        let sources: Vec<_> =
            SOURCE_PATHS.into_iter().filter(|path| self.project.has_file(path)).collect();
        let existing_source = self.choose_item(&sources);
        let kind = self.rng.u8(..15);
        self.history.push(format!("edit {kind} ({value}, {header}, {source}, {existing_source})"));
        match kind {
            0 => self.write_source(source),
            1 if sources.len() > 1 => _ = self.project.remove_path(existing_source),
            1 | 2 if !self.project.has_file(source) => {
                self.project.write_file(source, "");
                std::fs::rename(
                    self.project.root.join(existing_source),
                    self.project.root.join(source),
                )
                .unwrap();
            }
            3 | 4 if self.project.has_file(header) => _ = self.project.remove_path(header),
            3..=5 => {
                _ = self
                    .project
                    .write_file(header, format!("#define V {value}\n"))
                    .backdate_file(header)
            }
            6 => {
                _ = self
                    .project
                    .write_file("value", format!("#define G {value}\n"))
                    .backdate_file("value")
            }
            7 => _ = self.project.write_file("opts", format!("-DO={value}")),
            8 => self.define = value,
            9 => {
                self.library = (
                    self.choose_item(&["k", "m"]),
                    self.choose_item(&["static-library", "shared-library"]),
                )
            }
            10 => self.is_generating ^= true,
            11 => {
                self.settings[0] =
                    self.choose_item(&["", "--profile release", "--profile og-debug"])
            }
            12 => {
                self.settings[1] =
                    self.choose_item(&["", "CFLAGS=-fno-common", "LDFLAGS=-Wl,-z,now"])
            }
            13 => {
                self.settings[2] =
                    self.choose_item(&["", "--set x=1", "--set x=2", "--set cache=false"])
            }
            _ => self.corrupt_output(),
        }
        self.write_manifest();
    }

    fn corrupt_output(&mut self) {
        let outputs: Vec<_> =
            read_build_outputs(&self.project.root.join("out")).into_keys().collect();
        let path = format!("out/{}", outputs[self.rng.usize(..outputs.len())]);
        if self.rng.bool() {
            self.project.write_file(&path, "corrupt")
        } else {
            self.project.remove_path(&path)
        };
    }

    fn create_build_command(&self, extra_arguments: &str) -> std::process::Command {
        let line = format!("build CPPFLAGS=-Ilo {} {extra_arguments}", self.settings.join(" "));
        self.project.create_gantry_command(&line)
    }

    #[track_caller]
    fn run_build(&self, extra_arguments: &str) -> CommandOutput {
        let output = CommandOutput::capture(&mut self.create_build_command(extra_arguments));
        assert_eq!(output.exit_code, Some(0), "{:?}\n{}", self.history, output.stderr);
        output
    }

    /// Kills a build after up to two lines of output and a random delay, usually during a step.
    fn kill_build(&mut self) {
        use std::io::BufRead;
        let (line_count, delay) =
            (self.rng.usize(..3), Duration::from_micros(self.rng.u64(..15_000)));
        self.history.push(format!("kill {delay:?} after line {line_count}"));
        let mut build = self.create_build_command("-B out").stderr(Stdio::piped()).spawn().unwrap();
        let mut stderr_lines = std::io::BufReader::new(build.stderr.take().unwrap()).lines();
        stderr_lines.by_ref().take(line_count).for_each(drop);
        std::thread::sleep(delay);
        build.kill().and_then(|()| build.wait()).unwrap();
    }

    fn run_sequence(mut self) {
        self.run_build("-B out");
        for _ in 0..6 {
            self.apply_random_edit();
            match self.rng.u8(..4) {
                0 => {}
                1 => self.kill_build(),
                _ => {
                    self.history.push("build".into());
                    self.run_build("-B out");
                }
            }
        }
        self.run_build("-B out");
        let history = format!("{:?}", self.history);
        let rebuild_log = self.run_build("-B out -v").stderr;
        assert!(rebuild_log.contains("nothing to do"), "{history}\n{rebuild_log}");
        self.settings[2] = self.settings[2].trim_end_matches("--set cache=false");
        self.run_build("-B clean --set cache=false").assert_output_contains("0 restored, 0 fresh");
        assert_same_outputs(
            &self.project.root.join("out"),
            &self.project.root.join("clean"),
            &history,
        );
    }
}

#[test]
fn incremental_build_equals_clean_build() {
    let get_number =
        |name, default| std::env::var(name).map_or(default, |text| text.parse().unwrap());
    let (first_seed, sequence_count) =
        (get_number("GANTRY_TEST_SEED", 0), get_number("GANTRY_TEST_SEQUENCES", 16));
    // All sequences share one cache, so each can hit entries stored by the others.
    let cache_owner = Project::new("");
    for seed in first_seed..first_seed + sequence_count {
        EditSequence::new(seed, &cache_owner.cache_dir).run_sequence();
    }
}
