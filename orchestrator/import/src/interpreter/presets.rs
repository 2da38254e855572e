//! Built-in results for the parts of Autoconf, Automake, Libtool and gettext that Gantry replaces.
//!
//! Most are implemented by pinning the cache variable of a test. The script then skips the test and
//! continues as on any Linux system with GCC or Clang.

use std::rc::Rc;

use gantry_probes::Language;

use super::external::SEARCH_DIR;
use super::store::Value;
use super::{Status, SymbolicInterpreter};
use crate::analysis::{BUILD_DIR, Check, ProbeContext, SOURCE_DIR, VariableKind, YES};
use crate::c_source;
use crate::decision_diagram::{ALWAYS, Guard, NEVER};
use crate::shell::{Command, CommandKind};
use crate::text::{self, SymbolicText};

/// Each architecture, with its vendor field from `config.sub`.
const ARCHITECTURES: [(&str, &str); 11] = [
    ("x86_64", "pc"),
    ("i686", "pc"),
    ("i386", "pc"),
    ("aarch64", "unknown"),
    ("arm", "unknown"),
    ("powerpc", "unknown"),
    ("powerpc64", "unknown"),
    ("powerpc64le", "unknown"),
    ("riscv64", "unknown"),
    ("loongarch64", "unknown"),
    ("s390x", "ibm"),
];

/// Each value, with the variables that are pinned to it.
const PINNED_VARIABLES: &[(&str, &str)] = &[
    // The compiler.
    (
        "yes",
        "ac_cv_c_compiler_gnu ac_cv_cxx_compiler_gnu ac_cv_prog_cc_g ac_cv_prog_cxx_g am_cv_prog_cc_c_o",
    ),
    ("yes", "ac_cv_prog_cc_cc_c_o ac_cv_c_const ac_cv_c_volatile"),
    ("set", "ac_test_CFLAGS ac_test_CXXFLAGS"),
    ("", "ac_cv_exeext ac_cv_prog_cc_c89 ac_cv_prog_cc_c99 ac_cv_prog_cc_c11"),
    ("", "ac_cv_prog_cxx_cxx98 ac_cv_prog_cxx_cxx11 ac_cv_prog_cxx_98 ac_cv_prog_cxx_11"),
    ("o", "ac_cv_objext"),
    ("-fno-builtin", "ac_cv_c_undeclared_builtin_options ac_cv_cxx_undeclared_builtin_options"),
    // The headers that every check includes, and their types.
    ("yes", "ac_cv_header_stdc ac_cv_header_stdio_h ac_cv_header_stdlib_h ac_cv_header_string_h"),
    (
        "yes",
        "ac_cv_header_strings_h ac_cv_header_memory_h ac_cv_header_inttypes_h ac_cv_header_stdint_h",
    ),
    ("yes", "ac_cv_header_sys_types_h ac_cv_header_sys_stat_h ac_cv_header_unistd_h"),
    ("yes", "ac_cv_c_int8_t ac_cv_c_int16_t ac_cv_c_int32_t ac_cv_c_int64_t"),
    ("yes", "ac_cv_c_uint8_t ac_cv_c_uint16_t ac_cv_c_uint32_t ac_cv_c_uint64_t"),
    // System extensions and large files.
    ("yes", "ac_cv_safe_to_define___extensions__"),
    ("no", "ac_cv_should_define__xopen_source ac_cv_header_minix_config_h"),
    (
        "no",
        "ac_cv_sys_largefile_CC ac_cv_sys_large_files gl_cv_c_multiarch gl_cv_double_slash_root",
    ),
    ("no", "ax_cv_PTHREAD_CLANG_NO_WARN_FLAG"),
    // Shell utilities.
    ("sed", "ac_cv_path_SED"),
    ("grep", "ac_cv_path_GREP"),
    ("grep -E", "ac_cv_path_EGREP ac_cv_path_EGREP_TRADITIONAL"),
    ("grep -F", "ac_cv_path_FGREP"),
    ("awk", "ac_cv_prog_AWK"),
    ("install -c", "ac_cv_path_install"),
    ("mkdir", "ac_cv_path_mkdir"),
    ("/bin/sh", "SHELL gl_cv_posix_shell"),
    ("pkg-config", "PKG_CONFIG ac_cv_path_PKG_CONFIG ac_cv_path_ac_pt_PKG_CONFIG"),
    ("/dev/null", "CONFIG_SITE cache_file"),
    // Flex.
    ("lex.yy", "ac_cv_prog_lex_root"),
    ("none needed", "ac_cv_lib_lex"),
    ("yes", "ac_cv_prog_lex_yytext_pointer"),
    // Automake.
    ("gcc3", "am_cv_CC_dependencies_compiler_type am_cv_CXX_dependencies_compiler_type"),
    ("gcc3", "am_cv_CCAS_dependencies_compiler_type"),
    ("yes", "ac_cv_prog_make_make_set am_cv_make_support_nested_variables"),
    ("ar", "am_cv_ar_interface ac_cv_prog_ac_ct_AR"),
    ("ranlib", "ac_cv_prog_ac_ct_RANLIB"),
    // Libtool.
    ("printf %s\\n", "ECHO"),
    ("ld", "lt_cv_path_LD acl_cv_path_LD"),
    ("nm -B", "lt_cv_path_NM"),
    ("yes", "lt_cv_prog_gnu_ld acl_cv_prog_gnu_ld can_build_shared "),
    ("no", "enable_libtool_lock"),
    (".libs", "lt_cv_objdir"),
    ("1572864", "lt_cv_sys_max_cmd_len"),
    ("", "lt_cv_sys_global_symbol_pipe"),
    // gettext.
    ("done", "acl_cv_rpath"),
    ("lib,lib,lib", "acl_cv_libdirstems"),
    ("no", "gt_cv_func_CFPreferencesCopyAppValue gt_cv_func_CFLocaleCopyCurrent"),
    ("no", "gt_cv_func_CFLocaleCopyPreferredLanguages"),
];

