//! A running session, and its frame.

mod drawing;
mod instance;
mod serving;

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::time::Instant;

use godot::classes::Engine;
use godot::prelude::*;
use tickwire_engine::{
    Access, Channel, Destination, Entity, Error, Event, Info, Mode, Options, PlayerId, Recipients,
    Role, Session, TypeSpec, Types, World, lend_step, with_step,
};

use self::instance::Instance;
use crate::kinds::{Kind, read_kinds};
use crate::named;
use crate::nodes::{TickwireSession, TickwireSynchronizer, player_id};
use crate::record::{Precision, Record};
use crate::rpc::Rpcs;

pub(crate) const TICK_FUNCTION: &str = "_network_tick";

/// A mistake is printed once, and a peer can cause only so many.
const MAX_ERRORS: usize = 256;

thread_local! {
    static GAMES: RefCell<Vec<Rc<Game>>> = const { RefCell::new(Vec::new()) };
}

pub(crate) struct Game {
    node: Gd<TickwireSession>,
    pub(crate) root: Gd<Node>,
    pub(crate) is_server: bool,
    /// As of the last frame, since a step cannot ask.
    pub(crate) info: RefCell<Info>,
    pub(crate) rpcs: Rpcs,
    /// `None` once closed. It is borrowed while it steps.
    session: RefCell<Option<Session>>,
    is_closing: Cell<bool>,
    kinds: Vec<Rc<Kind>>,
    input: Record,
    messages: Vec<Record>,
    /// The components that say where a node was placed in its scene, and that it is on the floor.
    placed: Record,
    floor: Record,
    instances: RefCell<BTreeMap<Entity, Rc<Instance>>>,
    /// On a server, those that have come into the tree, or moved in it, and have yet to be looked at.
    entered: RefCell<Vec<Gd<TickwireSynchronizer>>>,
    /// On a client, what the tick function has spawned in this tick.
    spawned: RefCell<Vec<Rc<Instance>>>,
    errors: RefCell<BTreeSet<String>>,
    started: Instant,
    seconds: Cell<f64>,
}

impl Game {
    pub(crate) fn start(
        node: &Gd<TickwireSession>,
        mode: Mode<'_>,
        options: &Options,
    ) -> Result<(), String> {
        let root =
            node.get_parent().filter(|_| node.is_inside_tree()).ok_or("it must be in the tree")?;
        let mut types = Vec::new();
        let (input, messages) = read_records(&node.bind(), &mut types)?;
        let mut own = |name, sample: VarDictionary| {
            Record::add(
                &mut types,
                (name, Role::Component(Access::Everyone)),
                &sample,
                Precision::of_step(0.0),
            )
        };
        let (placed, floor) = (
            own("GodotPlaced", vdict! { "path" => "" })?,
            own("GodotFloor", vdict! { "is_on" => false })?,
        );
        let (rpcs, kinds) = (Rpcs::add(&mut types)?, read_kinds(&root, &mut types)?);
        let session = Types::new(types).and_then(|types| Session::open(types, mode, options));
        let mut session = session.map_err(|error| error.to_string())?;
        let is_server = session.server().is_some();
        let game = Self {
            node: node.clone(),
            is_server,
            info: session.info().into(),
            session: Some(session).into(),
            is_closing: false.into(),
            entered: if is_server { crate::find_all(&root) } else { Vec::new() }.into(),
            root,
            rpcs,
            kinds,
            input,
            messages,
            placed,
            floor,
            instances: RefCell::default(),
            spawned: RefCell::default(),
            errors: RefCell::default(),
            started: Instant::now(),
            seconds: 0.0.into(),
        };
        GAMES.with_borrow_mut(|games| games.push(Rc::new(game)));
        Ok(())
    }

    pub(crate) fn of_session(node: &Gd<TickwireSession>) -> Option<Rc<Self>> {
        GAMES.with_borrow(|games| games.iter().find(|game| game.node == *node).cloned())
    }

