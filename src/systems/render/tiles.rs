//! Hands the unfinished pixels of a film to threads, a tile at a time.

use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Instant;

use glam::UVec2;

use super::{BATCH_SIZE, Control, Exposure, Shot};
use crate::film::Film;
use crate::{Error, Result};

pub struct Tiles<'a> {
    shot: &'a Shot<'a>,
    control: &'a Control<'a>,
    film: Mutex<&'a mut Film>,
    size: UVec2,
    side: u32,
    next: AtomicU32,
    /// When the first tile with work in it was taken. Until then the pool may have been busy with another image.
    started: OnceLock<Instant>,
    is_paused: AtomicBool,
    samples: AtomicU64,
    earlier_samples: u64,
    total_samples: u64,
}

impl<'a> Tiles<'a> {
    pub fn new(shot: &'a Shot, film: &'a mut Film, control: &'a Control, threads: usize) -> Self {
        let (size, spp) = (shot.settings.cropped().1, shot.settings.spp - shot.first_sample);
        Self {
            shot,
            control,
            size,
            side: tile_side(size, spp, threads),
            next: AtomicU32::new(0),
            started: OnceLock::new(),
            is_paused: AtomicBool::new(false),
            samples: AtomicU64::new(0),
            earlier_samples: film.finished_pixels() as u64 * u64::from(spp),
            total_samples: (film.done.len() as u64).div_ceil(shot.shard.count.into()) * u64::from(spp),
            film: Mutex::new(film),
        }
    }

    pub fn film(&self) -> MutexGuard<'_, &'a mut Film> {
        self.film.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The place in the film's arrays.
    pub fn index(&self, [x, y]: [u32; 2]) -> usize {
        y as usize * self.size.x as usize + x as usize
    }

    /// Lists the pixels of the next tile that has any to do. `false` when the work is over or is to pause.
    pub fn take(&self, pixels: &mut Vec<[u32; 2]>) -> bool {
        let (UVec2 { x: width, y: height }, side) = (self.size, self.side);
        pixels.clear();
        while pixels.is_empty() {
            let (tile, columns) = (self.next.fetch_add(1, Relaxed), width.div_ceil(side));
            let corner = [tile % columns * side, tile / columns * side];
            if corner[1] >= height {
                return false;
            }
            // In Morton order, neighbours in a batch are neighbours in the image.
            let places = (0..side * side).map(|at| [corner[0] + even_bits(at), corner[1] + even_bits(at >> 1)]);
            pixels
                .extend(places.filter(|&at| at[0] < width && at[1] < height && self.shot.shard.owns_pixel(at, width)));
            if self.earlier_samples > 0 {
                let film = self.film();
                pixels.retain(|&at| !film.done[self.index(at)]);
            }
        }
        let elapsed = self.started.get().map(Instant::elapsed);
        self.started.get_or_init(Instant::now);
        let is_late = elapsed.zip(self.shot.pause_after).is_some_and(|(elapsed, allowed)| elapsed > allowed);
        !(self.is_paused.fetch_or(is_late, Relaxed) || is_late)
    }

    /// Notes some samples as done, and fails if the render has been cancelled.
    pub fn advance(&self, samples: u64) -> Result<()> {
        let done = self.earlier_samples + self.samples.fetch_add(samples, Relaxed) + samples;
        if let Some(progress) = self.control.progress.filter(|_| samples > 0) {
            progress(done.min(self.total_samples), self.total_samples);
        }
        if self.control.cancel.is_some_and(|cancel| cancel.load(Relaxed)) { Err(Error::Cancelled) } else { Ok(()) }
    }

    pub fn finish(self, work: Exposure) -> Exposure {
        Exposure {
            samples: self.samples.into_inner(),
            spp: self.shot.settings.spp,
            is_paused: self.is_paused.into_inner(),
            ..work
        }
    }
}

/// The smallest tile that fills a few batches, or less if threads would go idle. The picture does not depend on it.
fn tile_side(size: UVec2, spp: u32, threads: usize) -> u32 {
    let fills = |side: u32| (side * side) as usize * spp as usize >= 2 * BATCH_SIZE;
    let is_few = |side: u32| ((size.x.div_ceil(side) * size.y.div_ceil(side)) as usize) < 16 * threads;
    let has_enough = |side: u32| threads > 1 && side >= 8 && is_few(2 * side);
    [1, 2, 4, 8, 16, 32].into_iter().find(|&side| fills(side) || has_enough(side)).unwrap_or(64)
}

/// Packs bits 0, 2, 4 and so on of a 16-bit number.
fn even_bits(number: u32) -> u32 {
    [(1, 0x3333), (2, 0x0f0f), (4, 0x00ff)]
        .into_iter()
        .fold(number & 0x5555, |bits, (shift, mask)| (bits | bits >> shift) & mask)
}
