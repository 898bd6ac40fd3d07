//! The flags that commands share. Each is a setting, so its value reaches a command in `Settings`.

use std::path::PathBuf;

use clap::{Arg, ArgAction, ArgMatches, value_parser};

use crate::config::Flags;
use crate::failure::Failure;

/// The flags that stand for one key of the config.
const SETTINGS: [(&str, &str); 9] = [
    ("backend", "compute.backend"),
    ("precision", "compute.precision"),
    ("threads", "compute.threads"),
    ("model", "server.model"),
    ("host", "server.host"),
    ("port", "server.port"),
    ("fps", "server.fps"),
    ("shutdown", "server.shutdown"),
    ("no-browser", "server.browser"),
];

/// The id has dashes, so that it cannot clash with a field of a command's own arguments.
fn flag(long: &'static str, id: &'static str, value: &'static str, help: &'static str) -> Arg {
    Arg::new(id).long(long).value_name(value).help(help).allow_negative_numbers(true)
}

/// `--config`, which every command takes.
pub(super) fn config() -> Arg {
    flag("config", "--config", "FILE", "Read this file after the usual ones; may be repeated")
        .short('c')
        .action(ArgAction::Append)
        .value_parser(value_parser!(PathBuf))
        .display_order(800)
}

/// `--backend`, `--precision` and `--threads`.
pub fn compute() -> Vec<Arg> {
    let flags = [
        flag("backend", "--backend", "auto|cpu|cuda", "Where to compute; auto prefers CUDA"),
        flag("precision", "--precision", "f32|f64", "The field's floating-point type"),
        flag("threads", "--threads", "N", "CPU threads; 0 is one for each core"),
    ];
    flags.map(|flag| flag.help_heading("Computation")).into()
}

/// `--model` and `--set`.
pub fn model() -> Vec<Arg> {
    let flags = [
        flag("model", "--model", "MODEL", "A model's name, or the path of a .toml file").short('m'),
        flag("set", "--set", "NAME=VALUE", "Set a parameter of the model; may be repeated")
            .action(ArgAction::Append),
    ];
    flags.map(|flag| flag.help_heading("Model")).into()
}

/// `--host`, `--port`, `--fps`, `--shutdown` and `--no-browser`.
pub fn listen() -> Vec<Arg> {
    let flags = [
        flag("host", "--host", "ADDRESS", "The address to listen on"),
        flag("port", "--port", "PORT", "The first port to try; 0 lets the system choose")
            .short('p'),
        flag("fps", "--fps", "N", "The most frames that a viewer gets each second"),
        flag("shutdown", "--shutdown", "MINUTES", "Exit after this long idle; 0 is never")
            .short('s'),
        Arg::new("--no-browser")
            .long("no-browser")
            .help("Do not open the page in a browser")
            .num_args(0)
            .default_missing_value("false"),
    ];
    flags.map(|flag| flag.help_heading("Listening")).into()
}

/// Every group.
pub fn all() -> Vec<Arg> {
    [model(), compute(), listen()].concat()
}

/// Collects whichever of these flags the command was given.
pub(super) fn read(matches: &ArgMatches) -> Result<Flags, Failure> {
    let mut flags = Flags::default();
    flags.files.extend(values::<PathBuf>(matches, "--config").cloned());
    for (long, key) in SETTINGS {
        let origin = format!("--{long}");
        for text in values::<String>(matches, &origin) {
            flags.set_key(key, text, &origin)?;
        }
    }
    for assignment in values::<String>(matches, "--set") {
        let (name, text) = assignment.split_once('=').ok_or_else(|| {
            Failure::input(format!("--set {assignment}: write NAME=VALUE, as in --set Nx=256."))
        })?;
        flags.set_parameter(None, name.trim(), text.trim(), "--set");
    }
    Ok(flags)
}

fn values<'a, T>(matches: &'a ArgMatches, id: &str) -> impl Iterator<Item = &'a T> + use<'a, T>
where
    T: Clone + Send + Sync + 'static,
{
    matches.try_get_many::<T>(id).ok().flatten().into_iter().flatten()
}
