//! The [`Device`] operations for one vector type.

use std::sync::atomic::{AtomicU64, Ordering};

use num_complex::{Complex32, Complex64};

use super::fft::Fft;
use super::field::Field;
use super::gaussians::Gaussians;
use super::lanes::Lanes;
use super::layout::{Direction, Layout, OUTER};
use super::multipliers::Multipliers;
use super::pack::Pack;
use super::pass::{MOST_FUSED, Needs, ReadyPass};
use super::program::{Surroundings, VectorProgram};
use super::reduce;
use super::strips::{Bundling, SharedFields};
use super::table::{Resources, Table};
use super::workers::Workers;
use crate::device::{
    Boxes, Device, Holding, ImageRequest, Multiplier, MultiplierId, Norms, Pass, PendingImage,
    ProgramId, Spectral, Uniforms,
};
use crate::error::Result;
use crate::grid::Axis;
use crate::program::{Buffer, Program, TableId};
use crate::term::Profile;
use crate::threads::Threads;

/// What every device of one CPU back end shares.
#[derive(Clone)]
pub(super) struct Options {
    /// Whether lengths with factors 2, 3 and 5 alone use the lanes kernel, rather than rustfft.
    pub lanes_kernel: bool,
    pub threads: Threads,
}

pub(super) struct CpuDevice<V: Lanes> {
    like: V,
    layout: Layout,
    fields: [Field<V>; Buffer::COUNT],
    ffts: [Fft<V>; 3],
    /// These three are indexed by id.
    multipliers: Vec<Option<Multipliers<V>>>,
    tables: Vec<Option<Table<V>>>,
    programs: Vec<Option<VectorProgram>>,
    /// The memory of tables, which is kept until the next step or new buffer.
    freed: Vec<Vec<V>>,
    gaussians: Gaussians<V>,
    norms: Norms,
    workers: Workers<V>,
    /// The sums of each strip, and then those of the whole grid.
    strip_sums: Vec<AtomicU64>,
    sums: Vec<f64>,
}

impl<V: Lanes> CpuDevice<V> {
    pub fn new(like: V, options: &Options, sides: [usize; 3]) -> Self {
        let layout = Layout::new::<V>(sides);
        let is_lone = layout.contiguous() == Direction::Lone;
        CpuDevice {
            like,
            layout,
            fields: std::array::from_fn(|_| Field::unused()),
            ffts: sides.map(|side| Fft::new(side, is_lone, options.lanes_kernel)),
            multipliers: Vec::new(),
            tables: Vec::new(),
            programs: Vec::new(),
            freed: Vec::new(),
            gaussians: Gaussians::new(like),
            norms: Norms::default(),
            workers: Workers::new(&options.threads),
            strip_sums: Vec::new(),
            sums: Vec::new(),
        }
    }

    /// Builds and allocates all that `passes` need.
    fn prepare(&mut self, passes: &[Pass]) -> Result<()> {
        let (mut sums, mut strip_sums) = (0, 0);
        for pass in passes {
            let (bundling, program) =
                (bundling_of::<V>(&self.layout, pass), program_of(&self.programs, pass));
            for (_, table) in program.iter().flat_map(|program| &program.tables) {
                let table = self.tables[table.0].as_mut().expect("the table is set");
                let with = Resources { threads: &self.workers.threads, freed: &mut self.freed };
                table.prepare(&self.layout, bundling.strips.direction, with)?;
            }
            let (channels, fft) =
                (self.fields[pass.from.0].channels, &self.ffts[pass.axis as usize]);
            let needs = Needs {
                channels,
                room: bundling.strips.room::<V>(),
                fft: fft.scratch_len(),
                program,
            };
            self.workers.make_room(self.like, &needs);
            let own = program.map_or(0, |program| program.sums);
            (sums, strip_sums) = (sums + own, strip_sums + own * bundling.strips.count());
        }
        if self.strip_sums.len() < strip_sums {
            self.strip_sums.resize_with(strip_sums, AtomicU64::default);
        }
        self.sums.clear();
        self.sums.reserve(sums);
        for (id, _) in shears(passes) {
            let multipliers = self.multipliers[id.0].as_mut().expect("the multipliers are set");
            multipliers.make_room_to_shear(self.like, &self.layout)?;
        }
        Ok(())
    }

