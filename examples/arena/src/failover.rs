//! Plays bots on a virtual clock, one of whom hosts, and counts what the loss of the host costs.

use std::collections::BTreeMap;
use std::time::Duration;

use tickwire::harness::{Machine, Network};
use tickwire::link::LinkSimulation;
use tickwire::migration::{MigrationEvent, Rendezvous};
use tickwire::{Entity, LedgerDetail, PlayerId, Server, Tick};

use crate::bot::{self, Bot};
use crate::peer::Peer;
use crate::player::{self, Player};
use crate::protocol::{Profile, TICK_RATE};
use crate::scene::Scene;
use crate::{Error, host};

/// How long the bots may take to join, or to come back.
const PATIENCE_SECONDS: u64 = 30;

/// How a host goes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Exit {
    /// It passes the match on.
    Clean,
    /// It stops, and tells nobody.
    Killed,
    /// So does its first successor, at the same moment.
    KilledWithSuccessor,
}

/// What to play.
#[derive(Clone, Debug)]
pub struct Failover {
    /// Every two bots have a link like this.
    pub link: LinkSimulation,
    /// Game time, from when every bot has its fighter. Play goes on until the last loss is over.
    pub seconds: u64,
    /// How many bots play, the first host among them.
    pub bots: usize,
    /// Decides what the bots and their links do.
    pub seed: u64,
    /// The seconds at which whoever hosts then goes.
    pub exits_at: Vec<f64>,
    /// How they go.
    pub exit: Exit,
}

/// What the loss of one host cost.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Loss {
    /// Those who were left.
    pub players: usize,
    /// Those of them who play again, with the id, fighter and score that they had.
    pub players_back: usize,
    /// Until the new host had played an input of each of them.
    pub seconds_to_resume: f64,
    /// What the old host had played, and the new one had not been told.
    pub seconds_lost: f64,
}

/// What a [`Failover`] measured.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Report {
    /// In order.
    pub losses: Vec<Loss>,
    /// What the first host sent for migration, to all players together.
    pub successor_bytes_per_second: u64,
    /// What it sent as snapshots, to all players together.
    pub snapshot_bytes_per_second: u64,
}

/// Each player's fighter and score.
type Standings = BTreeMap<PlayerId, (Entity, u32)>;

fn standings(server: &Server) -> Standings {
    let fighters = server.iter::<Profile>();
    fighters.filter_map(|(it, profile)| Some((server.owner(it)?, (it, profile.score)))).collect()
}

struct Member {
    peer: Peer,
    bot: Bot,
    player: Player,
    /// One who was killed is kept, since a dropped transport says goodbye.
    is_running: bool,
    is_in_match: bool,
}

#[derive(Default)]
struct Run {
    members: Vec<Member>,
    frames: u64,
    /// By the tick that its host was to play next.
    history: BTreeMap<Tick, Standings>,
    /// The tick and standings that the last new host went on from, and what the old one had then.
    promotion: Option<(Tick, Standings, Standings)>,
}

impl Failover {
    /// Plays it. The same trial always gives the same report.
    pub fn run(&self) -> Result<Report, Error> {
        let mut exits_at = self.exits_at.clone();
        exits_at.sort_by(f64::total_cmp);
        if let Some(at) = exits_at.iter().find(|at| !(0.0..self.seconds as f64).contains(at)) {
            return Err(
                format!("the host cannot go at {at} s of a {} s trial", self.seconds).into()
            );
        }
        let (mut run, mut report) = (self.start()?, Report::default());
        let start = run.seconds();
        for at in exits_at {
            run.play_until(start + at)?;
            if let Some(ledger) =
                run.server().and_then(Server::ledger).filter(|_| report.losses.is_empty())
            {
                let per_second = |bits| (bits as f64 / 8.0 / run.seconds()) as u64;
                let row = ledger.overhead().find(|row| row.name == "successors");
                report.successor_bytes_per_second = per_second(row.map_or(0, |row| row.bits));
                report.snapshot_bytes_per_second = per_second(ledger.snapshot_bits());
            }
            report.losses.push(run.lose_host(self.exit)?);
        }
        run.play_until(start + self.seconds as f64).map(|()| report)
    }

