//! The tool digests that `Gantry.lock` format 1 records, which must be recomputed to enforce it.
//!
//! They are not used for freshness. They identify a large executable by build ID, size and
//! modification time, and include every program that a script references.

use std::fs::File;
use std::io;
use std::time::UNIX_EPOCH;

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};

use crate::error::IoContext;
use crate::inputs::{Digest, Hasher};
use crate::program::ElfInfo;
use crate::{Prober, Result};

const MAX_HASHED_SIZE: u64 = 1 << 20;
const MAX_FILE_COUNT: usize = 200;

/// What the format 1 digest of a tool is computed from.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Format1Recipe {
    Program(Utf8PathBuf),
    Compiler {
        /// Without their libraries, in the order of discovery.
        programs: Vec<Utf8PathBuf>,
        /// The options that describe the processor.
        machine_options: Vec<String>,
    },
    /// The archiver itself, and its compiler.
    Archiver(Box<[Format1Recipe; 2]>),
}

impl Prober {
    /// The digest under which a format 1 lock records a tool.
    pub fn compute_format1_digest(&self, recipe: &Format1Recipe) -> Result<Digest> {
        let hash_programs = |programs: &[Utf8PathBuf]| {
            let (mut visited_paths, mut hasher) = (Vec::new(), Hasher::default());
            for program in programs {
                self.hash_program(program, &mut visited_paths, &mut hasher)
                    .io_context("read", program)?;
            }
            Ok(hasher.finish())
        };
        match recipe {
            Format1Recipe::Program(path) => hash_programs(std::slice::from_ref(path)),
            Format1Recipe::Compiler { programs, machine_options } => Ok(Hasher::new("compiler")
                .add_digest(&hash_programs(programs)?)
                .add_fields(machine_options)
                .finish()),
            Format1Recipe::Archiver(parts) => {
                let mut hasher = Hasher::new("archiver");
                for part in parts.iter() {
                    hasher.add_field(self.compute_format1_digest(part)?.0);
                }
                Ok(hasher.finish())
            }
        }
    }

    fn hash_program(
        &self,
        path: &Utf8Path,
        visited_paths: &mut Vec<Utf8PathBuf>,
        hasher: &mut Hasher,
    ) -> io::Result<()> {
        if visited_paths.iter().any(|visited_path| visited_path == path)
            || visited_paths.len() >= MAX_FILE_COUNT
        {
            return Ok(());
        }
        visited_paths.push(path.into());
        let path = self.runner.to_absolute(path).canonicalize_utf8()?;
        let (metadata, elf) = (path.metadata()?, ElfInfo::read(&path)?);
        let is_small = metadata.len() <= MAX_HASHED_SIZE;
        hasher.add_digest(&if is_small || elf.build_id.is_empty() {
            Digest::from_reader(File::open(&path)?)?
        } else {
            let time = metadata.modified()?.duration_since(UNIX_EPOCH).unwrap_or_default();
            Hasher::default()
                .add_field(&elf.build_id)
                .add_number(metadata.len())
                .add_number(time.as_secs())
                .finish()
        });
        let directory = path.parent().unwrap_or(&path);
        let mut dependencies = elf.find_libraries(self, directory);
        if is_small && let Some(script) = std::fs::read(&path)?.strip_prefix(b"#!") {
            let script = format!("#!{}", String::from_utf8_lossy(script));
            dependencies.extend(self.find_referenced_programs(&script, directory));
        }
        dependencies.iter().try_for_each(|path| self.hash_program(path, visited_paths, hasher))
    }

    fn find_referenced_programs(&self, script: &str, directory: &Utf8Path) -> Vec<Utf8PathBuf> {
        let code = script.lines().filter(|line| !line.trim_start().starts_with('#'));
        let is_separator =
            |character: char| !character.is_alphanumeric() && !"+-./_".contains(character);
        let mut tokens: Vec<_> = code.flat_map(|line| line.split(is_separator)).collect();
        tokens.retain(|token| token.len() > 1 && !token.starts_with('-'));
        tokens.sort_unstable();
        tokens.dedup();
        let find_program = |token: &str| {
            let find_sibling = || {
                self.find_program(&format!("{directory}{token}"), &[])
                    .filter(|_| token.starts_with('/'))
            };
            self.find_program(token, &[])
                .or_else(find_sibling)
                .filter(|path| File::open(path).is_ok())
        };
        tokens.into_iter().filter_map(find_program).collect()
    }
}
