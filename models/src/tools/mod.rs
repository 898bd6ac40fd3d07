//! The shapes of the tools that people use on a fluid: walls, vortices, solitons and a cooled spot.
//!
//! Positions are fractions of the box, and a radius is a fraction of its shorter side. So a gesture
//! means the same on every grid. In three dimensions a shape of the plane extends along z, and on a
//! line only x counts.

mod erase;
mod geometry;
mod gesture;
mod line;
mod partner;
mod ring;
mod soliton;
mod spot;
mod term_writer;
mod vortex;
mod walls;
mod winding;
mod wrap;

pub use gesture::Wall;
pub(crate) use gesture::{path, place, position, radius, stroke, unit_vector};
pub(crate) use line::DrawnLine;
pub(crate) use partner::Partner;
pub(crate) use ring::ring;
pub(crate) use soliton::Soliton;
pub(crate) use spot::spot;
pub(crate) use vortex::vortex;
pub(crate) use walls::Walls;
pub(crate) use wrap::wrapped;
