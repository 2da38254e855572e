//! Fuzzes the parsers of project files and of the files that Gantry stores.

use std::fs;

use camino::Utf8PathBuf;
use gantry_config::environment::Environment;
use gantry_config::manifest::{FILE_NAME, Manifest, Scope};
use gantry_config::settings::{self, Arguments, SavedSettingsPolicy, Settings, parse_flags};
use gantry_diagnostics::diagnostic::Result;
use gantry_diagnostics::origin::{Located, Origin};
use gantry_plan::configure;
use gantry_plan::flags;
use gantry_plan::lock::{Lock, LockSnapshot};

use gantry_fuzz::{fuzz_bytes, fuzz_text};

const PROJECT_TABLE: &str = "[project]\nname = 'demo'\nversion = '1.0'\n";
const TOML_TOKENS: &[&str] = &[
    "[", "]", "{", "}", "=", ",", ".", "true", "7", "1.5", "[]", "{}", "'x'", "${x}", "foreach",
    "when", "value", "first", "join", "format", "prefix", "devel", "p", "-O2", "@options", "no",
];

struct TempProject {
    _temp_dir: tempfile::TempDir,
    root: Utf8PathBuf,
}

impl TempProject {
    fn new() -> TempProject {
        let temp_dir = tempfile::tempdir().unwrap();
        let root = temp_dir.path().canonicalize().unwrap().try_into().unwrap();
        let project = TempProject { _temp_dir: temp_dir, root };
        project.write_file(
            FILE_NAME,
            format!("{PROJECT_TABLE}[options]\ntext = {{ type = 'string' }}\n"),
        );
        project
    }

