//! An exponential without branches or tables, so that loops over it vectorize.

/// `e^x` for `x ≤ 0`, within 2 units in the last place. Below −708 it is 0.
#[inline(always)]
pub fn exp_nonpositive(x: f64) -> f64 {
    // Adding this rounds to a whole number and leaves it in the low bits.
    const ROUND: f64 = (3u64 << 51) as f64;
    // ln 2 in two parts, the first short enough for exact products.
    const LN_2: (f64, f64) = (6.931_471_803_691_238e-1, 1.908_214_929_270_587_7e-10);
    // 1/n!
    const TAYLOR: [f64; 14] = {
        let (mut terms, mut n, mut factorial) = ([1.0; 14], 1, 1.0);
        while n < 14 {
            factorial *= n as f64;
            terms[n] = 1.0 / factorial;
            n += 1;
        }
        terms
    };

    // x = k ln 2 + r, with |r| ≤ ln 2 / 2.
    let shifted = x.mul_add(std::f64::consts::LOG2_E, ROUND);
    let k = shifted - ROUND;
    let r = k.mul_add(-LN_2.1, k.mul_add(-LN_2.0, x));
    let mut series = TAYLOR[13];
    for n in (0..13).rev() {
        series = series.mul_add(r, TAYLOR[n]);
    }
    let power_of_two = f64::from_bits(shifted.to_bits().wrapping_add(1023) << 52);
    if x < -708.0 { 0.0 } else { series * power_of_two }
}