    fn start(&self) -> Result<Run, Error> {
        let (network, mut run) = (Network::new(self.link.clone(), self.seed)?, Run::default());
        let (mut seeds, mut machine) = (fastrand::Rng::with_seed(self.seed), network.add_machine());
        let mut server = host::server().ledger(LedgerDetail::Standard).build()?;
        let (transport, join) = machine.listen().map_err(|error| error.to_string())?;
        server.listen(transport);
        let host = Peer::new(server.connect_local(player::client())?, Some(server), machine);
        let guest = |mut machine: Machine| -> Result<Peer, Error> {
            let transport = machine.connect(&join).map_err(|error| error.to_string())?;
            Ok(Peer::new(player::client().connect(transport)?, None, machine))
        };
        let guests = (1..self.bots).map(|_| guest(network.add_machine()));
        for (number, peer) in [Ok(host)].into_iter().chain(guests).enumerate() {
            let (bot, player) = (Bot::new(seeds.u64(..)), Player::new(&bot::name(number)));
            run.members.push(Member {
                peer: peer?,
                bot,
                player,
                is_running: true,
                is_in_match: true,
            });
        }
        let has_joined = |run: &Run| run.peers().all(|it| it.client.owned().next().is_some());
        match run.play_while(|run| !has_joined(run))? {
            true => Ok(run),
            false => Err(format!("the bots could not join over {}", self.link).into()),
        }
    }
}

impl Run {
    fn seconds(&self) -> f64 {
        self.frames as f64 / f64::from(TICK_RATE)
    }

    fn peers(&self) -> impl Iterator<Item = &Peer> {
        self.members.iter().filter(|it| it.is_in_match).map(|it| &it.peer)
    }

    fn server(&self) -> Option<&Server> {
        self.peers().find_map(Peer::server)
    }

    fn frame(&mut self) -> Result<(), Error> {
        self.frames += 1;
        let now = Duration::from_secs_f64(self.seconds()).into();
        for Member { peer, bot, player, .. } in self.members.iter_mut().filter(|it| it.is_running) {
            peer.receive(now)?;
            let controls = bot.decide(&Scene::of(&peer.client));
            player.frame(&mut peer.client, &controls, (TICK_RATE as f32).recip())?;
            let is_promoted =
                peer.send(now).iter().any(|it| matches!(it, MigrationEvent::Promoted(_)));
            let Some(server) = peer.server() else { continue };
            let old = self.history.range(..=server.tick()).next_back().map(|it| it.1.clone());
            if is_promoted {
                self.promotion = Some((server.tick(), standings(server), old.unwrap_or_default()));
                self.history.clear();
            }
            self.history.insert(server.tick(), standings(server));
        }
        Ok(())
    }

    fn play_until(&mut self, seconds: f64) -> Result<(), Error> {
        while self.seconds() < seconds {
            self.frame()?;
        }
        Ok(())
    }

    /// `false` if patience ran out first.
    fn play_while(&mut self, is_waiting: impl Fn(&Self) -> bool) -> Result<bool, Error> {
        let end = self.frames + PATIENCE_SECONDS * u64::from(TICK_RATE);
        while is_waiting(self) && self.frames < end {
            self.frame()?;
        }
        Ok(!is_waiting(self))
    }

    fn lose_host(&mut self, exit: Exit) -> Result<Loss, Error> {
        let host = self.members.iter().position(|it| it.is_in_match && it.peer.server().is_some());
        let host = &mut self.members[host.ok_or("nobody hosts")?];
        let last_tick = host.peer.server().map(Server::tick).unwrap_or_default();
        let successor = host.peer.migration.successors().first().copied();
        (host.is_in_match, host.is_running) = (false, exit == Exit::Clean);
        if exit == Exit::Clean {
            host.peer.leave();
        }
        let goes_too = |it: &&mut Member| {
            exit == Exit::KilledWithSuccessor && it.peer.client.player() == successor
        };
        for member in self.members.iter_mut().filter(goes_too) {
            (member.is_in_match, member.is_running) = (false, false);
        }
        let (start, players) = (self.seconds(), self.peers().count());
        self.promotion = None;
        self.play_while(|run| run.promotion.is_none() || run.players_back() < players)?;
        let Some((first_tick, ..)) = self.promotion else {
            let needs =
                "that takes a successor who has a checkpoint, and two players or a clean exit";
            return Err(format!("nobody took over among the {players} left: {needs}").into());
        };
        Ok(Loss {
            players,
            players_back: self.players_back(),
            seconds_to_resume: self.seconds() - start,
            seconds_lost: last_tick.0.saturating_sub(first_tick.0) as f64 / f64::from(TICK_RATE),
        })
    }

    fn players_back(&self) -> usize {
        let (Some(server), Some((_, restored, old))) = (self.server(), &self.promotion) else {
            return 0;
        };
        let is_back = |Peer { client, .. }: &Peer| {
            let player = client.player()?;
            let (&(fighter, score), inputs) = (old.get(&player)?, server.input_stats(player)?);
            let is_kept = restored.get(&player) == Some(&(fighter, score));
            let is_shown = client.owner(fighter) == Some(player)
                && client.get::<Profile>(fighter)?.score >= score;
            Some(is_kept && is_shown && client.has_world() && inputs.played > inputs.starved)
        };
        self.peers().filter(|peer| is_back(peer) == Some(true)).count()
    }
}
