//! Learns what one client's link carries, and chooses frames to fit. Times are in seconds.
//!
//! Pings give the round trip. What a frame takes beyond that is the time that it held the link.
//! Frames are spaced by a little more than that time, so no queue forms and the delay cannot grow.

use std::collections::VecDeque;

/// Coarser pictures take bins this many times larger.
const COARSENING: [usize; 11] = [1, 2, 3, 4, 5, 6, 8, 12, 16, 32, 64];
/// The link time for one frame. Sharpness gives way to keep over 30 frames a second until the
/// picture is small, and then the rate gives way, down to a little over 10.
const FAST_FRAME_TIME: f64 = 0.026;
const SLOW_FRAME_TIME: f64 = 0.075;
const SMALL_SIDE: usize = 160;
const SMALLEST_SIDE: usize = 64;
/// The same for a volume, whose camera does not wait for frames: over 20 a second until it is small.
const VOLUME_FRAME_TIME: f64 = 0.043;
const STILL_VOLUME_TIME: f64 = 0.5;
/// However well they shrink, more bytes than this take too long to deflate and inflate in each frame.
const MOST_DEFLATED: usize = 1 << 20;
const SMALL_VOLUME: usize = 48;
const SMALLEST_VOLUME: usize = 16;
/// The low bits that a volume may drop, each with about the share of its bytes that is then left.
const DROPPED_BITS: [(u8, f64); 4] = [(0, 1.0), (2, 0.65), (3, 0.52), (4, 0.42)];
/// The share of the link that frames use.
const LOAD: f64 = 0.88;
/// A better picture must fit with this much to spare, or the size would flicker.
const MARGIN: f64 = 0.75;
/// Until a frame has been timed, a round trip longer than this suggests a slow link: 2 Mbit/s.
const SLOW_ROUND_TRIP: f64 = 0.02;
const SLOW_SECONDS_PER_BYTE: f64 = 4e-6;
const MOST_BYTES_IN_FLIGHT: usize = 16 << 20;
const ROUND_TRIP_SAMPLES: usize = 30;
const COST_SAMPLES: usize = 8;
/// Older samples are dropped, or a link that collapsed would need eight slow frames to show it.
const COST_MEMORY: f64 = 0.5;

/// How the density is sent. In a volume it is at most a byte, as all else is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Depth {
    Full,
    Byte,
    Deflated { dropped_bits: u8 },
}

impl Depth {
    const DEFLATED: Depth = Depth::Deflated { dropped_bits: 0 };

    /// About how its size compares with that of [`Depth::DEFLATED`], if it is deflated.
    fn share(self) -> Option<f64> {
        let Depth::Deflated { dropped_bits } = self else { return None };
        DROPPED_BITS.iter().find(|(bits, _)| *bits == dropped_bits).map(|(_, share)| *share)
    }
}

/// A picture's size and encoding. A lesser one is better.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Quality {
    pub bin: usize,
    pub depth: Depth,
}

/// The pictures that a client would like.
#[derive(Debug, Clone, Copy)]
pub struct Demand {
    /// The nodes along each axis of a picture.
    pub sides: [usize; 3],
    pub is_volume: bool,
    /// The smallest bin that its viewer can show.
    pub bin: usize,
    /// The arrays of densities, and those that take a byte a pixel.
    pub densities: usize,
    pub others: usize,
    pub can_inflate: bool,
    pub fps: f64,
}

impl Demand {
    /// The bytes of the pictures before they are deflated.
    pub fn plain_bytes(&self, quality: Quality) -> usize {
        let per_density = 1 + usize::from(quality.depth == Depth::Full && !self.is_volume);
        let pixels: usize = self.sides.iter().map(|side| side.div_ceil(quality.bin)).product();
        pixels * (per_density * self.densities + self.others)
    }

    /// The pixels along the longest side.
    pub fn side(&self, bin: usize) -> usize {
        self.sides.into_iter().max().unwrap_or(1).div_ceil(bin)
    }
}

