//! Brings each search's events together, wherever in the logs they stand.
//!
//! The events wait in temporary files, among which a hash of the search deals them. Only one of those
//! files is in memory at a time.

use std::io::{self, BufWriter, Read, Seek, Write};

use tempfile::SpooledTempFile;

const SHARES: usize = 64;
/// A share of this size or less never reaches the disk.
const BYTES_KEPT_IN_MEMORY: usize = 32 << 10;
const EVENT_BYTES: usize = 24;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum EventKind {
    /// A query record.
    Search,
    /// One of the hits that a query record lists.
    Listed,
    Impression,
    /// The action with this index among those that count.
    Action(u16),
}

/// A record, with numbers in place of its texts.
#[derive(Clone, Copy)]
pub(super) struct Event {
    pub search: u64,
    pub kind: EventKind,
    pub source: u16,
    pub query: Option<u32>,
    pub document: u32,
    pub position: Option<u16>,
}

impl Event {
    fn write(self, out: &mut impl Write) -> io::Result<()> {
        let kind = match self.kind {
            EventKind::Search => 0,
            EventKind::Listed => 1,
            EventKind::Impression => 2,
            EventKind::Action(index) => 3 + u64::from(index),
        };
        let (query, position) = (self.query.unwrap_or(u32::MAX), self.position.unwrap_or(u16::MAX));
        let words = [
            self.search,
            u64::from(query) << 32 | u64::from(self.document),
            kind << 32 | u64::from(self.source) << 16 | u64::from(position),
        ];
        out.write_all(words.map(u64::to_le_bytes).as_flattened())
    }

    fn read(bytes: &[u8; EVENT_BYTES]) -> Self {
        let [search, pair, rest] =
            [0, 1, 2].map(|word| u64::from_le_bytes(bytes.as_chunks().0[word]));
        Self {
            search,
            kind: match rest >> 32 {
                0 => EventKind::Search,
                1 => EventKind::Listed,
                2 => EventKind::Impression,
                code => EventKind::Action((code - 3) as u16),
            },
            source: (rest >> 16) as u16,
            query: Some((pair >> 32) as u32).filter(|query| *query != u32::MAX),
            document: pair as u32,
            position: Some(rest as u16).filter(|position| *position != u16::MAX),
        }
    }
}

pub(super) struct WaitingEvents(Vec<BufWriter<SpooledTempFile>>);

impl WaitingEvents {
    pub fn new() -> Self {
        let share = |_| BufWriter::new(SpooledTempFile::new(BYTES_KEPT_IN_MEMORY));
        Self((0..SHARES).map(share).collect())
    }

    pub fn push(&mut self, event: Event) -> io::Result<()> {
        event.write(&mut self.0[event.search as usize % SHARES])
    }

    /// Hands over each search's events, in the order in which they were pushed.
    pub fn for_each_search(self, mut visit: impl FnMut(&mut [Event])) -> io::Result<()> {
        for share in self.0 {
            let (mut file, mut bytes) = (share.into_inner()?, Vec::new());
            file.rewind()?;
            file.read_to_end(&mut bytes)?;
            let mut events = Vec::from_iter(bytes.as_chunks().0.iter().map(Event::read));
            drop(bytes);
            events.sort_by_key(|event| event.search);
            events.chunk_by_mut(|a, b| a.search == b.search).for_each(&mut visit);
        }
        Ok(())
    }
}
