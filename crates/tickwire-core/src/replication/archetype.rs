//! An entity's state as one row of words.
//!
//! A row starts with [`HEADER_WORDS`] words that hold its archetype, generation and owner. Its
//! archetype says where each component's words follow. A child's row ends with its parent.

use std::collections::BTreeMap;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::clearance::Clearance;
use super::guides::Guides;
use super::layout::RowLayout;
use crate::schema::Audience;
use crate::{Entity, PlayerId};

pub(crate) const HEADER_WORDS: usize = 2;

pub(crate) type ArchetypeId = u32;

/// The archetype with no components.
pub(crate) const EMPTY: ArchetypeId = 0;

/// The bit of a row's first word that says that its last is a parent.
const IS_CHILD: i64 = 1 << 31;

/// In an archetype's list of components, marks one that only takes up room in the row.
const GAP: u16 = 1 << 15;

pub(crate) fn header(archetype: ArchetypeId, generation: u32, owner: Option<PlayerId>) -> [i64; 2] {
    let owner = owner.map_or(0, |player| player.0.wrapping_add(1));
    [(u64::from(generation) << 32 | u64::from(archetype)) as i64, owner as i64]
}

#[inline]
pub(crate) fn archetype_of(row: &[i64]) -> ArchetypeId {
    (row[0] & !IS_CHILD) as u32
}

#[inline]
pub(crate) fn generation_of(row: &[i64]) -> u32 {
    (row[0] >> 32) as u32
}

#[inline]
pub(crate) fn owner_of(row: &[i64]) -> Option<PlayerId> {
    (row[1] as u64).checked_sub(1).map(PlayerId)
}

/// `None` also for an empty row.
#[inline]
pub(crate) fn parent_of(row: &[i64]) -> Option<Entity> {
    (row.first()? & IS_CHILD != 0).then(|| Entity::from_bits(row[row.len() - 1] as u64))
}

/// Changes the parent in the last row of `rows`, which begins at `start`.
pub(crate) fn set_parent(rows: &mut Vec<i64>, start: usize, parent: Option<Entity>) {
    rows.truncate(rows.len() - usize::from(rows[start] & IS_CHILD != 0));
    rows[start] = if parent.is_some() { rows[start] | IS_CHILD } else { rows[start] & !IS_CHILD };
    rows.extend(parent.map(|parent| parent.to_bits() as i64));
}

/// Whether two equally long runs differ. They are short, and `!=` would call `memcmp`.
#[inline(always)]
pub(crate) fn differ(a: &[i64], b: &[i64]) -> bool {
    a.iter().zip(b).any(|(a, b)| a != b)
}

/// One component's place in a row.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Part {
    pub(crate) component: u16,
    pub(crate) audience: Audience,
    pub(crate) is_sized: bool,
    start: u32,
    /// Motion is predicted for the words up to here: not for a blob, nor for lines.
    predicted_end: u32,
    end: u32,
    first_lane: u32,
    /// Where the server keeps the game's own value. Under a tolerance, what is sent differs.
    value_start: u32,
    value_end: u32,
}