    fn write_file(&self, name: &str, content: impl AsRef<[u8]>) {
        let path = self.root.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    fn resolve_settings(
        &self,
        arguments: &[&str],
        policy: SavedSettingsPolicy,
    ) -> Result<Settings> {
        let manifest = Manifest::load(&self.root)?;
        let manifest =
            manifest.ok_or_else(|| gantry_diagnostics::diagnostic::Error::failed("no project"))?;
        let (arguments, _) =
            Arguments::extract_from(arguments.iter().map(|&argument| argument.to_owned()))?;
        settings::resolve_settings(
            &manifest,
            &arguments,
            &Environment::new([], self.root.clone()),
            policy,
        )
    }
}

/// Asserts that the settings or the error can be displayed, and returns whether `result` is `Ok`.
fn is_accepted(result: Result<Settings>) -> bool {
    let rendered_text = match &result {
        Ok(settings) => settings.format_overview() + &flags::explain_flag(settings, "-").unwrap(),
        Err(error) => error.to_string(),
    };
    assert!(!rendered_text.is_empty());
    result.is_ok()
}

#[test]
fn fuzz_manifests() {
    let samples = [
        "[options]\nx = { type = 'list', choices = ['a', 'b'], default = 'a' }\n[settings]\nx = 'b'\n\
         libdir = '${prefix}/l'\n[[require]]\nthat = \"'b' in x\"\nmessage = '${prefix}'\n",
        "[[probes]]\nforeach = { x = ['a', 'b'] }\nname = 'H_${x|macro}'\nfirst-of = { f = ['', '-m'] }\n\
         compiles = '${f}'\n[values]\nv = { first = [{ when = 'a', join = ['b'], separator = ',' }] }\n",
        "[targets.'t${x}']\nforeach = [{ x = '1' }]\nkind = 'library'\ninstall = { to = 'a' }\n\
         sources = ['a.c', { when = 'x', value = { split = 'b.c' } }]\n[packages.p]\nheader = 'p.h'\n",
    ];
    let project = TempProject::new();
    fuzz_bytes(&samples, TOML_TOKENS, 1500, |bytes| {
        project.write_file(FILE_NAME, [PROJECT_TABLE.as_bytes(), bytes].concat());
        is_accepted(project.resolve_settings(&[], SavedSettingsPolicy::Ignore))
    });
}

#[test]
fn fuzz_profiles() {
    let samples = [
        "extends = ['release', 'asan']\nexcludes = 'tsan'\ngroup = 'g'\n[settings]\nopt-level = 2\n",
        "[settings]\ncflags = '-Og -Wp,-DA'\nwarnings = ['all']\n[[require]]\nthat = 'assertions'\n",
    ];
    let project = TempProject::new();
    fuzz_bytes(&samples, TOML_TOKENS, 500, |bytes| {
        project.write_file("profiles/p.toml", bytes);
        is_accepted(project.resolve_settings(&["--profile=p"], SavedSettingsPolicy::Ignore))
    });
}

const FLAG_SAMPLES: [&str; 2] = [
    "-O2 -g3 -D 'A=b c' -Wp,-UA,-D,B -Wl,-z,now -Xlinker -O1 -std=gnu++2a -fsanitize=address,leak",
    "-I \"a b\" -march=native --define-macro=N -fno-lto -Wno-error=x -DS=\\\"s\\\" --config c -flto",
];
const FLAG_TOKENS: &[&str] = &[
    " -",
    " -D",
    " -U",
    " -O",
    " -W",
    " -f",
    "-Wp,",
    "-Wl,",
    ",",
    "=",
    " -z ",
    " -std=",
    " -Xlinker ",
    " @options ",
    "no-",
    "#",
];

#[test]
fn fuzz_flags_in_variables() {
    let project = TempProject::new();
    project.write_file("options", "-Og -DFROM_FILE");
    fuzz_text(&FLAG_SAMPLES, FLAG_TOKENS, 500, |text| {
        let variables =
            ["CFLAGS=", "CC=cc ", "DEVICE_FLAGS="].map(|prefix| format!("{prefix}{text}"));
        is_accepted(project.resolve_settings(
            &variables.each_ref().map(String::as_str),
            SavedSettingsPolicy::Ignore,
        ))
    });
}

#[test]
fn fuzz_response_files() {
    let project = TempProject::new();
    let parse_response_file = |bytes: &[u8]| {
        project.write_file("options", bytes);
        let flags = parse_flags([Located::new("@options".into(), Origin::Default)], &project.root);
        Some(flags.ok()?.into_iter().flat_map(|flag| flag.tokens).collect::<Vec<_>>())
    };
    fuzz_bytes(&FLAG_SAMPLES, FLAG_TOKENS, 1500, |bytes| {
        let arguments = parse_response_file(bytes);
        let Some(arguments) = arguments else { return false };
        let quote_argument = |argument: &String| {
            let characters = argument.chars().flat_map(|character| ['\\', character]);
            format!("'{}'\n", characters.collect::<String>())
        };
        assert_eq!(
            parse_response_file(
                arguments.iter().map(quote_argument).collect::<String>().as_bytes()
            ),
            Some(arguments)
        );
        true
    });
}

#[test]
fn fuzz_saved_settings() {
    let project = TempProject::new();
    let arguments = ["--set=text=é", "--prefix=/p", "CFLAGS=-O1", "--profile=release", "-Bout"];
    project
        .resolve_settings(&arguments, SavedSettingsPolicy::Ignore)
        .unwrap()
        .save_arguments()
        .unwrap();
    let sample =
        fs::read_to_string(project.root.join("out/settings.toml")).unwrap() + "CC = 'cc'\n";
    fuzz_bytes(&[&sample], TOML_TOKENS, 700, |bytes| {
        // Any text must round-trip through the saved settings.
        let text = String::from_utf8_lossy(bytes).replace('\0', "");
        let resolved_settings = project.resolve_settings(
            &[&format!("--set=text={text}"), "-Bround-trip"],
            SavedSettingsPolicy::Ignore,
        );
        resolved_settings.unwrap().save_arguments().unwrap();
        let reloaded_settings =
            project.resolve_settings(&["-Bround-trip"], SavedSettingsPolicy::Load).unwrap();
        assert_eq!(reloaded_settings.lookup("text"), Some(text.as_str().into()));

        project.write_file("out/settings.toml", bytes);
        is_accepted(project.resolve_settings(&["-Bout"], SavedSettingsPolicy::Load))
    });
}

#[test]
fn fuzz_lock_files() {
    let sample = "format = 1\n[profile.devel.\"x86_64-linux\".tools]\n\"/bin/cc\" = \"12 sha256:ab\"\n\
        [profile.\"a+b\".arm.answers]\nHAVE_X = \"1\"\n";
    let project = TempProject::new();
    fuzz_bytes(&[sample], TOML_TOKENS, 1500, |bytes| {
        project.write_file("Gantry.lock", bytes);
        if Lock::load(&project.root).is_err() {
            return false;
        }
        let text = String::from_utf8_lossy(bytes).into_owned();
        let section = [(text.clone(), text.clone().into())].into();
        let observed_snapshot = LockSnapshot {
            key: (text, "host".into()),
            sections: [("answers".into(), section)].into(),
        };
        Lock::update_entry(&observed_snapshot, &project.root).unwrap();
        Lock::load(&project.root).unwrap().check_snapshot(&observed_snapshot, None).unwrap();
        true
    });
}

#[test]
fn fuzz_configured_file_lists() {
    let sample =
        r#"{"format":1,"content":{"files":["include/config.h","config.log"],"report":"r"}}"#;
    let project = TempProject::new();
    fuzz_bytes(&[sample], &["../", "/", "[", "{", ",", "null", "2"], 1500, |bytes| {
        project.write_file(".gantry/configured.json", bytes);
        let files = configure::list_recorded_files(&project.root).unwrap_or_default();
        // `clean` deletes these.
        for file in &files {
            assert!(
                file != "" && file.is_relative() && file.iter().all(|component| component != "..")
            );
        }
        !files.is_empty()
    });
}
