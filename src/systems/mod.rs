//! The systems that make a scene ready to render, one to a file. Each runs only if its inputs have changed.

mod accelerate;
mod bounds;
mod cluster;
mod hierarchy;
mod lights;
mod origin;
mod patchify;
mod radiosity;
mod refine;
mod render;
mod stale;
mod validate;

pub use self::radiosity::Watch;
pub use self::render::{Control, Rendered};
pub(crate) use self::render::{Exposure, Shot};
use crate::frame::Catalog;
use crate::scene::Dirty;
use crate::{Aovs, Frame, Result, Scene, Settings};

impl Scene {
    /// Brings trees and lights up to date with all edits, and lends the scene out for rendering.
    pub fn prepare(&mut self) -> Result<Frame<'_>> {
        self.prepare_for(&Settings::default())
    }

    /// The same, and numbers the objects and materials if the settings ask for their ids.
    pub fn prepare_for(&mut self, settings: &Settings) -> Result<Frame<'_>> {
        self.build()?;
        let catalog = settings.aovs.intersects(Aovs::IDS).then(|| Catalog::new(self)).transpose()?;
        let mut frame = Frame::new(self)?;
        frame.catalog = catalog;
        Ok(frame)
    }

    pub(crate) fn build(&mut self) -> Result<()> {
        // Damage to a pack can look like any fault of the scene.
        self.run_systems().or_else(|error| self.verify().and(Err(error)))
    }

    /// Makes the triangles of shapes that need them, so that a scene measures the same before a build as after it.
    pub(crate) fn refine_shapes(&mut self) -> Result<()> {
        if self.trees.top.is_some() { Ok(()) } else { validate::run(self).and_then(|()| refine::run(self)) }
    }

    /// Builds, and keeps the meshes whole even if they are to be discarded.
    pub(crate) fn prepare_whole(&mut self) -> Result<()> {
        self.verify()?;
        let discards_sources = std::mem::take(&mut self.discards_sources);
        let prepared = self.prepare().map(drop);
        self.discards_sources = discards_sources;
        prepared
    }

    fn run_systems(&mut self) -> Result<()> {
        if self.trees.top.is_none() || self.dirty.contains(Dirty::GEOMETRY) {
            validate::run(self)?;
            refine::run(self)?;
            origin::run(self);
            cluster::run(self);
            let hierarchy = hierarchy::Hierarchy::of(self)?;
            stale::run(self, &hierarchy)?;
            bounds::run(self, &hierarchy)?;
            accelerate::run(self, &hierarchy)?;
            self.dirty = Dirty::LIGHTS;
        }
        if self.dirty.contains(Dirty::LIGHTS) {
            lights::run(self)?;
            self.dirty = Dirty::empty();
        }
        Ok(())
    }
}
