//! Generates a project with the same probes for each tool. Each writes a `config.h` with the same
//! macro names.

use std::collections::BTreeMap;
use std::fmt::Write;

use super::probe_list::{Probe, ProbeKind};

pub fn generate_gantry_manifest(probes: &[Probe]) -> String {
    let mut groups = BTreeMap::<_, BTreeMap<_, Vec<_>>>::new();
    for probe in probes {
        let key = match probe.kind {
            ProbeKind::Header => "headers",
            ProbeKind::Function => "functions",
            ProbeKind::Declaration => "declarations",
            ProbeKind::Member => "members",
            ProbeKind::Type => "types",
            ProbeKind::Sizeof => "sizeof",
            ProbeKind::Flag => "flags",
        };
        groups.entry(&probe.includes).or_default().entry(key).or_default().push(&probe.subject);
    }
    let mut text =
        String::from("[project]\nname = \"bench\"\nversion = \"1.0\"\n[headers.\"config.h\"]\n");
    for (includes, lists) in groups {
        _ = writeln!(text, "[[probes]]\ndefines = [\"_GNU_SOURCE\"]\nincludes = {includes:?}");
        for (key, subjects) in &lists {
            _ = writeln!(text, "{key} = {subjects:?}");
        }
    }
    text
}

fn format_includes(probe: &Probe, separator: &str) -> String {
    probe.includes.iter().map(|name| format!("#include <{name}>{separator}")).collect()
}

fn split_member(probe: &Probe) -> (&str, &str) {
    probe.subject.split_once('.').unwrap_or_default()
}

pub fn generate_meson_build(probes: &[Probe]) -> String {
    let mut text = String::from(
        "project('bench', 'c')\ncc = meson.get_compiler('c')\nconf = configuration_data()\n",
    );
    for probe in probes {
        let subject = &probe.subject;
        let keyword_arguments =
            format!("args: '-D_GNU_SOURCE', prefix: '{}'", format_includes(probe, "\\n"));
        let call = match probe.kind {
            // `has_header` would only check that the file exists.
            ProbeKind::Header => format!("check_header('{subject}', {keyword_arguments})"),
            ProbeKind::Function => format!("has_function('{subject}')"),
            ProbeKind::Declaration => {
                format!(
                    "has_header_symbol('{}', '{subject}', {keyword_arguments})",
                    probe.includes[0]
                )
            }
            ProbeKind::Member => {
                format!(
                    "has_member('{}', '{}', {keyword_arguments})",
                    split_member(probe).0,
                    split_member(probe).1
                )
            }
            ProbeKind::Type => format!("has_type('{subject}', {keyword_arguments})"),
            ProbeKind::Sizeof => format!("sizeof('{subject}', {keyword_arguments})"),
            ProbeKind::Flag => format!("has_argument('{subject}')"),
        };
        let method = if probe.kind == ProbeKind::Sizeof { "set" } else { "set10" };
        _ = writeln!(text, "conf.{method}('{}', cc.{call})", probe.get_macro_name());
    }
    text + "configure_file(output: 'config.h', configuration: conf)\n"
}

pub fn generate_cmake_lists(probes: &[Probe]) -> String {
    let mut text = String::from("cmake_minimum_required(VERSION 3.25)\nproject(bench C)\n");
    for module in [
        "IncludeFile",
        "FunctionExists",
        "CSourceCompiles",
        "StructHasMember",
        "TypeSize",
        "CCompilerFlag",
    ] {
        _ = writeln!(text, "include(Check{module})");
    }
    text += "set(CMAKE_REQUIRED_DEFINITIONS -D_GNU_SOURCE)\n";
    let mut template = String::new();
    for probe in probes {
        let (name, subject, include_list) =
            (probe.get_macro_name(), &probe.subject, probe.includes.join(";"));
        let format_compile_check = |body: String| {
            format!(
                "check_c_source_compiles([[{}int main(void) {{\n{body}\nreturn 0; }}]] {name})",
                format_includes(probe, "\n")
            )
        };
        let call = match probe.kind {
            ProbeKind::Header => format!("check_include_file({subject} {name})"),
            ProbeKind::Function => format!("check_function_exists({subject} {name})"),
            // `check_symbol_exists` cannot find an enumerator.
            ProbeKind::Declaration => {
                format_compile_check(format!("#ifndef {subject}\n(void)sizeof({subject});\n#endif"))
            }
            ProbeKind::Member => format!(
                "check_struct_has_member(\"{}\" {} \"{include_list}\" {name})",
                split_member(probe).0,
                split_member(probe).1
            ),
            ProbeKind::Type | ProbeKind::Sizeof => {
                format!(
                    "set(CMAKE_EXTRA_INCLUDE_FILES \"{include_list}\")\ncheck_type_size(\"{subject}\" {name} BUILTIN_TYPES_ONLY)"
                )
            }
            ProbeKind::Flag => format!("check_c_compiler_flag({subject} {name})"),
        };
        _ = writeln!(text, "{call}");
        _ = match probe.kind {
            ProbeKind::Sizeof => writeln!(template, "#cmakedefine {name} @{name}@"),
            _ => writeln!(template, "#cmakedefine01 {name}"),
        };
    }
    format!("{text}file(CONFIGURE OUTPUT config.h CONTENT [[{template}]])\n")
}

pub fn generate_configure_ac(probes: &[Probe]) -> String {
    let mut text =
        String::from("AC_INIT([bench], [1.0])\n: ${CFLAGS=}\nAC_PROG_CC\nCPPFLAGS=-D_GNU_SOURCE\n");
    for probe in probes {
        // A non-empty argument suppresses the default includes.
        let (subject, includes) =
            (&probe.subject, format!("[/**/\n{}]", format_includes(probe, "\n")));
        let define = format!("AC_DEFINE([{}], [1], [Flag.])", probe.get_macro_name());
        _ = match probe.kind {
            ProbeKind::Header => {
                writeln!(text, "AC_CHECK_HEADERS([{subject}], [], [], {includes})")
            }
            ProbeKind::Function => writeln!(text, "AC_CHECK_FUNCS([{subject}])"),
            ProbeKind::Declaration => {
                writeln!(text, "AC_CHECK_DECLS([{subject}], [], [], {includes})")
            }
            ProbeKind::Member => {
                writeln!(text, "AC_CHECK_MEMBERS([{subject}], [], [], {includes})")
            }
            ProbeKind::Type => writeln!(text, "AC_CHECK_TYPES([{subject}], [], [], {includes})"),
            ProbeKind::Sizeof => writeln!(text, "AC_CHECK_SIZEOF([{subject}], [], {includes})"),
            ProbeKind::Flag => writeln!(
                text,
                "CFLAGS='-Werror {subject}'\nAC_COMPILE_IFELSE([AC_LANG_PROGRAM()], [{define}])\nCFLAGS="
            ),
        };
    }
    text + "AC_CONFIG_HEADERS([config.h])\nAC_OUTPUT\n"
}