#[derive(Debug, Clone, Copy)]
struct SentFrame {
    frame: u64,
    sent: f64,
    bytes: usize,
}

#[derive(Debug, Default)]
pub struct LinkEstimator {
    round_trips: VecDeque<f64>,
    /// When each of the last few frames was acknowledged, and its seconds for each byte.
    costs: VecDeque<(f64, f64)>,
    in_flight: VecDeque<SentFrame>,
    last_ack: f64,
    /// When the link will have carried all that it was given.
    free_at: f64,
    last: Option<(Quality, usize)>,
    /// The bytes of the last frame besides its pictures, which are mostly its lines.
    other_bytes: usize,
    /// Bytes sent for each plain byte, when deflated with every bit.
    compression: Option<f64>,
}

impl LinkEstimator {
    pub fn note_round_trip(&mut self, seconds: f64) {
        keep_last(&mut self.round_trips, seconds, ROUND_TRIP_SAMPLES);
    }

    /// `late` is how much later than it could have been the frame may have been sent.
    pub fn note_sent(&mut self, frame: u64, bytes: usize, now: f64, late: f64) {
        self.in_flight.push_back(SentFrame { frame, sent: now, bytes });
        self.free_at = self.free_at.max(now - late) + bytes as f64 * self.cost() / LOAD;
    }

    pub fn note_quality(
        &mut self,
        quality: Quality,
        plain: usize,
        of_pictures: usize,
        bytes: usize,
    ) {
        (self.last, self.other_bytes) = (Some((quality, bytes)), bytes - of_pictures);
        if let Some(share) = quality.depth.share() {
            let compression = of_pictures as f64 / (plain as f64 * share);
            self.compression =
                Some(self.compression.map_or(compression, |old| 0.75 * old + 0.25 * compression));
        }
    }

    pub fn note_ack(&mut self, frame: u64, now: f64) {
        let count = self.in_flight.iter().take_while(|sent| sent.frame <= frame).count();
        let Some(first) = self.in_flight.front().filter(|_| count > 0) else { return };
        let start = (first.sent + self.round_trip()).max(self.last_ack);
        let bytes: usize = self.in_flight.drain(..count).map(|sent| sent.bytes).sum();
        keep_last(&mut self.costs, (now, (now - start).max(0.0) / bytes as f64), COST_SAMPLES);
        while self.costs.len() > 2 && now - self.costs[0].0 > COST_MEMORY {
            self.costs.pop_front();
        }
        self.last_ack = now;
        // What is still in flight may have been sent when the link seemed faster.
        self.free_at = match self.bytes_in_flight() {
            0 => self.free_at.min(now),
            rest => self.free_at.max(now - self.round_trip() + rest as f64 * self.cost()),
        };
    }

    /// Whether another frame can go without waiting on the way.
    pub fn has_capacity(&self, now: f64, fps: f64, window: usize) -> bool {
        let carrying = self.last.map_or(0.0, |(_, bytes)| bytes as f64 * self.cost());
        let needed = (self.round_trip() + carrying) / carrying.max(1.0 / fps);
        let window = if self.costs.is_empty() { 1 } else { window.min(needed as usize + 2) };
        let is_open =
            self.in_flight.len() < window && self.bytes_in_flight() < MOST_BYTES_IN_FLIGHT;
        is_open && now >= self.free_at
    }

    fn bytes_in_flight(&self) -> usize {
        self.in_flight.iter().map(|sent| sent.bytes).sum()
    }

