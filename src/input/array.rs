//! Arrays of numbers as binary files pack them.

use std::path::Path;

use super::{InputError, memory};

/// An array of finite numbers.
#[derive(Debug, Clone, PartialEq)]
pub struct Array {
    /// The length of each axis.
    pub shape: Vec<usize>,
    /// The entries, row-major.
    pub values: Vec<f64>,
}

/// How one entry is packed.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Element {
    size: usize,
    big_endian: bool,
    from_bits: fn(u64) -> f64,
}

impl Element {
    /// The element that NumPy calls `name`, such as `<f8`, if it is a real number.
    pub fn named(name: &str) -> Option<Self> {
        let (order, kind) = name.split_at_checked(1)?;
        let from_bits: fn(u64) -> f64 = match kind {
            "b1" | "u1" | "u2" | "u4" | "u8" => |bits| bits as f64,
            "i1" => |bits| f64::from(bits as i8),
            "i2" => |bits| f64::from(bits as i16),
            "i4" => |bits| f64::from(bits as i32),
            "i8" => |bits| bits as i64 as f64,
            "f2" => from_half,
            "f4" => |bits| f32::from_bits(bits as u32).into(),
            "f8" => f64::from_bits,
            _ => return None,
        };
        Some(Self { size: kind[1..].parse().ok()?, big_endian: order == ">", from_bits })
    }

    fn read(&self, bytes: &[u8]) -> f64 {
        let push = |bits: u64, &byte: &u8| bits << 8 | u64::from(byte);
        (self.from_bits)(match self.big_endian {
            true => bytes.iter().fold(0, push),
            false => bytes.iter().rfold(0, push),
        })
    }
}

/// IEEE 754 binary16: a sign, 5 bits of exponent and 10 of fraction.
fn from_half(bits: u64) -> f64 {
    let (exponent, fraction) = ((bits >> 10 & 31) as i32, (bits & 1023) as f64);
    let size = match exponent {
        0 => fraction * 2f64.powi(-24),
        31 => f64::NAN,
        _ => (1024.0 + fraction) * 2f64.powi(exponent - 25),
    };
    if bits >> 15 == 0 { size } else { -size }
}

/// An array still in its file's element type, row-major.
#[derive(Debug)]
pub(crate) struct Packed<'a> {
    path: &'a Path,
    /// What messages call it.
    name: String,
    pub shape: Vec<usize>,
    element: Element,
    bytes: Vec<u8>,
}

impl<'a> Packed<'a> {
    /// Refuses `bytes` that are not exactly the entries of `shape`.
    pub fn new(
        path: &'a Path,
        name: String,
        shape: Vec<usize>,
        element: Element,
        bytes: Vec<u8>,
    ) -> Result<Self, InputError> {
        let needed = shape.iter().try_fold(element.size, |size, &axis| size.checked_mul(axis));
        let array = Self { path, name, shape, element, bytes };
        if needed == Some(array.bytes.len()) {
            return Ok(array);
        }
        let found = array.bytes.len();
        Err(array.misshapen(&format!("its {found} bytes do not fit that; the file is damaged")))
    }

    /// The file that holds the array.
    pub fn path(&self) -> &'a Path {
        self.path
    }

    /// A fault in the array's shape.
    pub fn misshapen(&self, but: &str) -> InputError {
        let message = format!("{} has shape {:?}, but {but}", self.name, self.shape);
        InputError::in_file(self.path, message)
    }

    /// Reorders entries that were stored with the first axis running fastest.
    pub fn undo_fortran_order(&mut self) -> Result<(), InputError> {
        let size = self.element.size;
        let mut ordered = Vec::new();
        memory::reserve(self.path, &mut ordered, self.bytes.len())?;
        for entry in 0..self.bytes.len() / size {
            let peel =
                |(rest, at): (usize, usize), axis: &usize| (rest / axis, at * axis + rest % axis);
            let (_, at) = self.shape.iter().rfold((entry, 0), peel);
            ordered.extend_from_slice(&self.bytes[at * size..][..size]);
        }
        self.bytes = ordered;
        Ok(())
    }

    /// Takes the entries out, if they are unsigned bytes.
    pub fn take_bytes(&mut self) -> Option<Vec<u8>> {
        let is_byte = self.element.size == 1 && self.element.read(&[255]) == 255.0;
        is_byte.then(|| std::mem::take(&mut self.bytes))
    }

    /// The entries as numbers, all finite.
    pub fn unpack(self) -> Result<Array, InputError> {
        let entries = self.bytes.chunks_exact(self.element.size);
        let mut values = Vec::new();
        memory::reserve(self.path, &mut values, entries.len())?;
        values.extend(entries.map(|entry| self.element.read(entry)));
        if let Some(at) = values.iter().position(|value| !value.is_finite()) {
            let message = format!("entry {at} of {} (row-major, from 0) is not finite", self.name);
            return Err(InputError::in_file(self.path, message));
        }
        Ok(Array { shape: self.shape, values })
    }
}
