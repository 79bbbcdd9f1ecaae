//! The description of a game's structs.

use std::ffi::c_char;

use tickwire_engine::{Access, FieldOptions, Role, Storage, StructField, TypeSpec, Types};

use crate::Failure;
use crate::arguments::{choice, sized_array, some_text};

/// A field's `kind`: `bool`, or any one byte that is 0 or not.
pub const TW_BOOL: u32 = 1;
/// `int8_t`
pub const TW_I8: u32 = 2;
/// `uint8_t`
pub const TW_U8: u32 = 3;
/// `int16_t`
pub const TW_I16: u32 = 4;
/// `uint16_t`
pub const TW_U16: u32 = 5;
/// `int32_t`
pub const TW_I32: u32 = 6;
/// `uint32_t`
pub const TW_U32: u32 = 7;
/// `int64_t`
pub const TW_I64: u32 = 8;
/// `uint64_t`
pub const TW_U64: u32 = 9;
/// `float`
pub const TW_F32: u32 = 10;
/// `double`
pub const TW_F64: u32 = 11;
/// A rotation in four `float`s: x, y, z, w.
pub const TW_QUATERNION: u32 = 12;
/// A `tw_entity`. It reads as 0 on a client that lacks the entity.
pub const TW_ENTITY: u32 = 13;
/// An array of `char` that holds UTF-8 and its closing zero.
pub const TW_TEXT: u32 = 14;
/// A struct of a `uint32_t` length and an array of bytes.
pub const TW_BYTES: u32 = 15;

/// A field's `flags`: it is a coordinate of the entity, for views. A component may have three.
pub const TW_POSITION: u32 = 1;
/// In an input, it happens once, as a jump does, and is neither lost nor repeated.
pub const TW_PRESS: u32 = 2;
/// In an input, it is not relayed to other players.
pub const TW_PRIVATE: u32 = 4;
/// It is an angle, which wraps from `max` to `min`.
pub const TW_WRAP: u32 = 8;

/// A type's `role`: a component that is sent to all who see its entity.
pub const TW_COMPONENT: u32 = 1;
/// A component that only the entity's owner and their team are sent.
pub const TW_TEAM_COMPONENT: u32 = 2;
/// A component that only the entity's owner is sent.
pub const TW_OWNER_COMPONENT: u32 = 3;
/// A component that stays on the server, such as a hitbox to rewind.
pub const TW_SERVER_COMPONENT: u32 = 4;
/// A message. A client may send it on its own entities, or on none.
pub const TW_MESSAGE: u32 = 5;
/// A message that a client may send on any entity that it sees.
pub const TW_OPEN_MESSAGE: u32 = 6;
/// What a player does in one tick. A game has at most one, and all zeros must mean "nothing".
pub const TW_INPUT: u32 = 7;

/// One member of a struct. Start it with `TW_FIELD`. Each later member is unused while it is zero.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct tw_field {
    /// `sizeof(tw_field)`
    pub size: usize,
    /// What both ends match it by. A dot makes a nested struct, as in `position.x`.
    pub name: *const c_char,
    /// Where the member starts.
    pub offset: usize,
    /// The member's size. With room for several of its kind, it is an array.
    pub member_size: usize,
    /// `TW_BOOL` to `TW_BYTES`.
    pub kind: u32,
    /// Any of `TW_POSITION` to `TW_WRAP`.
    pub flags: u32,
    /// A float's precision: it arrives within half of this. Without one, it is exact and dear.
    pub step: f64,
    /// The lowest value of a number, if `min` and `max` differ.
    pub min: f64,
    /// The highest.
    pub max: f64,
    /// A larger change of a float is a teleport, and is not drawn as a slide.
    pub snap: f64,
    /// Nothing is sent while a client's extrapolation stays this close.
    pub tolerance: f64,
    /// The size of each of a rotation's three parts, of an integer, or of a float with a range.
    pub bits: u64,
}

