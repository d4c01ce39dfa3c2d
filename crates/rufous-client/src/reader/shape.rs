//! Hits have the same keys in the same order, so what stood between two values of one object is
//! expected again in the next. Comparing it is far cheaper than reading it.

use std::ops::Range;

use wide::u8x32;

/// The bytes from one member's value, or an object's start, up to the next value: `,"title":`
#[derive(Clone)]
pub(super) struct Joint {
    bytes: u8x32,
    /// A bit for each byte that must be equal. A joint that is too long needs more than there are.
    needed: u64,
    pub length: usize,
    /// Where the key stood the first time, without its quotes.
    pub key: Range<usize>,
    /// Whether a selector went into its value.
    pub is_wanted: bool,
}

const LONGEST: usize = 32;
const MOST_MEMBERS: usize = 256;

impl Joint {
    pub fn new(bytes: &[u8], key: Range<usize>, is_wanted: bool) -> Self {
        let (mut padded, length) = ([0; LONGEST], bytes.len());
        let start = padded.get_mut(..length).map(|start| start.copy_from_slice(bytes));
        let needed = start.map_or(u64::MAX, |()| (1 << length) - 1);
        Self { bytes: padded.into(), needed, length, key, is_wanted }
    }

    #[inline(always)]
    pub fn is_at(&self, body: &[u8], at: usize) -> bool {
        let found = body.get(at..).and_then(<[u8]>::first_chunk).copied().map(u8x32::from);
        found.is_some_and(|found| {
            self.needed & !u64::from(found.simd_eq(self.bytes).to_bitmask()) == 0
        })
    }
}

/// The last object that was read at one depth.
#[derive(Default)]
pub(super) struct Shape {
    /// The places of the selectors that ran over it.
    pub ops: Vec<usize>,
    pub joints: Vec<Joint>,
}

impl Shape {
    /// A joint stays at its member's place, since only the first has a brace where others have a comma.
    pub fn remember(&mut self, member: usize, joint: impl FnOnce() -> Joint) {
        if member < self.joints.len() {
            self.joints[member] = joint();
        } else if member == self.joints.len() && member < MOST_MEMBERS {
            self.joints.push(joint());
        }
    }
}
