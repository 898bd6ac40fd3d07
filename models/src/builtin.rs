//! The one list of the built-in models. A test holds it equal to the folder `builtin`.

use std::sync::LazyLock;

use crate::error::Result;
use crate::file::{Files, Model};

macro_rules! embedded {
    ($($name:literal),* $(,)?) => {
        [$(($name, include_str!(concat!("../builtin/", $name, ".toml")))),*]
    };
}

/// In gallery order.
pub(crate) static BUILTIN: LazyLock<Vec<Model>> = LazyLock::new(|| {
    let files = embedded![
        "gpe.Pool",
        "gpe.BECFlow",
        "gpe.OpenStream",
        "gpe.BEC",
        "gpe.Turbulence",
        "gpe.BECVortices",
        "gpe.VortexLattice",
        "gpe.BECVortexRing",
        "gpe.BECSoliton",
        "gpe.Interference",
        "gpe.Mixture",
        "gpe.PersistentCurrents",
        "gpe.BECBreather",
        "gpe.Harmonic",
        "gpe.BECQuantumFriction",
        "gpe.Polaritons",
        "gpe.DipolarSupersolid",
        "gpe.SpinDomains",
        "gpe.CooledGas",
        "gpe.BrightSolitons",
        "gpe.DarkSolitons",
        "gpe.Junction",
        "gpe.SplitCloud",
        "gpe.VortexRing",
        "gpe.Leapfrog",
        "gpe.Reconnection",
        "gpe.Tangle",
        "gpe.Droplets",
        "soc.SOC1",
        "soc.SOC2",
        "soc.SuperSolid2",
        "testing.HelloWorld",
    ];
    let load = |(name, text)| Model::from_text(text, name, Files::Forbidden);
    files.into_iter().map(load).collect::<Result<_>>().expect("the tests load every built-in")
});
