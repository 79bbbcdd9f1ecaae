//! Matches over recorded links. They are not in the repository: `.ci/checks/link-traces` runs this.

use std::path::Path;
use std::time::Duration;

use tickwire_core::Time;
use tickwire_core::link::{Direction, LinkSimulation, SimulatedLink};

use crate::game::*;
use crate::world::{play, populate, staleness};

const TICK: Duration = Duration::from_millis(20);
const TICKS_PER_SECOND: usize = 50;
const GOOD_RTT: Duration = Duration::from_millis(200);

/// For each tick, whether a ping sent then on an otherwise empty link takes 200 ms or more.
fn slow_ticks(link: &LinkSimulation, ticks: usize) -> Vec<bool> {
    let (mut probe, mut is_slow) = (SimulatedLink::new(0), vec![false; ticks]);
    probe.set(link.clone()).unwrap();
    let sent_at = |tick: usize| Time::ZERO + TICK * tick as u32;
    let mut next_tick = 0;
    while let Some(now) =
        probe.next_due().into_iter().chain((next_tick < ticks).then(|| sent_at(next_tick))).min()
    {
        if next_tick < ticks && now == sent_at(next_tick) {
            probe.push(Direction::Outbound, now, &next_tick.to_le_bytes());
            next_tick += 1;
        }
        while let Some(ping) = probe.pop(Direction::Outbound, now).map(<[u8]>::to_vec) {
            probe.push(Direction::Inbound, now, &ping);
        }
        while let Some(pong) = probe.pop(Direction::Inbound, now) {
            let tick = usize::from_le_bytes(pong.try_into().unwrap());
            is_slow[tick] = now - sent_at(tick) >= GOOD_RTT;
        }
    }
    is_slow
}

fn play_trace(path: &Path) {
    let link = LinkSimulation::parse_with(&format!("trace={}", path.display()), |name| {
        std::fs::read(name)
    })
    .unwrap();
    let is_slow = slow_ticks(&link, 365 * TICKS_PER_SECOND);
    let (mut harness, _) = joined("off");
    let entities = populate(&mut harness, 30);
    play(&mut harness, &entities, 10);
    harness.set_link(link).unwrap();

    let (mut good_ticks, mut worst_ticks, mut worst_ever_ticks) = (0, 0, 0);
    for is_slow in is_slow {
        play(&mut harness, &entities, 1);
        good_ticks = if is_slow { 0 } else { good_ticks + 1 };
        let ticks = staleness(&harness, &entities) as u32;
        worst_ever_ticks = worst_ever_ticks.max(ticks);
        worst_ticks = worst_ticks.max(if good_ticks >= TICKS_PER_SECOND { ticks } else { 0 });
    }
    let (worst, worst_ever) = (TICK * worst_ticks, TICK * worst_ever_ticks);
    let name = path.file_name().unwrap().display();
    println!(
        "{name}: the world was up to {worst_ever:?} old, and at most {worst:?} once the link had been good for 1s"
    );
    assert_eq!(server_events(&mut harness.server), [], "{name}");
    assert!(worst <= GOOD_RTT + TICK * 2, "{name}");
}

#[test]
#[ignore = "needs a folder of traces in TICKWIRE_TRACES"]
fn a_session_holds_on_every_trace_and_is_current_within_a_second_of_a_stall() {
    let folder =
        std::env::var("TICKWIRE_TRACES").expect("TICKWIRE_TRACES names a folder of traces");
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let mut traces: Vec<_> = paths
        .filter(|path| path.extension().is_some_and(|it| it == "csv" || it == "down"))
        .collect();
    traces.sort();
    assert!(!traces.is_empty());
    traces.iter().for_each(|path| play_trace(path));
}
