//! Compares `install` and `package` with `cmake --install` and CPack, on a project that is already
//! built.

use std::fmt::Write;

use camino::Utf8Path;

use super::harness::{Harness, capture_stdout, print_comparison, remove_directory, write_file};
use crate::Result;

const FUNCTIONS_PER_LIBRARY: usize = 400;

#[derive(clap::Args)]
pub struct Options {
    /// The number of libraries. Each has a program and is installed both shared and static
    #[arg(long, default_value_t = Options::default().libraries)]
    libraries: usize,
    /// The number of headers in each library
    #[arg(long, default_value_t = Options::default().headers)]
    headers: usize,
}

impl Default for Options {
    fn default() -> Options {
        Options { libraries: 20, headers: 50 }
    }
}

pub fn run_suite(harness: &Harness, options: &Options) -> Result {
    let dir = harness.create_directory("packaging")?;
    generate_project(&dir, options)?;
    let parse_command =
        |line: &str| harness.create_command(&dir, &line.split(' ').collect::<Vec<_>>());
    let Options { libraries, headers } = options;
    println!(
        "Packaging {libraries} libraries with {headers} headers each, {}",
        harness.get_version("cmake")?
    );
    // Gantry's times include its up-to-date check and SBOM generation; CMake's do not.
    capture_stdout(&mut parse_command(
        "cmake -GNinja -Bout -DCMAKE_C_FLAGS=-g -DCMAKE_INSTALL_PREFIX=/opt/x",
    ))?;
    capture_stdout(&mut parse_command("ninja -C out"))?;
    capture_stdout(&mut parse_command("gantry configure --prefix /opt/x"))?;
    capture_stdout(&mut parse_command("gantry package --format tar,deb,rpm"))?;

    let staging_dir = dir.join("stage");
    let cases = [
        ("install", "gantry install", "cmake --install out", true),
        ("install again", "gantry install", "cmake --install out", false),
        ("install, stripped", "gantry install --strip", "cmake --install out --strip", true),
        ("tarball", "gantry package", "cpack --config out/CPackConfig.cmake -G TGZ", true),
        (
            ".deb in three parts",
            "gantry package --format deb",
            "cpack --config out/CPackConfig.cmake -G DEB",
            true,
        ),
        (
            ".rpm in parts",
            "gantry package --format rpm",
            "cpack --config out/CPackConfig.cmake -G RPM",
            true,
        ),
    ];
    for (label, gantry_line, cmake_line, clears_staging_dir) in cases {
        let [gantry_time, cmake_time] = [gantry_line, cmake_line].map(|line| {
            let mut command = parse_command(line);
            if line.contains("install") {
                capture_stdout(command.env("DESTDIR", &staging_dir))?;
            }
            harness.measure_median(&mut command, || {
                if clears_staging_dir { remove_directory(&staging_dir) } else { Ok(()) }
            })
        });
        print_comparison(label, gantry_time?, &[("CMake", cmake_time?)]);
    }
    Ok(())
}

fn generate_project(dir: &Utf8Path, options: &Options) -> Result {
    let mut manifest = MANIFEST_HEADER.to_owned();
    let mut cmake_lists = CMAKE_HEADER.to_owned();
    for library in 0..options.libraries {
        let name = format!("part{library}");
        let mut source = String::new();
        for function_index in 0..FUNCTIONS_PER_LIBRARY {
            let factor = (library * 7919 + function_index * 104_729) % 65_521;
            writeln!(source, "struct s{function_index} {{ int a{factor}; long b; }};")?;
            writeln!(
                source,
                "long {name}_{function_index}(struct s{function_index} *s, int n) {{ while (n--) s->b = s->b * {factor} + s->a{factor}; return s->b; }}"
            )?;
        }
        write_file(&dir.join(format!("{name}/lib.c")), source)?;
        let main = format!(
            "long {name}_0(void *, int);\nint main(void) {{ long s[2] = {{0}}; return {name}_0(s, 1); }}\n"
        );
        write_file(&dir.join(format!("{name}/main.c")), main)?;
        for header in 0..options.headers {
            let lines = (0..80)
                .map(|line| format!("int {name}_h{header}_f{line}(const char *name, int size);\n"));
            write_file(
                &dir.join(format!("{name}/include/{name}/h{header}.h")),
                lines.collect::<String>(),
            )?;
        }
        manifest += &MANIFEST_LIBRARY_TEMPLATE.replace("NAME", &name);
        cmake_lists += &CMAKE_LIBRARY_TEMPLATE.replace("@", &name);
    }
    write_file(&dir.join("Gantry.toml"), manifest)?;
    write_file(&dir.join("CMakeLists.txt"), cmake_lists + CPACK_SETTINGS)
}

const MANIFEST_HEADER: &str = r#"
project = { name = "many", version = "1.0.0", description = "Many libraries", license = "MIT" }
dist = { maintainer = "Maintainers <maintainers@example.org>" }
"#;

const MANIFEST_LIBRARY_TEMPLATE: &str = r#"
[targets.NAME]
kind = "library"
sources = ["NAME/lib.c"]
include-dirs = ["NAME/include"]
version = "1.0.0"
install = true

[targets.NAME-tool]
kind = "executable"
sources = ["NAME/main.c"]
deps = ["NAME"]
install = true
"#;

const CMAKE_HEADER: &str = r#"
cmake_minimum_required(VERSION 3.20)
project(many VERSION 1.0.0 LANGUAGES C)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_INSTALL_RPATH "$ORIGIN/../lib")
"#;

const CMAKE_LIBRARY_TEMPLATE: &str = "
add_library(@-objects OBJECT @/lib.c)
add_library(@ SHARED $<TARGET_OBJECTS:@-objects>)
add_library(@-static STATIC $<TARGET_OBJECTS:@-objects>)
set_target_properties(@ PROPERTIES VERSION 1.0.0 SOVERSION 1)
add_executable(@-tool @/main.c)
target_link_libraries(@-tool @)
install(TARGETS @ @-static EXPORT many
  LIBRARY COMPONENT runtime NAMELINK_COMPONENT dev ARCHIVE COMPONENT dev)
install(TARGETS @-tool COMPONENT runtime)
install(DIRECTORY @/include/ DESTINATION include COMPONENT dev)
";

/// CPack builds no debuginfo RPM here: that requires a long source path, and would only slow it
/// down.
const CPACK_SETTINGS: &str = r#"
install(EXPORT many DESTINATION lib/cmake/many COMPONENT dev)
set(CPACK_PACKAGE_CONTACT "Maintainers <maintainers@example.org>")
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_RUNTIME_DEBUGINFO_PACKAGE ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_RPM_COMPONENT_INSTALL ON)
set(CPACK_RPM_COMPRESSION_TYPE gzip)
include(CPack)
"#;
