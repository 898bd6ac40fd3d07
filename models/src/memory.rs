//! Estimates memory, and refuses a grid that this process cannot hold before any of it is allocated.

use super_hydro_kernels::{Axis, Backend, Descent, Grid, HostField, Precision, Workload};
use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

use crate::compile::CompiledModel;
use crate::error::{Error, Result};

/// The system is not asked about fewer bytes than this.
const NEGLIGIBLE: f64 = 32e6;
/// What is available differs a little from run to run, so an advised grid takes only this share.
const ADVISED_SHARE: f64 = 0.97;

/// Something that takes the host's memory in proportion to the grid.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum MemoryUse {
    /// A simulation with its diagnostics and outputs. A solver on a GPU keeps its own arrays there.
    /// The host builds so many tables of the grid's size, in double precision.
    /// So many bytes of each node are `held` already, by a start that is then dropped.
    Simulation { workload: Workload, host_tables: usize, on_cpu: bool, held: usize },
    /// The search for a ground state, on top of its simulation. Its workload is in double precision.
    GroundState { workload: Workload, tries_vortices: bool, on_cpu: bool },
    /// The search for Bogoliubov modes, which keeps so many fields on the host besides.
    Modes { workload: Workload, fields: usize, on_cpu: bool },
    /// What a live server counts against `limits.memory_mb` for a simulation, on any back end.
    Live { components: usize, precision: Precision },
}

impl MemoryUse {
    /// The estimate for a grid of `nodes` nodes.
    pub fn bytes(self, nodes: usize) -> usize {
        let field = |workload: Workload| 2 * workload.precision.bytes() * workload.components;
        let per_node = match self {
            MemoryUse::Simulation { workload, host_tables, on_cpu, held } => {
                let solver = if on_cpu { workload.cpu_bytes_per_point() } else { 0 };
                // Outputs take two more fields, on the host or as the solver's scratch. Reservoirs
                // reach the host in double precision.
                solver + 2 * field(workload) - held.min(field(workload))
                    + 8 * (host_tables + 2 * workload.reservoirs)
            }
            MemoryUse::GroundState { workload, tries_vortices, on_cpu } => {
                let descent = workload.cpu_bytes_per_point() + 3 * field(workload);
                // One copy for a checkpoint, or the cloud, the best state and the latest.
                let copies = if tries_vortices { 3 } else { 1 };
                usize::from(on_cpu) * descent + copies * field(workload)
            }
            MemoryUse::Modes { workload, fields, on_cpu } => {
                let descent = MemoryUse::GroundState { workload, tries_vortices: false, on_cpu };
                descent.bytes(1) + fields * field(workload)
            }
            // The solver's arrays, the tools' copies, a snapshot and a download.
            MemoryUse::Live { components, precision } => components * 24 * precision.bytes(),
        };
        nodes.saturating_mul(per_node)
    }

    /// Fails unless that much more memory is available for `grid`. At most `most` bytes count as
    /// available.
    pub(crate) fn check(self, grid: &Grid, most: Option<u64>) -> Result<()> {
        let per_node = self.bytes(1) as f64;
        let needed = grid.sides().iter().fold(per_node, |bytes, &side| bytes * side as f64);
        if needed < NEGLIGIBLE {
            return Ok(());
        }
        let allowed = most.map(|bytes| Available { bytes, limit: None });
        let least = available().into_iter().chain(allowed).min_by_key(|amount| amount.bytes);
        let Some(Available { bytes, limit }) = least.filter(|least| needed > least.bytes as f64)
        else {
            return Ok(());
        };
        let nodes = ADVISED_SHARE * bytes as f64 / per_node;
        let side = nodes.powf(1.0 / grid.resolved_axes().count() as f64).floor();
        let for_each_axis = |text: &dyn Fn(Axis) -> String| {
            grid.axes().iter().map(|&axis| text(axis)).collect::<Vec<_>>().join(" by ")
        };
        let sides = for_each_axis(&|axis| format!("N{} = {}", axis.name(), grid.side(axis)));
        let fitting =
            for_each_axis(&|axis| if grid.side(axis) > 1 { side } else { 1.0 }.to_string());
        let keys = side_keys(grid);
        let (under, or_raise) = match limit {
            Some(limit) => (format!(" under {limit}"), ", or raise that limit"),
            None => Default::default(),
        };
        let purpose = match self {
            MemoryUse::GroundState { .. } => "the search for a ground state",
            MemoryUse::Modes { .. } => "the search for so many modes",
            MemoryUse::Simulation { .. } | MemoryUse::Live { .. } => "a simulation",
        };
        Err(Error::Input(format!(
            "a grid of {sides} is too large: {purpose} needs {:.2} GB of memory, and {:.2} GB is \
             available{under}. Choose a smaller {keys}, up to about {fitting}{or_raise}.",
            needed / 1e9,
            bytes as f64 / 1e9,
        )))
    }

    fn of_simulation(
        compiled: &CompiledModel,
        precision: Precision,
        on_cpu: bool,
        held: usize,
    ) -> MemoryUse {
        let (workload, host_tables) = (compiled.workload(precision), compiled.host_tables());
        MemoryUse::Simulation { workload, host_tables, on_cpu, held }
    }
}

