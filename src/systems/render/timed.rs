//! Sampling for a given time: passes over the whole image, each sized by the pace of the last.

use std::time::{Duration, Instant};

use super::{Control, Exposure, Shot};
use crate::error::ensure;
use crate::film::{Film, Shard, Sum};
use crate::{Frame, Result, Settings, memory};

impl Frame<'_> {
    /// All pixels get the same number of samples, at least one. A film that is cut short has no finished pixel.
    pub(super) fn expose_for(
        &self,
        limit: Duration,
        shot: &Shot,
        film: &mut Film,
        control: &Control,
    ) -> Result<Exposure> {
        ensure!(shot.shard == Shard::WHOLE, "the parts of one image need a number of samples, not a time limit");
        memory::ensure_room(film.done.len() * size_of::<Sum>(), "its image")?;
        film.sums = vec![Sum::default(); film.done.len()];
        let (started, mut work, mut more) = (Instant::now(), Exposure::default(), 1);
        let progress = |_, _| {
            let [spent, all] = [started.elapsed().min(limit), limit].map(|time| time.as_micros() as u64 + 1);
            control.progress.into_iter().for_each(|progress| progress(spent, all));
        };
        let control = Control { progress: control.progress.map(|_| &progress as _), ..*control };
        while more > 0 {
            let (settings, pass_started) = (Settings { spp: work.spp + more, ..shot.settings.clone() }, Instant::now());
            let pass = self.expose_once(
                &Shot { settings: &settings, first_sample: work.spp, pause_after: None, ..*shot },
                film,
                &control,
            );
            film.done.fill(false);
            work = work.then(pass?);
            let fitting =
                limit.saturating_sub(started.elapsed()).div_duration_f64(pass_started.elapsed()) * f64::from(more);
            // Leaving a little for a last pass makes up for a change of pace.
            let wanted = if fitting > 16.0 { 0.9 * fitting } else { fitting.round() };
            more = (wanted as u32).min(work.spp.saturating_mul(3)).min(u32::MAX - work.spp);
        }
        (film.sums, film.done) = (Vec::new(), vec![true; film.done.len()]);
        Ok(work)
    }
}
