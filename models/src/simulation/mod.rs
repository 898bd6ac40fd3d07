//! A model in motion.
//!
//! A [`Simulation`] joins three objects, which do not know it: the equation in force, the solver
//! with its clock, and the fingers. A [`Start`] makes one, and [`Saved`] holds its state. What
//! involves several of them at once is in `change`, `tools`, `defects`, `restore`, `reservoirs` and
//! `observe`.

mod blow_up;
mod change;
mod chirp;
mod clock;
mod clocked_solver;
mod cooling;
mod defects;
mod densities;
mod ensemble;
mod equation;
mod initial;
mod observe;
mod own_observables;
mod packed;
mod playing;
mod profiles;
mod projection;
mod relax;
mod reservoirs;
mod restage;
mod restore;
mod saved;
mod slabs;
mod start;
mod tools;
mod trajectories;
mod trial;
mod wigner;

use std::sync::Arc;

use num_complex::Complex64;
use super_hydro_kernels::{
    Axis, Backend, Dynamics, Friction, Grid, Groups, HostField, Precision, Selector, Solver,
    StepInputs, Terms,
};

pub use change::Change;
pub(crate) use chirp::Chirp;
pub use equation::Physics;
pub use initial::Initial;
pub use observe::observe;
pub use playing::{Goal, Stepping, Trial};
pub(crate) use playing::{Landing, Playing, Present};
pub(crate) use profiles::{AxisProfile, edge_densities};
pub use projection::Projection;
pub use relax::OnProgress;
pub use saved::Saved;
pub(crate) use slabs::slab_start;
pub use start::{Options, Start};
pub use tools::Obstacles;
pub(crate) use trajectories::{MOST_IN_MEMORY, cannot_store};

use crate::compile::{CompiledModel, Scalars};
use crate::error::Result;
use crate::file::Model;
use crate::fingers::{FingerView, Fingers, Pose};
use crate::io::field_shape;
use crate::value::Value;
use clocked_solver::ClockedSolver;
use equation::Equation;
use trajectories::{Batch, Ensemble};

/// A field that evolves under a model.
///
/// Neither the lengths of the batches nor any observation changes one bit of the result. The norm
/// is held in single precision and under cooling, apart from what is lost and fed; otherwise the
/// field is never rescaled.
pub struct Simulation {
    equation: Equation,
    clocked: ClockedSolver,
    fingers: Fingers,
    /// Chooses the back end anew at each restart.
    selector: Selector,
    revision: u64,
    pub(crate) playing: Playing,
    /// The trajectories after the first, and the solver that last stepped them together.
    ensemble: Option<Ensemble>,
    batch: Option<Batch>,
}

impl Simulation {
    /// Takes `steps` steps, allocating nothing. It does not wait for a GPU or look for NaN:
    /// [`Simulation::check_finite`] does both.
    pub fn advance(&mut self, steps: u64) -> Result<()> {
        if self.ensemble.is_some() {
            return self.advance_ensemble(steps);
        }
        self.clocked.advance(steps, &self.equation.compiled, &mut self.fingers)
    }

    /// Waits for the steps under way, and fails if the field has blown up. That is bad input if a
    /// formula of t caused it.
    pub fn check_finite(&mut self) -> Result<()> {
        let are_others_finite = self.ensemble.as_ref().is_none_or(|own| own.is_finite);
        self.clocked.check_finite(&self.equation, are_others_finite)
    }

    /// Fails if a formula is not finite now, or was not in a step since the last good check.
    pub(crate) fn check_formulas(&self) -> Result<()> {
        self.equation.check_formulas(self.clocked.clock, self.dynamics().order)
    }

    pub fn time(&self) -> f64 {
        self.clocked.time()
    }

    /// The steps taken since the start.
    pub fn steps(&self) -> u64 {
        self.clocked.clock.steps
    }

    pub fn dt(&self) -> f64 {
        self.clocked.clock.dt
    }

    /// The error that a user or the file accepts, if either has said.
    pub fn tolerance(&self) -> Result<Option<f64>> {
        self.compiled().settings.tolerance()
    }

    /// The simulated time that a live simulation should cover in a second. 0 is full speed.
    pub fn speed(&self) -> f64 {
        self.equation.compiled.settings.number("speed")
    }

    pub fn model(&self) -> &Model {
        &self.equation.compiled.settings.model
    }

    pub fn grid(&self) -> Grid {
        self.equation.compiled.grid
    }

