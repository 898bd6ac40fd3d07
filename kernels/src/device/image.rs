//! Pictures of a field, which a device reduces and quantises before the host sees them.

use crate::error::Result;
use crate::grid::{Axis, Grid, Node};

/// A block of the grid, cut into boxes that are averaged. Those at its far edges may be smaller.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Boxes {
    /// The block's first node, and how many it has along each axis.
    pub first: Node,
    pub nodes: [usize; 3],
    /// The nodes in a box along each axis.
    pub bin: [usize; 3],
}

impl Boxes {
    /// The whole grid, in boxes of `bin` nodes along each axis.
    pub fn volume(grid: &Grid, bin: usize) -> Boxes {
        Boxes { first: [0; 3], nodes: grid.sides(), bin: [bin; 3] }
    }

    /// Pixels of `bin` by `bin` nodes in x and y, each averaged over all z.
    pub fn columns(grid: &Grid, bin: usize) -> Boxes {
        Boxes::volume(grid, bin).averaged_along(Axis::Z)
    }

    /// One box along `axis`, which spans the block.
    pub fn averaged_along(mut self, axis: Axis) -> Boxes {
        self.bin[axis as usize] = self.nodes[axis as usize];
        self
    }

    /// Only the nodes with this `index` along `axis`.
    pub fn sliced(mut self, axis: Axis, index: usize) -> Boxes {
        (self.first[axis as usize], self.nodes[axis as usize]) = (index, 1);
        self.averaged_along(axis)
    }

    /// The number of boxes along each axis.
    pub fn size(&self) -> [usize; 3] {
        [0, 1, 2].map(|axis| self.nodes[axis].div_ceil(self.bin[axis]))
    }

    pub(crate) fn fit(&self, grid: &Grid) -> bool {
        (0..3).all(|axis| {
            let room = grid.sides()[axis].saturating_sub(self.first[axis]);
            self.bin[axis] > 0 && (1..=room).contains(&self.nodes[axis])
        })
    }
}

/// Which picture to make.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct ImageRequest {
    /// One for each pixel.
    pub boxes: Boxes,
    /// One component, or `None` for the total density with the first component's phase.
    pub component: Option<usize>,
    /// The density that becomes 65535. Greater ones are clipped.
    pub full_scale: f64,
}

/// A quantised picture, indexed `[ix, iy, iz]`.
#[derive(Debug, Clone, PartialEq)]
pub struct Image {
    pub size: [usize; 3],
    /// The mean density in each pixel, rounded to 65535ths of the full scale. NaN gives 0.
    pub density: Vec<u16>,
    /// The argument of the sum of ψ in each pixel, rounded to 256ths of a turn from the real axis.
    pub phase: Vec<u8>,
}

impl Image {
    /// The densities, rounded to 255ths of the full scale.
    pub fn density_bytes(&self) -> Vec<u8> {
        let byte = |&word: &u16| {
            let raised = word.saturating_add(128);
            // This divides by 257, in a form that is vectorised.
            (raised.wrapping_sub(raised >> 8) >> 8) as u8
        };
        self.density.iter().map(byte).collect()
    }
}

/// `levels`, each rounded to the nearest whose lowest `bits` are 0.
pub fn rounded_levels(mut levels: Vec<u8>, bits: u8) -> Vec<u8> {
    let (half, mask) = (1 << bits >> 1, u8::MAX << bits);
    levels.iter_mut().for_each(|level| *level = level.saturating_add(half) & mask);
    levels
}

/// A picture that has been taken, and may still be on a GPU. Steps that are queued before it is
/// fetched run while it crosses to the host.
pub struct PendingImage(Pending);

enum Pending {
    Here(Image),
    OnDevice(Box<dyn FnOnce() -> Result<Image> + Send>),
}

impl PendingImage {
    pub(crate) fn here(image: Image) -> PendingImage {
        PendingImage(Pending::Here(image))
    }

    #[cfg_attr(not(feature = "cuda"), allow(dead_code))]
    pub(crate) fn on_device(
        fetch: impl FnOnce() -> Result<Image> + Send + 'static,
    ) -> PendingImage {
        PendingImage(Pending::OnDevice(Box::new(fetch)))
    }

    /// Whether fetching it takes no time.
    pub fn is_here(&self) -> bool {
        matches!(self.0, Pending::Here(_))
    }

    pub fn fetch(self) -> Result<Image> {
        match self.0 {
            Pending::Here(image) => Ok(image),
            Pending::OnDevice(fetch) => fetch(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_density_goes_to_the_nearest_byte() {
        let image =
            Image { size: [1 << 16, 1, 1], density: (0..=u16::MAX).collect(), phase: vec![] };
        let nearest = (0..=u16::MAX).map(|word| (f64::from(word) / 257.0).round() as u8);
        assert!(image.density_bytes().into_iter().eq(nearest));
        assert_eq!(rounded_levels(vec![0, 1, 2, 5, 128, 255], 2), [0, 0, 4, 4, 128, 252]);
    }
}
