//! Maps paths in make's source and build trees to Gantry's layout.

use camino::{Utf8Path, Utf8PathBuf};

use super::importer::Importer;
use super::makefile::Makefile;
use super::paths::{Tree, classify_path, format_path, is_makefile, join_root};
use crate::analysis::{BUILD_DIR, SOURCE_DIR, Template};
use crate::text;

impl Importer<'_> {
    pub fn is_source_file(&self, path: &Utf8Path) -> bool {
        self.root.join(path).is_file()
    }

    /// Returns the path of a rule's target in the build directory. A target that is missing from
    /// the source tree is generated there too.
    pub fn get_output_path(&self, makefile: &Makefile, token: &str) -> Option<Utf8PathBuf> {
        let (tree, path) = classify_path(makefile, token)?;
        (tree != Tree::Source || !self.is_source_file(&path)).then_some(path)
    }

    /// Returns the full path of `path` if the configure stage generates it.
    pub fn get_configured_path(&self, path: &Utf8Path) -> Option<String> {
        let has_output = |file: &Template| file.output == path.as_str();
        if self.analysis.headers.iter().any(has_output) {
            return Some(join_root(BUILD_DIR, &Utf8Path::new("include").join(path)));
        }
        let mut files = self.analysis.files.iter();
        files
            .any(|file| has_output(file) && !is_makefile(self.root, file))
            .then(|| join_root(BUILD_DIR, path))
    }

    /// Whether the source distribution includes `path`, so that make would not run its rule.
    pub fn is_in_distribution(&self, path: &Utf8Path) -> bool {
        self.distributed_files.contains(path)
            && self.is_source_file(path)
            && self.get_configured_path(path).is_none()
    }

    /// Returns the include directories for `-I` with the operand `token`.
    pub fn resolve_include_dirs(&self, makefile: &Makefile, token: &str) -> Vec<String> {
        let Some((tree, dir)) = classify_path(makefile, token) else {
            return vec![token.to_owned()];
        };
        let mut dirs = Vec::new();
        if tree != Tree::Source {
            let is_in_dir = |file: &str| Utf8Path::new(file).starts_with(&dir);
            // The root of the generated headers is on every target's include path.
            if dir != "" && self.analysis.headers.iter().any(|header| is_in_dir(&header.output)) {
                dirs.push(join_root(BUILD_DIR, &Utf8Path::new("include").join(&dir)));
            }
            let is_code = |file: &&str| !file.ends_with(".pc") && !file.contains("Makefile");
            let files = self.analysis.files.iter().map(|file| file.output.as_str());
            let generated_files =
                self.commands.iter().flat_map(|command| &command.outputs).map(|path| path.as_str());
            if files.chain(generated_files).filter(is_code).any(is_in_dir) {
                dirs.push(join_root(BUILD_DIR, &dir));
            }
        }
        if tree != Tree::Build && (text::has_symbols(token) || self.root.join(&dir).is_dir()) {
            dirs.push(format_path(makefile, &join_root(SOURCE_DIR, &dir)));
        }
        dirs
    }

    /// Rewrites the paths of generated headers and Libtool libraries in `text` to Gantry's layout.
    pub fn relocate_paths(&self, text: &str) -> String {
        let mut text = text.to_owned();
        if !text.contains(BUILD_DIR) {
            return text;
        }
        for header in &self.analysis.headers {
            let format_path = |directory| format!("{BUILD_DIR}/{directory}{}", header.output);
            text = text.replace(&format_path(""), &format_path("include/"));
        }
        for product in self.products.values().filter(|product| !product.is_program()) {
            let libtool_dir = product.path.with_file_name(".libs");
            let output_dir = Utf8Path::new("lib").join(product.subdir.as_deref().unwrap_or(""));
            text = text
                .replace(&join_root(BUILD_DIR, &libtool_dir), &join_root(BUILD_DIR, &output_dir));
            // The makefile may use a symbolic value for the name of `.libs`.
            let file = format!("{}.so", product.get_stem());
            for directory in text::find_symbols(&text.clone()).map(text::encode_symbol) {
                let path = libtool_dir.with_file_name(directory.to_string()).join(&file);
                text = text.replace(
                    &join_root(BUILD_DIR, &path),
                    &join_root(BUILD_DIR, &output_dir.join(&file)),
                );
            }
        }
        text
    }
}
