//! `[headers]` and `[files]`: the files that configure generates.

use super::condition::Condition;
use super::derived::Derived;
use super::read::Named;
use super::text::Text;
use crate::keywords;
use crate::table;

keywords! {
    pub enum TemplateFormat {
        Autoconf = "autoconf",
        CMake = "cmake",
    }
}

table! {
    /// A header in the build directory's `include/`.
    pub struct Header {
        pub when: Option<Condition>,
        /// A `config.h.in` or `#cmakedefine` template. Without one, every define is written.
        pub template: Option<Text>,
        /// The template syntax. Required only if it is ambiguous.
        pub format: Option<TemplateFormat>,
        /// Without a template: patterns such as `HAVE_*` that select the defines.
        pub only: Vec<String>,
        /// Without a template: a prefix for each macro name, for an installed header.
        pub prefix: Option<String>,
        /// Additional values that only this template can reference.
        pub values: Named<Derived>,
    }
}

table! {
    /// Any text file, with `@NAME@` replaced, at a path within the build directory.
    pub struct File {
        pub when: Option<Condition>,
        pub template: Text,
        /// Makes the file executable even if the template is not.
        pub executable: bool,
        /// Additional values that only this template can reference.
        pub values: Named<Derived>,
    }
}
