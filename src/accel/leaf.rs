//! Leaves of triangles, and the first half of the ray-triangle test.
//!
//! Whether a ray may pass inside is decided for a whole leaf at once, in `f32`, by the watertight method of Woop,
//! Benthin and Wald (2013). The `crossing` module takes it from there.

use bytemuck::{Pod, Zeroable};
use glam::{Vec3, Vec3A, Vec4};

use crate::math::intrinsics::permute;
use crate::math::lanes::*;

/// Up to seven triangles of one entity over up to eight vertices, which are stored in place.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Leaf {
    coordinates: [[f32; 8]; 3],
    /// For each triangle, its corners in 3 x 3 bits, then the low 23 bits of its index in the mesh.
    /// The last word holds the entity in 26 bits, then the high bits of those indices.
    words: [u32; 8],
}

const CORNER_BITS: u32 = 9;
const LOW_INDEX_BITS: u32 = 32 - CORNER_BITS;
pub const ENTITY_BITS: u32 = 26;

/// The space in which a ray runs along z from the origin: the axes are renamed, then sheared.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Shear {
    /// The origin and the direction with the axes renamed, each followed by one of the slopes of the shear.
    pub ray: [[f32; 4]; 2],
    /// Where each renamed axis begins in a leaf, in bytes.
    rows: [u8; 4],
}

pub struct ShearLanes<S: Simd> {
    pub origin: V3<S>,
    pub direction: V3<S>,
    pub slopes: [F<S>; 2],
    pub rows: U<S>,
}

/// By the bits of x and y among the longest components of the direction.
static ROWS: [[u8; 4]; 4] = [[0, 32, 64, 0], [32, 64, 0, 0], [64, 0, 32, 0], [32, 64, 0, 0]];

impl Shear {
    /// Eight of them, with the bits that [`Self::new`] gives.
    #[inline(always)]
    pub fn of_lanes<S: Simd>(origin: V3<S>, direction: V3<S>) -> ShearLanes<S> {
        let (s, longest) = (origin.token(), direction.abs().max_element());
        let (is_x, is_y) = (direction.x.abs().simd_eq(longest), direction.y.abs().simd_eq(longest));
        let (direction, [z, x, y, _]) = (renamed(direction, is_x, is_y), ROWS.map(u32::from_ne_bytes));
        ShearLanes {
            origin: renamed(origin, is_x, is_y),
            direction,
            slopes: [-direction.x / direction.z, -direction.y / direction.z],
            rows: is_x.select(U::splat(s, x), is_y.select(U::splat(s, y), U::splat(s, z))),
        }
    }

    #[inline(always)]
    pub fn new<S: Simd>(s: S, origin: Vec3A, direction: Vec3A) -> Self {
        static LANES: [[u32; 8]; 4] =
            [[0, 1, 2, 4, 4, 5, 6, 5], [1, 2, 0, 5, 5, 6, 4, 6], [2, 0, 1, 6, 6, 4, 5, 4], [1, 2, 0, 5, 5, 6, 4, 6]];
        let longest = direction.abs().cmpeq(Vec3A::splat(direction.abs().max_element())).bitmask() as usize & 3;
        let renamed = permute(F::load_array(s, bytemuck::cast([origin, direction])), U::load_array(s, LANES[longest]));
        let ray = pick(M::from_bitmask(s, 0x88), -renamed / renamed[6], renamed);
        Self { ray: bytemuck::cast(*ray), rows: ROWS[longest] }
    }

    #[inline(always)]
    pub fn slopes(&self) -> [f32; 2] {
        [self.ray[0][3], self.ray[1][3]]
    }

    #[inline(always)]
    pub fn rows(&self) -> u32 {
        u32::from_ne_bytes(self.rows)
    }

    /// From the rows of eight, the axes that are renamed to x.
    #[inline(always)]
    pub fn first_axes<S: Simd>(rows: U<S>) -> U<S> {
        (rows >> if cfg!(target_endian = "little") { 5 } else { 29 }) & 3
    }

    /// The axis along which the ray runs fastest.
    #[inline(always)]
    pub fn main_axis(&self) -> usize {
        usize::from(self.rows[2] / 32)
    }

    /// One lane of vectors with renamed axes, under the usual names. The components come twice over.
    #[inline(always)]
    pub fn restore<S: Simd>(&self, vectors: &[F<S>; 6], lane: usize) -> Vec3 {
        let first = (2usize.wrapping_sub(self.main_axis())) & 3;
        Vec3::new(vectors[first][lane], vectors[first + 1][lane], vectors[first + 2][lane])
    }
}

