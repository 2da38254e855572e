//! Process groups, and the watchdog that kills them when Gantry terminates.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;

use camino::Utf8Path;
use rustix::process::{Pid, Signal, kill_process_group};

use crate::lock;

/// Reads registrations until end of file, which occurs when Gantry terminates, and then cleans up.
const WATCHDOG_SCRIPT: &str = r#"
trap '' HUP INT TERM
while IFS= read -r line; do
    case $line in
        g*) groups="$groups -${line#g}" ;;
        e*) escaped="$escaped ${line#e}"; eval "live${line#e}=1" ;;
        u*) unset "live${line#u}" ;;
        p*) process=${line#p} ;;
        d*) set -- "$@" "${line#d}" ;;
    esac
done
for id in $escaped; do
    eval "[ -z \"\$live$id\" ]" || groups="$groups -$id"
done
kill -s KILL -- $groups $process
command -p rm -rf -- "$@"
"#;

pub struct Watchdog {
    shell: Child,
    /// The leaders of the idle groups. Each is an unreaped zombie, which reserves the group's ID.
    /// So a group is registered before a process joins it, and survives being killed.
    idle_leaders: Mutex<Vec<Child>>,
}

/// A process group, leased from a [`Watchdog`]. Dropping it kills its members.
pub struct ProcessGroup<'a> {
    watchdog: &'a Watchdog,
    leader: Option<Child>,
    id: Pid,
    /// The registered groups that its members have created.
    escaped_groups: Vec<Pid>,
}

/// Until this is dropped, the watchdog also kills one process outside the groups.
pub struct ProcessRegistration<'a>(&'a Watchdog);

impl Watchdog {
    /// The watchdog keeps `lock_file` open until it has killed every group.
    pub fn start(lock_file: Option<&File>) -> io::Result<Watchdog> {
        let mut command = create_shell_command(WATCHDOG_SCRIPT);
        command.stdin(Stdio::piped());
        if let Some(file) = lock_file {
            command.stdout(file.try_clone()?);
        }
        Ok(Watchdog { shell: command.spawn()?, idle_leaders: Mutex::default() })
    }

    pub fn lease_group(&self) -> io::Result<ProcessGroup<'_>> {
        let idle_leader = lock(&self.idle_leaders).pop();
        let leader = match idle_leader {
            Some(leader) => leader,
            None => {
                let leader = create_shell_command("").spawn()?;
                self.send_line(format!("g{}", leader.id()))?;
                leader
            }
        };
        Ok(ProcessGroup {
            watchdog: self,
            id: Pid::from_child(&leader),
            leader: Some(leader),
            escaped_groups: Vec::new(),
        })
    }

    pub fn register_process(&self, child: &Child) -> ProcessRegistration<'_> {
        _ = self.send_line(format!("p{}", child.id()));
        ProcessRegistration(self)
    }

    pub fn register_directory(&self, path: &Utf8Path) -> io::Result<()> {
        // The watchdog would interpret the first line of such a path as the directory to remove.
        if path.as_str().contains('\n') {
            return Ok(());
        }
        self.send_line(format!("d{path}"))
    }

    fn send_line(&self, line: String) -> io::Result<()> {
        let mut pipe = self.shell.stdin.as_ref().ok_or(io::ErrorKind::BrokenPipe)?;
        pipe.write_all((line + "\n").as_bytes())
    }
}

/// A long-running process, such as a server under test. Dropping this kills its group.
pub struct BackgroundProcess {
    pub child: Child,
    group: Pid,
    _watchdog: Watchdog,
}

impl BackgroundProcess {
    pub fn start(mut command: Command) -> io::Result<BackgroundProcess> {
        let watchdog = Watchdog::start(None)?;
        let group = watchdog.lease_group()?.id;
        let child = command.process_group(group.as_raw_nonzero().get()).spawn()?;
        Ok(BackgroundProcess { child, group, _watchdog: watchdog })
    }
}

impl Drop for BackgroundProcess {
    fn drop(&mut self) {
        _ = kill_process_group(self.group, Signal::KILL);
        _ = self.child.wait();
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        for child in lock(&self.idle_leaders).iter_mut().chain([&mut self.shell]) {
            _ = child.kill();
            _ = child.wait();
        }
    }
}

impl ProcessGroup<'_> {
    pub fn id(&self) -> Pid {
        self.id
    }

    /// Registers `groups` with the watchdog, replacing the previously registered groups.
    pub fn set_escaped_groups(&mut self, groups: &[Pid]) {
        if self.escaped_groups == groups {
            return;
        }
        for ended_group in self.escaped_groups.iter().filter(|group| !groups.contains(group)) {
            _ = self.watchdog.send_line(format!("u{}", ended_group.as_raw_nonzero()));
        }
        for added_group in groups.iter().filter(|group| !self.escaped_groups.contains(group)) {
            _ = self.watchdog.send_line(format!("e{}", added_group.as_raw_nonzero()));
        }
        self.escaped_groups = groups.to_vec();
    }
}

impl Drop for ProcessGroup<'_> {
    fn drop(&mut self) {
        _ = kill_process_group(self.id, Signal::KILL);
        self.set_escaped_groups(&[]);
        lock(&self.watchdog.idle_leaders).extend(self.leader.take());
    }
}

impl Drop for ProcessRegistration<'_> {
    fn drop(&mut self) {
        _ = self.0.send_line("p".to_owned());
    }
}

/// A shell that leads a new process group.
fn create_shell_command(script: &str) -> Command {
    let mut command = Command::new("/bin/sh");
    command.args(["-c", script]).env_clear().process_group(0);
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    command
}
