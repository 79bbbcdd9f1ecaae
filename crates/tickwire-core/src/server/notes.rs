//! All that a checkpoint holds besides the entities' owners, parents and components.
//!
//! These types are a stored format, down to the order of their fields.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use super::Server;
use crate::footage::{MirrorPart, Place, Spectating};
use crate::link::Budget;
use crate::replication::indexes::{Block, Index};
use crate::replication::sending::Sender;
use crate::replication::{View, Visibility};
use crate::schema::ComponentId;
use crate::session::{DisconnectReason, Forms, SeatHash};
use crate::{Entity, PlayerId, Replicate, Tick};

/// The old server may have gone on after the checkpoint, and clients remember the ids that it gave.
const SKIPPED_GENERATIONS: u32 = 64;
/// Nothing that is counted on from a stored number may overflow.
const MAX_COUNT: u64 = 1 << 48;

/// What a note is about.
pub(crate) struct Subject;

impl Subject {
    const MATCH: u8 = 0;
    pub(crate) const GAME: u8 = 1;
    /// The parts of a mirrored world's save, in order, and the tick that it had reached.
    pub(crate) const MIRROR: u8 = 2;
    pub(crate) const MIRROR_TICK: u8 = 3;
    const SEAT: u8 = 4;
    const ENTITY: u8 = 5;
    /// How to reach a player. Only successors are sent these.
    pub(crate) const CONTACT: u8 = 6;
}

/// A subject, and a number within it.
pub(crate) type Key = (u8, u64);
pub(crate) type Notes = BTreeMap<Key, Arc<[u8]>>;

/// What others have left with a server for its checkpoints.
#[derive(Default)]
pub(crate) struct Extras {
    pub(crate) game_bytes: Arc<[u8]>,
    /// Only while there are successors to keep up to date.
    pub(crate) mirror: Option<MirrorLog>,
}

#[derive(Default)]
pub(crate) struct MirrorLog {
    pub(crate) parts: Vec<MirrorPart>,
    pub(crate) copied_at: Tick,
    pub(crate) tick: Tick,
}

static FORMS: LazyLock<Forms> = LazyLock::new(|| {
    Forms::new(|it| it.component::<MatchNote>().component::<SeatNote>().component::<EntityNote>())
});

#[derive(Replicate)]
struct MatchNote {
    next_player: u64,
    unused_generation: u32,
    level_number: u64,
    #[replicate(max_len = 1024)]
    level: String,
}

#[derive(Replicate)]
struct SeatNote {
    hash: SeatHash,
    budget: BudgetNote,
    spectator: Option<SpectatorNote>,
    team: Option<u32>,
    view: Option<ViewNote>,
    #[replicate(max_len = 1048576)]
    rooms: Vec<u32>,
    #[replicate(max_len = 1048576)]
    revealed: Vec<u32>,
    /// Each is an index, and above 32 bits a component.
    #[replicate(max_len = 1048576)]
    revealed_components: Vec<u64>,
}

#[derive(Replicate)]
enum BudgetNote {
    Usual,
    Adaptive,
    BytesPerSecond(u64),
    Unlimited,
}

#[derive(Replicate)]
struct SpectatorNote {
    place: Place,
    is_private: bool,
    delay_ms: u64,
    is_onlooker: bool,
}

#[derive(Replicate)]
struct ViewNote {
    center: [f32; 3],
    radii: [f32; 3],
    eye: Option<Entity>,
}

#[derive(Replicate, Default, PartialEq)]
struct EntityNote {
    visibility: Visibility,
    position: Option<[f32; 3]>,
    weight: Option<f32>,
    team: Option<u32>,
    source: Option<u32>,
    group: Option<u32>,
    is_level_scoped: bool,
}

/// # The game's own part of a checkpoint
impl Server {
    /// Bytes of the game's own for each checkpoint, such as a timer that no component holds.
    pub fn set_game_bytes(&mut self, bytes: &[u8]) {
        self.extras.game_bytes = bytes.into();
    }

    pub(crate) fn seat_hash(&self, player: PlayerId) -> Option<SeatHash> {
        Some(self.sessions.describe_seat(player)?.0)
    }

