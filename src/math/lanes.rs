//! Eight lanes at a time: numbers, masks and 3D vectors, and the way to and from arrays of records.
//!
//! Kernels import this module whole. `s` is always the token of the instruction set.

use std::ops::{Add, Div, Mul, Neg, Sub};

use bytemuck::Pod;
pub use fearless_simd::prelude::*;
pub use fearless_simd_macros::simd;
use glam::{Mat3, Vec3};

use super::intrinsics::{lanes_to_rows, permute, push_kept, rows_to_lanes, set_lanes};

pub const LANES: usize = 8;
/// Eight floats.
pub type F<S> = fearless_simd::f32x8<S>;
/// Eight unsigned integers.
pub type U<S> = fearless_simd::u32x8<S>;
/// Eight signed integers.
pub type I<S> = fearless_simd::i32x8<S>;
/// Eight truth values.
pub type M<S> = fearless_simd::mask32x8<S>;

/// The largest `f32` below one.
pub const BELOW_ONE: f32 = 1.0 - f32::EPSILON / 2.0;

#[inline(always)]
pub fn splat<S: Simd>(s: S, value: f32) -> F<S> {
    F::splat(s, value)
}

/// Lane by lane, `yes` where the mask is set and `no` elsewhere. Either may be a single number.
#[inline(always)]
pub fn pick<S: Simd>(mask: M<S>, yes: impl SimdInto<F<S>, S>, no: impl SimdInto<F<S>, S>) -> F<S> {
    let s = mask.token();
    mask.select(yes.simd_into(s), no.simd_into(s))
}

#[inline(always)]
pub fn square<S: Simd>(x: F<S>) -> F<S> {
    x * x
}

/// The square root, or zero where rounding has made the argument negative.
#[inline(always)]
pub fn safe_sqrt<S: Simd>(x: F<S>) -> F<S> {
    x.max(0.0).sqrt()
}

/// The quotient, or zero where the divisor is not positive.
#[inline(always)]
pub fn ratio<S: Simd>(x: F<S>, divisor: F<S>) -> F<S> {
    pick(divisor.simd_gt(0.0), x / divisor, 0.0)
}

/// Eight points, directions or colours.
#[derive(Clone, Copy, Debug)]
pub struct V3<S: Simd> {
    pub x: F<S>,
    pub y: F<S>,
    pub z: F<S>,
}

impl<S: Simd> ExtractToken for V3<S> {
    type S = S;

    #[inline(always)]
    fn token(&self) -> S {
        self.x.simd
    }
}

impl<S: Simd> V3<S> {
    #[inline(always)]
    pub fn new(x: F<S>, y: F<S>, z: F<S>) -> Self {
        Self { x, y, z }
    }

    #[inline(always)]
    pub fn splat(s: S, vector: Vec3) -> Self {
        Self::new(splat(s, vector.x), splat(s, vector.y), splat(s, vector.z))
    }

    #[inline(always)]
    pub fn zero(s: S) -> Self {
        Self::splat(s, Vec3::ZERO)
    }

    /// The same value in all three components.
    #[inline(always)]
    pub fn grey(value: F<S>) -> Self {
        Self::new(value, value, value)
    }

    #[inline(always)]
    pub fn pick(mask: M<S>, yes: Self, no: Self) -> Self {
        Self::new(mask.select(yes.x, no.x), mask.select(yes.y, no.y), mask.select(yes.z, no.z))
    }

    /// Zero where the mask is not set, even in place of NaN.
    #[inline(always)]
    pub fn only(self, mask: M<S>) -> Self {
        Self::pick(mask, self, Self::zero(self.token()))
    }

    /// Negated in the lanes where `sign` is negative.
    #[inline(always)]
    pub fn flipped_by(self, sign: F<S>) -> Self {
        self * splat(self.token(), 1.0).copysign(sign)
    }

    #[inline(always)]
    pub fn dot(self, other: Self) -> F<S> {
        self.x.mul_add(other.x, self.y.mul_add(other.y, self.z * other.z))
    }

    #[inline(always)]
    pub fn cross(self, o: Self) -> Self {
        Self::new(self.y * o.z - self.z * o.y, self.z * o.x - self.x * o.z, self.x * o.y - self.y * o.x)
    }

    #[inline(always)]
    pub fn length_squared(self) -> F<S> {
        self.dot(self)
    }

