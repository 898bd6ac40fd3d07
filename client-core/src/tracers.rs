//! Points that drift with the fluid. The server moves them for light clients, and a full client
//! moves its own.
//!
//! Positions are fractions of the periodic box, with y up. Node `i` of `N` lies at `i / N`.

use std::array::from_fn;
use std::iter::zip;

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// The farthest that a tracer moves in one midpoint step, in samples.
const LONGEST_STRIDE: f32 = 0.5;
const MOST_STRIDES: u8 = 32;
/// A tracer is stranded where the density is below this fraction of the mean.
const STRANDED: f32 = 1e-3;

/// The fluid at one instant. Each sample is the mean over `bin` by `bin` nodes, as `[ix, iy]`.
#[derive(Debug, Clone, Copy)]
pub struct Flow<'a> {
    /// The sides of the solver's grid.
    pub nodes: [usize; 2],
    pub bin: usize,
    /// In any unit.
    pub density: &'a [f32],
    /// Along x and y, in box fractions per unit of simulated time.
    pub velocity: [&'a [f32]; 2],
}

/// Calls the work that it is given on parts of the positions, perhaps on several threads.
pub type Share<'a> = &'a dyn Fn(&mut [[f32; 2]], &(dyn Fn(&mut [[f32; 2]]) + Sync));

/// A flow whose arrays do not have the size that its grid implies.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("the velocity field does not have the size of its grid")]
pub struct FlowError;

/// A seeded set of tracers.
#[derive(Debug, Clone)]
pub struct Tracers {
    seed: u64,
    random: ChaCha8Rng,
    positions: Vec<[f32; 2]>,
    /// Where and when `velocity` was sampled.
    last: Option<(Lattice, f64)>,
    velocity: [Vec<f32>; 2],
    /// The mean of that and the next flow, which keeps a step second order.
    mean: Vec<[f32; 2]>,
}

impl Tracers {
    pub fn new(seed: u64) -> Tracers {
        let random = ChaCha8Rng::seed_from_u64(seed);
        let (positions, last, velocity, mean) = Default::default();
        Tracers { seed, random, positions, last, velocity, mean }
    }

    pub fn positions(&self) -> &[[f32; 2]] {
        &self.positions
    }

    /// Forgets every tracer, so that the next flow seeds them afresh.
    pub fn clear(&mut self) {
        *self = Tracers::new(self.seed);
    }

    /// Carries the tracers to `time`, when the fluid is `flow`, and brings their number to `count`.
    ///
    /// New tracers are drawn in proportion to the density, as are any that the fluid has left
    /// behind. All are new if the clock went back or the grid changed.
    pub fn follow(
        &mut self,
        flow: &Flow<'_>,
        count: usize,
        time: f64,
        share: Share<'_>,
    ) -> Result<(), FlowError> {
        let lattice = Lattice::of(flow).ok_or(FlowError)?;
        match self.last {
            Some((last, then)) if last.nodes == lattice.nodes && then <= time => {
                self.positions.truncate(count);
                let own = self.velocity.each_ref().map(Vec::as_slice);
                let earlier = if last == lattice { own } else { flow.velocity };
                lattice.write_mean([earlier, flow.velocity], &mut self.mean);
                let elapsed = (time - then) as f32;
                share(&mut self.positions, &|part| advect(part, &lattice, &self.mean, elapsed));
            }
            _ => self.clear(),
        }
        flow.velocity.iter().zip(&mut self.velocity).for_each(|(&now, own)| now.clone_into(own));
        self.last = Some((lattice, time));
        self.replenish(&lattice, flow.density, count);
        Ok(())
    }

