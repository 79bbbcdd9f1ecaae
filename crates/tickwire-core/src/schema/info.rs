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
    /// Sent to the entity's owner alone.
    OwnerOnly,
    /// Sent to every client that sees the entity, and the owner may write it.
    OwnerWritable,
    /// Sent to the entity's owner alone, who may write it.
    OwnerOnlyWritable,
    /// Never sent, and left out of the schema that clients get.
    ServerOnly,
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

    pub(crate) fn is_owner_only(&self) -> bool {
        matches!(self.access, Access::OwnerOnly | Access::OwnerOnlyWritable)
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
