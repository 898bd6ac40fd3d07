//! The operations of a [`Device`], on a GPU.

use num_complex::{Complex32, Complex64};

use super::arguments::Total;
use super::driver::{self, Reader, Stream};
use super::gpu::Function;
use super::inputs::{Inputs, Ready};
use super::memory::Memory;
use super::number::Real;
use super::passes::Passes;
use super::reductions::Reductions;
use super::stepping::Stepping;
use crate::device::{
    Boxes, Device, Holding, ImageRequest, Multiplier, MultiplierId, Norms, Pass, PendingImage,
    ProgramId, Uniforms,
};
use crate::error::Result;
use crate::grid::Axis;
use crate::program::{Buffer, Program, TableId};
use crate::term::Profile;

pub struct CudaDevice<R> {
    stream: Stream,
    passes: Passes<R>,
    stepping: Stepping<R>,
    reductions: Reductions,
    reader: Reader,
    /// These three serve [`Device::run`].
    inputs: Inputs<R>,
    sums: driver::Buffer<f64>,
    total: Function,
}

impl<R: Real> CudaDevice<R> {
    pub fn new(stream: Stream, memory: Memory<R>) -> Result<Self> {
        let sides = memory.sides;
        Ok(CudaDevice {
            reductions: Reductions::new(&stream, sides, R::PRECISION)?,
            passes: Passes::new(&stream, memory),
            stepping: Stepping::new(&stream, sides)?,
            reader: Reader::new(&stream),
            inputs: Inputs::new(&stream, sides),
            sums: driver::Buffer::empty(&stream),
            total: stream.gpu().reduction("total", R::PRECISION)?,
            stream,
        })
    }
}

impl<R: Real> Device for CudaDevice<R> {
    fn modes(&self, axis: Axis) -> Vec<usize> {
        self.passes.memory.transforms[axis as usize].modes.clone()
    }

    fn allocate(&mut self, buffer: Buffer, channels: usize) -> Result<()> {
        self.passes.memory.allocate(buffer, channels)
    }

    fn upload(&mut self, to: (Buffer, usize), first_x: usize, values: &[Complex64]) -> Result<()> {
        self.passes.memory.upload(to, first_x, values)
    }

    fn download(
        &mut self,
        from: (Buffer, usize),
        first_x: usize,
        values: &mut [Complex64],
    ) -> Result<()> {
        let widen = |[re, im]: [R; 2]| Complex64::new(re.into(), im.into());
        self.reader.read_into(self.passes.memory.address(from, first_x)?, values, widen)
    }

    fn set_multipliers(&mut self, id: MultiplierId, axis: Axis, each: &[Multiplier]) -> Result<()> {
        self.passes.memory.set_factors(id, axis, each)
    }

    fn set_table(&mut self, id: TableId, table: Option<&Profile>) -> Result<()> {
        self.passes.memory.set_table(id, table)
    }

    fn set_program(&mut self, id: ProgramId, program: Option<&Program>) -> Result<()> {
        self.passes.programs.set(id, program)
    }

    fn norms(&mut self) -> Result<Norms> {
        self.stepping.norms(&mut self.reader)
    }

    fn set_norms(&mut self, norms: &Norms) -> Result<()> {
        self.stepping.set_norms(norms)
    }

    fn run(&mut self, passes: &[Pass], uniforms: &Uniforms) -> Result<Vec<f64>> {
        let mut lists = self.passes.prepare([passes].into_iter())?;
        let uniforms = std::slice::from_ref(uniforms);
        self.inputs.admit(&mut lists, uniforms, 1)?;
        self.inputs.send(uniforms)?;
        let sums = lists[0].iter().map(|prepared| prepared.arguments.call.partials.sums as usize);
        self.sums.reserve(sums.sum())?;
        let mut found = 0;
        for prepared in &lists[0] {
            let pass = self.inputs.arguments(prepared, 0);
            self.stream.launch(&prepared.function, prepared.launch, pass)?;
            let total = Total { partials: pass.call.partials, sums: self.sums.at(found) };
            if total.partials.sums > 0 {
                Ready::total(&self.total, total).queue(&self.stream)?;
                found += total.partials.sums as usize;
            }
        }
        self.reader.read(self.sums.at(0), found, |sum: f64| sum)
    }

