//! The compile and link requirements of one form of a library, in terms of installed files.

use camino::{Utf8Path, Utf8PathBuf};
use gantry_config::manifest::make_relative;
use gantry_config::manifest::packaging::Part;
use gantry_config::manifest::targets::Kind;
use gantry_config::settings::keys;
use gantry_diagnostics::diagnostic::Result;
use gantry_diagnostics::origin::Origin;
use gantry_engine::graph::{Anchor, Arg, FileId};
use gantry_plan::configure::package::{
    FileLookup, LibrarySearch, PackageUsage, get_directory, is_system_libdir, resolve_links,
};
use gantry_plan::flags::Machine;
use gantry_plan::plan::{
    Archive, ArchiveInclusion, BuildUnit, BuildUnitId, LinkItem, LinkRequirements, ProductKind,
    Runtimes, SharedLibrary, compute_closure, list_link_items,
};
use gantry_probes::Language;
use gantry_probes::options::{Class, parse_options};
use rustc_hash::FxHashMap;

use super::arguments::fold_link_arguments;
use crate::run_path::RunPathRule;
use crate::select::targets::{
    add_runtime_files, get_header_directory, get_installed_path, is_empty_archive,
};
use crate::sysroot::Sysroots;
use crate::tree::{Content, Entry, FileKind};
use crate::{BuiltProject, Tree};