    /// The game whose root is the nearest at or above a node.
    pub(crate) fn of(node: &Gd<Node>) -> Option<Rc<Self>> {
        let mut line = std::iter::successors(Some(node.clone()), |node| node.get_parent());
        line.find_map(|node| {
            GAMES.with_borrow(|games| games.iter().find(|game| game.root == node).cloned())
        })
    }

    /// Does what a script asked of a node, or prints why not.
    pub(crate) fn attempt<R>(
        node: &Gd<Node>,
        work: impl FnOnce(&Rc<Self>) -> Result<R, String>,
    ) -> Option<R> {
        let Some(game) = Self::of(node) else {
            let cause = "no TickwireSession is running here; call `host` or `join` first";
            godot_error!("{}: {cause}", named(node));
            return None;
        };
        work(&game).map_err(|cause| game.report(&named(node), &cause)).ok()
    }

    pub(crate) fn report(&self, node: &str, cause: &str) {
        let (error, count) = (format!("{node}: {cause}"), self.errors.borrow().len());
        if count < MAX_ERRORS && self.errors.borrow_mut().insert(error.clone()) {
            godot_error!("{error}");
        }
    }

    fn report_own(&self, result: Result<(), String>) {
        if let Err(cause) = result {
            let name = if self.node.is_instance_valid() {
                named(&self.node.clone().upcast())
            } else {
                "TickwireSession".into()
            };
            self.report(&name, &cause);
        }
    }

    pub(crate) fn session<R>(
        &self,
        work: impl FnOnce(&mut Session) -> Result<R, Error>,
    ) -> Result<R, String> {
        let mut session = self
            .session
            .try_borrow_mut()
            .map_err(|_| format!("this cannot be done in `{TICK_FUNCTION}`"))?;
        work(session.as_mut().ok_or("the session is over")?).map_err(|error| error.to_string())
    }

    pub(crate) fn is_stepping(&self) -> bool {
        self.session.try_borrow().is_err()
    }

    /// The step's world, if this game is in one.
    pub(crate) fn world<R>(
        &self,
        work: impl FnOnce(&mut World<'_, '_>) -> Result<R, Error>,
    ) -> Result<R, String> {
        match self.is_stepping() {
            true => {
                with_step(work).ok_or("the session is busy")?.map_err(|error| error.to_string())
            }
            false => self.session(|session| work(&mut session.world())),
        }
    }

    /// Inside a step, it takes effect when the frame's ticks have run.
    pub(crate) fn close(&self) {
        self.is_closing.set(true);
        let Some(session) = self.session.try_borrow_mut().ok().and_then(|mut it| it.take()) else {
            return;
        };
        GAMES.with_borrow_mut(|games| games.retain(|game| !std::ptr::eq(&**game, self)));
        self.report_own(session.close().map_err(|error| error.to_string()));
        self.instances.take().values().for_each(|instance| instance.release());
    }

    /// One physics frame.
    pub(crate) fn update(&self) {
        let input = self.take_input().unwrap_or_else(|cause| {
            self.report_own(Err(cause));
            Vec::new()
        });
        let step = |world: &mut World<'_, '_>| {
            let delta = world.delta_seconds();
            lend_step(world, || {
                if self.is_server { self.serve_tick(delta) } else { self.predict_tick(delta) }
            });
        };
        let updated = self.session(|session| {
            let updated = session.update(self.advance_clock(), &input, step);
            self.info.replace(session.info());
            updated
        });
        self.report_own(updated);
        if self.is_closing.get() {
            return self.close();
        }
        self.follow_spawns();
        // An RPC finds the node that it is for, even on the tick of its spawn or despawn.
        let gone = if self.is_server { Vec::new() } else { self.draw() };
        while let Ok(Some((event, bytes))) =
            self.session(|it| Ok(it.poll().map(|event| (event, it.message_bytes().to_vec()))))
        {
            self.report_own(self.handle(event, &bytes));
        }
        gone.into_iter().for_each(|entity| self.forget(entity));
    }

