//! Finds the entities near a point.

use super::visibility::Point;
use crate::replication::hashing::IntMap;

type CellKey = (i32, i32, i32);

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
    cells: Vec<Vec<(u32, Point)>>,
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

    #[inline]
    pub(super) fn put(&mut self, index: u32, point: Point) {
        let [x, y, z] = point.0.map(|value| self.coordinate(value));
        match self.places.get(index as usize) {
            Some(Some(place)) if place.key == (x, y, z) => {
                self.cells[place.cell as usize][place.member as usize].1 = point;
            }
            _ => self.refile(index, point, (x, y, z)),
        }
    }

    fn refile(&mut self, index: u32, point: Point, key: CellKey) {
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
        members.push((index, point));
        self.len += 1;
    }

    pub(super) fn remove(&mut self, index: u32) {
        let Some(place) = self.places.get_mut(index as usize).and_then(Option::take) else {
            return;
        };
        let members = &mut self.cells[place.cell as usize];
        members.swap_remove(place.member as usize);
        if let Some(&(moved, _)) = members.get(place.member as usize) {
            self.places[moved as usize] = Some(place);
        }
        self.len -= 1;
    }

    /// Calls `found` with each index within `radius`, and its squared distance.
    #[inline]
    pub(super) fn search(&self, center: Point, radius: f32, mut found: impl FnMut(u32, f32)) {
        let mut visit = |members: &Vec<(u32, Point)>| {
            for &(index, point) in members {
                let distance_squared = center.distance_squared(point);
                if distance_squared <= radius * radius {
                    found(index, distance_squared);
                }
            }
        };
        let [xs, ys, zs] = [0, 1, 2].map(|axis| {
            let low = self.coordinate(center.0[axis] - radius).max(self.bounds[axis].0);
            low..=self.coordinate(center.0[axis] + radius).min(self.bounds[axis].1)
        });
        let lengths = [&xs, &ys, &zs].map(|range| range.size_hint().0);
        if lengths.contains(&0) {
            return;
        }
        if lengths.into_iter().fold(1, usize::saturating_mul) > self.cells.len() {
            return self.cells.iter().for_each(visit);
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
            old.cells.into_iter().flatten().for_each(|(index, point)| self.put(index, point));
        }
    }
}
