//! The environment variables that reach probes and steps, and are part of their keys.
//!
//! A pattern is a variable name, or a name prefix followed by `*`.

use std::collections::BTreeMap;

/// Read by GCC, Clang, binutils and the dynamic loader. An empty value counts as unset, because
/// some of them would interpret it as the working directory.
#[rustfmt::skip]
const COMPILER_VARIABLES: &[&str] = &[
    "CCC_OVERRIDE_OPTIONS", "COMPILER_PATH", "CONDA_BUILD_SYSROOT", "CPATH", "CPLUS_INCLUDE_PATH",
    "C_INCLUDE_PATH", "GCC_EXEC_PREFIX", "LD_LIBRARY_PATH", "LD_RUN_PATH", "LIBRARY_PATH",
    "MACOSX_DEPLOYMENT_TARGET", "SDKROOT",
];

/// Patterns for compiler wrappers, device toolchains, sanitizers, emulators and interpreters. The
/// common names under a prefix are listed too, because Cargo can only watch exact names.
#[rustfmt::skip]
const TOOL_VARIABLES: &[&str] = &[
    // Compiler drivers, and the specs files of musl and Fedora
    "CLANG_NO_DEFAULT_CONFIG", "LDEMULATION", "REALGCC", "RPM_ARCH", "RPM_PACKAGE_NAME",
    "RPM_PACKAGE_RELEASE", "RPM_PACKAGE_VERSION",
    // Spack, Nix and Cray
    "SPACK_*", "SPACK_CC", "SPACK_CXX", "SPACK_CFLAGS", "SPACK_CPPFLAGS", "SPACK_CXXFLAGS",
    "SPACK_LDFLAGS", "NIX_*", "NIX_CFLAGS_COMPILE", "NIX_CFLAGS_LINK", "NIX_HARDENING_ENABLE",
    "NIX_LDFLAGS", "CRAY_*", "CRAYPE_*", "PE_*",
    // Open MPI, MPICH, Intel MPI and HDF5
    "OMPI_*", "OMPI_CC", "OMPI_CXX", "OMPI_CFLAGS", "OMPI_CPPFLAGS", "OMPI_CXXFLAGS",
    "OMPI_LDFLAGS", "OMPI_LIBS", "OPAL_DESTDIR", "OPAL_INCLUDEDIR", "OPAL_LIBDIR", "OPAL_PREFIX",
    "OSHMEM_CC", "OSHMEM_CXX", "MPICH_CC", "MPICH_CXX", "MPICH_DIR", "MPICH_F77", "MPICH_F90",
    "MPICH_FC", "MPICC_PROFILE", "MPICXX_PROFILE", "I_MPI_CC", "I_MPI_CC_PROFILE", "I_MPI_CXX",
    "I_MPI_CXX_PROFILE", "I_MPI_FC", "I_MPI_LINK", "I_MPI_ROOT", "HDF5_CC", "HDF5_CLINKER",
    "HDF5_CXX", "HDF5_CXXLINKER", "HDF5_USE_SHLIB",
    // Instrumenting wrappers and Emscripten
    "AFL_*", "AFL_CC", "AFL_CXX", "AFL_USE_ASAN", "AFL_USE_MSAN", "AFL_USE_UBSAN", "HFUZZ_CC_*",
    "HFUZZ_CXX_*", "LLVM_COMPILER", "LLVM_COMPILER_PATH", "SCOREP_WRAPPER*", "EMCC_CFLAGS", "EMSDK",
    "EM_CACHE", "EM_CONFIG",
    // CUDA, ROCm and oneAPI
    "NVCC_APPEND_FLAGS", "NVCC_CCBIN", "NVCC_PREPEND_FLAGS", "NVCC_WRAPPER_DEFAULT_COMPILER",
    "CUDA_HOME", "CUDA_PATH", "CUDA_ROOT", "CUDAARCHS", "CUDACXX", "CUDAFLAGS", "CUDAHOSTCXX",
    "CUDAToolkit_ROOT", "NVHPC_CUDA_HOME", "ROCM_PATH", "HIP_CLANG_PATH", "HIP_COMPILER",
    "HIP_DEVICE_LIB_PATH", "HIP_PATH", "HIP_PLATFORM", "HIP_RUNTIME", "HIPCC_COMPILE_FLAGS_APPEND",
    "HIPCC_LINK_FLAGS_APPEND", "ICPXCFG", "ICXCFG", "ONEAPI_ROOT",
    // Generators and probe programs that run under a sanitizer or an emulator
    "ASAN_OPTIONS", "ASAN_SYMBOLIZER_PATH", "HWASAN_OPTIONS", "LSAN_OPTIONS", "MSAN_OPTIONS",
    "TSAN_OPTIONS", "UBSAN_OPTIONS", "QEMU_*", "QEMU_CPU", "QEMU_LD_PREFIX",
    // Python
    "PYTHONDONTWRITEBYTECODE", "PYTHONHASHSEED", "PYTHONHOME", "PYTHONIOENCODING",
    "PYTHONNOUSERSITE", "PYTHONOPTIMIZE", "PYTHONPATH", "PYTHONPYCACHEPREFIX", "PYTHONSAFEPATH",
    "PYTHONUSERBASE", "PYTHONUTF8", "PYTHONWARNINGS", "PYENV_ROOT", "PYENV_VERSION", "CONDA_PREFIX",
    "VIRTUAL_ENV",
    // Other interpreters and generators
    "PERL5LIB", "PERL5OPT", "PERLLIB", "PERL_HASH_SEED", "GEM_HOME", "GEM_PATH", "RUBYLIB",
    "RUBYOPT", "NODE_OPTIONS", "NODE_PATH", "LUA_CPATH", "LUA_CPATH_*", "LUA_PATH", "LUA_PATH_*",
    "TCLLIBPATH", "TCL_LIBRARY", "CLASSPATH", "JAVA_HOME", "GUILE_LOAD_COMPILED_PATH",
    "GUILE_LOAD_PATH", "R_LIBS", "R_LIBS_USER", "OCAMLPATH", "AWKLIBPATH", "AWKPATH", "M4", "M4PATH",
    "BISON_PKGDATADIR", "ACLOCAL_PATH", "XML_CATALOG_FILES",
];

