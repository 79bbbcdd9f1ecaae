//! All of a moment but its entities.

use super::{Codec, Fault, MAX_WORDS, Subject, Topic, check_size};
use crate::footage::moment::{
    Addressees, MirrorPart, Moment, Pass, Posting, Right, StepTaken, Timing,
};
use crate::link::Channel;
use crate::{PlayerId, Tick};

/// A channel's index here is its number in a replay.
const CHANNELS: [Channel; 4] =
    [Channel::Unreliable, Channel::Sequenced, Channel::ReliableUnordered, Channel::ReliableOrdered];
const MAX_LEVEL_BYTES: usize = 1024;
/// How long before its snapshot a step can be.
const MAX_STEP_AGE_TICKS: usize = 255;

/// A lag is nearly always whole sixteenths of a tick. The last word is what else there is to it.
fn timing_words(Timing { age_ticks, lag_ticks }: Timing) -> [i64; 3] {
    let Some(lag) = lag_ticks else { return [age_ticks as i64, -1, 0] };
    let sixteenths = (lag * 16.0) as i64;
    [age_ticks as i64, sixteenths, (lag.to_bits() ^ (sixteenths as f64 / 16.0).to_bits()) as i64]
}

fn timing_of(words: &[i64]) -> Timing {
    let lag = f64::from_bits((words[1] as f64 / 16.0).to_bits() ^ words[2] as u64);
    Timing { age_ticks: words[0] as u64, lag_ticks: (lag >= 0.0).then_some(lag) }
}

impl Codec {
    pub(super) fn code_level(&mut self, wanted: &Moment, out: &mut Moment) -> Result<(), Fault> {
        if self.pen.flag(Topic::HasLevel, wanted.level.is_some()) {
            let (number, name) = wanted.level.clone().unwrap_or_default();
            let number = self.pen.number(Topic::Level, number);
            let name = str::from_utf8(self.pen.bytes(name.as_bytes())).ok();
            let name = name.filter(|name| name.len() <= MAX_LEVEL_BYTES).ok_or(Fault::Damaged)?;
            out.level = Some((number, name.into()));
        }
        Ok(())
    }

    pub(super) fn code_mirror(&mut self, wanted: &Moment, out: &mut Moment) -> Result<(), Fault> {
        let pen = &mut self.pen;
        let Some(count) =
            pen.option(Topic::MirrorParts, wanted.mirror_tick.map(|_| wanted.mirror.len() as u64))
        else {
            return Ok(());
        };
        let tick = wanted.mirror_tick.unwrap_or_default().0;
        self.mirror_tick = pen.near(Topic::MirrorTick, self.mirror_tick, tick);
        out.mirror_tick = Some(Tick(self.mirror_tick));
        for at in 0..count as usize {
            let part = wanted.mirror.get(at);
            let is_copy = pen.flag(Topic::MirrorPart, matches!(part, Some(MirrorPart::Copy(_))));
            let bytes = pen.bytes(part.map_or(&[], MirrorPart::bytes)).into();
            out.mirror.push(if is_copy {
                MirrorPart::Copy(bytes)
            } else {
                MirrorPart::Edit(bytes)
            });
            pen.spend(64 + out.mirror[at].bytes().len() / 4)?;
        }
        Ok(())
    }

    /// Says whether a pass is a step, and if so its inputs and spawns.
    pub(super) fn code_step(
        &mut self,
        (wanted, pass): (&Moment, &Pass),
        out: &mut Moment,
    ) -> Result<Option<StepTaken>, Fault> {
        let (pen, (tracks, last_input)) = (&mut self.pen, &mut self.inputs);
        let age = pass.step.map_or(0, |step| 1 + (wanted.tick.0 - step.tick.0) as usize);
        let Some(age) = pen.below(Topic::Step, MAX_STEP_AGE_TICKS + 1, age)?.checked_sub(1) else {
            return Ok(None);
        };
        let (messages, input) = (pen.schema.messages().len(), pass.step.unwrap_or_default().input);
        let input = pen.below(Topic::Input, messages, input.into())? as u16;
        if std::mem::replace(last_input, input) != input {
            tracks.clear();
        }
        let (mut inputs, mut next) = (wanted.inputs(pass), 0u64);
        for _ in 0..pen.count(Topic::Inputs, inputs.len()) {
            let (player, timing, words) =
                inputs.next().unwrap_or((PlayerId(next), Timing::default(), &[]));
            let player =
                PlayerId(next.wrapping_add(pen.number(Topic::Player, player.0.wrapping_sub(next))));
            next = player.0.wrapping_add(1);
            let subjects = [Subject::Timing, Subject::Message(input)];
            let [timings, values] = tracks.entry(player).or_insert_with(|| {
                let tracks = subjects.map(|subject| pen.odds(subject).0.last.clone());
                pen.size_words += tracks[0].size_words() + tracks[1].size_words();
                tracks
            });
            pen.change((subjects[0], timings), Some(&timing_words(timing)), false)?;
            pen.change((subjects[1], values), Some(words), false)?;
            out.push_input(player, timing_of(&timings.words), &values.words);
            pen.spend(values.size_words()).and(check_size(out))?;
        }
        let spawns = wanted.spawns(pass);
        for at in 0..pen.count(Topic::Spawns, spawns.len()) as usize {
            out.push_spawn(pen.entity(spawns.get(at).copied())?);
            pen.spend(8)?;
        }
        Ok(Some(StepTaken { tick: out.tick - age as u64, input }))
    }

