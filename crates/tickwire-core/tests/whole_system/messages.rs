//! Numbered messages on every channel, both ways.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use tickwire_core::schema::SchemaBuilder;
use tickwire_core::session::{LostMessages, Receipt};
use tickwire_core::{Channel, ClientEvent, Entity, PlayerId, Replicate, ServerEvent};

use crate::run::{Module, Run, Verdict};

pub const CHANNELS: [Channel; 4] =
    [Channel::Unreliable, Channel::Sequenced, Channel::ReliableUnordered, Channel::ReliableOrdered];

#[derive(Replicate, PartialEq)]
struct Numbered {
    number: u32,
    channel: u8,
    /// The index of the client that sent it, if one did.
    origin: u8,
    padding: Vec<u8>,
}

/// Sent on an entity in the tick of its spawn.
#[derive(Replicate)]
struct Greeting(Option<Entity>);

impl Numbered {
    fn new(number: u32, channel: u8, origin: u8) -> Self {
        let mut rng = Rng::with_seed(number.into());
        let most = if CHANNELS[usize::from(channel)].is_reliable() && rng.u8(..25) == 0 {
            6000
        } else {
            60
        };
        Self {
            number,
            channel,
            origin,
            padding: (0..rng.usize(..most)).map(|_| rng.u8(..)).collect(),
        }
    }
}

/// The messages of one sender to one receiver.
#[derive(Default)]
struct Flow {
    /// Reliable ones that have neither arrived nor been reported as possibly lost.
    owed: BTreeMap<u32, Receipt>,
    arrived: BTreeSet<u32>,
    newest: [u32; CHANNELS.len()],
}

impl Flow {
    fn note_sent(&mut self, message: &Numbered, receipt: Option<Receipt>) {
        let is_reliable = CHANNELS[usize::from(message.channel)].is_reliable();
        self.owed.extend(receipt.filter(|_| is_reliable).map(|receipt| (message.number, receipt)));
    }

    fn note_break(&mut self, lost: &LostMessages) {
        self.owed.retain(|_, receipt| !lost.contains(*receipt));
    }

    fn note_arrived(&mut self, message: &Numbered) -> Verdict {
        let Numbered { number, channel, origin, .. } = *message;
        let (kind, newest) =
            (CHANNELS[usize::from(channel)], &mut self.newest[usize::from(channel)]);
        if *message != Numbered::new(number, channel, origin) {
            return Err(format!("{kind:?} message {number} was altered"));
        }
        if !self.arrived.insert(number) {
            return Err(format!("{kind:?} message {number} arrived twice"));
        }
        if matches!(kind, Channel::Sequenced | Channel::ReliableOrdered) && number < *newest {
            return Err(format!("{kind:?} message {number} arrived after {newest}"));
        }
        *newest = number;
        self.owed.remove(&number);
        Ok(())
    }
}

#[derive(Default)]
pub struct Messages {
    count: u32,
    crashes: usize,
    down: BTreeMap<PlayerId, Flow>,
    /// By client, since a restarted one knows nothing of what its player sent before.
    up: BTreeMap<usize, Flow>,
}

impl Messages {
    fn compose(&mut self, run: &mut Run, origin: usize) -> (Numbered, Channel) {
        self.count += 1;
        let channel = run.rng.u8(..4);
        (Numbered::new(self.count, channel, origin as u8), CHANNELS[usize::from(channel)])
    }

    fn play_server(&mut self, run: &mut Run) -> Verdict {
        for event in &run.server_events {
            if let ServerEvent::Reconnected(player, lost) = event {
                self.down.entry(*player).or_default().note_break(lost);
            }
        }
        while let Some(got) = run.harness.server.poll_message::<Numbered>() {
            self.up.entry(got.message.origin.into()).or_default().note_arrived(&got.message)?;
        }
        for player in run.harness.server.players().collect::<Vec<_>>() {
            while run.one_in(3) {
                let (message, channel) = self.compose(run, 0);
                let receipt = run.harness.server.send_message(player, channel, &message).ok();
                self.down.entry(player).or_default().note_sent(&message, receipt);
            }
        }
        if run.one_in(50) {
            let server = &mut run.harness.server;
            let entity = server.spawn();
            let sent = server.send_on(
                entity,
                tickwire_core::Recipients::All,
                Channel::ReliableOrdered,
                &Greeting(Some(entity)),
            );
            sent.map_err(|error| error.to_string())?;
        }
        Ok(())
    }

    fn play_client(&mut self, run: &mut Run, index: usize) -> Verdict {
        let client = &mut run.harness.clients[index];
        let Some(player) = client.player() else { return Ok(()) };
        while let Some(got) = client.poll_message::<Numbered>() {
            self.down.entry(player).or_default().note_arrived(&got.message)?;
        }
        while let Some(got) = client.poll_message::<Greeting>() {
            if got.message.0 != got.entity {
                return Err(format!(
                    "client {index} got a call before the spawn of {:?}",
                    got.entity
                ));
            }
        }
        while run.one_in(3) {
            let (message, channel) = self.compose(run, index);
            let receipt = run.harness.clients[index].send_message(channel, &message).ok();
            self.up.entry(index).or_default().note_sent(&message, receipt);
        }
        Ok(())
    }
}

impl Module for Messages {
    fn declare(&mut self, schema: SchemaBuilder, _: &mut Rng) -> SchemaBuilder {
        schema.message::<Numbered>().message::<Greeting>()
    }

    fn play(&mut self, run: &mut Run) -> Verdict {
        for (index, event) in &run.client_events {
            if let ClientEvent::Reconnected(lost) = event {
                self.up.entry(*index).or_default().note_break(lost);
            }
        }
        // A game that crashes loses what it had received and not read.
        for &index in &run.crashed[self.crashes..] {
            let player = run.harness.clients[index].player();
            player.and_then(|it| self.down.get_mut(&it)).into_iter().for_each(|it| it.owed.clear());
        }
        self.crashes = run.crashed.len();
        self.play_server(run)?;
        run.running().into_iter().try_for_each(|index| self.play_client(run, index))
    }

    fn check(&mut self, run: &mut Run) -> Verdict {
        for (index, player) in run.survivors() {
            for (way, flow) in [("to", self.down.get(&player)), ("from", self.up.get(&index))] {
                if let Some((number, _)) = flow.and_then(|flow| flow.owed.first_key_value()) {
                    return Err(format!(
                        "reliable message {number} {way} client {index} has not arrived"
                    ));
                }
            }
        }
        Ok(())
    }
}
