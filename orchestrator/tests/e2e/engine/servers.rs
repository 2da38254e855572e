//! Real servers on loopback, terminated on drop. `cargo xtask bench` also includes this file.

#![allow(dead_code, reason = "each including crate uses a subset")]

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::process::Command;
use std::sync::mpsc::channel;
use std::thread;
use std::time::{Duration, Instant};

use camino::{Utf8Path, Utf8PathBuf};
use gantry_base::process::BackgroundProcess;

/// Binds an ephemeral loopback port. Returns the listener and the port.
pub fn bind_loopback() -> io::Result<(TcpListener, u16)> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let port = listener.local_addr()?.port();
    Ok((listener, port))
}

pub struct Server {
    pub port: u16,
    pub process: BackgroundProcess,
    /// The working directory, which contains the file `log`.
    pub directory: Utf8PathBuf,
    _temp_dir: tempfile::TempDir,
}

impl Server {
    /// Starts `create_command(directory, port)` and waits until the port accepts connections.
    fn start(create_command: impl Fn(&Utf8Path, u16) -> io::Result<Command>) -> io::Result<Server> {
        let (temp_dir, port) = (tempfile::tempdir()?, bind_loopback()?.1);
        let directory =
            Utf8PathBuf::try_from(temp_dir.path().to_owned()).map_err(io::Error::other)?;
        let (mut command, log) =
            (create_command(&directory, port)?, File::create(directory.join("log"))?);
        command.current_dir(&directory).stdout(log.try_clone()?).stderr(log);
        let hint = "hint: `cargo xtask ci --install-tools`";
        let failure_message = format!("cannot start {:?}\n{hint}\n", command.get_program());
        let mut process =
            BackgroundProcess::start(command).map_err(|_| io::Error::other(&*failure_message))?;
        let start = Instant::now();
        while TcpStream::connect(("127.0.0.1", port)).is_err() {
            if process.child.try_wait()?.is_some() || start.elapsed() > Duration::from_secs(120) {
                return Err(io::Error::other(
                    failure_message + &fs::read_to_string(directory.join("log"))?,
                ));
            }
            thread::sleep(Duration::from_millis(20));
        }
        Ok(Server { port, process, directory, _temp_dir: temp_dir })
    }

    pub fn start_distccd() -> io::Result<Server> {
        Server::start(|_, port| {
            let mut command = Command::new("distccd");
            command.args(["--daemon", "--no-detach", "--log-stderr", "--log-level=info", "-j4"]);
            command.args(["--listen=127.0.0.1", "--allow=127.0.0.1", &format!("--port={port}")]);
            Ok(command)
        })
    }

    /// Starts BuildGrid's cache services, which need no database, with the instance name `main` and
    /// blobs in `cas`. `edit_config` transforms the YAML configuration.
    pub fn start_buildgrid(
        repository: &Utf8Path,
        edit_config: impl Fn(String) -> String,
    ) -> io::Result<Server> {
        Server::start(|directory, port| {
            let lines = [
                &format!("server: [!channel {{address: '127.0.0.1:{port}', insecure-mode: true}}]"),
                &format!("storages: [!disk-storage &cas {{path: '{directory}/cas'}}]"),
                "caches:",
                "- !lru-action-cache &ac {storage: *cas, max-cached-refs: 99999, allow-updates: true}",
                "instances:",
                "- name: main",
                "  services:",
                "  - !action-cache {cache: *ac}",
                "  - !cas {storage: *cas}",
                "  - !bytestream {storage: *cas}",
                "thread-pool-size: 30\n",
            ];
            fs::write(directory.join("server.yml"), edit_config(lines.join("\n")))?;
            let tools = repository.join("target/tools/buildgrid");
            let mut command = Command::new(tools.join("bin/bgd"));
            command.args(["server", "start", "server.yml"]).env("PYTHONPATH", tools);
            // Without cached bytecode, Python recompiles BuildGrid at each start.
            command.env_remove("PYTHONDONTWRITEBYTECODE");
            Ok(command)
        })
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // distccd creates a new process group. Kill the group so that no worker remains.
        let kill_group = format!("kill -s KILL -- -{}", self.process.child.id());
        _ = Command::new("sh").args(["-c", &kill_group]).output();
    }
}

/// The latency and failure behavior of a TCP proxy.
#[derive(Clone, Copy)]
pub struct SimulatedNetwork {
    pub round_trip: Duration,
    /// Each connection is closed after this many bytes from the server.
    pub disconnect_after_bytes: u64,
}

impl SimulatedNetwork {
    pub fn with_round_trip(milliseconds: u64) -> SimulatedNetwork {
        SimulatedNetwork {
            round_trip: Duration::from_millis(milliseconds),
            disconnect_after_bytes: u64::MAX,
        }
    }

    /// Starts a proxy to `port` that runs until this process exits. Returns the proxy's port.
    pub fn start_proxy(self, port: u16) -> io::Result<u16> {
        let (listener, proxy_port) = bind_loopback()?;
        let connect = move |client: TcpStream| {
            let server = TcpStream::connect(("127.0.0.1", port))?;
            self.forward_stream(client.try_clone()?, server.try_clone()?, u64::MAX)?;
            self.forward_stream(server, client, self.disconnect_after_bytes)
        };
        thread::spawn(move || listener.incoming().flatten().for_each(|client| _ = connect(client)));
        Ok(proxy_port)
    }

    fn forward_stream(
        self,
        source: TcpStream,
        mut destination: TcpStream,
        max_bytes: u64,
    ) -> io::Result<()> {
        destination.set_nodelay(true)?;
        let (sender, receiver) = channel();
        thread::spawn(move || {
            let (mut source, mut buffer) = (source.take(max_bytes), vec![0; 1 << 16]);
            while let Ok(length @ 1..) = source.read(&mut buffer) {
                _ = sender.send((Instant::now() + self.round_trip / 2, buffer[..length].to_vec()));
            }
        });
        thread::spawn(move || {
            _ = receiver.iter().try_for_each(|(delivery_time, bytes): (Instant, Vec<u8>)| {
                thread::sleep(delivery_time.saturating_duration_since(Instant::now()));
                destination.write_all(&bytes)
            });
            destination.shutdown(Shutdown::Both)
        });
        Ok(())
    }
}
