//! Orders a search path so that each file that a probe found is the first of its name.

use camino::{Utf8Path, Utf8PathBuf};
use gantry_diagnostics::diagnostic::Diagnostic;
use gantry_diagnostics::origin::Origin;

/// A search path and the constraints on its order.
pub struct SearchOrder {
    directories: Vec<Utf8PathBuf>,
    constraints: Vec<Constraint>,
}

struct Constraint {
    predecessor_index: usize,
    successor_index: usize,
    /// `None` if the compiler or the user's flags fix the order.
    cause: Option<(Origin, String)>,
}

impl SearchOrder {
    /// `directories` are in the preferred order. Only the first of two equal ones counts.
    pub fn new<'a>(directories: impl IntoIterator<Item = &'a Utf8PathBuf>) -> SearchOrder {
        let mut order = SearchOrder { directories: Vec::new(), constraints: Vec::new() };
        for directory in directories {
            order.insert_directory(directory);
        }
        order
    }

    pub fn list_directories(&self) -> Vec<Utf8PathBuf> {
        self.directories.clone()
    }

    fn insert_directory(&mut self, directory: &Utf8Path) -> usize {
        self.directories
            .iter()
            .position(|existing_directory| existing_directory == directory)
            .unwrap_or_else(|| {
                self.directories.push(directory.to_owned());
                self.directories.len() - 1
            })
    }

    /// Constrains `predecessor` to precede `successor`, and appends either if it is absent.
    pub fn add_constraint(
        &mut self,
        predecessor: &Utf8Path,
        successor: &Utf8Path,
        cause: Option<(Origin, String)>,
    ) {
        let (predecessor_index, successor_index) =
            (self.insert_directory(predecessor), self.insert_directory(successor));
        if predecessor_index != successor_index {
            self.constraints.push(Constraint { predecessor_index, successor_index, cause });
        }
    }

    /// A stable topological sort. `subject` names the search path in the error for a cycle.
    pub fn sort(mut self, subject: &str) -> Result<Vec<Utf8PathBuf>, Diagnostic> {
        let mut pending_indices: Vec<usize> = (0..self.directories.len()).collect();
        let mut sorted_directories = Vec::with_capacity(pending_indices.len());
        while !pending_indices.is_empty() {
            let is_ready = |index: &usize| {
                self.constraints.iter().all(|constraint| constraint.successor_index != *index)
            };
            let Some(position) = pending_indices.iter().position(is_ready) else {
                return Err(create_conflict_error(
                    subject,
                    self.constraints.into_iter().filter_map(|constraint| constraint.cause),
                ));
            };
            let index = pending_indices.remove(position);
            self.constraints.retain(|constraint| constraint.predecessor_index != index);
            sorted_directories.push(self.directories[index].clone());
        }
        Ok(sorted_directories)
    }
}

pub fn create_conflict_error(
    subject: &str,
    causes: impl IntoIterator<Item = (Origin, String)>,
) -> Diagnostic {
    let message = format!("no order of the {subject} selects the packages that were found");
    let error = Diagnostic::error(message).hint(
        "select these packages from one prefix with `--with-NAME=PREFIX`, or remove the other copy",
    );
    causes.into_iter().fold(error, |error, (origin, text)| error.label(&origin, text))
}

/// The label for a package's file `found` that `directory` would shadow.
pub fn describe_shadowing(found: &Utf8Path, directory: &Utf8Path) -> String {
    format!("uses `{found}`, but `{directory}` has another copy")
}
