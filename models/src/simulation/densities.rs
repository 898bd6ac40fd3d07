//! What a simulation remembers of its start, to scale fingers and pictures.

use num_complex::Complex64;
use serde::{Deserialize, Serialize};
use super_hydro_kernels::{Grid, Node, Precision, Term, TermArguments, Terms};

use super::slabs::Slabs;
use crate::compile::{CompiledModel, Scalars};
use crate::error::{Error, Result};
use crate::file::Defaults;
use crate::fingers::FluidScales;

/// A field is measured in slabs of about this many nodes.
const SLAB_NODES: usize = 1 << 15;
/// A term is sampled at about this many nodes.
const SAMPLES: f64 = 16384.0;

/// Checkpoints store it. Each list has an entry for each component, and at least two.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Densities {
    /// Where the total density is greatest.
    pub peak: Vec<f64>,
    /// Over the whole box.
    pub mean: Vec<f64>,
    /// The total density that the average particle sits in.
    pub bulk: f64,
    /// The same for the mean along z, in three dimensions.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub column: Option<f64>,
    /// Likewise along x and along y.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub columns_along_xy: Option<[f64; 2]>,
}

impl Densities {
    /// Measures a field, and fails if it cannot be stepped.
    pub fn of(
        field: &mut impl Slabs,
        compiled: &CompiledModel,
        precision: Precision,
    ) -> Result<Densities> {
        let (grid, components) = (compiled.grid, compiled.components());
        field.check_size(&grid, components)?;
        let plane = grid.ny * grid.nz;
        let planes = (SLAB_NODES / plane).clamp(1, grid.nx);
        let mut slabs = vec![Vec::new(); components];
        let (mut peak, mut sums) = (vec![0.0; components.max(2)], vec![0.0; components.max(2)]);
        let (mut greatest, mut squares, mut column_squares) = (0.0, 0.0, 0.0);
        let mut across = (grid.dimensions == 3).then(|| CrossColumns::new(&grid));
        for first_x in (0..grid.nx).step_by(planes) {
            let nodes = planes.min(grid.nx - first_x) * plane;
            for (component, slab) in slabs.iter_mut().enumerate() {
                slab.resize(nodes, Complex64::ZERO);
                field.fill(&grid, [component, first_x], slab)?;
                if let Some(index) = slab.iter().position(|value| !value.is_finite()) {
                    return Err(not_finite("the field", &grid, first_x * plane + index));
                }
                slab.iter().for_each(|value| sums[component] += value.norm_sqr());
            }
            for first in (0..nodes).step_by(grid.nz) {
                let mut column = 0.0;
                for index in first..first + grid.nz {
                    let here = slabs.iter().map(|slab| slab[index].norm_sqr());
                    let total: f64 = here.clone().sum();
                    if total > greatest {
                        greatest = total;
                        peak.iter_mut().zip(here).for_each(|(peak, density)| *peak = density);
                    }
                    (squares, column) = (squares + total * total, column + total);
                    across.iter_mut().for_each(|across| across.add(total));
                }
                column_squares += column * column / grid.nz as f64;
            }
        }
        check_peak(greatest, precision, compiled.may_start_empty())?;
        let total = sums.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        Ok(Densities {
            peak,
            mean: sums.iter().map(|sum| sum / grid.points() as f64).collect(),
            bulk: squares / total,
            column: (grid.dimensions == 3).then_some(column_squares / total),
            columns_along_xy: across.map(|across| across.squares(&grid).map(|sum| sum / total)),
        })
    }

    /// These or, if they are greater, the densities that the sources are likely to build up.
    pub fn or_fed(self, compiled: &CompiledModel, terms: &Terms) -> Densities {
        if !compiled.is_fed() {
            return self;
        }
        let mut fed: Vec<f64> = (0..compiled.components())
            .map(|a| fed_density(compiled, terms, a).max(bath_density(compiled, terms, a)))
            .collect();
        fed.resize(self.peak.len(), 0.0);
        let bulk = fed.iter().sum();
        if bulk <= self.bulk {
            return self;
        }
        let column = self.column.map(|_| bulk);
        Densities { peak: fed.clone(), mean: fed, bulk, column, columns_along_xy: None }
    }

