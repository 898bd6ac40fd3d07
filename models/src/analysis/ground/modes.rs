//! The Bogoliubov modes of a stationary state.

use num_complex::Complex64;
use super_hydro_kernels::{Descent, ModeSearch, Precision};

use super::symmetry::{free_axes, slope};
use super::{GROUND_STATE_TOLERANCE, HostPotential, descent_options};
use crate::analysis::scales::rounded;
use crate::{Error, Result, Simulation, memory};

/// A field with a greater residual is no stationary state. Single precision or a cut-off may
/// leave this much.
const STATIONARY: f64 = 1e-2;
const UNIFORM: f64 = 1e-2;
const POLISHING_ITERATIONS: usize = 300;

/// A change `u exp(-iωt) + conj(v) exp(i conj(ω) t)` of the field.
#[derive(Debug, Clone, PartialEq)]
pub struct Mode {
    /// ω, an angular frequency. A mode that grows has a positive imaginary part.
    pub frequency: Complex64,
    /// Each has the shape of the field. `∫|u|² - |v|²` is 1 for a stable mode. For one that grows it
    /// is 0, and `∫|u|² + |v|²` is 1.
    pub u: Vec<Complex64>,
    pub v: Vec<Complex64>,
}

/// The `count` modes of least |ω| round the present field, which must be a stationary state. Of each
/// pair it lists the one of positive norm or growth, and it leaves out the zero modes of symmetries.
///
/// `watch` sees each iteration. If it returns false, the error is [`Error::Cancelled`]. The field is
/// left as it was.
pub fn modes(
    simulation: &mut Simulation,
    count: usize,
    watch: &mut dyn FnMut(&ModeSearch) -> bool,
) -> Result<Vec<Mode>> {
    check_modes(simulation, count)?;
    let lowest = HostPotential::of(simulation)?.bounds(simulation.physics().mass).lowest;
    let mut descent = simulation.without_noise(|quiet| {
        let options = descent_options(quiet, lowest);
        Ok::<_, Error>(Descent::new(quiet.copy_of_solver(Precision::F64)?, options)?)
    })?;
    let residual = descent.measure()?.residual;
    if !residual.le(&STATIONARY) {
        return Err(Error::Input(format!(
            "modes are those of a stationary state, and this field's residual is {}. Find the \
             ground state first.",
            rounded(residual)
        )));
    }
    for _ in 0..POLISHING_ITERATIONS {
        if descent.measure()?.residual <= GROUND_STATE_TOLERANCE {
            break;
        }
        descent.step()?;
    }
    let (grid, field) = (simulation.grid(), descent.solver().field()?);
    let square = |field: &[Complex64]| field.iter().map(Complex64::norm_sqr).sum::<f64>();
    // A uniform fluid has no slope but rounding.
    let least = square(&field) * (UNIFORM / grid.longest_side()).powi(2);
    let slopes = free_axes(simulation).into_iter().map(|axis| slope(&grid, axis, field.clone()));
    let symmetries = slopes.filter(|slope| square(slope) > least).collect();
    drop(field);
    let mut is_stopped = false;
    let found = descent.modes(simulation.backend(), count, symmetries, &mut |search| {
        is_stopped = !watch(search);
        !is_stopped
    })?;
    if is_stopped {
        return Err(Error::Cancelled);
    }
    let ModeSearch { iterations, residual, found: settled, .. } = found.search;
    if found.modes.is_empty() {
        return Err(Error::Other(format!(
            "The search for modes did not converge: after {iterations} iterations it had {settled} \
             of {count}, and a residual of {}. Ask for fewer, or use a finer grid and lower walls.",
            rounded(residual)
        )));
    }
    let hbar = simulation.physics().hbar;
    let mode =
        |own: super_hydro_kernels::Mode| Mode { frequency: own.energy / hbar, u: own.u, v: own.v };
    Ok(found.modes.into_iter().map(mode).collect())
}

/// Fails if so many modes cannot be sought, which is known before the ground state is.
pub fn check_modes(simulation: &Simulation, count: usize) -> Result<()> {
    let compiled = simulation.compiled();
    compiled.check_ground_state()?;
    let most = compiled.components() * compiled.grid.points() / 2;
    if !(1..=most).contains(&count) {
        return Err(Error::Input(format!(
            "cannot find {count} modes: this grid holds 1 to {most} that mean anything. Ask for a \
             number in that range, or use more nodes."
        )));
    }
    memory::check_modes(compiled, simulation.backend(), count)
}
