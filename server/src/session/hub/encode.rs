//! Encodes an observation, once for each kind of frame that clients want.

use std::collections::BTreeMap;

use bytes::Bytes;
use super_hydro_client::wire::{self, Array, Frame, Message, Picture, ReservoirPicture};
use super_hydro_kernels::{Image, rounded_levels};
use super_hydro_models::Projection;

use super::kind::{FrameKind, sides_of};
use super::lines;
use super::link_estimator::{Depth, Quality};
use crate::session::convert;
use crate::session::messages::{
    FlowKey, Observation, PictureKey, Quantity, QuantityImage, Vortices,
};

/// A frame's message.
#[derive(Clone)]
pub struct EncodedFrame {
    pub bytes: Bytes,
    /// How many of them are its pictures'.
    pub of_pictures: usize,
}

pub struct Encoder<'a> {
    observation: &'a Observation,
    number: u64,
    frames: BTreeMap<FrameKind, EncodedFrame>,
    flows: BTreeMap<FlowKey, Bytes>,
    momenta: BTreeMap<usize, Bytes>,
    /// Without spectra, and with them.
    diagnostics: [Option<Bytes>; 2],
}

impl<'a> Encoder<'a> {
    pub fn new(observation: &'a Observation, number: u64) -> Encoder<'a> {
        let (frames, flows, momenta) = Default::default();
        Encoder { observation, number, frames, flows, momenta, diagnostics: [None, None] }
    }

    pub fn frames_encoded(&self) -> usize {
        self.frames.len()
    }

    /// `None` where the observation was taken before anybody wanted this kind.
    pub fn frame(&mut self, kind: &FrameKind) -> Option<EncodedFrame> {
        if let Some(encoded) = self.frames.get(kind) {
            return Some(encoded.clone());
        }
        let frame = Frame { frame: self.number, ..frame(self.observation, kind)? };
        let pictures = frame.pictures.iter().flat_map(|one| one.phase.iter().chain([&one.density]));
        let reservoirs = frame.reservoirs.iter().flatten().map(|one| &one.values);
        let arrays = pictures.chain(reservoirs).chain(&frame.spin);
        let of_pictures = arrays.map(|array| array.data.len()).sum();
        let encoded = EncodedFrame { bytes: Message::Frame(frame).encode(), of_pictures };
        self.frames.insert(kind.clone(), encoded.clone());
        Some(encoded)
    }

    pub fn flow(&mut self, key: FlowKey) -> Option<Bytes> {
        let flow = self.observation.flows.get(&key)?;
        Some(self.flows.entry(key).or_insert_with(|| Message::Flow(flow.clone()).encode()).clone())
    }

    pub fn momentum(&mut self, side: usize) -> Option<Bytes> {
        let momentum = self.observation.momenta.get(&side)?;
        let encode = || Message::Momentum(momentum.clone()).encode();
        Some(self.momenta.entry(side).or_insert_with(encode).clone())
    }

    pub fn diagnostics(&mut self, with_spectra: bool) -> Option<Bytes> {
        let all = self.observation.diagnostics.as_ref();
        let diagnostics = all.filter(|all| all.spectra.is_some() || !with_spectra)?;
        let encode = || {
            let mut diagnostics = diagnostics.clone();
            diagnostics.spectra.take_if(|_| !with_spectra);
            Message::Diagnostics(diagnostics).encode()
        };
        Some(self.diagnostics[usize::from(with_spectra)].get_or_insert_with(encode).clone())
    }
}

fn frame(observation: &Observation, kind: &FrameKind) -> Option<Frame> {
    let Observation { frame, shape, .. } = observation;
    let (projection, bin) = (kind.projection, kind.quality.bin);
    let Vortices { vortices, vortex_components, vortex_ids } = match kind.vortices {
        true => observation.vortices.get(&projection)?.clone(),
        false => Vortices::default(),
    };
    let (mut reservoirs, mut spin) = (Vec::new(), None);
    for key in kind.quantity_keys() {
        let QuantityImage { size, levels, range } = observation.quantities.get(&key)?;
        let sides = sides(*size, projection);
        match key.1 {
            Quantity::Spin => {
                spin = Some(array(&[&[3], &sides[..]].concat(), levels.clone(), kind))
            }
            Quantity::Reservoir(name) => {
                let values = array(&sides, levels.clone(), kind);
                reservoirs.push(ReservoirPicture { name, range: *range, values });
            }
        }
    }
    let (shown, slice) = match projection {
        Projection::Slice(axis, index) => (
            wire::Projection::Slice,
            shape.get(axis as usize).map(|&side| index as f64 / side as f64),
        ),
        Projection::Column(_) => (wire::Projection::Column, None),
        Projection::Volume => (wire::Projection::Volume, None),
    };
    let ([width, height, _], is_volume) = (sides_of(projection, shape), shape.len() == 3);
    let picture =
        |key: PictureKey| Some(picture(observation.pictures.get(&key)?, key.component, kind));
    Some(Frame {
        grid: [width, height],
        projection: is_volume.then_some(shown),
        axis: projection.axis().filter(|_| is_volume).map(convert::axis),
        slice,
        full_scale: observation.full_scales.get(&projection)? * f64::from(kind.headroom),
        tracers: if kind.tracers {
            Some(observation.tracers.get(&projection)?.clone())
        } else {
            None
        },
        lines: if kind.lines {
            Some(lines::encode(observation.lines.as_ref()?, shape, bin))
        } else {
            None
        },
        pictures: kind.picture_keys().map(picture).collect::<Option<_>>()?,
        reservoirs: (!reservoirs.is_empty()).then_some(reservoirs),
        spin,
        vortices,
        vortex_components,
        vortex_ids,
        fingers: frame.fingers.clone(),
        inputs: frame.inputs.clone(),
        ..*frame
    })
}

/// The shape of a picture's arrays.
fn sides(size: [usize; 3], projection: Projection) -> Vec<usize> {
    projection.axes().into_iter().map(|axis| size[axis as usize]).collect()
}

fn picture(image: &Image, component: Option<usize>, kind: &FrameKind) -> Picture {
    let (Quality { bin, depth }, shape) = (kind.quality, sides(image.size, kind.projection));
    let density = match depth {
        Depth::Full if kind.projection != Projection::Volume => {
            Array::of_u16(&shape, &image.density)
        }
        _ => array(&shape, image.density_bytes(), kind),
    };
    let phase = kind.phase.then(|| array(&shape, image.phase.clone(), kind));
    Picture { component, bin, density, phase }
}

fn array(shape: &[usize], levels: Vec<u8>, kind: &FrameKind) -> Array {
    match kind.quality.depth {
        Depth::Full | Depth::Byte => Array::of_u8(shape, levels),
        Depth::Deflated { dropped_bits } => {
            Array::deflate_u8(shape, &rounded_levels(levels, dropped_bits))
        }
    }
}
