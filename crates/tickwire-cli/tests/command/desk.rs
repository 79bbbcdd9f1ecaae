//! A scratch folder to run the command in.

use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Output, Stdio};

use serde_json::Value;
use tempfile::TempDir;

pub struct Desk(TempDir);

impl Desk {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// With `match.csv` and `match.toml`.
    pub fn with(recording: impl AsRef<[u8]>, schema: &str) -> Self {
        let desk = Self::new();
        desk.write("match.csv", recording);
        desk.write("match.toml", schema);
        desk
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::write(self.0.path().join(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_tickwire"));
        command.args(arguments.split_whitespace()).current_dir(self.0.path());
        command
    }

    /// The standard output of a run that must succeed.
    pub fn run(&self, arguments: &str) -> String {
        let Output { status, stdout, stderr } = self.command(arguments).output().unwrap();
        assert!(status.success(), "`{arguments}`: {}", String::from_utf8_lossy(&stderr));
        String::from_utf8(stdout).unwrap()
    }

    pub fn json(&self, arguments: &str) -> Value {
        last_line(&self.run(&format!("{arguments} --json")))
    }

    /// The one line of a run that must fail.
    pub fn error(&self, arguments: &str) -> String {
        let output = self.command(arguments).output().unwrap();
        let text = String::from_utf8(output.stderr).unwrap();
        assert!(matches!(output.status.code(), Some(1 | 2)), "`{arguments}`: {text}");
        assert!(text.starts_with("error: ") && text.lines().count() == 1, "`{arguments}`: {text}");
        text.trim_end().to_owned()
    }

    /// What `measure` sees of `match.csv`.
    pub fn seen(&self, options: &str) -> String {
        self.run(&format!("measure match.csv --seen seen.csv {options}"));
        self.read("seen.csv")
    }

    /// Starts a watcher, and waits until it has joined.
    #[cfg(unix)]
    pub fn watch(&self, arguments: &str) -> Running {
        Running::until(self.command(&format!("watch {arguments}")), "joined")
    }

    /// Starts a server on a free port, and waits for its join string.
    pub fn start(&self, arguments: &str) -> Running {
        Running::new(self.command(arguments))
    }
}

pub struct Running {
    child: Child,
    stdout: BufReader<ChildStdout>,
    pub join: String,
}

impl Running {
    pub fn new(mut command: Command) -> Self {
        command.args(["--listen", "127.0.0.1:0"]);
        Self::until(command, "tickwire watch")
    }

    /// Waits for a line, and keeps its last word.
    fn until(mut command: Command, text: &str) -> Self {
        let errors = tempfile::NamedTempFile::new().unwrap();
        let command = command.arg("--json").stdout(Stdio::piped()).stderr(errors.reopen().unwrap());
        let mut child = command.spawn().unwrap();
        let stdout = BufReader::new(child.stdout.take().unwrap());
        let mut running = Self { child, stdout, join: String::new() };
        let mut lines = running.stdout.by_ref().lines().map(Result::unwrap);
        let line = lines.find(|line| line.contains(text)).unwrap_or_else(|| {
            panic!("it ended too soon: {}", std::fs::read_to_string(errors.path()).unwrap())
        });
        running.join = line.split_whitespace().last().unwrap().to_owned();
        running
    }

    pub fn address(&self) -> &str {
        self.join.split('#').next().unwrap()
    }

    #[cfg(unix)]
    pub fn signal(&self, name: &str) {
        let script = format!("kill -{name} {}", self.child.id());
        assert!(Command::new("sh").args(["-c", &script]).status().unwrap().success());
    }

    pub fn report(mut self) -> Value {
        let mut text = String::new();
        self.stdout.read_to_string(&mut text).unwrap();
        assert!(self.child.wait().unwrap().success());
        last_line(&text)
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

pub fn last_line(text: &str) -> Value {
    serde_json::from_str(text.lines().last().unwrap()).unwrap()
}

/// The total of one of a report's ledger tables.
pub fn bits(report: &Value, table: &str) -> u64 {
    let rows = report["ledger"][table].as_array().unwrap();
    rows.iter().map(|row| row["bits"].as_u64().unwrap()).sum()
}