/// The variables that the skipped argument-parsing section of a script would set.
const INITIAL_VARIABLES: &[(&str, &str)] = &[
    ("as_nop", "as_fn_nop"),
    ("as_echo", "printf %s\\n"),
    ("as_echo_n", "printf %s"),
    ("as_expr", "expr"),
    ("as_dirname", "dirname"),
    ("as_basename", "basename"),
    ("as_me", "configure"),
    ("as_ln_s", "ln -s"),
    ("program_prefix", "NONE"),
    ("program_suffix", "NONE"),
    ("program_transform_name", "s,x,x,"),
    ("ECHO_N", "-n"),
    ("PATH_SEPARATOR", ":"),
    ("PATH", SEARCH_DIR),
    ("PWD", BUILD_DIR),
    ("ac_pwd", BUILD_DIR),
    ("srcdir", SOURCE_DIR),
    ("ac_confdir", SOURCE_DIR),
    ("ac_abs_confdir", SOURCE_DIR),
];

/// The first line of each block in which Libtool probes the compiler and linker of one language.
const LIBTOOL_TAG_PREFIXES: [&str; 3] = [
    "if test -n \"$compiler\"; then",
    "if test yes != \"$_lt_caught_CXX_error\"; then",
    "if test \"$_lt_caught_CXX_error\" != yes; then",
];

/// The results of those blocks that scripts read. Their other assignments become unknown.
const LIBTOOL_LINUX_SCRIPT: &str = "
    shrext_cmds=.so libext=a libname_spec='lib$name' version_type=linux shlibpath_var=LD_LIBRARY_PATH wl=-Wl,
    lt_prog_compiler_pic=' -fPIC -DPIC' lt_prog_compiler_pic_CXX=' -fPIC -DPIC' lt_prog_compiler_wl=-Wl,
    lt_prog_compiler_static=-static export_dynamic_flag_spec='$wl--export-dynamic'
    test yes = \"$enable_shared\" || enable_static=yes
";

/// Large-file flags for IRIX and AIX, which never apply on Linux.
pub const NON_LINUX_FLAGS: [&str; 2] = ["-n32", "-D_LARGE_FILES=1"];

const USER_FLAGS: [(&str, &str); 5] = [
    ("CFLAGS", "cflags"),
    ("CXXFLAGS", "cxxflags"),
    ("CPPFLAGS", "cppflags"),
    ("LDFLAGS", "ldflags"),
    ("LIBS", "libs"),
];

/// Options that Gantry handles itself. The script is interpreted as if they were never passed.
pub const RESERVED_OPTIONS: &str = "enable_option_checking enable_dependency_tracking enable_silent_rules \
    enable_maintainer_mode enable_fast_install enable_libtool_lock enable_compiler_opt with_gnu_ld with_sysroot \
    with_libtool_sysroot with_aix_soname enable_aix_soname";

/// User variables that map to Gantry settings or are ignored.
pub const RESERVED_VARIABLES: &str = "build_alias host_alias target_alias CC CXX CCC CPP CXXCPP CCAS CCASFLAGS \
    CFLAGS CXXFLAGS CPPFLAGS LDFLAGS LIBS PKG_CONFIG PKG_CONFIG_PATH PKG_CONFIG_LIBDIR LT_SYS_LIBRARY_PATH";