    /// The best pictures that the link carries at a good rate. A `still` one may take its time.
    pub fn quality(&self, demand: &Demand, still: bool) -> Quality {
        let period = 0.8 / demand.fps;
        let fits = |quality: Quality, budget: f64| self.fits(demand, quality, budget);
        let mut quality = Quality { bin: demand.bin, depth: Depth::Full };
        if fits(quality, period) {
            return quality;
        } else if demand.is_volume {
            return match still {
                true => self.volume_quality(demand, STILL_VOLUME_TIME, usize::MAX),
                false => self.volume_quality(demand, period, MOST_DEFLATED),
            };
        }
        quality.depth = if demand.can_inflate { Depth::DEFLATED } else { Depth::Byte };
        for bin in COARSENING.map(|factor| factor * demand.bin).into_iter().skip(1) {
            let budget = if demand.side(quality.bin) >= SMALL_SIDE {
                FAST_FRAME_TIME
            } else {
                SLOW_FRAME_TIME
            };
            if still || demand.side(bin) < SMALLEST_SIDE || fits(quality, budget.max(period)) {
                break;
            }
            quality.bin = bin;
        }
        quality
    }

    /// A volume gives up levels of density before it gives up voxels. It may always take `allowed`,
    /// and has at most so many bytes before it is deflated.
    fn volume_quality(&self, demand: &Demand, allowed: f64, most_bytes: usize) -> Quality {
        let deflated = DROPPED_BITS.map(|(dropped_bits, _)| Depth::Deflated { dropped_bits });
        let depths = if demand.can_inflate { &deflated[..] } else { &[Depth::Byte] };
        let is_small = |&bin: &usize| {
            let bytes = demand.plain_bytes(Quality { bin, depth: Depth::Byte });
            bytes <= most_bytes || demand.side(bin) <= SMALL_VOLUME
        };
        let mut bin = (demand.bin..).find(is_small).unwrap_or(demand.bin);
        loop {
            let budget =
                if demand.side(bin) < SMALL_VOLUME { SLOW_FRAME_TIME } else { VOLUME_FRAME_TIME };
            let mut qualities = depths.iter().map(|&depth| Quality { bin, depth });
            let best = qualities.clone().find(|&own| self.fits(demand, own, budget.max(allowed)));
            let last = qualities.next_back().filter(|_| demand.side(bin + 1) < SMALLEST_VOLUME);
            if let Some(quality) = best.or(last) {
                return quality;
            }
            bin += 1;
        }
    }

    /// Whether the link carries a frame of this `quality` in `budget` seconds.
    fn fits(&self, demand: &Demand, quality: Quality, budget: f64) -> bool {
        let compression = quality.depth.share().zip(self.compression).map(|(a, b)| a * b);
        let pictures = demand.plain_bytes(quality) as f64 * compression.unwrap_or(1.0);
        // Lines that fill the link by themselves must not take the pictures down to nothing.
        let others = (self.other_bytes as f64 * self.cost()).min(budget / 2.0);
        let is_better = self.last.is_some_and(|(last, _)| quality < last);
        pictures * self.cost() + others <= budget * if is_better { MARGIN } else { 1.0 }
    }

    /// Whether the last picture had to be less than the best.
    pub fn is_congested(&self) -> bool {
        self.last.is_some_and(|(quality, _)| quality.depth != Depth::Full)
    }

    fn round_trip(&self) -> f64 {
        self.round_trips.iter().copied().reduce(f64::min).unwrap_or(0.0)
    }

    /// Seconds for each byte. A busy viewer delays some frames and a slow link delays them all,
    /// so a low quantile tells the two apart.
    fn cost(&self) -> f64 {
        if self.costs.is_empty() {
            let seems_slow = self.round_trips.is_empty() || self.round_trip() > SLOW_ROUND_TRIP;
            return if seems_slow { SLOW_SECONDS_PER_BYTE } else { 0.0 };
        }
        let mut costs: Vec<f64> = self.costs.iter().map(|(_, cost)| *cost).collect();
        costs.sort_by(f64::total_cmp);
        costs[costs.len() / 4]
    }
}

fn keep_last<T>(samples: &mut VecDeque<T>, sample: T, most: usize) {
    if samples.len() == most {
        samples.pop_front();
    }
    samples.push_back(sample);
}
