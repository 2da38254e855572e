//! The keys of a `command` target: one program, run without a shell.

use gantry_diagnostics::origin::Located;

use crate::manifest::{List, Named, Text};
use crate::table;

table! {
    pub struct Command {
        /// A program and its arguments, run without a shell.
        pub command: Located<List>,
        /// Programs of this project that the command runs, in addition to the first item of
        /// `command`.
        pub tools: List,
        /// Input files or patterns, available as `${inputs}`.
        pub inputs: List,
        /// The working directory, relative to the build directory. It replaces `gen/NAME/`.
        pub run_in: Option<Text>,
        /// Output paths, relative to the target's output directory, `gen/NAME/`.
        pub outputs: List,
        /// An additional output file that receives the program's standard output.
        pub stdout: Option<Text>,
        pub environment: Named<Text>,
        /// Runs in every build, for a result that does not depend only on files.
        pub always: bool,
        /// Declares that `inputs` is complete, so the outputs can be stored in the shared cache.
        pub cache: bool,
    }
}