#[derive(Debug, Default)]
pub struct Interface {
    pub compile: Vec<Item>,
    /// In link order, so the library itself comes first.
    pub link: Vec<Item>,
    /// Shared libraries that are not linked, but that the linker opens to check the linked ones.
    pub indirect_libraries: Vec<Utf8PathBuf>,
    /// If true, the library has no file, and every library in `link` is a dependency.
    pub is_header_only: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Item {
    /// May contain a sysroot.
    Argument(String),
    IncludeDir(Utf8PathBuf),
    PackageIncludeDir(Utf8PathBuf),
    Library(Library),
    /// `items` are the flags that pkg-config prints for the `Requires` entries `requirements`.
    Package {
        requirements: Vec<String>,
        items: Vec<Item>,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Library {
    pub unit: BuildUnitId,
    pub path: Utf8PathBuf,
    /// The `-L` directory and `-l` name that find either form.
    pub search: Option<(Utf8PathBuf, String)>,
    /// Whether the static form is linked with `--whole-archive`.
    pub is_whole: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// As linked by a target that lists the library in `deps`.
    Default,
    /// As linked by a target with `prefer-static`.
    PreferStatic,
    /// As linked with `-static`.
    Static,
}

struct Collector<'a, 't> {
    built_project: BuiltProject<'a>,
    tree: &'t mut Tree,
    sysroots: &'t Sysroots,
    /// Whether the library has a static form, so that one `.pc` file covers both kinds of link.
    has_archive: bool,
    /// The link arguments of each package.
    package_arguments: FxHashMap<BuildUnitId, Vec<String>>,
    /// The packages whose library another directory of this link would shadow.
    shadowed_packages: Vec<BuildUnitId>,
    interface: Interface,
}

impl Interface {
    /// Also adds to `tree` the required libraries that have no `install` key.
    pub fn collect(
        built_project: BuiltProject,
        id: BuildUnitId,
        form: Form,
        sysroots: &Sysroots,
        tree: &mut Tree,
    ) -> Result<Interface> {
        let (units, validated_settings) =
            (&built_project.plan.units, built_project.inputs.validated_settings);
        let items = list_link_items(units, &[id], form != Form::Default);
        let mut collector = Collector {
            built_project,
            tree,
            sysroots,
            has_archive: units[id.0].outputs.usage.archive.is_some(),
            package_arguments: FxHashMap::default(),
            shadowed_packages: Vec::new(),
            interface: Interface::default(),
        };
        let search_flags = collector.resolve_packages(&items, form)?;
        let mut public_flags = Vec::new();
        for visible_id in
            compute_closure(units, [id].into_iter(), |unit| unit.public_deps.iter().copied())
        {
            collector.add_compile_items(visible_id)?;
            public_flags.extend(
                units[visible_id.0].outputs.usage.flags.iter().map(|flag| flag.value.clone()),
            );
        }
        for &(id, item) in &items {
            match item {
                LinkItem::Archive(archive) => collector.add_archive(id, archive)?,
                LinkItem::Shared(shared) => collector.add_shared(id, shared)?,
                LinkItem::Package(package) => collector.add_package(id, package),
                LinkItem::Requirements(link_requirements) => {
                    collector.add_requirements(id, link_requirements)?
                }
            }
        }
        collector.add_indirect_libraries(&items)?;

        let runtimes = Runtimes::find(validated_settings, &items, &public_flags)?;
        let mut arguments = [search_flags, runtimes.flags].concat();
        if let Some(library) = runtimes.cxx_library {
            arguments.extend([library, "-lm"].map(str::to_owned));
        }
        if items.iter().any(|(_, item)| matches!(item, LinkItem::Archive(_))) {
            arguments.extend(
                validated_settings
                    .settings
                    .get_list(keys::LIBS)
                    .iter()
                    .map(|flag| flag.value.clone()),
            );
        }
        let trailing_items = collector.convert_link_arguments(&arguments);
        let mut interface = collector.interface;
        interface.link.extend(trailing_items);
        interface.is_header_only = matches!(items.first(), Some((_, LinkItem::Archive(_))))
            && units[id.0]
                .outputs
                .products
                .iter()
                .any(|product| is_empty_archive(built_project, product));
        Ok(interface)
    }
}

/// Returns `x` for a target that produces `libx.a` or `libx.so`.
pub fn get_link_name<'a>(built_project: BuiltProject<'a>, unit: &BuildUnit) -> Option<&'a str> {
    let mut names = unit
        .outputs
        .products
        .iter()
        .filter_map(|product| built_project.plan.graph.get_path(product.file).file_name());
    names.rfind(|name| parse_library_name(name).is_some()).and_then(parse_library_name)
}

fn parse_library_name(file_name: &str) -> Option<&str> {
    file_name.strip_suffix(".a").or(file_name.strip_suffix(".so"))?.strip_prefix("lib")
}

fn is_whole_archive(unit: &BuildUnit) -> bool {
    matches!(unit.outputs.usage.archive, Some(Archive { inclusion: ArchiveInclusion::Whole, .. }))
}

impl Collector<'_, '_> {
    /// Returns the flags that search the packages' directories, at link time and at run time.
    fn resolve_packages(
        &mut self,
        items: &[(BuildUnitId, LinkItem)],
        form: Form,
    ) -> Result<Vec<String>> {
        let validated_settings = self.built_project.inputs.validated_settings;
        let lookup = &FileLookup::new(&validated_settings.settings.root);
        let mut packages = Vec::new();
        let mut command_line =
            vec![format!("-L{}", self.built_project.get_directory(keys::LIBDIR))];
        for &(id, item) in items {
            if let LinkItem::Package(package) = item {
                let link =
                    package.get_link(form == Form::Static, &validated_settings.prober, lookup)?;
                command_line.extend_from_slice(&link.arguments);
                packages.push((id, link));
            }
        }
        let context = &validated_settings.get_driver(Machine::Host, Language::C)?.context;
        let search = LibrarySearch::new(context, &validated_settings.settings.environment);
        let links: Vec<_> = packages.iter().map(|(_, link)| link).collect();
        let resolved_links = resolve_links(&links, &command_line, &search, lookup)?;
        let user_directories = links.iter().flat_map(|link| link.list_user_directories());
        let mut flags: Vec<_> =
            user_directories.map(|directory| format!("-L{directory}")).collect();
        flags.dedup();
        for directory in resolved_links
            .run_paths
            .iter()
            .filter(|directory| !self.is_build_local(directory.as_str()))
        {
            flags.extend(["-Xlinker".to_owned(), format!("-rpath={directory}")]);
        }
        for ((id, link), arguments) in packages.iter().zip(resolved_links.arguments) {
            if arguments != link.arguments {
                self.shadowed_packages.push(*id);
            }
            self.package_arguments.insert(*id, arguments);
        }
        Ok(flags)
    }

