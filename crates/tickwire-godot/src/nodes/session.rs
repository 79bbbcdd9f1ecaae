//! `TickwireSession`.

use std::rc::Rc;

use godot::classes::Engine;
use godot::classes::node::ProcessMode;
use godot::global::Error as GodotError;
use godot::prelude::*;
use tickwire_engine::{ClientStatus, Error, Info, Mode, Options, PlayerId, Session, Tick, World};

use super::{player, player_id, warnings};
use crate::game::Game;
use crate::named;

/// It sends what the game's other nodes did in the same physics frame.
const PHYSICS_PRIORITY: i32 = 1000;

/// One end of a match: a server, a client, a host or a replay.
///
/// It serves the spawners and synchronizers that are under its parent. A tick is a physics frame. A call that fails prints an error that names the cause.
#[derive(GodotClass)]
#[class(tool, init, base = Node)]
pub(crate) struct TickwireSession {
    /// What the player is doing, such as `{"move": Vector2(), "jump": false}`. The keys and types that it has when the session starts are fixed. Set its values on each frame.
    #[export]
    pub(crate) input: VarDictionary,
    /// The keys of `input` that happen once, as a jump does. They are neither lost nor repeated, and the session clears them.
    #[export]
    pub(crate) presses: PackedStringArray,
    /// The precision of the floats in `input` and `messages`.
    #[export(range = (0.0, 1.0, 0.0001))]
    #[init(val = 0.001)]
    pub(crate) input_step: f64,
    /// The server sends players each other's inputs, so that they can predict each other.
    #[export]
    relay_inputs: bool,
    /// A relay string, to host from behind a home router.
    #[export]
    relay: GString,
    /// Where to serve the inspector's panel, such as `127.0.0.1:7700`.
    #[export]
    inspect: GString,
    /// The file to record a replay into.
    #[export]
    record: GString,
    /// How seldom the world is sent.
    #[export_group(name = "Server")]
    #[export(range = (1.0, 60.0))]
    #[init(val = 1)]
    ticks_per_snapshot: u32,
    /// The server's seats, or 0 for the default.
    #[export]
    max_players: u32,
    /// The file of the server's identity, which keeps its join string the same.
    #[export]
    identity: GString,
    /// If a server has one, its clients must have the same.
    #[export]
    build_id: GString,
    /// Each join emits `join_requested`, and waits for `admit`.
    #[export]
    authenticate: bool,
    /// The name that a server in another language knows the input by.
    #[export_group(name = "Other languages")]
    #[export]
    #[init(val = "Input".into())]
    pub(crate) input_name: GString,
    /// That server's messages, each as a name and a sample, such as `{"Chat": {"text": ""}}`. A text takes up to 256 bytes.
    #[export]
    pub(crate) messages: VarDictionary,
    base: Base<Node>,
}

#[godot_api]
impl INode for TickwireSession {
    fn ready(&mut self) {
        super::keep_warnings_fresh(&self.base());
        if !Engine::singleton().is_editor_hint() {
            self.base_mut().set_physics_process_priority(PHYSICS_PRIORITY);
            self.base_mut().set_process_mode(ProcessMode::ALWAYS);
        }
    }

    #[func(gd_self)]
    fn physics_process(this: Gd<Self>, _delta: f64) {
        Game::of_session(&this).inspect(|game| game.update());
    }

    #[func(gd_self)]
    fn exit_tree(this: Gd<Self>) {
        Self::leave(this);
    }

    fn get_configuration_warnings(&self) -> PackedStringArray {
        let is_root = self.base().get_owner().is_none() && Engine::singleton().is_editor_hint();
        warnings([
            self.check_presses().err(),
            is_root.then(|| "Put it under the root of the game's scene.".into()),
        ])
    }
}

#[godot_api]
impl TickwireSession {
    /// On a server that authenticates, someone waits for `admit`.
    #[signal]
    fn join_requested(request: i64, credentials: GString);

    /// On a server. A host's own player joins too.
    #[signal]
    fn player_joined(player: i64);

    /// On a server. The player's nodes stay.
    #[signal]
    fn player_left(player: i64, reason: GString);

    /// This end's player has joined, or is back after an interruption.
    #[signal]
    fn connected();

    /// The connection broke, and the client is reconnecting.
    #[signal]
    fn interrupted(reason: GString);

    /// The session is over, or could not start. It can be started again.
    #[signal]
    fn disconnected(reason: GString);

    /// One of `messages` has come from a player, or with 0 from the server.
    #[signal]
    fn message_received(message: GString, values: VarDictionary, player: i64);

    /// Starts a server with a player of its own, at an address such as `0.0.0.0:7777`.
    #[func(gd_self)]
    fn host(this: Gd<Self>, address: GString) -> GodotError {
        Self::start(this, Mode::Host, |options| options.listen = text(&address))
    }