    /// Physics frames come in bursts, so the clock steps as they do, unless frames have been dropped.
    fn advance_clock(&self) -> f64 {
        let interval = f64::from(Engine::singleton().get_physics_ticks_per_second()).recip();
        let earliest = self.started.elapsed().as_secs_f64() - 4.0 * interval;
        self.seconds.set(earliest.max(self.seconds.get() + interval));
        self.seconds.get()
    }

    fn take_input(&self) -> Result<Vec<u8>, String> {
        let (mut input, presses) =
            (self.node.bind().input.clone(), self.node.bind().presses.clone());
        let bytes = self.input.encode(&input)?;
        let neutral = self.input.decode(&vec![0; bytes.len()]).unwrap_or_default();
        presses.as_slice().iter().for_each(|key| input.set(key, &neutral.get_or_nil(key)));
        Ok(bytes)
    }

    fn handle(&self, event: Event, bytes: &[u8]) -> Result<(), String> {
        let emit =
            |signal, arguments: &[Variant]| _ = self.node.clone().emit_signal(signal, arguments);
        match event {
            Event::JoinRequested(request, credentials) => {
                emit("join_requested", vslice![request as i64, credentials])
            }
            Event::PlayerJoined(player) => emit("player_joined", vslice![player.0 as i64]),
            Event::PlayerLeft(player, why) => emit("player_left", vslice![player.0 as i64, why]),
            Event::Connected(_) => emit("connected", &[]),
            Event::Interrupted(why) => emit("interrupted", vslice![why]),
            Event::Disconnected(why) => {
                self.close();
                emit("disconnected", vslice![why]);
            }
            Event::Message { message, from, request, .. } => {
                match self.messages.iter().find(|it| it.index == message) {
                    Some(record) => {
                        let values = record
                            .decode(bytes)
                            .ok_or_else(|| format!("a `{}` could not be read", record.name))?;
                        emit(
                            "message_received",
                            vslice![record.name.as_str(), values, player_id(from)],
                        );
                    }
                    None => self.take_rpc(message, bytes, (from, request))?,
                }
            }
            Event::Reply(call, outcome) => self.rpcs.finish(call, outcome.map(|_| bytes))?,
            Event::SpawnMatched { .. } => {}
            Event::Warning(warning) => return Err(warning),
        }
        Ok(())
    }

    pub(crate) fn send_message(
        &self,
        name: &str,
        values: &AnyDictionary,
        to: Option<PlayerId>,
    ) -> Result<(), String> {
        let record = self
            .messages
            .iter()
            .find(|it| it.name == name)
            .ok_or_else(|| format!("`{name}` is not in `messages`"))?;
        let to = match self.is_server {
            true => Destination::Players(to.map_or(Recipients::All, Recipients::One)),
            false => Destination::Server,
        };
        let bytes = record.encode(values)?;
        self.world(|world| world.send((to, None, Channel::ReliableOrdered), record.index, &bytes))
    }
}

fn read_records(
    session: &TickwireSession,
    types: &mut Vec<TypeSpec>,
) -> Result<(Record, Vec<Record>), String> {
    session.check_presses()?;
    let precision = Precision::of_step(session.input_step);
    let input = Record::add(
        types,
        (&session.input_name.to_string(), Role::Input),
        &session.input,
        precision,
    )?;
    for field in &mut types[input.index].fields {
        field.is_press =
            field.name.split('.').next().is_some_and(|key| session.presses.contains(key));
    }
    let messages = session.messages.iter_shared().map(|(name, sample)| {
        let sample =
            sample.try_to().map_err(|_| format!("message `{name}` must be a dictionary"))?;
        Record::add(types, (&name.to_string(), Role::Message), &sample, precision)
    });
    Ok((input, messages.collect::<Result<_, String>>()?))
}