    #[inline(always)]
    pub fn normalize(self) -> Self {
        self / self.length_squared().sqrt()
    }

    #[inline(always)]
    pub fn abs(self) -> Self {
        Self::new(self.x.abs(), self.y.abs(), self.z.abs())
    }

    #[inline(always)]
    pub fn max_element(self) -> F<S> {
        self.x.max(self.y).max(self.z)
    }

    #[inline(always)]
    pub fn sum(self) -> F<S> {
        self.x + self.y + self.z
    }

    /// The mirror image about a unit normal. Both point away from the surface.
    #[inline(always)]
    pub fn reflect(self, normal: Self) -> Self {
        normal * (self.dot(normal) * 2.0) - self
    }

    #[inline(always)]
    pub fn transformed(self, matrix: &Mat3) -> Self {
        let s = self.token();
        Self::splat(s, matrix.x_axis) * self.x
            + Self::splat(s, matrix.y_axis) * self.y
            + Self::splat(s, matrix.z_axis) * self.z
    }

    /// One lane's vector in all lanes.
    #[inline(always)]
    pub fn broadcast(self, lane: usize) -> Self {
        Self::splat(self.token(), self.lane(lane))
    }

    #[inline(always)]
    pub fn lane(&self, lane: usize) -> Vec3 {
        Vec3::new(self.x[lane], self.y[lane], self.z[lane])
    }

    #[inline(always)]
    pub fn set_lane(&mut self, lane: usize, vector: Vec3) {
        (self.x[lane], self.y[lane], self.z[lane]) = vector.into();
    }

    /// Each lane as a row of x, y, z and `w`.
    #[inline(always)]
    pub fn to_rows(self, w: F<S>) -> [[f32; 4]; LANES] {
        lanes_to_rows([self.x, self.y, self.z, w])
    }
}

macro_rules! componentwise {
    ($($trait:ident $method:ident),*) => {$(
        impl<S: Simd> $trait for V3<S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self::new(self.x.$method(other.x), self.y.$method(other.y), self.z.$method(other.z))
            }
        }
    )*};
}
componentwise!(Add add, Sub sub, Mul mul, Div div);

impl<S: Simd> Mul<F<S>> for V3<S> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, factor: F<S>) -> Self {
        self * Self::grey(factor)
    }
}

impl<S: Simd> Mul<f32> for V3<S> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, factor: f32) -> Self {
        self * splat(self.token(), factor)
    }
}

impl<S: Simd> Div<F<S>> for V3<S> {
    type Output = Self;

    #[inline(always)]
    fn div(self, divisor: F<S>) -> Self {
        self.mul(divisor.recip())
    }
}

impl<S: Simd> Neg for V3<S> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self::new(-self.x, -self.y, -self.z)
    }
}

/// Eight orthonormal bases.
#[derive(Clone, Copy)]
pub struct Basis<S: Simd> {
    pub x: V3<S>,
    pub y: V3<S>,
    pub z: V3<S>,
}

impl<S: Simd> Basis<S> {
    /// Any basis around a unit vector (Duff et al. 2017, "Building an orthonormal basis, revisited").
    #[inline(always)]
    pub fn around(z: V3<S>) -> Self {
        let sign = splat(z.token(), 1.0).copysign(z.z);
        let a = -(sign + z.z).recip();
        let b = z.x * z.y * a;
        let x = V3::new(sign * z.x * z.x * a + 1.0, sign * b, -sign * z.x);
        Self { x, y: V3::new(b, z.y * z.y * a + sign, -z.y), z }
    }

    /// The basis around a unit vector whose x is nearest to `tangent`; any basis where that has no direction.
    #[inline(always)]
    pub fn along(z: V3<S>, tangent: V3<S>) -> Self {
        let tangent = tangent / tangent.abs().max_element();
        let x = tangent - z * z.dot(tangent);
        let (usable, x, any) = (x.length_squared().simd_gt(1e-6), x.normalize(), Self::around(z));
        Self { x: V3::pick(usable, x, any.x), y: V3::pick(usable, z.cross(x), any.y), z }
    }

    #[inline(always)]
    pub fn to_local(self, world: V3<S>) -> V3<S> {
        V3::new(world.dot(self.x), world.dot(self.y), world.dot(self.z))
    }

