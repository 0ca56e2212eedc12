//! A drawing as a one-page PDF, with its font embedded as publishers require.

use std::collections::BTreeSet;
use std::io::Write;

use flate2::Compression;
use flate2::write::ZlibEncoder;
use pdf_writer::types::{
    CidFontType, FontFlags, LineCapStyle, LineJoinStyle, SystemInfo, UnicodeCmap,
};
use pdf_writer::{Content, Filter, Finish, Name, Pdf, Rect, Ref, Str};
use subsetter::GlyphRemapper;
use ttf_parser::GlyphId;

use super::canvas::{Drawing, Shape};
use super::font::{self, FACE};
use super::{PX, WIDTH};

/// Points in a unit of the canvas.
const SCALE: f32 = 0.75 / PX as f32;
const FONT: Name = Name(b"F");

/// The characters shown so far, and their glyphs' numbers in the embedded font.
struct Letters {
    seen: BTreeSet<char>,
    glyphs: GlyphRemapper,
}

impl Drawing {
    pub fn pdf(&self) -> Vec<u8> {
        let [catalog, pages, page_id, contents, font] = [1, 2, 3, 4, 5].map(Ref::new);
        let mut letters = Letters { seen: BTreeSet::new(), glyphs: GlyphRemapper::new() };
        let (mut content, mut opacities) = (Content::new(), BTreeSet::new());
        let height = self.height as f32 * SCALE;
        content
            .transform([SCALE, 0.0, 0.0, -SCALE, 0.0, height])
            .set_line_join(LineJoinStyle::RoundJoin);
        for (shape, color) in &self.shapes {
            let [red, green, blue] = <[u8; 3]>::from(color.rgb).map(|part| f32::from(part) / 255.0);
            content.save_state().set_fill_rgb(red, green, blue).set_stroke_rgb(red, green, blue);
            if color.alpha < 1.0 {
                let percent = (100.0 * color.alpha).round() as u8;
                content.set_parameters(Name(format!("A{percent}").as_bytes()));
                opacities.insert(percent);
            }
            paint(&mut content, shape, &mut letters);
            content.restore_state();
        }

        let mut pdf = Pdf::new();
        pdf.catalog(catalog).pages(pages);
        pdf.pages(pages).kids([page_id]).count(1);
        let mut page = pdf.page(page_id);
        page.parent(pages).contents(contents).media_box(Rect::new(
            0.0,
            0.0,
            WIDTH as f32 * SCALE,
            height,
        ));
        let mut resources = page.resources();
        resources.fonts().pair(FONT, font);
        let mut states = resources.ext_g_states();
        for percent in opacities {
            let (name, alpha) = (format!("A{percent}"), f32::from(percent) / 100.0);
            states
                .insert(Name(name.as_bytes()))
                .dict()
                .pair(Name(b"CA"), alpha)
                .pair(Name(b"ca"), alpha);
        }
        states.finish();
        resources.finish();
        page.finish();
        pdf.stream(contents, &deflate(&content.finish())).filter(Filter::FlateDecode);
        embed(&mut pdf, font, &letters);
        pdf.finish()
    }
}

fn paint(content: &mut Content, shape: &Shape, letters: &mut Letters) {
    let trace = |content: &mut Content, points: &[(i32, i32)]| {
        content.move_to(points[0].0 as f32, points[0].1 as f32);
        for &(x, y) in &points[1..] {
            content.line_to(x as f32, y as f32);
        }
    };
    match shape {
        Shape::Line { points, width, dash } => {
            content
                .set_line_width(*width as f32)
                .set_dash_pattern(dash.iter().map(|&length| length as f32), 0.0);
            trace(content, points);
            content.stroke();
        }
        Shape::Polygon(points) => {
            trace(content, points);
            content.fill_nonzero();
        }
        // A line of no length with round caps is a disc.
        Shape::Disc { center, radius } => {
            content.set_line_width(2.0 * *radius as f32).set_line_cap(LineCapStyle::RoundCap);
            trace(content, &[*center, *center]);
            content.stroke();
        }
        Shape::Text { text, at, size, anchor, is_upright } => {
            let (x, y, before) =
                (at.0 as f32, at.1 as f32, anchor * font::width(text, *size) as f32);
            let matrix = if *is_upright {
                [1.0, 0.0, 0.0, -1.0, x - before, y]
            } else {
                [0.0, -1.0, -1.0, 0.0, x, y + before]
            };
            letters.seen.extend(text.chars());
            let codes: Vec<u8> = text
                .chars()
                .flat_map(|c| letters.glyphs.remap(font::glyph(c).0).to_be_bytes())
                .collect();
            content
                .begin_text()
                .set_font(FONT, *size as f32)
                .set_text_matrix(matrix)
                .show(Str(&codes))
                .end_text();
        }
    }
}

/// Writes the used part of the font, and the map that lets its text be searched and copied.
fn embed(pdf: &mut Pdf, font: Ref, Letters { seen, glyphs }: &Letters) {
    let [descendant, descriptor, file, to_unicode] =
        [1, 2, 3, 4].map(|step| Ref::new(font.get() + step));
    let subset =
        subsetter::subset(dejavu::sans::regular(), 0, glyphs).expect("the bundled font is sound");
    // Different subsets need different tags of six capitals, or a paper that holds both mixes them up.
    let checksum = crc32fast::hash(&subset);
    let tag: String =
        (0..6).map(|place| char::from(b'A' + (checksum / 26_u32.pow(place) % 26) as u8)).collect();
    let name = format!("{tag}+DejaVuSans");
    let name = Name(name.as_bytes());
    let system = SystemInfo { registry: Str(b"Adobe"), ordering: Str(b"Identity"), supplement: 0 };
    pdf.type0_font(font)
        .base_font(name)
        .encoding_predefined(Name(b"Identity-H"))
        .descendant_font(descendant)
        .to_unicode(to_unicode);
    pdf.cid_font(descendant)
        .subtype(CidFontType::Type2)
        .base_font(name)
        .system_info(system)
        .font_descriptor(descriptor)
        .cid_to_gid_map_predefined(Name(b"Identity"))
        .widths()
        .consecutive(0, glyphs.remapped_gids().map(|glyph| 1000.0 * font::advance(GlyphId(glyph))));
    let scaled = |units: i16| 1000.0 * f32::from(units) / f32::from(FACE.units_per_em());
    let bounds = FACE.global_bounding_box();
    let [left, bottom, right, top] =
        [bounds.x_min, bounds.y_min, bounds.x_max, bounds.y_max].map(scaled);
    pdf.font_descriptor(descriptor)
        .name(name)
        .flags(FontFlags::SYMBOLIC)
        .bbox(Rect::new(left, bottom, right, top))
        .italic_angle(0.0)
        .ascent(scaled(FACE.ascender()))
        .descent(scaled(FACE.descender()))
        .cap_height(scaled(FACE.capital_height().unwrap_or(FACE.ascender())))
        .stem_v(80.0)
        .font_file2(file);
    pdf.stream(file, &deflate(&subset))
        .filter(Filter::FlateDecode)
        .pair(Name(b"Length1"), subset.len() as i32);
    let mut map = UnicodeCmap::<u16>::new(Name(b"Letters"), system);
    for &c in seen {
        glyphs.get(font::glyph(c).0).filter(|&code| code > 0).inspect(|&code| map.pair(code, c));
    }
    pdf.cmap(to_unicode, &map.finish());
}

fn deflate(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).and_then(|()| encoder.finish()).expect("vectors grow")
}
