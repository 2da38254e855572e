//! Kills descendants that have left their process group, as a daemon does.

use std::fs;

use rustix::process::{
    Pid, Signal, WaitOptions, getpid, kill_process, set_child_subreaper, waitpid,
};

/// While this exists, orphaned descendants become children of this process. Dropping it kills
/// them, along with every other child started since it was created.
pub struct OrphanReaper {
    preexisting_children: Vec<Pid>,
}

impl OrphanReaper {
    pub fn start() -> OrphanReaper {
        _ = set_child_subreaper(Some(getpid()));
        OrphanReaper { preexisting_children: list_children() }
    }
}

impl Drop for OrphanReaper {
    fn drop(&mut self) {
        // Killing an orphan turns its own children into orphans.
        loop {
            let mut orphans = list_children();
            orphans.retain(|child| {
                !self.preexisting_children.contains(child) && !is_shared_server(*child)
            });
            orphans.retain(|&orphan| kill_process(orphan, Signal::KILL).is_ok());
            orphans.retain(|&orphan| waitpid(Some(orphan), WaitOptions::empty()).is_ok());
            if orphans.is_empty() {
                break;
            }
        }
        _ = set_child_subreaper(None);
    }
}

fn list_children() -> Vec<Pid> {
    let threads = fs::read_dir("/proc/self/task").into_iter().flatten().flatten();
    let lists: String =
        threads.flat_map(|thread| fs::read_to_string(thread.path().join("children"))).collect();
    lists.split_whitespace().filter_map(|id| Pid::from_raw(id.parse().ok()?)).collect()
}

/// The first sccache client starts a server that other builds may be using.
fn is_shared_server(process: Pid) -> bool {
    fs::read_to_string(format!("/proc/{}/comm", process.as_raw_nonzero()))
        .is_ok_and(|name| name == "sccache\n")
}
