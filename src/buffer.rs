//! Flat storage for bulk data. The only module that maps memory.
#![allow(unsafe_code)]

use std::fs::File;
use std::io::Write;
use std::marker::PhantomData;
use std::ops::{Deref, Range};
use std::path::Path;
use std::sync::Arc;

use bytemuck::Pod;
use memmap2::{Mmap, MmapMut};

use crate::{Error, Result, memory};

/// A file mapped read-only into memory.
#[derive(Clone, Debug)]
pub struct MappedFile(Arc<Mmap>);

impl MappedFile {
    /// Maps the whole file. Truncating it while it is mapped kills the process, so replace files by rename.
    pub fn open(path: &Path) -> Result<Self> {
        let map = File::open(path).and_then(|file| {
            if file.metadata()?.is_dir() {
                return Err(std::io::ErrorKind::IsADirectory.into());
            }
            // SAFETY: the map is never written, and readers treat its bytes as untrusted plain data. As with every
            // file map, another process must not change the file meanwhile.
            unsafe { Mmap::map(&file) }
        });
        map.map(|map| Self(Arc::new(map))).map_err(|source| Error::Io { path: path.into(), source })
    }

    /// Tells the system that a range will be read soon, and in order.
    pub(crate) fn expect(&self, range: Range<usize>) {
        #[cfg(unix)]
        let _ = self.0.advise_range(memmap2::Advice::WillNeed, range.start, range.len());
    }

    /// Drops the pages of a range from resident memory. They are read again if they are touched again.
    pub fn release(&self, range: Range<usize>) {
        #[cfg(unix)]
        if range.start < range.end && range.end <= self.len() {
            // SAFETY: the pages of a read-only file map come back from the file with the same contents.
            let _ =
                unsafe { self.0.unchecked_advise_range(memmap2::UncheckedAdvice::DontNeed, range.start, range.len()) };
        }
    }
}

impl Deref for MappedFile {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

/// A flat array of plain data that is either owned or a part of a mapped file.
#[derive(Debug)]
pub struct Buffer<T>(Storage<T>);

#[derive(Debug)]
enum Storage<T> {
    Heap(Vec<T>),
    /// Whole pages: aligned for any node, and grown without a copy where the system allows.
    Pages {
        pages: MmapMut,
        len: usize,
        /// The unnamed file that the system may move the pages to, if they are not plain memory.
        scratch: Option<File>,
    },
    /// Pages of a file that has been closed, so they cannot grow.
    Settled {
        pages: MmapMut,
        len: usize,
    },
    Mapped {
        file: MappedFile,
        bytes: Range<usize>,
        element: PhantomData<T>,
    },
}

impl<T: Pod> Buffer<T> {
    /// Views bytes of a file in place. `None` if they are out of range, misaligned or not whole elements.
    pub fn mapped(file: &MappedFile, bytes: Range<usize>) -> Option<Self> {
        bytemuck::try_cast_slice::<u8, T>(file.get(bytes.clone())?).ok()?;
        Some(Self(Storage::Mapped { file: file.clone(), bytes, element: PhantomData }))
    }

    /// The size of the contents.
    pub fn bytes(&self) -> usize {
        size_of_val::<[T]>(self)
    }

    /// Appends elements and returns them for adjustment. Meant for the few buffers that grow large.
    ///
    /// With a scratch folder, a large buffer lives in a file there and does not count as the process's memory.
    pub(crate) fn extend(&mut self, elements: &[T], scratch: Option<&Path>) -> Result<&mut [T]> {
        let (old, new) = (self.len(), self.len() + elements.len());
        match &mut self.0 {
            Storage::Heap(vec) if new * size_of::<T>() < LARGE => vec.extend_from_slice(elements),
            Storage::Pages { pages, len, .. } if pages.len() >= new * size_of::<T>() => {
                pages[old * size_of::<T>()..new * size_of::<T>()].copy_from_slice(bytemuck::cast_slice(elements));
                *len = new;
            }
            _ => {
                self.grow(new * size_of::<T>(), scratch)?;
                return self.extend(elements, scratch);
            }
        }
        Ok(&mut self.owned_mut()[old..])
    }