    fn step(
        &mut self,
        cycle: &[Vec<Pass>],
        first: usize,
        holding: &Holding,
        batch: &[Uniforms],
    ) -> Result<()> {
        let in_turn = cycle.iter().cycle().skip(first).take(cycle.len());
        self.stepping.run(self.passes.prepare(in_turn.map(Vec::as_slice))?, holding, batch)
    }

    fn means(&mut self, of: (Buffer, usize), boxes: &Boxes) -> Result<Vec<Complex32>> {
        self.reductions.means(self.passes.memory.address(of, 0)?, boxes, &mut self.reader)
    }

    fn histogram(&mut self, of: (Buffer, usize), bins: usize) -> Result<Vec<f64>> {
        self.reductions.histogram(self.passes.memory.address(of, 0)?, bins, &mut self.reader)
    }

    fn render(
        &mut self,
        buffer: Buffer,
        gain: f64,
        request: &ImageRequest,
    ) -> Result<PendingImage> {
        let memory = &self.passes.memory;
        let shown = request.component.map_or(0..memory.channels(buffer), |index| index..index + 1);
        self.reductions.render(
            memory.address((buffer, shown.start), 0)?,
            shown.len(),
            gain,
            request,
        )
    }
}

#[cfg(test)]
mod on_cuda {
    use super::*;
    use crate::cuda::Cuda;
    use crate::device::{Call, Spectral};
    use crate::precision::Precision;
    use crate::program::{Place, Statement};

    /// The stand-in runs only the last block of each launch here, which holds the last node.
    #[test]
    #[ignore = "needs a GPU with 32 GiB, or the stand-in driver: make cuda-check"]
    fn passes_along_each_axis_reach_the_last_node_of_a_cube_of_8_gib() {
        const SIDE: usize = 1024;
        let mut device = Cuda::open().unwrap().device([SIDE; 3], Precision::F32).unwrap();
        device.allocate(Buffer::STATE, 1).unwrap();
        let ramp = (0..SIDE).map(|index| (index + 1) as f64 / SIDE as f64).collect();
        device.set_table(TableId(0), Some(&Profile::along(Axis::X, ramp))).unwrap();
        let code = vec![Statement::Table(TableId(0)), Statement::Constant(0.0)];
        let stores = vec![(Place::Line(0), [0, 1])];
        let program = Program { code, stores, ..Program::default() };
        device.set_program(ProgramId(0), Some(&program)).unwrap();
        let call = Some(Call { program: ProgramId(0), first_uniform: 0 });
        let fill = Pass { call, ..Pass::in_place(Buffer::STATE) };
        let mut check = |axis, factor: f64, pass: Pass, expected: f64| {
            let factors = Multiplier::Line(vec![factor.into(); SIDE]);
            device.set_multipliers(MultiplierId(0), axis, &[factors]).unwrap();
            device.run(&[Pass { axis, ..pass }], &Uniforms::default()).unwrap();
            let mut plane = vec![Complex64::ZERO; SIDE * SIDE];
            device.download((Buffer::STATE, 0), SIDE - 1, &mut plane).unwrap();
            let corner = Boxes { first: [SIDE - 1; 3], nodes: [1; 3], bin: [1; 3] };
            let mean = device.means((Buffer::STATE, 0), &corner).unwrap()[0];
            for found in [plane[SIDE * SIDE - 1].re, mean.re.into()] {
                assert!((found - expected).abs() < 1e-4, "{pass:?} along {axis:?}: {found}");
            }
        };
        let filter = Spectral::Filter(MultiplierId(0));
        check(Axis::X, 1.0, fill, 1.0);
        for (axis, factor) in Axis::ALL.into_iter().zip([2.0, 3.0, 4.0]) {
            check(axis, factor, fill.then(filter), factor);
            check(axis, 0.5, Pass::in_place(Buffer::STATE).then(filter), factor / 2.0);
        }
    }
}
