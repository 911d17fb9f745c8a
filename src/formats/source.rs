//! The bytes of an input file, and messages that point into them.

use std::fmt::Display;
use std::io::Read;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use crate::{Error, MappedFile, Result};

/// How much of a mapped file a reader takes in before it gives the pages back.
pub const WINDOW: usize = 1 << 20;

const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";
const GZIP_MAGIC: &[u8] = b"\x1f\x8b";
/// A gzip file may grow this many times, or to the start of [`INFLATED_LIMITS`] if that is more.
const MAX_INFLATION: u64 = 100;
const INFLATED_LIMITS: Range<u64> = 128 << 20..8 << 30;

/// A file that is being read: mapped, or unpacked if it is gzipped.
pub struct Source {
    path: Arc<Path>,
    contents: Contents,
}

enum Contents {
    Mapped(MappedFile),
    Inflated(Vec<u8>),
}

impl Source {
    pub fn open(path: &Path) -> Result<Self> {
        let refuse = |message| Error::File { path: path.into(), message };
        let file = map_regular(path)?;
        let contents = if file.starts_with(GZIP_MAGIC) {
            Contents::Inflated(inflate(&file).map_err(refuse)?)
        } else {
            Contents::Mapped(file)
        };
        Ok(Self { path: path.into(), contents })
    }

    #[inline]
    pub fn bytes(&self) -> &[u8] {
        match &self.contents {
            Contents::Mapped(file) => file,
            Contents::Inflated(bytes) => bytes,
        }
    }

    /// Where the text starts, after any byte order mark.
    pub fn text_start(&self) -> usize {
        if self.bytes().starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 }
    }

    /// Stops a range from counting as resident memory. It stays readable.
    pub fn release(&self, range: Range<usize>) {
        if let Contents::Mapped(file) = &self.contents {
            file.release(range);
        }
    }

    pub fn place(&self, offset: usize) -> Place {
        Place { path: self.path.clone(), offset }
    }

    /// An error about the file as a whole.
    #[cold]
    pub fn file_error(&self, message: impl Display) -> Error {
        Error::File { path: self.path.to_path_buf(), message: printable(&message.to_string()) }
    }

    /// An error with the line, the column and an excerpt of the text at a byte offset.
    #[cold]
    pub fn error(&self, offset: usize, message: impl Display) -> Error {
        self.error_from((self.text_start(), 1), offset, message)
    }

    /// Counts on from the start of a line whose number is known.
    fn error_from(&self, known: (usize, usize), offset: usize, message: impl Display) -> Error {
        const CONTEXT: usize = 50;
        let (before, after) = self.bytes().split_at(offset.min(self.bytes().len()));
        let (line, column) = self.line_and_column(known, before.len());
        let is_break = |byte: &u8| matches!(byte, b'\n' | b'\r');
        let before = &before[self.text_start().min(before.len())..];
        let left = before.iter().rev().take(CONTEXT).take_while(|byte| !is_break(byte)).count();
        let right = after.iter().take(CONTEXT).take_while(|byte| !is_break(byte)).count();
        let show = |bytes| printable(&String::from_utf8_lossy(bytes));
        let ellipsis = |length| if length == CONTEXT { "..." } else { "" };
        let lead = format!("{}{}", ellipsis(left), show(&before[before.len() - left..]));
        let indent = " ".repeat(lead.chars().count());
        let excerpt = format!("  | {lead}{}{}\n  | {indent}^", show(&after[..right]), ellipsis(right));
        Error::Text { path: self.path.to_path_buf(), line, column, message: printable(&message.to_string()), excerpt }
    }

    /// The error of JSON that starts at an offset, which is the start of a line with this number.
    #[cold]
    pub fn json_error(&self, start: usize, first_line: usize, error: &serde_json::Error) -> Error {
        let line_starts = memchr::memchr_iter(b'\n', &self.bytes()[start..]).map(|at| at + 1);
        let line = [0].into_iter().chain(line_starts).nth(error.line().saturating_sub(1)).unwrap_or(0);
        let message = error.to_string();
        let message = message.rsplit_once(" at line ").map_or(&message[..], |(message, _)| message);
        self.error_from((start, first_line), start + line + error.column().saturating_sub(1), message)
    }

    /// One line that starts with the place.
    pub fn warning(&self, offset: usize, message: impl Display) -> String {
        let (line, column) = self.line_and_column((self.text_start(), 1), offset);
        printable(&format!("{}:{line}:{column}: {message}", self.path.display()))
    }

    fn line_and_column(&self, (line_start, mut line): (usize, usize), offset: usize) -> (usize, usize) {
        let mut column = 1;
        for start in (line_start..offset).step_by(WINDOW) {
            let range = start..offset.min(start + WINDOW);
            let mut text = &self.bytes()[range.clone()];
            if let Some(last_break) = memchr::memrchr(b'\n', text) {
                line += memchr::memchr_iter(b'\n', text).count();
                (column, text) = (1, &text[last_break + 1..]);
            }
            column += String::from_utf8_lossy(text).chars().count();
            self.release(range);
        }
        (line, column)
    }
}

/// Maps a file as it is. Opening a pipe would wait for a writer, so that is refused.
pub fn map_regular(path: &Path) -> Result<MappedFile> {
    if path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
        return Err(Error::File { path: path.into(), message: "not a regular file".into() });
    }
    MappedFile::open(path)
}

/// A spot in a file that may have been closed by the time something turns out to be wrong there.
#[derive(Clone)]
pub struct Place {
    path: Arc<Path>,
    offset: usize,
}

impl Place {
    /// The file, opened again, and the offset in it.
    pub fn open(&self) -> Result<(Source, usize)> {
        Ok((Source::open(&self.path)?, self.offset))
    }

    pub fn error(&self, message: impl Display) -> Error {
        Source::open(&self.path).map_or_else(|error| error, |source| source.error(self.offset, message))
    }
}

/// An error without its excerpt, to be told as the cause of another.
pub fn headline(error: &Error) -> String {
    error.to_string().lines().next().unwrap_or_default().into()
}

/// Text from a file in quotes, cropped to fit in a message.
pub fn quoted(text: impl AsRef<[u8]>) -> String {
    const LONGEST: usize = 80;
    let text = text.as_ref();
    let ellipsis = if text.len() > LONGEST { "..." } else { "" };
    format!("\"{}{ellipsis}\"", String::from_utf8_lossy(&text[..text.len().min(LONGEST)]))
}

/// Keeps a file's control characters from reaching the terminal.
fn printable(text: &str) -> String {
    text.replace('\t', " ").replace(char::is_control, "\u{fffd}")
}

fn inflate(packed: &[u8]) -> std::result::Result<Vec<u8>, String> {
    let limit = (packed.len() as u64 * MAX_INFLATION).clamp(INFLATED_LIMITS.start, INFLATED_LIMITS.end);
    let mut bytes = Vec::new();
    let mut decoder = flate2::bufread::MultiGzDecoder::new(packed).take(limit + 1);
    decoder.read_to_end(&mut bytes).map_err(|error| format!("cannot unpack the gzip data: {error}"))?;
    if bytes.len() as u64 > limit {
        return Err(format!("unpacks to more than {} MB, the limit for its size; gunzip it first", limit >> 20));
    }
    Ok(bytes)
}