    /// Whether a `Requires` entry can replace the package's flags. pkg-config must find the package
    /// and its dependencies on its default path, because it prints the flags of `Requires` last.
    fn can_use_requires(&self, id: BuildUnitId) -> bool {
        let (units, config_values) =
            (&self.built_project.plan.units, self.built_project.inputs.config_values);
        compute_closure(units, [id].into_iter(), BuildUnit::list_dependencies).into_iter().all(
            |id| {
                let found_package = config_values.get_package(&units[id.0].name);
                found_package.is_some_and(|found_package| {
                    !found_package.modules.is_empty() && found_package.prefix.is_none()
                }) && !self.shadowed_packages.contains(&id)
            },
        )
    }

    fn wrap_package_items(
        &self,
        id: BuildUnitId,
        package: &PackageUsage,
        items: Vec<Item>,
    ) -> Vec<Item> {
        if self.can_use_requires(id) {
            return vec![Item::Package { requirements: package.requirements.clone(), items }];
        }
        items
    }

    fn add_compile_items(&mut self, id: BuildUnitId) -> Result<()> {
        let (graph, unit) = (&self.built_project.plan.graph, &self.built_project.plan.units[id.0]);
        let usage = &unit.outputs.usage;
        if let [package] = &usage.packages[..] {
            let found_items = self.convert_compile_flags(&package.found_cflags, Some(package));
            let mut items = self.wrap_package_items(id, package, found_items);
            items.extend(self.convert_compile_flags(&package.declared_cflags, Some(package)));
            let directories = package.headers.user_directories.iter();
            let directories =
                directories.filter(|directory| !self.is_build_local(directory.as_str()));
            items.extend(directories.cloned().map(Item::PackageIncludeDir));
            self.interface.compile.extend(items);
            return Ok(());
        }
        let header_dir = unit
            .install
            .as_ref()
            .map(|placement| get_header_directory(self.built_project, unit, placement));
        // CMake rejects a directory that does not exist.
        let exists = |dir: &Utf8PathBuf| {
            self.tree.0.range(dir.clone()..).next().is_some_and(|(path, _)| path.starts_with(dir))
        };
        let header_dir = header_dir.transpose()?.flatten().filter(exists);
        let dirs = usage.include_dirs.iter().chain(&usage.system_include_dirs);
        let external_dirs = dirs.filter(|&&dir| graph.get_anchored_path(dir).0 == Anchor::Absolute);
        for dir in
            header_dir.into_iter().chain(external_dirs.map(|&dir| graph.get_absolute_path(dir)))
        {
            let item = Item::IncludeDir(dir);
            if !self.interface.compile.contains(&item) {
                self.interface.compile.push(item);
            }
        }
        let flags: Vec<_> = usage.flags.iter().map(|flag| flag.value.clone()).collect();
        let items = self.convert_compile_flags(&flags, None);
        self.interface.compile.extend(items);
        Ok(())
    }

    /// Whether `directory` is relative or inside the build directory.
    fn is_build_local(&self, directory: &str) -> bool {
        let build_dir = self.built_project.plan.graph.layout().build_dir();
        !directory.starts_with('/') || Utf8Path::new(directory).starts_with(build_dir)
    }

    fn convert_compile_flags(&self, flags: &[String], package: Option<&PackageUsage>) -> Vec<Item> {
        let mut items = Vec::new();
        for option in parse_options(flags) {
            let value = option.get_value().unwrap_or_default();
            match (option.get_class(), get_directory(&option).zip(package)) {
                (Class::Sysroot, _) => {}
                (Class::IncludeDirectory, _) if self.is_build_local(value) => {}
                (_, Some((directory, package))) => {
                    if package.headers.directories.contains(&directory) {
                        items.push(Item::PackageIncludeDir(directory));
                    }
                }
                (Class::IncludeDirectory | Class::Macro, _) => {
                    items.push(Item::Argument(format!("{}{value}", option.name())));
                }
                _ => items.extend(option.tokens.iter().cloned().map(Item::Argument)),
            }
        }
        items
    }

