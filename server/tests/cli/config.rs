//! The layers of settings.

use crate::sandbox::{Sandbox, WAVE};

const FIXTURE: &str = include_str!("fixtures/config-1.toml");
const DEFAULTS: &str = include_str!("../../../super_hydro.toml");

#[test]
fn each_layer_beats_the_last_key_by_key() {
    let mut sandbox = Sandbox::new();
    assert_eq!(sandbox.ok("config").setting("server.port"), Some(("27372", "default")));
    sandbox.write("../xdg/super_hydro/super_hydro.toml", "[server]\nport = 1\nfps = 12");
    let port = |sandbox: &Sandbox, flags: &str, expected: &str, origin: &str| {
        let ran = sandbox.ok(&format!("config {flags}"));
        let (value, found) = ran.setting("server.port").unwrap();
        assert!(value == expected && found.ends_with(origin), "{value} from {found}");
        assert_eq!(ran.value("server.fps"), Some("12"));
    };
    port(&sandbox, "", "1", "xdg/super_hydro/super_hydro.toml");
    sandbox.write("../home/super_hydro.toml", "server.port = 2");
    port(&sandbox, "", "2", "home/super_hydro.toml");
    sandbox.write("super_hydro.toml", "server.port = 3");
    port(&sandbox, "", "3", "work/super_hydro.toml");
    sandbox.write("a.toml", "server.port = 4");
    sandbox.write("b.toml", "server.port = 5");
    port(&sandbox, "--config a.toml", "4", "a.toml");
    port(&sandbox, "--config a.toml --config b.toml", "5", "b.toml");
    sandbox.set_variable("SUPER_HYDRO_PORT", "6");
    port(&sandbox, "--config a.toml", "6", "SUPER_HYDRO_PORT");
    sandbox.set_variable("SUPER_HYDRO_SERVER__PORT", "7");
    port(&sandbox, "", "7", "SUPER_HYDRO_SERVER__PORT");
    port(&sandbox, "--port 8", "8", "--port");
}

#[test]
fn the_working_folder_cannot_name_a_program() {
    for key in ["monitor.command", "kiosk.browser_command"] {
        let sandbox = Sandbox::new();
        sandbox.write("../home/super_hydro.toml", format!("{key} = ['mine']"));
        sandbox.write("super_hydro.toml", format!("{key} = ['theirs']"));
        let ran = sandbox.run("config").exited(0, &[key, "--config"]);
        assert_eq!(ran.value(key), Some("[\"mine\"]"));
        let trusted = sandbox.ok("config --config super_hydro.toml");
        assert_eq!(trusted.value(key), Some("[\"theirs\"]"));
    }
}

#[test]
fn a_models_own_section_wins_within_a_layer_and_only_there() {
    let mut sandbox = Sandbox::new();
    let nx = |sandbox: &Sandbox, arguments: &str| {
        sandbox.ok(&format!("run {arguments} --steps 0 --out out --force"));
        sandbox.summary("out")["Nx"].as_u64().unwrap()
    };
    assert_eq!(nx(&sandbox, "wave.toml"), 16);
    sandbox.write("../home/super_hydro.toml", "[model.WAVE]\nnx = 20\n[parameters]\nNx = 24");
    assert_eq!(nx(&sandbox, "wave.toml"), 20);
    assert_eq!(nx(&sandbox, "gpe.bec --set ny=16"), 24);
    sandbox.write("super_hydro.toml", "[parameters]\nNx = 28\nwinding = 1");
    assert_eq!(nx(&sandbox, "wave.toml"), 28);
    sandbox.set_variable("SUPER_HYDRO_PARAMETERS__NX", "32");
    sandbox.set_variable("SUPER_HYDRO_MODEL__GPE_BEC__NX", "36");
    assert_eq!(nx(&sandbox, "wave.toml"), 32);
    assert_eq!(nx(&sandbox, "--model gpe.BEC --set Ny=16"), 36);
    assert_eq!(nx(&sandbox, "wave.toml --set NX=12 --set Nx=40"), 40);
}

