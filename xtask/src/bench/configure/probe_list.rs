//! The probes to benchmark: a list typical of real projects, or one sampled from this machine's
//! headers.

use std::collections::BTreeSet;

use camino::Utf8Path;
use fastrand::Rng;
use gantry_probes::Check;

use crate::Result;
use crate::bench::harness::{Harness, capture_stdout, write_file};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum ProbeKind {
    Header,
    Function,
    Declaration,
    Member,
    Type,
    Sizeof,
    Flag,
}

const KINDS: [(&str, ProbeKind); 7] = [
    ("header", ProbeKind::Header),
    ("function", ProbeKind::Function),
    ("declaration", ProbeKind::Declaration),
    ("member", ProbeKind::Member),
    ("type", ProbeKind::Type),
    ("sizeof", ProbeKind::Sizeof),
    ("flag", ProbeKind::Flag),
];

/// One probe, which is compiled with `_GNU_SOURCE`.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Probe {
    pub kind: ProbeKind,
    pub subject: String,
    pub includes: Vec<String>,
}

impl Probe {
    pub fn get_macro_name(&self) -> String {
        let create_check = match self.kind {
            ProbeKind::Header => Check::Header,
            ProbeKind::Function => Check::Function,
            ProbeKind::Declaration => Check::Declaration,
            ProbeKind::Member => Check::Member,
            ProbeKind::Type => Check::Type,
            ProbeKind::Sizeof => Check::SizeOf,
            ProbeKind::Flag => Check::CompileFlag,
        };
        create_check(self.subject.clone()).macro_name().unwrap_or_default()
    }
}

pub fn load_typical_probes() -> Vec<Probe> {
    let parse_probe = |line: &str| {
        let [kind, subject, includes] = line.split('\t').collect::<Vec<_>>()[..] else {
            return None;
        };
        let kind = KINDS.iter().find(|(name, _)| *name == kind)?.1;
        Some(Probe {
            kind,
            subject: subject.into(),
            includes: includes.split_whitespace().map(Into::into).collect(),
        })
    };
    include_str!("typical.tsv").lines().filter_map(parse_probe).collect()
}

/// Samples `size` probes with the same proportions of kinds as the typical list. About a quarter
/// test for a name that does not exist.
pub fn sample_probes(harness: &Harness, size: usize, seed: u64) -> Result<Vec<Probe>> {
    let mut rng = Rng::with_seed(seed);
    let typical_probes = load_typical_probes();
    let candidates = collect_candidates(harness, size.div_ceil(30), &mut rng)?;
    let mut probes = Vec::new();
    let mut names = BTreeSet::new();
    while probes.len() < size {
        let kind = typical_probes[probes.len() * typical_probes.len() / size].kind;
        let choices = &candidates[candidates.partition_point(|probe| probe.kind < kind)
            ..candidates.partition_point(|probe| probe.kind <= kind)];
        let mut probe = rng.choice(choices).ok_or("this machine has too few headers")?.clone();
        let is_exhausted = probes.iter().filter(|probe: &&Probe| probe.kind == kind).count()
            >= choices.len() * 9 / 10;
        if rng.u8(..4) == 0 || is_exhausted {
            let stem = probe.subject.strip_suffix(".h").filter(|_| kind == ProbeKind::Header);
            probe.subject = format!(
                "{}x{}{}",
                stem.unwrap_or(&probe.subject),
                probes.len(),
                stem.map_or("", |_| ".h")
            );
        }
        if names.insert(probe.get_macro_name()) {
            probes.push(probe);
        }
    }
    Ok(probes)
}

