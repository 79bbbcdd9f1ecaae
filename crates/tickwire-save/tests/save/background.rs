use std::io::{self, ErrorKind};
use std::sync::Mutex;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

use tickwire_core::mirror::{MemoryStore, MirrorEvent, Store, Stored};
use tickwire_save::Background;

use crate::tally::Game;

/// A disk on which each edit waits to be told its outcome.
struct Disk {
    content: MemoryStore,
    outcomes: Mutex<Receiver<io::Result<()>>>,
}

impl Store for Disk {
    fn load(&mut self) -> io::Result<Option<Stored>> {
        self.content.load()
    }

    fn append(&mut self, edit: &[u8]) -> io::Result<()> {
        self.outcomes.get_mut().unwrap().recv().unwrap_or(Ok(()))?;
        self.content.append(edit)
    }

    fn replace(&mut self, checkpoint: &[u8]) -> io::Result<()> {
        self.content.replace(checkpoint)
    }
}

fn start() -> (Game, MemoryStore, Sender<io::Result<()>>) {
    let (content, (outcome, outcomes)) = (MemoryStore::default(), channel());
    let disk = Disk { content: content.clone(), outcomes: outcomes.into() };
    (Game::on(Background::new(disk).unwrap(), 100_000).unwrap(), content, outcome)
}

fn next_events(game: &mut Game) -> Vec<MirrorEvent> {
    let mut ticks = (0..60_000).map(|_| {
        std::thread::sleep(Duration::from_millis(1));
        game.tick(None)
    });
    ticks.find(|events| !events.is_empty()).expect("nothing happened")
}

#[test]
fn ticks_go_on_while_the_disk_is_busy_and_the_edit_is_acknowledged_afterwards() {
    let (mut game, mut content, outcome) = start();
    assert!(game.tick(Some("slow")).is_empty() && (0..100).all(|_| game.tick(None).is_empty()));
    assert_eq!((game.totals().edits, content.load().unwrap().unwrap().edits.len()), (1, 0));
    outcome.send(Ok(())).unwrap();
    assert!(matches!(next_events(&mut game)[..], [MirrorEvent::Accepted(..)]));
    assert_eq!(Game::on(content, 10).unwrap().totals().edits, 1);
}

#[test]
fn a_failed_write_keeps_its_edit_pending_and_refuses_others_until_it_succeeds() {
    let (mut game, content, outcome) = start();
    game.tick(Some("kept"));
    outcome.send(Err(ErrorKind::StorageFull.into())).unwrap();
    assert!(matches!(next_events(&mut game)[..], [MirrorEvent::Failed(_)]));
    assert!(matches!(game.tick(Some("refused"))[..], [_, MirrorEvent::Refused(..)]));
    outcome.send(Ok(())).unwrap();
    assert!(matches!(next_events(&mut game)[..], [MirrorEvent::Accepted(..)]));
    assert_eq!(Game::on(content, 10).unwrap().totals().last_note, "kept");
}

#[test]
fn a_disk_that_stands_still_holds_a_bounded_number_of_edits_and_loses_none() {
    let (mut game, content, outcome) = start();
    let taken = (0..2000).take_while(|_| game.tick(Some("many")).is_empty()).count();
    drop((outcome, game));
    assert_eq!((taken, Game::on(content, 10).unwrap().totals().edits), (1024, 1024));
}