    pub(crate) fn give_up_seat(&mut self, player: PlayerId) {
        self.with_sessions(|sessions, _| sessions.send_away(player, DisconnectReason::Left));
    }

    pub(crate) fn notes(&self) -> Notes {
        let Sender { world, viewers, .. } = &self.replication;
        let mut notes = Notes::from([((Subject::GAME, 0), self.extras.game_bytes.clone())]);
        let mut note = |key, bytes: Option<Vec<u8>>| notes.extend(bytes.map(|it| (key, it.into())));
        let about_match = MatchNote {
            next_player: self.sessions.next_player(),
            unused_generation: world.unused_generation(),
            level_number: self.level_number(),
            level: self.level().into(),
        };
        note((Subject::MATCH, 0), FORMS.write(&about_match));
        let mut reveals = BTreeMap::<_, Vec<u64>>::new();
        for ((player, component), indexes) in self.replication.revealed_components() {
            let indexes = indexes.blocks().iter().copied().flat_map(Block::indexes);
            reveals
                .entry(player)
                .or_default()
                .extend(indexes.map(|it| u64::from(component) << 32 | u64::from(it.0)));
        }
        for player in self.players() {
            let seat = self.seat_note(player, reveals.remove(&player).unwrap_or_default());
            note((Subject::SEAT, player.0), seat.and_then(|it| FORMS.write(&it)));
        }
        let eyes =
            BTreeSet::from_iter(viewers.iter().filter_map(|it| it.sight.wanted?.to_parts().2));
        for entity in self.entities() {
            let about = Some(self.entity_note(entity, eyes.contains(&entity)))
                .filter(|it| *it != EntityNote::default());
            note(
                (Subject::ENTITY, Index::of(entity).0.into()),
                about.and_then(|it| FORMS.write(&it)),
            );
        }
        notes
    }

    fn seat_note(&self, player: PlayerId, revealed_components: Vec<u64>) -> Option<SeatNote> {
        let ((hash, budget), sight) =
            (self.sessions.describe_seat(player)?, &self.replication.viewer(player)?.sight);
        let spectator =
            self.spectating(player).map(|Spectating { place, is_private, delay }| SpectatorNote {
                place,
                is_private,
                delay_ms: delay.as_millis().try_into().unwrap_or(u64::MAX),
                is_onlooker: self.is_onlooker(player),
            });
        Some(SeatNote {
            hash,
            budget: match budget {
                _ if budget == self.sessions.usual_budget() => BudgetNote::Usual,
                Budget::Adaptive => BudgetNote::Adaptive,
                Budget::BytesPerSecond(bytes) => BudgetNote::BytesPerSecond(bytes),
                Budget::Unlimited => BudgetNote::Unlimited,
            },
            spectator,
            team: sight.team,
            view: sight.wanted.map(View::to_parts).map(|(center, radii, eye)| ViewNote {
                center,
                radii,
                eye,
            }),
            rooms: sight.rooms.iter().copied().collect(),
            revealed: sight
                .revealed
                .iter()
                .filter(|&&it| self.contains(it))
                .map(|&it| Index::of(it).0)
                .collect(),
            revealed_components,
        })
    }

    /// A position is kept only where it decides who sees what, and no component gives it again.
    fn entity_note(&self, entity: Entity, is_eye: bool) -> EntityNote {
        let (Sender { world, interest, .. }, index) = (&self.replication, Index::of(entity));
        let traits = interest.traits(index);
        let is_needed = interest.locator.is_none() && (is_eye || traits.visibility.is_nearby());
        EntityNote {
            visibility: traits.visibility,
            position: traits.position.filter(|_| is_needed).map(|it| it.to_array()),
            weight: Some(traits.weight).filter(|&it| it != 1.0),
            team: interest.own_team(index),
            source: interest.source(world, index).map(|it| it.0),
            group: world.groups.of(index).map(u32::from),
            is_level_scoped: world.level_scoped.contains(index),
        }
    }

