//! Watching and stopping a kadray that runs, and comparing what runs have left.

use std::collections::BTreeMap;
use std::process::{Child, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use super::*;

/// Polls, with a limit that only a hang reaches.
#[track_caller]
pub fn wait_for(mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(120);
    while !condition() {
        assert!(Instant::now() < deadline, "it never happened");
        sleep(Duration::from_millis(2));
    }
}

/// Dropping it is `kill -9`.
pub struct Running(pub Child);

impl Running {
    pub fn signal(mut self, name: &str) -> Option<i32> {
        send_signal(name, self.0.id());
        wait_for(|| self.has_ended());
        self.0.wait().unwrap().code()
    }

    pub fn has_ended(&mut self) -> bool {
        self.0.try_wait().unwrap().is_some()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.0.kill().unwrap();
        self.0.wait().unwrap();
    }
}

pub fn send_signal(name: &str, process: u32) {
    assert!(Command::new("sh").args(["-c", &format!("kill -{name} {process}")]).status().unwrap().success());
}

impl Folder {
    pub fn start(&self, arguments: &str) -> Running {
        Running(self.command(arguments).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap())
    }

    pub fn json(&self, name: &str) -> Value {
        serde_json::from_slice(&self.bytes(name)).unwrap()
    }

    pub fn bytes(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    /// Every file of a subfolder, hidden ones included.
    pub fn contents(&self, name: &str) -> BTreeMap<String, Vec<u8>> {
        let names = pictures::names_in(&self.path(name)).into_iter();
        names.map(|file| (file.clone(), self.bytes(&format!("{name}/{file}")))).collect()
    }

    pub fn make(&self, folders: &str) {
        folders.split(' ').for_each(|name| fs::create_dir(self.path(name)).unwrap());
    }

    /// Kills runs at ever later moments, until one gets to its end.
    pub fn run_through_kills(&self, arguments: &str) {
        for round in 0.. {
            let mut running = self.start(arguments);
            sleep(Duration::from_millis(3 * round * round));
            if running.has_ended() && running.0.wait().unwrap().success() {
                return;
            }
            assert!(round < 60, "no run succeeded");
        }
    }
}
