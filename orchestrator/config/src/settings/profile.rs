//! Profiles: named sets of settings, with inheritance, requirements and exclusions.

use std::collections::BTreeSet;

use camino::Utf8Path;
use gantry_base::fs::is_present;
use gantry_diagnostics::diagnostic::{Diagnostic, Error, Result};
use gantry_diagnostics::origin::{Located, Origin};

use super::definition::read_settings_file;
use crate::manifest::{Node, Requirement, parse_toml, read_toml};
use crate::table;

/// The default profile, which is also prepended to any selection that has no build type.
pub const DEFAULT_PROFILE: &str = "devel";
const BUILD_TYPE: &str = "build-type";
const MAX_INHERITANCE_DEPTH: usize = 64;

macro_rules! embed_profiles {
    ($($name:literal)*) => {
        &[$(($name, include_str!(concat!("../../profiles/", $name, ".toml")))),*]
    };
}

const BUILT_IN_PROFILES: &[(&str, &str)] = embed_profiles!(
    "asan" "coverage" "devel" "gpu-amd" "gpu-nvidia" "lto" "og-debug" "release" "tsan" "ubsan"
);

table! {
    pub struct ProfileFile {
        /// Shown by `gantry profiles`.
        pub description: Option<String>,
        /// Base profiles, whose settings this one overrides.
        pub extends: Vec<Located<String>>,
        /// Two profiles of one group exclude each other, unless one extends the other.
        pub group: Option<Located<String>>,
        /// Profiles that cannot be selected with it.
        pub excludes: Vec<Located<String>>,
        /// Settings, and the project's options and packages.
        pub settings: Option<Node>,
        /// Conditions that must be true after all overrides.
        pub require: Vec<Requirement>,
        pub rules: Vec<Node>,
    }
}

#[derive(Clone, Debug)]
pub struct Profile {
    /// Its origin is the argument or the `extends` item that selected the profile.
    pub name: Located<String>,
    pub is_built_in: bool,
    pub document: ProfileFile,
    /// The names of all profiles that it extends, transitively.
    ancestors: BTreeSet<String>,
}

/// The sorted names of the built-in profiles and the project's profiles.
pub fn list_available_profiles(root: &Utf8Path) -> BTreeSet<String> {
    let files = root.join("profiles").read_dir_utf8().into_iter().flatten().flatten();
    let project_names =
        files.filter_map(|file| Some(file.file_name().strip_suffix(".toml")?.to_owned()));
    let built_in = BUILT_IN_PROFILES.iter().map(|&(name, _)| name.to_owned());
    project_names.filter(|name| is_valid_name(name)).chain(built_in).collect()
}

/// A profile name becomes part of the build directory's name.
fn is_valid_name(name: &str) -> bool {
    !name.is_empty() && !name.starts_with('.') && !name.contains(['/', '+', ','])
}

impl Profile {
    /// Loads the project's profile `name`, falling back to the built-in one.
    pub fn load(root: &Utf8Path, name: Located<String>) -> Result<Profile> {
        let file = format!("profiles/{}.toml", name.value);
        let path = root.join(&file);
        if is_valid_name(&name) && is_present(&path) {
            return Profile::from_tree(name, false, &read_toml(&path, &file)?);
        }
        Profile::load_built_in(root, name)
    }

    fn load_built_in(root: &Utf8Path, name: Located<String>) -> Result<Profile> {
        let Some((_, text)) =
            BUILT_IN_PROFILES.iter().find(|(built_in, _)| *built_in == name.value)
        else {
            return Err(create_unknown_profile_error(root, &name).into());
        };
        let tree = parse_toml(text, &format!("built-in profiles/{}.toml", name.value))?;
        Profile::from_tree(name, true, &tree)
    }

    fn from_tree(name: Located<String>, is_built_in: bool, tree: &Node) -> Result<Profile> {
        let document = read_settings_file(tree)?;
        Ok(Profile { name, is_built_in, document, ancestors: BTreeSet::new() })
    }

    fn shadows_built_in(&self) -> bool {
        !self.is_built_in && BUILT_IN_PROFILES.iter().any(|(name, _)| *name == self.name.value)
    }

    fn is_same_profile(&self, other: &Profile) -> bool {
        self.name.value == other.name.value && self.is_built_in == other.is_built_in
    }

    pub fn get_group(&self) -> Option<&str> {
        self.document.group.as_ref().map(|group| group.as_str())
    }
}

fn create_unknown_profile_error(root: &Utf8Path, name: &Located<String>) -> Diagnostic {
    Diagnostic::error(format!("there is no profile `{}`", name.value))
        .with_origin(&name.origin)
        .hint("`gantry profiles` lists them")
        .suggest_closest(name, list_available_profiles(root))
}

