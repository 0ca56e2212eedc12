//! Transposition of a block of a matrix.

/// Writes `into[c·into_stride + r] = from[r·from_stride + c]` for a block of `rows` × `columns`.
pub fn transpose(
    (from, from_stride): (&[f32], usize),
    (into, into_stride): (&mut [f32], usize),
    rows: usize,
    columns: usize,
) {
    let (done_rows, done_columns) = (0, 0);
    #[cfg(target_arch = "x86_64")]
    let (done_rows, done_columns) =
        pulp::x86::V3::try_new().map_or((done_rows, done_columns), |simd| {
            simd.vectorize(
                #[inline(always)]
                || {
                    for r in (0..rows / 8).map(|block| 8 * block) {
                        for c in (0..columns / 8).map(|block| 8 * block) {
                            let from = (&from[r * from_stride + c..], from_stride);
                            eight_by_eight(
                                simd,
                                from,
                                &mut into[c * into_stride + r..],
                                into_stride,
                            );
                        }
                    }
                },
            );
            (rows / 8 * 8, columns / 8 * 8)
        });
    for r in 0..rows {
        for c in (if r < done_rows { done_columns } else { 0 })..columns {
            into[c * into_stride + r] = from[r * from_stride + c];
        }
    }
}

/// Each half of a register transposes a 4 × 4 block, by two rounds of interleaving.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn eight_by_eight(
    simd: pulp::x86::V3,
    (from, from_stride): (&[f32], usize),
    into: &mut [f32],
    into_stride: usize,
) {
    use bytemuck::{cast, cast_slice, pod_read_unaligned};
    let avx = simd.avx;
    let mut halves = [[avx._mm256_setzero_ps(); 4]; 2];
    for r in 0..4 {
        let upper = pod_read_unaligned(cast_slice(&from[r * from_stride..][..8]));
        let lower = pod_read_unaligned(cast_slice(&from[(r + 4) * from_stride..][..8]));
        halves[0][r] = avx._mm256_permute2f128_ps::<0x20>(upper, lower);
        halves[1][r] = avx._mm256_permute2f128_ps::<0x31>(upper, lower);
    }
    for (half, mut block) in halves.into_iter().enumerate() {
        for _ in 0..2 {
            block = [
                avx._mm256_unpacklo_ps(block[0], block[2]),
                avx._mm256_unpackhi_ps(block[0], block[2]),
                avx._mm256_unpacklo_ps(block[1], block[3]),
                avx._mm256_unpackhi_ps(block[1], block[3]),
            ];
        }
        for (c, column) in block.into_iter().enumerate() {
            into[(4 * half + c) * into_stride..][..8].copy_from_slice(&cast::<_, [f32; 8]>(column));
        }
    }
}
