//! Unusual valid input is accepted, and invalid input is rejected with a clear error and no data loss.

mod invalid;
mod limits;
mod valid;

use crate::support::Project;

const APP_TARGET: &str = "[targets.app]\nkind = 'executable'\nsources = 'main.c'\n";

/// Creates a project whose manifest is `manifest` followed by the target `app`.
fn create_app_project(manifest: &str) -> Project {
    let project = Project::new(&format!("{manifest}\n{APP_TARGET}"));
    project.write_file("main.c", "int main(void) { return 0; }\n");
    project
}
