//! Translates gettext's `po` directory, whose makefile is the same in every project.

use camino::Utf8Path;
use gantry_diagnostics::diagnostic::Result;

use super::importer::Importer;
use super::location::Location;
use crate::analysis::GuardedArguments;
use crate::decision_diagram::{ALWAYS, Guard, NEVER};
use crate::document::Item;
use crate::text;

impl Importer<'_> {
    /// Adds one command per language, which compiles and installs its message catalog.
    pub fn emit_message_catalogs(
        &mut self,
        dir: &Utf8Path,
        condition: Guard,
        referrer: &Location,
    ) -> Result<()> {
        self.get_or_insert_manifest(dir).care_set = condition;
        let [variables, list] = ["Makevars", "LINGUAS"].map(|name| dir.join(name));
        if !self.is_source_file(&variables) || !self.is_source_file(&list) {
            self.report_untranslated(
                referrer,
                format!("the translations in `{dir}`, which is missing `Makevars` or `LINGUAS`"),
            );
            return Ok(());
        }
        let makefile = self.read_makefile(&variables, referrer)?;
        let list = self.read_text(&list, referrer)?;
        let languages =
            list.lines().filter_map(|line| line.split('#').next()).flat_map(str::split_whitespace);
        let has_catalog = |language: &&str| {
            !language.contains(['/', '$'])
                && self.is_source_file(&dir.join(format!("{language}.po")))
        };
        let languages: GuardedArguments =
            languages.filter(has_catalog).map(|language| (ALWAYS, language.to_owned())).collect();
        let mut is_enabled = NEVER;
        for (guard, token) in self.get_tokens(&makefile, "USE_NLS") {
            let is_disabled = match text::parse_symbol(&token) {
                Some(option) => self.analysis.make_equality(option, "no"),
                None if token == "no" => ALWAYS,
                None => NEVER,
            };
            is_enabled = self.diagram().or(is_enabled, self.diagram().and_not(guard, is_disabled));
        }
        if languages.is_empty() {
            return Ok(());
        }
        let [language, inputs, outputs] =
            ["language", "inputs", "outputs"].map(|name| self.intern_reference(name));
        let domain = self.get_value(&makefile, "DOMAIN").concat_segments();
        let keys = vec![
            ("kind", Item::from_text("command")),
            ("foreach", Item::from_keys(vec![("language", Item::List(languages))])),
            ("command", Item::from_tokens(&["msgfmt", "--check", "-o", &outputs, &inputs])),
            ("inputs", Item::from_tokens(&[&format!("{language}.po")])),
            (
                "outputs",
                Item::from_tokens(&[&format!("{language}/LC_MESSAGES/{}.mo", domain.trim())]),
            ),
            (
                "install",
                Item::from_keys(vec![("to", Item::Text(self.get_value(&makefile, "localedir")))]),
            ),
        ];
        let name = self.reserve_target_name(&[dir.as_str()]) + "-${language}";
        self.add_table(dir, &["targets", &name], is_enabled, keys);
        Ok(())
    }
}
