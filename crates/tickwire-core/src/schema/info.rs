//! The components and messages of a schema.

use std::ops::Deref;

use super::Layout;

macro_rules! ids {
    ($($(#[$doc:meta])* $id:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $id(pub(crate) u16);

        impl $id {
            /// Its place in the schema's list.
            #[inline]
            pub const fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

ids! {
    /// A component of one schema. Server-only components come last.
    ComponentId;
    /// A message of one schema.
    MessageId;
}

/// Who is sent a component, and who may write it besides the server.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Access {
    /// Sent to every client that sees the entity.
    #[default]
    Everyone,
    /// Sent to the entity's owner, and to players whom it is
    /// [revealed](crate::Server::reveal_component) to.
    OwnerOnly,
    /// Sent to every client that sees the entity, and the owner may write it.
    OwnerWritable,
    /// Sent as `OwnerOnly` is, and the owner may write it.
    OwnerOnlyWritable,
    /// Never sent, and left out of the schema that clients get.
    ServerOnly,
    /// Sent as `OwnerOnly` is, and to the entity's [team](crate::Server::set_entity_team) too.
    Team,
}

/// Who is sent a component, from the most players to the fewest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Audience {
    Everyone,
    Team,
    Owner,
    Nobody,
}

impl Access {
    pub(crate) fn audience(self) -> Audience {
        match self {
            Self::Everyone | Self::OwnerWritable => Audience::Everyone,
            Self::Team => Audience::Team,
            Self::OwnerOnly | Self::OwnerOnlyWritable => Audience::Owner,
            Self::ServerOnly => Audience::Nobody,
        }
    }
}

/// A component of a schema. It dereferences to its name and fields.
#[derive(Clone, Debug, PartialEq)]
pub struct ComponentInfo {
    pub(super) id: ComponentId,
    pub(super) access: Access,
    pub(super) layout: Layout,
}

impl ComponentInfo {
    /// Its id in the schema that it came from.
    pub fn id(&self) -> ComponentId {
        self.id
    }

    /// Who is sent it, and who may write it.
    pub fn access(&self) -> Access {
        self.access
    }

    /// Whether some who see an entity are sent it, and others not.
    pub(crate) fn is_private(&self) -> bool {
        matches!(self.access.audience(), Audience::Team | Audience::Owner)
    }

    pub(crate) fn is_owner_writable(&self) -> bool {
        matches!(self.access, Access::OwnerWritable | Access::OwnerOnlyWritable)
    }

    pub(crate) fn is_server_only(&self) -> bool {
        self.access == Access::ServerOnly
    }
}

impl Deref for ComponentInfo {
    type Target = Layout;

    fn deref(&self) -> &Layout {
        &self.layout
    }
}

/// A message of a schema. It dereferences to its name and fields.
#[derive(Clone, Debug, PartialEq)]
pub struct MessageInfo {
    pub(super) id: MessageId,
    pub(super) layout: Layout,
}

impl MessageInfo {
    /// Its id in the schema that it came from.
    pub fn id(&self) -> MessageId {
        self.id
    }
}

impl Deref for MessageInfo {
    type Target = Layout;

    fn deref(&self) -> &Layout {
        &self.layout
    }
}
