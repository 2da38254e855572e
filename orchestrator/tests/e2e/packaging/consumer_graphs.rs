//! Over random dependency graphs, a consumer behaves the same when it is built inside the project,
//! through pkg-config and through `find_package`.

use std::fmt::Write;

use super::ShellCommands;
use crate::support::Project;

const PACKAGE_COUNT: usize = 3;
const NODE_COUNT: usize = 10;
const CONSUMER_COUNT: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq)]
enum NodeKind {
    /// An external package, found through pkg-config or under a prefix.
    Package {
        uses_pkg_config: bool,
        is_shared: bool,
    },
    Library {
        kind: &'static str,
        links_whole: bool,
        is_installed: bool,
    },
}

#[derive(Debug)]
struct Node {
    kind: NodeKind,
    /// Indices of preceding nodes.
    public: Vec<usize>,
    private: Vec<usize>,
}

fn generate_graph(rng: &mut fastrand::Rng) -> Vec<Node> {
    let kinds =
        ["static-library", "static-library", "shared-library", "library", "convenience-library"];
    // The objects of a convenience library with two dependents would be linked twice.
    let mut has_dependent = [false; NODE_COUNT];
    let mut is_convenience = [false; NODE_COUNT];
    let generate_node = |index| {
        let kind = if index < PACKAGE_COUNT {
            NodeKind::Package { uses_pkg_config: rng.bool(), is_shared: rng.bool() }
        } else {
            let is_top_level = index >= NODE_COUNT - CONSUMER_COUNT;
            let kind = kinds[rng.usize(..kinds.len() - usize::from(is_top_level))];
            NodeKind::Library {
                kind,
                links_whole: matches!(kind, "static-library" | "library") && rng.bool(),
                is_installed: is_top_level || kind != "convenience-library" && rng.bool(),
            }
        };
        is_convenience[index] =
            matches!(kind, NodeKind::Library { kind: "convenience-library", .. });
        let mut dependencies: Vec<_> = (0..index).filter(|_| rng.u8(..10) < 4).collect();
        dependencies
            .retain(|&dependency| !is_convenience[dependency] || !has_dependent[dependency]);
        dependencies.iter().for_each(|&dependency| has_dependent[dependency] = true);
        let (public, private) =
            dependencies.into_iter().partition(|_| index < PACKAGE_COUNT || rng.bool());
        Node { kind, public, private }
    };
    (0..NODE_COUNT).map(generate_node).collect()
}

/// Formats a C function whose return value depends on every node in `dependencies`.
fn format_function<'a>(
    function: &str,
    value: usize,
    dependencies: impl Iterator<Item = &'a usize>,
) -> String {
    let mut body = format!("int sum = {value};");
    for index in dependencies {
        _ = write!(
            body,
            " int n{index}(void); sum = (sum * 3 + n{index}() + FLAG_{index}) % 9973;"
        );
    }
    format!("int {function}(void) {{ {body} return sum; }}\n")
}

fn format_names(indices: &[usize]) -> String {
    format!("{:?}", indices.iter().map(|index| format!("n{index}")).collect::<Vec<_>>())
}

/// Writes the sources of `node`, builds it if it is a package, and returns its manifest table.
fn write_node(project: &Project, index: usize, node: &Node) -> String {
    let name = format!("n{index}");
    let source = format_function(&name, index, node.public.iter().chain(&node.private));
    let public = format_names(&node.public);
    project.write_file(&format!("{name}.c"), source);
    match node.kind {
        NodeKind::Package { uses_pkg_config, is_shared } => {
            let directory = project.root.join(&name).join("lib");
            let library_command = if is_shared {
                format!("cc -shared {name}.o -Wl,-soname,lib{name}.so -o {directory}/lib{name}.so")
            } else {
                format!("ar rc {directory}/lib{name}.a {name}.o")
            };
            // A prebuilt shared library has no run path to the other packages.
            if is_shared {
                project.write_file(&format!("{name}.c"), format_function(&name, index, [].iter()));
            }
            project.run_shell(&format!(
                "mkdir -p {directory}; cc -fPIC -DFLAG_0=1 -DFLAG_1=1 -c {name}.c; {library_command}"
            ));
            let search_keys = if uses_pkg_config {
                let pc_file =
                    format!("Name: n\nDescription: d\nVersion: 1\nLibs: -L{directory} -l{name}\n");
                project.write_file(&format!("pc/{name}.pc"), pc_file);
                format!("pkg-config = '{name}'\nversion = '>= 1'")
            } else {
                format!("library = '{name}'\nprefixes = '{name}'")
            };
            format!(
                "[packages.{name}]\n{search_keys}\ndefault = 'yes'\ncflags = '-DFLAG_{index}={index}'\npackages = {public}\n"
            )
        }
        NodeKind::Library { kind, links_whole, is_installed } => {
            // This member is unreferenced, so its constructor runs only with whole-archive linking.
            // Its global symbol makes a duplicate copy a link error.
            let member_source = format!(
                "#include <stdio.h>\n__attribute__((constructor, visibility(\"hidden\"))) void start_{name}(void) {{ puts(\"{name}\"); }}"
            );
            project.write_file(&format!("{name}-member.c"), member_source);
            format!(
                "[targets.{name}]\nkind = '{kind}'\nsources = ['{name}.c', '{name}-member.c']\n\
                 public-defines = 'FLAG_{index}={index}'\ndeps = {public}\nprivate-deps = {}\n{}{}",
                format_names(&node.private),
                if links_whole { "link-whole = true\n" } else { "" },
                if is_installed { "install = true\n" } else { "" },
            )
        }
    }
}

