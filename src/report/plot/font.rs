//! The one font: measured for layout, and embedded in PDF files.

use std::sync::LazyLock;

use ttf_parser::{Face, GlyphId};

pub static FACE: LazyLock<Face<'static>> =
    LazyLock::new(|| Face::parse(dejavu::sans::regular(), 0).expect("the bundled font is sound"));

/// A character's glyph, or the box that stands for a missing one.
pub fn glyph(c: char) -> GlyphId {
    FACE.glyph_index(c).unwrap_or_default()
}

/// A glyph's width at size 1.
pub fn advance(glyph: GlyphId) -> f32 {
    f32::from(FACE.glyph_hor_advance(glyph).unwrap_or(0)) / f32::from(FACE.units_per_em())
}

/// The width of a line. A browser takes missing glyphs, mostly square ones, from another font.
pub fn width(text: &str, size: i32) -> i32 {
    let ems: f32 = text.chars().map(|c| FACE.glyph_index(c).map_or(1.0, advance)).sum();
    (ems * size as f32) as i32
}
