//! A square window that slides over an image: copying out what it sees, and the adjoint of that.

use pulp::Arch;

use super::activation::add;
use super::buffer::Buffer;

/// The shape of an image, stored row by row with each pixel's channels together.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Image {
    /// Rows of pixels.
    pub height: usize,
    /// Pixels in a row.
    pub width: usize,
    /// Numbers in a pixel.
    pub channels: usize,
}

impl Image {
    /// Numbers in the image.
    pub(super) fn len(self) -> usize {
        self.height.saturating_mul(self.width).saturating_mul(self.channels)
    }
}

/// A window's `down` × `across` positions. Whatever it sees outside the image is zero.
#[derive(Debug, Clone, Copy)]
pub struct Window {
    pub image: Image,
    pub size: usize,
    pub stride: usize,
    /// How far above and left of the image the first position is.
    pub padding: usize,
    pub down: usize,
    pub across: usize,
}

/// Room for one image's patches, and for the image with zeros around it.
#[derive(Default)]
pub struct Patches {
    patches: Buffer,
    frame: Buffer,
}

impl Window {
    /// The one position that sees a square of `size` from the image's corner.
    pub fn single(image: Image, size: usize) -> Self {
        Self { image, size, stride: 1, padding: 0, down: 1, across: 1 }
    }

    pub fn positions(&self) -> usize {
        self.down.saturating_mul(self.across)
    }

    /// Numbers in a patch, which is what one position sees, stored as an image.
    pub fn patch_len(&self) -> usize {
        Image { height: self.size, width: self.size, ..self.image }.len()
    }

    /// Whether an image is its own only patch, so that nothing needs copying.
    pub fn is_whole(&self) -> bool {
        let Image { height, width, .. } = self.image;
        self.positions() == 1 && self.padding == 0 && (height, width) == (self.size, self.size)
    }

    /// The image with the zeros that the window reaches.
    pub fn frame(&self) -> Image {
        let side = |image: usize, positions: usize| {
            (image + self.padding).max((positions - 1) * self.stride + self.size)
        };
        let Image { height, width, channels } = self.image;
        Image { height: side(height, self.down), width: side(width, self.across), channels }
    }

    /// The patches of `images`, by image and then by position.
    pub fn gather<'a>(&self, images: &'a [f32], room: &'a mut Patches) -> &'a [f32] {
        if self.is_whole() {
            return images;
        }
        let (each, frame) = self.room_for(images, room);
        frame.fill(0.0);
        for (image, patches) in
            images.chunks_exact(self.image.len()).zip(each.chunks_exact_mut(self.all_len()))
        {
            for (row, start) in image.chunks_exact(self.row_len()).zip(self.row_starts()) {
                frame[start..][..row.len()].copy_from_slice(row);
            }
            self.each_run(
                #[inline(always)]
                |in_frame, in_patches, len| {
                    patches[in_patches..][..len].copy_from_slice(&frame[in_frame..][..len])
                },
            );
        }
        each
    }

    /// The adjoint of `gather`: `write` fills the patches, and each pixel of `images` becomes the
    /// sum of its entries in them.
    pub fn scatter(&self, images: &mut [f32], room: &mut Patches, write: impl FnOnce(&mut [f32])) {
        if self.is_whole() {
            return write(images);
        }
        let (each, frame) = self.room_for(images, room);
        write(each);
        for (image, patches) in
            images.chunks_exact_mut(self.image.len()).zip(each.chunks_exact(self.all_len()))
        {
            frame.fill(0.0);
            self.each_run(
                #[inline(always)]
                |in_frame, in_patches, len| {
                    add(&mut frame[in_frame..][..len], &patches[in_patches..][..len])
                },
            );
            for (row, start) in image.chunks_exact_mut(self.row_len()).zip(self.row_starts()) {
                row.copy_from_slice(&frame[start..][..row.len()]);
            }
        }
    }

    /// Numbers in all of one image's patches.
    pub fn all_len(&self) -> usize {
        self.positions().saturating_mul(self.patch_len())
    }

    fn room_for<'a>(
        &self,
        images: &[f32],
        room: &'a mut Patches,
    ) -> (&'a mut [f32], &'a mut [f32]) {
        let count = images.len() / self.image.len();
        (room.patches.first(count * self.all_len()), room.frame.first(self.frame().len()))
    }

    fn row_len(&self) -> usize {
        self.image.width * self.image.channels
    }

    /// Where the image's rows start in the frame.
    fn row_starts(&self) -> impl Iterator<Item = usize> {
        let Image { width, channels, .. } = self.frame();
        (self.padding..).map(move |row| (row * width + self.padding) * channels)
    }

    /// Visits each row of each patch: its start in the frame and in the patches, and its length.
    #[inline(always)]
    fn each_run(&self, visit: impl FnMut(usize, usize, usize)) {
        // A first layer's runs are short, and only fast when their length is a constant.
        Arch::new().dispatch(
            #[inline(always)]
            || match self.size * self.image.channels {
                3 => self.each_run_of(3, visit),
                4 => self.each_run_of(4, visit),
                5 => self.each_run_of(5, visit),
                8 => self.each_run_of(8, visit),
                len => self.each_run_of(len, visit),
            },
        );
    }

    #[inline(always)]
    fn each_run_of(&self, len: usize, mut visit: impl FnMut(usize, usize, usize)) {
        let Self { size, stride, down, across, .. } = *self;
        let Image { width, channels, .. } = self.frame();
        // Downwards first: a load stalls if it partly overlaps a store just before it.
        for x in 0..across {
            for y in 0..down {
                let (corner, patch) =
                    ((y * width + x) * stride * channels, (y * across + x) * size * len);
                for row in 0..size {
                    visit(corner + row * width * channels, patch + row * len, len);
                }
            }
        }
    }
}