/// Under a prefix of [`TOOL_VARIABLES`], but read by no wrapper: they describe a shell, a CI job,
/// an MPI launch or the package manager itself. `NIX_CONFIG` may contain access tokens.
#[rustfmt::skip]
const UNRELATED_VARIABLES: &[&str] = &[
    "NIX_BUILD_CORES", "NIX_BUILD_SHELL", "NIX_CONF*", "NIX_GCROOT", "NIX_LOG_*", "NIX_PATH",
    "NIX_PROFILES", "NIX_REMOTE*", "NIX_SSH*", "NIX_SSL_*", "NIX_USER_*", "NIX_XDG_*",
    "OMPI_ALLOW_*", "OMPI_APP_*", "OMPI_ARGV", "OMPI_COMM*", "OMPI_FILE_LOCATION",
    "OMPI_FIRST_RANKS", "OMPI_MCA_*", "OMPI_NUM_*", "OMPI_UNIVERSE_SIZE", "OMPI_WORLD_*",
    "SPACK_ARTIFACTS_*", "SPACK_BUILDCACHE_*", "SPACK_CDASH_*", "SPACK_CI_*", "SPACK_COLOR",
    "SPACK_CONCRETE_*", "SPACK_GNUPGHOME", "SPACK_JOB_*", "SPACK_LOADED_HASHES", "SPACK_MIRROR*",
    "SPACK_OLD_*", "SPACK_PIPELINE_*", "SPACK_USER_*",
];

/// A name that contains one of these, ignoring case, is treated as a credential.
const SECRET_NAME_PARTS: &[&str] = &[
    "AUTH",
    "COOKIE",
    "CREDENTIAL",
    "KEY",
    "NETRC",
    "PASSPHRASE",
    "PASSWD",
    "PASSWORD",
    "PRIVATE",
    "SECRET",
    "SESSION",
    "TOKEN",
];

/// Credential markers that match only as a suffix, since they also occur inside other names.
const SECRET_NAME_SUFFIXES: &[&str] = &["_CREDS", "_JWT", "_PASS", "_PAT", "_PWD"];

