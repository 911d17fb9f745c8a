//! The few operations that portable SIMD lacks or does slowly, each with a portable fallback.
#![allow(unsafe_code)]

use super::lanes::*;

/// Asks for the cache line at an address, which need not be valid.
#[inline(always)]
pub fn prefetch<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch is a hint that never faults, and SSE is part of x86-64.
    unsafe {
        core::arch::x86_64::_mm_prefetch::<{ core::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}

/// Makes the compiler align a kernel's frame. Otherwise spilt vectors straddle cache lines, and by bad luck pages.
#[inline(always)]
pub fn align_stack() {
    #[repr(align(32))]
    struct Aligned(#[allow(dead_code)] u8);
    std::hint::black_box(&mut Aligned(0));
}

/// Lane `i` of the result is the lane of `values` that the low three bits of `lanes[i]` name.
#[inline(always)]
pub fn permute<S: Simd>(values: F<S>, lanes: U<S>) -> F<S> {
    let s = values.simd;
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = s.level().as_avx2() {
        return F::load_array(s, x86::permute(avx2, *values, *lanes));
    }
    F::from_fn(s, |i| values[lanes[i] as usize & 7])
}

/// The numbers of the lanes whose bit is set, in order, followed by anything. With [`permute`] it packs a vector.
#[inline(always)]
pub fn set_lanes<S: Simd>(s: S, bits: u8) -> U<S> {
    static TABLE: [[u8; 8]; 256] = {
        let mut table = [[0; 8]; 256];
        let mut at = 0;
        while at < 256 * 8 {
            let (bits, lane) = (at / 8, at % 8);
            table[bits][(bits & ((1 << lane) - 1)).count_ones() as usize] = lane as u8;
            at += 1;
        }
        table
    };
    widen_bytes(s, &TABLE[bits as usize])
}

/// The numbers whose bit is set, in order, followed by any of them.
#[inline(always)]
pub fn keep_numbers<S: Simd>(numbers: fearless_simd::u16x8<S>, bits: u8) -> fearless_simd::u16x8<S> {
    #[repr(align(16))]
    struct Shuffles([[u8; 16]; 256]);
    static TABLE: Shuffles = {
        let mut table = [[0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1]; 256];
        let mut at = 0;
        while at < 256 * 16 {
            let (bits, byte) = (at / 16, at % 16);
            table[bits][2 * (bits & ((1 << (byte / 2)) - 1)).count_ones() as usize + byte % 2] = byte as u8;
            at += 1;
        }
        Shuffles(table)
    };
    numbers.swizzle_dyn(fearless_simd::u8x16::load_array_ref(numbers.simd, &TABLE.0[usize::from(bits)]))
}

/// Lane `i` of the result is the byte that the low three bits of `lanes[i]` name, as a float.
#[inline(always)]
pub fn widen_in_order<S: Simd>(bytes: &[u8; 8], lanes: U<S>) -> F<S> {
    let s = lanes.simd;
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = s.level().as_avx2() {
        let shuffle = *(lanes & 7 | 0x8080_8000);
        return I::load_array(s, x86::shuffle_bytes(avx2, i64::from_le_bytes(*bytes), shuffle)).to_float();
    }
    F::from_fn(s, |i| bytes[lanes[i] as usize & 7].into())
}

/// Appends the records whose bit is set, without a branch for each.
#[inline(always)]
pub fn push_kept<T: Copy>(records: &mut Vec<T>, bits: u8, record: impl Fn(usize) -> T) {
    records.reserve(LANES);
    let (room, mut count) = (&mut records.spare_capacity_mut()[..LANES], 0);
    for lane in 0..LANES {
        room[count].write(record(lane));
        count += usize::from(bits >> lane & 1);
    }
    // SAFETY: the count only ever moved past places that had just been written, within the room.
    unsafe { records.set_len(records.len() + count) }
}

/// Eight bytes as floats.
#[inline(always)]
pub fn widen<S: Simd>(s: S, bytes: &[u8; 8]) -> F<S> {
    widen_bytes(s, bytes).bitcast::<I<S>>().to_float()
}

/// Eight bytes as integers.
#[inline(always)]
pub fn widen_bytes<S: Simd>(s: S, bytes: &[u8; 8]) -> U<S> {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = s.level().as_avx2() {
        return U::load_array(s, x86::widen(avx2, i64::from_le_bytes(*bytes)));
    }
    U::from_fn(s, |i| bytes[i].into())
}

/// Turns eight rows of four numbers into four vectors.
#[inline(always)]
pub fn rows_to_lanes<S: Simd>(s: S, rows: [[f32; 4]; 8]) -> [F<S>; 4] {
    let [r0, r1, r2, r3, r4, r5, r6, r7] = rows;
    transpose_halves([join(s, r0, r4), join(s, r1, r5), join(s, r2, r6), join(s, r3, r7)])
}

/// Turns four vectors into eight rows of four numbers.
#[inline(always)]
pub fn lanes_to_rows<S: Simd>(vectors: [F<S>; 4]) -> [[f32; 4]; 8] {
    let [a, b, c, d] = transpose_halves(vectors);
    let [(r0, r4), (r1, r5), (r2, r6), (r3, r7)] = [a.split(), b.split(), c.split(), d.split()];
    [*r0, *r1, *r2, *r3, *r4, *r5, *r6, *r7]
}

#[inline(always)]
fn join<S: Simd>(s: S, low: [f32; 4], high: [f32; 4]) -> F<S> {
    fearless_simd::f32x4::load_array(s, low).combine(high)
}

/// Transposes the lower halves of four vectors as a 4x4 matrix, and the upper halves likewise.
#[inline(always)]
fn transpose_halves<S: Simd>([a, b, c, d]: [F<S>; 4]) -> [F<S>; 4] {
    let s = a.simd;
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = s.level().as_avx2() {
        let [a, b, c, d] = x86::transpose_halves(avx2, [*a, *b, *c, *d]);
        return [F::load_array(s, a), F::load_array(s, b), F::load_array(s, c), F::load_array(s, d)];
    }
    [0, 1, 2, 3].map(|k| F::load_array(s, [a[k], b[k], c[k], d[k], a[k + 4], b[k + 4], c[k + 4], d[k + 4]]))
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use core::arch::x86_64::*;

    use bytemuck::cast;
    use fearless_simd::kernel;

    kernel!(
        #[inline(always)]
        pub fn permute(avx2: Avx2, values: [f32; 8], lanes: [u32; 8]) -> [f32; 8] {
            let _ = avx2;
            cast(_mm256_permutevar8x32_ps(cast(values), cast(lanes)))
        }
    );

    kernel!(
        #[inline(always)]
        pub fn widen(avx2: Avx2, bytes: i64) -> [u32; 8] {
            let _ = avx2;
            cast(_mm256_cvtepu8_epi32(_mm_cvtsi64_si128(bytes)))
        }
    );

    kernel!(
        #[inline(always)]
        pub fn shuffle_bytes(avx2: Avx2, bytes: i64, shuffle: [u32; 8]) -> [i32; 8] {
            let _ = avx2;
            cast(_mm256_shuffle_epi8(_mm256_set1_epi64x(bytes), cast(shuffle)))
        }
    );

    kernel!(
        #[inline(always)]
        pub fn transpose_halves(avx2: Avx2, rows: [[f32; 8]; 4]) -> [[f32; 8]; 4] {
            let _ = avx2;
            let [a, b, c, d]: [__m256; 4] = cast(rows);
            let (ab_low, ab_high) = (_mm256_unpacklo_ps(a, b), _mm256_unpackhi_ps(a, b));
            let (cd_low, cd_high) = (_mm256_unpacklo_ps(c, d), _mm256_unpackhi_ps(c, d));
            cast([
                _mm256_shuffle_ps::<0x44>(ab_low, cd_low),
                _mm256_shuffle_ps::<0xee>(ab_low, cd_low),
                _mm256_shuffle_ps::<0x44>(ab_high, cd_high),
                _mm256_shuffle_ps::<0xee>(ab_high, cd_high),
            ])
        }
    );
}
