use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use tickwire_core::mirror::{
    Classes, EditRefusal, MemoryStore, MirrorError, MirrorEvent, MirrorOptions, MirrorServer,
    Simulation, Store, Stored, World,
};
use tickwire_core::{Client, PlayerId, Replicate, Tick};

use crate::edits::{coins, verdicts};
use crate::rig::{LOSSY, Rig};
use crate::town::{self, COINS, Edit, Town, town};

fn open(store: impl Store) -> Result<MirrorServer<Town>, MirrorError> {
    let options = MirrorOptions::default().checkpoint_every(100);
    MirrorServer::open(Town::default(), store, options, |_| Ok(town(5, 5)))
}

#[test]
fn after_a_crash_the_world_is_as_it_was_on_the_tick_of_its_last_edit() {
    let store = MemoryStore::default();
    let mut rig = Rig::serving(open(store.clone()).unwrap(), LOSSY);
    rig.join();
    for accepted in 1..=6 {
        rig.run(25);
        rig.clients[0].submit(&Edit::Build(1)).unwrap();
        rig.run_until(|rig| rig.stats().edits_accepted == accepted);
    }
    let reopened = open(store).unwrap();
    assert_eq!(reopened.world().tick(), rig.server.world().tick());
    assert_eq!(reopened.world().first_difference(rig.server.world()), None);
}

#[test]
fn an_edit_whose_verdict_died_with_the_server_applies_once() {
    let store = MemoryStore::default();
    let mut rig = Rig::serving(open(store.clone()).unwrap(), "rtt=100ms");
    rig.join();
    rig.clients[0].submit(&Edit::Build(7)).unwrap();
    rig.run_until(|rig| rig.stats().edits_accepted == 1);
    drop(open(store.clone()).unwrap());
    let mut restarted = Rig::serving(open(store).unwrap(), "rtt=100ms");
    restarted.add(rig.clients.remove(0));
    restarted.clients[0].submit(&Edit::Build(1)).unwrap();
    assert_eq!(verdicts(&mut restarted, 0), [None, None]);
    assert_eq!(coins(restarted.server.world()), COINS - 8);
    restarted.assert_equal();
}

#[derive(Clone, Default)]
struct Disk {
    content: MemoryStore,
    is_full: Arc<AtomicBool>,
}

impl Disk {
    fn room(&self) -> io::Result<()> {
        if self.is_full.load(Ordering::Relaxed) {
            Err(io::ErrorKind::StorageFull.into())
        } else {
            Ok(())
        }
    }
}

impl Store for Disk {
    fn load(&mut self) -> io::Result<Option<Stored>> {
        self.content.load()
    }

    fn append(&mut self, edit: &[u8]) -> io::Result<()> {
        self.room().and_then(|()| self.content.append(edit))
    }

    fn replace(&mut self, checkpoint: &[u8]) -> io::Result<()> {
        self.room().and_then(|()| self.content.replace(checkpoint))
    }
}

#[test]
fn a_full_disk_refuses_edits_and_the_game_goes_on() {
    let disk = Disk::default();
    let mut rig = Rig::serving(open(disk.clone()).unwrap(), LOSSY);
    rig.join();
    disk.is_full.store(true, Ordering::Relaxed);
    rig.clients[0].submit(&Edit::Build(5)).unwrap();
    assert_eq!(
        verdicts(&mut rig, 0),
        [Some("the server could not save it (no storage space)".into())]
    );
    assert!(matches!(rig.server.poll_event(), Some(MirrorEvent::Failed(MirrorError::Store(_)))));
    rig.run(150);
    disk.is_full.store(false, Ordering::Relaxed);
    rig.clients[0].submit(&Edit::Build(2)).unwrap();
    assert_eq!(verdicts(&mut rig, 0), [None]);
    assert_eq!(coins(open(disk).unwrap().world()), COINS - 2);
    rig.assert_equal();
}

/// A background store whose edits reach the disk when the test says so.
#[derive(Clone, Default)]
struct SlowDisk {
    content: MemoryStore,
    waiting: Arc<Mutex<Vec<Vec<u8>>>>,
}

impl Store for SlowDisk {
    fn load(&mut self) -> io::Result<Option<Stored>> {
        self.content.load()
    }

    fn append(&mut self, edit: &[u8]) -> io::Result<()> {
        self.waiting.lock().unwrap().push(edit.to_vec());
        Ok(())
    }

    fn replace(&mut self, checkpoint: &[u8]) -> io::Result<()> {
        self.finish_writes().and_then(|()| self.content.replace(checkpoint))
    }

    fn unfinished_writes(&mut self) -> io::Result<usize> {
        Ok(self.waiting.lock().unwrap().len())
    }

    fn finish_writes(&mut self) -> io::Result<()> {
        self.waiting.lock().unwrap().drain(..).try_for_each(|edit| self.content.append(&edit))
    }
}

/// A game whose one client has made an edit that is in the world and not on the disk.
fn with_an_unsaved_edit() -> (Rig, SlowDisk) {
    let (disk, options) = (SlowDisk::default(), MirrorOptions::default());
    let server = MirrorServer::open(Town::default(), disk.clone(), options, |_| {
        Ok::<_, MirrorError>(town(5, 5))
    });
    let mut rig = Rig::serving(server.unwrap(), LOSSY);
    rig.join();
    rig.clients[0].submit(&Edit::Build(7)).unwrap();
    for _ in 0..200 {
        rig.step();
        assert_eq!(rig.clients[0].preview(coins), Some(COINS - 7));
    }
    assert_eq!((coins(rig.replica()), rig.clients[0].pending().count()), (COINS - 7, 1));
    (rig, disk)
}

