//! Chooses the default time step, so that it suits the grid, the walls, the drive and the terms that
//! read densities and reservoirs.

use std::sync::OnceLock;

use super_hydro_kernels::{Op, Order};

use super::CompiledModel;
use super::drive_step::{Quantity, StepSearch};
use super::histories::at_busiest_nodes;
use super::initial::Survey;
use super::point::{PointTerms, TimeScales};
use super::wall_step::{self, WallSearch};
use crate::Result;
use crate::file::Defaults;
use crate::formula::{Expression, Node, Rows, Uses};

/// The default of `dt_t_scale`. A smaller one shortens the step of a fast drive in proportion.
const USUAL_SCALE: f64 = 0.1;
/// A step that is too long for the drive is replaced by this share of the longest that will do.
const DRIVE_MARGIN: f64 = 0.4;
/// Below this share of the start's peak density there is hardly any fluid.
const THIN: f64 = 1e-3;
/// A loss there only absorbs what arrives, and counts for this share of its rate.
const ABSORBING: f64 = 0.1;
/// The most times and nodes at which rates are found, and the most nodes that are followed.
const MOST_TIMES: usize = 16;
const MOST_NODES: usize = 32;
const MOST_FOLLOWED: usize = 6;

/// To two digits, so that the last bits of a search do not show in the result.
pub(crate) fn two_digits(step: f64) -> f64 {
    format!("{step:.1e}").parse().unwrap_or(step)
}

/// What `find` gives. If that `is_kept`, it is found only once.
fn cached<T: Copy>(cell: &OnceLock<T>, is_kept: bool, find: impl Fn() -> Result<T>) -> Result<T> {
    match cell.get() {
        _ if !is_kept => find(),
        Some(&known) => Ok(known),
        None => find().map(|found| *cell.get_or_init(|| found)),
    }
}

impl CompiledModel {
    /// The step that has been fitted, or else the model's own.
    pub fn time_step(&self, kinetic_time: f64) -> Result<f64> {
        self.settings.staged.dt.map_or_else(|| self.time_step_near(&[], kinetic_time), Ok)
    }

    /// `dt` if it is given. Otherwise it suits the grid, and the terms at the start and at `times`.
    /// If there are any, the last of them ends the run.
    pub fn time_step_near(&self, times: &[f64], kinetic_time: f64) -> Result<f64> {
        if let Some(dt) = self.settings.value("dt").number() {
            return Ok(dt);
        }
        let scale = self.settings.number("dt_t_scale");
        if self.settings.model.defaults() == Defaults::First {
            return Ok(scale * kinetic_time);
        }
        let search = StepSearch::new(self.scalars.hbar, kinetic_time, times, &self.threads);
        let is_kept = times.is_empty() || self.time_functions.is_steady();
        let for_walls =
            cached(&self.wall_step, is_kept, || self.find_wall_step(&search, USUAL_SCALE))?;
        let dt =
            for_walls.map_or(scale * kinetic_time, |step| step * (scale / USUAL_SCALE).min(1.0));
        let for_rates = self.fastest_rate(&search).map(|rate| two_digits(scale.min(1.0) / rate));
        let dt = for_rates.map_or(dt, |step| dt.min(step));
        if self.time_functions.is_steady() {
            return Ok(dt);
        }
        let longest = cached(&self.drive_step, is_kept, || Ok(self.find_drive_step(&search)))?;
        if scale.max(USUAL_SCALE) * kinetic_time <= longest {
            return Ok(dt);
        }
        Ok(dt.min(DRIVE_MARGIN * longest * (scale / USUAL_SCALE).min(1.0)))
    }

    /// The longest step of this `order` that the walls, a `finger` of this height, the rates and the
    /// drive allow, whatever the grid.
    pub fn longest_step_near(
        &self,
        times: &[f64],
        kinetic_time: f64,
        finger: f64,
        order: Order,
    ) -> Result<f64> {
        let search = StepSearch::new(self.scalars.hbar, kinetic_time, times, &self.threads);
        let is_driven = !self.time_functions.is_steady();
        let limits = [
            self.find_wall_step(&search, wall_step::HIGHEST_TURN)?,
            Some(wall_step::SAFE_TURN * self.scalars.hbar / finger),
            self.fastest_rate(&search).map(|rate| 2.0 * USUAL_SCALE / rate),
            is_driven.then(|| DRIVE_MARGIN * self.find_drive_step(&search)),
        ];
        Ok(limits.into_iter().flatten().fold(f64::INFINITY, f64::min) * wall_step::parts_of(order))
    }

    /// The step for the highest wall, if one of this `scale` would let the fluid through it.
    fn find_wall_step(&self, search: &StepSearch, scale: f64) -> Result<Option<f64>> {
        let reach = self.scalars.hbar / search.kinetic_time;
        let least = wall_step::HIGHEST_TURN * reach / scale;
        let times = extreme_times(&self.local.inputs[..self.local.linear_inputs], search);
        let walls =
            WallSearch { grid: &self.grid, reach, least, times: &times, threads: &self.threads };
        let (mut heights, mut planes) = (Vec::new(), Vec::new());
        for (component, potential) in self.local.potentials.iter().enumerate() {
            let amplitude = || Some(&self.amplitudes().ok()?[component]);
            let mut plane = None;
            let height = walls.height(potential, &amplitude, &mut plane);
            heights.extend(height.map_err(|key_error| self.locate(key_error))?);
            planes.push(plane);
        }
        if let Ok(mut searched) = self.searched_planes.lock() {
            *searched = planes;
        }
        let highest = heights.into_iter().reduce(f64::max);
        Ok(highest.map(|height| wall_step::SAFE_TURN * self.scalars.hbar / height))
    }