/// Collects a sorted list of existing names of every kind. Those that need includes come from
/// `include_set_count` random sets of headers.
fn collect_candidates(
    harness: &Harness,
    include_set_count: usize,
    rng: &mut Rng,
) -> Result<Vec<Probe>> {
    let dir = harness.create_directory("names")?;
    let run_tool = |argv: &[&str]| capture_stdout(&mut harness.create_command(&dir, argv));
    let mut candidates = BTreeSet::new();
    let mut add_candidate = |kind, subject: &str, includes: &[String]| {
        candidates.insert(Probe { kind, subject: subject.into(), includes: includes.to_vec() });
    };
    let multiarch = format!("/usr/include/{}", run_tool(&["gcc", "-print-multiarch"])?.trim());
    let directories =
        ["", "arpa/", "linux/", "net/", "netinet/"].map(|name| ("/usr/include", name));
    for (root, directory) in directories.into_iter().chain([(&*multiarch, "sys/")]) {
        for entry in Utf8Path::new(root).join(directory).read_dir_utf8()? {
            let name = format!("{directory}{}", entry?.file_name());
            if name.ends_with(".h") {
                add_candidate(ProbeKind::Header, &name, &[]);
            }
        }
    }
    let libc = run_tool(&["gcc", "-print-file-name=libc.so.6"])?;
    for line in run_tool(&["nm", "-D", "--defined-only", libc.trim()])?.lines() {
        if let [_, "T" | "W" | "i", symbol] = line.split(' ').collect::<Vec<_>>()[..]
            && !symbol.starts_with('_')
        {
            add_candidate(ProbeKind::Function, symbol.split('@').next().unwrap_or(symbol), &[]);
        }
    }
    let help = run_tool(&["gcc", "--help=warnings,c"])? + &run_tool(&["gcc", "--help=optimizers"])?;
    for flag in help.lines().filter_map(|line| line.strip_prefix("  ")?.split(' ').next()) {
        let is_simple_flag =
            flag.chars().all(|character| character.is_ascii_alphabetic() || character == '-');
        if is_simple_flag && flag.len() > 4 && !flag.starts_with("--") {
            add_candidate(ProbeKind::Flag, flag, &[]);
        }
    }

    let common_headers = "aio.h dirent.h fcntl.h glob.h grp.h locale.h netdb.h netinet/in.h poll.h pthread.h pwd.h signal.h \
                  spawn.h stdio.h stdlib.h sys/mman.h sys/resource.h sys/socket.h sys/stat.h sys/wait.h termios.h time.h";
    let mut common_headers: Vec<String> =
        common_headers.split_whitespace().map(Into::into).collect();
    for _ in 0..include_set_count.max(3) {
        rng.shuffle(&mut common_headers);
        let includes = &common_headers[..rng.usize(1..4)];
        write_file(
            &dir.join("names.c"),
            includes.iter().map(|name| format!("#include <{name}>\n")).collect::<String>(),
        )?;
        for line in run_tool(&["gcc", "-D_GNU_SOURCE", "-E", "-dM", "names.c"])?.lines() {
            let name = line.split([' ', '(']).nth(1).filter(|name| !name.starts_with('_'));
            if let Some(name) = name {
                add_candidate(ProbeKind::Declaration, name, includes);
            }
        }
        let text = run_tool(&["gcc", "-D_GNU_SOURCE", "-E", "-P", "names.c"])?;
        let mut current_struct = None;
        for line in text.lines().map(str::trim) {
            let declared_name =
                line.strip_suffix(';').and_then(|line| line.rsplit([' ', '*']).next());
            let declared_name = declared_name.filter(|name| {
                name.chars().all(|character| character.is_alphanumeric() || character == '_')
            });
            match (current_struct, declared_name) {
                _ if line.starts_with("struct ")
                    && line.split(' ').count() == 2
                    && !line.contains(';') =>
                {
                    current_struct = Some(line)
                }
                _ if line.contains('}') => current_struct = None,
                (Some(current_struct), Some(name)) => {
                    add_candidate(ProbeKind::Member, &format!("{current_struct}.{name}"), includes)
                }
                (None, Some(name)) if line.starts_with("typedef") => {
                    add_candidate(ProbeKind::Type, name, includes);
                    add_candidate(ProbeKind::Sizeof, name, includes);
                }
                _ => {}
            }
        }
    }
    Ok(candidates.into_iter().collect())
}
