//! The CPU back end against exact solutions and a textbook stepper.

mod against_textbook;
mod allocation;
mod coarse_start;
mod exact;
mod fingers;
mod observing;
mod open;
mod problem;
mod repeatable;
mod slices;
mod terms;
mod textbook;
