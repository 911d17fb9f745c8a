//! Finding what rays hit: the trees, their builders and the traversal.
//!
//! All trees of a scene share one array of 128-byte [`Block`]s, so a child of any tree can be the root of any other.

mod block;
mod box_node;
mod boxes;
pub mod build;
mod choice;
mod crossing;
mod geometry;
mod kd_node;
mod leaf;
mod ray;
mod table;
mod trace;

pub use block::{Block, Child, Kind};
pub use choice::{Accelerator, Structure};
pub use geometry::{
    ArraySpan, Cutouts, FIRST_ELEMENT, Geometry, MAX_ENTITIES, MAX_INSTANCE_DEPTH, Moving, Role, Traced,
};
pub use ray::{Hit, Hits, Ray, Visibility};
pub(crate) use ray::{Rays, Source, Target};
pub use trace::Steps;
pub use trace::{MAX_STACK, Tracer};
