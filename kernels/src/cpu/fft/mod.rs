//! Fourier transforms of a strip of lines, one line in each lane.

mod butterfly;
mod factors;
mod general;
mod smooth;

use num_complex::Complex;

pub(super) use self::factors::Factors;
use self::general::GeneralFft;
use self::smooth::SmoothFft;
use super::lanes::{Lanes, round_complex};
use super::lookahead::Lookahead;
use super::pack::Pack;

/// Working memory, and what to bring into the cache meanwhile.
type Scratch<'a, V> = (&'a mut [Complex<<V as Lanes>::Element>], &'a mut Lookahead);

/// A plan for one length.
pub(super) struct Fft<V: Lanes> {
    length: usize,
    method: Method<V>,
}

enum Method<V: Lanes> {
    /// A line of one node is its own transform, so the strip may run any way.
    Identity,
    Smooth(SmoothFft<V>),
    General(GeneralFft<V>),
}

impl<V: Lanes> Fft<V> {
    /// The lanes kernel if it is `allowed` and takes this length, else rustfft.
    pub fn new(length: usize, is_lone: bool, allowed: bool) -> Self {
        let method = match (allowed && !is_lone).then(|| SmoothFft::new(length)).flatten() {
            _ if length == 1 => Method::Identity,
            Some(smooth) => Method::Smooth(smooth),
            None => Method::General(GeneralFft::new(length, is_lone)),
        };
        Fft { length, method }
    }

    /// How many values the `scratch` of the other methods needs.
    pub fn scratch_len(&self) -> usize {
        if let Method::General(fft) = &self.method { fft.scratch_len() } else { 0 }
    }

    /// How often one transform goes over a strip while it fetches ahead.
    pub fn sweeps(&self) -> usize {
        if let Method::Smooth(fft) = &self.method { fft.stages() } else { 0 }
    }

    /// The mode that [`Fft::forward`] leaves at each index of a line.
    pub fn modes(&self) -> Vec<usize> {
        match &self.method {
            Method::Smooth(fft) => (0..self.length).map(|place| fft.mode_at(place)).collect(),
            _ => (0..self.length).collect(),
        }
    }

    pub fn forward(&self, strip: &mut [Pack<V>], (scratch, ahead): Scratch<'_, V>) {
        match &self.method {
            Method::Identity => {}
            Method::Smooth(fft) => fft.forward(strip, ahead),
            Method::General(fft) => fft.forward(strip, scratch),
        }
    }

    /// It divides by the length.
    pub fn inverse(&self, strip: &mut [Pack<V>], (scratch, ahead): Scratch<'_, V>) {
        scale(strip, round_complex((self.length as f64).recip().into()));
        match &self.method {
            Method::Identity => {}
            Method::Smooth(fft) => fft.inverse(strip, ahead),
            Method::General(fft) => fft.inverse(strip, scratch),
        }
    }

    /// Forward, multiply, inverse. The factors must divide by the length.
    pub fn filter(
        &self,
        strip: &mut [Pack<V>],
        factors: Factors<'_, V>,
        (scratch, ahead): Scratch<'_, V>,
    ) {
        match (&self.method, factors) {
            (Method::Identity, Factors::Shared(only)) => scale(strip, only[0]),
            (Method::Identity, _) => factors.multiply(strip),
            (Method::Smooth(fft), _) => fft.filter(strip, factors, ahead),
            (Method::General(fft), Factors::Shared(shared)) => fft.filter(strip, shared, scratch),
            (Method::General(fft), _) => {
                fft.forward(strip, scratch);
                factors.multiply(strip);
                fft.inverse(strip, scratch);
            }
        }
    }
}

fn scale<V: Lanes>(strip: &mut [Pack<V>], factor: Complex<V::Element>) {
    strip[0].re.vectorized(
        #[inline(always)]
        || {
            let factor = Pack::broadcast(strip[0].re, factor);
            for pack in strip {
                *pack = *pack * factor;
            }
        },
    );
}
