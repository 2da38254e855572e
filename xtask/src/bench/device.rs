//! Builds an OpenCL library structured like libclc, for two triples and four variants. Compares
//! Gantry with CMake + Ninja.

use std::fs;

use camino::Utf8Path;

use super::harness::{
    self, Harness, capture_stdout, print_comparison, remove_directory, write_file,
};
use crate::Result;

const TRIPLES: [&str; 2] = ["nvptx64-nvidia-cuda", "amdgcn-amd-amdhsa"];
const TYPES: [&str; 8] = ["char", "uchar", "int", "uint", "long", "ulong", "half", "float"];
const WIDTHS: [&str; 6] = ["", "2", "3", "4", "8", "16"];

#[derive(clap::Args)]
pub struct Options {
    /// The number of sources. Each defines 48 overloads, and the common header declares them all
    #[arg(long, default_value_t = Options::default().files)]
    files: usize,
}

impl Default for Options {
    fn default() -> Options {
        Options { files: 200 }
    }
}

const MANIFEST: &str = r#"[project]
name = "bench"
version = "1"

[settings]
llvm = "22"

[targets.libspirv]
kind = "bitcode"
sources = ["src/*.cl"]
include-dirs = ["include"]
opencl-flags = ["-cl-no-stdinc"]
remangle = true
"#;