    /// Runs passes that are prepared, and leaves their sums.
    fn execute(&mut self, mut passes: &[Pass], uniforms: &Uniforms, gains: &[f64]) {
        let CpuDevice { layout, programs, tables, gaussians, workers, sums, .. } = self;
        gaussians.place(&uniforms.gaussians, layout);
        for (id, at) in shears(passes) {
            let shear = Complex64::new(uniforms.numbers[at], uniforms.numbers[at + 1]);
            self.multipliers[id.0].iter_mut().for_each(|one| one.shear_by(layout, shear));
        }
        sums.clear();
        let fields = &SharedFields::new(&mut self.fields, layout);
        let (layout, gaussians, tables) = (&*layout, &*gaussians, &tables[..]);
        let fuses = workers.can_share(layout.nodes[OUTER]);
        let stays_in_plane = |pass: &&Pass| fuses && direction_of(layout, pass) != Direction::Outer;
        while !passes.is_empty() {
            let count = passes.iter().take(MOST_FUSED).take_while(stays_in_plane).count().max(1);
            let (mut ready, mut strip_sums) = ([const { None }; MOST_FUSED], &self.strip_sums[..]);
            for (ready, &pass) in ready.iter_mut().zip(&passes[..count]) {
                let (bundling, program) =
                    (bundling_of::<V>(layout, &pass), program_of(programs, &pass));
                let own = program.map_or(0, |program| program.sums) * bundling.strips.count();
                let uniforms = &uniforms.numbers[pass.call.map_or(0, |call| call.first_uniform)..];
                let around = Surroundings { layout, tables, gaussians, uniforms, gains };
                *ready = Some(ReadyPass {
                    pass,
                    bundling,
                    fields,
                    fft: &self.ffts[pass.axis as usize],
                    multipliers: &self.multipliers,
                    program: program.map(|program| (program, around)),
                    sums: strip_sums.split_off(..own).expect("the sums have room"),
                });
            }
            workers.run(&ready[..count]);
            for pass in ready.iter().flatten() {
                let each = pass.sums.len() / pass.bundling.strips.count();
                let of_strips = |sum: usize| pass.sums[sum..].iter().step_by(each);
                let value = |bits: &AtomicU64| f64::from_bits(bits.load(Ordering::Relaxed));
                sums.extend((0..each).map(|sum| of_strips(sum).map(value).sum::<f64>()));
            }
            passes = &passes[count..];
        }
    }

    fn first_value(&self, first_x: usize) -> usize {
        first_x * self.layout.sides[1] * self.layout.sides[2]
    }
}

/// Each sheared filter, with the index of its shear among the uniforms.
fn shears(passes: &[Pass]) -> impl Iterator<Item = (MultiplierId, usize)> {
    passes.iter().flat_map(|pass| [pass.before, pass.after]).filter_map(|spectral| match spectral {
        Spectral::Sheared(id, at) => Some((id, at)),
        _ => None,
    })
}

fn direction_of(layout: &Layout, pass: &Pass) -> Direction {
    if pass.transforms() { layout.direction_of(pass.axis) } else { layout.contiguous() }
}

fn bundling_of<V: Lanes>(layout: &Layout, pass: &Pass) -> Bundling {
    Bundling::new::<V>(layout.strips(direction_of(layout, pass)))
}

fn program_of<'a>(programs: &'a [Option<VectorProgram>], pass: &Pass) -> Option<&'a VectorProgram> {
    pass.call.map(|call| programs[call.program.0].as_ref().expect("the program is set"))
}

fn set<T>(all: &mut Vec<Option<T>>, id: usize, value: Option<T>) {
    all.resize_with(all.len().max(id + 1), || None);
    all[id] = value;
}

impl<V: Lanes> Device for CpuDevice<V> {
    fn modes(&self, axis: Axis) -> Vec<usize> {
        self.ffts[axis as usize].modes()
    }

