use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use tempfile::tempdir;
use tickwire_core::mirror::MirrorEvent;
use tickwire_save::{Background, SaveFile};

use crate::tally::Game;

const SAVE_VARIABLE: &str = "TICKWIRE_TEST_SAVE";

/// The child process of the tests below: it edits until it is killed or its disk is full.
#[test]
#[ignore = "the other tests run it"]
fn server() {
    let Some(path) = std::env::var_os(SAVE_VARIABLE) else { return };
    let checkpoint_ticks = std::env::var("CHECKPOINT_TICKS").unwrap().parse().unwrap();
    let mut game = Game::open(path.as_ref(), checkpoint_ticks).unwrap();
    println!();
    loop {
        match game.edit(&"long ".repeat(8000)) {
            Ok(()) => println!("acknowledged {}", game.totals().edits),
            Err(error) => return println!("failed {error}"),
        }
    }
}

/// As [`server`], with an edit on every tick and its writes in the background.
#[test]
#[ignore = "the other tests run it"]
fn hurried_server() {
    let Some(path) = std::env::var_os(SAVE_VARIABLE) else { return };
    let mut game = Game::on(Background::new(SaveFile::new(path)).unwrap(), 50).unwrap();
    let mut count = game.totals().edits;
    println!();
    loop {
        for event in game.tick(Some("quick")) {
            count += u64::from(matches!(event, MirrorEvent::Accepted(..)));
            println!("acknowledged {count}");
        }
    }
}

fn start(
    path: &Path,
    test: &str,
    shell_setup: &str,
) -> (Child, impl Iterator<Item = String> + use<>) {
    let mut child = Command::new("sh")
        .args(["-c", &format!("{shell_setup}; exec \"$0\" --ignored --nocapture crashes::{test}")])
        .arg(std::env::current_exe().unwrap())
        .env(SAVE_VARIABLE, path)
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let lines = BufReader::new(child.stdout.take().unwrap()).lines().map_while(Result::ok);
    (child, lines)
}

fn acknowledged(line: &str) -> Option<u64> {
    line.strip_prefix("acknowledged ")?.parse().ok()
}

#[test]
fn a_killed_server_reopens_with_every_acknowledged_edit_and_its_simulation() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("town.save");
    let mut unbroken = Game::open(&folder.path().join("unbroken.save"), 12).unwrap();
    for edits in [1, 4, 7] {
        let (mut child, lines) = start(&path, "server", "export CHECKPOINT_TICKS=12");
        let mut counts = lines.filter_map(|line| acknowledged(&line));
        let seen = counts.nth(edits).unwrap();
        child.kill().unwrap();
        child.wait().unwrap();
        let last = counts.last().unwrap_or(seen);
        let reopened = Game::open(&path, 12).unwrap();
        assert!(reopened.totals().edits >= last);
        while unbroken.totals().edits < reopened.totals().edits {
            unbroken.edit(&reopened.totals().last_note).unwrap();
        }
        assert_eq!(reopened.mirror.world().first_difference(unbroken.mirror.world()), None);
    }
}

#[test]
fn a_server_killed_while_it_writes_in_the_background_keeps_every_acknowledged_edit() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("town.save");
    for edits in [1, 30, 200] {
        let (mut child, lines) = start(&path, "hurried_server", "true");
        let mut counts = lines.filter_map(|line| acknowledged(&line));
        let seen = counts.nth(edits).unwrap();
        child.kill().unwrap();
        child.wait().unwrap();
        assert!(Game::open(&path, 12).unwrap().totals().edits >= counts.last().unwrap_or(seen));
    }
}

#[test]
fn a_disk_that_fills_up_gives_an_error_and_keeps_what_was_acknowledged() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("town.save");
    let (mut child, lines) =
        start(&path, "server", "export CHECKPOINT_TICKS=99999; trap '' XFSZ; ulimit -f 5000");
    let lines: Vec<String> = lines.collect();
    assert!(child.wait().unwrap().success());
    let failure = lines.iter().find(|line| line.starts_with("failed")).unwrap();
    assert!(failure.contains("town.save: the save cannot be written"), "{failure}");
    let last = lines.iter().filter_map(|line| acknowledged(line)).max().unwrap();
    assert_eq!(Game::open(&path, 12).unwrap().totals().edits, last);
}