/// The rules of libclc's build, with the flags that Gantry uses. They call Gantry's remangler,
/// which is faster than libclc's.
const CMAKE_LISTS: &str = r#"cmake_minimum_required(VERSION 3.20)
project(bench NONE)
file(GLOB sources RELATIVE ${CMAKE_SOURCE_DIR} src/*.cl)
set(clang_nvptx64-nvidia-cuda -Xclang -target-feature -Xclang +ptx63 -mllvm -nvvm-reflect-enable=false)
set(opt_nvptx64-nvidia-cuda -nvvm-reflect-enable=false)
foreach(triple nvptx64-nvidia-cuda amdgcn-amd-amdhsa)
  set(modules)
  file(MAKE_DIRECTORY ${CMAKE_BINARY_DIR}/${triple}/src ${CMAKE_BINARY_DIR}/device)
  foreach(source ${sources})
    set(module ${CMAKE_BINARY_DIR}/${triple}/${source}.bc)
    add_custom_command(OUTPUT ${module} DEPENDS ${source} DEPFILE ${module}.d
      COMMAND clang-22 --target=${triple} -nogpulib -nostdlibinc -cl-no-stdinc -O2
        -Xclang -cl-ext=+cl_khr_fp16 ${clang_${triple}} -I${CMAKE_SOURCE_DIR}/include
        -MD -MF ${module}.d -emit-llvm -c ${CMAKE_SOURCE_DIR}/${source} -o ${module})
    list(APPEND modules ${module})
  endforeach()
  set(library device/libspirv-${triple}.bc)
  add_custom_command(OUTPUT ${triple}.bc DEPENDS ${modules}
    COMMAND llvm-link-22 ${modules} -o ${triple}.bc)
  add_custom_command(OUTPUT ${library} DEPENDS ${CMAKE_BINARY_DIR}/${triple}.bc
    COMMAND opt-22 ${opt_${triple}} "-passes=default<O2>" ${triple}.bc -o ${library} VERBATIM)
  foreach(variant l64-signed_char l64-unsigned_char l32-signed_char l32-unsigned_char)
    set(remangled device/remangled-${variant}.libspirv-${triple}.bc)
    add_custom_command(OUTPUT ${remangled} DEPENDS ${CMAKE_BINARY_DIR}/${library}
      COMMAND ${GANTRY} remangle ${library} --variant ${variant} -o ${remangled})
    list(APPEND results ${remangled})
  endforeach()
endforeach()
add_custom_target(libspirv ALL DEPENDS ${results})
"#;

pub fn run_suite(harness: &Harness, options: &Options) -> Result {
    let dir = harness.create_directory("device")?;
    generate_project(&dir, options.files)?;
    let (cmake_version, ninja_version) =
        (harness.get_version("cmake")?, harness.get_version("ninja")?);
    println!(
        "{} OpenCL files, 2 triples, 4 variants ({cmake_version}, Ninja {ninja_version})",
        options.files
    );
    let mut gantry = harness.create_command(&dir, &["gantry", "build", "-B", "gantry-build"]);
    let remangler_flag = format!("-DGANTRY={}", harness.gantry);
    let mut cmake = harness
        .create_command(&dir, &["cmake", "-G", "Ninja", "-B", "cmake-build", &remangler_flag]);
    let mut ninja = harness.create_command(&dir, &["ninja", "-C", "cmake-build"]);

    let gantry_time = harness.measure_median(&mut gantry, || {
        remove_directory(&dir.join("gantry-build")).and(remove_directory(&harness.get_cache_dir()?))
    })?;
    let baseline_time = harness::time_command(&mut cmake)? + harness::time_command(&mut ninja)?;
    compare_outputs(&dir)?;
    print_comparison("clean build", gantry_time, &[("CMake + Ninja", baseline_time)]);

    if !capture_stdout(&mut ninja)?.contains("no work to do") {
        return Err("Ninja ran a step although no input changed".into());
    }
    let gantry_time = harness.measure_median(&mut gantry, || Ok(()))?;
    print_comparison(
        "no-op",
        gantry_time,
        &[("Ninja", harness.measure_median(&mut ninja, || Ok(()))?)],
    );

    let mut edit_count = options.files;
    let mut edit_source = || {
        edit_count += 1;
        write_file(&dir.join("src/op0.cl"), generate_source(0, edit_count))
    };
    let gantry_time = harness.measure_median(&mut gantry, &mut edit_source)?;
    print_comparison(
        "one file edited",
        gantry_time,
        &[("Ninja", harness.measure_median(&mut ninja, &mut edit_source)?)],
    );
    capture_stdout(&mut gantry)?;
    compare_outputs(&dir)
}

/// The timings are valid only if both builds produce the same bytes.
fn compare_outputs(dir: &Utf8Path) -> Result {
    for triple in TRIPLES {
        let name = format!("device/remangled-l32-unsigned_char.libspirv-{triple}.bc");
        if fs::read(dir.join("gantry-build").join(&name))?
            != fs::read(dir.join("cmake-build").join(&name))?
        {
            return Err(format!("Gantry and CMake produced different files for {name}").into());
        }
    }
    Ok(())
}

fn list_overloads() -> impl Iterator<Item = (&'static str, &'static str)> {
    TYPES.into_iter().flat_map(|scalar| WIDTHS.map(|width| (scalar, width)))
}

fn format_signature(index: usize, (scalar, width): (&str, &str)) -> String {
    let type_name = format!("{scalar}{width}");
    format!(
        "__attribute__((overloadable)) {type_name} __spirv_op{index}({type_name} x, {type_name} y)"
    )
}

fn generate_source(index: usize, constant: usize) -> String {
    let constant = constant % 97 + 2;
    let format_definition = |overload: (&str, &str)| {
        let body = format!("return x > y ? x * y : x * ({}){constant} + y;", overload.0);
        format!("{} {{ {body} }}\n", format_signature(index, overload))
    };
    format!("#include <clc.h>\n{}", list_overloads().map(format_definition).collect::<String>())
}

fn generate_project(dir: &Utf8Path, file_count: usize) -> Result {
    let mut header = String::from("#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n");
    for scalar in ["char", "int", "long"] {
        header += &format!("typedef unsigned {scalar} u{scalar};\n");
    }
    for (type_name, width) in list_overloads().filter(|(_, width)| !width.is_empty()) {
        header += &format!(
            "typedef {type_name} {type_name}{width} __attribute__((ext_vector_type({width})));\n"
        );
    }
    for index in 0..file_count {
        header.extend(list_overloads().map(|overload| format_signature(index, overload) + ";\n"));
        write_file(&dir.join(format!("src/op{index}.cl")), generate_source(index, index))?;
    }
    write_file(&dir.join("include/clc.h"), header)?;
    write_file(&dir.join("CMakeLists.txt"), CMAKE_LISTS)?;
    write_file(&dir.join("Gantry.toml"), MANIFEST)
}
