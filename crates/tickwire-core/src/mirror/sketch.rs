//! Finds which hashes differ between two large sets, in a message whose size follows the number
//! that differ: an invertible Bloom lookup table (Goodrich and Mitzenmacher).

use super::ObjectId;
use super::id::{IdMap, IdSet};
use super::random::mix;
use crate::wire::{BitReader, BitWriter, WireError};

/// Each item goes in one cell of each of this many equal parts.
const PARTS: usize = 4;

/// Fits one packet, and tells about eight differing groups.
const FIRST_CELLS: usize = 28;

/// Each level has four times the cells of the one before. The last tells about 2,500 groups.
pub(super) const MAX_LEVEL: u8 = 4;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Cell {
    id: u64,
    hash: u32,
    check: u32,
}

impl Cell {
    fn toggle(&mut self, other: Self) {
        self.id ^= other.id;
        self.hash ^= other.hash;
        self.check ^= other.check;
    }
}

#[derive(Clone, Debug)]
pub(super) struct Sketch {
    pub(super) level: u8,
    /// Differs between attempts, so that an unlucky placing does not repeat.
    salt: u64,
    cells: Vec<Cell>,
}

impl Sketch {
    pub(super) fn new(level: u8, salt: u64, hashes: &IdMap<u64>) -> Self {
        let cells = vec![Cell::default(); FIRST_CELLS << (2 * level)];
        let mut sketch = Self { level, salt, cells };
        sketch.toggle_all(hashes);
        sketch
    }

    fn toggle_all(&mut self, hashes: &IdMap<u64>) {
        for (id, &hash) in hashes {
            self.toggle(id.to_bits(), mix(hash ^ self.salt) as u32);
        }
    }

    fn key(&self, id: u64, hash: u32) -> u64 {
        mix(mix(id ^ self.salt) ^ u64::from(hash))
    }

    fn toggle(&mut self, id: u64, hash: u32) -> [usize; PARTS] {
        let key = self.key(id, hash);
        let part_cells = self.cells.len() / PARTS;
        std::array::from_fn(|part| {
            let within = mix(key.wrapping_add(part as u64)) % part_cells as u64;
            let index = part * part_cells + within as usize;
            self.cells[index].toggle(Cell { id, hash, check: key as u32 });
            index
        })
    }

    /// The ids whose hash differs from `hashes`, or that only one side has. `None` when there are
    /// too many for a sketch of this size.
    pub(super) fn differences(mut self, hashes: &IdMap<u64>) -> Option<IdSet> {
        self.toggle_all(hashes);
        let mut found = IdSet::default();
        let mut candidates: Vec<usize> = (0..self.cells.len()).collect();
        // An honest sketch gives at most one item per cell; a forged one could go round for ever.
        let mut items_left = self.cells.len();
        while let Some(index) = candidates.pop() {
            let cell = self.cells[index];
            if cell != Cell::default() && cell.check == self.key(cell.id, cell.hash) as u32 {
                items_left = items_left.checked_sub(1)?;
                found.insert(ObjectId::from_bits(cell.id));
                candidates.extend(self.toggle(cell.id, cell.hash));
            }
        }
        self.cells.iter().all(|cell| *cell == Cell::default()).then_some(found)
    }

    pub(super) fn write(&self, writer: &mut BitWriter) {
        writer.write_unsigned(self.level.into());
        writer.write_unsigned(self.salt);
        for cell in &self.cells {
            writer.write(cell.id, 64);
            writer.write(cell.hash.into(), 32);
            writer.write(cell.check.into(), 32);
        }
    }

    pub(super) fn read(reader: &mut BitReader<'_>) -> Result<Self, WireError> {
        let level = reader.read_at_most(MAX_LEVEL.into(), "too large a sketch")? as u8;
        let mut sketch = Self::new(level, reader.read_unsigned()?, &IdMap::default());
        for cell in &mut sketch.cells {
            cell.id = reader.read(64)?;
            cell.hash = reader.read(32)? as u32;
            cell.check = reader.read(32)? as u32;
        }
        Ok(sketch)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hashes(count: u64) -> IdMap<u64> {
        (1..=count).map(|id| (ObjectId::from_bits(id), mix(id))).collect()
    }

    #[test]
    fn changed_missing_and_extra_ids_are_found_among_many() {
        let (ours, mut theirs) = (hashes(20_000), hashes(20_001));
        theirs.insert(ObjectId::from_bits(7), 0);
        theirs.remove(&ObjectId::from_bits(900));
        let found = Sketch::new(0, 1, &theirs).differences(&ours);
        assert_eq!(found, Some([7, 900, 20_001].map(ObjectId::from_bits).into_iter().collect()));
    }

    #[test]
    fn too_many_differences_need_a_larger_sketch() {
        let (ours, theirs) = (hashes(1000), hashes(1200));
        assert_eq!(Sketch::new(0, 1, &theirs).differences(&ours), None);
        assert_eq!(Sketch::new(2, 1, &theirs).differences(&ours).map(|ids| ids.len()), Some(200));
    }
}
