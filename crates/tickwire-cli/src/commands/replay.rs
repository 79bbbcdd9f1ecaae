//! `tickwire replay`: opens a replay in the panel, or writes what it holds.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};
use tickwire::inspect::ReplayPage;
use tickwire::replay::{MarkKind, Playback, Survey};
use tickwire::{Client, PlayerId, Tick};

use crate::inspection::PanelArgs;
use crate::output::say;
use crate::playback::{Seen, SeenFile, has_clock, open_replay, recorded_tick};

#[derive(clap::Args)]
pub struct Args {
    /// A file that `--record` made
    file: PathBuf,

    /// Write each tick's entities, as `measure` does, and serve nothing
    #[arg(long, value_name = "CSV", conflicts_with = "listen")]
    seen: Option<PathBuf>,

    /// Start at this tick, as `--seen` numbers it
    #[arg(long, value_name = "TICK", allow_negative_numbers = true)]
    from: Option<i64>,

    /// End with this tick
    #[arg(long, value_name = "TICK", allow_negative_numbers = true)]
    to: Option<i64>,

    /// Show only what this player was sent
    #[arg(long, value_name = "N")]
    player: Option<u64>,

    /// Print its ticks, players and marks as one line of JSON, and serve nothing
    #[arg(long, conflicts_with = "listen")]
    json: bool,

    #[command(flatten)]
    panel: PanelArgs,
}

/// A replay of a recording has two numbers for each tick: its server's, and the recording's own,
/// which is the one that the user knows.
struct Viewer(Client);

impl Viewer {
    fn playback(&mut self) -> Playback<'_> {
        self.0.playback().expect("the client was made to play a replay")
    }

    /// The user's number for a tick of the server. `None` before a recording had begun.
    fn number(&mut self, tick: Tick) -> Option<i64> {
        self.playback().seek(tick);
        recorded_tick(&self.0)
    }

    /// The first of the server's ticks that has this number or a higher one, or else its last.
    fn find(&mut self, number: i64) -> Tick {
        let (mut low, mut high) = self.playback().ticks().into_inner();
        while low < high {
            let middle = Tick(low.0.midpoint(high.0));
            (low, high) =
                if self.number(middle) < Some(number) { (middle + 1, high) } else { (low, middle) };
        }
        low
    }

    fn write(&mut self, file: SeenFile, numbers: &RangeInclusive<i64>) -> Result<u64> {
        let (mut seen, first) = (Seen::new(file), self.find(*numbers.start()));
        seen.ticks = (*numbers.start()).into()..=(*numbers.end()).into();
        self.playback().seek(first);
        loop {
            if let Some(reason) = self.0.disconnect_reason() {
                bail!("{reason}");
            }
            let ticks = Vec::from_iter(std::iter::from_fn(|| self.0.poll_snapshot()));
            seen.observe(&self.0, &ticks)?;
            let position = self.playback().position();
            self.playback().step(1);
            if self.playback().position() <= position
                || recorded_tick(&self.0) > Some(*numbers.end())
            {
                return seen.finish();
            }
        }
    }

    fn summary(&mut self, survey: &Survey, numbers: &RangeInclusive<i64>, path: &Path) -> Value {
        let [mut marks, mut bookmarks] = [Vec::new(), Vec::new()];
        let is_renumbered = self.0.schema().is_some_and(has_clock);
        let (first, last) = self.playback().ticks().into_inner();
        let mut number =
            |tick: Tick| if is_renumbered { self.number(tick) } else { Some(tick.0 as i64) };
        for mark in &survey.marks {
            let tick = number(mark.tick.clamp(first, last)).unwrap_or(*numbers.start());
            match &mark.kind {
                _ if !numbers.contains(&tick) => {}
                MarkKind::Joined(it) => marks.push(json!({ "tick": tick, "joined": it.0 })),
                MarkKind::Left(it) => marks.push(json!({ "tick": tick, "left": it.0 })),
                MarkKind::Level(it) => marks.push(json!({ "tick": tick, "level": it })),
                MarkKind::Bookmark(it) => bookmarks.push(json!({ "tick": tick, "name": it })),
                _ => {}
            }
        }
        // The tick before a gap can be shown, and so has a number.
        let gaps = Vec::from_iter(survey.gaps.iter().map(|gap| {
            let first = number(*gap.start() - 1).map(|before| before + 1);
            json!({ "from": first, "ticks": gap.end().0 - gap.start().0 + 1 })
        }));
        let mut playback = self.playback();
        let (replay, ticks) =
            (playback.replay(), numbers.end().abs_diff(*numbers.start()).saturating_add(1));
        json!({
            "first_tick": numbers.start(),
            "last_tick": numbers.end(),
            "ticks": ticks,
            "rate_hz": replay.tick_rate_hz(),
            "ticks_per_snapshot": replay.ticks_per_snapshot(),
            "bytes": path.metadata().map(|about| about.len()).ok(),
            "components": Vec::from_iter(replay.schema().components().iter().map(|it| it.name())),
            "players": Vec::from_iter(survey.players().iter().map(|player| player.0)),
            "events": marks,
            "bookmarks": bookmarks,
            "gaps": gaps,
            "damaged_bytes": survey.damaged_bytes,
            "cut_short": survey.is_cut_short,
        })
    }
}

pub fn run(args: Args) -> Result<()> {
    let seen = args.seen.as_ref().map(|path| SeenFile::open(path, [&args.file])).transpose()?;
    let (replay, survey) = open_replay(&args.file)?;
    let client =
        Client::without_schema().play(replay).with_context(|| args.file.display().to_string())?;
    let (mut viewer, player) = (Viewer(client), args.player.map(PlayerId));
    if let Some(player) = player.filter(|&it| Some(it) != viewer.0.player()) {
        let known = Vec::from_iter(survey.players().iter().map(|it| it.0));
        ensure!(
            known.contains(&player.0),
            "--player: the replay has no {player}; it has {known:?}"
        );
    }
    viewer.playback().watch_as(player);

    let (start, end) = (viewer.find(i64::MIN), *viewer.playback().ticks().end());
    let (first, last) = (viewer.number(start).unwrap_or(0), viewer.number(end).unwrap_or(0));
    let (from, to) = (args.from.unwrap_or(i64::MIN), args.to.unwrap_or(i64::MAX));
    ensure!(from <= to, "--from {from} is after --to {to}");
    let numbers = from.max(first)..=to.min(last);
    ensure!(
        !numbers.is_empty(),
        "--from and --to leave nothing: the replay has ticks {first} to {last}"
    );

    let rows = seen.map(|file| viewer.write(file, &numbers)).transpose()?;
    if args.json {
        let mut summary = viewer.summary(&survey, &numbers, &args.file);
        summary["rows"] = rows.into();
        say(summary);
    } else if let Some((rows, path)) = rows.zip(args.seen) {
        say(format_args!(
            "ticks {} to {}; {rows} rows in {}",
            numbers.start(),
            numbers.end(),
            path.display()
        ));
    } else {
        let ticks = viewer.find(*numbers.start())..=viewer.find(*numbers.end());
        let seconds =
            (ticks.end().0 - ticks.start().0) as f64 / viewer.playback().replay().tick_rate_hz();
        let title = args.file.file_name().unwrap_or_default().to_string_lossy();
        let page = ReplayPage::new(viewer.0, &title, ticks)?;
        args.panel.show(|address, token| page.serve(address, token), seconds)?;
    }
    Ok(())
}