    /// Starts a server with no player.
    #[func(gd_self)]
    fn serve(this: Gd<Self>, address: GString) -> GodotError {
        Self::start(this, Mode::Serve, |options| options.listen = text(&address))
    }

    /// Joins a server by its join string.
    #[func(gd_self)]
    fn join(
        this: Gd<Self>,
        join_string: GString,
        #[opt(default = "")] credentials: GString,
    ) -> GodotError {
        Self::start(this, Mode::Join(&join_string.to_string()), |options| {
            options.credentials = text(&credentials)
        })
    }

    /// Plays a replay.
    #[func(gd_self)]
    fn play(this: Gd<Self>, path: GString) -> GodotError {
        Self::start(this, Mode::Play(&file(&path).unwrap_or_default()), |options| {
            options.record = None
        })
    }

    /// Leaves or ends the match, and frees what was spawned.
    #[func(gd_self)]
    fn leave(this: Gd<Self>) {
        Game::of_session(&this).inspect(|game| game.close());
    }

    /// Whether this end has the last word.
    #[func(gd_self)]
    fn is_server(this: Gd<Self>) -> bool {
        Game::of_session(&this).is_some_and(|game| game.is_server)
    }

    /// Whether it is a server, or a client that has joined.
    #[func(gd_self)]
    fn is_online(this: Gd<Self>) -> bool {
        Self::info(&this).is_some_and(|it| it.status == ClientStatus::Connected)
    }

    /// This end's own player, or 0.
    #[func(gd_self)]
    fn get_player(this: Gd<Self>) -> i64 {
        player_id(Self::info(&this).and_then(|it| it.player))
    }

    /// The tick that is being run, or that this end has reached.
    #[func(gd_self)]
    fn get_tick(this: Gd<Self>) -> i64 {
        Game::of_session(&this)
            .and_then(|game| game.world(|it| Ok(it.tick().0 as i64)).ok())
            .unwrap_or(0)
    }

    /// The round trip to the server in seconds, or 0 while it is not known.
    #[func(gd_self)]
    fn get_round_trip(this: Gd<Self>) -> f64 {
        Self::info(&this).and_then(|it| it.round_trip).unwrap_or_default().as_secs_f64()
    }

    /// How often the prediction has been corrected.
    #[func(gd_self)]
    fn get_rollbacks(this: Gd<Self>) -> i64 {
        Self::info(&this).map_or(0, |it| it.rollbacks as i64)
    }

    /// What players join this server with.
    #[func(gd_self)]
    fn get_join_string(this: Gd<Self>) -> GString {
        Self::session(&this, |it| Ok(it.join_string().map(GString::from)))
            .flatten()
            .unwrap_or_default()
    }

    /// Where the inspector's panel is, if `inspect` was set.
    #[func(gd_self)]
    fn get_panel_url(this: Gd<Self>) -> GString {
        GString::from(&Self::session(&this, |it| Ok(it.panel_url())).flatten().unwrap_or_default())
    }

    /// Simulates a bad link, such as `rtt=150ms,loss=5%`, `4g` or `off`: a client's own, or all a server's.
    #[func(gd_self)]
    fn simulate_link(this: Gd<Self>, spec: GString) {
        Self::session(&this, |it| it.simulate_link(&spec.to_string()));
    }

    /// A replay's first and last tick.
    #[func(gd_self)]
    fn get_replay_ticks(this: Gd<Self>) -> PackedInt64Array {
        Self::info(&this)
            .and_then(|it| it.replay_ticks)
            .into_iter()
            .flat_map(|it| [it.0.0 as i64, it.1.0 as i64])
            .collect()
    }

    /// Moves a replay to a tick.
    #[func(gd_self)]
    fn seek(this: Gd<Self>, tick: i64) {
        Self::session(&this, |it| it.seek(Tick(tick.max(0) as u64)));
    }

    /// Sets a replay's speed: 1 is as it was played, 0 pauses, and less plays backwards.
    #[func(gd_self)]
    fn set_speed(this: Gd<Self>, speed: f64) {
        Self::session(&this, |it| it.set_speed(speed));
    }

    /// Answers `join_requested`: lets them in and gives the player, or with a reason turns them away.
    #[func(gd_self)]
    fn admit(this: Gd<Self>, request: i64, #[opt(default = "")] refusal: GString) -> i64 {
        player_id(
            Self::session(&this, |it| it.admit(request as u64, text(&refusal).as_deref()))
                .flatten(),
        )
    }

    /// On the server, ends a player's match and tells them why.
    #[func(gd_self)]
    fn kick(this: Gd<Self>, player: i64, reason: GString) {
        Self::world(&this, |it| it.kick(PlayerId(player as u64), &reason.to_string()));
    }

