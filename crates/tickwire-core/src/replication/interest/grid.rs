//! Finds the entities near a point.

use rustc_hash::FxHashMap;

use super::search::Search;
use super::visibility::{Point, View};
use crate::replication::indexes::{Block, Index, IndexSet};

type CellKey = (i32, i32, i32);

/// Where an entity is filed.
#[derive(Clone, Copy, Debug)]
struct Place {
    key: CellKey,
    cell: u32,
    member: u32,
}

#[derive(Debug, Default)]
struct GridCell {
    members: Vec<(Index, Point)>,
    /// The same indexes, for the views that hold the whole cell.
    indexes: IndexSet,
    /// The corners of a box that has held every member since the cell was last empty.
    corners: [[f32; 3]; 2],
    /// Whether one of those had a position that is not a number, which no view holds.
    has_nan: bool,
}

impl GridCell {
    #[inline]
    fn cover(&mut self, Point(point): Point) {
        for (axis, at) in point.into_iter().enumerate() {
            let [low, high] = &mut self.corners;
            low[axis] = if at < low[axis] { at } else { low[axis] };
            high[axis] = if at > high[axis] { at } else { high[axis] };
            self.has_nan |= at.is_nan();
        }
    }

    #[inline]
    fn search(&self, view: &View, found: &mut Search) {
        let ([low, high], Point(center)) = (self.corners, view.center);
        let nearest = Point([0, 1, 2].map(|axis| center[axis].max(low[axis]).min(high[axis])));
        let furthest = Point([0, 1, 2].map(|axis| {
            if center[axis] - low[axis] > high[axis] - center[axis] {
                low[axis]
            } else {
                high[axis]
            }
        }));
        if view.holds(view.center.distance_squared(furthest), false) && !self.has_nan {
            found.add_all(self.indexes.blocks());
        } else if view.holds(view.center.distance_squared(nearest), true) {
            // About half are within reach, so this does not branch on it.
            for &(index, point) in &self.members {
                let (Block { at, bits }, distance_squared) =
                    (Block::of(index), view.center.distance_squared(point));
                let [inner, outer] =
                    [false, true].map(|it| u64::from(view.holds(distance_squared, it)));
                found.add(at, bits * inner, bits * outer);
            }
        }
    }
}

/// A sparse grid. A flat world fills one layer of it, and only that layer is searched.
#[derive(Debug)]
pub(super) struct Grid {
    cell_size: f32,
    by_key: FxHashMap<CellKey, u32>,
    cells: Vec<GridCell>,
    /// By entity index.
    places: Vec<Option<Place>>,
    /// Per axis, the lowest and highest cell in use.
    bounds: [(i32, i32); 3],
    len: usize,
}

impl Grid {
    pub(super) fn new(cell_size: f32) -> Self {
        let (by_key, cells, places) = Default::default();
        Self { cell_size, by_key, cells, places, bounds: [(i32::MAX, i32::MIN); 3], len: 0 }
    }

    #[inline]
    fn coordinate(&self, value: f32) -> i32 {
        // Rounds down without `floor`, which is a library call on the default x86-64 target.
        let scaled = value / self.cell_size;
        (scaled as i32).saturating_sub(i32::from(scaled < 0.0))
    }

    #[inline]
    pub(super) fn put(&mut self, index: Index, point: Point) {
        let [x, y, z] = point.0.map(|value| self.coordinate(value));
        match self.places.get(index.slot()) {
            Some(Some(place)) if place.key == (x, y, z) => {
                let cell = &mut self.cells[place.cell as usize];
                cell.members[place.member as usize].1 = point;
                cell.cover(point);
            }
            _ => self.refile(index, point, (x, y, z)),
        }
    }

    fn refile(&mut self, index: Index, point: Point, key: CellKey) {
        self.remove(index);
        let at = *self.by_key.entry(key).or_insert_with(|| {
            self.cells.push(GridCell::default());
            self.cells.len() as u32 - 1
        });
        for (bounds, at) in self.bounds.iter_mut().zip(<[i32; 3]>::from(key)) {
            *bounds = (bounds.0.min(at), bounds.1.max(at));
        }
        if self.places.len() <= index.slot() {
            self.places.resize(index.slot() + 1, None);
        }
        let cell = &mut self.cells[at as usize];
        if cell.members.is_empty() {
            (cell.corners, cell.has_nan) = ([[f32::INFINITY; 3], [f32::NEG_INFINITY; 3]], false);
        }
        self.places[index.slot()] =
            Some(Place { key, cell: at, member: cell.members.len() as u32 });
        cell.members.push((index, point));
        cell.indexes.insert(index);
        cell.cover(point);
        self.len += 1;
    }

    pub(super) fn remove(&mut self, index: Index) {
        let Some(place) = self.places.get_mut(index.slot()).and_then(Option::take) else {
            return;
        };
        let cell = &mut self.cells[place.cell as usize];
        cell.indexes.remove(index);
        cell.members.swap_remove(place.member as usize);
        if let Some(&(moved, _)) = cell.members.get(place.member as usize) {
            self.places[moved.slot()] = Some(place);
        }
        self.len -= 1;
    }

    pub(super) fn search(&self, view: &View, found: &mut Search) {
        let radius = view.outer_radius();
        let [xs, ys, zs] = [0, 1, 2].map(|axis| {
            let low = self.coordinate(view.center.0[axis] - radius).max(self.bounds[axis].0);
            low..=self.coordinate(view.center.0[axis] + radius).min(self.bounds[axis].1)
        });
        let lengths = [&xs, &ys, &zs].map(|range| range.size_hint().0);
        if lengths.contains(&0) {
            return;
        }
        if lengths.into_iter().fold(1, usize::saturating_mul) > self.cells.len() {
            return self.cells.iter().for_each(|cell| cell.search(view, found));
        }
        for x in xs {
            for y in ys.clone() {
                let cells = zs.clone().filter_map(|z| self.by_key.get(&(x, y, z)));
                cells.for_each(|&cell| self.cells[cell as usize].search(view, found));
            }
        }
    }

    /// Files everything again if the cells are far from half of `radius` in size, or if most of
    /// the grid's memory is left over from entities that have gone or moved on.
    pub(super) fn fit(&mut self, radius: f32, index_end: Index) {
        let ideal = if radius.is_normal() { radius / 2.0 } else { self.cell_size };
        let is_spare =
            self.cells.len() > 4096 + 4 * self.len || self.places.len() > index_end.slot();
        if is_spare || !(0.5..=2.0).contains(&(self.cell_size / ideal)) {
            let old = std::mem::replace(self, Self::new(ideal));
            let members = old.cells.into_iter().flat_map(|cell| cell.members);
            members.for_each(|(index, point)| self.put(index, point));
        }
    }
}
