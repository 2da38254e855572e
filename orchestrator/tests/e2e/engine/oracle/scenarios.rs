//! Seeded projects whose tools read files that are not listed in the manifest or in a depfile.

use std::collections::BTreeMap;

use fastrand::Rng;

use crate::support::{CLANG, CLANGXX, Project};

/// Replaced by a number when a template is written.
const PLACEHOLDER: &str = "@N@";

/// The directories that each tool searches, in order.
const SEARCH_DIRECTORIES: [&str; 2] = ["early", "late"];

pub struct Scenario {
    pub project: Project,
    pub rng: Rng,
    pub arguments: Vec<String>,
    pub search_path: String,
    /// Valid content for each file that affects the build output, by file name.
    pub templates: BTreeMap<&'static str, String>,
}

impl Scenario {
    fn new(seed: u64) -> Scenario {
        let (project, search_path) = (Project::new(""), "/usr/bin:/bin".to_owned());
        let rng = Rng::with_seed(seed);
        Scenario { project, rng, arguments: Vec::new(), search_path, templates: BTreeMap::new() }
    }

    /// Writes the template for the name of `path` with `number`. Returns false if there is none.
    pub fn write_template(&self, path: &str, number: u32) -> bool {
        let Some(template) = self.templates.get(path.rsplit('/').next().unwrap()) else {
            return false;
        };
        let text = template.replace(PLACEHOLDER, &number.to_string());
        match text.strip_prefix("#!/bin/sh\n") {
            Some(body) => self.project.write_script(path, body),
            None => self.project.write_file(path, text),
        };
        true
    }

    fn add_file(&mut self, path: &'static str, template: &str) {
        self.templates.insert(path.rsplit('/').next().unwrap(), template.to_owned());
        let number = self.rng.u32(100..500);
        self.write_template(path, number);
    }

    /// Adds a file to one of the [`SEARCH_DIRECTORIES`].
    fn add_searched_file(&mut self, name: &'static str, template: &str) {
        self.templates.insert(name, template.to_owned());
        let directory = SEARCH_DIRECTORIES[self.rng.usize(..4).min(1)];
        let number = self.rng.u32(100..500);
        self.write_template(&format!("{directory}/{name}"), number);
    }

    /// Registers a file that a tool reads only if it exists, and creates it at random.
    fn add_optional_file(&mut self, path: &'static str, template: &str) {
        self.add_file(path, template);
        if self.rng.u8(..4) > 0 {
            self.project.remove_path(path);
        }
    }

    /// Adds `read.sh`, which accesses files by existence test, symlink, glob and `PATH` lookup.
    fn add_reader_script(&mut self) {
        self.search_path = format!("{0}/early:{0}/late:{1}", self.project.root, self.search_path);
        self.add_searched_file("tool", "#!/bin/sh\necho @N@");
        self.add_optional_file("local/options.sh", "OPTION=@N@\n");
        self.add_file("parts/part.txt", "@N@\n");
        self.add_file("data/target.txt", "@N@\n");
        self.project.create_symlink("data/link", "target.txt").write_file(
            "read.sh",
            "if [ -e local/options.sh ]; then . local/options.sh; fi\n\
            linked=$(cd data && read value < link && echo $value)\n\
            for part in parts/*; do read value < $part; parts=$parts$value; done\n\
            echo $OPTION$linked$parts$(tool)\n",
        );
    }

    fn choose_c_compiler(&mut self) -> &'static str {
        if self.rng.u8(..4) == 0 { CLANG } else { "gcc" }
    }
}

pub fn create_command_target(seed: u64) -> Scenario {
    let mut scenario = Scenario::new(seed);
    scenario.add_reader_script();
    let cache_key = if scenario.rng.u8(..4) > 0 { "cache = true" } else { "" };
    scenario.project.write_manifest(&format!(
        "[targets.out]\nkind = 'command'\ncommand = ['sh', 'read.sh']\nstdout = 'out'\n{cache_key}"
    ));
    scenario
}

pub fn create_command_probe(seed: u64) -> Scenario {
    let mut scenario = Scenario::new(seed);
    scenario.add_reader_script();
    scenario.project.write_file("answer.in", "@answer@\n").write_manifest(
        "[[probes]]\nname = 'answer'\ncommand = ['sh', 'read.sh']\n\
        [files.'gen/answer']\ntemplate = 'answer.in'\n",
    );
    scenario
}

pub fn create_compiler_wrapper(seed: u64) -> Scenario {
    let mut scenario = Scenario::new(seed);
    scenario.add_searched_file("wrapper.conf", "CONFIGURED=@N@\n");
    scenario.add_optional_file("link.conf", "LINK_FLAG=-Wl,--defsym=linked=@N@\n");
    let (root, compiler) = (scenario.project.root.clone(), scenario.choose_c_compiler());
    let wrapper = format!(
        "for directory in early late; do\n\
        file={root}/$directory/wrapper.conf; if [ -f $file ]; then . $file; break; fi\ndone\n\
        case \" $* \" in *main.c.o*) if [ -f link.conf ]; then . ./link.conf; fi ;; esac\n\
        exec {compiler} -DCONFIGURED=$CONFIGURED $LINK_FLAG \"$@\""
    );
    scenario.project.write_script("wrapper", &wrapper);
    scenario.add_file("main.c", "int main(void) { return CONFIGURED * @N@ + PROBED; }\n");
    scenario.project.write_manifest(
        "[[probes]]\nname = 'PROBED'\ninteger = 'CONFIGURED'\n\
        [targets.app]\nkind = 'executable'\nsources = ['main.c']\ndefines = ['PROBED=${PROBED}']\n",
    );
    scenario.arguments.push(format!("CC={root}/wrapper"));
    scenario
}

