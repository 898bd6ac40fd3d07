//! Fourier transforms of a strip of lines, one line in each lane.

mod butterfly;
mod general;
mod smooth;

use num_complex::Complex;

use self::general::GeneralFft;
use self::smooth::SmoothFft;
use super::lanes::Lanes;
use super::pack::Pack;

/// What multiplies each mode of a strip, in the transform's own order of modes.
#[derive(Clone, Copy)]
pub(super) enum Factors<'a, V: Lanes> {
    /// The same for every line.
    Shared(&'a [Complex<V::Element>]),
    PerLine(&'a [Pack<V>]),
    /// The product of the two.
    Both(&'a [Complex<V::Element>], &'a [Pack<V>]),
}

impl<V: Lanes> Factors<'_, V> {
    fn multiply(self, strip: &mut [Pack<V>]) {
        strip[0].re.vectorized(
            #[inline(always)]
            || {
                if let Factors::Shared(shared) | Factors::Both(shared, _) = self {
                    for (pack, &factor) in strip.iter_mut().zip(shared) {
                        *pack = *pack * Pack::broadcast(pack.re, factor);
                    }
                }
                if let Factors::PerLine(per_line) | Factors::Both(_, per_line) = self {
                    for (pack, &factor) in strip.iter_mut().zip(per_line) {
                        *pack = *pack * factor;
                    }
                }
            },
        );
    }
}

/// A plan for one length. No transform divides by the length.
pub(super) enum Fft<V: Lanes> {
    Smooth(SmoothFft<V>),
    General(GeneralFft<V>),
}

impl<V: Lanes> Fft<V> {
    /// The lanes kernel if it is `allowed` and takes this length, else rustfft.
    pub fn new(length: usize, allowed: bool) -> Self {
        let smooth = allowed.then(|| SmoothFft::new(length)).flatten();
        smooth.map_or_else(|| Fft::General(GeneralFft::new(length)), Fft::Smooth)
    }

    /// How many values the `scratch` of the other methods needs.
    pub fn scratch_len(&self) -> usize {
        match self {
            Fft::Smooth(_) => 0,
            Fft::General(fft) => fft.scratch_len(),
        }
    }

    /// The mode that [`Fft::forward`] leaves at `place`.
    pub fn mode_at(&self, place: usize) -> usize {
        match self {
            Fft::Smooth(fft) => fft.mode_at(place),
            Fft::General(_) => place,
        }
    }

    pub fn forward(&self, strip: &mut [Pack<V>], scratch: &mut [Complex<V::Element>]) {
        match self {
            Fft::Smooth(fft) => fft.forward(strip),
            Fft::General(fft) => fft.forward(strip, scratch),
        }
    }

    pub fn inverse(&self, strip: &mut [Pack<V>], scratch: &mut [Complex<V::Element>]) {
        match self {
            Fft::Smooth(fft) => fft.inverse(strip),
            Fft::General(fft) => fft.inverse(strip, scratch),
        }
    }

    /// Forward, multiply, inverse.
    pub fn filter(
        &self,
        strip: &mut [Pack<V>],
        factors: Factors<'_, V>,
        scratch: &mut [Complex<V::Element>],
    ) {
        match (self, factors) {
            (Fft::Smooth(fft), _) => fft.filter(strip, factors),
            (Fft::General(fft), Factors::Shared(shared)) => fft.filter(strip, shared, scratch),
            (Fft::General(fft), _) => {
                fft.forward(strip, scratch);
                factors.multiply(strip);
                fft.inverse(strip, scratch);
            }
        }
    }
}
