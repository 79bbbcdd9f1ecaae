//! The one input that a connection carries, however many types and local players a game has.
//!
//! A lone type is carried as itself, so that a program without Bevy can share the match. Several
//! are the fields of one message.

use std::any::Any;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fmt;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::Arc;

use tickwire::prediction::{Input, PredictionError, Step};
use tickwire::schema::__private::{
    Options, Problem, Scope, Shape, WordReader, WordWriter, name_of,
};
use tickwire::schema::SchemaBuilder;
use tickwire::{Client, PlayerId, Replicate, Server};

use crate::report::report;

/// For a step that reads no input. On a server, the tick's inputs must have been played already.
#[derive(Replicate, Clone, Default)]
pub(crate) struct NoInput;

impl Input for NoInput {}

/// An [`Input`] without its type.
trait Part: Any + Send + Sync {
    fn name(&self) -> String;
    fn describe(&self, scope: &mut Scope) -> Result<Shape, Problem>;
    fn write(&self, out: &mut WordWriter);
    fn read_another(&self, input: &mut WordReader) -> Box<dyn Part>;
    fn cloned(&self) -> Box<dyn Part>;
    fn repeated(&self) -> Box<dyn Part>;
    fn published(&self) -> Box<dyn Part>;
    fn take_presses(&mut self, unplayed: &dyn Any);
}

impl<I: Input + Send + Sync> Part for I {
    fn name(&self) -> String {
        name_of::<I>()
    }

    fn describe(&self, scope: &mut Scope) -> Result<Shape, Problem> {
        I::shape(&Options::NONE, scope)
    }

    fn write(&self, out: &mut WordWriter) {
        self.write_words(&Options::NONE, out);
    }

    fn read_another(&self, input: &mut WordReader) -> Box<dyn Part> {
        Box::new(I::read_words(&Options::NONE, input))
    }

    fn cloned(&self) -> Box<dyn Part> {
        Box::new(self.clone())
    }

    fn repeated(&self) -> Box<dyn Part> {
        Box::new(self.repeat())
    }

    fn published(&self) -> Box<dyn Part> {
        Box::new(self.public())
    }

    fn take_presses(&mut self, unplayed: &dyn Any) {
        unplayed.downcast_ref().into_iter().for_each(|unplayed| self.merge(unplayed));
    }
}

/// A value of each input type for each local player.
pub(crate) struct Inputs(Vec<Box<dyn Part>>);

thread_local! {
    /// Says what the parts are, since the core asks a type for its shape and gives it no context.
    static NEUTRAL: RefCell<Option<Arc<Inputs>>> = const { RefCell::new(None) };
}

impl Inputs {
    pub(crate) fn all<I: Any>(&self) -> impl Iterator<Item = &I> {
        self.0.iter().filter_map(|part| (&**part as &dyn Any).downcast_ref())
    }

    pub(crate) fn all_mut<I: Any>(&mut self) -> impl Iterator<Item = &mut I> {
        self.0.iter_mut().filter_map(|part| (&mut **part as &mut dyn Any).downcast_mut())
    }

