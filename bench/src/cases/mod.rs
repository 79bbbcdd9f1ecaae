//! The list of cases.

#[cfg(feature = "asteroids")]
mod asteroids;
mod beside_peers;
#[cfg(feature = "inspector")]
mod inspected;
mod on_our_own;
#[cfg(feature = "sockets")]
mod over_sockets;
mod replays;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use self::beside_peers::Duel;
use crate::ours::Links;
use crate::report::Row;
use crate::worlds::circling::Movers;

/// Long enough for code tables to be learned and acknowledged.
const WARM_UP_TICKS: usize = 120;
const TICKS: usize = 120;

pub struct Case {
    pub name: String,
    /// Takes the ticks to measure, if they are not the case's own number.
    pub run: Box<dyn FnOnce(Option<usize>) -> Result<Row>>,
}

fn case(name: &str, run: impl FnOnce(Option<usize>) -> Result<Row> + 'static) -> Case {
    Case { name: name.to_owned(), run: Box::new(run) }
}

pub fn all(recordings: Option<PathBuf>) -> Result<Vec<Case>> {
    let duel = |name, entities, moving, links, speedup| {
        case(name, move |ticks| Duel { entities, moving, links, speedup }.run(ticks))
    };
    let mut cases = vec![
        case("game-5000x100", beside_peers::game),
        #[cfg(feature = "replicon")]
        case("bevy-game-5000x100", beside_peers::game_through_plugin),
        #[cfg(feature = "replicon")]
        case("bevy-5000x100", beside_peers::circling_through_plugin),
        duel("1000x16", 1000, 1000, Links::spread(16), 6.5),
        duel("5000x100", 5000, 1000, Links::spread(100), 60.0),
        duel("5000x100-no-loss", 5000, 1000, Links { loss: 0.0, ..Links::spread(100) }, 10.0),
        duel("10000x64", 10_000, 1000, Links::spread(64), 70.0),
        #[cfg(feature = "c")]
        case("5000x100-c", on_our_own::through_c),
        case("5000x100-group", on_our_own::one_group),
        case("5000x100-private", on_our_own::private_components),
        case("5000x100-team", on_our_own::team_components),
        case("5000x100-children", on_our_own::children),
        case("5000x100-nearby", on_our_own::all_nearby),
    ];
    let beside = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/data/motion");
    match recordings.or(beside.is_dir().then_some(beside)) {
        Some(folder) => cases.extend(recording_cases(&folder)?),
        None => eprintln!("there are no recordings; give their folder with --recordings"),
    }
    cases.extend([
        case("soak", on_our_own::soak),
        #[cfg(feature = "asteroids")]
        case("asteroids", asteroids::run),
        case("growth-idle", |ticks| on_our_own::idle_growth(Movers::First, ticks)),
        case("growth-idle-interleaved", |it| on_our_own::idle_growth(Movers::Interleaved, it)),
        #[cfg(feature = "replicon")]
        case("bevy-growth-idle", on_our_own::idle_growth_through_plugin),
        case("growth-clients", on_our_own::client_growth),
        case("replay-recording", replays::recorded_game),
        case("replay-seek", replays::seeks),
        #[cfg(feature = "inspector")]
        case("inspector", inspected::run),
        #[cfg(feature = "sockets")]
        case("sockets-1000", |ticks| over_sockets::thousand_clients(1, ticks)),
        #[cfg(feature = "sockets")]
        case("sockets-1000-threads", |ticks| over_sockets::thousand_clients(2, ticks)),
    ]);
    Ok(cases)
}

fn recording_cases(folder: &Path) -> Result<Vec<Case>> {
    let files = folder.read_dir().with_context(|| format!("cannot list {}", folder.display()))?;
    let name = |file: String| Some(file.strip_suffix(".csv.gz")?.to_owned());
    let mut names: Vec<_> =
        files.filter_map(|file| name(file.ok()?.file_name().into_string().ok()?)).collect();
    ensure!(!names.is_empty(), "{} holds no NAME.csv.gz", folder.display());
    names.sort();
    let case = |name: String| {
        let folder = folder.to_owned();
        case(&format!("recording-{name}"), move |it| beside_peers::recording(&folder, &name, it))
    };
    Ok(names.into_iter().map(case).collect())
}

/// A filter picks the case of that name, or else those whose names contain it.
pub fn choose(mut cases: Vec<Case>, filters: &[String]) -> Result<Vec<Case>> {
    let names: Vec<String> = cases.iter().map(|case| case.name.clone()).collect();
    let picks = |filter: &String, name: &String| match names.contains(filter) {
        true => name == filter,
        false => name.contains(filter),
    };
    for filter in filters {
        let is_known = names.iter().any(|name| picks(filter, name));
        ensure!(is_known, "no case matches `{filter}`; this build has {}", names.join(", "));
    }
    cases.retain(|case| filters.is_empty() || filters.iter().any(|it| picks(it, &case.name)));
    Ok(cases)
}
