//! Pictures of the reservoirs and of the magnetisation.

use std::collections::BTreeMap;

use super_hydro_models::{Projection, Result, Simulation};

use crate::session::convert::signed_level;
use crate::session::messages::{Quantity, QuantityImage, QuantityKey};

/// A range is set this much wider than its values, and is set anew once it is this much too wide.
const MARGIN: f32 = 1.25;
const SLACK: f32 = 4.0;

/// The range of each reservoir's pictures, which changes seldom so that they do not flicker. Columns
/// have their own, since they are averages.
#[derive(Default)]
pub struct Quantities(BTreeMap<(String, bool), [f32; 2]>);

impl Quantities {
    /// `None` if the model lacks the quantity.
    pub fn image(
        &mut self,
        simulation: &mut Simulation,
        (projection, quantity, bin): &QuantityKey,
    ) -> Result<Option<QuantityImage>> {
        let grid = simulation.grid();
        let boxes = projection.boxes(&grid, *bin);
        let (levels, range) = match quantity {
            Quantity::Spin => {
                let Some(spin) = simulation.model().spin() else { return Ok(None) };
                let means = simulation.solver().spin_means(&boxes)?;
                let part = |axis: usize| {
                    let share = move |mean: &[f32; 4]| mean[axis] / mean[3].max(f32::MIN_POSITIVE);
                    means.iter().map(move |mean| signed_level(f64::from(share(mean)) / spin as f64))
                };
                ((0..3).flat_map(part).collect(), [-1.0, 1.0])
            }
            Quantity::Reservoir(name) => {
                let names = simulation.model().reservoirs();
                let Some(index) = names.iter().position(|own| own == name) else { return Ok(None) };
                let means = simulation.solver().reservoir_means(index, &boxes)?;
                let is_column = matches!(projection, Projection::Column(_));
                let range = self.0.entry((name.clone(), is_column)).or_default();
                let [low, high] = follow(range, &means);
                let levels =
                    means.iter().map(|mean| (255.0 * (mean - low) / (high - low) + 0.5) as u8);
                (levels.collect(), [low, high].map(|end| f64::from(end) * projection.depth(&grid)))
            }
        };
        Ok(Some(QuantityImage { size: boxes.size(), levels, range }))
    }
}

/// Moves each end of `range` if the values have outgrown it or left it far behind. It holds 0, and
/// what is given back is never empty.
fn follow(range: &mut [f32; 2], values: &[f32]) -> [f32; 2] {
    let finite = values.iter().filter(|value| value.is_finite());
    let extremes = finite.fold([0f32; 2], |[low, high], &value| [low.min(value), high.max(value)]);
    for (end, extreme) in range.iter_mut().zip(extremes) {
        if !(extreme.abs()..=SLACK * extreme.abs()).contains(&end.abs()) {
            *end = MARGIN * extreme;
        }
    }
    if range[0] < range[1] { *range } else { [0.0, 1.0] }
}
