//! Removes the build machine's sysroot from paths, since it does not exist on the host.

use gantry_config::settings::keys;
use gantry_diagnostics::diagnostic::Result;
use gantry_plan::flags::Machine;
use gantry_plan::plan::list_sysroots;
use gantry_probes::Language;

use super::BuiltProject;

/// Absolute paths without a trailing slash.
pub struct Sysroots(pub Vec<String>);

impl Sysroots {
    /// Returns the sysroots of the host compiler and of pkg-config. A sysroot that contains the
    /// prefix is omitted, because the installation then uses the build machine's paths.
    pub fn find(built_project: BuiltProject) -> Result<Sysroots> {
        let validated_settings = built_project.inputs.validated_settings;
        let context = &validated_settings.get_driver(Machine::Host, Language::C)?.context;
        let mut flags = [&context.compiler.argv[1..], &context.flags, &context.link_flags].concat();
        let variable = validated_settings.settings.environment.get("PKG_CONFIG_SYSROOT_DIR");
        flags.extend(variable.map(|directory| format!("--sysroot={directory}")));
        let prefix = built_project.get_directory(keys::PREFIX);
        let sysroots = list_sysroots(&flags).filter(|sysroot| !prefix.starts_with(sysroot));
        Ok(Sysroots(sysroots.map(str::to_owned).collect()))
    }

    pub fn strip(&self, text: &str) -> String {
        self.split(text).concat()
    }

    /// Splits `text` at each sysroot that starts a longer path, as in `-I/sysroot/usr/include`.
    pub fn split<'a>(&self, text: &'a str) -> Vec<&'a str> {
        let (mut segments, mut start) = (Vec::new(), 0);
        for (index, _) in text.match_indices('/').filter(|_| !self.0.is_empty()) {
            let is_separator =
                |character: char| character.is_whitespace() || ",:;=\"'".contains(character);
            let token_start = text[..index].rsplit(is_separator).next().unwrap_or_default();
            let is_at_index = |sysroot: &&String| {
                text[index..].strip_prefix(*sysroot).is_some_and(|rest| rest.starts_with('/'))
            };
            let is_path_start = token_start.is_empty()
                || token_start.starts_with('-') && !token_start.contains('/');
            if index >= start
                && is_path_start
                && let Some(sysroot) = self.0.iter().find(is_at_index)
            {
                segments.push(&text[start..index]);
                start = index + sysroot.len();
            }
        }
        segments.push(&text[start..]);
        segments
    }
}

#[cfg(test)]
mod tests {
    use super::Sysroots;

    #[test]
    fn strips_sysroot_only_at_path_start() {
        let sysroots = Sysroots(vec!["/sdk".to_owned()]);
        let text = "-I/sdk/usr -Wl,-rpath,/sdk/a:/sdk/sdk/b /opt/sdk/c /sdk2/d ${prefix}/sdk/e";
        let expected = "-I/usr -Wl,-rpath,/a:/sdk/b /opt/sdk/c /sdk2/d ${prefix}/sdk/e";
        assert_eq!(sysroots.strip(text), expected);
    }
}
