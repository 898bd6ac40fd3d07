//! Joins the nodes that are not smooth fluid into connected cores, a run of a row at a time.

use std::ops::Range;

use super_hydro_kernels::Threads;

use super::samples::EMPTY;

/// The mark of fluid whose phase the grid does not resolve.
pub(super) const UNRESOLVED: u8 = 1 << 6;
/// Either of these marks puts a node in a core.
pub(super) const CORE: u8 = EMPTY | UNRESOLVED;

/// Some neighbouring nodes of one row.
#[derive(Debug, Clone)]
pub(super) struct Run {
    pub ix: usize,
    pub along: Range<usize>,
}

/// Nodes that touch by a side or a corner, so that no cell has corners in two cores.
pub(super) struct Core(Vec<Run>);

impl Core {
    pub fn runs(&self) -> &[Run] {
        &self.0
    }

    pub fn nodes(&self) -> impl Iterator<Item = [usize; 2]> {
        self.0.iter().flat_map(|run| run.along.clone().map(|iy| [run.ix, iy]))
    }

    /// Fluid cannot enclose what reaches right across the periodic box.
    fn spans(&self, [nx, ny]: [usize; 2]) -> bool {
        if self.0.chunk_by(|a, b| a.ix == b.ix).count() == nx {
            return true;
        }
        if self.0.iter().map(|run| run.along.len()).sum::<usize>() < ny {
            return false;
        }
        let mut is_reached = vec![false; ny];
        self.0.iter().for_each(|run| is_reached[run.along.clone()].fill(true));
        !is_reached.contains(&false)
    }
}

/// The cores that fluid encloses.
pub(super) fn enclosed(marks: &[u8], [nx, ny]: [usize; 2], threads: &Threads) -> Vec<Core> {
    let runs = threads.joined(nx, |rows| {
        let mut runs = Vec::new();
        for ix in rows {
            let row = &marks[ix * ny..][..ny];
            let mut start = next_change(row, 0, false);
            while start < ny {
                let end = next_change(row, start, true);
                runs.push(Run { ix, along: start..end });
                start = next_change(row, end, false);
            }
        }
        runs
    });
    let mut rows = vec![0..0; nx];
    for (index, run) in runs.iter().enumerate() {
        let row = &mut rows[run.ix];
        *row = if Range::is_empty(row) { index } else { row.start }..index + 1;
    }
    let mut groups = Groups((0..runs.len()).collect());
    for (ix, here) in rows.iter().enumerate() {
        let next = &rows[(ix + 1) % nx];
        let (mut a, mut b) = (here.start, next.start);
        while a < here.end && b < next.end {
            let (one, other) = (&runs[a].along, &runs[b].along);
            if one.start <= other.end && other.start <= one.end {
                groups.join(a, b);
            }
            if one.end < other.end { a += 1 } else { b += 1 }
        }
        for (low, high) in [(here, here), (here, next), (next, here)] {
            if let (Some(a), Some(b)) = (low.clone().next(), high.clone().next_back())
                && (runs[a].along.start, runs[b].along.end) == (0, ny)
            {
                groups.join(a, b);
            }
        }
    }
    let mut cores: Vec<Core> = runs.iter().map(|_| Core(Vec::new())).collect();
    for (index, run) in runs.into_iter().enumerate() {
        cores[groups.root(index)].0.push(run);
    }
    cores.retain(|core| !core.0.is_empty() && !core.spans([nx, ny]));
    cores
}

/// Where the run of core, or of fluid, that has reached `from` ends.
fn next_change(row: &[u8], from: usize, in_core: bool) -> usize {
    const CORES: u128 = u128::from_le_bytes([CORE; 16]);
    // The two marks of a core are neighbouring bits, which this merges into the lower.
    const { assert!(UNRESOLVED == EMPTY << 1) };
    let lower = CORES & CORES >> 1;
    let (blocks, rest) = row[from..].as_chunks();
    for (index, &block) in blocks.iter().enumerate() {
        let marks = u128::from_le_bytes(block);
        let differing = (marks | marks >> 1) & lower ^ if in_core { lower } else { 0 };
        if differing != 0 {
            return from + 16 * index + differing.trailing_zeros() as usize / 8;
        }
    }
    row.len() - rest.len() + rest.iter().take_while(|&mark| (mark & CORE != 0) == in_core).count()
}

/// Disjoint sets, as each member's parent.
struct Groups(Vec<usize>);

impl Groups {
    fn root(&mut self, mut member: usize) -> usize {
        while self.0[member] != member {
            self.0[member] = self.0[self.0[member]];
            member = self.0[member];
        }
        member
    }

    fn join(&mut self, a: usize, b: usize) {
        let (a, b) = (self.root(a), self.root(b));
        self.0[a.max(b)] = a.min(b);
    }
}