    fn grow(&mut self, needed: usize, folder: Option<&Path>) -> Result<()> {
        let capacity = (needed + needed / 8 + 1).next_multiple_of(HUGE_PAGE);
        let more = capacity - if let Storage::Pages { pages, .. } = &self.0 { pages.len() } else { 0 };
        let failure = |source| match folder {
            Some(folder) => Error::Io { path: folder.into(), source },
            None => memory::shortage(more, "its trees"),
        };
        memory::ensure_room(if folder.is_some() { 0 } else { more }, "its trees")?;
        #[cfg(target_os = "linux")]
        if let Storage::Pages { pages, scratch, .. } = &mut self.0 {
            scratch.iter().try_for_each(|file| reserve(file, capacity)).map_err(failure)?;
            // SAFETY: all of the new length is backed, by memory or by the file, and `&mut self` rules out borrows.
            unsafe { pages.remap(capacity, memmap2::RemapOptions::new().may_move(true)) }.map_err(failure)?;
            // Only a hint, and only for buffers that outgrew one huge page: rays touch them at random.
            let _ = pages.advise(memmap2::Advice::HugePage);
            return Ok(());
        }
        let scratch = folder.map(tempfile::tempfile_in).transpose().map_err(failure)?;
        let pages = match &scratch {
            // SAFETY: the file has no name, so nothing else can change it.
            Some(file) => reserve(file, capacity).and_then(|()| unsafe { MmapMut::map_mut(file) }),
            None => MmapMut::map_anon(capacity),
        };
        let mut pages = pages.map_err(failure)?;
        pages[..self.bytes()].copy_from_slice(bytemuck::cast_slice(self));
        self.0 = Storage::Pages { pages, len: self.len(), scratch };
        Ok(())
    }

    /// The elements to change, or none if they are part of a mapped file.
    pub(crate) fn owned_mut(&mut self) -> &mut [T] {
        match &mut self.0 {
            Storage::Heap(vec) => vec,
            Storage::Pages { pages, len, .. } | Storage::Settled { pages, len } => {
                bytemuck::cast_slice_mut(&mut pages[..*len * size_of::<T>()])
            }
            Storage::Mapped { .. } => &mut [],
        }
    }

    /// Gives up the room to grow, and the open file if there is one.
    pub(crate) fn settled(mut self) -> Self {
        let bytes = 0..self.bytes();
        match self.0 {
            Storage::Heap(vec) => return vec.into(),
            // What was reserved beyond the end counts against limits.
            Storage::Pages { scratch: None, .. } if bytes.end < 4 * HUGE_PAGE => return self.to_vec().into(),
            Storage::Pages { pages, scratch: Some(_), len } => self.0 = Storage::Settled { pages, len },
            _ => {}
        }
        self
    }

    /// Moves a large buffer out of memory, into an unnamed file in a folder.
    pub(crate) fn spill(&mut self, folder: &Path) -> Result<()> {
        if self.bytes() >= LARGE && matches!(self.0, Storage::Heap(_)) {
            let map = tempfile::tempfile_in(folder).and_then(|mut file| {
                file.write_all(bytemuck::cast_slice(self))?;
                // SAFETY: the file has no name, so nothing else can change it.
                unsafe { Mmap::map(&file) }
            });
            let file = MappedFile(Arc::new(map.map_err(|source| Error::Io { path: folder.into(), source })?));
            self.0 = Storage::Mapped { bytes: 0..file.len(), file, element: PhantomData };
        }
        Ok(())
    }

    /// Empties the buffer and returns its memory to the system, which the allocator might not.
    pub(crate) fn discard(&mut self) {
        surrender(self.owned_mut());
        *self = Self::default();
    }

