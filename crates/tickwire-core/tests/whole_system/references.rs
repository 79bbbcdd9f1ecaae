//! Messages that name entities as they are spawned, changed and despawned.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use fastrand::Rng;
use tickwire_core::replication::Visibility;
use tickwire_core::schema::SchemaBuilder;
use tickwire_core::session::FromServer;
use tickwire_core::{Channel, ClientEvent, Entity, Recipients, Replicate, Tick, Time};

use crate::messages::CHANNELS;
use crate::run::{Module, Run, Verdict};

/// A message that has waited this long for its world may be read without it.
const PATIENCE: Duration = Duration::from_secs(2);

/// The number of the last message about the entity.
#[derive(Replicate, Debug)]
struct Stamp(u32);

#[derive(Replicate, Debug)]
struct Report {
    number: u32,
    subject: Option<Entity>,
    /// Names an entity that nobody may see.
    secret: Option<Entity>,
}

struct Sent {
    subject: Entity,
    at: Time,
    is_on_subject: bool,
}

#[derive(Default)]
struct Reader {
    /// The last tick on which it was loading or cut off. What was sent until then is not checked.
    unsettled: Tick,
    has_had: BTreeSet<Entity>,
    /// Reliable messages that were sent on an entity that it had.
    owed: BTreeSet<u32>,
}

#[derive(Default)]
pub struct References {
    subjects: Vec<Entity>,
    secret: Option<Entity>,
    /// By number.
    sent: Vec<Sent>,
    /// By client.
    readers: BTreeMap<usize, Reader>,
}

impl References {
    fn report(&mut self, run: &mut Run) -> Verdict {
        let channel = run.pick(&CHANNELS).unwrap();
        let (survivors, at) = (run.survivors(), run.harness.now());
        let (server, rng) = (&mut run.harness.server, &mut run.rng);
        let secret = *self.secret.get_or_insert_with(|| server.spawn());
        server.set_visibility(secret, Visibility::OWNER).unwrap();
        if self.subjects.len() < 3 {
            self.subjects.push(server.spawn());
        }
        let subject = self.subjects.swap_remove(rng.usize(..self.subjects.len()));
        let (number, is_on_subject) = (self.sent.len() as u32, rng.bool());
        server.set(subject, &Stamp(number)).unwrap();
        let report =
            Report { number, subject: Some(subject), secret: rng.bool().then_some(secret) };
        let sent = match is_on_subject {
            true => server.send_on(subject, Recipients::All, channel, &report),
            false => server.send_message(Recipients::All, channel, &report),
        };
        sent.map_err(|error| error.to_string())?;
        self.sent.push(Sent { subject, at, is_on_subject });
        match rng.u8(..3) {
            0 => _ = server.despawn(subject),
            _ => self.subjects.push(subject),
        }
        for (index, player) in survivors {
            let has_it = run.harness.clients[index].contains(subject) && server.is_loaded(player);
            if has_it && channel == Channel::ReliableOrdered {
                self.readers.entry(index).or_default().owed.insert(number);
            }
        }
        Ok(())
    }

    fn read(&mut self, run: &mut Run, index: usize) -> Verdict {
        let (now, is_drawn) = (run.harness.now(), index % 2 == 1);
        let (server, client) = (&run.harness.server, &mut run.harness.clients[index]);
        let reader = self.readers.entry(index).or_default();
        let events = || run.client_events.iter().filter(|it| it.0 == index).map(|it| &it.1);
        if !client.is_connected() || events().any(|it| matches!(it, ClientEvent::Reconnected(_))) {
            *reader = Reader { unsettled: server.tick(), ..Reader::default() };
        }
        if !client.is_loaded() || events().any(|it| *it != ClientEvent::WorldArrived) {
            reader.unsettled = server.tick();
        }
        reader.has_had.extend(client.iter::<Stamp>().map(|(entity, _)| entity));
        while let Some(got) =
            if is_drawn { client.poll_drawn_message() } else { client.poll_message() }
        {
            let FromServer {
                message: Report { number, subject: named, secret }, tick, entity, ..
            } = got;
            let Sent { subject, at, is_on_subject } = self.sent[number as usize];
            reader.owed.remove(&number);
            if secret.is_some() || named.is_some_and(|it| it != subject) {
                return Err(format!("read {named:?} and {secret:?} for {subject} and a secret"));
            }
            if entity != is_on_subject.then_some(subject) {
                return Err(format!("got message {number} on {entity:?}"));
            }
            if tick <= reader.unsettled {
                continue;
            }
            let is_patient = now - at < PATIENCE;
            let is_known = reader.has_had.contains(&subject);
            if named.is_none() && is_patient && (is_known || server.contains(subject)) {
                return Err(format!("read the {subject} of message {number} as absent"));
            }
            let stamp = if is_drawn { client.drawn(subject) } else { client.get(subject) };
            let is_early = match stamp {
                Some(Stamp(stamp)) => stamp < number,
                None => server.contains(subject),
            };
            if is_patient && is_early {
                return Err(format!(
                    "read message {number} of tick {tick} with {subject} at {stamp:?}"
                ));
            }
        }
        Ok(())
    }
}

impl Module for References {
    fn declare(&mut self, schema: SchemaBuilder, _: &mut Rng) -> SchemaBuilder {
        schema.component::<Stamp>().message::<Report>()
    }

    fn play(&mut self, run: &mut Run) -> Verdict {
        for index in run.running() {
            self.read(run, index).map_err(|cause| format!("client {index} {cause}"))?;
        }
        if run.one_in(5) { self.report(run) } else { Ok(()) }
    }

    fn check(&mut self, run: &mut Run) -> Verdict {
        for (index, _) in run.survivors() {
            if let Some(number) = self.readers.get(&index).and_then(|reader| reader.owed.first()) {
                return Err(format!(
                    "client {index} had the subject of message {number}, which has not come"
                ));
            }
        }
        Ok(())
    }
}