    /// On the server, puts a player and their nodes in a team, or with 0 in none.
    #[func(gd_self)]
    fn set_team(this: Gd<Self>, player: i64, team: u32) {
        Self::world(&this, |it| {
            it.set_team(PlayerId(player as u64), Some(team).filter(|&team| team != 0))
        });
    }

    /// On the server, puts a player in a room or takes them out.
    #[func(gd_self)]
    fn set_room(this: Gd<Self>, player: i64, room: u32, inside: bool) {
        Self::world(&this, |it| it.set_room(PlayerId(player as u64), room, inside));
    }

    /// Runs an `@rpc("any_peer")` function on the server, as in `rpc_server(shop.buy.bind(7))`. Awaiting the result gives what the function returned, or null after 10 s.
    #[func(gd_self)]
    fn rpc_server(this: Gd<Self>, function: Callable) -> Signal {
        Self::attempt(&this, |game| game.rpc_server(&function)).unwrap_or_else(Signal::invalid)
    }

    /// On the server, runs an `@rpc` function for one player, or with 0 for all who see its node. A host's player is one of them.
    #[func(gd_self)]
    fn rpc_players(this: Gd<Self>, function: Callable, #[opt(default = 0)] player: i64) {
        Self::attempt(&this, |game| game.rpc_players(&function, super::player(player)));
    }

    /// Inside an `@rpc` function, the player who called it, or 0 for the server.
    #[func(gd_self)]
    fn get_sender(this: Gd<Self>) -> i64 {
        player_id(Game::of_session(&this).and_then(|game| game.rpcs.sender.get()))
    }

    /// Sends one of `messages`: from a client to the server, and from the server to one player, or with 0 to all.
    #[func(gd_self)]
    fn send_message(
        this: Gd<Self>,
        message: GString,
        values: AnyDictionary,
        #[opt(default = 0)] to: i64,
    ) {
        Self::attempt(&this, |game| game.send_message(&message.to_string(), &values, player(to)));
    }
}

fn text(text: &GString) -> Option<String> {
    (!text.is_empty()).then(|| text.to_string())
}

/// Takes `user://` too.
fn file(path: &GString) -> Option<String> {
    text(
        &Engine::singleton()
            .get_singleton("ProjectSettings")?
            .call("globalize_path", &[path.to_variant()])
            .to(),
    )
}

impl TickwireSession {
    pub(crate) fn check_presses(&self) -> Result<(), String> {
        let unknown = self.presses.as_slice().iter().find(|key| !self.input.contains_key(*key));
        unknown.map_or(Ok(()), |key| {
            Err(format!("`{key}` is in `presses`, and is not a key of `input`"))
        })
    }

    fn options(&self) -> Options {
        Options {
            relay: text(&self.relay),
            identity: file(&self.identity),
            record: file(&self.record),
            inspect: text(&self.inspect),
            build_id: text(&self.build_id),
            tick_rate_hz: Some(Engine::singleton().get_physics_ticks_per_second().into()),
            ticks_on_update: true,
            ticks_per_snapshot: Some(self.ticks_per_snapshot),
            max_players: Some(self.max_players as usize).filter(|&it| it != 0),
            authenticates: self.authenticate,
            relays_inputs: self.relay_inputs,
            ..Options::default()
        }
    }

    fn start(mut this: Gd<Self>, mode: Mode<'_>, adjust: impl FnOnce(&mut Options)) -> GodotError {
        let mut options = this.bind().options();
        adjust(&mut options);
        let was_running = Game::of_session(&this).is_some();
        let started = if was_running {
            Err("it is running already; call `leave` first".into())
        } else {
            Game::start(&this, mode, &options)
        };
        let Err(cause) = started else { return GodotError::OK };
        godot_error!("{}: {cause}", named(&this.clone().upcast()));
        if !was_running {
            this.emit_signal("disconnected", vslice![cause]);
        }
        GodotError::FAILED
    }

    fn info(this: &Gd<Self>) -> Option<Info> {
        Some(Game::of_session(this)?.info.borrow().clone())
    }

    fn attempt<R>(this: &Gd<Self>, work: impl FnOnce(&Rc<Game>) -> Result<R, String>) -> Option<R> {
        Game::attempt(&this.clone().upcast(), work)
    }

    fn session<R>(
        this: &Gd<Self>,
        work: impl FnOnce(&mut Session) -> Result<R, Error>,
    ) -> Option<R> {
        Self::attempt(this, |game| game.session(work))
    }

    fn world(this: &Gd<Self>, work: impl FnOnce(&mut World<'_, '_>) -> Result<(), Error>) {
        Self::attempt(this, |game| game.world(work));
    }
}
