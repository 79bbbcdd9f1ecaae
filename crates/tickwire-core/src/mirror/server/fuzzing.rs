//! Gives arbitrary bytes to mirroring's parsers, behind the framing that would stop most of them.

use super::MirrorServer;
use crate::harness::Harness;
use crate::link::Channel;
use crate::mirror::stream::PayloadKind;
use crate::mirror::{
    Classes, EditRefusal, MemoryStore, MirrorClient, MirrorOptions, ObjectId, Simulation, Store,
    World,
};
use crate::session::Service;
use crate::{PlayerId, Replicate, Schema, Server};

#[derive(Clone, Default, Replicate)]
struct Thing {
    age: u32,
    #[replicate(step = 0.25)]
    size: f32,
    friend: Option<ObjectId>,
    names: Vec<String>,
}

struct Game;

impl Simulation for Game {
    type Edit = Thing;

    fn classes(classes: Classes) -> Classes {
        classes.class::<Thing>()
    }

    fn step(&mut self, world: &mut World) {
        if let Some(thing) = world.global_mut::<Thing>() {
            thing.age = thing.age.wrapping_add(1);
        }
    }

    fn apply(
        &mut self,
        world: &mut World,
        edit: &Thing,
        _: Option<PlayerId>,
    ) -> Result<(), EditRefusal> {
        world.spawn_in(edit.friend.unwrap_or_default(), edit.clone());
        if edit.age == 1 { Err("too young".into()) } else { Ok(()) }
    }
}

fn open(store: MemoryStore) -> Option<MirrorServer<Game>> {
    let create = |_: &mut Game| {
        let mut world = World::new::<Game>(1)?;
        world.set_global(Thing::default());
        Ok::<_, crate::mirror::MirrorError>(world)
    };
    MirrorServer::open(Game, store, options(), create).ok()
}

fn options() -> MirrorOptions {
    MirrorOptions::default().digest_every(2).max_world_bytes(1 << 20)
}

/// Plays a mirror, and sends it `input` as messages, each after a byte for its route and one for
/// its length. Returns how many repairs the server made.
#[doc(hidden)]
pub fn fuzz_messages(mut input: &[u8]) -> Option<u64> {
    let mut harness =
        Harness::new(Server::builder(Schema::builder().build().ok()?).build().ok()?, 1);
    let player = harness.join();
    let (mut server, mut client) =
        (open(MemoryStore::default())?, MirrorClient::new(Game, options()).ok()?);
    let mut play = |harness: &mut Harness, server: &mut MirrorServer<Game>, is_faulty: bool| {
        client.world_mut().filter(|_| is_faulty).map(|world| world.spawn(Thing::default()));
        for _ in 0..4 {
            server.update(&mut harness.server);
            harness.step();
            client.update(&mut harness.clients[0]);
        }
    };
    play(&mut harness, &mut server, false);
    while let [route, length, rest @ ..] = input {
        let (message, later) = rest.split_at(rest.len().min(usize::from(*length) * 3));
        let service =
            [Service::Edits, Service::Repairs, Service::Hashes][usize::from(route / 4 % 3)];
        let channel = Channel::ReliableOrdered;
        match route % 4 {
            0 => drop(harness.server.send_service(player, service, channel, message, None)),
            1 if !message.is_empty() => {
                server.followers.get_mut(&player)?.queue(PayloadKind::Edit, message.into())
            }
            _ => drop(harness.clients[0].send_service(service, channel, message, None)),
        }
        play(&mut harness, &mut server, *route >= 128);
        input = later;
    }
    Some(server.status().stats.repairs)
}

/// Opens a real save whose checkpoint has `input` laid over its end, and whose one edit is the
/// start of `input`. Returns whether it opened.
#[doc(hidden)]
pub fn fuzz_save(input: &[u8]) -> Option<bool> {
    let mut store = MemoryStore::default();
    open(store.clone())?;
    let mut checkpoint = store.load().ok()??.checkpoint;
    let (&edit_bytes, rest) = input.split_first()?;
    let (edit, changes) = rest.split_at(rest.len().min(usize::from(edit_bytes % 32)));
    checkpoint.iter_mut().rev().zip(changes).for_each(|(byte, change)| *byte ^= change);
    store.replace(&checkpoint).ok()?;
    if !edit.is_empty() {
        store.append(edit).ok()?;
    }
    Some(open(store).is_some())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Bytes with few bits set get further into a parser than even ones do.
    fn noise(rng: &mut fastrand::Rng, count: usize) -> Vec<u8> {
        let (sparse, any) = (rng.bool(), rng.u8(..));
        (0..count).map(|_| rng.u8(..) & if sparse { rng.u8(..) & any } else { 0xff }).collect()
    }

    #[test]
    fn no_message_from_either_end_causes_a_panic() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut repairs = 0;
        for _ in 0..150 {
            let mut input = Vec::new();
            for _ in 0..8 {
                let length = rng.u8(..20);
                input.extend([rng.u8(..), length]);
                input.extend(noise(&mut rng, usize::from(length) * 3));
            }
            repairs += fuzz_messages(&input).unwrap();
        }
        assert!(repairs > 100, "the noise must arrive in the middle of repairs");
    }

    #[test]
    fn no_save_causes_a_panic() {
        let mut rng = fastrand::Rng::with_seed(2);
        let opened = (1..400).filter(|count| fuzz_save(&noise(&mut rng, count % 60 + 1)).unwrap());
        assert!((1..399).contains(&opened.count()));
    }
}
