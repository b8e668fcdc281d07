//! A Merkle diff: two peers descend the hash tree to the leaves in which their snapshots differ.
//!
//! A subtree has 32 children: the root's are sections, a section's are sectors, and so on by the
//! scattered key. In each round the follower sends its sums for the children of the open subtrees,
//! and the owner answers with the children to open next and those that it will send whole.
//!
//! The follower's pipe holds the sums of every round, one after another. The owner's holds the
//! answers of every round, then the length of the roster and the patch, and then those.

use core::ops::Range;

use rubblestep_core::Snapshot;
use rubblestep_core::file::FileError;
use rubblestep_core::patch::Heading;
use rubblestep_core::store::scatter;

/// The most subtrees that are opened. Children that differ beyond that are sent whole.
const NODES: usize = 40;
const DIGIT_BITS: u32 = 5;
const DEEPEST: u32 = 8;
const SUMS_BYTES: usize = 4 << DIGIT_BITS;
const ANSWER_BYTES: usize = 8;
const LENGTH_BYTES: usize = 4;
/// The most that a follower sends in one diff.
pub const ALL_SUMS_BYTES: usize = NODES * SUMS_BYTES;
/// What a diff needs beside the snapshots and the patch.
pub const DIFF_BYTES: usize = ALL_SUMS_BYTES + NODES * ANSWER_BYTES + LENGTH_BYTES;
/// The children of a node with fewer leaves or bytes cost less to send than to open.
const WORTH_OPENING: (u32, u32) = (48, 8192);

#[derive(Clone, Copy, Debug, Default)]
struct Subtree {
    path: u64,
    depth: u32,
    /// The children that are sent whole.
    changed: u32,
}

impl Subtree {
    fn shift(&self) -> u32 {
        64 - DIGIT_BITS * (self.depth + 1)
    }

    fn child_holding(&self, path: u64) -> Option<usize> {
        let digits = (path ^ self.path) >> self.shift();
        (digits >> DIGIT_BITS == 0).then_some(digits as usize)
    }
}

/// The root has 32 children for 256 section tags. The tags in use come in short runs that start at
/// multiples of 32, so shifting each run on by nine keeps them in separate children.
fn path_of(leaf: Heading) -> u64 {
    let tag = u64::from(leaf.section.0);
    (tag + 9 * (tag / 32)) << (64 - DIGIT_BITS) | scatter(leaf.key) >> DIGIT_BITS
}

#[derive(Clone, Debug)]
pub struct MerkleDiff {
    nodes: [Subtree; NODES],
    open: Range<usize>,
}

impl Default for MerkleDiff {
    fn default() -> Self {
        Self {
            nodes: [Subtree::default(); NODES],
            open: 0..1,
        }
    }
}

impl MerkleDiff {
    pub fn is_over(&self) -> bool {
        self.open.is_empty()
    }

    /// Where this round's sums lie among all of them.
    pub fn sums(&self) -> Range<usize> {
        self.open.start * SUMS_BYTES..self.open.end * SUMS_BYTES
    }

    /// The same for the answers to those.
    pub fn answers(&self) -> Range<usize> {
        self.open.start * ANSWER_BYTES..self.open.end * ANSWER_BYTES
    }

    /// Where the patch's length lies in the owner's pipe, if this round is the last.
    pub fn patch_length(&self) -> Range<usize> {
        self.answers().end..self.answers().end + LENGTH_BYTES
    }

    pub fn is_changed(&self, leaf: Heading) -> bool {
        let path = path_of(leaf);
        let has_it = |node: &Subtree| {
            node.child_holding(path)
                .is_some_and(|child| node.changed >> child & 1 == 1)
        };
        self.nodes[..self.open.end].iter().any(has_it)
    }

    /// Mixes the leaves of `snapshot` into this round's `sums`, so that doing it for an equal one
    /// leaves zeros. Gives the count and size of each open node's leaves.
    #[inline(never)]
    pub fn mix(
        &self,
        snapshot: &Snapshot<'_>,
        sums: &mut [u8],
    ) -> Result<[(u32, u32); NODES], FileError> {
        let (mut cursor, mut sizes) = (snapshot.cursor(), [(0u32, 0u32); NODES]);
        let (sums, _) = sums.as_chunks_mut::<4>();
        while let Some(leaf) = cursor.advance()? {
            let path = path_of(leaf);
            let mut open = self.nodes[self.open.clone()].iter().enumerate();
            if let Some((at, child)) =
                open.find_map(|(at, node)| Some((at, node.child_holding(path)?)))
            {
                let sum = &mut sums[at << DIGIT_BITS | child];
                *sum = (u32::from_le_bytes(*sum) ^ cursor.digest()?).to_le_bytes();
                sizes[at] = (
                    sizes[at].0.saturating_add(1),
                    sizes[at].1.saturating_add(leaf.len),
                );
            }
        }
        Ok(sizes)
    }

    /// The owner's part of a round: compares the peer's `sums` with its own, and writes `answers`.
    pub fn answer(
        &mut self,
        snapshot: &Snapshot<'_>,
        sums: &mut [u8],
        answers: &mut [u8],
    ) -> Result<(), FileError> {
        let sizes = self.mix(snapshot, sums)?;
        let sums = sums
            .chunks(SUMS_BYTES)
            .zip(sizes)
            .zip(&self.nodes[self.open.clone()]);
        for (((sums, (leaves, bytes)), node), answer) in sums.zip(answers.chunks_mut(ANSWER_BYTES))
        {
            let differing = sums
                .chunks(4)
                .rfold(0, |set, sum| set << 1 | u32::from(sum != [0; 4]));
            let large = node.depth == 0 || (leaves > WORTH_OPENING.0 && bytes > WORTH_OPENING.1);
            answer[..4].copy_from_slice(&differing.to_le_bytes());
            answer[4..].copy_from_slice(&(differing * u32::from(large)).to_le_bytes());
        }
        self.descend(answers);
        Ok(())
    }

    /// Goes on to the next round by this one's `answers`, which may be any bytes.
    pub fn descend(&mut self, answers: &[u8]) {
        let (words, mut end) = (answers.as_chunks::<4>().0, self.open.end);
        for (at, answer) in self.open.clone().zip(words.chunks(2)) {
            let (mut node, large) = (self.nodes[at], u32::from_le_bytes(answer[1]));
            node.changed = u32::from_le_bytes(answer[0]);
            for child in (0..1 << DIGIT_BITS).filter(|child| large >> child & 1 == 1) {
                if end < NODES && node.depth < DEEPEST {
                    self.nodes[end] = Subtree {
                        path: node.path | child << node.shift(),
                        depth: node.depth + 1,
                        changed: 0,
                    };
                    (node.changed, end) = (node.changed & !(1 << child), end + 1);
                }
            }
            self.nodes[at] = node;
        }
        self.open = self.open.end..end;
    }
}
