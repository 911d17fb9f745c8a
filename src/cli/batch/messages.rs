//! What a supervisor and its worker say to each other through pipes, as MessagePack.

use std::io::{self, Write};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::job::{Archived, FileVersion};

#[derive(Serialize, Deserialize)]
pub enum Order {
    /// It is loaded at once, and rendered when those before it have ended.
    Run(Assignment),
    /// Save and exit.
    Stop,
}

#[derive(Serialize, Deserialize)]
pub struct Assignment {
    pub keys: serde_json::Value,
    pub archive: Option<Archived>,
    /// Whether one of the next few jobs has the same scene.
    pub scene_recurs: bool,
}

/// About the oldest job that has not ended.
#[derive(Serialize, Deserialize)]
pub enum News {
    Saved,
    File(PathBuf, serde_bytes::ByteBuf),
    /// The files since the last such news are those of the image with this number and fingerprint.
    Delivered(u32, String),
    Ended(Outcome),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Ok,
    Skipped,
    Failed,
    Timeout,
    OutOfMemory,
    Crashed,
}

#[derive(Serialize, Deserialize)]
pub struct Outcome {
    pub status: Status,
    pub error: Option<String>,
    /// Further keys for the log.
    pub details: serde_json::Value,
    /// All that the job read and wrote.
    pub files: Vec<FileVersion>,
}

impl Outcome {
    pub fn plain(status: Status, error: Option<String>) -> Self {
        Self { status, error, details: serde_json::Value::Null, files: Vec::new() }
    }
}

pub fn send(mut pipe: impl Write, message: &impl Serialize) -> io::Result<()> {
    pipe.write_all(&rmp_serde::to_vec(message).map_err(io::Error::other)?)?;
    pipe.flush()
}
