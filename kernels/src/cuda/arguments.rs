//! What the kernels are told. Each structure has a counterpart of the same name in `kernels/cuda/src`.
//!
//! The stand-in driver compares the sizes of the two, and the agreement checks do the rest.

use super::number::Address;
use crate::MAX_COMPONENTS;

/// The shared memory that a block keeps for its gains, ahead of its lines.
pub const HEADER_BYTES: usize = 128;

const _: () = assert!(MAX_COMPONENTS == 16, "see pass.cuh");

macro_rules! structures {
    ($($(#[$note:meta])* $name:ident { $($(#[$field_note:meta])* $field:ident: $type:ty,)* })*) => {$(
        $(#[$note])*
        #[derive(Debug, Clone, Copy, Default, PartialEq)]
        #[repr(C)]
        pub struct $name { $($(#[$field_note])* pub $field: $type,)* }
    )*};
}

structures! {
    /// A table or a channel, as the lines of a pass see it.
    Array {
        values: Address,
        /// In bytes, along the outer axis, the inner axis and the line. 0 repeats the values.
        strides: [u32; 3],
    }

    /// A grid, seen as `count` lines of `side` points. Of the other two axes, the first is *outer*.
    Lines {
        channel_bytes: u64,
        side: u32,
        count: u32,
        /// Those that one block holds.
        channels: u32,
        /// Whether a line's points are adjacent in memory.
        are_rows: u32,
        outer_side: u32,
        inner_side: u32,
        /// A product with this and a shift divide by `inner_side`.
        reciprocal: u32,
        shift: u32,
    }

    /// With no factors there is no inverse transform.
    Spectral {
        factors: Address,
        /// Two real numbers, or none.
        shear: Address,
        channel_stride: u64,
        line_stride: u32,
        forward: i32,
    }

    /// One sweep of butterflies, whose legs are `stride` apart.
    Stage {
        radix: i32,
        stride: i32,
        /// `2^31` divided by the stride, and by the number of butterflies in a line.
        reciprocals: [u32; 2],
        twiddles: i32,
    }

    /// The tables of a transform, and the shape of a block.
    Plan {
        twiddles: Address,
        /// The signed mode of each factor.
        modes: Address,
        stages: Address,
        chirp: Address,
        chirp_spectrum: Address,
        scratch: Address,
        stage_count: i32,
        length: i32,
        /// A block has `2^line_shift` lines. In the pointwise kernel, a warp has.
        line_shift: i32,
        pitch: i32,
    }

    /// Each block's share of some sums, as `[sum, block]`.
    Partials {
        values: Address,
        sums: i32,
        blocks: i32,
    }

    /// Takes the norms `from` before the last step, with that step's sums, `to` those after it.
    Tally {
        from: Address,
        to: Address,
        partials: Partials,
        /// Four bits for each component.
        groups: u64,
        components: i32,
        is_held: i32,
    }

    /// What a program reads and writes, besides the pass's own field.
    Call {
        uniforms: Address,
        gaussian_count: Address,
        /// Along the outer axis, the inner one and the line's own.
        gaussians: [Address; 3],
        arrays: Address,
        prefetched: Array,
        /// It is empty outside a step.
        tally: Tally,
        partials: Partials,
        /// Where the warps' sums are in shared memory.
        warp_sums: u32,
    }

    Pass {
        from: Array,
        to: Array,
        lines: Lines,
        plan: Plan,
        spectral: [Spectral; 2],
        call: Call,
    }

    Total {
        partials: Partials,
        sums: Address,
    }

    /// Its last axis is the one whose nodes are adjacent in memory.
    Boxes {
        sides: [u32; 3],
        first: [u32; 3],
        ends: [u32; 3],
        bin: [u32; 3],
        size: [u32; 3],
        /// The threads that share a box.
        lanes: u32,
    }

    Means {
        channel: Address,
        means: Address,
        boxes: Boxes,
    }

    Render {
        first_channel: Address,
        densities: Address,
        phases: Address,
        points: u64,
        gain: f64,
        levels_per_density: f64,
        channels: i32,
        boxes: Boxes,
    }

    Histogram {
        channel: Address,
        /// Two for each bin.
        words: Address,
        points: u64,
        /// How many of the first word make 1, and how many of the second make one of the first.
        units: [f64; 2],
        bins: u32,
    }
}
