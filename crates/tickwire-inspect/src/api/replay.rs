//! The page of a replay, and its routes.

use std::ops::RangeInclusive;
use std::sync::{Arc, Mutex};

use serde::Serialize;
use tickwire_core::replay::{MarkKind, Playback, ReplayError};
use tickwire_core::schema::Value;
use tickwire_core::{Client, Entity, PlayerId, Tick};

use super::{Answer, page, page_file, parameter};
use crate::hub::lock;
use crate::reading::World;
use crate::web::{ListenError, Request, Response, WebServer};

const MAX_LISTED_ENTITIES: usize = 2000;
const MAX_SHOWN_CHARACTERS: usize = 200;
const MAX_CHARTED_FIELDS: usize = 256;
const MAX_CHARTED_POINTS: u64 = 1200;
const MAX_CHARTED_SECONDS: f64 = 600.0;

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct ReplaySummary {
    title: String,
    first: u64,
    last: u64,
    rate_hz: f64,
    ticks_per_snapshot: u32,
    players: Vec<u64>,
    marks: Vec<ReplayMark>,
    /// The first and last tick of each stretch that it lacks.
    gaps: Vec<(u64, u64)>,
    cut_short: bool,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct ReplayMark {
    tick: u64,
    text: String,
    is_bookmark: bool,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct ReplayTick {
    tick: u64,
    level: String,
    world: Option<World>,
    entity_count: usize,
    /// The first of them, by index.
    entities: Vec<ReplayEntity>,
    /// The name and value of each field of the entity that was asked for, if that is there.
    fields: Option<Vec<(String, String)>>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct ReplayEntity {
    entity: String,
    owner: Option<u64>,
    components: Vec<String>,
}

#[derive(Default, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct ReplaySeries {
    ticks: Vec<u64>,
    /// Each number of the entity, with its value on each of `ticks`.
    fields: Vec<(String, Vec<Option<f64>>)>,
}

/// A replay in the panel: its timeline and marks, its world, and any entity's fields over time.
#[derive(Clone, Debug)]
pub struct ReplayPage(Arc<(ReplaySummary, Mutex<Viewer>)>);

#[derive(Debug)]
struct Viewer {
    client: Client,
    /// The player that the page has asked for, and the one that it was opened with.
    players: [Option<PlayerId>; 2],
}

impl ReplayPage {
    /// Shows these `ticks` of the replay that `client` [plays](tickwire_core::ClientBuilder::play).
    ///
    /// # Errors
    /// If the replay cannot be read, or the client plays none.
    pub fn new(
        mut client: Client,
        title: &str,
        ticks: RangeInclusive<Tick>,
    ) -> Result<Self, ReplayError> {
        let player = client.followed_player();
        let mut playback = client.playback().ok_or(ReplayError::NotReplay)?;
        let replay = playback.replay();
        let survey = replay.survey()?;
        let marks =
            survey.marks.iter().filter(|mark| ticks.contains(&mark.tick)).filter_map(|mark| {
                let text = match &mark.kind {
                    MarkKind::Joined(player) => format!("{player} joined"),
                    MarkKind::Left(player) => format!("{player} left"),
                    MarkKind::Level(name) => format!("level {name}"),
                    MarkKind::Bookmark(name) => name.clone(),
                    _ => return None,
                };
                Some(ReplayMark {
                    tick: mark.tick.0,
                    text,
                    is_bookmark: matches!(mark.kind, MarkKind::Bookmark(_)),
                })
            });
        let summary = ReplaySummary {
            title: title.into(),
            first: ticks.start().0,
            last: ticks.end().0,
            rate_hz: replay.tick_rate_hz(),
            ticks_per_snapshot: replay.ticks_per_snapshot(),
            players: player
                .map_or_else(|| survey.players(), |_| Vec::new())
                .iter()
                .map(|it| it.0)
                .collect(),
            marks: marks.collect(),
            gaps: survey.gaps.iter().map(|gap| (gap.start().0, gap.end().0)).collect(),
            cut_short: survey.is_cut_short,
        };
        Ok(Self(Arc::new((summary, Mutex::new(Viewer { client, players: [player; 2] })))))
    }

    /// Serves the page for as long as the server is kept.
    pub fn serve(&self, address: &str, token: Option<&str>) -> Result<WebServer, ListenError> {
        let (this, page) = (self.clone(), page(token).replace("<body>", "<body data-replay>"));
        WebServer::start(address, token, move |request| {
            page_file(&page, request).unwrap_or_else(|| this.route(request)).unwrap_or_else(|it| it)
        })
    }

    fn route(&self, request: &Request) -> Answer {
        let (summary, viewer) = &*self.0;
        let tick = |name: &str, default: u64| {
            Answer::Ok(Tick(
                parameter::<u64>(request, name)?
                    .unwrap_or(default)
                    .min(summary.last)
                    .max(summary.first),
            ))
        };
        let (player, entity) = (parameter(request, "player")?.map(PlayerId), entity(request)?);
        let viewer = || {
            let mut viewer = lock(viewer);
            viewer.watch_as(player);
            viewer
        };
        match request.path() {
            "/api/v1/replay" => Ok(Response::json(summary)),
            "/api/v1/replay/tick" => Ok(Response::json(&viewer().read(tick("tick", 0)?, entity)?)),
            "/api/v1/replay/series" => {
                let entity = entity.ok_or_else(|| Response::error(400, "say which `entity`"))?;
                let (from, to) = (tick("from", 0)?, tick("to", u64::MAX)?);
                let to = to.clamp(from, from + (MAX_CHARTED_SECONDS * summary.rate_hz) as u64);
                Ok(Response::json(&viewer().chart(
                    entity,
                    from..=to,
                    summary.ticks_per_snapshot,
                )?))
            }
            path => {
                let known = "/api/v1/ has replay, replay/tick and replay/series";
                Err(Response::error(404, format!("there is nothing at `{path}`; {known}")))
            }
        }
    }
}

fn entity(request: &Request) -> Answer<Option<Entity>> {
    let Some(text) = request.query("entity") else { return Ok(None) };
    let half = |text: &str| text.parse::<u32>().ok().map(u64::from);
    let halves =
        text.split_once('v').and_then(|(index, generation)| half(index).zip(half(generation)));
    let entity =
        halves.map(|(index, generation)| Some(Entity::from_bits(generation << 32 | index)));
    entity.ok_or_else(|| Response::error(400, format!("entity `{text}` is not like `12v0`")))
}

impl Viewer {
    fn playback(&mut self) -> Playback<'_> {
        self.client.playback().expect("the page was made of a client that plays")
    }

    fn watch_as(&mut self, player: Option<PlayerId>) {
        let player = self.players[1].or(player);
        if std::mem::replace(&mut self.players[0], player) != player {
            self.playback().watch_as(player);
        }
    }

    fn shown_tick(&self) -> Answer<Tick> {
        match self.client.disconnect_reason() {
            Some(reason) => Err(Response::error(500, reason)),
            None => Ok(self.client.newest_tick().unwrap_or_default()),
        }
    }

    /// A marker has one field, with no name but its own.
    fn fields(&self, entity: Entity) -> impl Iterator<Item = (String, Value)> {
        let components = self.client.schema().map_or(&[][..], |schema| schema.components());
        components.iter().flat_map(move |info| {
            let values = self.client.values(entity, info.id());
            let marker = values
                .as_ref()
                .filter(|it| it.is_empty())
                .map(|_| (info.name().into(), true.into()));
            let names =
                info.fields().iter().map(|field| format!("{}.{}", info.name(), field.name()));
            names.zip(values.unwrap_or_default()).chain(marker)
        })
    }

    fn read(&mut self, tick: Tick, entity: Option<Entity>) -> Answer<ReplayTick> {
        self.playback().seek(tick);
        let (client, tick) = (&self.client, self.shown_tick()?.0);
        let mut entities = Vec::from_iter(client.entities());
        entities.sort_unstable();
        let name = |id: tickwire_core::schema::ComponentId| {
            Some(client.schema()?.components()[id.index()].name().into())
        };
        let describe = |&it: &Entity| ReplayEntity {
            entity: it.to_string(),
            owner: client.owner(it).map(|player| player.0),
            components: client.components(it).filter_map(name).collect(),
        };
        let text = |(name, value): (_, Value)| {
            (name, value.to_string().chars().take(MAX_SHOWN_CHARACTERS).collect())
        };
        let is_there = |&it: &Entity| it.index() == 0 || client.contains(it);
        Ok(ReplayTick {
            tick,
            level: client.level().unwrap_or_default().into(),
            world: crate::probe::world::of_client(client),
            entity_count: entities.len(),
            entities: entities.iter().take(MAX_LISTED_ENTITIES).map(describe).collect(),
            fields: entity.filter(is_there).map(|entity| self.fields(entity).map(text).collect()),
        })
    }

    fn chart(
        &mut self,
        entity: Entity,
        ticks: RangeInclusive<Tick>,
        interval: u32,
    ) -> Answer<ReplaySeries> {
        let snapshots = (ticks.end().0 - ticks.start().0) / u64::from(interval);
        let (stride, mut series) =
            (snapshots.div_ceil(MAX_CHARTED_POINTS).max(1), ReplaySeries::default());
        self.playback().seek(*ticks.start());
        while let Some(tick) =
            Some(self.shown_tick()?.0).filter(|it| Some(it) > series.ticks.last())
            && tick <= ticks.end().0
        {
            for (name, value) in self.fields(entity) {
                let number = if let Value::Bool(it) = value {
                    Some(u8::from(it).into())
                } else {
                    value.as_f64()
                };
                let known = series.fields.iter().position(|field| field.0 == name);
                if known.is_none() && number.is_some() && series.fields.len() < MAX_CHARTED_FIELDS {
                    series
                        .fields
                        .push((name, [vec![None; series.ticks.len()], vec![number]].concat()));
                }
                known.inspect(|&at| series.fields[at].1.push(number));
            }
            series.ticks.push(tick);
            series.fields.iter_mut().for_each(|field| field.1.resize(series.ticks.len(), None));
            self.playback().step(stride as i64);
        }
        Ok(series)
    }
}