    fn replenish(&mut self, lattice: &Lattice, density: &[f32], count: usize) {
        let weight = |&density: &f32| f64::from(finite(density).max(0.0));
        let (groups, rest) = density.as_chunks::<8>();
        let add = |sums: [f64; 8], group: &[f32; 8]| from_fn(|at| sums[at] + weight(&group[at]));
        let sums = groups.iter().fold([0.0; 8], add);
        let total: f64 = sums.into_iter().chain(rest.iter().map(weight)).sum();
        if total == 0.0 {
            self.positions.clear();
            return;
        }
        let floor = STRANDED * (total / density.len() as f64) as f32;
        let mut cumulative = Vec::new();
        let mut draw = || {
            if cumulative.is_empty() {
                cumulative.extend(density.iter().scan(0.0, |sum, density| {
                    *sum += weight(density);
                    Some(*sum)
                }));
            }
            let level = self.random.random::<f64>() * total;
            let sample = cumulative.partition_point(|&sum| sum <= level).min(density.len() - 1);
            lattice.within(sample, self.random.random())
        };
        for position in &mut self.positions {
            if lattice.is_stranded(*position, density, floor) {
                *position = draw();
            }
        }
        self.positions.resize_with(count, draw);
    }
}

fn advect(positions: &mut [[f32; 2]], lattice: &Lattice, velocity: &[[f32; 2]], elapsed: f32) {
    let shortest = elapsed / f32::from(MOST_STRIDES);
    let velocity_at = |position| lattice.interpolate(velocity, position);
    // Two short loops over many tracers let their reads overlap, which one long loop does not.
    let mut moving = Vec::from_iter(positions.iter_mut().map(|at| (at, elapsed)));
    let mut strides = Vec::with_capacity(moving.len());
    for _ in 0..MOST_STRIDES {
        strides.clear();
        strides.extend(moving.iter().map(|(position, left)| {
            let velocity = velocity_at(**position);
            let [x, y] = [0, 1].map(|axis| velocity[axis].abs() * lattice.scale[axis]);
            let step = (LONGEST_STRIDE / x.max(y)).max(shortest).min(*left);
            (moved(**position, velocity, 0.5 * step), step)
        }));
        for ((position, left), &(midpoint, step)) in moving.iter_mut().zip(&strides) {
            **position = moved(**position, velocity_at(midpoint), step);
            *left -= step;
        }
        moving.retain(|(_, left)| *left > 0.0);
    }
}

fn finite(value: f32) -> f32 {
    if value.is_finite() { value } else { 0.0 }
}

fn moved(position: [f32; 2], velocity: [f32; 2], time: f32) -> [f32; 2] {
    [wrapped(position[0] + velocity[0] * time), wrapped(position[1] + velocity[1] * time)]
}

fn wrapped(fraction: f32) -> f32 {
    if (0.0..1.0).contains(&fraction) {
        return fraction;
    }
    // Rounding can give exactly 1, and an overflow NaN.
    let inside = fraction.rem_euclid(1.0);
    if inside < 1.0 { inside } else { 0.0 }
}

/// Where the samples of a flow lie in the box.
#[derive(Debug, Clone, Copy, PartialEq)]
struct Lattice {
    nodes: [usize; 2],
    size: [usize; 2],
    /// Samples per box.
    scale: [f32; 2],
    /// The position of the first sample, in samples.
    offset: f32,
}

impl Lattice {
    fn of(flow: &Flow<'_>) -> Option<Lattice> {
        let Flow { nodes, bin, density, velocity: [x, y] } = *flow;
        let size = nodes.map(|side| side.div_ceil(bin.max(1)));
        let samples = size[0].checked_mul(size[1])?;
        let fits = bin > 0 && samples > 0 && [density, x, y].iter().all(|a| a.len() == samples);
        let scale = nodes.map(|side| side as f32 / bin as f32);
        fits.then_some(Lattice { nodes, size, scale, offset: 0.5 - 0.5 / bin as f32 })
    }

    /// The samples just above `position` along each axis, counted from 0 to the size itself, and its
    /// place between those and the ones below.
    #[inline(always)]
    fn cell(&self, position: [f32; 2]) -> ([usize; 2], [f32; 2]) {
        // Shifted by one sample, so that truncation rounds down.
        let shifted: [f32; 2] =
            from_fn(|axis| position[axis] * self.scale[axis] - self.offset + 1.0);
        let above: [u32; 2] = from_fn(|axis| (shifted[axis] as u32).min(self.size[axis] as u32));
        (above.map(|index| index as usize), from_fn(|axis| shifted[axis] - above[axis] as f32))
    }

