//! Finds the header that a source includes first, so that it can be precompiled for all such
//! sources.
//!
//! Nothing precedes that `#include`, so the compiler's state after it is the same in each source.

use camino::Utf8Path;
use gantry_base::Digest;
use gantry_config::settings::Flag;
use gantry_probes::inputs::parse_include_directive;
use gantry_probes::options::{Class, Recipient};

use crate::plan::toolchain::WORKING_DIRECTORY;

/// With fewer sources, precompiling costs as much time as it saves.
pub const MIN_INCLUDER_COUNT: usize = 6;

/// Whether `flag` may insert text before a source's first line, or change the header search.
pub fn prevents_precompiling(flag: &Flag) -> bool {
    let option = flag.parse_option();
    option.name() == "-iquote"
        || matches!(
            option.get_class(),
            Class::ForcedInclude | Class::HeaderSource | Class::Forward(Recipient::Preprocessor)
        )
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Include {
    pub name: String,
    pub is_angled: bool,
}

impl Include {
    /// The `#include` that `text` starts with, after whitespace and comments.
    pub fn parse_leading(text: &[u8]) -> Option<Include> {
        let text = text.strip_prefix(b"\xef\xbb\xbf").unwrap_or(text);
        let mut rest = text.trim_ascii_start();
        while let Some(length) = measure_comment(rest) {
            // A backslash at the end of a line can move the end of a comment.
            let comment = &rest[..length];
            if comment.contains(&b'\\') || memchr::memmem::find(comment, b"??/").is_some() {
                return None;
            }
            rest = rest[length..].trim_ascii_start();
        }
        let line = rest.split(|byte| b"\r\n".contains(byte)).next()?;
        let (name, is_angled) = parse_include_directive(str::from_utf8(line).ok()?)?;
        Some(Include { name, is_angled })
    }

    /// An `#include` that resolves, from any directory, to the file that `self` resolves to from
    /// `directory`.
    pub fn to_portable(
        &self,
        root: &Utf8Path,
        directory: &Utf8Path,
        include_dirs: &[&Utf8Path],
    ) -> Option<Include> {
        let sibling = directory.join(&self.name);
        if !root.join(&sibling).exists() {
            return Some(self.clone());
        }
        if self.is_angled {
            // Clang first searches the source's directory for the header that ends the precompiled
            // prefix.
            let mut searched_paths = include_dirs.iter().map(|dir| root.join(dir).join(&self.name));
            return (searched_paths.find(|path| path.exists())? == root.join(sibling))
                .then(|| self.clone());
        }
        let name = Utf8Path::new(WORKING_DIRECTORY).join(sibling).into_string();
        (!name.contains(['"', '\n', '\\'])).then_some(Include { name, is_angled: false })
    }

    /// A file stem that is unique to this header.
    pub fn to_file_stem(&self) -> String {
        let [byte0, byte1, byte2, byte3, ..] = Digest::from_bytes(self.to_directive()).0;
        let base = Utf8Path::new(&self.name).file_stem().unwrap_or_default();
        format!("{base}-{:08x}", u32::from_le_bytes([byte0, byte1, byte2, byte3]))
    }

    pub fn to_directive(&self) -> String {
        let (open, close) = if self.is_angled { ('<', '>') } else { ('"', '"') };
        format!("#include {open}{}{close}\n", self.name)
    }
}

fn measure_comment(text: &[u8]) -> Option<usize> {
    match text.split_at_checked(2)? {
        (b"//", rest) => Some(2 + memchr::memchr2(b'\n', b'\r', rest)?),
        (b"/*", rest) => Some(4 + memchr::memmem::find(rest, b"*/")?),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::Include;

    #[test]
    fn finds_only_leading_include() {
        let parse_leading = |text: &str| {
            Include::parse_leading(text.as_bytes()).map(|include| include.to_directive())
        };
        let text = "\u{feff}/* a */ // b\r\n\r\n  # include \"x y.h\" // c\r\n#include <z.h>";
        assert_eq!(parse_leading(text).unwrap(), "#include \"x y.h\"\n");
        assert_eq!(parse_leading("#include<a.h>").unwrap(), "#include <a.h>\n");
        for text in [
            "#define A\n#include <a.h>",
            "int a;\n#include <a.h>",
            "// \\\n#include <a.h>",
            "/* *\\\n/ int a; /* */\n#include <a.h>",
            "#include HEADER",
            "#include_next <a.h>",
            "/*/\n#include <a.h>",
            "",
        ] {
            assert_eq!(parse_leading(text), None, "{text:?}");
        }
    }
}