/// The profiles in `names` and their ancestors, deduplicated and in increasing precedence.
pub fn select_profiles(root: &Utf8Path, names: &[Located<String>]) -> Result<Vec<Profile>> {
    let load_with_ancestors = |names: &[Located<String>]| -> Result<Vec<Profile>> {
        let mut selected_profiles = vec![];
        for name in names {
            add_with_ancestors(
                root,
                Profile::load(root, name.clone())?,
                &mut selected_profiles,
                &mut vec![],
            )?;
        }
        Ok(selected_profiles)
    };
    let mut selected_profiles = load_with_ancestors(names)?;
    if !selected_profiles.iter().any(|profile| profile.get_group() == Some(BUILD_TYPE)) {
        let default = Located::new(DEFAULT_PROFILE.to_owned(), Origin::Default);
        selected_profiles = load_with_ancestors(&[&[default], names].concat())?;
    }
    Error::reject_all(find_exclusion_errors(root, &selected_profiles))?;
    Ok(selected_profiles)
}

/// Appends `profile` to `selected` after its ancestors, and returns the names of the ancestors.
fn add_with_ancestors(
    root: &Utf8Path,
    mut profile: Profile,
    selected: &mut Vec<Profile>,
    stack: &mut Vec<Profile>,
) -> Result<BTreeSet<String>> {
    if let Some(existing) = selected.iter().find(|existing| existing.is_same_profile(&profile)) {
        return Ok(existing.ancestors.clone());
    }
    if let Some(start) = stack.iter().position(|outer| outer.is_same_profile(&profile)) {
        let cycle = stack[start + 1..].iter().chain([&profile]);
        let path: Vec<_> = [&profile]
            .into_iter()
            .chain(cycle.clone())
            .map(|member| member.name.as_str())
            .collect();
        let error = Diagnostic::error(format!("profiles form a cycle: {}", path.join(" -> ")));
        let add_label = |error: Diagnostic, Profile { name, .. }: &Profile| {
            error.label(&name.origin, format!("extends `{}`", name.value))
        };
        return Err(cycle.fold(error, add_label).into());
    }
    if stack.len() > MAX_INHERITANCE_DEPTH {
        let message = format!("profiles extend each other more than {MAX_INHERITANCE_DEPTH} deep");
        return Err(Diagnostic::error(message).with_origin(&profile.name.origin).into());
    }
    stack.push(profile.clone());
    for name in &profile.document.extends {
        let parent = if name.value == profile.name.value && profile.shadows_built_in() {
            Profile::load_built_in(root, name.clone())?
        } else {
            Profile::load(root, name.clone())?
        };
        profile.ancestors.extend(add_with_ancestors(root, parent, selected, stack)?);
        profile.ancestors.insert(name.value.clone());
    }
    stack.pop();
    let ancestors = profile.ancestors.clone();
    selected.push(profile);
    Ok(ancestors)
}

fn find_exclusion_errors(root: &Utf8Path, selected: &[Profile]) -> Vec<Diagnostic> {
    let create_conflict_error = |first: &Profile, second: &Profile| {
        let (first_name, second_name) = (&first.name, &second.name);
        Diagnostic::error(format!(
            "profiles `{}` and `{}` exclude each other",
            first_name.value, second_name.value
        ))
        .label(&first_name.origin, format!("selects `{}`", first_name.value))
        .label(&second_name.origin, format!("selects `{}`", second_name.value))
        .hint("choose one; each uses a separate build directory")
    };
    let mut diagnostics = vec![];
    let available_names = std::cell::LazyCell::new(|| list_available_profiles(root));
    for (index, profile) in selected.iter().enumerate() {
        for name in &profile.document.excludes {
            match selected.iter().find(|other| other.name.value == name.value) {
                Some(other) => diagnostics.push(
                    create_conflict_error(profile, other)
                        .label(&name.origin, "declares the exclusion"),
                ),
                None if available_names.contains(&name.value) => {}
                None => diagnostics.push(create_unknown_profile_error(root, name)),
            }
        }
        let Some(group) = &profile.document.group else { continue };
        let is_conflicting = |previous_profile: &&Profile| {
            previous_profile.get_group() == profile.get_group()
                && !profile.ancestors.contains(&previous_profile.name.value)
        };
        if let Some(conflicting_profile) = selected[..index].iter().find(is_conflicting) {
            let reason = format!("both are in the group `{}`", group.value);
            diagnostics.push(
                create_conflict_error(conflicting_profile, profile).label(&group.origin, reason),
            );
        }
    }
    diagnostics
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_profile_file_is_embedded_and_selectable() {
        let missing_root = Utf8Path::new("/nonexistent");
        assert_eq!(
            list_available_profiles(env!("CARGO_MANIFEST_DIR").into()),
            list_available_profiles(missing_root)
        );
        for (name, _) in BUILT_IN_PROFILES {
            let selected_profiles =
                select_profiles(missing_root, &[Located::new(name.to_string(), Origin::Default)]);
            assert_eq!(selected_profiles.unwrap()[0].get_group(), Some(BUILD_TYPE));
        }
    }
}