    /// The longest step that resolves how the terms change with time.
    fn find_drive_step(&self, search: &StepSearch) -> f64 {
        let local = &self.local;
        let mut drives: Vec<(Expression, Quantity)> = Vec::new();
        let mut add = |expression: &Expression, quantity| {
            if expression.depends_on(Uses::TIME) && drives.iter().all(|(own, _)| own != expression)
            {
                drives.push((expression.clone(), quantity));
            }
        };
        let energies = local.potentials.iter().chain(local.interactions.iter().flatten());
        for one in energies.chain(local.couplings.iter().map(|(_, [amplitude, _])| amplitude)) {
            add(&one.expression, Quantity::Energy);
        }
        let sources = local.sources.iter().flatten().map(|[amplitude, _]| amplitude);
        for one in local.losses.iter().flatten().chain(&local.rates).chain(sources) {
            add(&one.expression, Quantity::Other);
        }
        for [_, phase] in local.polar() {
            let mut wave = phase.expression.clone();
            wave.push(Node::Apply(Op::Cos, [wave.root(); 3]));
            add(&wave, Quantity::Other);
        }
        let step = |(expression, quantity): (Expression, Quantity)| {
            let expression = self.in_typical_state(expression)?;
            let histories = at_busiest_nodes(&expression, &self.grid, search.kinetic_time);
            histories.iter().map(|one| search.longest_step(one, quantity)).reduce(f64::min)
        };
        let of_scalars = self.time_functions.longest_step(search);
        two_digits(drives.into_iter().filter_map(step).fold(of_scalars, f64::min))
    }

    /// At the start's peak, but with 1 for what is empty there, so that it hides no drive.
    fn in_typical_state(&self, expression: Expression) -> Option<Expression> {
        if !expression.depends_on(Uses::STATE) {
            return Some(expression);
        }
        let survey = self.survey().ok()?;
        let mut state = survey.state.at(survey.peak);
        state.iter_mut().filter(|value| !value.is_normal()).for_each(|value| *value = 1.0);
        Some(expression.in_state(self.components(), &state))
    }

    /// The fastest rate of F, the losses and the reservoirs, if there are any.
    fn fastest_rate(&self, search: &StepSearch) -> Option<f64> {
        self.local.of_state().next()?;
        let survey = self.survey().ok()?;
        let mut times = extreme_times(&self.local.inputs, search);
        times = times.iter().copied().step_by(times.len().div_ceil(MOST_TIMES)).collect();
        let thin = THIN * survey.density(survey.peak);
        let indices = self.busiest_nodes(survey, &times, thin);
        let points = PointTerms::at(&self.local, &self.grid, &survey.lattice, &indices).ok()?;
        let scales = TimeScales { hbar: search.hbar, kinetic_time: search.kinetic_time };
        let mut fastest: f64 = 0.0;
        for (count, (point, index)) in points.iter().zip(indices).enumerate() {
            let (mut state, density) = (survey.state.at(index), survey.density(index));
            if density < thin {
                let own = state[..self.components()].iter_mut();
                own.for_each(|own| *own = own.max(thin / self.components() as f64));
            }
            for &time in &times {
                let mut rates = point.rates(time, &state, scales);
                rates.loss *= if density < thin { ABSORBING } else { 1.0 };
                fastest = fastest.max(rates.fastest());
            }
            let grows = self.reservoirs() > 0 || point.gains(&times, &state);
            if grows && density >= thin && count < MOST_FOLLOWED {
                fastest = fastest.max(point.fastest_ahead(state, scales));
            }
        }
        (fastest > 0.0).then_some(fastest)
    }

    /// The start's peak, and where each term is highest and lowest: in the fluid, and anywhere.
    fn busiest_nodes(&self, survey: &Survey, times: &[f64], thin: f64) -> Vec<usize> {
        let Survey { lattice, state, .. } = survey;
        let mut indices = vec![survey.peak];
        let dense: Vec<usize> =
            (0..lattice.points()).filter(|&at| survey.density(at) >= thin).collect();
        let all: Vec<usize> = (0..lattice.points()).collect();
        for term in self.local.of_state() {
            let Ok(mut rows) = Rows::on(&term.expression, "", &self.grid, lattice, 0.0) else {
                continue;
            };
            for &time in if term.expression.depends_on(Uses::TIME) { times } else { &[0.0] } {
                rows.set_time(time);
                let mut values = Vec::with_capacity(all.len());
                for row in 0..rows.count() {
                    values.extend_from_slice(rows.row_in(row, state, values.len()));
                }
                let order = |a: &&usize, b: &&usize| values[**a].total_cmp(&values[**b]);
                let ends = [&dense, &all]
                    .map(|among| [among.iter().max_by(order), among.iter().min_by(order)]);
                for &index in ends.into_iter().flatten().flatten() {
                    if !indices.contains(&index) && indices.len() < MOST_NODES {
                        indices.push(index);
                    }
                }
            }
        }
        indices
    }
}

/// The times up to the search's end at which these functions of time may be at their highest, with
/// 0 and the search's own. No two of them give the same values.
fn extreme_times(inputs: &[Expression], search: &StepSearch) -> Vec<f64> {
    let end = search.times.last().copied().unwrap_or(f64::INFINITY);
    let of_inputs = inputs.iter().flat_map(|input| search.extreme_times(input));
    let mut times: Vec<f64> = of_inputs.filter(|&time| time <= end).collect();
    times.extend([0.0].iter().chain(search.times));
    times.sort_by(f64::total_cmp);
    let (mut seen, mut registers) = (Vec::new(), Vec::new());
    times.retain(|&time| {
        let values: Vec<f64> = inputs.iter().map(|input| input.at(time, &mut registers)).collect();
        let is_new = !seen.contains(&values);
        seen.push(values);
        is_new
    });
    times
}