/// Whether `name` is internal to the Autotools, and so is not assigned by a sourced file.
pub fn is_internal(name: &str) -> bool {
    ["as_", "ac_", "am_", "lt_", "_lt_", "acl_", "pkg_"]
        .iter()
        .any(|prefix| name.starts_with(prefix))
}

/// Returns the result for a minified `program` that only tests whether the compiler works.
pub fn evaluate_sanity_check(program: &str, has_no_flags: bool) -> Option<Guard> {
    let is_preprocessor_check =
        program.contains("#include<limits.h>") && program.ends_with("Syntaxerror");
    if program == "#include<ac_nonexistent.h>" {
        return Some(NEVER);
    }
    let is_run_check =
        program.contains(r#"FILE*f=fopen("conftest.out","w");"#) && program.len() < 200;
    (is_preprocessor_check || is_run_check || has_no_flags && c_source::is_empty_program(program))
        .then_some(ALWAYS)
}

impl SymbolicInterpreter {
    fn preset_variable(&mut self, name: &str, value: impl Into<Value>) {
        self.environment.variables.write(
            &self.analysis.diagram,
            ALWAYS,
            &name.into(),
            value.into(),
        );
    }

    pub fn install_presets(&mut self) {
        INITIAL_VARIABLES.iter().for_each(|(name, value)| self.preset_variable(name, *value));
        for (value, name) in PINNED_VARIABLES
            .iter()
            .flat_map(|(value, names)| names.split(' ').map(|name| (*value, name)))
        {
            self.preset_variable(name, value);
            self.environment.pinned.insert(name);
        }
        self.install_host_triples();
        for directory in gantry_config::settings::list_directory_names() {
            let setting = self.add_variable(VariableKind::BuiltinSetting(directory));
            self.preset_variable(&directory.replace('-', "_"), setting);
        }
        for (variable, setting) in USER_FLAGS {
            let flags = self.add_variable(VariableKind::UserFlags(setting));
            let is_empty = self.analysis.make_equality(flags, "");
            self.preset_variable(
                variable,
                Value { is_set: self.diagram().not(is_empty), text: flags.into() },
            );
        }
        for (language, compiler, preprocessor) in
            [(Language::C, "CC", "CPP"), (Language::Cxx, "CXX", "CXXCPP")]
        {
            let mut command =
                SymbolicText::from(self.add_variable(VariableKind::Compiler(language)));
            self.preset_variable(compiler, command.clone());
            command.push(" -E");
            self.preset_variable(preprocessor, command);
        }
        let big_endian = self.test_check(Check::BigEndian, ProbeContext::default());
        self.preset_variable("ac_cv_c_bigendian", self.format_yes_no(big_endian));
        self.cursor.source = "$*".to_owned();
        let arguments = self.make_unknown_text("the arguments of `configure`, as in");
        self.preset_variable("ac_configure_args", arguments.clone());
        self.environment.positional_parameters.write(
            &self.analysis.diagram,
            ALWAYS,
            Rc::from([arguments]),
        );
    }

    pub fn format_yes_no(&self, guard: Guard) -> SymbolicText {
        SymbolicText::if_then_else(self.diagram(), guard, &"yes".into(), &"no".into())
    }

    /// Adds a built-in enum variable and returns one guard per choice. The first choice also covers
    /// unlisted values.
    fn add_builtin_enum(&mut self, name: &'static str, choices: &[&str]) -> Vec<Guard> {
        let variable = self.add_variable(VariableKind::BuiltinEnum(name));
        let mut guards: Vec<_> =
            choices.iter().map(|choice| self.analysis.make_equality(variable, choice)).collect();
        guards[0] = self.diagram().not(self.diagram().or_all(guards[1..].iter().copied()));
        guards
    }

    fn install_host_triples(&mut self) {
        let architecture_guards = self
            .add_builtin_enum("host.arch", &ARCHITECTURES.map(|(architecture, _)| architecture));
        let libc_guards = self.add_builtin_enum("host.libc", &["gnu", "musl"]);
        let mut triples = Vec::new();
        for (architecture_guard, (architecture, vendor)) in
            architecture_guards.into_iter().zip(ARCHITECTURES)
        {
            for (libc_guard, libc) in libc_guards.iter().zip(["gnu", "musl"]) {
                let abi = if architecture == "arm" { "eabihf" } else { "" };
                let triple = format!("{architecture}-{vendor}-linux-{libc}{abi}");
                triples.push((
                    self.diagram().and(architecture_guard, *libc_guard),
                    triple.as_str().into(),
                ));
            }
        }
        let host = SymbolicText::from_cases(self.diagram(), triples);
        let cross = self.add_variable(VariableKind::BuiltinCondition("cross"));
        self.cross_compiling = self.diagram().make_literal(cross, YES);
        self.cursor.source = "$build".to_owned();
        let build_triple = self.make_unknown_text("the machine that cross compiles, as in");
        self.preset_variable(
            "ac_cv_build",
            SymbolicText::if_then_else(self.diagram(), self.cross_compiling, &build_triple, &host),
        );
        self.preset_variable("ac_cv_target", host.clone());
        self.preset_variable("ac_cv_host", host);
        self.preset_variable("cross_compiling", self.format_yes_no(self.cross_compiling));
        let alias = SymbolicText::from(self.add_variable(VariableKind::BuiltinSetting("host")))
            .apply_guard(self.diagram(), self.cross_compiling);
        self.preset_variable("host_alias", alias.clone());
        self.preset_variable("host", alias);
    }

    /// If `command` is a recognized Autotools code block, runs its built-in replacement.
    pub fn run_replacement(&mut self, command: &Command) -> Option<Status> {
        let source = command.source();
        let find_identifier_after = |marker: &str| {
            c_source::find_identifiers(source.split_once(marker)?.1).next().map(Rc::<str>::from)
        };
        match &command.kind {
            CommandKind::Case { .. } if source.starts_with("case \"(($ac_try\" in") => {}
            CommandKind::Simple { .. } if source.starts_with("eval ac_try_echo=") => {}
            CommandKind::Simple { .. } if source.starts_with("ac_test_CFLAGS=") => {
                self.analysis.uses_default_optimization |=
                    self.read_variable("CFLAGS").is_set != ALWAYS;
            }
            CommandKind::If { .. }
                if LIBTOOL_TAG_PREFIXES.iter().any(|prefix| source.starts_with(prefix))
                    && source.contains("lt_prog_compiler_pic") =>
            {
                self.invalidate_assignments(command, |name| {
                    !name.starts_with(char::is_uppercase)
                        && name != "libdir"
                        && !["ac_", "as_", "enable_", "with_"]
                            .iter()
                            .any(|prefix| name.starts_with(prefix))
                });
                self.run_eval(&[LIBTOOL_LINUX_SCRIPT.into()]);
            }
            // gettext's search for a library and its dependencies.
            CommandKind::Loop { .. }
                if source.starts_with("while test -n \"$names_next_round\"") =>
            {
                let name = find_identifier_after("test -z \"$value\" || LIB")?;
                self.assign_library_flags(&name);
            }
            // gettext's loop that appends flags without duplicates.
            CommandKind::For { .. }
                if source.starts_with("for element in $") && source.contains("haveit=") =>
            {
                let (added_flags, list) = (
                    find_identifier_after("for element in $")?,
                    find_identifier_after("for x in $")?,
                );
                let (added_flags, mut flags) =
                    (self.read_text(&added_flags), self.read_text(&list));
                flags.push(" ");
                flags.append(&added_flags);
                self.assign_variable(&list, flags);
            }
            _ => return None,
        }
        Some(ALWAYS.into())
    }

    fn assign_library_flags(&mut self, name: &str) {
        let directory = self.read_text("additional_includedir");
        let mut option_cases = self.enumerate_strings(&directory);
        option_cases.retain(|(_, directory)| {
            text::find_symbols(directory)
                .any(|symbol| matches!(self.analysis.get_kind(symbol), VariableKind::Option(_)))
        });
        let format_flags = |format_prefix: fn(&str) -> String| {
            let cases = option_cases.iter().map(|(guard, path)| {
                (*guard, format_prefix(path.trim_end_matches("/include")).as_str().into())
            });
            SymbolicText::from_cases(self.diagram(), cases)
        };
        let includes = format_flags(|prefix| format!("-I{prefix}/include"));
        let mut libraries = format_flags(|prefix| format!("-L{prefix}/lib -L{prefix}/lib64 "));
        for library in self.read_text("names_next_round").concat_segments().split_whitespace() {
            libraries.push(&format!("-l{library} "));
        }
        let libraries = libraries.trim_end(self.diagram(), &[' ']);
        self.assign_variable(&format!("INC{name}").into(), includes);
        self.assign_variable(&format!("LIB{name}").into(), libraries.clone());
        self.assign_variable(&format!("LTLIB{name}").into(), libraries);
    }
}