    /// For a new server that has the entities already. `component` gives its id for a stored one.
    pub(crate) fn take_notes(
        &mut self,
        notes: &Notes,
        component: impl Fn(usize) -> Option<ComponentId>,
    ) -> Result<(), &'static str> {
        const DAMAGED: &str = "a part of it cannot be read";
        let about: MatchNote =
            notes.get(&(Subject::MATCH, 0)).and_then(|it| FORMS.read(it)).ok_or(DAMAGED)?;
        if about.next_player.max(about.level_number) > MAX_COUNT {
            return Err(DAMAGED);
        }
        self.sessions.go_on_from(about.next_player, (about.level_number, about.level));
        self.replication
            .world
            .skip_generations(about.unused_generation.wrapping_add(SKIPPED_GENERATIONS));
        self.extras.game_bytes = notes.get(&(Subject::GAME, 0)).cloned().unwrap_or_default();
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for entity in Vec::from_iter(self.entities()) {
            let bytes = notes.get(&(Subject::ENTITY, Index::of(entity).0.into()));
            let note: EntityNote =
                bytes.map_or(Some(EntityNote::default()), |it| FORMS.read(it)).ok_or(DAMAGED)?;
            note.group.inspect(|&group| groups.entry(group).or_default().push(entity));
            self.take_entity_note(entity, &note).ok_or(DAMAGED)?;
        }
        groups.values().try_for_each(|members| self.group(members)).map_err(|_| DAMAGED)?;
        for (&(_, player), bytes) in notes.range((Subject::SEAT, 0)..(Subject::SEAT + 1, 0)) {
            let note = FORMS
                .read(bytes)
                .filter(|_| (1..about.next_player).contains(&player))
                .ok_or(DAMAGED)?;
            if !self.take_seat_note(PlayerId(player), note, &component) {
                return Err("it has more players than `max_players` allows");
            }
        }
        Ok(())
    }

    fn noted_entity(&self, index: u32) -> Option<Entity> {
        (index < Index::END.0)
            .then(|| self.entity_at(Index(index)))?
            .filter(|&it| self.contains(it))
    }

    fn take_entity_note(&mut self, entity: Entity, note: &EntityNote) -> Option<()> {
        self.set_visibility(entity, note.visibility).ok()?;
        note.position.map(|it| self.set_position(entity, it)).transpose().ok()?;
        note.weight.map(|it| self.set_priority(entity, it)).transpose().ok()?;
        self.set_entity_team(entity, note.team).ok()?;
        self.set_level_scoped(entity, note.is_level_scoped).ok()?;
        let Some(source) = note.source else { return Some(()) };
        let (source, Sender { world, interest, .. }) =
            (self.noted_entity(source)?, &self.replication);
        match interest.may_follow(world, Index::of(entity), Index::of(source)) {
            true => self.set_source(entity, source),
            false => self.set_visibility(entity, Visibility::OWNER).ok()?,
        }
        Some(())
    }

    fn take_seat_note(
        &mut self,
        player: PlayerId,
        note: SeatNote,
        component: impl Fn(usize) -> Option<ComponentId>,
    ) -> bool {
        let budget = match note.budget {
            BudgetNote::Usual => None,
            BudgetNote::Adaptive => Some(Budget::Adaptive),
            BudgetNote::BytesPerSecond(bytes) => Some(Budget::BytesPerSecond(bytes)),
            BudgetNote::Unlimited => Some(Budget::Unlimited),
        };
        if !self.sessions.inherit_seat(player, note.hash, budget) {
            return false;
        }
        self.replication.connect(player);
        self.set_team(player, note.team);
        self.set_view(player, note.view.map(|it| View::from_parts(it.center, it.radii, it.eye)));
        note.rooms.into_iter().for_each(|room| self.join_room(player, room));
        for index in note.revealed {
            self.noted_entity(index).into_iter().for_each(|entity| self.reveal(player, entity));
        }
        for reveal in note.revealed_components {
            // A new build may have made the component public, or dropped it.
            let both = self.noted_entity(reveal as u32).zip(component((reveal >> 32) as usize));
            both.map(|(entity, id)| self.reveal_component_by_id(player, entity, id));
        }
        if let Some(SpectatorNote { place, is_private, delay_ms, is_onlooker }) = note.spectator {
            let view = Spectating { place, is_private, delay: Duration::from_millis(delay_ms) };
            self.seat_spectator(player, Some(view), is_onlooker);
        }
        true
    }
}
