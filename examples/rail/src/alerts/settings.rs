//! A player's alert settings, and the file that keeps them from one game to the next.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{BufReader, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use etcetera::BaseStrategy;
use serde::{Deserialize, Serialize};
use tickwire::inspect::alerts::Setting;
use tickwire::mirror::World;

use super::{SIGNAL_WAIT, Watch};
use crate::railway::{Epoch, Station};

const VERSION: u32 = 1;
const MAX_FILE_BYTES: u64 = 16 << 20;

/// One change to the settings.
#[derive(Clone, Debug)]
pub enum Change {
    /// A rule's general setting.
    Rule(String, Setting),
    /// The setting of one signal, by its subject. `None` puts it back under the general one.
    Signal(String, Option<Setting>),
}

impl Change {
    fn apply(&self, watch: &mut Watch) -> Result<()> {
        // Or nothing would show until a paused game went on.
        watch.steps = None;
        Ok(match self {
            Self::Rule(rule, setting) => watch.alerts.configure(rule, None, *setting),
            Self::Signal(it, Some(own)) => watch.alerts.configure(SIGNAL_WAIT, Some(it), *own),
            Self::Signal(it, None) => watch.alerts.remove_override(SIGNAL_WAIT, it),
        }?)
    }
}

#[derive(Default, Serialize, Deserialize)]
struct Content {
    version: u32,
    rules: BTreeMap<String, Setting>,
    /// By railway, since the same id is another signal on another timetable.
    signals: BTreeMap<String, BTreeMap<String, Setting>>,
}

/// Where the settings are kept.
#[derive(Debug)]
pub struct SettingsFile(PathBuf);

impl SettingsFile {
    /// The file at `path`, or else the one in the user's folder for settings.
    pub fn new(path: Option<PathBuf>) -> Result<Self> {
        let usual = || {
            let folders = etcetera::choose_base_strategy();
            let folders = folders.context("there is no home folder: give --alerts FILE")?;
            Ok(folders.config_dir().join("tickwire-rail/alerts.json"))
        };
        path.map_or_else(usual, Ok).map(Self)
    }

    /// A watch with the settings kept for this railway.
    pub fn watch(&self, world: &World) -> Result<Watch> {
        let (Content { rules, mut signals, .. }, mut watch) = (self.read()?, Watch::default());
        let signals = signals.remove(&railway_name(world)).into_iter().flatten();
        let signals = signals.map(|(subject, setting)| Change::Signal(subject, Some(setting)));
        let rules = rules.into_iter().map(|(rule, setting)| Change::Rule(rule, setting));
        let applied = rules.chain(signals).try_for_each(|change| change.apply(&mut watch));
        applied.with_context(|| self.0.display().to_string()).map(|()| watch)
    }

    /// Changes a watch and then the file, which is read again as another game may share it.
    pub fn change(&self, watch: &mut Watch, world: &World, change: Change) -> Result<()> {
        change.apply(watch)?;
        let kept = self.read().and_then(|mut content| {
            let signals = content.signals.entry(railway_name(world)).or_default();
            match change {
                Change::Rule(rule, setting) => content.rules.insert(rule, setting),
                Change::Signal(subject, Some(setting)) => signals.insert(subject, setting),
                Change::Signal(subject, None) => signals.remove(&subject),
            };
            self.write(&content).with_context(|| self.0.display().to_string())
        });
        kept.context("the setting holds for this game, but could not be kept")
    }

    fn read(&self) -> Result<Content> {
        let read = || {
            let file = match File::open(&self.0) {
                Err(error) if error.kind() == ErrorKind::NotFound => {
                    return Ok(Content { version: VERSION, ..Content::default() });
                }
                other => BufReader::new(other?.take(MAX_FILE_BYTES)),
            };
            let content: Content = serde_json::from_reader(file)?;
            ensure!(content.version == VERSION, "its format is version {}", content.version);
            Ok(content)
        };
        read().with_context(|| format!("{} cannot be read as alert settings", self.0.display()))
    }

    fn write(&self, content: &Content) -> Result<()> {
        let path = std::path::absolute(&self.0)?;
        let folder = path.parent().unwrap_or(Path::new("."));
        fs::create_dir_all(folder)?;
        let mut draft = tempfile::NamedTempFile::new_in(folder)?;
        draft.write_all(&serde_json::to_vec_pretty(content)?)?;
        Ok(draft.persist(&path).map(drop)?)
    }
}

/// The same for every game on one timetable, and those give their tracks the same ids.
fn railway_name(world: &World) -> String {
    let first = world.iter::<Station>().next().map_or("", |(_, station)| &station.name);
    let date = world.global::<Epoch>().map_or("", |epoch| &epoch.date);
    format!("{} stations from {first} {date}", world.count::<Station>()).trim_end().into()
}
