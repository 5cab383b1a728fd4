//! A scratch folder in which the binary is run.

use serde_json::Value;
use std::{
    fs,
    path::PathBuf,
    process::{Command, Output},
};

/// A source that takes next to no time.
pub const TINY: &str = "demo:room@128x96";
/// Settings that keep the map small.
pub const COARSE: &str = "--set voxel_size_m=0.03";

pub struct Sandbox(tempfile::TempDir);

pub struct Printed {
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// With the first frames of the tiny scene as a TUM-style folder, `seq`.
    pub fn with_sequence(frames: usize) -> Self {
        let sandbox = Self::new();
        sandbox.ok(&format!("convert {TINY} seq --frames ..{frames}"));
        sandbox
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_depthloom"));
        command.args(arguments.split_whitespace()).current_dir(&self.0).env_remove("RUST_LOG");
        command
    }

    #[track_caller]
    pub fn ok(&self, arguments: &str) -> Printed {
        expect_status(self.command(arguments).output().unwrap(), 0)
    }

    /// Runs a command that must end with `status` and say each of `words` on stderr.
    #[track_caller]
    pub fn fails(&self, arguments: &str, status: i32, words: &[&str]) -> Printed {
        let printed = expect_status(self.command(arguments).output().unwrap(), status);
        assert_holds(&printed.stderr, words);
        printed
    }

    #[track_caller]
    pub fn printed_json(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.ok(arguments).stdout).unwrap()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: &str) {
        fs::write(self.path(name), content).unwrap();
    }

    #[track_caller]
    pub fn bytes(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    #[track_caller]
    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.bytes(name)).unwrap()
    }

    #[track_caller]
    pub fn json(&self, name: &str) -> Value {
        serde_json::from_slice(&self.bytes(name)).unwrap()
    }

    /// The fields of each line that is no comment.
    #[track_caller]
    pub fn rows(&self, name: &str) -> Vec<Vec<String>> {
        let fields = |line: &str| line.split_whitespace().map(String::from).collect();
        self.text(name).lines().filter(|line| !line.starts_with('#')).map(fields).collect()
    }

    /// The file of one of `seq`'s depth images.
    pub fn depth_image(&self, frame: usize) -> PathBuf {
        self.path("seq").join(&self.rows("seq/depth.txt")[frame][1])
    }
}

#[track_caller]
pub fn expect_status(output: Output, status: i32) -> Printed {
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert_eq!(output.status.code(), Some(status), "stdout:\n{stdout}\nstderr:\n{stderr}");
    Printed { stdout, stderr }
}

#[track_caller]
pub fn assert_holds(text: &str, words: &[&str]) {
    for word in words {
        assert!(text.contains(word), "`{word}` is not in:\n{text}");
    }
}

#[track_caller]
pub fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is no number"))
}