    pub(super) fn code_grants(&mut self, wanted: &Moment, out: &mut Moment) -> Result<(), Fault> {
        let (pen, mut grants, mut last) = (&mut self.pen, wanted.grants(), 0);
        for _ in 0..pen.count(Topic::Grants, grants.len()) {
            let ((player, right), toggled) =
                grants.next().unwrap_or(((PlayerId(0), Right::Sees), &[]));
            last = pen.near(Topic::Player, last, player.0);
            let right = match right {
                Right::Sees => 0,
                Right::Allied => 1,
                Right::Revealed(component) => 2 + usize::from(component),
            };
            let right = match pen.below(Topic::Right, 2 + pen.schema.components().len(), right)? {
                0 => Right::Sees,
                1 => Right::Allied,
                number => Right::Revealed(number as u16 - 2),
            };
            pen.indexes(Topic::Toggled, toggled, &mut self.indexes)?;
            out.push_grant((PlayerId(last), right), self.indexes.drain(..));
            pen.spend(64)?;
        }
        Ok(())
    }

    pub(super) fn code_messages(&mut self, wanted: &Moment, out: &mut Moment) -> Result<(), Fault> {
        let (tick, channel, to) = (wanted.tick, Channel::Unreliable, Addressees::All);
        let blank = Posting { message: 0, tick, channel, entity: None, to };
        let mut messages = wanted.messages();
        for _ in 0..self.pen.count(Topic::Messages, messages.len()) {
            let (posting, players, words) = messages.next().unwrap_or((blank, &[], &[]));
            let (posting, pen) = (self.code_posting(posting, out.tick)?, &mut self.pen);
            let value = pen.new_value(Subject::Message(posting.message), Some(words))?;
            let mut listed = Vec::new();
            for at in 0..pen.below(Topic::Players, MAX_WORDS, players.len())? {
                let last = listed.last().map_or(0, |it: &PlayerId| it.0);
                let player = players.get(at).map_or(0, |it| it.0);
                listed.push(PlayerId(pen.near(Topic::Player, last, player)));
                pen.spend(8)?;
            }
            out.push_message(posting, listed, &value.words);
            check_size(out)?;
        }
        Ok(())
    }

    fn code_posting(&mut self, wanted: Posting, now: Tick) -> Result<Posting, Fault> {
        let pen = &mut self.pen;
        let message =
            pen.below(Topic::Message, pen.schema.messages().len(), wanted.message.into())?;
        let tick = Tick(pen.near(Topic::MessageAge, now.0, wanted.tick.0));
        let channel = CHANNELS.iter().position(|&it| it == wanted.channel).unwrap_or(0);
        let channel = CHANNELS[pen.below(Topic::Channel, CHANNELS.len(), channel)?];
        let is_on_entity = pen.flag(Topic::IsOnEntity, wanted.entity.is_some());
        let entity = is_on_entity.then(|| pen.entity(wanted.entity)).transpose()?;
        let (kind, player, observed) = match wanted.to {
            Addressees::All => (0, 0, None),
            Addressees::Players => (1, 0, None),
            Addressees::Observers(entity) => (2, 0, Some(entity)),
            Addressees::AllExcept(player) => (3, player.0, None),
            Addressees::Server(player) => (4, player.0, None),
        };
        let to = match pen.below(Topic::Addressees, 5, kind)? {
            0 => Addressees::All,
            1 => Addressees::Players,
            2 => Addressees::Observers(pen.entity(observed)?),
            3 => Addressees::AllExcept(PlayerId(pen.number(Topic::Player, player))),
            _ => Addressees::Server(PlayerId(pen.number(Topic::Player, player))),
        };
        Ok(Posting { message: message as u16, tick, channel, entity, to })
    }
}