    /// Whether all four samples around `position` are below `floor`.
    fn is_stranded(&self, position: [f32; 2], density: &[f32], floor: f32) -> bool {
        let ([x, y], [nx, ny]) = (self.cell(position).0, self.size);
        let pair = |above: usize, side: usize| match above == 0 || above == side {
            true => [side - 1, 0],
            false => [above - 1, above],
        };
        pair(x, nx).iter().all(|ix| pair(y, ny).iter().all(|iy| density[ix * ny + iy] < floor))
    }

    /// Writes the mean of two flows, in a margin of one sample from across each seam.
    fn write_mean(&self, flows: [[&[f32]; 2]; 2], mean: &mut Vec<[f32; 2]>) {
        let [nx, ny] = self.size;
        mean.resize((nx + 2) * (ny + 2), [0.0; 2]);
        for (index, row) in mean.chunks_exact_mut(ny + 2).enumerate() {
            let first = (index + nx - 1) % nx * ny;
            let [[x, y], [u, v]] = flows.map(|flow| flow.map(|plane| &plane[first..][..ny]));
            for (out, ((x, y), (u, v))) in row[1..].iter_mut().zip(zip(zip(x, y), zip(u, v))) {
                *out = [finite(0.5 * (x + u)), finite(0.5 * (y + v))];
            }
            (row[0], row[ny + 1]) = (row[ny], row[1]);
        }
    }

    /// `values` have that margin.
    #[inline(always)]
    fn interpolate(&self, values: &[[f32; 2]], position: [f32; 2]) -> [f32; 2] {
        let (([ix, iy], [x, y]), pitch) = (self.cell(position), self.size[1] + 2);
        let square = values[ix * pitch + iy..][..pitch + 2].as_flattened();
        let (left, right) = (&square[..4], &square[2 * pitch..][..4]);
        let middle: [f32; 4] = from_fn(|at| left[at] + (right[at] - left[at]) * x);
        from_fn(|axis| middle[axis] + (middle[axis + 2] - middle[axis]) * y)
    }

