//! The encodings of compressed messages. A message's size is that of its encoding.

use crate::input::form::{Count, Number};
use crate::input::{Keys, Kind};
use crate::math::Precision;

const SCALE_BYTES: usize = size_of::<f64>();
const INDEX_BYTES: usize = size_of::<u32>();

/// `compression` of `[network]`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Compression {
    pub(crate) codec: Codec,
    /// γ, the share of the public copies' disagreement that a step takes out.
    pub(crate) gamma: f64,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Codec {
    Single,
    /// A scale, then the nearest of `2^bits − 1` levels for each entry, packed from the low bit.
    Quantize {
        bits: usize,
    },
    /// An index and a value for each of the largest entries.
    TopK {
        fraction: f64,
    },
}

pub(super) const COMPRESSIONS: &[Kind<Option<Compression>>] = &[
    Kind { name: "none", about: "Every entry as it is", read: |_| None },
    Kind {
        name: "f32",
        about: "Four bytes for each entry",
        read: |_| Some(Compression { codec: Codec::Single, gamma: 1.0 }),
    },
    Kind {
        name: "quantize",
        about: "A few bits for each entry",
        read: |keys| {
            let bits = keys.required("bits", "The bits of an entry", Count(2, 32));
            Some(Compression::read(keys, Codec::Quantize { bits }, 1.0))
        },
    },
    Kind {
        name: "top-k",
        about: "Only the largest entries",
        read: |keys| {
            let fraction = keys.required("fraction", "The share of entries sent", SHARE);
            Some(Compression::read(keys, Codec::TopK { fraction }, 0.3))
        },
    },
];

const SHARE: Number = Number::Between(1e-9, 1.0);

impl Compression {
    fn read(keys: &mut Keys<'_>, codec: Codec, gamma: f64) -> Self {
        Self { codec, gamma: keys.or("gamma", "The size of the mixing step", SHARE, gamma) }
    }
}

impl Codec {
    /// The size of the encoding of `len` entries.
    pub fn bytes(self, len: usize, precision: Precision) -> usize {
        match self {
            Self::Single => len * size_of::<f32>(),
            Self::Quantize { bits } => SCALE_BYTES + (len * bits).div_ceil(8),
            Self::TopK { fraction } => {
                // 0.07 × 100 is a hair above 7.
                let kept = (fraction * len as f64 * (1.0 - 1e-12)).ceil() as usize;
                kept * (INDEX_BYTES + precision.bytes())
            }
        }
    }

    /// Fills `out`, which has the encoding's size.
    pub fn encode(self, values: &[f64], precision: Precision, out: &mut [u8]) {
        match self {
            Self::Single => (out.as_chunks_mut().0.iter_mut().zip(values))
                .for_each(|(out, &value)| *out = (value as f32).to_le_bytes()),
            Self::Quantize { bits } => quantize(values, bits, out),
            Self::TopK { .. } => keep_largest(values, precision, out),
        }
    }

    /// `sum += weight · decoded`.
    pub fn add_decoded(self, bytes: &[u8], precision: Precision, weight: f64, sum: &mut [f64]) {
        match self {
            Self::Single => (sum.iter_mut().zip(bytes.as_chunks().0))
                .for_each(|(sum, &bytes)| *sum += weight * f64::from(f32::from_le_bytes(bytes))),
            Self::Quantize { bits } => {
                let (scale, mut packed) =
                    (read_real(&bytes[..SCALE_BYTES]), bytes[SCALE_BYTES..].iter());
                let (step, mut buffer, mut held) = (scale / middle(bits), 0_u64, 0);
                for sum in sum {
                    while held < bits {
                        buffer |= u64::from(*packed.next().unwrap_or(&0)) << held;
                        held += 8;
                    }
                    let level = (buffer & ((1 << bits) - 1)) as u32;
                    *sum += weight * ((f64::from(level) - middle(bits)) * step);
                    (buffer, held) = (buffer >> bits, held - bits);
                }
            }
            Self::TopK { .. } => {
                let entries = bytes.chunks_exact(INDEX_BYTES + precision.bytes());
                for (index, value) in entries.filter_map(<[u8]>::split_first_chunk) {
                    sum[u32::from_le_bytes(*index) as usize] += weight * read_real(value);
                }
            }
        }
    }
}

/// The level that stands for 0, and so the number of levels on each side of it.
fn middle(bits: usize) -> f64 {
    f64::from((1_u32 << (bits - 1)) - 1)
}

fn quantize(values: &[f64], bits: usize, out: &mut [u8]) {
    let scale = values.iter().fold(0.0, |most: f64, value| most.max(value.abs()));
    let (header, packed) = out.split_at_mut(SCALE_BYTES);
    header.copy_from_slice(&scale.to_le_bytes());
    let (mut packed, mut buffer, mut held) = (packed.iter_mut(), 0_u64, 0);
    for value in values {
        // At a scale of 0 this is level 0, which like any other then stands for 0.
        let level = ((value / scale + 1.0) * middle(bits) + 0.5) as u32;
        buffer |= u64::from(level) << held;
        held += bits;
        while held >= 8 {
            packed.next().into_iter().for_each(|byte| *byte = buffer as u8);
            (buffer, held) = (buffer >> 8, held - 8);
        }
    }
    packed.for_each(|byte| *byte = buffer as u8);
}

fn keep_largest(values: &[f64], precision: Precision, out: &mut [u8]) {
    let entries = out.chunks_exact_mut(INDEX_BYTES + precision.bytes());
    // Sizes are ordered as their bits are. Of equal ones, the earlier is kept.
    let key = |(value, index): (&f64, u32)| (!value.abs().to_bits(), index);
    let mut order: Vec<_> = values.iter().zip(0..).map(key).collect();
    if entries.len() < order.len() {
        order.select_nth_unstable(entries.len());
    }
    for (entry, (_, index)) in entries.zip(order) {
        let (head, tail) = entry.split_at_mut(INDEX_BYTES);
        head.copy_from_slice(&index.to_le_bytes());
        let value = values[index as usize];
        match precision {
            Precision::Single => tail.copy_from_slice(&(value as f32).to_le_bytes()),
            Precision::Double => tail.copy_from_slice(&value.to_le_bytes()),
        }
    }
}

fn read_real(bytes: &[u8]) -> f64 {
    match bytes.try_into() {
        Ok(single) => f32::from_le_bytes(single).into(),
        Err(_) => f64::from_le_bytes(bytes.try_into().expect("a number has four bytes or eight")),
    }
}
