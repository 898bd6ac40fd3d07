//! Chooses where the computation runs.

use std::fmt;
use std::str::FromStr;

use crate::cpu::Cpu;
use crate::cuda::Cuda;
use crate::device::Device;
use crate::error::Result;
use crate::grid::Grid;

/// The floating-point type of the field.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Precision {
    F32,
    F64,
}

impl Precision {
    /// The size of one real number.
    pub fn bytes(self) -> usize {
        match self {
            Precision::F32 => size_of::<f32>(),
            Precision::F64 => size_of::<f64>(),
        }
    }

    pub fn epsilon(self) -> f64 {
        match self {
            Precision::F32 => f32::EPSILON.into(),
            Precision::F64 => f64::EPSILON,
        }
    }
}

impl fmt::Display for Precision {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Precision::F32 => "f32",
            Precision::F64 => "f64",
        })
    }
}

impl FromStr for Precision {
    type Err = String;

    fn from_str(text: &str) -> std::result::Result<Self, String> {
        match text.to_ascii_lowercase().as_str() {
            "f32" => Ok(Precision::F32),
            "f64" => Ok(Precision::F64),
            _ => Err(format!("{text:?} is not a precision; use f32 or f64")),
        }
    }
}

/// The back end that a user asks for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BackendChoice {
    /// CUDA where it works, else the CPU.
    Auto,
    Cpu,
    Cuda,
}

impl FromStr for BackendChoice {
    type Err = String;

    fn from_str(text: &str) -> std::result::Result<Self, String> {
        match text.to_ascii_lowercase().as_str() {
            "auto" => Ok(BackendChoice::Auto),
            "cpu" => Ok(BackendChoice::Cpu),
            "cuda" => Ok(BackendChoice::Cuda),
            _ => Err(format!("{text:?} is not a back end; use auto, cpu or cuda")),
        }
    }
}

/// The CPU's threads or a GPU. Clones share them.
#[derive(Clone)]
pub struct Backend {
    kind: Kind,
    fallback_reason: Option<String>,
}

#[derive(Clone)]
enum Kind {
    Cpu(Cpu),
    Cuda(Cuda),
}

impl Backend {
    /// Opens a back end. `threads` applies to the CPU, and 0 means one for each core.
    pub fn open(choice: BackendChoice, threads: usize) -> Result<Backend> {
        let (kind, fallback_reason) = match choice {
            BackendChoice::Cpu => (Kind::Cpu(Cpu::open(threads)?), None),
            BackendChoice::Cuda => (Kind::Cuda(Cuda::open()?), None),
            BackendChoice::Auto => match Cuda::open() {
                Ok(cuda) => (Kind::Cuda(cuda), None),
                Err(why) => (Kind::Cpu(Cpu::open(threads)?), Some(why.to_string())),
            },
        };
        Ok(Backend { kind, fallback_reason })
    }

    /// Every way in which this CPU can run: each of its instruction sets, fastest first, and last
    /// the fastest one with rustfft for every transform. For checks and benchmarks.
    pub fn cpu_variants(threads: usize) -> Result<Vec<Backend>> {
        let backend = |cpu| Backend { kind: Kind::Cpu(cpu), fallback_reason: None };
        Ok(Cpu::variants(threads)?.into_iter().map(backend).collect())
    }

    /// `"cpu"` or `"cuda"`.
    pub fn name(&self) -> &'static str {
        match self.kind {
            Kind::Cpu(_) => "cpu",
            Kind::Cuda(_) => "cuda",
        }
    }

    /// The hardware in use, for people.
    pub fn description(&self) -> String {
        match &self.kind {
            Kind::Cpu(cpu) => cpu.description(),
            Kind::Cuda(cuda) => cuda.description(),
        }
    }

    /// Why [`BackendChoice::Auto`] did not choose CUDA.
    pub fn fallback_reason(&self) -> Option<&str> {
        self.fallback_reason.as_deref()
    }

    pub(crate) fn device(
        &self,
        grid: Grid,
        components: usize,
        precision: Precision,
    ) -> Result<Box<dyn Device>> {
        match &self.kind {
            Kind::Cpu(cpu) => cpu.device(grid, components, precision),
            Kind::Cuda(cuda) => cuda.device(grid, components, precision),
        }
    }
}
