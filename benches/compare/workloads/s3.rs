//! How much an apply sends to S3: a real MinIO, behind a relay that counts.

use std::io::{self, Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;
use std::{fs, thread};

use iac_core::{Context, Result};
use tempfile::TempDir;

use super::{PARALLELISM, engine};
use crate::Settings;
use crate::project::{PATIENCE, Project, Side};

const KEY: &str = "benchmark";

pub fn bytes_written(settings: &Settings) -> Result<()> {
    let minio = Minio::start()?;
    let (relay, sent) = counting_relay(minio.address)?;
    println!("\nApply on S3");
    for (shape, size) in [("flat", 1_000), ("flat", 10_000), ("chain", 1_000), ("chain", 10_000)] {
        let environment = [
            ("AWS_ENDPOINT_URL_S3", format!("http://{relay}")),
            ("AWS_ACCESS_KEY_ID", KEY.to_owned()),
            ("AWS_SECRET_ACCESS_KEY", KEY.to_owned()),
            ("AWS_REGION", "us-east-1".to_owned()),
        ];
        let project = Project::new(settings, &Side::Ours, &engine::stack(shape, size))?
            .on(environment.map(|(name, value)| (name.to_owned(), value)).into());
        let store =
            ["type=s3", "bucket=states", "use_path_style=true", &format!("key={shape}{size}")]
                .map(|setting| format!("-backend-config={setting}"));
        let init = ["init"].into_iter().chain(store.iter().map(String::as_str));
        project.run(&init.collect::<Vec<_>>(), PATIENCE)?;

        sent.store(0, Ordering::SeqCst);
        let seconds = project.apply(size, PARALLELISM, PATIENCE)?.wall.as_secs_f64();
        let bytes = sent.load(Ordering::SeqCst);
        project.plan(0, PATIENCE)?;
        println!(
            "  {size} resources, {shape}: {bytes} bytes, {} each, {seconds:.2} s",
            bytes / size
        );
    }
    Ok(())
}

struct Minio {
    process: Child,
    address: SocketAddr,
    _folder: TempDir,
}

impl Minio {
    fn start() -> Result<Self> {
        let folder = TempDir::new_in(env!("CARGO_TARGET_TMPDIR"))?;
        let data = folder.path().join("data");
        fs::create_dir_all(data.join("states"))?;
        let address = TcpListener::bind("127.0.0.1:0")?.local_addr()?;
        let process = Command::new("minio")
            .args(["server", "--address", &address.to_string()])
            .arg(data)
            .env("HOME", folder.path())
            .envs([("MINIO_ROOT_USER", KEY), ("MINIO_ROOT_PASSWORD", KEY)])
            .envs([("MINIO_UPDATE", "off"), ("MINIO_BROWSER", "off")])
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .context("cannot run `minio`, which conda-forge has as minio-server")?;
        let minio = Self { process, address, _folder: folder };
        for _ in 0..300 {
            if minio.is_ready().unwrap_or(false) {
                return Ok(minio);
            }
            thread::sleep(Duration::from_millis(100));
        }
        Err("MinIO did not start".into())
    }

    fn is_ready(&self) -> io::Result<bool> {
        let mut connection = TcpStream::connect(self.address)?;
        write!(connection, "GET /minio/health/cluster HTTP/1.0\r\nHost: {}\r\n\r\n", self.address)?;
        Ok(io::read_to_string(connection)?.contains(" 200 "))
    }
}

impl Drop for Minio {
    fn drop(&mut self) {
        // It may have ended already.
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

/// An address that leads to `server`, and the bytes sent that way, headers included.
fn counting_relay(server: SocketAddr) -> Result<(SocketAddr, Arc<AtomicUsize>)> {
    let (listener, sent) = (TcpListener::bind("127.0.0.1:0")?, Arc::new(AtomicUsize::new(0)));
    let (address, counter) = (listener.local_addr()?, sent.clone());
    thread::spawn(move || -> io::Result<()> {
        for client in listener.incoming() {
            let (client, server) = (client?, TcpStream::connect(server)?);
            let back = (server.try_clone()?, client.try_clone()?);
            let counter = counter.clone();
            thread::spawn(move || pass_on(client, server, &counter));
            thread::spawn(move || pass_on(back.0, back.1, &AtomicUsize::new(0)));
        }
        Ok(())
    });
    Ok((address, sent))
}

fn pass_on(mut from: TcpStream, mut to: TcpStream, counter: &AtomicUsize) -> io::Result<()> {
    to.set_nodelay(true)?;
    let mut buffer = vec![0; 1 << 16];
    loop {
        let length = from.read(&mut buffer)?;
        if length == 0 {
            return to.shutdown(Shutdown::Write);
        }
        counter.fetch_add(length, Ordering::SeqCst);
        to.write_all(&buffer[..length])?;
    }
}