    /// Keeps at most the first `count` elements.
    pub(crate) fn truncate(&mut self, count: usize) {
        match &mut self.0 {
            Storage::Heap(vec) => vec.truncate(count),
            Storage::Pages { len, .. } | Storage::Settled { len, .. } => *len = count.min(*len),
            Storage::Mapped { bytes, .. } => {
                bytes.end = bytes.end.min(count.saturating_mul(size_of::<T>()).saturating_add(bytes.start))
            }
        }
    }
}

const HUGE_PAGE: usize = 2 << 20;
/// From this many bytes on, a buffer is worth pages or a file of its own.
const LARGE: usize = 1 << 19;

/// Lengthens a file. Where it can, it takes the disk space now: a mapped write to a full disk kills the process.
fn reserve(file: &File, length: usize) -> std::io::Result<()> {
    #[cfg(target_os = "linux")]
    match rustix::fs::fallocate(file, rustix::fs::FallocateFlags::empty(), 0, length as u64) {
        Err(rustix::io::Errno::OPNOTSUPP) => {}
        reserved => reserved?,
    }
    file.set_len(length as u64)
}

/// Returns the whole pages within some elements to the system. Their values are lost.
pub(crate) fn surrender<T: Pod>(elements: &mut [T]) {
    #[cfg(target_os = "linux")]
    {
        let (bytes, page) = (bytemuck::cast_slice_mut::<T, u8>(elements), rustix::param::page_size());
        let aligned = bytes.get_mut(bytes.as_ptr().align_offset(page)..).unwrap_or_default();
        let (start, length) = (aligned.as_mut_ptr().cast(), aligned.len() / page * page);
        if length > 0 {
            // SAFETY: the pages lie within an exclusive borrow, and any bytes that they come back with are valid.
            let _ = unsafe { rustix::mm::madvise(start, length, rustix::mm::Advice::LinuxDontNeed) };
        }
    }
}

/// Makes glibc give free pages back. It would keep those of the largest scene that each of its arenas has ever held.
pub(crate) fn return_freed_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        // SAFETY: this is its declaration in malloc.h, and it may be called with any number at any time.
        unsafe extern "C" {
            safe fn malloc_trim(pad: usize) -> std::ffi::c_int;
        }
        malloc_trim(0);
    }
}

impl<T: Pod> Deref for Buffer<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        if let Storage::Heap(vec) = &self.0 { vec } else { self.out_of_line() }
    }
}

impl<T: Pod> Buffer<T> {
    fn out_of_line(&self) -> &[T] {
        match &self.0 {
            Storage::Heap(vec) => vec,
            Storage::Pages { pages, len, .. } | Storage::Settled { pages, len } => {
                bytemuck::cast_slice(&pages[..len * size_of::<T>()])
            }
            Storage::Mapped { file, bytes, .. } => bytemuck::cast_slice(&file[bytes.clone()]),
        }
    }
}

impl<T> Default for Buffer<T> {
    fn default() -> Self {
        Self(Storage::Heap(Vec::new()))
    }
}

impl<T> From<Vec<T>> for Buffer<T> {
    fn from(mut elements: Vec<T>) -> Self {
        elements.shrink_to_fit();
        Self(Storage::Heap(elements))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn growing_keeps_the_contents() {
        let folder = tempfile::tempdir().unwrap();
        for scratch in [None, Some(folder.path())] {
            let mut buffer = Buffer::from(vec![0u32, 1, 2]);
            for start in (3..3_000_003).step_by(50_000) {
                buffer.extend(&(start..start + 50_000).collect::<Vec<_>>(), scratch).unwrap();
            }
            assert!(buffer.iter().copied().eq(0..3_000_003));
            buffer.truncate(2);
            assert_eq!(*buffer, [0, 1]);
        }
    }

    #[test]
    fn a_mapped_range_must_be_aligned_and_inside_the_file() {
        let file = MappedFile::open(Path::new("Cargo.toml")).unwrap();
        assert_eq!(Buffer::<u32>::mapped(&file, 0..8).unwrap()[0].to_ne_bytes(), *b"[pac");
        assert!(Buffer::<u32>::mapped(&file, 1..9).is_none());
        assert!(Buffer::<u32>::mapped(&file, 0..1 << 30).is_none());
    }
}