    /// A point of the cell around `sample`. `place` runs from 0 to 1 on each axis.
    fn within(&self, sample: usize, place: [f32; 2]) -> [f32; 2] {
        let index = [sample / self.size[1], sample % self.size[1]];
        [0, 1].map(|axis| {
            wrapped((index[axis] as f32 + self.offset + place[axis] - 0.5) / self.scale[axis])
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NODES: [usize; 2] = [96, 64];
    const IN_THREES: Share<'_> = &|all, work| all.chunks_mut(3).for_each(work);

    /// Density and velocity, sampled from `at(x, y)`.
    struct Fluid(usize, [Vec<f32>; 3]);

    impl Fluid {
        fn new(bin: usize, at: impl Fn(f32, f32) -> [f32; 3]) -> Fluid {
            let [nx, ny] = NODES.map(|side| side / bin);
            let centre = |index: usize, axis: usize| {
                ((index * bin) as f32 + (bin - 1) as f32 / 2.0) / NODES[axis] as f32
            };
            let part = |part: usize| {
                (0..nx * ny).map(|i| at(centre(i / ny, 0), centre(i % ny, 1))[part]).collect()
            };
            Fluid(bin, [0, 1, 2].map(part))
        }

        fn flow(&self) -> Flow<'_> {
            let [density, x, y] = &self.1;
            Flow { nodes: NODES, bin: self.0, density, velocity: [x, y] }
        }
    }

    fn seeded(fluid: &Fluid, count: usize) -> Tracers {
        let mut tracers = Tracers::new(7);
        tracers.follow(&fluid.flow(), count, 0.0, IN_THREES).unwrap();
        tracers
    }

    #[test]
    fn seeds_in_proportion_to_the_density_and_repeatably() {
        let density = |x: f32, y: f32| if y > 0.5 { 0.0 } else { [1.0, 3.0][usize::from(x > 0.5)] };
        let fluid = Fluid::new(2, |x, y| [density(x, y), 0.0, 0.0]);
        let tracers = seeded(&fluid, 20_000);
        let share = |of: fn(&&[f32; 2]) -> bool| {
            tracers.positions().iter().filter(of).count() as f32 / 20_000.0
        };
        assert!((share(|p| p[0] > 0.5) - 0.75).abs() < 0.015);
        assert_eq!(share(|p| (0.5..0.99).contains(&p[1])), 0.0);
        assert_eq!(tracers.positions(), seeded(&fluid, 20_000).positions());
    }

    #[test]
    fn an_accelerating_stream_carries_them_across_the_seam() {
        let stream = |time: f32| Fluid::new(1, move |_, _| [1.0, 0.2 * time, -0.15]);
        let mut tracers = seeded(&stream(0.0), 200);
        let start = tracers.positions().to_vec();
        for time in [1.0, 2.0] {
            tracers.follow(&stream(time).flow(), 200, time.into(), IN_THREES).unwrap();
        }
        for (from, to) in start.iter().zip(tracers.positions()) {
            for (axis, distance) in [0.4, -0.3].into_iter().enumerate() {
                let miss = to[axis] - from[axis] - distance;
                assert!((miss - miss.round()).abs() < 1e-4 && (0.0..1.0).contains(&to[axis]));
            }
        }
    }

    #[test]
    fn they_circle_a_vortex_without_spiralling_out() {
        let radius = |p: &[f32; 2]| (p[0] - 0.5).hypot(p[1] - 0.5);
        for bin in [1, 2] {
            let vortex = Fluid::new(bin, |x, y| {
                let rate = 0.04 / radius(&[x, y]).powi(2).max(1e-4);
                [1.0, rate * (0.5 - y), rate * (x - 0.5)]
            });
            let mut tracers = seeded(&vortex, 300);
            let start = tracers.positions().to_vec();
            for frame in 1..=60 {
                tracers.follow(&vortex.flow(), 300, f64::from(frame) * 0.1, IN_THREES).unwrap();
            }
            let pairs = start.iter().zip(tracers.positions());
            for (from, to) in pairs.filter(|(from, _)| (0.15..0.4).contains(&radius(from))) {
                assert!((radius(to) / radius(from) - 1.0).abs() < 0.01, "{from:?} {to:?}");
                let angle = |p: &[f32; 2]| (p[1] - 0.5).atan2(p[0] - 0.5);
                let lag = angle(to) - angle(from) - 6.0 * 0.04 / radius(from).powi(2);
                assert!(lag.cos() > 0.99, "{from:?} lags by {lag}");
            }
        }
    }

    #[test]
    fn stranded_tracers_return_to_the_fluid_and_a_restart_reseeds() {
        let everywhere = Fluid::new(1, |_, _| [1.0, 0.0, 0.0]);
        let left = Fluid::new(2, |x, _| [f32::from(u8::from((0.1..0.4).contains(&x))), 0.0, 0.0]);
        let mut tracers = seeded(&everywhere, 500);
        tracers.follow(&left.flow(), 600, 1.0, IN_THREES).unwrap();
        assert_eq!(tracers.positions().len(), 600);
        assert!(tracers.positions().iter().all(|p| (0.07..0.43).contains(&p[0])));
        tracers.follow(&everywhere.flow(), 500, 0.0, IN_THREES).unwrap();
        assert_eq!(tracers.positions(), seeded(&everywhere, 500).positions());
    }

    #[test]
    fn bad_flows_are_refused_or_survived() {
        let wild = Fluid::new(1, |x, _| [1.0, f32::NAN, if x < 0.5 { f32::MAX } else { -1e30 }]);
        let mut tracers = seeded(&wild, 50);
        for time in [1e-44, 1.0, 1e300] {
            tracers.follow(&wild.flow(), 50, time, IN_THREES).unwrap();
        }
        assert!(tracers.positions().as_flattened().iter().all(|p| (0.0..1.0).contains(p)));
        for bin in [0, 2] {
            assert_eq!(
                tracers.follow(&Flow { bin, ..wild.flow() }, 50, 2.0, IN_THREES),
                Err(FlowError)
            );
        }
        assert!(seeded(&Fluid::new(1, |_, _| [0.0; 3]), 50).positions().is_empty());
    }
}
