//! The state of one ray in flight.

use bytemuck::{Pod, Zeroable};
use glam::{Vec3A, Vec3Swizzles, Vec4};

use super::stack::Stack;
use super::walk::Walk;
use crate::accel::block::Slabs;
use crate::accel::leaf::Shear;
use crate::accel::{Child, Kind, MAX_INSTANCE_DEPTH, Ray, Source, Target, Visibility};
use crate::math::Placement;
use crate::math::lanes::*;

/// A ray in the space of one tree.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(32))]
pub struct Local {
    pub shear: Shear,
    /// The instance that the ray entered last from this space.
    pub entered: u32,
    unused: [u32; 2],
    direction: Vec4,
    /// The last children that the ray has been through. A kd-tree or a grid may hold one in several cells.
    mailbox: [u32; LANES],
    origin: Vec4,
    inverse: Vec4,
}

impl Local {
    #[inline(always)]
    fn place(&mut self, origin: Vec3A, direction: Vec3A) {
        (self.origin, self.direction, self.mailbox) = (origin.extend(1.0), direction.xyzz(), [u32::MAX; LANES]);
    }

    /// Works out what the tests need of a ray that has just been placed.
    #[inline(always)]
    pub fn aim<S: Simd>(&mut self, s: S) {
        let (origin, direction) = (self.origin(), self.direction());
        // A component of zero becomes one too small to matter, which keeps infinity and NaN out of slab tests.
        let least = Vec3A::splat(direction.abs().max_element() * 1e-15);
        self.inverse = direction.abs().max(least).recip().copysign(direction).extend(1.0);
        self.shear = Shear::new(s, origin, direction);
    }

    #[inline(always)]
    pub fn has_met<S: Simd>(&self, s: S, child: Child) -> bool {
        U::load_array(s, self.mailbox).simd_eq(child.0).any_true()
    }

    #[inline(always)]
    pub fn meet<S: Simd>(&mut self, s: S, child: Child) {
        self.mailbox = *U::load_array(s, self.mailbox).shift_elements_right::<1>(child.0);
    }

    #[inline(always)]
    pub fn origin(&self) -> Vec3A {
        Vec3A::from_vec4(self.origin)
    }

    #[inline(always)]
    pub fn direction(&self) -> Vec3A {
        Vec3A::from_vec4(self.direction)
    }

    #[inline(always)]
    pub fn slabs(&self, limit: f32) -> Slabs<'_> {
        Slabs { origin: self.origin.as_ref(), inverses: [self.inverse.as_ref(); 2], limit }
    }
}

/// In this order, a node's step finds the top of the stack beside all that it needs of the ray.
#[repr(C, align(64))]
pub struct Slot {
    /// The last leaf, and a bit for each of its triangles that the ray may pass through.
    pub leaf: u32,
    pub candidates: u8,
    pub kind: Visibility,
    /// From [`Source::split`].
    pub source: (u32, u8),
    pub target: Target,
    /// The ray in each space around the current one, outermost first.
    pub outer: Vec<Local>,
    pub walks: Vec<Walk>,
    pub local: Local,
    pub limit: f32,
    pub ray: u32,
    pub stack: Stack,
}

impl Slot {
    pub fn new() -> Self {
        Self {
            local: Local::zeroed(),
            outer: Vec::new(),
            leaf: 0,
            candidates: 0,
            kind: Visibility::empty(),
            target: Target::NONE,
            ray: 0,
            source: Source::NONE.split(),
            limit: 0.0,
            stack: Stack::new(),
            walks: Vec::new(),
        }
    }

    /// Takes a ray. One that has no direction, or is not finite, ends at once.
    #[inline(always)]
    pub fn start<S: Simd>(&mut self, s: S, index: u32, ray: &Ray, root: Child) -> Child {
        let [origin, direction]: [Vec3A; 2] = bytemuck::cast(*ray);
        // The fourth words are not coordinates, and might be slow denormals.
        let (origin, direction) = (Vec3A::from_vec4(origin.xyzz()), Vec3A::from_vec4(direction.xyzz()));
        self.local.place(origin, direction);
        self.local.aim(s);
        (self.ray, self.kind, self.limit) = (index, ray.kind(), ray.t_max);
        self.outer.clear();
        self.walks.clear();
        let done = self.stack.clear();
        if (origin + direction + Vec3A::from_vec4(self.local.inverse)).is_finite() && ray.t_max > 0.0 {
            self.stack.push(root)
        } else {
            done
        }
    }

    #[inline(always)]
    pub fn may_enter<S: Simd>(&self, s: S, instance: u32) -> bool {
        self.outer.len() < MAX_INSTANCE_DEPTH && !self.local.has_met(s, Child::new(Kind::Instance, instance))
    }

    /// Replaces the instance on top of the stack by an exit and the prototype's root, and takes the ray inside.
    /// It has still to be [aimed](Local::aim).
    #[inline(always)]
    pub fn enter<S: Simd>(&mut self, s: S, instance: u32, placement: &Placement, root: Child) -> Child {
        // The copy is changed afterwards, since reading the whole would wait for writes to its parts.
        let outer = self.outer.push_mut(self.local);
        outer.meet(s, Child::new(Kind::Instance, instance));
        outer.entered = instance;
        let (origin, direction) = placement.enter(self.local.origin(), self.local.direction());
        self.local.place(origin, direction);
        self.stack.pop();
        self.stack.push(Child::new(Kind::Exit, 0));
        self.stack.push(root)
    }

    #[inline(always)]
    pub fn leave(&mut self) -> Child {
        if let Some(outer) = self.outer.pop() {
            self.local = outer;
        }
        self.stack.pop()
    }
}