    fn allocate(&mut self, buffer: Buffer, channels: usize) -> Result<()> {
        let field = &mut self.fields[buffer.0];
        if field.channels != channels {
            *field = Field::unused();
            self.freed.clear();
            if buffer == Buffer::STATE {
                let bytes = self.layout.channel.saturating_mul(channels * size_of::<Pack<V>>());
                self.workers.suit(bytes);
            }
            *field = Field::zeros(self.like, &self.layout, channels, &self.workers.threads)?;
        }
        Ok(())
    }

    fn upload(&mut self, to: (Buffer, usize), first_x: usize, values: &[Complex64]) -> Result<()> {
        let start = self.first_value(first_x);
        self.fields[to.0.0].write(&self.layout, to.1, start, values);
        Ok(())
    }

    fn download(
        &mut self,
        (buffer, channel): (Buffer, usize),
        first_x: usize,
        values: &mut [Complex64],
    ) -> Result<()> {
        let (field, start) = (&self.fields[buffer.0], self.first_value(first_x));
        let (layout, threads) = (&self.layout, self.workers.threads.for_bytes(size_of_val(values)));
        threads.each_part(values, |first, part| field.read(layout, channel, start + first, part));
        Ok(())
    }

    fn set_multipliers(&mut self, id: MultiplierId, axis: Axis, each: &[Multiplier]) -> Result<()> {
        let threads = &self.workers.threads;
        let new = || Multipliers::new(self.like, each, (&self.layout, axis), &self.ffts, threads);
        let multipliers = (!each.is_empty()).then(new).transpose()?;
        set(&mut self.multipliers, id.0, multipliers);
        Ok(())
    }

    fn set_table(&mut self, id: TableId, table: Option<&Profile>) -> Result<()> {
        let old = self.tables.get_mut(id.0).and_then(Option::take);
        self.freed.extend(old.into_iter().flat_map(Table::into_memory));
        let with = Resources { threads: &self.workers.threads, freed: &mut self.freed };
        let new = |profile| Table::new(self.like, profile, &self.layout, with);
        let table = table.map(new).transpose()?;
        set(&mut self.tables, id.0, table);
        Ok(())
    }

    fn set_program(&mut self, id: ProgramId, program: Option<&Program>) -> Result<()> {
        set(&mut self.programs, id.0, program.map(VectorProgram::new));
        Ok(())
    }

    fn norms(&mut self) -> Result<Norms> {
        Ok(self.norms)
    }

    fn set_norms(&mut self, norms: &Norms) -> Result<()> {
        self.norms = *norms;
        Ok(())
    }

    fn run(&mut self, passes: &[Pass], uniforms: &Uniforms) -> Result<Vec<f64>> {
        self.prepare(passes)?;
        self.execute(passes, uniforms, &[]);
        Ok(self.sums.clone())
    }

    fn step(
        &mut self,
        cycle: &[Vec<Pass>],
        first: usize,
        holding: &Holding,
        batch: &[Uniforms],
    ) -> Result<()> {
        cycle.iter().try_for_each(|passes| self.prepare(passes))?;
        self.freed.clear();
        for (passes, uniforms) in cycle.iter().cycle().skip(first).zip(batch) {
            self.execute(passes, uniforms, &self.norms.gains(holding));
            self.norms.tally(holding, &self.sums);
        }
        Ok(())
    }

    fn means(
        &mut self,
        (buffer, channel): (Buffer, usize),
        boxes: &Boxes,
    ) -> Result<Vec<Complex32>> {
        let channel = self.fields[buffer.0].channel(&self.layout, channel);
        reduce::means(channel, (&self.layout, &self.workers.threads), boxes)
    }

    fn histogram(&mut self, (buffer, channel): (Buffer, usize), bins: usize) -> Result<Vec<f64>> {
        let channel = self.fields[buffer.0].channel(&self.layout, channel);
        Ok(reduce::histogram(channel, &self.workers.threads, bins))
    }

    fn render(
        &mut self,
        buffer: Buffer,
        gain: f64,
        request: &ImageRequest,
    ) -> Result<PendingImage> {
        let around = (&self.layout, &self.workers.threads);
        let image = reduce::render(&self.fields[buffer.0], around, gain, request)?;
        Ok(PendingImage::here(image))
    }
}
