//! One seed's match, and what its modules share.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Duration;

use fastrand::Rng;
use tickwire_core::harness::Harness;
use tickwire_core::link::Budget;
use tickwire_core::replication::{BaselineMode, ReplicationOptions, Resend};
use tickwire_core::schema::{ComponentId, SchemaBuilder};
use tickwire_core::{
    ClientEvent, LedgerDetail, PlayerId, Schema, Server, ServerBuilder, ServerEvent, Tick,
};

/// Long enough for a dead client's time-out and grace period to pass.
const HEALING_LIMIT: Duration = Duration::from_secs(90);

/// Agreement must last this many ticks, so that it is not a moment that passes.
const AGREED_TICKS: u32 = 12;

/// `Err` says what is wrong.
pub type Verdict = Result<(), String>;

/// A part of the game, with the promises that it checks.
pub trait Module {
    /// Adds its components and messages.
    fn declare(&mut self, schema: SchemaBuilder, _rng: &mut Rng) -> SchemaBuilder {
        schema
    }

    /// Sets its options of the server.
    fn configure(&mut self, server: ServerBuilder, _rng: &mut Rng) -> ServerBuilder {
        server
    }

    /// Plays one tick on the server and on the [running](Run::running) clients. It fails the run on
    /// what must never happen. It should stop making changes once the run [is healing](Run::is_healing).
    fn play(&mut self, run: &mut Run) -> Verdict;

    /// Whether all has come right, which it must in the end. Asked on each tick of healing.
    fn check(&mut self, run: &mut Run) -> Verdict;
}

pub struct Run {
    /// Clients are only ever added, so an index names one for good.
    pub harness: Harness,
    pub rng: Rng,
    pub is_healing: bool,
    /// This tick's events. Those of the clients come with the client's index.
    pub server_events: Vec<ServerEvent>,
    pub client_events: Vec<(usize, ClientEvent)>,
    /// Clients that have crashed, and are never called again.
    pub crashed: Vec<usize>,
    /// The components that are sent apart from snapshots.
    pub apart: Vec<ComponentId>,
}

impl Run {
    /// Returns a digest of the traffic, which the same seed must give again.
    pub fn play(seed: u64, mut modules: Vec<Box<dyn Module>>) -> Result<u64, String> {
        let mut rng = Rng::with_seed(seed);
        let schema = modules
            .iter_mut()
            .fold(Schema::builder(), |schema, module| module.declare(schema, &mut rng));
        let schema = schema.build().map_err(|error| error.to_string())?;
        let random = schema.components().iter().filter(|info| info.name().starts_with("Random"));
        let apart = Vec::from_iter(random.filter(|_| rng.u8(..5) == 0).map(|info| info.id()));
        let server = new_server(schema, &apart, &mut rng);
        let server = modules.iter_mut().fold(server, |it, module| module.configure(it, &mut rng));
        let mut run = Self {
            harness: Harness::new(server.build().unwrap(), rng.u64(..)),
            rng,
            is_healing: false,
            server_events: Vec::new(),
            client_events: Vec::new(),
            crashed: Vec::new(),
            apart,
        };
        for _ in 0..run.rng.u32(200..700) {
            run.tick(&mut modules)?;
            run.harness.step();
        }
        run.heal(&mut modules)?;
        run.audit_ledger()
    }

    /// The clients that can be called on this tick.
    pub fn running(&self) -> Vec<usize> {
        (0..self.harness.clients.len()).filter(|&index| !self.harness.is_paused(index)).collect()
    }

    /// The clients that must end up agreeing with the server, with their players.
    pub fn survivors(&self) -> Vec<(usize, PlayerId)> {
        let alive = self.harness.clients.iter().enumerate();
        let alive = alive.filter(|(index, client)| {
            client.disconnect_reason().is_none() && !self.crashed.contains(index)
        });
        alive.filter_map(|(index, client)| Some((index, client.player()?))).collect()
    }

    /// True about once in so many calls, and never while healing.
    pub fn one_in(&mut self, calls: u32) -> bool {
        !self.is_healing && self.rng.u32(..calls) == 0
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> Option<T> {
        self.rng.choice(choices).copied()
    }

    fn tick(&mut self, modules: &mut [Box<dyn Module>]) -> Verdict {
        self.server_events = std::iter::from_fn(|| self.harness.server.poll_event()).collect();
        self.client_events.clear();
        for index in self.running() {
            let events = std::iter::from_fn(|| self.harness.clients[index].poll_event());
            self.client_events.extend(events.map(|event| (index, event)));
        }
        let tick = self.harness.server.tick();
        modules
            .iter_mut()
            .try_for_each(|module| module.play(self))
            .map_err(|cause| format!("on tick {tick}, {cause}"))?;
        Ok(())
    }

    fn heal(&mut self, modules: &mut [Box<dyn Module>]) -> Verdict {
        self.is_healing = true;
        let (deadline, mut agreed_ticks) = (self.harness.now() + HEALING_LIMIT, 0);
        while agreed_ticks < AGREED_TICKS {
            self.tick(modules)?;
            match modules.iter_mut().rev().try_for_each(|module| module.check(self)) {
                Ok(()) => agreed_ticks += 1,
                Err(cause) if self.harness.now() >= deadline => {
                    return Err(format!("{HEALING_LIMIT:?} after the links healed, {cause}"));
                }
                Err(_) => agreed_ticks = 0,
            }
            self.harness.step();
        }
        Ok(())
    }

    fn audit_ledger(&self) -> Result<u64, String> {
        let mut digest = DefaultHasher::new();
        for client in &self.harness.clients {
            client
                .link_stats()
                .map(|link| (link.sent_bytes, link.received_bytes))
                .hash(&mut digest);
        }
        if let Some(ledger) = self.harness.server.ledger() {
            let sent_bits: u64 = ledger.connections().map(|row| row.bits).sum();
            if sent_bits != ledger.total_bits() {
                return Err(format!(
                    "{sent_bits} bits were sent, and the ledger explains {}",
                    ledger.total_bits()
                ));
            }
        }
        Ok(digest.finish())
    }
}

fn new_server(schema: Schema, apart: &[ComponentId], rng: &mut Rng) -> ServerBuilder {
    let options = ReplicationOptions::default().learn_codes(rng.u8(..4) > 0);
    let options = match rng.u8(..4) {
        0 => options.resend(Resend::OnLoss),
        1 => options.resend(Resend::UntilAcknowledged),
        _ => options,
    };
    // A server that chooses would soon give up on links as bad as these.
    let options = match rng.u8(..5) {
        0 => options.baselines(BaselineMode::OneBack),
        1 => options.baselines(BaselineMode::TwoBack),
        _ => options,
    };
    let options = apart.iter().copied().fold(options, ReplicationOptions::send_apart);
    let budgets = [
        Budget::Adaptive,
        Budget::Adaptive,
        Budget::Unlimited,
        Budget::BytesPerSecond(rng.u64(6000..40_000)),
    ];
    Server::builder(schema)
        .tick_rate([5, 10, 20, 30, 60][rng.usize(..5)])
        .ticks_per_snapshot([1, 1, 2, 3][rng.usize(..4)])
        .first_tick(Tick([0, (1 << 16) - 100, (1 << 32) - 100][rng.usize(..3)]))
        .ledger(
            [LedgerDetail::Off, LedgerDetail::Standard, LedgerDetail::WithEntities][rng.usize(..3)],
        )
        .budget(budgets[rng.usize(..4)])
        .replication(options)
        .seed(rng.u64(..))
}
