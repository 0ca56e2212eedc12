//! A `plotters` backend that keeps what is drawn on it.

use std::cell::{Cell, RefCell};

use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};
use plotters_backend::{
    BackendColor, BackendCoord, BackendStyle, BackendTextStyle, DrawingErrorKind,
};

use super::{INK, WIDTH};
use crate::report::format::terminal_text;

/// The outcome of drawing with `plotters`.
pub type Drawn = Result<(), DrawingAreaErrorKind<!>>;
pub type Area<'a> = DrawingArea<&'a Canvas, Shift>;
type Kept = Result<(), DrawingErrorKind<!>>;

/// y runs downwards.
pub enum Shape {
    Line {
        points: Vec<BackendCoord>,
        width: u32,
        dash: &'static [i32],
    },
    Polygon(Vec<BackendCoord>),
    Disc {
        center: BackendCoord,
        radius: u32,
    },
    /// `at` is on the baseline, with the share `anchor` of the text before it.
    Text {
        text: String,
        at: BackendCoord,
        size: i32,
        anchor: f32,
        is_upright: bool,
    },
}

/// A finished figure, on white so that it reads on any page.
pub struct Drawing {
    pub(super) height: i32,
    pub(super) shapes: Vec<(Shape, BackendColor)>,
}

pub struct Canvas {
    height: i32,
    shapes: RefCell<Vec<(Shape, BackendColor)>>,
    /// The dashes of lines from now on. Those of `plotters` are a shape each.
    pub dash: Cell<&'static [i32]>,
}

impl Canvas {
    pub fn draw(height: i32, draw: impl FnOnce(&Self, &Area<'_>) -> Drawn) -> Drawing {
        let canvas = Self { height, shapes: RefCell::default(), dash: Cell::new(&[]) };
        canvas
            .keep(Shape::Polygon(corners((0, 0), (WIDTH, height))), WHITE.to_backend_color())
            .ok();
        draw(&canvas, &(&canvas).into_drawing_area()).expect("a canvas takes any shape");
        Drawing { height, shapes: canvas.shapes.into_inner() }
    }

    fn keep(&self, shape: Shape, color: BackendColor) -> Kept {
        self.shapes.borrow_mut().extend((color.alpha > 0.0).then_some((shape, color)));
        Ok(())
    }
}

/// Dark text, placed by its middle height.
pub fn lettering(size: i32, side: HPos) -> TextStyle<'static> {
    ("sans-serif", size).into_font().color(&INK).pos(Pos::new(side, VPos::Center))
}

fn corners((left, top): BackendCoord, (right, bottom): BackendCoord) -> Vec<BackendCoord> {
    vec![(left, top), (right, top), (right, bottom), (left, bottom)]
}

/// Rectangles and circles are always filled.
impl DrawingBackend for &Canvas {
    type ErrorType = !;

    fn get_size(&self) -> (u32, u32) {
        (WIDTH as u32, self.height as u32)
    }

    fn ensure_prepared(&mut self) -> Kept {
        Ok(())
    }

    fn present(&mut self) -> Kept {
        Ok(())
    }

    fn draw_pixel(&mut self, (x, y): BackendCoord, color: BackendColor) -> Kept {
        self.keep(Shape::Polygon(corners((x, y), (x + 1, y + 1))), color)
    }

    fn draw_line<S: BackendStyle>(
        &mut self,
        from: BackendCoord,
        to: BackendCoord,
        style: &S,
    ) -> Kept {
        self.draw_path([from, to], style)
    }

    fn draw_rect<S: BackendStyle>(
        &mut self,
        from: BackendCoord,
        to: BackendCoord,
        style: &S,
        _: bool,
    ) -> Kept {
        self.fill_polygon(corners(from, to), style)
    }

    fn draw_path<S: BackendStyle, I: IntoIterator<Item = BackendCoord>>(
        &mut self,
        path: I,
        style: &S,
    ) -> Kept {
        let points: Vec<_> = path.into_iter().collect();
        if points.len() < 2 {
            return Ok(());
        }
        self.keep(
            Shape::Line { points, width: style.stroke_width(), dash: self.dash.get() },
            style.color(),
        )
    }

    fn draw_circle<S: BackendStyle>(
        &mut self,
        center: BackendCoord,
        radius: u32,
        style: &S,
        _: bool,
    ) -> Kept {
        self.keep(Shape::Disc { center, radius }, style.color())
    }

    fn fill_polygon<S: BackendStyle, I: IntoIterator<Item = BackendCoord>>(
        &mut self,
        path: I,
        style: &S,
    ) -> Kept {
        let points: Vec<_> = path.into_iter().collect();
        if points.len() < 3 { Ok(()) } else { self.keep(Shape::Polygon(points), style.color()) }
    }

    fn draw_text<S: BackendTextStyle>(
        &mut self,
        text: &str,
        style: &S,
        (x, y): BackendCoord,
    ) -> Kept {
        let anchor = match style.anchor().h_pos {
            HPos::Left => 0.0,
            HPos::Center => 0.5,
            HPos::Right => 1.0,
        };
        let ems_to_baseline = match style.anchor().v_pos {
            VPos::Top => 0.8,
            VPos::Center => 0.35,
            VPos::Bottom => -0.25,
        };
        let drop = (ems_to_baseline * style.size()) as i32;
        let is_upright = matches!(style.transform(), FontTransform::None);
        let at = if is_upright { (x, y + drop) } else { (x + drop, y) };
        let (text, size) = (terminal_text(text), style.size() as i32);
        self.keep(Shape::Text { text, at, size, anchor, is_upright }, style.color())
    }
}