#[test]
fn a_format_1_file_reads_the_same_however_it_was_saved() {
    let utf16 = |order: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{FIXTURE}").encode_utf16().flat_map(order).collect::<Vec<u8>>()
    };
    let saved = [
        FIXTURE.into(),
        format!("\u{feff}{FIXTURE}").replace('\n', "\r\n").into(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
        FIXTURE.replace("\"gpe.BECFlow\"", "gpe.BECFlow").into(),
    ];
    let sandbox = Sandbox::new();
    for bytes in saved {
        sandbox.write("super_hydro.toml", bytes);
        let ran = sandbox.ok("config --model gpe.BECFlow");
        for (key, value) in [
            ("server.port", "31000"),
            ("server.fps", "29.5"),
            ("server.shutdown", "0.5"),
            ("server.allowed_hosts", "[\"lab.example\"]"),
            ("compute.precision", "\"f32\""),
            ("parameters.Nx", "48"),
            ("Nx", "40"),
            ("cooling", "0.02"),
            ("v_v_c", "-0.5"),
            ("finger_Vxy", "[0.4, 0.45]"),
        ] {
            assert_eq!(ran.value(key), Some(value), "{key}");
        }
    }
}

#[test]
fn every_key_has_a_default() {
    let shown = Sandbox::new().ok("config").stdout;
    assert!(shown.lines().all(|line| line.ends_with("# default")), "{shown}");
}

#[test]
fn a_models_folder_adds_models_and_survives_a_broken_one() {
    let sandbox = Sandbox::new();
    sandbox.write("../home/super_hydro.toml", "models.folder = 'mine'\nmodel.wave.strength = 3");
    sandbox.refuses("models", &["super_hydro.toml", "models.folder", "mine"]);
    sandbox.write("../home/mine/good.toml", WAVE);
    sandbox.write("../home/mine/broken.toml", "format = ");
    let ran = sandbox.run("models").exited(0, &["broken.toml"]);
    assert!(ran.stdout.contains("A plane wave"));
    assert_eq!(sandbox.ok("config --model Wave").value("strength"), Some("3"));
}

#[test]
fn values_for_a_model_that_is_not_known_here_only_warn() {
    let mut sandbox = Sandbox::new();
    sandbox.write("super_hydro.toml", "parameters.strength = 3\nmodel.wave.Nx = 8");
    sandbox.run("config").exited(0, &["parameters.strength", "no model \"wave\"", "ignored"]);
    assert_eq!(sandbox.ok("config --model wave.toml").stderr, "");
    sandbox.set_variable("SUPER_HYDRO_BINARY_FOLDER", "/opt");
    assert_eq!(sandbox.ok("config --model wave.toml").stderr, "");
    sandbox.set_variable("SUPER_HYDRO_PROT", "1");
    sandbox.run("config").exited(0, &["did you mean SUPER_HYDRO_SERVER__PORT"]);
}

#[test]
fn a_listening_command_offers_a_commented_out_file() {
    const FILE: &str = "../xdg/super_hydro/super_hydro.toml";
    const SERVE: &str = "server --model wave.toml --port 0 --shutdown 0.001";
    let mut sandbox = Sandbox::new();
    let defaults = sandbox.ok("config").stdout;
    assert!(!sandbox.path(FILE).exists());

    assert!(sandbox.ok(SERVE).stdout.starts_with("listening on 127.0.0.1:"));
    let offered = sandbox.text(FILE);
    assert_eq!(sandbox.ok("config").stdout, defaults);
    let is_setting = |line: &&str| !line.is_empty() && !line.starts_with('#');
    assert!(
        DEFAULTS.lines().filter(is_setting).all(|line| offered.contains(&format!("#{line}\n")))
    );

    sandbox.write(FILE, "# mine");
    sandbox.ok(SERVE);
    assert_eq!(sandbox.text(FILE), "# mine");

    sandbox.set_variable("XDG_CONFIG_HOME", sandbox.path("wave.toml").to_str().unwrap());
    sandbox.ok(SERVE);
}
