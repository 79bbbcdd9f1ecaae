//! The actions of `leafwing-input-manager` as an input.

use std::marker::PhantomData;

use bevy_app::{App, PreUpdate};
use bevy_ecs::prelude::*;
use bevy_math::{Vec2, Vec3};
use bevy_reflect::enums::{DynamicEnum, DynamicVariant};
use leafwing_input_manager::action_state::ActionKindData;
use leafwing_input_manager::buttonlike::ButtonState;
use leafwing_input_manager::plugin::InputManagerSystem;
use leafwing_input_manager::prelude::{ActionState, Actionlike, InputControlKind, InputMap};
use tickwire::Replicate;
use tickwire::prediction::Input;
use tickwire::schema::__private::{Options, Problem, Scope, Shape, WordReader, WordWriter};

use super::{LocalInputs, PlayerInput};
use crate::markers::{Controlled, LocalPlayer, Owner};
use crate::stage::{Part, Stage};

/// One action in one tick. A button has how far it is pressed.
#[derive(Replicate, Clone, Copy, Default, PartialEq)]
enum Action {
    #[default]
    Idle,
    JustReleased,
    Pressed(#[replicate(range = 0.0..=1.0, bits = 8)] f32),
    JustPressed(#[replicate(range = 0.0..=1.0, bits = 8)] f32),
    Axis(#[replicate(step = 1.0 / 1024.0)] f32),
    DualAxis(#[replicate(step = 1.0 / 1024.0)] Vec2),
    TripleAxis(#[replicate(step = 1.0 / 1024.0)] Vec3),
}

impl Action {
    fn read<A: Actionlike>(state: &ActionState<A>, action: &A) -> Self {
        use InputControlKind::*;
        let read = match action.input_control_kind() {
            Button if state.just_pressed(action) => Self::JustPressed(state.button_value(action)),
            Button if state.pressed(action) => Self::Pressed(state.button_value(action)),
            Button if state.just_released(action) => Self::JustReleased,
            Button => Self::Idle,
            Axis => Self::Axis(state.value(action)),
            DualAxis => Self::DualAxis(state.axis_pair(action)),
            TripleAxis => Self::TripleAxis(state.axis_triple(action)),
        };
        let at_rest = [Self::Axis(0.0), Self::DualAxis(Vec2::ZERO), Self::TripleAxis(Vec3::ZERO)];
        if at_rest.contains(&read) { Self::Idle } else { read }
    }

    /// A peer may send any kind for any action. The wrong one counts as idle.
    fn write(self, data: &mut ActionKindData) {
        match (data, self) {
            (ActionKindData::Button(button), _) => {
                (button.state, button.value) = match self {
                    Self::JustPressed(value) => (ButtonState::JustPressed, value),
                    Self::Pressed(value) => (ButtonState::Pressed, value),
                    Self::JustReleased => (ButtonState::JustReleased, 0.0),
                    _ => (ButtonState::Released, 0.0),
                };
            }
            (ActionKindData::Axis(axis), Self::Axis(value)) => axis.value = value,
            (ActionKindData::Axis(axis), _) => axis.value = 0.0,
            (ActionKindData::DualAxis(axes), Self::DualAxis(pair)) => axes.pair = pair,
            (ActionKindData::DualAxis(axes), _) => axes.pair = Vec2::ZERO,
            (ActionKindData::TripleAxis(axes), Self::TripleAxis(triple)) => axes.triple = triple,
            (ActionKindData::TripleAxis(axes), _) => axes.triple = Vec3::ZERO,
        }
    }
}

/// A field for each variant of `A`, under its name.
#[derive(Clone)]
struct Actions<A>(Vec<Action>, PhantomData<A>);

fn names<A: Actionlike>() -> &'static [&'static str] {
    A::type_info().as_enum().map_or(&[], |info| info.variant_names())
}

/// `None` for a variant that has fields, whose values cannot be listed.
fn variant<A: Actionlike>(name: &str) -> Option<A> {
    let is_unit = A::type_info().as_enum().ok()?.variant(name)?.as_unit_variant().is_ok();
    is_unit.then(|| A::from_reflect(&DynamicEnum::new(name, DynamicVariant::Unit)))?
}

impl<A: Actionlike> Default for Actions<A> {
    fn default() -> Self {
        Self(vec![Action::Idle; names::<A>().len()], PhantomData)
    }
}

impl<A: Actionlike> Replicate for Actions<A> {
    // Only a type that holds this one would ask.
    const WORDS: usize = 0;

    fn shape(options: &Options, scope: &mut Scope) -> Result<Shape, Problem> {
        if names::<A>().is_empty() {
            return Err("needs an enum with a variant for each action".into());
        }
        let members = names::<A>().iter().map(|name| {
            scope.member(name, &[], |scope| match variant::<A>(name) {
                Some(_) => Action::shape(options, scope),
                None => Err("is an action with fields (give each value a variant)".into()),
            })
        });
        Shape::record(members.collect::<Result<Vec<_>, _>>()?)
    }

    fn write_words(&self, options: &Options, out: &mut WordWriter) {
        self.0.iter().for_each(|action| action.write_words(options, out));
    }

    fn read_words(options: &Options, input: &mut WordReader) -> Self {
        Self(names::<A>().iter().map(|_| Action::read_words(options, input)).collect(), PhantomData)
    }
}

impl<A: Actionlike> Input for Actions<A> {
    fn repeat(&self) -> Self {
        let held = self.0.iter().map(|&action| match action {
            Action::JustPressed(value) => Action::Pressed(value),
            Action::JustReleased => Action::Idle,
            held => held,
        });
        Self(held.collect(), PhantomData)
    }

    fn merge(&mut self, unplayed: &Self) {
        for (action, &unplayed) in self.0.iter_mut().zip(&unplayed.0) {
            if let (_, Action::JustPressed(_)) | (Action::Idle, Action::JustReleased) =
                (*action, unplayed)
            {
                *action = unplayed;
            }
        }
    }
}

#[derive(Resource)]
struct Variants<A: Actionlike>(Vec<A>);

pub(crate) fn add<A: Actionlike>(app: &mut App) {
    if app.world().contains_resource::<Variants<A>>() {
        return;
    }
    super::add::<Actions<A>>(app);
    app.insert_resource(Variants(names::<A>().iter().filter_map(|it| variant::<A>(it)).collect()));
    app.register_required_components::<PlayerInput<Actions<A>>, ActionState<A>>();
    let read = read::<A>.after(InputManagerSystem::Update).after(InputManagerSystem::ManualControl);
    app.add_systems(PreUpdate, read).add_observer(let_go::<A>);
    for stage in [Stage::ServerReceive, Stage::ClientBeforeTick] {
        app.add_systems(stage, play::<A>.in_set(Part::Messages));
    }
}

/// Shared code may give every avatar a map, and a host must read only its own.
type Device<A> = (With<InputMap<A>>, Or<(With<Controlled>, Without<Owner>)>);

fn read<A: Actionlike>(
    variants: Res<Variants<A>>,
    devices: Query<(&ActionState<A>, Option<&LocalPlayer>), Device<A>>,
    mut inputs: LocalInputs<Actions<A>>,
) {
    for (player, actions) in inputs.iter_mut() {
        let device = devices.iter().find(|it| it.1.copied().unwrap_or_default() == player);
        for (action, variant) in actions.0.iter_mut().zip(&variants.0) {
            *action = device.map_or(Action::Idle, |(state, _)| Action::read(state, variant));
        }
    }
}

type Driven<'a, A> = (&'a PlayerInput<Actions<A>>, &'a mut ActionState<A>, Has<InputMap<A>>);

/// Leafwing keeps a state for frames apart from that for ticks. Where it reads no device into the
/// first, frames get the last tick's.
fn play<A: Actionlike>(variants: Res<Variants<A>>, mut driven: Query<Driven<A>>) {
    for (PlayerInput(actions), mut state, has_device) in &mut driven {
        for (action, variant) in actions.0.iter().zip(&variants.0) {
            action.write(&mut state.action_data_mut_or_default(variant).kind_data);
        }
        if !has_device {
            state.set_update_state_from_state();
        }
    }
}

fn let_go<A: Actionlike>(
    removal: On<Remove, PlayerInput<Actions<A>>>,
    mut states: Query<&mut ActionState<A>, Without<InputMap<A>>>,
) {
    if let Ok(mut state) = states.get_mut(removal.entity) {
        *state = ActionState::default();
    }
}