    fn convert_link_arguments(&self, arguments: &[String]) -> Vec<Item> {
        let build_dir = self.built_project.plan.graph.layout().build_dir();
        let is_exported = |argument: &String| match argument.strip_prefix("-L") {
            Some(directory) => {
                !self.is_build_local(directory)
                    && !is_system_libdir(self.sysroots.strip(directory).as_ref())
            }
            None => !(argument.contains("-rpath") && argument.contains(build_dir.as_str())),
        };
        fold_link_arguments(arguments).into_iter().filter(is_exported).map(Item::Argument).collect()
    }

    fn add_package(&mut self, id: BuildUnitId, package: &PackageUsage) {
        let arguments = &self.package_arguments[&id];
        let declared_count =
            if self.can_use_requires(id) { package.declared_ldflags.len() } else { 0 };
        let (declared_arguments, found_arguments) = arguments.split_at(declared_count);
        let mut items = self.convert_link_arguments(declared_arguments);
        items.extend(self.wrap_package_items(
            id,
            package,
            self.convert_link_arguments(found_arguments),
        ));
        self.interface.link.extend(items);
    }

    fn add_requirements(
        &mut self,
        id: BuildUnitId,
        link_requirements: &LinkRequirements,
    ) -> Result<()> {
        const WHOLE_ARCHIVE_FLAGS: [&str; 2] = ["-Wl,--whole-archive", "-Wl,--no-whole-archive"];
        let mut arguments: Vec<_> =
            link_requirements.flags.iter().map(|flag| flag.value.clone()).collect();
        let mut is_whole = false;
        for library in &link_requirements.libraries {
            match library {
                // Each library gets a separate region, because a project file is an
                // `Item::Library`.
                Arg::Text(text) if WHOLE_ARCHIVE_FLAGS.contains(&&**text) => {
                    is_whole = text == WHOLE_ARCHIVE_FLAGS[0]
                }
                Arg::Text(text) if is_whole && text.starts_with("-l") => {
                    arguments.extend(
                        [WHOLE_ARCHIVE_FLAGS[0], text, WHOLE_ARCHIVE_FLAGS[1]].map(str::to_owned),
                    );
                }
                Arg::Text(text) => arguments.push(text.to_string()),
                Arg::Path(file) => {
                    let items = self.convert_link_arguments(&std::mem::take(&mut arguments));
                    self.interface.link.extend(items);
                    let path = self.install_private_copy(id, *file)?;
                    let library = Library { unit: id, path, search: None, is_whole };
                    self.interface.link.push(Item::Library(library));
                }
                _ => {}
            }
        }
        let items = self.convert_link_arguments(&arguments);
        self.interface.link.extend(items);
        Ok(())
    }

    fn add_archive(&mut self, id: BuildUnitId, archive: &Archive) -> Result<()> {
        let unit = &self.built_project.plan.units[id.0];
        let product =
            unit.outputs.products.iter().find(|product| product.kind == ProductKind::StaticLibrary);
        let mut locations = Vec::new();
        match (product, &unit.install) {
            (Some(product), _) if is_empty_archive(self.built_project, product) => {}
            (Some(product), Some(placement)) => {
                let path =
                    get_installed_path(self.built_project, unit, product, &placement.origin)?;
                let search = path.parent().zip(path.file_name().and_then(parse_library_name));
                let search =
                    search.map(|(directory, name)| (directory.to_owned(), name.to_owned()));
                locations.push((path, search));
            }
            _ => {
                for &file in &archive.files {
                    locations.push((self.install_private_copy(id, file)?, None));
                }
            }
        }
        for (path, search) in locations {
            let library = Library { unit: id, path, search, is_whole: is_whole_archive(unit) };
            self.interface.link.push(Item::Library(library));
        }
        Ok(())
    }

