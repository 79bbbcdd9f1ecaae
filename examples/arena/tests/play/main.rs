//! The arena as its players and its command's users meet it.

use std::io::{BufRead, BufReader};
use std::process::{Command, Output, Stdio};

use arena::bot::Bot;
use arena::host::{self, Host};
use arena::player::{self, Player};
use arena::protocol::Controls;
use arena::scene::Scene;
use arena::trial::Trial;
use tickwire::harness::Harness;

fn arena(arguments: &[&str]) -> Output {
    Command::new(env!("CARGO_BIN_EXE_arena")).args(arguments).output().unwrap()
}

#[test]
fn a_trial_repeats_from_its_seed() {
    let link = "rtt=100ms,jitter=30ms,loss=10%".parse().unwrap();
    let trial = Trial { link, seconds: 4, bots: 4, seed: 1, rewinds: true };
    let report = trial.run().unwrap();
    assert_eq!((report.ticks, report.frames), (240, 960));
    assert_eq!(trial.run().unwrap(), report);
    assert_ne!(Trial { seed: 2, ..trial }.run().unwrap(), report);
}

#[test]
fn inputs_show_at_once_only_with_prediction() {
    let link = "rtt=200ms".parse().unwrap();
    let trial = Trial { link, seconds: 4, bots: 1, seed: 1, rewinds: true };
    let (with, without) = (trial.run().unwrap(), trial.run_without_prediction().unwrap());
    assert!(with.inputs_shown_at_once > 230 && with.inputs_shown_late == 0, "{with:?}");
    // Each of the bot's turns shows a round trip late, which is twelve frames.
    assert!(without.inputs_shown_late >= 24, "{without:?}");
}

#[test]
fn names_and_chat_reach_everyone_without_control_characters_or_their_sender_is_told() {
    let (mut game, mut host) = (Harness::new(host::server().build().unwrap(), 1), Host::default());
    let mut players = ["Åsa\u{7} ééééééééé", "Bolt"].map(Player::new);
    for _ in &players {
        game.add_client(player::client()).unwrap();
    }
    for tick in 0..40 {
        host.tick(&mut game.server).unwrap();
        for (player, client) in players.iter_mut().zip(&mut game.clients) {
            player.frame(client, &Controls::default(), 0.016).unwrap();
        }
        if tick == 20 {
            let lines = ["é".repeat(61), "hi\nthere".into(), "again".into()];
            assert_eq!(
                lines.map(|it| players[0].say(&mut game.clients[0], &it)),
                [false, true, true]
            );
        }
        game.step();
    }
    let line = "Åsa ééééé: hithere";
    let told = Vec::from_iter(players[0].log().skip(1));
    assert_eq!(told, ["That is too long to send", line, "Too soon, so not sent: again"]);
    assert!(players[0].log().next().unwrap().starts_with("That name is too long"));
    assert_eq!(players[1].log().collect::<Vec<_>>(), [line]);
    assert_eq!(Scene::of(&game.clients[0]).targets().next().unwrap().profile.name, "Bolt");
}

#[test]
fn a_beaten_player_watches_the_winner_until_they_are_back() {
    let (mut game, mut host) = (Harness::new(host::server().build().unwrap(), 1), Host::default());
    game.set_link("rtt=100ms,loss=2%".parse().unwrap()).unwrap();
    let mut bots =
        [(1, "Bolt"), (2, "Cog")].map(|(seed, name)| (Bot::new(seed), Player::new(name)));
    for _ in &bots {
        game.add_client(player::client()).unwrap();
    }
    let (mut frames_down, mut frames_watched) = (0, 0);
    for _ in 0..1800 {
        host.tick(&mut game.server).unwrap();
        for ((bot, player), client) in bots.iter_mut().zip(&mut game.clients) {
            player.frame(client, &bot.decide(&Scene::of(client)), 1.0 / 60.0).unwrap();
            let live = Scene::of(client);
            frames_down += u32::from(live.own().is_some_and(|own| own.is_down));
            if let Some((past, _)) = player.kill_cam() {
                assert!(live.own().unwrap().is_down);
                assert_ne!(past.own().unwrap().entity, live.own().unwrap().entity);
                frames_watched += 1;
            }
        }
        game.step();
    }
    assert!(frames_down > 90 && frames_watched * 10 > frames_down * 9, "{frames_watched}");
}