#[test]
fn the_game_goes_on_while_an_edit_is_written_and_acknowledges_it_only_afterwards() {
    let (mut rig, mut disk) = with_an_unsaved_edit();
    rig.server.submit(&Edit::Build(1)).unwrap();
    rig.step();
    let tick = rig.server.world().tick();
    assert!(rig.server.poll_event().is_none() && rig.server.saved_tick() == Some(Tick(0)));
    disk.finish_writes().unwrap();
    assert_eq!(verdicts(&mut rig, 0), [None]);
    assert!(matches!(rig.server.poll_event(), Some(MirrorEvent::Accepted(_, at)) if at == tick));
    assert_eq!(rig.server.saved_tick(), Some(tick));
    assert_eq!(coins(open(disk.content).unwrap().world()), COINS - 8);
}

#[test]
fn an_edit_that_is_sent_again_still_waits_for_the_disk() {
    let (mut rig, mut disk) = with_an_unsaved_edit();
    let schema = rig.harness.server.schema().clone();
    rig.harness.add_client(Client::builder(schema)).unwrap();
    for _ in 0..200 {
        rig.server.update(&mut rig.harness.server);
        rig.harness.step();
        rig.clients[0].update(&mut rig.harness.clients[1]);
    }
    assert_eq!((rig.stats().join_copies, rig.clients[0].pending().count()), (2, 1));
    assert_eq!(rig.clients[0].preview(coins), Some(COINS - 7));
    disk.finish_writes().unwrap();
    assert_eq!(coins(open(disk.content).unwrap().world()), COINS - 7);
}

#[test]
fn an_edit_that_a_crash_kept_from_the_disk_is_made_again_once() {
    let (mut rig, disk) = with_an_unsaved_edit();
    let mut restarted = Rig::serving(open(disk.content).unwrap(), LOSSY);
    assert_eq!(coins(restarted.server.world()), COINS);
    restarted.add(rig.clients.remove(0));
    assert_eq!(verdicts(&mut restarted, 0), [None]);
    assert_eq!(coins(restarted.server.world()), COINS - 7);
    restarted.assert_equal();
}

/// The town's shop, less `next` and with `staff`.
#[derive(Replicate)]
struct Shop {
    staff: u8,
    sign: u32,
}

/// A later build, which has no rocks or parcels either.
struct Mall;

impl Simulation for Mall {
    type Edit = Edit;

    fn classes(classes: Classes) -> Classes {
        classes.class::<town::Purse>().class::<Shop>()
    }

    fn step(&mut self, _: &mut World) {}

    fn apply(
        &mut self,
        world: &mut World,
        edit: &Edit,
        _: Option<PlayerId>,
    ) -> Result<(), EditRefusal> {
        let &Edit::Paint(id, sign) = edit else { return Err("only painting is left".into()) };
        world.get_mut::<Shop>(id).ok_or("no such shop")?.sign = sign;
        Ok(())
    }
}

fn saved_with(edit: impl Fn(&World) -> Edit) -> MemoryStore {
    let store = MemoryStore::default();
    let mut rig = Rig::serving(open(store.clone()).unwrap(), LOSSY);
    rig.run(110);
    rig.server.submit(&edit(rig.server.world())).unwrap();
    rig.step();
    store
}

fn open_mall(store: MemoryStore) -> Result<MirrorServer<Mall>, MirrorError> {
    MirrorServer::open(Mall, store, MirrorOptions::default(), |_| unreachable!())
}

#[test]
fn a_save_opens_after_fields_and_classes_come_and_go() {
    let mall =
        open_mall(saved_with(|world| Edit::Paint(town::first::<town::Shop>(world), 4))).unwrap();
    let shops: Vec<_> =
        mall.world().iter::<Shop>().map(|(_, shop)| (shop.staff, shop.sign)).collect();
    assert_eq!(shops, [(0, 4), (0, 0), (0, 0), (0, 0), (0, 0)]);
    assert_eq!((coins(mall.world()), mall.world().object_count()), (COINS, 7));
}

#[test]
fn an_acknowledged_edit_that_new_rules_refuse_is_not_dropped_in_silence() {
    let mut store = saved_with(|_| Edit::Build(1));
    let before = store.load().unwrap();
    assert!(matches!(open_mall(store.clone()), Err(MirrorError::Replay { .. })));
    assert_eq!(store.load().unwrap(), before);
}

#[test]
fn a_damaged_checkpoint_never_panics_and_is_left_alone_when_refused() {
    let whole = saved_with(|_| Edit::Build(1)).load().unwrap().unwrap().checkpoint;
    let mut rng = fastrand::Rng::with_seed(3);
    let mut refused = 0;
    for _ in 0..300 {
        let mut bytes = whole.clone();
        bytes[rng.usize(..whole.len())] ^= 1 << rng.u8(..8);
        bytes.truncate(rng.usize(..whole.len() * 3));
        let mut store = MemoryStore::default();
        store.replace(&bytes).unwrap();
        if open(store.clone()).is_err() {
            refused += 1;
            assert_eq!(store.load().unwrap().unwrap().checkpoint, bytes);
        }
    }
    assert!(refused > 100, "only {refused} were refused");
}
