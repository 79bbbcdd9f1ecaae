//! Opening a capture, and reading any part of it.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde_json::json;

use super::blocks::{self, Block};
use super::{CaptureError, Cause, MAX_READING_BYTES, tsv};
use crate::api::{self, Recorded};
use crate::hub::lock;
use crate::reading::Reading;
use crate::web::{ListenError, WebServer};

/// How many blocks at the end may be damaged, as by a power cut, before the file is refused.
const MAX_DAMAGED_TAIL: usize = 8;

/// What a reading's ledger has, and a server's own report of it does not.
const PANEL_ONLY: [&str; 4] =
    ["call_bits", "overhead_bits", "recent_kbit_per_second", "recent_received_kbit_per_second"];

/// A recorded session. It is read from disk as needed, and needs none of the game's code.
///
/// ```no_run
/// let capture = tickwire_inspect::Capture::open("match.capture")?;
/// print!("{}", capture.to_tsv());
/// let panel = capture.serve("127.0.0.1:7878", None)?;
/// println!("open {}", panel.url());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Capture {
    path: PathBuf,
    file: Arc<Mutex<File>>,
    blocks: Vec<Block>,
    cut_short: bool,
    last: Reading,
}

impl Capture {
    /// Opens a capture, up to its last whole reading.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, CaptureError> {
        let path = path.as_ref();
        Self::load(path).map_err(|cause| CaptureError { path: path.into(), cause })
    }

    fn load(path: &Path) -> Result<Self, Cause> {
        let file = File::open(path)?;
        let (blocks, cut_short) = blocks::index(&file)?;
        let file = Arc::new(Mutex::new(file));
        let mut capture =
            Self { path: path.into(), file, blocks, cut_short, last: Reading::default() };
        let mut failure = Cause::Empty;
        for number in (0..capture.blocks.len()).rev().take(MAX_DAMAGED_TAIL) {
            match capture.read(number) {
                Ok(last) => return Ok(Self { last, ..capture }),
                Err(cause) => failure = cause,
            }
            capture.blocks.pop();
            capture.cut_short = true;
        }
        Err(failure)
    }

    /// How many readings it holds, which is at least one.
    pub fn readings(&self) -> usize {
        self.blocks.len()
    }

    /// How much of its last session's time it covers.
    pub fn duration(&self) -> Duration {
        Duration::from_millis(self.last.at_ms)
    }

    /// Whether the file ends in a reading that is partial or damaged, which was left out.
    pub fn is_cut_short(&self) -> bool {
        self.cut_short
    }

    /// Its last reading as one line of JSON, with `ledger` as `tickwire serve` reports it, and
    /// `links` and `alerts` as the HTTP API gives them.
    pub fn to_json(&self) -> String {
        let mut summary = json!(self.last);
        let newest = self.last.ticks.as_ref().and_then(|ticks| ticks.ticks.last());
        summary["ticks"] = json!(newest.map(|tick| tick.tick.saturating_add(1)));
        summary["sent_bytes"] = json!(self.last.ledger.as_ref().map(|it| it.total_bits / 8));
        if let Some(mut ledger) = summary["ledger"].as_object().cloned() {
            summary["kbit_per_second"] = ledger.remove("kbit_per_second").into();
            ledger.retain(|key, _| !PANEL_ONLY.contains(&key.as_str()));
            summary["ledger"] = ledger.into();
        }
        summary["readings"] = json!(self.readings());
        summary["cut_short"] = json!(self.cut_short);
        summary.to_string()
    }

    /// The tables of its last reading as tab-separated text, in which a name stays text in a
    /// spreadsheet.
    pub fn to_tsv(&self) -> String {
        tsv::tables(&self.last)
    }

    /// Shows it in the panel, with a time slider, for as long as the server is kept.
    pub fn serve(&self, address: &str, token: Option<&str>) -> Result<WebServer, ListenError> {
        api::serve(address, token, Recorded::new(self.clone()))
    }

    pub(crate) fn name(&self) -> String {
        self.path.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    pub(crate) fn reading(&self, number: usize) -> Result<Reading, CaptureError> {
        self.read(number).map_err(|cause| CaptureError { path: self.path.clone(), cause })
    }

    /// A reading, or the part of it that `T` names.
    pub(super) fn read<T: DeserializeOwned>(&self, number: usize) -> Result<T, Cause> {
        let Block { offset, length } = self.blocks[number];
        let mut packed = vec![0; length as usize];
        {
            let mut file = lock(&self.file);
            file.seek(SeekFrom::Start(offset))?;
            file.read_exact(&mut packed)?;
        }
        let json =
            miniz_oxide::inflate::decompress_to_vec_zlib_with_limit(&packed, MAX_READING_BYTES)
                .map_err(|cause| Cause::Damaged(number, cause.to_string()))?;
        serde_json::from_slice(&json).map_err(|cause| Cause::Damaged(number, cause.to_string()))
    }
}