    /// Whether the problem is one-dimensional. That includes two dimensions where `Ny` is 1 and no
    /// `dy` is given. Then dy is 1, and the formulas see y = 0.
    pub fn is_line(&self) -> bool {
        self.equation.compiled.settings.is_line()
    }

    pub fn components(&self) -> usize {
        self.equation.compiled.components()
    }

    pub fn backend(&self) -> &Backend {
        &self.clocked.backend
    }

    pub fn selector(&self) -> &Selector {
        &self.selector
    }

    pub fn precision(&self) -> Precision {
        self.clocked.solver.precision()
    }

    /// The value of the parameter called `name`, in any case.
    pub fn value(&self, name: &str) -> Result<Value> {
        Ok(self.equation.compiled.settings.at_time(self.model().index_of(name)?, self.time()))
    }

    /// Every parameter's value, in the order of [`Model::parameters`].
    pub fn values(&self) -> Vec<(String, Value)> {
        let parameters = self.model().parameters().iter().enumerate();
        parameters
            .map(|(index, one)| {
                (one.name.clone(), self.compiled().settings.at_time(index, self.time()))
            })
            .collect()
    }

    /// The values that were set. The rest follow from the model.
    pub fn settings(&self) -> Vec<(String, Value)> {
        self.equation.compiled.settings.given()
    }

    /// The number that `name` stands for in a formula, if it is a parameter or a constant.
    pub fn constant(&self, name: &str) -> Option<f64> {
        let parameter = self.model().parameters().iter().position(|one| one.name == name);
        let value = parameter.map(|index| self.equation.compiled.settings.at(index).in_formulas());
        value.or_else(|| self.equation.compiled.defined(name)).filter(|number| !number.is_nan())
    }

    /// The shape of the field's array: `[component,] Nx [, Ny [, Nz]]`.
    pub fn field_shape(&self) -> Vec<usize> {
        field_shape(self.components(), self.grid())
    }

    /// The field in the simulation's own precision, as `[component, ix, iy, iz]`. In flight it is
    /// that of the expanding frame, and [`Simulation::read_psi`] is that of the laboratory.
    pub fn host_field(&mut self) -> Result<HostField> {
        Ok(self.clocked.solver.host_field()?)
    }

    /// As [`Simulation::host_field`], but in double precision, which may take twice the memory.
    pub fn field(&mut self) -> Result<Vec<Complex64>> {
        Ok(self.clocked.solver.field()?)
    }

    /// Puts a touch down or moves it. `position` is in fractions of the box, with y upwards.
    /// `strength` multiplies its height, so a negative one attracts.
    pub fn touch(&mut self, id: u64, position: [f64; 2], strength: f64) -> Result<()> {
        self.touch_in_volume(id, position, None, strength)
    }

    /// As [`Simulation::touch`]. With a `pose` and three dimensions, it is no beam along z.
    pub fn touch_in_volume(
        &mut self,
        id: u64,
        position: [f64; 2],
        pose: Option<Pose>,
        strength: f64,
    ) -> Result<()> {
        let pose = pose.filter(|_| self.grid().dimensions == 3).map(Pose::checked).transpose()?;
        self.fingers.touch(id, position, pose, strength)?;
        self.revision += 1;
        Ok(())
    }

    /// Lets a touch fade away. An unknown id is ignored.
    pub fn lift(&mut self, id: u64) {
        self.fingers.lift(Some(id));
        self.revision += 1;
    }

    /// Takes away a touch that has not begun to rise, as if it had never been.
    pub fn cancel_touch(&mut self, id: u64) {
        self.fingers.cancel(id);
        self.revision += 1;
    }

    pub fn lift_all(&mut self) {
        self.fingers.lift(None);
        self.revision += 1;
    }

    /// Every touch, and the finger that parameters steer unless its height is 0.
    pub fn fingers(&self) -> Vec<FingerView> {
        self.fingers.views().collect()
    }

    /// Where the finger that parameters steer is now, in fractions of the box.
    pub fn finger_position(&self) -> [f64; 2] {
        self.fingers.spring.position()
    }

    /// The density of the bulk of the start. Pictures want a full scale of about twice this.
    pub fn density_scale(&self) -> f64 {
        let bulk = Some(self.equation.densities().bulk).filter(|bulk| *bulk > 0.0);
        let own = self.equation.compiled.scalars.density_scale;
        own.filter(|_| self.expansion() == [1.0; 3]).or(bulk).unwrap_or(1.0)
    }