    fn list_installed_files(&self, unit: &BuildUnit, shared: &SharedLibrary) -> Vec<Utf8PathBuf> {
        let directory =
            self.built_project.inputs.get_install_directory(unit, shared.dir.as_str().into());
        let get_installed_file = |&file| {
            Some(
                directory.as_ref()?.join(self.built_project.plan.graph.get_path(file).file_name()?),
            )
        };
        shared.files.iter().filter_map(get_installed_file).collect()
    }

    fn add_shared(&mut self, id: BuildUnitId, shared: &SharedLibrary) -> Result<()> {
        let unit = &self.built_project.plan.units[id.0];
        add_runtime_files(self.built_project, id, self.tree)?;
        for path in self.list_installed_files(unit, shared) {
            let name =
                get_link_name(self.built_project, unit).filter(|_| unit.kind != Some(Kind::Cmake));
            let directory = match name {
                Some(_) if unit.install.is_some() => path.parent().map(Utf8Path::to_owned),
                // `-l` then selects between this link and the private copy of the archive.
                Some(name) if self.has_archive && unit.outputs.usage.archive.is_some() => {
                    let directory = self.built_project.inputs.get_private_libdir();
                    let link_path = directory.join(format!("lib{name}.so"));
                    if link_path != path {
                        let link = Content::Link(make_relative(&directory, &path));
                        self.tree.add_entry(
                            link_path,
                            Entry::new(link, Part::Development, &create_target_origin(unit)),
                        )?;
                    }
                    Some(directory)
                }
                _ => None,
            };
            let search = directory.zip(name.map(str::to_owned));
            let library = Library { unit: id, path, search, is_whole: is_whole_archive(unit) };
            self.interface.link.push(Item::Library(library));
        }
        Ok(())
    }

    /// Run paths do not locate indirect libraries for the linker in a staged or cross installation.
    fn add_indirect_libraries(&mut self, items: &[(BuildUnitId, LinkItem)]) -> Result<()> {
        let units = &self.built_project.plan.units;
        let shared = items.iter().filter(|(_, item)| matches!(item, LinkItem::Shared(_)));
        let linked_units: Vec<_> = shared.map(|(id, _)| *id).collect();
        let is_cross = self.built_project.inputs.validated_settings.is_cross()?;
        let loaded_units = compute_closure(units, linked_units.iter().copied(), |unit| {
            unit.run_paths.project_libraries.iter().map(|path| path.library)
        });
        for id in loaded_units {
            let unit = &units[id.0];
            if let Some(shared) =
                unit.outputs.usage.shared.as_ref().filter(|_| !linked_units.contains(&id))
            {
                // Install it even if this library is its only dependent.
                add_runtime_files(self.built_project, id, self.tree)?;
                let files = self.list_installed_files(unit, shared);
                self.interface.indirect_libraries.extend(files);
            }
            for (_, path) in unit.run_paths.package_libraries.iter().filter(|_| is_cross) {
                let directory = self.sysroots.strip(path.parent().unwrap_or(path).as_str());
                if !self.is_build_local(path.as_str()) && !is_system_libdir(directory.as_ref()) {
                    self.interface.indirect_libraries.push(path.clone());
                }
            }
        }
        Ok(())
    }

    /// Installs a project library that has no `install` key in the private library directory.
    fn install_private_copy(&mut self, id: BuildUnitId, file: FileId) -> Result<Utf8PathBuf> {
        let graph = &self.built_project.plan.graph;
        let source = graph.get_absolute_path(file);
        if graph.get_anchored_path(file).0 == Anchor::Absolute {
            return Ok(source);
        }
        let path = self
            .built_project
            .inputs
            .get_private_libdir()
            .join(source.file_name().unwrap_or_default());
        let copy = Entry::from_file(
            &source,
            Part::Development,
            &create_target_origin(&self.built_project.plan.units[id.0]),
        )?;
        self.tree.add_entry(
            path.clone(),
            Entry { kind: FileKind::Code(RunPathRule::default()), ..copy },
        )?;
        Ok(path)
    }
}

fn create_target_origin(unit: &BuildUnit) -> Origin {
    Origin::Described(format!("target `{}`", unit.name).into())
}