    #[inline(always)]
    pub fn to_world(self, local: V3<S>) -> V3<S> {
        self.x * local.x + self.y * local.y + self.z * local.z
    }
}

/// Eight records of a table, one for each lane. Loading four fields by a transpose beats four gathers.
pub struct Rows<'a, S, T> {
    s: S,
    rows: [&'a T; LANES],
}

impl<S: Simd, T> ExtractToken for Rows<'_, S, T> {
    type S = S;

    #[inline(always)]
    fn token(&self) -> S {
        self.s
    }
}

impl<'a, S: Simd, T: Pod> Rows<'a, S, T> {
    #[inline(always)]
    pub fn new(s: S, table: &'a [T], indices: &[u32; LANES]) -> Self {
        let mut rows = [&table[indices[0] as usize]; LANES];
        for lane in 1..LANES {
            rows[lane] = &table[indices[lane] as usize];
        }
        Self { s, rows }
    }

    #[inline(always)]
    pub fn numbered(s: S, table: &'a [T], numbers: &[u16; LANES]) -> Self {
        let mut rows = [&table[usize::from(numbers[0])]; LANES];
        for lane in 1..LANES {
            rows[lane] = &table[usize::from(numbers[lane])];
        }
        Self { s, rows }
    }

    /// Eight in a row. The table's last fills the lanes beyond it.
    #[inline(always)]
    pub fn run(s: S, table: &'a [T], first: usize) -> Self {
        match table[first..].first_chunk::<LANES>() {
            Some(run) => Self { s, rows: run.each_ref() },
            None => Self { s, rows: std::array::from_fn(|lane| &table[(first + lane).min(table.len() - 1)]) },
        }
    }

    /// The four words from a byte offset on: usually a vector and the field after it.
    #[inline(always)]
    pub fn quad(&self, offset: usize) -> (V3<S>, F<S>) {
        let mut words = [[0.0; 4]; LANES];
        for (words, &row) in words.iter_mut().zip(&self.rows) {
            *words = bytemuck::pod_read_unaligned(&bytemuck::bytes_of(row)[offset..offset + 16]);
        }
        let [x, y, z, w] = rows_to_lanes(self.s, words);
        (V3::new(x, y, z), w)
    }
}

/// The first and the second words of one to eight records. The last record fills the spare lanes.
#[inline(always)]
pub fn pairs_to_lanes<S: Simd, T: Pod>(s: S, records: &[T]) -> (F<S>, F<S>) {
    let filled =
        records.try_into().unwrap_or_else(|_| std::array::from_fn(|lane| records[lane.min(records.len() - 1)]));
    let [low, high] = bytemuck::cast::<[T; LANES], _>(filled);
    F::load_array(s, low).deinterleave(F::load_array(s, high))
}

/// Cuts a list of indices into groups of eight and says which lanes count. The last group repeats its first index.
#[inline(always)]
pub fn groups<S: Simd>(s: S, indices: &[u32]) -> impl Iterator<Item = ([u32; LANES], M<S>)> {
    indices.chunks(LANES).map(
        #[inline(always)]
        move |chunk| {
            let group =
                chunk.try_into().unwrap_or_else(|_| std::array::from_fn(|lane| *chunk.get(lane).unwrap_or(&chunk[0])));
            (group, M::from_bitmask(s, (1 << chunk.len()) - 1))
        },
    )
}

/// Appends one record for each lane of the mask, made of that lane's row of every quad, without a branch per lane.
#[inline(always)]
pub fn push_lanes<S: Simd, T: Pod, const N: usize>(records: &mut Vec<T>, mask: M<S>, quads: [[[f32; 4]; LANES]; N]) {
    push_kept(
        records,
        mask.to_bitmask() as u8,
        #[inline(always)]
        |lane| bytemuck::cast::<[[f32; 4]; N], T>(std::array::from_fn(|quad| quads[quad][lane])),
    );
}

/// The same for records of one word.
#[inline(always)]
pub fn push_words<S: Simd, T: Pod>(records: &mut Vec<T>, mask: M<S>, words: U<S>) {
    let (start, bits) = (records.len(), mask.to_bitmask() as u8);
    records.extend_from_slice(bytemuck::cast_slice(
        permute(F::from_bits(words), set_lanes(mask.token(), bits)).as_array(),
    ));
    records.truncate(start + bits.count_ones() as usize);
}
