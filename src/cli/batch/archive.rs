//! The tar file of a shard.
//!
//! Files are appended to `NAME.partial` as they come. If that ends up with just the wanted files in the order of the
//! job list it is renamed, and otherwise they are copied into that order. Either way the bytes are the same.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use crate::{Error, Result, output_file};

const BLOCK: u64 = 512;

/// A file's name and its checksum.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Member(pub PathBuf, u64);

#[derive(Clone, Copy)]
struct Place {
    is_in_partial: bool,
    offset: u64,
    length: u64,
}

pub struct Archive {
    pub path: PathBuf,
    partial: File,
    /// What an earlier run finished, and what the partial file holds, each in order.
    listings: [Vec<Member>; 2],
    places: HashMap<Member, Place>,
}

impl Archive {
    pub fn open(path: PathBuf, resume: bool) -> Result<Self> {
        output_file::check(&path)?;
        Self::open_files(&path, resume).map_err(|source| Error::Io { path, source })
    }

    fn open_files(path: &Path, resume: bool) -> io::Result<Self> {
        let partial = File::options().read(true).write(true).create(true).truncate(!resume).open(partial_path(path))?;
        let mut archive = Self { path: path.into(), partial, listings: Default::default(), places: HashMap::new() };
        if resume && path.is_file() {
            archive.scan(File::open(path)?, false);
        }
        let end = archive.scan(archive.partial.try_clone()?, true);
        archive.partial.set_len(end)?;
        archive.partial.seek(SeekFrom::Start(end))?;
        Ok(archive)
    }

    /// Notes the whole files that an archive has, and gives where the last ends.
    fn scan(&mut self, file: File, is_in_partial: bool) -> u64 {
        let (mut reader, mut end) = (tar::Archive::new(BufReader::new(file)), 0);
        for mut entry in reader.entries().into_iter().flatten().map_while(io::Result::ok) {
            let (place, mut hash) =
                (Place { is_in_partial, offset: entry.raw_file_position(), length: entry.size() }, Xxh3::new());
            let is_whole = io::copy(&mut entry, &mut hash).is_ok_and(|length| length == place.length);
            let Some(name) = entry.path().ok().filter(|_| is_whole) else { break };
            self.note(Member(name.into(), hash.digest()), place);
            end = (place.offset + place.length).next_multiple_of(BLOCK);
        }
        end
    }

    fn note(&mut self, member: Member, place: Place) {
        self.listings[usize::from(place.is_in_partial)].push(member.clone());
        self.places.insert(member, place);
    }

    pub fn has(&self, member: &Member) -> bool {
        self.places.contains_key(member)
    }

    /// The name leaves out any root, `.` and `..`, so that unpacking stays in its folder.
    pub fn add(&mut self, output: &Path, bytes: &[u8]) -> Result<Member> {
        let name: PathBuf = output.components().filter(|part| matches!(part, Component::Normal(_))).collect();
        let length = bytes.len() as u64;
        let end = append(&mut self.partial, &name, bytes).and_then(|()| self.partial.stream_position());
        let end = end.map_err(|source| Error::Io { path: partial_path(&self.path), source })?;
        let member = Member(name, xxh3_64(bytes));
        self.note(member.clone(), Place { is_in_partial: true, offset: end - length.next_multiple_of(BLOCK), length });
        Ok(member)
    }

    pub fn finish(mut self, members: &[Member]) -> Result<()> {
        let (partial, end) = (partial_path(&self.path), [0; 2 * BLOCK as usize]);
        if self.listings[1] == members {
            let closed = self.partial.write_all(&end).and_then(|()| self.partial.sync_all());
            return closed
                .and_then(|()| fs::rename(partial, &self.path))
                .map_err(|source| Error::Io { path: self.path, source });
        }
        if self.listings[0] != members || members.is_empty() {
            let finished = File::open(&self.path).ok();
            output_file::write(&self.path, |target| {
                for member in members {
                    let Place { is_in_partial, offset, length } = self.places[member];
                    let mut source = finished.as_ref().filter(|_| !is_in_partial).unwrap_or(&self.partial);
                    let mut bytes = vec![0; length as usize];
                    source.seek(SeekFrom::Start(offset))?;
                    source.read_exact(&mut bytes)?;
                    append(target, &member.0, &bytes)?;
                }
                target.write_all(&end)
            })?;
        }
        output_file::remove(&partial)
    }
}

fn partial_path(path: &Path) -> PathBuf {
    path.with_added_extension("partial")
}

/// With no owner and no time, so that the bytes depend on the contents alone.
fn append(target: &mut impl Write, name: &Path, bytes: &[u8]) -> io::Result<()> {
    let (mut builder, mut header) = (tar::Builder::new(Vec::new()), tar::Header::new_gnu());
    header.set_size(bytes.len() as u64);
    header.set_mode(0o644);
    header.set_uid(0);
    header.set_gid(0);
    header.set_mtime(0);
    builder.append_data(&mut header, name, bytes)?;
    target.write_all(builder.get_ref())
}