/// One of the game's structs. `TW_TYPE` makes one. Calls name it by its place in the game's array.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct tw_type {
    /// `sizeof(tw_type)`
    pub size: usize,
    /// What both ends match it by.
    pub name: *const c_char,
    /// The struct's size, which is at most 1 MiB.
    pub struct_size: usize,
    /// The members that are sent. Tickwire leaves the others alone.
    pub fields: *const tw_field,
    /// How many they are.
    pub field_count: usize,
    /// `TW_COMPONENT` to `TW_INPUT`.
    pub role: u32,
}

const KINDS: [(u32, Storage); 15] = [
    (TW_BOOL, Storage::Bool),
    (TW_I8, Storage::I8),
    (TW_U8, Storage::U8),
    (TW_I16, Storage::I16),
    (TW_U16, Storage::U16),
    (TW_I32, Storage::I32),
    (TW_U32, Storage::U32),
    (TW_I64, Storage::I64),
    (TW_U64, Storage::U64),
    (TW_F32, Storage::F32),
    (TW_F64, Storage::F64),
    (TW_QUATERNION, Storage::Quaternion),
    (TW_ENTITY, Storage::Entity),
    (TW_TEXT, Storage::Text),
    (TW_BYTES, Storage::Bytes),
];

const ROLES: [(u32, Role); 7] = [
    (TW_COMPONENT, Role::Component(Access::Everyone)),
    (TW_TEAM_COMPONENT, Role::Component(Access::Team)),
    (TW_OWNER_COMPONENT, Role::Component(Access::OwnerOnly)),
    (TW_SERVER_COMPONENT, Role::Component(Access::ServerOnly)),
    (TW_MESSAGE, Role::Message),
    (TW_OPEN_MESSAGE, Role::OpenMessage),
    (TW_INPUT, Role::Input),
];

impl tw_field {
    unsafe fn read(&self, of: &str) -> Result<StructField, Failure> {
        let name = unsafe { some_text(&format!("{of}: a field's name"), self.name) }?;
        if self.flags & !(TW_POSITION | TW_PRESS | TW_PRIVATE | TW_WRAP) != 0 {
            return Err(Failure::argument(format!("`{of}.{name}` has a flag that is not known")));
        }
        let mut options = match self.flags & TW_WRAP {
            0 if self.min == self.max => FieldOptions::NONE,
            0 => FieldOptions::NONE.range(self.min, self.max, false),
            _ => FieldOptions::NONE.wrap(self.min, self.max),
        };
        let mut set = |value: f64, with: fn(FieldOptions, f64) -> FieldOptions| {
            options = if value == 0.0 { options } else { with(options, value) };
        };
        set(self.step, FieldOptions::step);
        set(self.snap, FieldOptions::snap);
        set(self.tolerance, FieldOptions::tolerance);
        set(self.bits as f64, |options, bits| options.bits(bits as u32));
        Ok(StructField {
            name: name.into(),
            storage: choice(&format!("{of}.{name}: kind"), self.kind, &KINDS)?,
            offset: self.offset,
            size_bytes: self.member_size,
            options,
            is_press: self.flags & TW_PRESS != 0,
            is_private: self.flags & TW_PRIVATE != 0,
        })
    }
}

impl tw_type {
    unsafe fn read(&self) -> Result<TypeSpec, Failure> {
        let name = unsafe { some_text("a type's name", self.name) }?;
        let fields =
            unsafe { sized_array(&format!("{name}: fields"), self.fields, self.field_count) }?;
        Ok(TypeSpec {
            name: name.into(),
            role: choice(&format!("{name}: role"), self.role, &ROLES)?,
            size_bytes: self.struct_size,
            position: (0..fields.len()).filter(|&at| fields[at].flags & TW_POSITION != 0).collect(),
            fields: fields.iter().map(|it| unsafe { it.read(name) }).collect::<Result<_, _>>()?,
        })
    }
}

pub(crate) unsafe fn read_types(first: *const tw_type, count: usize) -> Result<Types, Failure> {
    let specs =
        unsafe { sized_array("types", first, count) }?.into_iter().map(|it| unsafe { it.read() });
    Ok(Types::new(specs.collect::<Result<_, _>>()?)?)
}