/// Whether every node reachable from `roots` can be linked statically.
fn has_static_closure(nodes: &[Node], roots: &[usize]) -> bool {
    roots.iter().map(|&index| &nodes[index]).all(|node| {
        !matches!(
            node.kind,
            NodeKind::Package { is_shared: true, .. }
                | NodeKind::Library { kind: "shared-library", .. }
        ) && has_static_closure(nodes, &node.public)
            && has_static_closure(nodes, &node.private)
    })
}

/// Runs `program` and returns its output lines, sorted because constructor order is unspecified.
fn run_consumer(project: &Project, program: &str) -> Vec<String> {
    let mut lines: Vec<_> = project.run_shell(program).lines().map(str::to_owned).collect();
    lines.sort();
    lines
}

fn check_graph(seed: u64) {
    let mut rng = fastrand::Rng::with_seed(seed);
    let nodes = generate_graph(&mut rng);
    let project = Project::new("");
    let mut manifest: String =
        nodes.iter().enumerate().map(|(index, node)| write_node(&project, index, node)).collect();
    let mut cmake_lists =
        "cmake_minimum_required(VERSION 3.16)\nproject(user C)\nfind_package(demo REQUIRED)\n"
            .to_owned();

    let top_nodes: Vec<_> = (NODE_COUNT - CONSUMER_COUNT..NODE_COUNT).collect();
    let mut consumers: Vec<_> = top_nodes.iter().map(|&index| vec![index]).collect();
    consumers.push(top_nodes);
    for (consumer_index, roots) in consumers.iter().enumerate() {
        let main_source = "#include <stdio.h>\nint main(void) { printf(\"%d\\n\", compute()); }";
        project.write_file(
            &format!("user/c{consumer_index}.c"),
            format_function("compute", 1, roots.iter()) + main_source,
        );
        let has_archive = |&index: &usize| {
            !matches!(nodes[index].kind, NodeKind::Library { kind: "shared-library", .. })
        };
        let mut link_modes = vec![("default", "", "")];
        if roots.iter().all(has_archive) {
            link_modes.push(("preferred", "prefer-static = true", "-static"));
        }
        if roots.len() == 1 && has_static_closure(&nodes, roots) {
            link_modes.push(("static", "link-flags = '-static'", ""));
        }
        for (link_mode, manifest_key, suffix) in link_modes {
            let name = format!("c{consumer_index}-{link_mode}");
            let dependencies = format_names(roots);
            _ = writeln!(
                manifest,
                "[targets.{name}]\nkind = 'executable'\nsources = 'user/c{consumer_index}.c'\ndeps = {dependencies}\n{manifest_key}"
            );
            if link_mode != "static" {
                let targets: String =
                    roots.iter().map(|index| format!(" demo::n{index}{suffix}")).collect();
                _ = writeln!(
                    cmake_lists,
                    "add_executable({name} c{consumer_index}.c)\ntarget_link_libraries({name}{targets})"
                );
            }
        }
    }
    // Odd seeds exercise the branch for CMake before 3.24.
    if seed % 2 == 1 {
        cmake_lists =
            cmake_lists.replace("find_package", "set(CMAKE_VERSION 3.16.0)\nfind_package");
    }
    project.write_manifest(&manifest).write_file("user/CMakeLists.txt", cmake_lists);
    println!("seed {seed}:\n{manifest}");
    project.run_shell(
        "export PKG_CONFIG_PATH=$PWD/pc; gantry build --prefix $PWD/p; gantry install --prefix $PWD/p
        mv build/devel built; cmake -GNinja -Suser -Bout -DCMAKE_PREFIX_PATH=$PWD/p; ninja -Cout",
    );

    for name in project.run_shell("ls built/bin").lines() {
        let expected = run_consumer(&project, &format!("built/bin/{name}"));
        let (consumer, link_mode) = name.split_once('-').unwrap();
        if link_mode != "static" {
            assert_eq!(
                run_consumer(&project, &format!("out/{name}")),
                expected,
                "{name} through CMake"
            );
        }
        if link_mode != "preferred" {
            let roots = &consumers[consumer[1..].parse::<usize>().unwrap()];
            let modules: String = roots.iter().map(|index| format!(" n{index}")).collect();
            let (option, flag) = if link_mode == "static" {
                ("--static", "-static")
            } else {
                ("", "-Wl,-rpath,$PWD/p/lib")
            };
            let query = format!(
                "PKG_CONFIG_PATH=pc:p/lib/pkgconfig pkg-config --cflags --libs {option}{modules}"
            );
            let program = format!("cc user/{consumer}.c {flag} $({query}); ./a.out");
            assert_eq!(run_consumer(&project, &program), expected, "{name} through pkg-config");
        }
    }
}

#[test]
fn consumers_produce_same_output_over_random_graphs() {
    let case_count = std::env::var("GANTRY_TEST_CASES").map_or(6, |count| count.parse().unwrap());
    let failed_seeds: Vec<u64> = (0..case_count)
        .filter(|&seed| std::panic::catch_unwind(|| check_graph(seed)).is_err())
        .collect();
    assert!(failed_seeds.is_empty(), "failed seeds: {failed_seeds:?}");
}
