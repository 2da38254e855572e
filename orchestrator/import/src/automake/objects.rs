//! Object files that a makefile links directly, as through `$(LIBOBJS)` and `$(foo_OBJECTS)`.

use std::rc::Rc;

use indexmap::IndexMap;

use super::importer::Importer;
use super::makefile::Makefile;
use super::model::{Primary, Product};
use super::paths;
use crate::analysis::{BUILD_DIR, GuardedArguments};

impl Importer<'_> {
    /// Returns the makefile whose rules build `object`.
    fn find_object_owner(&self, referrer: &Rc<Makefile>, object: &str) -> Rc<Makefile> {
        let Some(path) = paths::get_build_path(referrer, object) else { return referrer.clone() };
        let ancestors = self.makefiles.iter().filter(|makefile| path.starts_with(&makefile.dir));
        let nearest_makefile = ancestors.max_by_key(|makefile| makefile.dir.as_str().len());
        nearest_makefile
            .filter(|makefile| self.diagram().implies(referrer.condition, makefile.condition))
            .unwrap_or(referrer)
            .clone()
    }

    /// Removes and returns the linked objects that are compiled with the same flags as `product`'s
    /// sources.
    pub fn take_inline_objects(&self, product: &mut Product) -> GuardedArguments {
        let (makefile, has_per_target_flags) =
            (product.makefile.clone(), product.has_per_target_flags());
        let has_same_flags = |(_, object): &mut (_, String)| {
            !has_per_target_flags && self.find_object_owner(&makefile, object).dir == makefile.dir
        };
        product.link.objects.extract_if(.., has_same_flags).collect()
    }

    /// Moves the remaining linked objects to whole-archive libraries that use the flags of their
    /// directory.
    pub fn create_object_libraries(&mut self, makefile: &Rc<Makefile>) {
        for dependent in self.get_products(makefile) {
            let mut objects_by_directory = IndexMap::<_, (Rc<Makefile>, GuardedArguments)>::new();
            for (guard, object) in &dependent.link.objects {
                let owner = self.find_object_owner(makefile, object);
                let path = paths::get_build_path(makefile, object);
                let token = path.map_or(object.clone(), |path| paths::join_root(BUILD_DIR, &path));
                let entry = objects_by_directory
                    .entry(owner.dir.clone())
                    .or_insert((owner, GuardedArguments::new()));
                entry.1.push((*guard, token));
            }
            for (owner, objects) in objects_by_directory.into_values() {
                let condition = self.diagram().or_all(objects.iter().map(|(guard, _)| *guard));
                let name = self.reserve_target_name(&[&format!("{}-objects", dependent.name)]);
                let mut library = Product {
                    path: owner.dir.join(format!("lib{name}.a")),
                    makefile: owner,
                    primary: if dependent.is_program() {
                        Primary::Libraries
                    } else {
                        Primary::LibtoolLibraries
                    },
                    name: name.clone(),
                    extra_guard: self.diagram().and(
                        self.diagram().and(condition, makefile.condition),
                        self.get_product_guard(&dependent),
                    ),
                    is_object_library: true,
                    ..Product::default()
                };
                for (guard, object) in objects {
                    self.add_source(&mut library, guard, &object);
                }
                self.add_dependency(&dependent.name, &name);
                self.products[&dependent.path].link.deps.insert(0, (condition, name));
                self.products.insert(library.path.clone(), library);
            }
        }
    }
}