#[inline(always)]
fn renamed<S: Simd>(vector @ V3 { x, y, z }: V3<S>, is_x: M<S>, is_y: M<S>) -> V3<S> {
    V3::pick(is_x, V3::new(y, z, x), V3::pick(is_y, V3::new(z, x, y), vector))
}

/// Where vertices fall in the plane across a ray. A vertex gets the same bits in every leaf that holds it.
#[inline(always)]
pub fn project<S: Simd>(vertex: V3<S>, slopes: [F<S>; 2]) -> [F<S>; 2] {
    [slopes[0].mul_add(vertex.z, vertex.x), slopes[1].mul_add(vertex.z, vertex.y)]
}

/// The values of the edges of projected triangles. Rounding can make one zero but never changes its sign.
#[inline(always)]
pub fn edges<S: Simd>([ax, ay]: [F<S>; 2], [bx, by]: [F<S>; 2], [cx, cy]: [F<S>; 2]) -> [F<S>; 3] {
    [bx * cy - by * cx, cx * ay - cy * ax, ax * by - ay * bx]
}

/// Which projected triangles may hold the ray.
#[inline(always)]
pub fn may_hold<S: Simd>(a: [F<S>; 2], b: [F<S>; 2], c: [F<S>; 2]) -> M<S> {
    let [u, v, w] = edges(a, b, c);
    u.min(v).min(w).simd_ge(0.0) ^ u.max(v).max(w).simd_le(0.0)
}

impl Leaf {
    pub const MAX_TRIANGLES: usize = 7;

    /// Packs triangles, each with its entity and its index, or gives `None` if they do not fit one leaf.
    #[inline]
    pub fn pack(triangles: impl ExactSizeIterator<Item = (u32, u32, [Vec3; 3])>) -> Option<Self> {
        if triangles.len() > Self::MAX_TRIANGLES {
            return None;
        }
        let (mut leaf, count) = (Self::zeroed(), 3 * triangles.len());
        // All corners are fetched before any is compared, so that the reads overlap.
        let (mut corners, mut hashes) = ([Vec3::ZERO; 24], [0.0; 24]);
        for (lane, (entity, index, triangle)) in triangles.enumerate() {
            let owner = entity | index >> LOW_INDEX_BITS << ENTITY_BITS;
            if lane > 0 && leaf.words[7] != owner {
                return None;
            }
            (leaf.words[7], leaf.words[lane]) = (owner, index << CORNER_BITS);
            for (at, corner) in (3 * lane..).zip(triangle) {
                let [x, y, z] = (corner + 0.0).to_array().map(f32::to_bits);
                let hash = x.wrapping_mul(0x9e37_79b9) ^ y.wrapping_mul(0x85eb_ca6b) ^ z.wrapping_mul(0xc2b2_ae35);
                (corners[at], hashes[at]) = (corner, (hash >> 8) as f32);
            }
        }
        let (mut places, mut used) = ([0; 24], 0);
        for at in 0..count {
            let same = |(quad, four): (usize, &[f32; 4])| {
                Vec4::from(*four).cmpeq(Vec4::splat(hashes[at])).bitmask() << (4 * quad)
            };
            let first = hashes.as_chunks().0.iter().enumerate().map(same).sum::<u32>().trailing_zeros() as usize;
            let is_new = (first == at) | Vec3A::from(corners[first]).cmpne(corners[at].into()).any();
            places[at] = std::hint::select_unpredictable(is_new, used, places[first]);
            used += usize::from(is_new);
        }
        if used > 8 {
            return None;
        }
        for (at, &place) in places[..count].iter().enumerate() {
            let [x, y, z] = &mut leaf.coordinates;
            (x[place], y[place], z[place]) = corners[at].into();
            leaf.words[at / 3] |= (place as u32) << (3 * (at % 3));
        }
        Some(leaf)
    }

    #[inline(always)]
    pub fn entity(&self) -> u32 {
        Self::entity_in(self.words[7])
    }

    /// The words that say whose a triangle is: the last, and its own.
    #[inline(always)]
    pub fn words(&self, lane: usize) -> [u32; 2] {
        [self.words[7], self.words[lane & 7]]
    }

    #[inline(always)]
    pub fn entity_in(last_word: u32) -> u32 {
        last_word & ((1 << ENTITY_BITS) - 1)
    }

