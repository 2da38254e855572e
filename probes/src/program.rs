//! The identity of a program: the content of its file and of its shared libraries.

use std::fs::File;
use std::io::{self, Read};
use std::sync::{Arc, OnceLock};

use camino::{Utf8Path, Utf8PathBuf};
use object::read::elf::{Dyn, ElfFile, FileHeader};
use object::{Endianness, Object, ReadCache, elf};
use serde::{Deserialize, Serialize};

use crate::cache::AccessedPaths;
use crate::error::IoContext;
use crate::inputs::{Digest, Hasher};
use crate::{Prober, Result, lock};

/// The digest of a larger file is cached, and validated by the file's stat.
const MAX_UNCACHED_SIZE: u64 = 1 << 20;

/// The files that determine the behaviour of a set of programs.
#[derive(Default)]
pub(crate) struct ProgramFiles {
    pub files: Vec<Utf8PathBuf>,
    /// The files that were added as programs, and not as their libraries.
    pub programs: Vec<Utf8PathBuf>,
    /// Covers the content of the files and not their paths, so it is the same on another machine.
    hasher: Hasher,
}

impl ProgramFiles {
    pub fn finish_digest(&mut self) -> Digest {
        self.hasher.finish()
    }

    /// Adds a program with its libraries. Returns whether it is a script.
    pub fn add_program(
        &mut self,
        prober: &Prober,
        path: &Utf8Path,
        reads: &mut AccessedPaths,
    ) -> Result<bool> {
        self.programs.push(path.into());
        self.add_file(prober, path, reads)
    }

    fn add_file(
        &mut self,
        prober: &Prober,
        path: &Utf8Path,
        reads: &mut AccessedPaths,
    ) -> Result<bool> {
        if self.files.iter().any(|added_path| added_path == path) {
            return Ok(false);
        }
        self.files.push(path.into());
        reads.programs.push(path.into());
        let real_path =
            prober.runner.to_absolute(path).canonicalize_utf8().io_context("find", path)?;
        let file = prober.get_program_file(&real_path)?;
        self.hasher.add_digest(&file.digest);
        for library in file.elf.find_libraries(prober, real_path.parent().unwrap_or(&real_path)) {
            self.add_file(prober, &library, reads)?;
        }
        Ok(file.is_script)
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct ProgramFile {
    digest: Digest,
    elf: ElfInfo,
    is_script: bool,
}

/// Filled by the first thread that needs the file, while the others wait.
pub(crate) type ProgramFileSlot = Arc<OnceLock<Result<Arc<ProgramFile>>>>;

impl Prober {
    /// Each set of flags has a separate compiler identity, and nearly all of them share their
    /// files.
    fn get_program_file(&self, path: &Utf8Path) -> Result<Arc<ProgramFile>> {
        let read_file = || ProgramFile::read(path).io_context("read", path);
        let stat = self.get_dir_handle()?.stat_path(path.as_str());
        let Some(stat) = stat.filter(|stat| !stat.may_have_changed_since(self.creation_time))
        else {
            return read_file().map(Arc::new);
        };
        let slot = Arc::clone(lock(&self.program_files).entry(stat).or_default());
        let load_file = || {
            if stat.size() <= MAX_UNCACHED_SIZE {
                return read_file();
            }
            self.get_or_compute(
                Hasher::new("program file").add_field(path.as_str()).finish(),
                |reads| {
                    reads.programs.push(path.into());
                    read_file()
                },
            )
        };
        slot.get_or_init(|| load_file().map(Arc::new)).clone()
    }
}

impl ProgramFile {
    fn read(path: &Utf8Path) -> io::Result<ProgramFile> {
        let (mut file, mut magic) = (File::open(path)?, Vec::new());
        (&mut file).take(2).read_to_end(&mut magic)?;
        let digest = Digest::from_reader(magic.as_slice().chain(file))?;
        Ok(ProgramFile { digest, elf: ElfInfo::read(path)?, is_script: magic == b"#!" })
    }
}

/// Empty for a file that is not ELF.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct ElfInfo {
    pub build_id: Vec<u8>,
    needed_libraries: Vec<String>,
    run_path: String,
}

impl ElfInfo {
    pub fn read(path: &Utf8Path) -> io::Result<ElfInfo> {
        let image = ReadCache::new(File::open(path)?);
        let info = ElfInfo::parse::<elf::FileHeader64<Endianness>>(&image)
            .or_else(|| ElfInfo::parse::<elf::FileHeader32<Endianness>>(&image));
        Ok(info.unwrap_or_default())
    }

    fn parse<Elf: FileHeader<Endian = Endianness>>(image: &ReadCache<File>) -> Option<ElfInfo> {
        let file = ElfFile::<Elf, _>::parse(image).ok()?;
        let build_id = file.build_id().ok().flatten().unwrap_or_default().to_vec();
        let mut info = ElfInfo { build_id, ..ElfInfo::default() };
        let (endian, sections) = (file.endian(), file.elf_section_table());
        if let Ok(Some((entries, link))) = sections.dynamic(endian, image) {
            let strings = sections.strings(endian, image, link).ok()?;
            for entry in entries {
                let read_string = || {
                    Some(String::from_utf8_lossy(entry.string(endian, strings).ok()?).into_owned())
                };
                match entry.d_tag(endian) {
                    elf::DT_NEEDED => info.needed_libraries.extend(read_string()),
                    elf::DT_RPATH | elf::DT_RUNPATH => info.run_path = read_string()?,
                    _ => {}
                }
            }
        }
        Some(info)
    }

    /// The paths of the needed libraries, for a file in the directory `origin`.
    pub fn find_libraries(&self, prober: &Prober, origin: &Utf8Path) -> Vec<Utf8PathBuf> {
        let run_path =
            self.run_path.replace("${ORIGIN}", origin.as_str()).replace("$ORIGIN", origin.as_str());
        let multiarch = format!("/usr/lib/{}-linux-gnu", std::env::consts::ARCH);
        let directories: Vec<&str> =
            (prober.runner.split_path_variable("LD_LIBRARY_PATH").map(Utf8Path::as_str))
                .chain(run_path.split(':'))
                .chain([&multiarch, "/usr/lib64", "/usr/lib", "/usr/local/lib"])
                .filter(|directory| directory.starts_with('/'))
                .collect();
        let find_library = |name: &String| {
            directories
                .iter()
                .map(|directory| Utf8Path::new(directory).join(name))
                .find(|path| path.is_file())
        };
        // The C library is common to all programs, and changes often.
        let is_libc_name = |name: &&String| name.starts_with("libc.so") || name.starts_with("ld-");
        self.needed_libraries
            .iter()
            .filter(|name| !is_libc_name(name))
            .filter_map(find_library)
            .collect()
    }
}
