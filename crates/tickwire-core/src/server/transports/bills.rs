//! What is in each of the game's messages, kept from when it is sealed until it has been sent.

use std::cell::Cell;

use crate::ledger::Ledger;
use crate::schema::MessageInfo;
use crate::wire::BitWriter;

/// Fewer items than this are not worth a sweep.
const MIN_SWEPT_ITEMS: usize = 1024;

#[derive(Clone, Copy, Default)]
struct Item {
    receipt: u64,
    /// Among the message's subfields, after which comes its envelope.
    row: usize,
    bits: u32,
    count: u32,
}

#[derive(Default)]
pub(in crate::server) struct Bills {
    /// In order of receipt.
    items: Vec<Item>,
    /// How many the last sweep left.
    kept_items: usize,
    /// The receipts that the next sweep keeps.
    pub(super) queued: Vec<u64>,
    discarded: BitWriter,
}

impl Bills {
    /// Notes a message of these words, which is `sealed_bytes` long in its envelope.
    pub(in crate::server) fn add(
        &mut self,
        receipt: u64,
        (info, words): (&MessageInfo, &[i64]),
        sealed_bytes: usize,
    ) {
        let (start, subfields) = (self.items.len(), info.subfield_count());
        self.items.extend((0..subfields).map(|row| Item { receipt, row, ..Item::default() }));
        let items = Cell::from_mut(&mut self.items[start..]).as_slice_of_cells();
        self.discarded.clear();
        info.itemize(None, words, &mut self.discarded, &mut |_, _| {}, &|row, bits, count| {
            items[row].update(|it| Item { bits: it.bits + bits, count: it.count + count, ..it });
        });
        self.items.extract_if(start.., |it| it.bits == 0 && it.count == 0).for_each(drop);
        let bits = (sealed_bytes * 8 - self.discarded.len_bits()) as u32;
        self.items.push(Item { receipt, row: subfields, bits, count: 1 });
    }

    /// Charges for one recipient, who has now been sent all of the message.
    pub(super) fn charge(&self, receipt: u64, message_index: usize, ledger: &mut Ledger) {
        let start = self.items.partition_point(|item| item.receipt < receipt);
        for item in self.items[start..].iter().take_while(|item| item.receipt == receipt) {
            ledger.charge_call_field(message_index, item.row, item.bits.into(), item.count.into());
        }
    }

    /// A link drops messages without a word, so the bills that are done with must be looked for.
    pub(super) fn wants_sweep(&self) -> bool {
        self.items.len() >= 2 * self.kept_items + MIN_SWEPT_ITEMS
    }

    pub(super) fn sweep(&mut self) {
        self.queued.sort_unstable();
        self.items.retain(|item| self.queued.binary_search(&item.receipt).is_ok());
        self.kept_items = self.items.len();
        let room = 4 * (self.kept_items.max(self.queued.len()) + MIN_SWEPT_ITEMS);
        self.queued.clear();
        self.queued.shrink_to(room);
        self.items.shrink_to(room);
        self.discarded.shrink();
    }
}