    /// The scales of the fluid under the interaction that `compiled` has at time 0.
    pub fn scales(&self, compiled: &CompiledModel) -> FluidScales {
        let Scalars { hbar, mass, mu, sound_speed, .. } = compiled.scalars;
        let components = compiled.components();
        let (peak, mean) = (&self.peak[..components], &self.mean[..components]);
        let usable = |energy: f64| Some(energy).filter(|energy| energy.is_normal());
        let at_peak = (0..components).map(|a| MeanField::at(compiled, a, peak).energy);
        let mu = mu.or(usable(at_peak.fold(0.0, f64::max)));
        let mu = mu.unwrap_or_else(|| mu_of_an_ideal_gas(compiled));
        let weighted =
            (0..components).map(|a| mean[a] * MeanField::at(compiled, a, mean).stiffness);
        let stiffness = weighted.sum::<f64>() / mean.iter().sum::<f64>();
        let own_speed = (usable(stiffness).unwrap_or(mu.abs()) / mass).sqrt();
        FluidScales { hbar, mass, mu, sound_speed: sound_speed.unwrap_or(own_speed) }
    }
}

/// Adds up densities along x and along y, as they come in the order of an array.
struct CrossColumns {
    /// Over `[iy, iz]`, and over `[iz]` in the present plane.
    along_x: Vec<f64>,
    along_y: Vec<f64>,
    /// The squares of the columns along y in the planes that are done.
    squares_y: f64,
    /// The next node's index in each.
    next: [usize; 2],
}

impl CrossColumns {
    fn new(grid: &Grid) -> CrossColumns {
        let (along_x, along_y) = (vec![0.0; grid.ny * grid.nz], vec![0.0; grid.nz]);
        CrossColumns { along_x, along_y, squares_y: 0.0, next: [0; 2] }
    }

    fn add(&mut self, density: f64) {
        for (next, sums) in self.next.iter_mut().zip([&mut self.along_x, &mut self.along_y]) {
            sums[*next] += density;
            *next = if *next + 1 == sums.len() { 0 } else { *next + 1 };
        }
        if self.next[0] == 0 {
            self.squares_y += self.along_y.iter().map(|sum| sum * sum).sum::<f64>();
            self.along_y.fill(0.0);
        }
    }

    /// For each axis, the sum over nodes of the square of their column's mean.
    fn squares(&self, grid: &Grid) -> [f64; 2] {
        let squares_x: f64 = self.along_x.iter().map(|sum| sum * sum).sum();
        [squares_x / grid.nx as f64, self.squares_y / grid.ny as f64]
    }
}

/// The sizes of what one component feels of the densities. Both are `Σb |gab| nb` if there is no F.
struct MeanField {
    /// Of `Σb gab nb + Fa`, above its value in empty space.
    energy: f64,
    /// Of its logarithmic derivative by the density, which is `m c²`.
    stiffness: f64,
}

impl MeanField {
    fn at(compiled: &CompiledModel, component: usize, densities: &[f64]) -> MeanField {
        const STEP: f64 = 1e-4;
        let g = compiled.time_functions.at(0.0, &mut Vec::new()).interaction[component];
        let uniform = compiled.non_local.uniform_strength(&compiled.grid);
        let contact = g.iter().zip(densities).map(|(g, n)| (g + uniform) * n);
        if compiled.formulas().components[component].interaction.is_none() {
            let energy = contact.map(f64::abs).sum();
            return MeanField { energy, stiffness: energy };
        }
        let contact: f64 = contact.sum();
        let scaled_by = |share: f64| {
            let densities: Vec<f64> = densities.iter().map(|density| share * density).collect();
            share * contact + compiled.typed_interaction(component, &densities)
        };
        let stiffness = ((scaled_by(1.0 + STEP) - scaled_by(1.0 - STEP)) / (2.0 * STEP)).abs();
        // A logarithm has no value in empty space, and a droplet's mean field passes through 0.
        let energy = (scaled_by(1.0) - scaled_by(0.0)).abs();
        let energy = if energy.is_finite() { energy } else { stiffness };
        MeanField { energy: energy.max(stiffness / 4.0), stiffness }
    }
}