/// The keys that set the size of `grid`, for a message.
pub(crate) fn side_keys(grid: &Grid) -> &'static str {
    ["Nx", "Nx and Ny", "Nx, Ny and Nz"][grid.dimensions - 1]
}

/// Fails if a simulation of `compiled` would not fit in the host's memory, or in `most` bytes.
/// A GPU answers for its own. With no back end, only the host's share counts.
pub(crate) fn check_simulation(
    compiled: &CompiledModel,
    precision: Precision,
    backend: Option<&Backend>,
    most: Option<u64>,
) -> Result<()> {
    check_start(compiled, precision, backend, most, None)
}

/// As [`check_simulation`], for one that starts from a field which is in memory, if that is `given`.
pub(crate) fn check_start(
    compiled: &CompiledModel,
    precision: Precision,
    backend: Option<&Backend>,
    most: Option<u64>,
    given: Option<&HostField>,
) -> Result<()> {
    let bytes = given.map_or(0, |field| match field {
        HostField::Single(values) => size_of_val(&values[..]),
        HostField::Double(values) => size_of_val(&values[..]),
    });
    let held = bytes / compiled.grid.points();
    let check = |on_cpu| {
        MemoryUse::of_simulation(compiled, precision, on_cpu, held).check(&compiled.grid, most)
    };
    let on_cpu = backend.map(|backend| !backend.is_gpu());
    // Until the back end is known, the advice must suit either.
    check(on_cpu == Some(true)).or_else(|_| check(on_cpu != Some(false)))
}

/// As [`check_simulation`], if `new` needs more memory than `old`.
pub(crate) fn check_change(
    old: &CompiledModel,
    new: &CompiledModel,
    precision: Precision,
    backend: &Backend,
) -> Result<()> {
    let bytes =
        |compiled| MemoryUse::of_simulation(compiled, precision, !backend.is_gpu(), 0).bytes(1);
    if bytes(new) > bytes(old) {
        check_simulation(new, precision, Some(backend), None)
    } else {
        Ok(())
    }
}

pub(crate) fn check_ground_state(
    compiled: &CompiledModel,
    backend: &Backend,
    tries_vortices: bool,
) -> Result<()> {
    let (workload, on_cpu) = (compiled.workload(Precision::F64), !backend.is_gpu());
    MemoryUse::GroundState { workload, tries_vortices, on_cpu }.check(&compiled.grid, None)
}

pub(crate) fn check_modes(compiled: &CompiledModel, backend: &Backend, count: usize) -> Result<()> {
    let (workload, on_cpu) = (compiled.workload(Precision::F64), !backend.is_gpu());
    let fields = Descent::fields_for_modes(count);
    MemoryUse::Modes { workload, fields, on_cpu }.check(&compiled.grid, None)
}

/// Memory that this process may still take.
struct Available {
    bytes: u64,
    /// What bounds it, unless that is the machine.
    limit: Option<&'static str>,
}

/// The least that the machine and this process's limits have left, where the system tells.
fn available() -> Option<Available> {
    let (mut system, own) = (System::new().ok()?, sysinfo::get_current_pid().ok()?);
    system.refresh_memory();
    let memory = ProcessRefreshKind::nothing().with_memory();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[own]), false, memory);
    let process = system.process(own).filter(|_| system.total_memory() > 0)?;
    let group = process.cgroup_limits().filter(|group| group.total_memory < system.total_memory());
    // A group's page cache is given up on demand, so only its resident memory counts.
    let group = group.map(|group| Available {
        bytes: group.total_memory.saturating_sub(group.rss),
        limit: Some(
            "the limit of this job or container (such as Slurm's --mem or systemd's MemoryMax)",
        ),
    });
    let machine = Available { bytes: system.available_memory(), limit: None };
    let amounts = [machine].into_iter().chain(group);
    #[cfg(target_os = "linux")]
    let amounts = amounts.chain(resource_limits().into_iter().flatten().flatten());
    amounts.min_by_key(|amount| amount.bytes)
}

#[cfg(target_os = "linux")]
fn resource_limits() -> Option<[Option<Available>; 2]> {
    use procfs::process::{Limit, LimitValue, Process};
    /// For the stacks of threads that have yet to start.
    const LATER_THREADS_KIB: u64 = 32 << 10;
    let process = Process::myself().ok()?;
    let (limits, status) = (process.limits().ok()?, process.status().ok()?);
    let left = |limit: Limit, used_kib: u64, name| match limit.soft_limit {
        LimitValue::Value(most) => {
            Some(Available { bytes: most.saturating_sub(used_kib << 10), limit: Some(name) })
        }
        LimitValue::Unlimited => None,
    };
    let mapped = status.vmsize? + LATER_THREADS_KIB;
    Some([
        left(limits.max_address_space, mapped, "the limit on address space (ulimit -v)"),
        left(limits.max_data_size, status.vmdata?, "the limit on data (ulimit -d)"),
    ])
}