/// The inputs are outside the CMake source directory, because all files in it are declared inputs.
pub fn create_cmake_target(seed: u64) -> Scenario {
    let mut scenario = Scenario::new(seed);
    scenario.add_searched_file("found.txt", "@N@");
    scenario.add_optional_file("options.cmake", "set(option @N@)\n");
    scenario.add_file("copied.txt", "@N@");
    let mut script = "cmake_minimum_required(VERSION 3.16)\nproject(part NONE)\n\
        set(top ${CMAKE_SOURCE_DIR}/..)\ninclude(${top}/options.cmake OPTIONAL)\n\
        find_file(found found.txt PATHS ${top}/early ${top}/late NO_DEFAULT_PATH)\n\
        file(READ ${found} value)\nfile(WRITE ${CMAKE_BINARY_DIR}/values \"${option} ${value}\")\n\
        add_custom_command(OUTPUT copy COMMAND cp ${top}/copied.txt copy)\n\
        add_custom_target(copying ALL DEPENDS copy)\n\
        install(FILES ${CMAKE_BINARY_DIR}/values ${CMAKE_BINARY_DIR}/copy DESTINATION share)\n"
        .to_owned();
    // Enabling C adds seconds to each CMake run, so the default seed skips it.
    if seed % 2 == 1 {
        scenario.add_searched_file("value.h", "int value = @N@;\n");
        scenario.project.write_file("part/part.c", "#include <value.h>\n");
        script += "enable_language(C)\nadd_library(part part.c)\ninstall(TARGETS part)\n\
            target_include_directories(part PRIVATE ../early ../late)\n";
    }
    scenario.project.write_file("part/CMakeLists.txt", script);
    scenario.project.write_manifest("[targets.part]\nkind = 'cmake'\nsource = 'part'\n");
    scenario
}

pub fn create_assembly(seed: u64) -> Scenario {
    let mut scenario = Scenario::new(seed);
    scenario.add_searched_file("table.inc", ".long @N@\n");
    scenario.add_searched_file("blob.bin", "@N@");
    scenario.add_file("data/inline.bin", "@N@");
    // The included file names are computed, so no source contains them literally.
    let assembly = ".data\n.macro embed stem\n.incbin \"\\stem\\().bin\"\n.endm\nembed blob\n\
        .irp stem, table\n.include \"\\stem\\().inc\"\n.endr\n";
    let source = if scenario.rng.bool() { "data.s" } else { "data.S" };
    scenario.project.write_file(source, assembly);
    scenario.project.write_file("inline.c", r#"__asm__(".inc" "bin \"data/in" "line.bin\"");"#);
    scenario.project.write_manifest(&format!(
        "[targets.data]\nkind = 'static-library'\nsources = ['{source}', 'inline.c']\n\
        asm-flags = ['-Iearly', '-Ilate']\n"
    ));
    let compiler = scenario.choose_c_compiler();
    scenario.arguments.push(format!("CC={compiler}"));
    scenario
}

/// A bitcode target, and a host source with a header that only its HIP device pass reads.
pub fn create_device_code(seed: u64) -> Scenario {
    let mut scenario = Scenario::new(seed);
    scenario.add_searched_file("device.h", "__attribute__((device)) int tag = @N@;\n");
    scenario.add_optional_file("tuning.h", "int tuning = @N@;\n");
    let offload_source = "#ifdef __HIP_DEVICE_COMPILE__\n#include <device.h>\n#endif\n";
    let bitcode = "#define QUOTE(x) #x\n#define HEADER(stem) QUOTE(stem.h)\n\
        #if __has_include(HEADER(tuning))\n#include HEADER(tuning)\n#endif\nint base;\n";
    scenario.project.write_file("offloaded.cpp", offload_source).write_file("kernel.c", bitcode).write_manifest(
        "[targets.offloaded]\nkind = 'static-library'\nsources = ['offloaded.cpp']\n\
        cxx-flags = ['-xhip', '--offload-arch=gfx90a', '-nogpulib', '-nogpuinc', '-fgpu-rdc', \
        '-cuid=fixed', '-Iearly', '-Ilate']\n\
        [targets.kernel]\nkind = 'bitcode'\nsources = ['kernel.c']\ntriples = ['amdgcn-amd-amdhsa']\n",
    );
    scenario.arguments.extend([format!("CC={CLANG}"), format!("CXX={CLANGXX}")]);
    scenario
}
