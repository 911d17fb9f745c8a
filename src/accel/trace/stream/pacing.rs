//! Chooses between a stream and the queues, by what each has cost lately.
//!
//! Without order a stream also visits what is hidden, so the queues win in deep scenes. Costs are counted and not
//! timed. Their unit is about a nanosecond of a Zen 3.

use crate::accel::Steps;

/// A stream that costs less for a ray goes on whatever the queues last cost, which may date from an easier tile.
const CHEAP: usize = 280;
/// The most batches that go by before a stream is tried again.
const LONGEST_REST: u32 = 256;

/// The tests that a stream has made.
#[derive(Clone, Copy, Default)]
pub struct Work {
    pub listed_nodes: usize,
    pub paired_nodes: usize,
    pub listed_leaves: usize,
    pub paired_leaves: usize,
    pub triangles: usize,
}

impl Work {
    fn cost(&self) -> usize {
        5 * (self.listed_nodes + self.listed_leaves)
            + 18 * (self.paired_nodes + self.paired_leaves)
            + 12 * self.triangles
    }

    pub fn is_excessive(&self, rays: usize) -> bool {
        self.cost() > 1000 * rays
    }

    pub fn steps(&self) -> Steps {
        Steps {
            nodes: (self.listed_nodes + self.paired_nodes) as u64,
            primitives: (self.listed_leaves + self.paired_leaves) as u64,
        }
    }
}

#[derive(Default)]
pub struct Pacing {
    /// What a ray cost when a batch last went through the queues.
    queue_cost: usize,
    /// What streams have lately cost more than that. Each batch counts by its size, and fades.
    excess: f32,
    /// The batches that are still to do without a stream, and how many the next loss will add.
    rest: u32,
    penalty: u32,
}

impl Pacing {
    pub fn wants_stream(&self) -> bool {
        self.rest == 0
    }

    pub fn note_stream(&mut self, rays: usize, work: Work, handed_over: usize) {
        let fair = self.queue_cost.max(CHEAP);
        // A stream that hands a third of its rays over has gained nothing.
        self.excess = 0.875 * self.excess + (work.cost() + 3 * handed_over * fair) as f32 - (rays * fair) as f32;
        let has_lost = self.excess > 0.0;
        self.excess = self.excess.min(0.0);
        self.penalty = if has_lost { (2 * self.penalty).clamp(1, LONGEST_REST) } else { self.penalty / 2 };
        self.rest = if has_lost { self.penalty } else { 0 };
    }

    pub fn note_queues(&mut self, rays: usize, steps: Steps) {
        self.queue_cost = 30 + 14 * (steps.nodes + steps.primitives) as usize / rays;
        self.rest = self.rest.saturating_sub(1);
    }
}
