//! How one component is replicated.

use std::any::type_name;
use std::fmt;

use bevy_ecs::component::{Immutable, Mutable};
use bevy_ecs::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tickwire::Replicate;
use tickwire::schema::{Access, Adapter};

use crate::serialized::Serialized;

/// Lends, since a component that is sent as it is need not be `Clone`.
type LendWire<C, W> = fn(&C, &mut dyn FnMut(&W));

/// How the component `C` is sent as `W`, and what clients do with it. Give it to
/// [`replicate_with`](crate::TickwireAppExt::replicate_with).
///
/// By default a client is given each value as it arrives. Who is sent it is the `access` in `W`'s
/// derive, such as `#[replicate(access = Team)]`.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_math::Vec2;
/// # use tickwire_bevy::prelude::*;
/// #[derive(Component, Replicate, PartialEq)]
/// struct Velocity(#[replicate(step = 0.01)] Vec2);
///
/// let rule = Rule::<Velocity>::new().predicted().interpolated();
/// ```
#[must_use]
pub struct Rule<C, W = C> {
    pub(crate) lend_wire: LendWire<C, W>,
    /// `None` for what is no `C`.
    pub(crate) from_wire: fn(W) -> Option<C>,
    /// Known for the components that are written on every frame or tick.
    pub(crate) is_same: Option<fn(&C, &C) -> bool>,
    pub(crate) is_predicted: bool,
    pub(crate) is_interpolated: bool,
    pub(crate) access: Access,
}

impl<C: Replicate> Rule<C> {
    /// For a component that derives `Replicate`.
    pub fn new() -> Self {
        Self::converting(|component, take| take(component), Some)
    }
}

impl<C: Replicate> Default for Rule<C> {
    fn default() -> Self {
        Self::new()
    }
}

impl<C, const MAX_BYTES: usize> Rule<C, Serialized<C, MAX_BYTES>>
where
    C: Component + Serialize + DeserializeOwned,
{
    /// For any component that has serde's derives. Its `#[entities]` fields are mapped.
    ///
    /// It is sent as bytes, in the runs of eight that changed. So it has no precision, does not
    /// blend between ticks, and cannot differ between two builds that play together.
    pub fn serde() -> Self {
        Self::converting(|it, take| Serialized::of(it).iter().for_each(take), Serialized::read)
    }
}

impl<C, W: Replicate> Rule<C, W> {
    fn converting(lend_wire: LendWire<C, W>, from_wire: fn(W) -> Option<C>) -> Self {
        Self {
            lend_wire,
            from_wire,
            is_same: None,
            is_predicted: false,
            is_interpolated: false,
            access: W::ACCESS,
        }
    }

    /// For another crate's component, which a type of the game's adapts and is sent in place of.
    pub fn adapted() -> Self
    where
        W: Adapter<C, Wire = W>,
    {
        Self::converting(|it, take| take(&W::to_wire(it)), |wire| Some(W::from_wire(wire)))
    }

    /// On predicted entities, the fixed schedule changes it ahead of the server, and a rollback
    /// restores it. Both ends round it to its precision after each tick, so that they agree.
    pub fn predicted(self) -> Self
    where
        C: PartialEq,
    {
        Self { is_predicted: true, is_same: Some(C::eq), ..self }
    }

    /// Outside the fixed schedule, a client has the value to draw: between two snapshots, or
    /// between two predicted ticks with corrections faded out.
    pub fn interpolated(self) -> Self
    where
        C: PartialEq,
    {
        Self { is_interpolated: true, is_same: Some(C::eq), ..self }
    }

    /// Only the entity's [`Owner`](crate::Owner) is sent it.
    pub fn owner_only(self) -> Self {
        Self { access: Access::OwnerOnly, ..self }
    }

    /// Only the entity's owner and its [team](crate::NetTeam) are sent it.
    pub fn team_only(self) -> Self {
        Self { access: Access::Team, ..self }
    }
}

impl<C: Component<Mutability: Writable<C>>, W> Rule<C, W> {
    /// Leaves an equal value alone, so that change detection sees only changes.
    pub(crate) fn store(
        self,
        entity: Entity,
        present: Option<&C>,
        wire: Option<W>,
        commands: &mut Commands,
    ) {
        let wire = match wire.map(self.from_wire) {
            Some(None) => return,
            wire => wire.flatten(),
        };
        match (wire, present) {
            (Some(new), Some(old)) if self.is_same.is_some_and(|is_same| is_same(&new, old)) => {}
            (Some(new), _) => commands.queue(move |world: &mut World| {
                if let Ok(entity) = world.get_entity_mut(entity) {
                    C::Mutability::write(entity, new);
                }
            }),
            (None, Some(_)) => _ = commands.entity(entity).try_remove::<C>(),
            (None, None) => {}
        }
    }
}

impl<C, W> Clone for Rule<C, W> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<C, W> Copy for Rule<C, W> {}

impl<C, W> fmt::Debug for Rule<C, W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Rule").field("component", &type_name::<C>()).finish_non_exhaustive()
    }
}

/// Holds for every component's `Mutability`: a mutable one is changed in place, and an immutable
/// one is inserted again.
pub trait Writable<C> {
    #[doc(hidden)]
    fn write(entity: EntityWorldMut<'_>, value: C);
}

impl<C: Component<Mutability = Mutable>> Writable<C> for Mutable {
    fn write(mut entity: EntityWorldMut<'_>, value: C) {
        match entity.get_mut::<C>() {
            Some(mut component) => *component = value,
            None => _ = entity.insert(value),
        }
    }
}

impl<C: Component<Mutability = Immutable>> Writable<C> for Immutable {
    fn write(mut entity: EntityWorldMut<'_>, value: C) {
        entity.insert(value);
    }
}
