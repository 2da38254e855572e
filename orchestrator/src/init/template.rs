//! The project template for a directory that has no sources.

use gantry_config::manifest::format_toml_key;

use super::FileChange;

#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub enum Language {
    #[default]
    C,
    #[value(name = "c++", aliases = ["cxx", "cpp"])]
    Cxx,
}

const COMMON_TABLES: &str = r#"
[settings]
warnings = ["all", "extra"]

[defines]
VERSION = "${project.version}"

[headers."config.h"]
"#;

const PROGRAM_TABLES: &str = r#"
[targets.@key@]
kind = "executable"
sources = ["src/*.@extension@"]
install = true
"#;

const LIBRARY_TABLES: &str = r#"
[targets.@key@]
kind = "library"
sources = ["src/*.@extension@"]
include-dirs = ["include"]
version = "${project.version}"
install = true

[targets.@test-key@]
kind = "test"
sources = ["tests/version.@extension@"]
deps = ["@name@"]
"#;

const MAIN_SOURCE: &str = r#"#include "config.h"

#include <stdio.h>

int main(@void@) {
    printf("Hello from @name@ %s\n", VERSION);
    return 0;
}
"#;

const LIBRARY_HEADER: &str = "#ifndef @SYMBOL@_H
#define @SYMBOL@_H

const char *@symbol@_version(@void@);

#endif
";

const LIBRARY_SOURCE: &str = r#"#include "config.h"

#include "@symbol@/version.h"

const char *@symbol@_version(@void@) {
    return VERSION;
}
"#;

const TEST_SOURCE: &str = r#"#include "config.h"

#include <string.h>

#include "@symbol@/version.h"

int main(@void@) {
    return strcmp(@symbol@_version(), VERSION) == 0 ? 0 : 1;
}
"#;

/// Returns the TOML tables that follow `[project]`, and the sample sources. `name` is a valid
/// target name.
pub fn render_template(
    name: &str,
    is_library: bool,
    language: Language,
) -> (String, Vec<FileChange>) {
    let (extension, empty_parameters) = match language {
        Language::C => ("c", "void"),
        Language::Cxx => ("cpp", ""),
    };
    let name = if is_library { super::infer_targets::infer_library_name(name) } else { name };
    let mut symbol =
        name.to_lowercase().replace(|character: char| !character.is_ascii_alphanumeric(), "_");
    if !symbol.starts_with(|character: char| character.is_ascii_alphabetic()) {
        symbol.insert_str(0, "lib");
    }
    let substitutions = [
        ("@name@", name),
        ("@key@", &format_toml_key(name)),
        ("@test-key@", &format_toml_key(&format!("{name}-test"))),
        ("@symbol@", &symbol),
        ("@SYMBOL@", &format!("{}_VERSION", symbol.to_uppercase())),
        ("@extension@", extension),
        ("@void@", empty_parameters),
    ];
    let expand_placeholders = |text: &str| {
        substitutions
            .iter()
            .fold(text.to_owned(), |text, (placeholder, value)| text.replace(placeholder, value))
    };
    let (tables, files): (_, &[_]) = if is_library {
        (
            LIBRARY_TABLES,
            &[
                ("include/@symbol@/version.h", LIBRARY_HEADER),
                ("src/version.@extension@", LIBRARY_SOURCE),
                ("tests/version.@extension@", TEST_SOURCE),
            ],
        )
    } else {
        (PROGRAM_TABLES, &[("src/main.@extension@", MAIN_SOURCE)])
    };
    let files = files.iter().map(|(path, text)| {
        FileChange::create(expand_placeholders(path), expand_placeholders(text))
    });
    (COMMON_TABLES.to_owned() + &expand_placeholders(tables), files.collect())
}