    /// From such words, the entities and the indices of eight triangles.
    #[inline(always)]
    pub fn owners<S: Simd>(last: U<S>, own: U<S>) -> (U<S>, U<S>) {
        (last & ((1 << ENTITY_BITS) - 1), own >> CORNER_BITS | last >> ENTITY_BITS << LOW_INDEX_BITS)
    }

    /// The index of a triangle in its mesh.
    #[inline(always)]
    pub fn primitive(&self, lane: usize) -> u32 {
        self.words[lane & 7] >> CORNER_BITS | self.words[7] >> ENTITY_BITS << LOW_INDEX_BITS
    }

    /// A bit for each triangle.
    #[inline(always)]
    pub fn used_lanes<S: Simd>(&self, s: S) -> u64 {
        U::load_array(s, self.words).simd_ne(0).to_bitmask() & 0x7f
    }

    /// Which of the vertices a triangle has.
    #[inline(always)]
    pub fn corners(&self, lane: usize) -> [usize; 3] {
        let word = self.words[lane & 7] as usize;
        [word & 7, word >> 3 & 7, word >> 6 & 7]
    }

    /// Where a triangle's corners are.
    #[inline(always)]
    pub fn positions(&self, lane: usize) -> [Vec3A; 3] {
        let [x, y, z] = &self.coordinates;
        self.corners(lane).map(|vertex| Vec3A::new(x[vertex], y[vertex], z[vertex]))
    }

    /// Each vertex as x, y, z, x, y, so that any renaming of the axes is three lanes in a row, and how many are used.
    #[inline(always)]
    pub fn cyclic_vertices<S: Simd>(&self, s: S) -> ([[f32; 8]; 8], usize) {
        let [x, y, z] = [
            F::load_array(s, self.coordinates[0]),
            F::load_array(s, self.coordinates[1]),
            F::load_array(s, self.coordinates[2]),
        ];
        let (low, high) = (V3::new(x, y, z).to_rows(x), V3::new(y, y, y).to_rows(y));
        let words = M::from_bitmask(s, 0x7f).select(U::load_array(s, self.words), U::splat(s, 0));
        let last = (words & 7).max(words >> 3 & 7).max(words >> 6 & 7).reduce_max();
        (std::array::from_fn(|vertex| bytemuck::cast([low[vertex], high[vertex]])), last as usize + 1)
    }

    /// The vertices with the axes renamed.
    #[inline(always)]
    pub fn vertices<S: Simd>(&self, s: S, shear: &Shear) -> V3<S> {
        V3::new(self.row(s, shear.rows[0]), self.row(s, shear.rows[1]), self.row(s, shear.rows[2]))
    }

    #[inline(always)]
    fn row<S: Simd>(&self, s: S, start: u8) -> F<S> {
        let start = usize::from(start & 0x60);
        F::load_array(s, bytemuck::pod_read_unaligned(&bytemuck::bytes_of(self)[start..start + 32]))
    }

    /// The same, from the ray's origin.
    #[inline(always)]
    pub fn relative<S: Simd>(&self, s: S, shear: &Shear) -> V3<S> {
        self.vertices(s, shear) - V3::splat(s, Vec3::from_slice(&shear.ray[0]))
    }

    /// For each renamed axis, the coordinates of one triangle's corners.
    #[inline(always)]
    pub fn triangle<S: Simd>(&self, s: S, lane: usize, shear: &Shear) -> [[f32; 4]; 3] {
        let corners = U::splat(s, self.words[lane & 7]) >> U::load_array(s, [0, 3, 6, 0, 0, 0, 0, 0]);
        let V3 { x, y, z } = self.vertices(s, shear);
        [*permute(x, corners).split().0, *permute(y, corners).split().0, *permute(z, corners).split().0]
    }

    /// From a value for each vertex, those of each triangle's three corners.
    #[inline(always)]
    pub fn at_corners<S: Simd>(&self, values: F<S>) -> [F<S>; 3] {
        let words = U::load_array(values.simd, self.words);
        [permute(values, words), permute(values, words >> 3), permute(values, words >> 6)]
    }

    /// A bit for each triangle that may hold the ray, given the projected vertices.
    #[inline(always)]
    pub fn candidates<S: Simd>(&self, [x, y]: [F<S>; 2]) -> u8 {
        let ([ax, bx, cx], [ay, by, cy]) = (self.at_corners(x), self.at_corners(y));
        may_hold([ax, ay], [bx, by], [cx, cy]).to_bitmask() as u8 & 0x7f
    }
}
