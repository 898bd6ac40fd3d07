//! The CPU back end: one portable source, compiled for each instruction set and chosen at run time.

mod device;
mod fft;
mod field;
mod gaussians;
mod lanes;
mod layout;
mod lookahead;
mod math;
mod memory;
mod multipliers;
mod pack;
mod pass;
mod program;
mod reduce;
mod slices;
mod strips;
mod table;
mod workers;

use std::sync::Arc;

use fearless_simd::{Level, SimdBase, f32x4, f64x2};

use self::device::{CpuDevice, Options};
use self::lanes::Lanes;
pub use self::memory::{Unwritten, written};
pub use self::slices::apply_along;
use crate::device::Device;
use crate::error::{Error, Result};
use crate::precision::Precision;
use crate::threads::Threads;

/// Names an instruction set, for `make bench` to time one that is not the fastest.
const SET_VARIABLE: &str = "HYDRO_CPU_INSTRUCTIONS";

type MakeDevice = dyn Fn(&Options, [usize; 3], Precision) -> Box<dyn Device> + Send + Sync;

/// An instruction set that this CPU has.
#[derive(Clone)]
struct InstructionSet {
    name: &'static str,
    make_device: Arc<MakeDevice>,
}

impl InstructionSet {
    fn of(name: &'static str, single: impl Lanes, double: impl Lanes) -> InstructionSet {
        let make_device = move |options: &Options, sides, precision| -> Box<dyn Device> {
            match precision {
                Precision::F32 => Box::new(CpuDevice::new(single, options, sides)),
                Precision::F64 => Box::new(CpuDevice::new(double, options, sides)),
            }
        };
        InstructionSet { name, make_device: Arc::new(make_device) }
    }

    fn chosen() -> Result<InstructionSet> {
        let (all, name) = (Self::available(), std::env::var(SET_VARIABLE).unwrap_or_default());
        let names = all.iter().map(|set| set.name).collect::<Vec<_>>().join(", ");
        let found =
            all.into_iter().find(|set| name.is_empty() || set.name.eq_ignore_ascii_case(&name));
        found.ok_or_else(|| {
            Error::Unavailable(format!(
                "{SET_VARIABLE} is {name:?}; unset it, or give one of {names}"
            ))
        })
    }

    /// Those of this CPU, fastest first. There is always one.
    #[cfg(target_arch = "x86_64")]
    fn available() -> Vec<InstructionSet> {
        use fearless_simd::{f32x8, f32x16, f64x4, f64x8};
        let level = Level::new();
        let sets = [
            level
                .as_avx512()
                .map(|isa| Self::of("AVX-512", f32x16::splat(isa, 0.0), f64x8::splat(isa, 0.0))),
            level
                .as_avx2()
                .map(|isa| Self::of("AVX2", f32x8::splat(isa, 0.0), f64x4::splat(isa, 0.0))),
            level
                .as_sse2()
                .map(|isa| Self::of("SSE2", f32x4::splat(isa, 0.0), f64x2::splat(isa, 0.0))),
        ];
        sets.into_iter().flatten().collect()
    }

    /// Those of this CPU, fastest first. There is always one.
    #[cfg(not(target_arch = "x86_64"))]
    fn available() -> Vec<InstructionSet> {
        let name = if cfg!(target_arch = "aarch64") { "NEON" } else { "portable vectors" };
        vec![
            fearless_simd::dispatch!(Level::new(), isa => Self::of(name, f32x4::splat(isa, 0.0), f64x2::splat(isa, 0.0))),
        ]
    }
}

#[derive(Clone)]
pub(crate) struct Cpu {
    instruction_set: InstructionSet,
    options: Options,
}

impl Cpu {
    pub fn open(threads: usize) -> Result<Cpu> {
        let options = Options { lanes_kernel: true, threads: Threads::start(threads)? };
        Ok(Cpu { instruction_set: InstructionSet::chosen()?, options })
    }

    pub fn variants(threads: usize) -> Result<Vec<Cpu>> {
        let best = Cpu::open(threads)?;
        let with_set = |instruction_set| Cpu { instruction_set, ..best.clone() };
        let mut variants: Vec<Cpu> =
            InstructionSet::available().into_iter().map(with_set).collect();
        let options = Options { lanes_kernel: false, ..best.options.clone() };
        variants.push(Cpu { options, ..best });
        Ok(variants)
    }

    pub fn threads(&self) -> &Threads {
        &self.options.threads
    }

    pub fn description(&self) -> String {
        let name = self.instruction_set.name;
        let transforms = if self.options.lanes_kernel { "" } else { " with rustfft" };
        match self.threads().count() {
            1 => format!("CPU, {name}{transforms}, 1 thread"),
            count => format!("CPU, {name}{transforms}, {count} threads"),
        }
    }

    pub fn device(&self, sides: [usize; 3], precision: Precision) -> Result<Box<dyn Device>> {
        Ok((self.instruction_set.make_device)(&self.options, sides, precision))
    }
}