    fn map(&self, change: impl FnMut(&(dyn Part + 'static)) -> Box<dyn Part>) -> Self {
        Self(self.0.iter().map(|part| &**part).map(change).collect())
    }

    fn from_neutral(change: impl FnMut(&(dyn Part + 'static)) -> Box<dyn Part>) -> Self {
        NEUTRAL.with_borrow(|it| it.as_ref().map_or(Self(Vec::new()), |it| it.map(change)))
    }

    fn carried_as<J: Any>(&self) -> &J {
        let whole = (self as &dyn Any).downcast_ref();
        whole.or_else(|| self.all().next()).expect("a carrier is the whole or its only part")
    }

    fn from_carried<J: Input + Send + Sync>(carried: J) -> Self {
        let mut slot = Some(carried);
        let whole = (&mut slot as &mut dyn Any).downcast_mut().and_then(Option::<Self>::take);
        whole.unwrap_or_else(|| Self(slot.into_iter().map(|it| Box::new(it) as _).collect()))
    }
}

impl Clone for Inputs {
    fn clone(&self) -> Self {
        self.map(Part::cloned)
    }
}

impl Default for Inputs {
    fn default() -> Self {
        Self::from_neutral(Part::cloned)
    }
}

impl Replicate for Inputs {
    // Only a type that holds this one would ask.
    const WORDS: usize = 0;
    const NAME: Option<&'static str> = Some("bevy.Inputs");

    fn shape(_: &Options, scope: &mut Scope) -> Result<Shape, Problem> {
        let Self(parts) = Self::default();
        let members = parts.iter().enumerate().map(|(at, part)| {
            let name = match parts[..at].iter().filter(|it| it.name() == part.name()).count() {
                0 => part.name(),
                local_player => format!("{}[{local_player}]", part.name()),
            };
            scope.member(&name, &[], |scope| part.describe(scope))
        });
        Shape::record(members.collect::<Result<Vec<_>, _>>()?)
    }

    fn write_words(&self, _: &Options, out: &mut WordWriter) {
        self.0.iter().for_each(|part| part.write(out));
    }

    fn read_words(_: &Options, input: &mut WordReader) -> Self {
        Self::from_neutral(|part| part.read_another(input))
    }
}

impl Input for Inputs {
    fn repeat(&self) -> Self {
        self.map(Part::repeated)
    }

    fn merge(&mut self, unplayed: &Self) {
        self.0.iter_mut().zip(&unplayed.0).for_each(|(part, it)| part.take_presses(&**it));
    }

    fn public(&self) -> Self {
        self.map(Part::published)
    }
}

/// The players whose inputs a tick needs, with each one's inputs and their age.
pub(crate) type Played = BTreeMap<PlayerId, Option<(Inputs, u64)>>;

/// The calls on the core that name the carried type.
pub(crate) struct Carrier {
    neutral: Arc<Inputs>,
    declare: fn(SchemaBuilder) -> SchemaBuilder,
    send: fn(&mut Client, &Inputs) -> Result<(), PredictionError>,
    set_hosts: fn(&mut Server, PlayerId, &Inputs) -> Result<(), PredictionError>,
    play_on_server: fn(&mut Server, &mut Played) -> Result<(), PredictionError>,
    play_on_client: fn(&mut Client, &mut Played) -> Result<(), PredictionError>,
}

// `Protocol` holds one, and has these traits. The neutral inputs are only ever read.
impl UnwindSafe for Carrier {}
impl RefUnwindSafe for Carrier {}

impl Carrier {
    /// Carries an `I` for each local player, after what `earlier` carries.
    pub(crate) fn adding<I: Input + Send + Sync>(earlier: Option<Self>, local_players: u8) -> Self {
        let mut parts = earlier.map(|it| it.neutral().0).unwrap_or_default();
        parts.extend((0..local_players).map(|_| Box::new(I::default()) as _));
        if parts.len() == 1 { Self::of::<I>(parts) } else { Self::of::<Inputs>(parts) }
    }

    fn of<J: Input + Send + Sync>(parts: Vec<Box<dyn Part>>) -> Self {
        Self {
            neutral: Arc::new(Inputs(parts)),
            declare: SchemaBuilder::message::<J>,
            send: |client, inputs| client.set_input::<J>(inputs.carried_as()),
            set_hosts: |server, host, inputs| server.set_input::<J>(host, inputs.carried_as()),
            play_on_server: |server, played| server.simulate(|step| play::<J>(step, played)),
            play_on_client: |client, played| client.simulate(|step| play::<J>(step, played)),
        }
    }

    fn in_scope<R>(&self, work: impl FnOnce() -> R) -> R {
        let outer = NEUTRAL.replace(Some(self.neutral.clone()));
        let result = work();
        NEUTRAL.set(outer);
        result
    }

    pub(crate) fn neutral(&self) -> Inputs {
        Inputs::clone(&self.neutral)
    }

    pub(crate) fn declare(&self, schema: SchemaBuilder) -> SchemaBuilder {
        self.in_scope(|| (self.declare)(schema))
    }

    pub(crate) fn send(&self, client: &mut Client, inputs: &Inputs) {
        report(self.in_scope(|| (self.send)(client, inputs)));
    }

    pub(crate) fn set_hosts(&self, server: &mut Server, host: PlayerId, inputs: &Inputs) {
        report(self.in_scope(|| (self.set_hosts)(server, host, inputs)));
    }

    pub(crate) fn play_on_server(&self, server: &mut Server, played: &mut Played) {
        report(self.in_scope(|| (self.play_on_server)(server, played)));
    }

    pub(crate) fn play_on_client(&self, client: &mut Client, played: &mut Played) {
        report(self.in_scope(|| (self.play_on_client)(client, played)));
    }
}

fn play<J: Input + Send + Sync>(step: &Step<J>, played: &mut Played) {
    for (&player, inputs) in played {
        *inputs = step.input_of(player).map(Inputs::from_carried).zip(step.input_age_of(player));
    }
}

impl fmt::Debug for Carrier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.neutral.0.iter().map(|part| part.name())).finish()
    }
}
