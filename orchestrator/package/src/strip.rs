//! Removes symbols and debug information with the toolchain's `objcopy`.

use camino::{Utf8Path, Utf8PathBuf};
use gantry_config::environment::run_tool;
use gantry_config::settings::keys;
use gantry_diagnostics::diagnostic::{Diagnostic, Result};
use gantry_plan::flags::ValidatedSettings;
use gantry_probes::ToolCommand;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StripMode {
    Keep,
    Discard,
    /// Moves the removed symbols to separate files in the debug part.
    Split,
}

pub struct Objcopy<'a> {
    validated_settings: &'a ValidatedSettings,
    argv: Vec<String>,
}

impl<'a> Objcopy<'a> {
    /// Uses the `objcopy` setting, or else the `objcopy` that the host compiler reports.
    pub fn find(validated_settings: &'a ValidatedSettings) -> Result<Objcopy<'a>> {
        let mut argv = validated_settings.settings.get_command(keys::OBJCOPY);
        if argv.is_empty() {
            let compiler = validated_settings.get_host_compiler()?;
            let query_argv =
                [&compiler.argv[..], &["-print-prog-name=objcopy".to_owned()]].concat();
            let output = validated_settings
                .prober
                .run_tool(&ToolCommand { argv: query_argv, ..ToolCommand::default() })?;
            argv.push(output.stdout.trim().to_owned());
        }
        let program = validated_settings.prober.find_program(&argv[0], &[]).ok_or_else(|| {
            Diagnostic::error(format!("cannot find `{}`, which strips files", argv[0]))
                .hint("install binutils, or specify another in `OBJCOPY`")
        })?;
        argv[0] = program.into_string();
        Ok(Objcopy { validated_settings, argv })
    }

    /// Also removes the LTO sections, which only the same compiler version can read.
    pub fn strip_archive(&self, source: &Utf8Path, destination: &Utf8Path) -> Result<()> {
        let options = [
            "--strip-debug",
            "--remove-section=.gnu.lto_*",
            "--remove-section=.gnu.debuglto_*",
            "--remove-section=.llvm.lto",
            "--enable-deterministic-archives",
        ];
        self.run_objcopy(&options, source, destination)
    }

    /// With `split`, writes a debug file next to `destination`, links to it, and returns its path.
    pub fn strip_binary(
        &self,
        source: &Utf8Path,
        destination: &Utf8Path,
        split: bool,
    ) -> Result<Option<Utf8PathBuf>> {
        let options = ["--strip-unneeded", "--remove-section=.comment"];
        if !split {
            return self.run_objcopy(&options, source, destination).map(|()| None);
        }
        let debug_file = Utf8PathBuf::from(format!("{destination}.debug"));
        self.run_objcopy(&["--only-keep-debug"], source, &debug_file)?;
        self.run_objcopy(
            &[options[0], options[1], &format!("--add-gnu-debuglink={debug_file}")],
            source,
            destination,
        )?;
        Ok(Some(debug_file))
    }

    fn run_objcopy(
        &self,
        options: &[&str],
        source: &Utf8Path,
        destination: &Utf8Path,
    ) -> Result<()> {
        let program = self.argv.iter().map(String::as_str);
        let argv: Vec<_> = program
            .chain(options.iter().copied())
            .chain([source.as_str(), destination.as_str()])
            .collect();
        let settings = &self.validated_settings.settings;
        run_tool(settings.environment.create_command(&argv, &settings.root)).map(drop)
    }
}
