//! The CPU's threads or a GPU, behind one type.

use std::str::FromStr;
use std::sync::LazyLock;

use crate::cpu::Cpu;
use crate::cuda::Cuda;
use crate::device::Device;
use crate::error::Result;
use crate::precision::Precision;
use crate::threads::Threads;

/// The back end that a user asks for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BackendChoice {
    /// The faster of the CPU and a GPU that works.
    Auto,
    /// A GPU that works, however slow, or else the CPU.
    PreferCuda,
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
pub struct Backend(pub(crate) Kind);

#[derive(Clone)]
pub(crate) enum Kind {
    Cpu(Cpu),
    Cuda(Cuda),
}

impl Backend {
    /// Opens a back end with no checks, which a [`Selector`](crate::Selector) adds. `threads` applies
    /// to the CPU, and 0 means one for each core.
    pub fn open(choice: BackendChoice, threads: usize) -> Result<Backend> {
        let cpu = || Cpu::open(threads).map(Kind::Cpu);
        let cuda = || Cuda::open().map(Kind::Cuda);
        match choice {
            BackendChoice::Cpu => cpu(),
            BackendChoice::Cuda => cuda(),
            BackendChoice::Auto | BackendChoice::PreferCuda => cuda().or_else(|_| cpu()),
        }
        .map(Backend)
    }

    /// Every way in which this CPU can run: each of its instruction sets, fastest first, and last
    /// the fastest one with rustfft for every transform. For checks and benchmarks.
    pub fn cpu_variants(threads: usize) -> Result<Vec<Backend>> {
        Ok(Cpu::variants(threads)?.into_iter().map(Kind::Cpu).map(Backend).collect())
    }

    /// `"cpu"` or `"cuda"`.
    pub fn name(&self) -> &'static str {
        if self.is_gpu() { "cuda" } else { "cpu" }
    }

    pub fn is_gpu(&self) -> bool {
        matches!(self.0, Kind::Cuda(_))
    }

    /// The hardware in use, for people.
    pub fn description(&self) -> String {
        match &self.0 {
            Kind::Cpu(cpu) => cpu.description(),
            Kind::Cuda(cuda) => cuda.description(),
        }
    }

    /// Threads for work on the host. Beside a GPU there is one for each core.
    pub fn threads(&self) -> &Threads {
        static BESIDE_A_GPU: LazyLock<Threads> =
            LazyLock::new(|| Threads::start(0).unwrap_or_default());
        match &self.0 {
            Kind::Cpu(cpu) => cpu.threads(),
            Kind::Cuda(_) => &BESIDE_A_GPU,
        }
    }

    pub(crate) fn device(
        &self,
        sides: [usize; 3],
        precision: Precision,
    ) -> Result<Box<dyn Device>> {
        match &self.0 {
            Kind::Cpu(cpu) => cpu.device(sides, precision),
            Kind::Cuda(cuda) => cuda.device(sides, precision),
        }
    }
}

impl From<&Cuda> for Backend {
    fn from(cuda: &Cuda) -> Backend {
        Backend(Kind::Cuda(cuda.clone()))
    }
}