/// The least steady density of a uniform fluid that feels what a component does where its source
/// is strongest: `|S|² = n (ħ²Γ²/4 + (V + g n + F)²)`.
fn fed_density(compiled: &CompiledModel, terms: &Terms, component: usize) -> f64 {
    let (grid, own) = (&compiled.grid, &terms.components[component]);
    let Some(source) = &own.source else { return 0.0 };
    let step_inputs = compiled.time_functions.at(0.0, &mut Vec::new());
    let reservoirs = &vec![0.0; terms.reservoirs.len()];
    let at = |term: &Term, node: Node, density: f64| {
        let mut densities = vec![0.0; terms.components.len()];
        densities[component] = density;
        let arguments =
            TermArguments { inputs: &step_inputs.inputs, densities: &densities, reservoirs };
        term.at(grid, node, &arguments, &mut Vec::new())
    };
    let strengths = sampled_nodes(grid).map(|node| (at(&source.amplitude, node, 0.0).abs(), node));
    let (strength, node) = strengths.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default();
    // With neither loss nor detuning, the fluid would grow for ever.
    let loss = own.loss.as_ref().map_or(0.0, |loss| at(loss, node, 0.0));
    let damping = Some(compiled.scalars.hbar * loss / 2.0).filter(|damping| *damping > 0.0);
    let floor = damping.map_or(compiled.box_energy(), |own| own.min(compiled.box_energy()));
    let response = |density: f64| {
        let of = |term: &Option<Term>| term.as_ref().map_or(0.0, |term| at(term, node, density));
        let contact = step_inputs.interaction[component][component] * density;
        let detuning = at(&own.potential, node, density) + contact + of(&own.interaction);
        (compiled.scalars.hbar * of(&own.loss) / 2.0).hypot(detuning).max(floor)
    };
    // The floor under the response makes this the greatest root.
    let most = (strength / floor).powi(2);
    let mut rising = (0..400).rev().map(|steps| most / 1.2f64.powi(steps));
    rising.find(|&n| n.sqrt() * response(n) >= strength).unwrap_or(most)
}

/// The size of the density that a bath would give where the potential is least, if every component
/// had the same.
fn bath_density(compiled: &CompiledModel, terms: &Terms, component: usize) -> f64 {
    if compiled.scalars.bath_rate == 0.0 {
        return 0.0;
    }
    let (grid, inputs) = (&compiled.grid, compiled.time_functions.at(0.0, &mut Vec::new()));
    let arguments = TermArguments { inputs: &inputs.inputs, ..Default::default() };
    let at =
        |node| terms.components[component].potential.at(grid, node, &arguments, &mut Vec::new());
    let lowest = sampled_nodes(grid).map(at).fold(f64::INFINITY, f64::min);
    let depth = (inputs.bath.chemical_potential - lowest).abs().max(compiled.box_energy());
    match inputs.interaction[component].iter().sum::<f64>() {
        g if g > 0.0 => depth / g,
        _ => inputs.bath.temperature / depth / (grid.cell_volume() * grid.points() as f64),
    }
}

/// Evenly spaced nodes, which include the middle of the box.
pub(super) fn sampled_nodes(grid: &Grid) -> impl Iterator<Item = Node> + use<> {
    let most = SAMPLES.powf(1.0 / grid.resolved_axes().count() as f64) as usize;
    let along = move |side: usize| {
        let stride = side.div_ceil(most);
        (side / 2 % stride..side).step_by(stride)
    };
    let [nx, ny, nz] = grid.sides();
    along(nx)
        .flat_map(move |ix| along(ny).flat_map(move |iy| along(nz).map(move |iz| [ix, iy, iz])))
}

/// 1, unless that is absurd in the model's units, as a joule is. Then it is the mu whose healing
/// length is four nodes.
fn mu_of_an_ideal_gas(compiled: &CompiledModel) -> f64 {
    let Scalars { hbar, mass, .. } = compiled.scalars;
    let own = (hbar / (4.0 * compiled.grid.widest_spacing())).powi(2) / (2.0 * mass);
    let model = &compiled.settings.model;
    let is_plausible = (1e-9..1e9).contains(&own) && model.units().is_empty();
    let keeps_one = is_plausible || model.defaults() == Defaults::First;
    if keeps_one { 1.0 } else { own }
}

/// The refusal of an array whose value at this `index` is not finite.
pub(super) fn not_finite(what: &str, grid: &Grid, index: usize) -> Error {
    let node = &grid.node(index % grid.points())[..grid.dimensions];
    Error::Input(format!("{what} is NaN or infinite at node {node:?}. Replace that value."))
}

pub(super) fn check_peak(density: f64, precision: Precision, may_be_empty: bool) -> Result<()> {
    let (least, most) = if precision == Precision::F32 { (1e-30, 1e30) } else { (1e-150, 1e150) };
    match density {
        _ if may_be_empty && density < least => Ok(()),
        0.0 => Err(Error::Input("the field is zero everywhere. Give it some density.".into())),
        density if !(least..most).contains(&density) => Err(Error::Input(format!(
            "the field's peak density, {density:.1e}, is beyond the reach of {precision}. \
             Choose units that bring it nearer to 1."
        ))),
        _ => Ok(()),
    }
}