#[test]
fn the_rules_pass_their_own_replay() {
    let file = format!("{}/trial.replay", env!("CARGO_TARGET_TMPDIR"));
    let trial = ["trial", "--link", "rtt=150ms,loss=5%", "--seconds", "10", "--record", &file];
    assert!(arena(&trial).status.success());
    let check = arena(&["check", &file]);
    assert!(check.status.success(), "{check:?}");
}

#[test]
fn bots_join_a_dedicated_server_and_leave_when_it_closes() {
    let mut server = Command::new(env!("CARGO_BIN_EXE_arena"))
        .args(["serve", "--listen", "127.0.0.1:0", "--seconds", "4"])
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let line = BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let bots = arena(&["bots", line.split('\'').nth(1).unwrap(), "--bots", "2"]);
    assert!(server.wait().unwrap().success() && bots.status.success(), "{bots:?}");
    let scores = String::from_utf8(bots.stdout).unwrap();
    assert!(scores.contains("Bolt") && scores.contains("Cog"), "{scores}");
}

#[test]
fn play_goes_on_when_the_host_goes_twice() {
    for (exit, most_seconds, most_lost) in
        [("clean", 1.0, 0.0), ("killed", 5.0, 1.0), ("with-successor", 8.0, 1.0)]
    {
        let trial =
            "trial --link rtt=100ms,loss=2% --seconds 13 --kill-host-at 4,12 --json --host-exit";
        let output = arena(&Vec::from_iter(trial.split(' ').chain([exit])));
        let report: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
        assert_eq!(
            report["players_back"],
            if exit == "with-successor" { 4 } else { 6 },
            "{report}"
        );
        assert!(report["seconds_to_resume"].as_f64().unwrap() <= most_seconds, "{report}");
        assert!(report["seconds_lost"].as_f64().unwrap() <= most_lost, "{report}");
    }
}

#[cfg(unix)]
#[test]
fn a_dedicated_server_restarts_in_mid_match() {
    let file = format!("{}/{}.checkpoint", env!("CARGO_TARGET_TMPDIR"), std::process::id());
    let start = |arguments: &[&str]| {
        let mut child = Command::new(env!("CARGO_BIN_EXE_arena"))
            .args(arguments)
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
        (child, lines.next().unwrap(), lines)
    };
    let (mut old, line, _output) =
        start(&["serve", "--listen", "127.0.0.1:0", "--checkpoint", &file]);
    let join = line.split('\'').nth(1).unwrap();
    let (mut bot, before, mut lines) = start(&["join", join, "--bot"]);
    Command::new("kill").arg(old.id().to_string()).status().unwrap();
    assert!(old.wait().unwrap().success());
    let (mut new, _, _output) =
        start(&["serve", "--listen", join.split('#').next().unwrap(), "--checkpoint", &file]);
    assert_eq!(lines.next().unwrap(), before);
    Command::new("kill").args(["-INT", &new.id().to_string()]).status().unwrap();
    assert!(new.wait().unwrap().success() && bot.wait().unwrap().success());
    assert!(!std::fs::exists(file).unwrap());
}

#[test]
fn a_bad_link_or_a_dead_one_fails_with_its_cause() {
    for (link, cause) in [("rtt=soon", "soon"), ("loss=100%", "100% loss")] {
        let output = arena(&["trial", "--bots", "1", "--link", link]);
        let error = String::from_utf8(output.stderr).unwrap();
        assert!(!output.status.success() && error.contains(cause), "{error}");
    }
}
