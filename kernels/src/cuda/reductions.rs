//! Reduces a field on the device, and reads back only the result.

use std::sync::mpsc::{self, Receiver, Sender};

use num_complex::Complex32;

use super::arguments;
use super::driver::{Buffer, Launch, Reader, Stream};
use super::gpu::Function;
use super::lines::Lines;
use super::number::Address;
use super::shape::WARP;
use crate::device::{Boxes, Image, ImageRequest, PendingImage};
use crate::error::Result;
use crate::precision::Precision;

/// The size of block that these kernels are written for.
const THREADS: usize = 256;
const HISTOGRAM_BLOCKS: usize = 1024;
/// A total of 4 and a grid of 2^32 nodes would each fill a word of a histogram.
const HISTOGRAM_UNITS: [f64; 2] = [(1u64 << 62) as f64, (1u64 << 32) as f64];

/// Room for one picture, with a stream of its own, so that reading it waits for no step.
struct ReadbackBuffer {
    pixels: Buffer<u8>,
    reader: Reader,
}

impl ReadbackBuffer {
    fn new(stepping: &Stream, bytes: usize) -> Result<ReadbackBuffer> {
        Ok(ReadbackBuffer {
            pixels: Buffer::new(stepping, bytes)?,
            reader: Reader::new(&stepping.sibling()?),
        })
    }
}

pub struct Reductions {
    stream: Stream,
    sides: [usize; 3],
    /// Where a kernel leaves its result.
    results: Buffer<u64>,
    idle_buffers: (Sender<ReadbackBuffer>, Receiver<ReadbackBuffer>),
    means: Function,
    histogram: Function,
    render: Function,
}

impl Reductions {
    pub fn new(stream: &Stream, sides: [usize; 3], precision: Precision) -> Result<Reductions> {
        let kernel = |name| stream.gpu().reduction(name, precision);
        Ok(Reductions {
            stream: stream.clone(),
            sides,
            results: Buffer::empty(stream),
            idle_buffers: mpsc::channel(),
            means: kernel("means")?,
            histogram: kernel("histogram")?,
            render: kernel("render")?,
        })
    }

    pub fn means(
        &mut self,
        channel: Address,
        boxes: &Boxes,
        reader: &mut Reader,
    ) -> Result<Vec<Complex32>> {
        let (boxes, count, launch) = self.boxes(boxes);
        self.results.reserve(count)?;
        let means = self.results.at(0);
        self.stream.launch(&self.means, launch, arguments::Means { channel, means, boxes })?;
        reader.read(means, count, |[re, im]: [f32; 2]| Complex32::new(re, im))
    }

    pub fn histogram(
        &mut self,
        channel: Address,
        bins: usize,
        reader: &mut Reader,
    ) -> Result<Vec<f64>> {
        self.results.reserve(2 * bins)?;
        self.results.clear()?;
        let (words, points, units) = (self.results.at(0), self.points(), HISTOGRAM_UNITS);
        let launch = Launch::of(points.div_ceil(THREADS).min(HISTOGRAM_BLOCKS), THREADS);
        let job = arguments::Histogram {
            channel,
            words,
            points: points as u64,
            units,
            bins: bins as u32,
        };
        self.stream.launch(&self.histogram, launch, job)?;
        reader.read(words, bins, |[high, low]: [u64; 2]| {
            (high as f64 + low as f64 / units[1]) / units[0]
        })
    }

    /// Shows the density of so many `channels`, and the phase of the first.
    pub fn render(
        &mut self,
        first_channel: Address,
        channels: usize,
        gain: f64,
        request: &ImageRequest,
    ) -> Result<PendingImage> {
        let (boxes, count, launch) = self.boxes(&request.boxes);
        let bytes = count * (size_of::<u16>() + size_of::<u8>());
        let idle = self.idle_buffers.1.try_iter().find(|buffer| buffer.pixels.len() >= bytes);
        let mut buffer = idle.map_or_else(|| ReadbackBuffer::new(&self.stream, bytes), Ok)?;
        let (densities, phases) = (buffer.pixels.at(0), buffer.pixels.at(count * size_of::<u16>()));
        let job = arguments::Render {
            first_channel,
            densities,
            phases,
            points: self.points() as u64,
            gain,
            levels_per_density: f64::from(u16::MAX) / request.full_scale,
            channels: channels as i32,
            boxes,
        };
        self.stream.launch(&self.render, launch, job)?;
        // Nothing else orders the buffer's stream after this kernel.
        self.stream.wait()?;
        let (size, idle) = (request.boxes.size(), self.idle_buffers.0.clone());
        Ok(PendingImage::on_device(move || {
            let density = buffer.reader.read(densities, count, |level: u16| level)?;
            let phase = buffer.reader.read(phases, count, |level: u8| level)?;
            // If the solver has gone, the buffer is freed instead.
            let _ = idle.send(buffer);
            Ok(Image { size, density, phase })
        }))
    }

    fn points(&self) -> usize {
        self.sides.iter().product()
    }

    /// The boxes as a kernel sees them, their number, and the launch that covers them.
    fn boxes(&self, boxes: &Boxes) -> (arguments::Boxes, usize, Launch) {
        // Last axes of one node go first, which changes no order in memory.
        let last = Lines::rows(self.sides).axis as usize;
        let turned = |values: [usize; 3]| [1, 2, 3].map(|ahead| values[(last + ahead) % 3] as u32);
        let bin = [0, 1, 2].map(|axis| boxes.bin[axis].min(boxes.nodes[axis]));
        // One thread reads a few adjacent nodes as well as several would.
        let lanes = if bin[last] < 8 { 1 } else { 1 << bin[last].min(WARP).ilog2() };
        let arguments = arguments::Boxes {
            sides: turned(self.sides),
            first: turned(boxes.first),
            ends: turned([0, 1, 2].map(|axis| boxes.first[axis] + boxes.nodes[axis])),
            bin: turned(bin),
            size: turned(boxes.size()),
            lanes: lanes as u32,
        };
        let count: usize = boxes.size().iter().product();
        (arguments, count, Launch::of((count * lanes).div_ceil(THREADS), THREADS))
    }
}
