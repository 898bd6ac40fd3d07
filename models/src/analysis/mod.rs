//! What is measured on a field: observables, vortices, spectra, tracers and ground states.