    /// As [`Simulation::density_scale`], for the pictures of one projection.
    pub fn density_scale_of(&self, projection: Projection) -> f64 {
        let densities = self.equation.densities();
        let column = match (projection, densities.columns_along_xy) {
            (Projection::Column(axis @ (Axis::X | Axis::Y)), Some(own)) => Some(own[axis as usize]),
            (Projection::Column(_), _) => densities.column,
            _ => None,
        };
        let column = column.filter(|column| *column > 0.0);
        self.density_scale() * column.map_or(1.0, |column| column / densities.bulk)
    }

    /// Each component's density where the start is densest.
    pub(crate) fn peak_densities(&self) -> &[f64] {
        &self.equation.densities().peak[..self.components()]
    }

    /// What a uniform fluid of these densities feels, with F as it is where the start is densest.
    pub(crate) fn mean_field(&self, component: usize, densities: &[f64]) -> f64 {
        let g = self.step_inputs().interaction[component];
        let uniform = self.compiled().non_local.uniform_strength(&self.grid());
        let contact: f64 = g.iter().zip(densities).map(|(g, n)| (g + uniform) * n).sum();
        contact + self.equation.compiled.typed_interaction(component, densities)
    }

    /// The solver, to observe with. Stepping or loading through it would bypass the clock.
    pub fn solver(&mut self) -> &mut Solver {
        &mut self.clocked.solver
    }

    /// A second solver with the present equation and state, on the same back end.
    pub(crate) fn copy_of_solver(&mut self, precision: Precision) -> Result<Solver> {
        let (dynamics, terms) = (self.dynamics().clone(), self.shared_terms()?);
        self.clocked.copy(precision, dynamics, &terms)
    }

    /// The interaction, the fingers and the functions of time, at the present whole step.
    pub fn step_inputs(&self) -> StepInputs {
        let mut step_inputs =
            self.equation.compiled.time_functions.at(self.time(), &mut Vec::new());
        self.fingers.add_to(&mut step_inputs);
        step_inputs
    }

    pub fn dynamics(&self) -> &Dynamics {
        self.clocked.solver.dynamics()
    }

    /// All that acts in position space. The potentials have the drawn walls, and lack
    /// [`Physics::offset`]. They are built at each call.
    pub fn terms(&self) -> Result<Terms> {
        self.equation.terms(self.time())
    }

    /// As [`Simulation::terms`], but built once and kept until they change.
    pub(crate) fn shared_terms(&self) -> Result<Arc<Terms>> {
        self.equation.shared_terms(self.time())
    }

    pub(crate) fn compiled(&self) -> &CompiledModel {
        &self.equation.compiled
    }

    pub fn physics(&self) -> Physics {
        self.equation.physics(self.time())
    }

    /// The wavevector `m v / hbar` of the stream that a dispersion's term `hbar v·k` makes. The field
    /// is that of the stream's own frame, so this is added to see it in the frame of the picture.
    pub fn stream(&self) -> [f64; 2] {
        let [x, y, _] = self.equation.compiled.stream();
        [x, y]
    }

    /// Whether the components are coupled.
    pub fn is_coupled(&self) -> bool {
        self.equation.compiled.local.is_coupled()
    }

    /// Which components share a norm.
    pub fn groups(&self) -> Groups {
        self.equation.compiled.groups()
    }

    /// Whether there is a loss, a source, a reservoir or a bath.
    pub fn is_open(&self) -> bool {
        self.equation.compiled.is_open()
    }

    /// Whether it is open or has a typed interaction.
    pub fn has_typed_terms(&self) -> bool {
        self.equation.has_typed_terms()
    }

    /// Whether a term depends on time, or an obstacle moves or fades.
    pub fn is_driven(&self) -> bool {
        let is_steady = self.equation.compiled.time_functions.is_steady();
        !(is_steady && self.fingers.are_still() && self.compiled().settings.staged.ramps.is_empty())
    }

    /// Whether nothing should change the energy now: it is not open, driven, cooled or under friction.
    pub fn is_conservative(&self) -> bool {
        let Scalars { cooling, friction, .. } = self.equation.compiled.scalars;
        cooling == 0.0 && friction == Friction::default() && !self.is_driven() && !self.is_open()
    }

    /// Goes up whenever the equation or the field is changed from outside.
    pub fn revision(&self) -> u64 {
        self.revision
    }
}