impl Part {
    /// The words that are sent.
    #[inline(always)]
    pub(crate) fn words(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    #[inline(always)]
    pub(crate) fn predicted(&self) -> Range<usize> {
        self.start as usize..self.predicted_end as usize
    }

    #[inline(always)]
    pub(crate) fn first_lane(&self) -> usize {
        self.first_lane as usize
    }

    /// On the server, the words that the game wrote.
    #[inline(always)]
    pub(crate) fn value(&self) -> Range<usize> {
        self.value_start as usize..self.value_end as usize
    }

    #[inline(always)]
    pub(crate) fn has_lines(&self) -> bool {
        self.value_start != self.start
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Archetype {
    pub(crate) parts: Vec<Part>,
    /// Where the parts end, which is the length of a client's row.
    pub(crate) sent_width: usize,
    /// The length of a server's row.
    pub(crate) width: usize,
    /// What is left of it for a viewer with each of the usual clearances.
    seen_as: [ArchetypeId; Clearance::USUAL.len()],
    /// Every word up to `sent_width` is a predicted one of some part.
    pub(crate) is_plain: bool,
    /// The same on both ends, unlike the id. It picks the code for the change mask.
    pub(crate) fingerprint: usize,
    pub(crate) guides: Guides,
}

impl Archetype {
    #[inline]
    pub(crate) fn part(&self, component: u16) -> Option<&Part> {
        self.parts.iter().find(|part| part.component == component)
    }

    /// Whether a predicted word differs between two rows of this archetype.
    #[inline(always)]
    pub(crate) fn moved(&self, row: &[i64], older: &[i64]) -> bool {
        match self.is_plain {
            true => {
                differ(&row[HEADER_WORDS..self.sent_width], &older[HEADER_WORDS..self.sent_width])
            }
            false => self
                .parts
                .iter()
                .any(|part| differ(&row[part.predicted()], &older[part.predicted()])),
        }
    }

    pub(crate) fn has_lines(&self) -> bool {
        self.width != self.sent_width
    }

    /// The blobs that a row of this archetype names.
    #[inline]
    pub(crate) fn blobs(&self, row: &[i64]) -> impl Iterator<Item = i64> {
        self.parts.iter().filter(|part| part.is_sized).map(|part| row[part.words().start])
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Archetypes {
    all: Vec<Archetype>,
    by_components: BTreeMap<Vec<u16>, ArchetypeId>,
    /// The other clearances that viewers have had, and what each leaves of each archetype.
    unusual: Vec<Clearance>,
    seen_as: FxHashMap<(ArchetypeId, Clearance), ArchetypeId>,
    /// About how much memory these take.
    pub(crate) size_words: usize,
}

impl Archetypes {
    pub(crate) fn new(layout: &RowLayout) -> Self {
        let mut archetypes = Self::default();
        archetypes.intern(layout, &mut []);
        archetypes
    }

    #[inline(always)]
    pub(crate) fn get(&self, id: ArchetypeId) -> &Archetype {
        &self.all[id as usize]
    }

    #[inline(always)]
    pub(crate) fn of(&self, row: &[i64]) -> &Archetype {
        self.get(archetype_of(row))
    }

    /// The parts of a row, which is empty where there is no entity.
    #[inline]
    pub(crate) fn parts_of(&self, row: &[i64]) -> &[Part] {
        if row.is_empty() { &[] } else { &self.of(row).parts }
    }

    /// The parts of a server's row that a viewer is sent, in their places in that row.
    #[inline(always)]
    pub(crate) fn seen_as(&self, row: &[i64], clearance: Clearance) -> ArchetypeId {
        let usual = self.of(row).seen_as.get(clearance.slot()).copied();
        usual.unwrap_or_else(|| self.seen_as[&(archetype_of(row), clearance)])
    }

    /// Lets [`seen_as`](Self::seen_as) be asked of these clearances.
    pub(crate) fn prepare_for(&mut self, layout: &RowLayout, clearances: [Clearance; 2]) {
        for clearance in clearances {
            if !Clearance::USUAL.contains(&clearance) && !self.unusual.contains(&clearance) {
                self.unusual.push(clearance);
                let of_rows = self.by_components.iter().filter(|it| it.0.iter().all(|&c| c < GAP));
                for id in Vec::from_iter(of_rows.map(|it| *it.1)) {
                    self.narrow(layout, id, clearance);
                }
            }
        }
    }

    /// The archetype with these distinct components, which are sorted in passing.
    pub(crate) fn intern(&mut self, layout: &RowLayout, components: &mut [u16]) -> ArchetypeId {
        // In this order, each of the usual clearances sees a prefix of the row.
        let audience = |&component: &u16| layout.components[usize::from(component)].audience;
        components.sort_unstable_by_key(|component| (audience(component), *component));
        self.find_or_add(layout, components)
    }

    fn find_or_add(&mut self, layout: &RowLayout, components: &[u16]) -> ArchetypeId {
        if let Some(&id) = self.by_components.get(components) {
            return id;
        }
        let id = self.all.len() as ArchetypeId;
        self.all.push(lay_out(layout, components));
        self.by_components.insert(components.to_vec(), id);
        self.size_words += 16 + 3 * components.len() + self.get(id).guides.size_words();
        if components.iter().all(|&component| component < GAP) {
            for clearance in Clearance::USUAL.into_iter().chain(self.unusual.clone()) {
                self.narrow(layout, id, clearance);
            }
        }
        id
    }

    /// Works out what a clearance leaves of an archetype.
    fn narrow(&mut self, layout: &RowLayout, id: ArchetypeId, clearance: Clearance) {
        let mut components = Vec::from_iter(self.get(id).parts.iter().map(|part| {
            let is_seen = part.audience != Audience::Nobody
                && layout.components[usize::from(part.component)].is_sent_with(clearance);
            if is_seen { part.component } else { part.component | GAP }
        }));
        while components.pop_if(|last| *last >= GAP).is_some() {}
        let seen = self.find_or_add(layout, &components);
        match self.all[id as usize].seen_as.get_mut(clearance.slot()) {
            Some(usual) => *usual = seen,
            None => _ = self.seen_as.insert((id, clearance), seen),
        }
    }
}

fn lay_out(layout: &RowLayout, components: &[u16]) -> Archetype {
    let of = |component: u16| &layout.components[usize::from(component & !GAP)];
    let sent_width = HEADER_WORDS + components.iter().map(|&c| of(c).row_width()).sum::<usize>();
    let (mut end, mut width) = (HEADER_WORDS as u32, sent_width as u32);
    let parts = components.iter().map(|&component| {
        let (it, start) = (of(component), end);
        end += it.row_width() as u32;
        let (mut value_start, mut value_end) = (start, end);
        if !it.lines.is_empty() {
            value_start = width;
            width += it.value_width as u32;
            value_end = width;
        }
        let (audience, is_sized) = (it.audience, it.is_sized);
        let (predicted_end, first_lane) = (start + it.value_width as u32, it.first_lane as u32);
        Part {
            component,
            audience,
            is_sized,
            start,
            predicted_end,
            end,
            first_lane,
            value_start,
            value_end,
        }
    });
    let parts: Vec<_> = parts.filter(|part| part.component < GAP).collect();
    let fingerprint =
        parts.iter().fold(0, |all, it| (all * 31 + usize::from(it.component) + 1) % 8191);
    let is_plain = parts.len() == components.len()
        && parts.iter().all(|part| part.predicted() == part.words());
    let guides = Guides::place(&layout.guides, |component| {
        let key = |component| (of(component).audience, component);
        let at = parts.binary_search_by_key(&key(component), |it| key(it.component));
        at.ok().map(|at| parts[at].words().start)
    });
    let (width, seen_as) = (width as usize, [EMPTY; _]);
    Archetype { parts, sent_width, width, seen_as, is_plain, fingerprint, guides }
}
