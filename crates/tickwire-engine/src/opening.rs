//! Starting a session.

use std::fs::File;

use tickwire::inspect::Inspector;
use tickwire::quic::{Identity, QuicServer};
use tickwire::replay::{Recorder, Replay};
use tickwire::schema::__private::Struct;
use tickwire::tick::Pacer;
use tickwire::{Client, ClientBuilder, LedgerDetail, Server, net};

use crate::{Error, Role, Session, Types};

/// What a session is.
pub enum Mode<'a> {
    /// A server with no player of its own.
    Serve,
    /// A server and one of its players.
    Host,
    /// A player, by a join string.
    Join(&'a str),
    /// A player of a server in this process.
    JoinLocal(&'a mut Session),
    /// The replay at this path.
    Play(&'a str),
}

/// What does not apply to a mode is ignored, so a game can keep one set for all.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// A server's address. Without one, only this process can join.
    pub listen: Option<String>,
    /// A relay string, to host from behind a router.
    pub relay: Option<String>,
    /// The file of the server's identity, which keeps its join string the same.
    pub identity: Option<String>,
    /// Ticks a second.
    pub tick_rate_hz: Option<f64>,
    /// Each update is one tick of the server, for an engine that has a fixed loop of its own.
    pub ticks_on_update: bool,
    /// How seldom the world is sent.
    pub ticks_per_snapshot: Option<u32>,
    /// The seats.
    pub max_players: Option<usize>,
    /// What a client must share with its server.
    pub build_id: Option<String>,
    /// Each join waits for [`Session::admit`].
    pub authenticates: bool,
    /// What a client joins with.
    pub credentials: Option<String>,
    /// The server sends players each other's inputs.
    pub relays_inputs: bool,
    /// A client also predicts what is this near to its own entities.
    pub predict_radius: Option<f64>,
    /// The file to record a replay into.
    pub record: Option<String>,
    /// The address of the inspector's panel.
    pub inspect: Option<String>,
}

impl Options {
    fn server(&self, types: &Types) -> Result<Server, Error> {
        let mut builder = Server::builder(types.schema.clone())
            .tick_rate(self.tick_rate_hz.unwrap_or(60.0))
            .ticks_per_snapshot(self.ticks_per_snapshot.unwrap_or(1))
            .authenticate(self.authenticates)
            .relay_inputs(self.relays_inputs);
        if let Some(id) = &self.build_id {
            builder = builder.build_id(id);
        }
        if let Some(players) = self.max_players {
            builder = builder.max_players(players);
        }
        if self.inspect.is_some() {
            builder = builder.ledger(LedgerDetail::WithEntities);
        }
        let mut server = builder.build().map_err(Error::argument)?;
        for index in (0..types.list.len()).filter(|&it| types.list[it].role == Role::OpenMessage) {
            types.message(index)?;
            server.allow_from_observers::<Struct>().map_err(Error::failed)?;
        }
        Ok(server)
    }

    /// Gives the join string.
    fn listen(&self, server: &mut Server) -> Result<Option<String>, Error> {
        let Some(address) = self.listen.as_deref().or(self.relay.as_ref().map(|_| "0.0.0.0:0"))
        else {
            return Ok(None);
        };
        let mut quic = QuicServer::builder();
        if let Some(path) = &self.identity {
            quic = quic.identity(Identity::load_or_create(path).map_err(Error::failed)?);
        }
        let quic = quic.bind(address).map_err(Error::failed)?;
        net::listen(server, quic, self.relay.as_deref()).map(Some).map_err(Error::failed)
    }

    fn client(&self, types: &Types) -> Result<ClientBuilder, Error> {
        let builder = Client::builder(types.schema.clone())
            .build_id(self.build_id.clone().unwrap_or_default())
            .credentials(self.credentials.clone().unwrap_or_default());
        match self.predict_radius {
            None => Ok(builder),
            Some(_) if types.position_fields.is_empty() => {
                Err(Error::argument("predicting what is near needs fields that are a position"))
            }
            Some(radius) => Ok(builder.predict_near(&types.position_fields, radius)),
        }
    }
}

impl Session {
    /// Starts a session. Only hosting through a relay waits, for the relay's answer.
    pub fn open(types: Types, mode: Mode<'_>, options: &Options) -> Result<Self, Error> {
        let (builder, is_remote) = (options.client(&types)?, matches!(mode, Mode::Join(_)));
        let (mut server, mut join_string) = (None, None);
        if let Mode::Serve | Mode::Host = mode {
            join_string = options.listen(server.insert(options.server(&types)?))?;
        }
        let client = match mode {
            Mode::Serve => None,
            Mode::Host => server.as_mut().map(|it| it.connect_local(builder.host(true))),
            Mode::Join(join) => Some(builder.connect(net::connect(join).map_err(Error::failed)?)),
            Mode::JoinLocal(other) => {
                let server =
                    other.server.as_mut().ok_or(Error::Needs("a server or a host to join"))?;
                Some(server.connect_local(builder))
            }
            Mode::Play(path) => {
                let unplayable = |cause: &dyn ToString| {
                    Error::Failed(format!("cannot play {path}: {}", cause.to_string()))
                };
                let file = File::open(path).map_err(|cause| unplayable(&cause))?;
                let client = Replay::new(file).and_then(|replay| builder.play(replay));
                Some(Ok(client.map_err(|cause| unplayable(&cause))?))
            }
        };
        let mut session = Self::over(types, server, client.transpose().map_err(Error::argument)?);
        let paced = session.server.as_ref().filter(|_| !options.ticks_on_update);
        session.pacer = paced.map(|server| Pacer::new(server.tick_rate_hz()));
        session.has_sockets = is_remote || join_string.is_some();
        session.join_string = join_string;
        session.watch(options)?;
        Ok(session)
    }

    /// Starts the inspector and the recorder, on the server if there is one.
    fn watch(&mut self, options: &Options) -> Result<(), Error> {
        self.inspector =
            options.inspect.as_ref().map(Inspector::start).transpose().map_err(Error::failed)?;
        let (inspector, record) = (self.inspector.as_ref(), options.record.as_ref());
        let recorder = match (&mut self.server, &mut self.client) {
            (Some(server), _) => {
                inspector.inspect(|it| it.attach(server));
                record.map(|path| Recorder::start(server, path))
            }
            (_, Some(client)) => {
                inspector.inspect(|it| it.attach(client));
                record.map(|path| Recorder::start(client, path))
            }
            _ => None,
        };
        self.recorder = recorder.transpose().map_err(Error::failed)?;
        Ok(())
    }
}
