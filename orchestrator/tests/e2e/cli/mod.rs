//! The command-line interface: `init`, help, completions, schemas, reports and output streams.

mod generated;
mod init;
mod reports;
mod streams;
mod usage_errors;
