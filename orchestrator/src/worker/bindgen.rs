//! Writes Rust bindings for C headers with the libclang that `LIBCLANG_PATH` names.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, PoisonError};

use bindgen::callbacks::ParseCallbacks;
use bindgen::{Formatter, RustEdition, RustTarget};
use camino::Utf8PathBuf;
use gantry_diagnostics::diagnostic::{Diagnostic, Error, IoContext, Result};

use super::{JobArguments, catch_panic, write_depfile};

/// The oldest Rust version whose `unsafe extern` blocks compile in every edition. It is fixed, so
/// that a bindgen update does not raise the minimum Rust version of users' crates.
const RUST_MINOR_VERSION: u64 = 82;

pub struct Job {
    output: Utf8PathBuf,
    depfile: Utf8PathBuf,
    /// The major version of the built-in headers that `clang_args` name.
    llvm_version: u32,
    headers: Vec<String>,
    allowlist: Vec<String>,
    blocklist: Vec<String>,
    opaque_types: Vec<String>,
    clang_args: Vec<String>,
}

#[derive(Clone, Debug, Default)]
struct IncludeRecorder(Arc<Mutex<BTreeSet<String>>>);

impl ParseCallbacks for IncludeRecorder {
    fn header_file(&self, path: &str) {
        self.include_file(path);
    }

    fn include_file(&self, path: &str) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).insert(path.to_owned());
    }
}

impl Job {
    pub fn from_arguments(arguments: &mut JobArguments) -> Result<Job> {
        let version: String = arguments.take_required("llvm")?;
        Ok(Job {
            output: arguments.take_required("output")?,
            depfile: arguments.take_required("depfile")?,
            llvm_version: version
                .parse()
                .map_err(|_| Error::failed(format!("`--llvm={version}` is not a major version")))?,
            headers: arguments.take_all("header"),
            allowlist: arguments.take_all("allow"),
            blocklist: arguments.take_all("block"),
            opaque_types: arguments.take_all("opaque"),
            clang_args: arguments.take_trailing(),
        })
    }

    pub fn generate_bindings(self) -> Result<()> {
        let create_error =
            |cause: &dyn std::fmt::Display| Error::failed(cause.to_string().trim_end());
        let libclang_version = catch_panic(bindgen::clang_version)?;
        if libclang_version.parsed.is_some_and(|(major, _)| major != self.llvm_version) {
            let (library_version, header_version) = (libclang_version.full, self.llvm_version);
            return Err(create_error(&format!(
                "libclang is {library_version}, but the headers are from LLVM {header_version}"
            )));
        }
        let read_files = IncludeRecorder::default();
        let rust_target =
            RustTarget::stable(RUST_MINOR_VERSION, 0).map_err(|error| create_error(&error))?;
        let mut builder = bindgen::builder()
            .headers(&self.headers)
            .clang_args(&self.clang_args)
            .detect_include_paths(false)
            .rust_target(rust_target)
            .rust_edition(RustEdition::Edition2021)
            .formatter(Formatter::Prettyplease)
            .parse_callbacks(Box::new(read_files.clone()));
        if self.allowlist.is_empty() {
            for header in &self.headers {
                let file = format!(r"(\./)?{}", regex_lite::escape(header));
                builder = builder.allowlist_file(file);
            }
        }
        builder = self.allowlist.iter().fold(builder, |builder, name| builder.allowlist_item(name));
        builder = self.blocklist.iter().fold(builder, |builder, name| builder.blocklist_item(name));
        builder = self.opaque_types.iter().fold(builder, |builder, name| builder.opaque_type(name));

        let bindings = catch_panic(|| builder.generate())?.map_err(|error| create_error(&error))?;
        let text = bindings.to_string();
        if !text.contains("pub ") {
            let hint = "list the headers that contain the declarations, or name items in `allow`";
            return Err(Diagnostic::error("the bindings would be empty").hint(hint).into_failure());
        }
        std::fs::write(&self.output, text).io_context("write", &self.output)?;
        write_depfile(&self.depfile, &*read_files.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}
