//! Bad links, outages and pauses.

use std::time::Duration;

use tickwire_core::Time;
use tickwire_core::link::LinkSimulation;

use crate::run::{Module, Run, Verdict};

#[derive(Default)]
pub struct Faults {
    /// By client: when its link changes next.
    changes_at: Vec<Time>,
    /// Whether most links of this run are fair ones.
    is_fair: Option<bool>,
}

fn bad_link(run: &mut Run) -> LinkSimulation {
    let rng = &mut run.rng;
    let latency_ms = rng.f64() * [60.0, 300.0, 300.0, 2000.0][rng.usize(..4)];
    LinkSimulation::OFF
        .with_latency_ms(latency_ms)
        .with_jitter_ms(rng.f64() * [0.0, 50.0, 400.0][rng.usize(..3)])
        .with_loss_percent([0.0, 2.0, 10.0, 25.0, 40.0][rng.usize(..5)])
        .with_burst_packets([1.0, 1.0, 5.0][rng.usize(..3)])
        .with_duplicate_percent([0.0, 5.0, 30.0][rng.usize(..3)])
        .with_rate_kbps([0.0, 0.0, 0.0, 200.0][rng.usize(..4)])
}

/// One on which snapshots rely on each other, and a loss now and then changes the mode.
fn fair_link(run: &mut Run) -> LinkSimulation {
    let rng = &mut run.rng;
    LinkSimulation::OFF
        .with_latency_ms(rng.f64() * 400.0)
        .with_jitter_ms([0.0, 0.0, 100.0][rng.usize(..3)])
        .with_loss_percent([0.0, 1.0, 4.0][rng.usize(..3)])
}

/// In both directions or in one.
fn outage(run: &mut Run) -> LinkSimulation {
    let dead = LinkSimulation::OFF.with_loss_percent(100.0);
    match run.rng.u8(..4) {
        0 => LinkSimulation::asymmetric(dead, bad_link(run)),
        1 => LinkSimulation::asymmetric(bad_link(run), dead),
        _ => dead,
    }
}

/// Mostly short, and sometimes past the time-out.
fn span(run: &mut Run) -> Duration {
    Duration::from_secs_f64(run.rng.f64() * [0.5, 3.0, 3.0, 25.0][run.rng.usize(..4)])
}

impl Module for Faults {
    fn play(&mut self, run: &mut Run) -> Verdict {
        let now = run.harness.now();
        self.changes_at.resize(run.harness.clients.len(), now);
        for (index, changes_at) in self.changes_at.iter_mut().enumerate() {
            let link = if run.is_healing {
                LinkSimulation::OFF
            } else if now < *changes_at {
                continue;
            } else if *self.is_fair.get_or_insert_with(|| run.one_in(3)) && !run.one_in(8) {
                fair_link(run)
            } else if run.one_in(4) {
                outage(run)
            } else {
                bad_link(run)
            };
            run.harness.clients[index]
                .set_link_simulation(link)
                .map_err(|error| error.to_string())?;
            *changes_at = now + span(run);
        }
        for index in run.running() {
            if run.one_in(300) {
                let pause = span(run);
                run.harness.pause(index, pause);
            }
        }
        Ok(())
    }

    fn check(&mut self, run: &mut Run) -> Verdict {
        match run.survivors().into_iter().find(|&(index, _)| run.harness.is_paused(index)) {
            Some((index, _)) => Err(format!("client {index} is still paused")),
            None => Ok(()),
        }
    }
}
