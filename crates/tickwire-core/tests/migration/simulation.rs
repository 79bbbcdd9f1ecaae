//! Seeded matches in which players die, leave, hang and are cut apart at random.

use crate::party::Party;
use crate::seeds::seeds;

/// Long enough for an election, and for two hosts to find each other.
const SETTLING_SECONDS: u64 = 12;
/// The time-out, and then as long as a seat is held.
const GIVING_UP_SECONDS: u64 = 15 + 30;

fn play(seed: u64) -> usize {
    let mut rng = fastrand::Rng::with_seed(seed);
    let link = format!("rtt={}ms,jitter=20ms,loss={}%", rng.u32(20..250), rng.u8(..8));
    let size = rng.usize(2..9);
    let mut party = Party::new(size, &link, seed);
    for _ in 0..3 {
        let mut paused = Vec::new();
        for _ in 0..rng.usize(1..4) {
            let hosts = party.hosts();
            let target =
                rng.choice(&hosts).copied().filter(|_| rng.bool()).unwrap_or(rng.usize(..size));
            match rng.u8(..8) {
                0 => party.members[target].is_running = false,
                1 if hosts.contains(&target) => party.leave(target),
                2 => paused.extend(
                    std::mem::take(&mut party.members[target].is_running).then_some(target),
                ),
                3 => party.cut(|_, _| rng.u8(..3) == 0),
                4 | 5 => party.split(|member| usize::from(member == target)),
                _ => {
                    let sides = Vec::from_iter((0..size).map(|_| rng.usize(..2)));
                    party.split(|member| sides[member]);
                }
            }
            party.run(rng.u64(..6));
        }
        paused.into_iter().for_each(|member| party.members[member].is_running = true);
        let sides = Vec::from_iter((0..size).map(|_| usize::from(rng.u8(..6) == 0)));
        party.split(|member| sides[member]);
        party.run(SETTLING_SECONDS);
        for side in 0..2 {
            let hosts = Vec::from_iter(party.hosts().into_iter().filter(|&it| sides[it] == side));
            assert!(
                hosts.len() <= 1,
                "seed {seed}: members {hosts:?} reach each other, and all host"
            );
        }
    }
    party.split(|_| 0);
    party.run(SETTLING_SECONDS);
    assert!(party.hosts().len() <= 1, "seed {seed}: members {:?} all host", party.hosts());
    // One whose newer host is dead never goes back to an older one, and must be told so.
    party.run(GIVING_UP_SECONDS);
    let hosts = party.hosts();
    for (at, member) in
        party.members.iter().enumerate().filter(|it| it.1.is_running && !hosts.is_empty())
    {
        let is_in = member.is_playing() && party.server(hosts[0]).is_connected(member.player());
        assert!(
            is_in || member.client.disconnect_reason().is_some(),
            "seed {seed}: member {at} is adrift"
        );
    }
    party.members.iter().map(|member| member.promotions.len()).sum()
}

#[test]
fn players_who_reach_each_other_never_end_with_two_hosts() {
    let promotions: usize = seeds(12).map(play).sum();
    assert!(promotions > 3 || std::env::var("TICKWIRE_SEEDS").is_ok(), "{promotions}");
}
