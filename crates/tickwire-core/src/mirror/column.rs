//! The values of one class, behind an interface that knows only words.

use std::any::Any;

use crate::Replicate;
use crate::schema::Schema;

pub(super) trait Column: Any + Send + Sync {
    /// Appends a row's words, and returns how many values did not fit their field.
    fn write_words(&self, schema: &Schema, row: u32, words: &mut Vec<i64>) -> u32;

    fn read_words(&mut self, schema: &Schema, row: u32, words: &[i64]);

    fn clear(&mut self, row: u32);

    /// Keeps only `rows`, numbered anew in that order.
    fn keep(&mut self, rows: &[u32]);
}

pub(super) struct Values<T>(Vec<Option<T>>);

impl<T: Replicate + Send + Sync> Values<T> {
    pub(super) fn boxed() -> Box<dyn Column> {
        Box::new(Self(Vec::new()))
    }
}

impl<T> Values<T> {
    pub(super) fn get(&self, row: u32) -> Option<&T> {
        self.0.get(row as usize)?.as_ref()
    }

    pub(super) fn get_mut(&mut self, row: u32) -> Option<&mut T> {
        self.0.get_mut(row as usize)?.as_mut()
    }

    pub(super) fn set(&mut self, row: u32, value: T) {
        if self.0.len() <= row as usize {
            self.0.resize_with(row as usize + 1, || None);
        }
        self.0[row as usize] = Some(value);
    }
}

impl<T: Replicate + Send + Sync> Column for Values<T> {
    fn write_words(&self, schema: &Schema, row: u32, words: &mut Vec<i64>) -> u32 {
        self.get(row).map_or(0, |value| schema.write_words(value, words))
    }

    fn read_words(&mut self, schema: &Schema, row: u32, words: &[i64]) {
        self.set(row, schema.read_words(words, &|_| true));
    }

    fn clear(&mut self, row: u32) {
        self.0[row as usize] = None;
    }

    fn keep(&mut self, rows: &[u32]) {
        self.0 = rows.iter().map(|&row| self.0[row as usize].take()).collect();
    }
}
