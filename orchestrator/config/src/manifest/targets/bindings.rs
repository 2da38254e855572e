//! The keys of a `bindings` target: Rust declarations for the headers of its `deps`.

use gantry_diagnostics::origin::Located;

use crate::manifest::{List, Text};
use crate::table;

table! {
    pub struct Bindings {
        pub headers: Located<List>,
        /// Regular expressions for the items to declare; by default, those of `headers` themselves.
        pub allow: List,
        pub block: List,
        pub opaque: List,
        pub defines: List,
        pub include_dirs: List,
        /// Flags that are passed only to libclang.
        pub flags: List,
        /// The file in `bindings/`, without `.rs`.
        pub output_name: Option<Text>,
    }
}
