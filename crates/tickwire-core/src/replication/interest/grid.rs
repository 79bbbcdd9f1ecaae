//! Finds the entities near a point.

use super::visibility::Point;
use crate::prefetch;
use crate::replication::hashing::IntMap;

type CellKey = (i32, i32, i32);

/// An entity's index, and whether nearness is its whole rule, so that a search need look no
/// further.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Member(u32);

impl Member {
    pub(super) fn new(index: u32, is_only_nearby: bool) -> Self {
        Self(index << 1 | u32::from(is_only_nearby))
    }

    pub(super) fn index(self) -> u32 {
        self.0 >> 1
    }

    pub(super) fn is_only_nearby(self) -> bool {
        self.0 & 1 == 1
    }
}

/// Where an entity is filed.
#[derive(Clone, Copy, Debug)]
struct Place {
    key: CellKey,
    cell: u32,
    member: u32,
}

/// A sparse grid. A flat world fills one layer of it, and only that layer is searched.
#[derive(Debug)]
pub(super) struct Grid {
    cell_size: f32,
    by_key: IntMap<CellKey, u32>,
    cells: Vec<Vec<(Member, Point)>>,
    /// By entity index.
    places: Vec<Option<Place>>,
    /// Per axis, the lowest and highest cell in use.
    bounds: [(i32, i32); 3],
    len: usize,
}

impl Grid {
    pub(super) fn new(cell_size: f32) -> Self {
        let bounds = [(i32::MAX, i32::MIN); 3];
        Self {
            cell_size,
            by_key: IntMap::default(),
            cells: Vec::new(),
            places: Vec::new(),
            bounds,
            len: 0,
        }
    }

    #[inline]
    fn coordinate(&self, value: f32) -> i32 {
        // Rounds down without `floor`, which is a library call on the default x86-64 target.
        let scaled = value / self.cell_size;
        (scaled as i32).saturating_sub(i32::from(scaled < 0.0))
    }

    /// The point's cell along a Z-order curve, which keeps most neighbours together.
    pub(super) fn place_on_curve(&self, point: Point) -> u64 {
        let [x, y, z] = point.0.map(|value| self.coordinate(value) as u64);
        let bit_of_each = |bit: u64| (x >> bit & 1) | (y >> bit & 1) << 1 | (z >> bit & 1) << 2;
        (0..10).fold(0, |place, bit| place | bit_of_each(bit) << (3 * bit))
    }

    /// Files many, with the waits for their cells overlapping.
    pub(super) fn put_all(&mut self, members: &[(Member, Point)]) {
        for (member, _) in members {
            if let Some(Some(place)) = self.places.get(member.index() as usize) {
                prefetch::start_of(&self.cells[place.cell as usize][place.member as usize]);
            }
        }
        members.iter().for_each(|&(member, point)| self.put(member, point));
    }

    #[inline]
    pub(super) fn put(&mut self, member: Member, point: Point) {
        let [x, y, z] = point.0.map(|value| self.coordinate(value));
        match self.places.get(member.index() as usize) {
            Some(Some(place)) if place.key == (x, y, z) => {
                self.cells[place.cell as usize][place.member as usize] = (member, point);
            }
            _ => self.refile(member, point, (x, y, z)),
        }
    }

    fn refile(&mut self, member: Member, point: Point, key: CellKey) {
        let index = member.index();
        self.remove(index);
        let cell = *self.by_key.entry(key).or_insert_with(|| {
            self.cells.push(Vec::new());
            self.cells.len() as u32 - 1
        });
        for (bounds, at) in self.bounds.iter_mut().zip(<[i32; 3]>::from(key)) {
            *bounds = (bounds.0.min(at), bounds.1.max(at));
        }
        if self.places.len() <= index as usize {
            self.places.resize(index as usize + 1, None);
        }
        let members = &mut self.cells[cell as usize];
        self.places[index as usize] = Some(Place { key, cell, member: members.len() as u32 });
        members.push((member, point));
        self.len += 1;
    }

    pub(super) fn remove(&mut self, index: u32) {
        let Some(place) = self.places.get_mut(index as usize).and_then(Option::take) else {
            return;
        };
        let members = &mut self.cells[place.cell as usize];
        members.swap_remove(place.member as usize);
        if let Some(&(moved, _)) = members.get(place.member as usize) {
            self.places[moved.index() as usize] = Some(place);
        }
        self.len -= 1;
    }

    /// Fills `found` with the members within `radius`, each with its squared distance.
    pub(super) fn search(&self, center: Point, radius: f32, found: &mut Vec<(Member, f32)>) {
        found.clear();
        self.for_each_cell(center, radius, prefetch::all_of);
        self.for_each_cell(center, radius, |members| {
            let mut len = found.len();
            found.resize(len + members.len(), Default::default());
            // About half are within reach, so this does not branch on it.
            for &(member, point) in members {
                let distance_squared = center.distance_squared(point);
                found[len] = (member, distance_squared);
                len += usize::from(distance_squared <= radius * radius);
            }
            found.truncate(len);
        });
    }

    #[inline]
    fn for_each_cell(&self, center: Point, radius: f32, mut visit: impl FnMut(&[(Member, Point)])) {
        let [xs, ys, zs] = [0, 1, 2].map(|axis| {
            let low = self.coordinate(center.0[axis] - radius).max(self.bounds[axis].0);
            low..=self.coordinate(center.0[axis] + radius).min(self.bounds[axis].1)
        });
        let lengths = [&xs, &ys, &zs].map(|range| range.size_hint().0);
        if lengths.contains(&0) {
            return;
        }
        if lengths.into_iter().fold(1, usize::saturating_mul) > self.cells.len() {
            return self.cells.iter().for_each(|members| visit(members));
        }
        for x in xs {
            for y in ys.clone() {
                let cells = zs.clone().filter_map(|z| self.by_key.get(&(x, y, z)));
                cells.for_each(|&cell| visit(&self.cells[cell as usize]));
            }
        }
    }

    /// Files everything again if the cells are far from half of `radius` in size, or if most of
    /// the grid's memory is left over from entities that have gone or moved on.
    pub(super) fn fit(&mut self, radius: f32, index_end: u32) {
        let ideal = if radius.is_normal() { radius / 2.0 } else { self.cell_size };
        let is_spare =
            self.cells.len() > 4096 + 4 * self.len || self.places.len() > index_end as usize;
        if is_spare || !(0.5..=2.0).contains(&(self.cell_size / ideal)) {
            let old = std::mem::replace(self, Self::new(ideal));
            old.cells.into_iter().flatten().for_each(|(member, point)| self.put(member, point));
        }
    }
}