/// The variables of `environment` that the built-in table or a pattern of `requested_patterns`
/// selects. A prefix never selects a credential; only its exact name does.
pub fn select_variables<'a>(
    environment: impl IntoIterator<Item = (&'a str, &'a str)>,
    requested_patterns: &[String],
) -> BTreeMap<String, String> {
    let environment: BTreeMap<&str, &str> = environment.into_iter().collect();
    let is_selected = |name: &str, value: &str| {
        let selects_variable = |pattern: &str| {
            pattern == name || matches_pattern(pattern, name) && !is_credential(name, value)
        };
        if COMPILER_VARIABLES.contains(&name) {
            return !value.is_empty();
        }
        if requested_patterns.iter().any(|pattern| selects_variable(pattern)) {
            return true;
        }
        // It differs in each Nix shell, and the wrapper reads it only to enforce purity.
        if name == "NIX_BUILD_TOP" {
            return environment.get("NIX_ENFORCE_PURITY") == Some(&"1");
        }
        TOOL_VARIABLES.iter().any(|pattern| selects_variable(pattern))
            && !UNRELATED_VARIABLES.iter().any(|pattern| matches_pattern(pattern, name))
    };
    let selected_variables = environment.iter().filter(|(name, value)| is_selected(name, value));
    selected_variables.map(|(name, value)| (name.to_string(), value.to_string())).collect()
}

/// The exact names in the built-in table, without its prefixes.
pub fn list_built_in_names() -> impl Iterator<Item = &'static str> {
    let patterns = COMPILER_VARIABLES.iter().chain(TOOL_VARIABLES).copied();
    patterns.filter(|pattern| !pattern.ends_with('*'))
}

fn matches_pattern(pattern: &str, name: &str) -> bool {
    pattern.strip_suffix('*').map_or(pattern == name, |prefix| name.starts_with(prefix))
}

fn is_credential(name: &str, value: &str) -> bool {
    let name = name.to_ascii_uppercase();
    let has_user_info =
        |url_rest: &str| url_rest.split('/').next().is_some_and(|host| host.contains('@'));
    SECRET_NAME_PARTS.iter().any(|part| name.contains(part))
        || SECRET_NAME_SUFFIXES.iter().any(|suffix| name.ends_with(suffix))
        || value.split("://").skip(1).any(has_user_info)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn select_names(assignments: &str, requested_patterns: &[&str]) -> String {
        let environment = assignments.split_whitespace().filter_map(|pair| pair.split_once('='));
        let patterns: Vec<_> = requested_patterns.iter().map(|name| name.to_string()).collect();
        select_variables(environment, &patterns).into_keys().collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn prefix_excludes_credentials_and_shell_state() {
        let environment = "SPACK_TARGET_ARGS=x SPACK_GITHUB_TOKEN=x SPACK_SIGNING_KEY=x \
            SPACK_LOADED_HASHES=x SPACK_PROXY=https://user:password@host/ NIX_CONFIG=x \
            NIX_BUILD_TOP=x NIX_CC=x OMPI_MCA_btl=x OMPI_COMM_WORLD_RANK=0 OMPI_MPICC=x EDITOR=x";
        assert_eq!(select_names(environment, &[]), "NIX_CC OMPI_MPICC SPACK_TARGET_ARGS");
    }

    #[test]
    fn only_exact_name_requests_credential() {
        let environment = "ACME_MODE=x ACME_TOKEN=x OTHER=x";
        assert_eq!(select_names(environment, &["ACME_*"]), "ACME_MODE");
        assert_eq!(select_names(environment, &["ACME_TOKEN"]), "ACME_TOKEN");
    }

    #[test]
    fn empty_value_is_dropped_only_for_compiler_variables() {
        assert_eq!(select_names("LIBRARY_PATH= SPACK_TARGET_ARGS=", &[]), "SPACK_TARGET_ARGS");
    }

    #[test]
    fn pure_nix_build_keeps_its_build_directory() {
        let names = select_names("NIX_BUILD_TOP=/build NIX_ENFORCE_PURITY=1", &[]);
        assert_eq!(names, "NIX_BUILD_TOP NIX_ENFORCE_PURITY");
    }
}
