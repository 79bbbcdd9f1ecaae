//! Opening a capture, and reading any part of it.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::json;

use super::{CaptureError, Cause, MAGIC, MAX_READING_BYTES, MAX_READINGS, VERSION, tsv};
use crate::api::{self, Replay};
use crate::hub::lock;
use crate::reading::Reading;
use crate::web::{ListenError, WebServer};

/// A window stops reaching back once it holds this much JSON.
const MAX_WINDOW_BYTES: usize = 128 << 20;
/// How many frames at the end may be damaged, as by a power cut, before the file is refused.
const MAX_DAMAGED_TAIL: usize = 8;

/// What a reading's ledger has, and a server's own report of it does not.
const PANEL_ONLY: [&str; 3] = ["call_bits", "overhead_bits", "recent_kbit_per_second"];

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
    frames: Vec<Frame>,
    cut_short: bool,
    last: Reading,
}

#[derive(Clone, Copy, Debug)]
struct Frame {
    offset: u64,
    length: u32,
}

impl Capture {
    /// Opens a capture, up to its last whole reading.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, CaptureError> {
        let path = path.as_ref();
        Self::load(path).map_err(|cause| CaptureError { path: path.into(), cause })
    }

    fn load(path: &Path) -> Result<Self, Cause> {
        let mut file = BufReader::new(File::open(path)?);
        let start = read_header(&mut file)?;
        let (frames, cut_short) = index(&mut file, start)?;
        let file = Arc::new(Mutex::new(file.into_inner()));
        let mut capture =
            Self { path: path.into(), file, frames, cut_short, last: Reading::default() };
        let mut failure = Cause::Empty;
        for number in (0..capture.frames.len()).rev().take(MAX_DAMAGED_TAIL) {
            match capture.read(number) {
                Ok((last, _)) => return Ok(Self { last, ..capture }),
                Err(cause) => failure = cause,
            }
            capture.frames.pop();
            capture.cut_short = true;
        }
        Err(failure)
    }

    /// How many readings it holds, which is at least one.
    pub fn readings(&self) -> usize {
        self.frames.len()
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
        api::serve(address, token, Replay(self.clone()))
    }

    pub(crate) fn name(&self) -> String {
        self.path.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// Up to `count` readings of one session that end with number `at`, oldest first. A damaged
    /// one before `at` leaves a gap.
    pub(crate) fn window(&self, at: usize, count: usize) -> Result<Vec<Reading>, CaptureError> {
        let error = |cause| CaptureError { path: self.path.clone(), cause };
        let (newest, mut bytes) = self.read(at).map_err(error)?;
        let mut window = vec![newest];
        for (reading, size) in (0..at).rev().take(count - 1).filter_map(|n| self.read(n).ok()) {
            bytes += size;
            if reading.session != window[0].session || bytes > MAX_WINDOW_BYTES {
                break;
            }
            window.push(reading);
        }
        window.reverse();
        Ok(window)
    }

    /// A reading and the size of its JSON.
    fn read(&self, number: usize) -> Result<(Reading, usize), Cause> {
        let Frame { offset, length } = self.frames[number];
        let mut packed = vec![0; length as usize];
        {
            let mut file = lock(&self.file);
            file.seek(SeekFrom::Start(offset))?;
            file.read_exact(&mut packed)?;
        }
        let json =
            miniz_oxide::inflate::decompress_to_vec_zlib_with_limit(&packed, MAX_READING_BYTES)
                .map_err(|cause| Cause::Damaged(number, cause.to_string()))?;
        let reading = serde_json::from_slice(&json)
            .map_err(|cause| Cause::Damaged(number, cause.to_string()))?;
        Ok((reading, json.len()))
    }
}

/// Gives the header's length.
fn read_header(file: &mut impl BufRead) -> Result<u64, Cause> {
    let mut line = Vec::new();
    let length = file.take(64).read_until(b'\n', &mut line)?;
    let line = String::from_utf8_lossy(&line);
    let version = line.strip_prefix(MAGIC).ok_or(Cause::NotCapture)?;
    match version.trim_end().parse() {
        Ok(VERSION) if version.contains('\r') => Err(Cause::TextMode),
        Ok(VERSION) => Ok(length as u64),
        Ok(other) => Err(Cause::Version(other)),
        Err(_) => Err(Cause::NotCapture),
    }
}

/// The whole frames from `offset` on, and whether anything follows them.
fn index(file: &mut BufReader<File>, mut offset: u64) -> Result<(Vec<Frame>, bool), Cause> {
    let file_length = file.get_ref().metadata()?.len();
    let mut frames = Vec::new();
    while offset + 4 <= file_length {
        let mut length = [0; 4];
        file.read_exact(&mut length)?;
        let length = u32::from_le_bytes(length);
        let end = offset + 4 + u64::from(length);
        if length == 0 || length as usize > MAX_READING_BYTES || end > file_length {
            break;
        }
        if frames.len() == MAX_READINGS {
            return Err(Cause::TooLarge);
        }
        frames.push(Frame { offset: offset + 4, length });
        file.seek_relative(length.into())?;
        offset = end;
    }
    Ok((frames, offset < file_length))
}
