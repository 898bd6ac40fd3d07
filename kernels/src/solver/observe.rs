//! Pictures and sums, which the device takes. None changes the field.

use std::sync::Arc;

use num_complex::Complex32;

use super::Solver;
use crate::device::{Boxes, Image, ImageRequest, Pass, PendingImage};
use crate::error::{Result, require};
use crate::grid::Axis;
use crate::inputs::StepInputs;
use crate::local::LocalHamiltonian;
use crate::measure::{self, Flow, KineticSpectra, Moments, MomentumPicture};
use crate::operators::{Operators, Sequence};
use crate::program::{Buffer, ComplexValue, Place};
use crate::term::Term;

impl Solver {
    /// A picture, reduced and quantised on the device.
    pub fn image(&mut self, request: &ImageRequest) -> Result<Image> {
        self.take_image(request)?.fetch()
    }

    /// As [`Solver::image`], but it leaves the picture on the device until it is fetched.
    pub fn take_image(&mut self, request: &ImageRequest) -> Result<PendingImage> {
        self.check_boxes(&request.boxes)?;
        require(request.full_scale > 0.0, || "a picture needs a positive full scale".into())?;
        require(request.component.is_none_or(|index| index < self.components()), || {
            format!("the field has {} component(s)", self.components())
        })?;
        let (view, gain) = self.stepper.view_and_gain(&mut self.operators)?;
        self.operators.device().render(view, gain, request)
    }

    /// The mean of the total density in each box, as `[ix, iy, iz]`.
    pub fn means(&mut self, boxes: &Boxes) -> Result<Vec<f32>> {
        let means = self.means_of("total density", boxes, |local, psi| {
            local.builder.total(psi.iter().map(|psi| psi.norm_sqr())).as_complex()
        })?;
        Ok(means.into_iter().map(|mean| mean.re).collect())
    }

    /// The means of Fx, Fy, Fz and the total density in each box, where the terms have a spin.
    pub fn spin_means(&mut self, boxes: &Boxes) -> Result<Vec<[f32; 4]>> {
        require(self.operators.terms().has_spin, || "the field has no spin".into())?;
        let across = self.means_of("spin across", boxes, |local, psi| local.spin_density(psi).0)?;
        let along = self.means_of("spin along", boxes, |local, psi| ComplexValue {
            re: local.spin_density(psi).1,
            im: local.builder.total(psi.iter().map(|psi| psi.norm_sqr())),
        })?;
        Ok(across.into_iter().zip(along).map(|(a, b)| [a.re, a.im, b.re, b.im]).collect())
    }

    /// The mean of one reservoir in each box.
    pub fn reservoir_means(&mut self, reservoir: usize, boxes: &Boxes) -> Result<Vec<f32>> {
        self.check_boxes(boxes)?;
        let count = self.operators.terms().reservoirs();
        require(reservoir < count, || format!("the terms have {count} reservoir(s)"))?;
        let means = self.operators.device().means((Buffer::RESERVOIRS, reservoir), boxes)?;
        Ok(means.into_iter().map(|mean| mean.re).collect())
    }

    fn means_of(
        &mut self,
        name: &'static str,
        boxes: &Boxes,
        of: impl for<'a> FnOnce(&'a LocalHamiltonian<'a>, &[ComplexValue<'a>]) -> ComplexValue<'a>,
    ) -> Result<Vec<Complex32>> {
        self.check_boxes(boxes)?;
        self.measure(|operators, view| {
            let program = operators.program((name, 0), |local| {
                let value = of(local, &local.builder.lines(local.components()));
                local.builder.store(Place::Field(Buffer::FLOW, 0), value);
            })?;
            operators.device().allocate(Buffer::FLOW, 1)?;
            operators.run(&Sequence::of(Pass::reading(view), &program), &[])?;
            operators.device().means((Buffer::FLOW, 0), boxes)
        })
    }

    /// Density and the current along x and y, averaged over boxes.
    pub fn flow(&mut self, boxes: &Boxes) -> Result<Flow> {
        self.flow_along(Axis::XY, boxes)
    }

    /// As [`Solver::flow`], with the current along any two axes.
    pub fn flow_along(&mut self, axes: [Axis; 2], boxes: &Boxes) -> Result<Flow> {
        self.check_boxes(boxes)?;
        self.measure(|operators, view| measure::flow(operators, view, axes, boxes))
    }

    /// The moments of each component. `inputs` are those of the present instant.
    pub fn moments(&mut self, inputs: &StepInputs) -> Result<Vec<Moments>> {
        self.make_room_for_beams(inputs)?;
        self.measure(|operators, view| measure::moments(operators, view, inputs))
    }

    /// The integral of each term over the box, from one pass. Their tables are loaded only if the
    /// last call had another list.
    pub fn totals(&mut self, integrands: &Arc<[Term]>, inputs: &StepInputs) -> Result<Vec<f64>> {
        if integrands.is_empty() {
            return Ok(Vec::new());
        }
        self.measure(|operators, view| operators.totals(view, integrands, inputs))
    }

    /// The share of the norm in modes beyond 80% of the Nyquist wavenumber, on the axis that has most.
    pub fn power_near_cutoff(&mut self) -> Result<f64> {
        self.measure(measure::power_near_cutoff)
    }

    /// It takes one more complex field.
    pub fn spectra(&mut self) -> Result<KineticSpectra> {
        self.measure(measure::spectra)
    }

    /// A picture for each of `longest_sides`, from one transform.
    pub fn momentum_pictures(&mut self, longest_sides: &[usize]) -> Result<Vec<MomentumPicture>> {
        self.measure(|operators, view| measure::momentum_pictures(operators, view, longest_sides))
    }

    fn check_boxes(&self, boxes: &Boxes) -> Result<()> {
        require(boxes.fit(self.grid()), || "boxes must hold nodes, and lie in the grid".into())
    }

    fn measure<T>(&mut self, of: impl FnOnce(&mut Operators, Buffer) -> Result<T>) -> Result<T> {
        let view = self.stepper.view(&mut self.operators)?;
        let measured = of(&mut self.operators, view);
        self.operators.end_call().and(measured)
    }
}
