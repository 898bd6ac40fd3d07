//! Runs the binary with its own home, XDG and working folders, no environment, and no GPU.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::time::{Duration, Instant};

use super_hydro_kernels::{Complex64, Precision};
use super_hydro_models::io;

/// A uniform plane wave on 16 by 8 nodes, one wavelength long.
pub const WAVE: &str = include_str!("fixtures/wave.toml");
pub const WAVE_SHAPE: [usize; 2] = [16, 8];
/// A plane wave along each axis of 8 by 6 by 4 nodes, as three components, and the reservoir `R`.
pub const FED: &str = include_str!("fixtures/fed.toml");

pub struct Sandbox {
    root: tempfile::TempDir,
    variables: Vec<(String, String)>,
}

pub struct Ran {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

/// A process that is killed if the test fails first.
pub struct Running(pub Option<Child>);

impl Sandbox {
    /// The working folder starts with `wave.toml` in it.
    pub fn new() -> Sandbox {
        let sandbox = Sandbox { root: tempfile::tempdir().unwrap(), variables: Vec::new() };
        sandbox.write("wave.toml", WAVE);
        sandbox
    }

    /// Relative to the working folder, beside which are `../home` and `../xdg`.
    pub fn path(&self, name: &str) -> PathBuf {
        match name.strip_prefix("../") {
            Some(rest) => self.root.path().join(rest),
            None => self.root.path().join("work").join(name),
        }
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub fn write_field(&self, name: &str, shape: &[usize], field: &[Complex64]) {
        self.write(name, io::encode_npy(shape, field, Precision::F64));
    }

    pub fn bytes(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn text(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn field(&self, name: &str, shape: &[usize]) -> Vec<Complex64> {
        io::read_npy(&self.path(name), shape).unwrap()
    }

    pub fn summary(&self, folder: &str) -> serde_json::Value {
        serde_json::from_str(&self.text(&format!("{folder}/summary.json"))).unwrap()
    }

    pub fn names_in(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(folder)).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// Every file under `folder`, by its path from there.
    pub fn tree(&self, folder: &str) -> BTreeMap<String, Vec<u8>> {
        tree(&self.path(folder))
    }

    /// Copies a folder of `fixtures`.
    pub fn unpack(&self, fixture: &str, to: &str) {
        let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cli/fixtures");
        for (name, content) in tree(&fixtures.join(fixture)) {
            self.write(&format!("{to}/{name}"), content);
        }
    }

    pub fn set_variable(&mut self, name: &str, value: &str) {
        self.variables.push((name.into(), value.into()));
    }

    /// `line` is split at spaces.
    pub fn command(&self, line: &str) -> Command {
        self.confined(Command::new(env!("CARGO_BIN_EXE_super_hydro")), line)
    }

    /// As [`Sandbox::run`], where no file can grow beyond `blocks` of 512 bytes.
    pub fn run_with_file_limit(&self, blocks: u32, line: &str) -> Ran {
        self.run_after(&[], &format!("ulimit -f {blocks}"), line)
    }

    /// As [`Sandbox::run`], in the process of a shell that `launcher` starts, after its `script`.
    pub fn run_after(&self, launcher: &[&str], script: &str, line: &str) -> Ran {
        let child = self.start_after(launcher, script, line).0.take();
        child.unwrap().wait_with_output().unwrap().into()
    }

    /// As [`Sandbox::run_after`], without waiting.
    pub fn start_after(&self, launcher: &[&str], script: &str, line: &str) -> Running {
        let script = format!("{script} && exec \"$0\" \"$@\"");
        let mut shell = Command::new("/usr/bin/env");
        shell.args(launcher).args(["sh", "-c", &script, env!("CARGO_BIN_EXE_super_hydro")]);
        Running(Some(self.confined(shell, line).spawn().unwrap()))
    }

    fn confined(&self, mut command: Command, line: &str) -> Command {
        command
            .args(line.split_whitespace())
            .current_dir(self.path(""))
            .env_clear()
            .env("HOME", self.path("../home"))
            .env("XDG_CONFIG_HOME", self.path("../xdg"))
            .env("CUDA_VISIBLE_DEVICES", "")
            .envs(self.variables.iter().cloned())
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    pub fn start(&self, line: &str) -> Running {
        Running(Some(self.command(line).spawn().unwrap()))
    }

    pub fn run(&self, line: &str) -> Ran {
        self.command(line).output().unwrap().into()
    }

    #[track_caller]
    pub fn ok(&self, line: &str) -> Ran {
        self.run(line).exited(0, &[])
    }

    /// The command must exit 2, say each of `phrases`, and print no result.
    #[track_caller]
    pub fn refuses(&self, line: &str, phrases: &[&str]) {
        assert_eq!(self.run(line).exited(2, phrases).stdout, "", "{line}");
    }
}

fn tree(folder: &Path) -> BTreeMap<String, Vec<u8>> {
    let mut files = BTreeMap::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let name = entry.file_name().into_string().unwrap();
        if entry.path().is_dir() {
            let inner = tree(&entry.path()).into_iter();
            files.extend(inner.map(|(rest, content)| (format!("{name}/{rest}"), content)));
        } else {
            files.insert(name, fs::read(entry.path()).unwrap());
        }
    }
    files
}

impl Ran {
    #[track_caller]
    pub fn exited(self, status: i32, phrases: &[&str]) -> Ran {
        assert_eq!(self.status, Some(status), "{}", self.stderr);
        for phrase in phrases {
            let said = self.stderr.to_lowercase().contains(&phrase.to_lowercase());
            assert!(said, "{phrase:?} is not in: {}", self.stderr);
        }
        self
    }

    /// The value and the origin on a line of `super_hydro config`.
    pub fn setting(&self, key: &str) -> Option<(&str, &str)> {
        let line = self.stdout.lines().find(|line| line.split(' ').next() == Some(key))?;
        let (value, origin) = line.split_once("= ")?.1.split_once(" # ")?;
        Some((value.trim(), origin))
    }

    pub fn value(&self, key: &str) -> Option<&str> {
        self.setting(key).map(|(value, _)| value)
    }
}

impl From<Output> for Ran {
    fn from(output: Output) -> Ran {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Ran {
            status: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }
}

impl Running {
    pub fn signal(&self, signal: &str) {
        let script = format!("kill -{signal} {}", self.0.as_ref().unwrap().id());
        assert!(Command::new("sh").args(["-c", &script]).status().unwrap().success());
    }

    pub fn signal_and_wait(mut self, signal: &str) -> Ran {
        self.signal(signal);
        let child = self.0.as_mut().unwrap();
        wait_until(|| child.try_wait().unwrap().is_some());
        self.0.take().unwrap().wait_with_output().unwrap().into()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if let Some(mut child) = self.0.take() {
            let _ = child.kill();
            let _ = child.wait();
        }
    }
}

#[track_caller]
pub fn wait_until(mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(120);
    while !condition() {
        assert!(Instant::now() < deadline, "the condition never came true");
        std::thread::sleep(Duration::from_millis(10));
    }
}
