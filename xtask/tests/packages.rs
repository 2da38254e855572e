//! The licences, the built-in profiles and most build scripts are symlinks out of the crate
//! directories, so packaging can omit them.

use std::process::Command;

use camino::Utf8Path;

/// The directories that each package embeds or documents, relative to the repository.
const DATA_DIRECTORIES: [(&str, &str); 3] = [
    ("gantry-build", "orchestrator/generated"),
    ("gantry-config", "profiles"),
    ("gantry-probes", "probes/examples"),
];

fn run_cargo(arguments: &[&str]) -> String {
    let output = Command::new(env!("CARGO")).args(arguments).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn each_published_crate_contains_its_licences_build_script_and_embedded_files() {
    let repository = Utf8Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let metadata = run_cargo(&["metadata", "--no-deps", "--format-version=1"]);
    let metadata: serde_json::Value = serde_json::from_str(&metadata).unwrap();
    let packages = metadata["packages"].as_array().unwrap();
    // `publish = false` appears as an empty list of registries.
    let published_packages: Vec<_> =
        packages.iter().filter(|package| package["publish"].is_null()).collect();
    for (name, _) in DATA_DIRECTORIES {
        assert!(
            published_packages.iter().any(|package| package["name"] == name),
            "`{name}` is missing"
        );
    }

    for package in published_packages {
        let name = package["name"].as_str().unwrap();
        let package_directory =
            Utf8Path::new(package["manifest_path"].as_str().unwrap()).parent().unwrap();
        let mut required_files = vec!["LICENSE-APACHE".to_owned(), "LICENSE-MIT".to_owned()];
        if package_directory.join("build.rs").symlink_metadata().is_ok() {
            required_files.push("build.rs".to_owned());
        }
        for (_, directory) in DATA_DIRECTORIES.iter().filter(|(owner, _)| *owner == name) {
            let directory = repository.join(directory);
            let files = directory.read_dir_utf8().unwrap().map(Result::unwrap);
            let directory_name = directory.file_name().unwrap();
            required_files
                .extend(files.map(|file| format!("{directory_name}/{}", file.file_name())));
        }

        let packaged_files = run_cargo(&["package", "--list", "--allow-dirty", "--package", name]);
        required_files.retain(|file| {
            !package_directory.join(file).is_file()
                || packaged_files.lines().all(|line| line != file)
        });
        assert!(required_files.is_empty(), "`{name}` would not contain {required_files:?}");
    }
}
