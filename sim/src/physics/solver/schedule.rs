//! Graph colouring: the order in which pairs are solved.
//!
//! Each pair gets a colour that no other pair of either of its bodies has, and the colours are
//! solved one after another. Pairs of one colour cannot affect each other, so it changes no result
//! how they are packed into batches.
//!
//! A large island is divided into bands, and the pairs across a border have colours of their own, which
//! come first. The bands then cannot affect each other either, so threads may take a *share* of
//! them each, and that too changes no result.

use core::ops::Range;

use bytemuck::{Pod, Zeroable};
use rubblestep_core::Limits;
use rubblestep_core::store::{Slice, Slot};

use super::contact::{ManifoldConstraint, PointConstraint};
use super::shares::Shares;
use crate::physics::Pools;
use crate::physics::collide::max_workers;
use crate::physics::island::{Group, Groups};
use crate::physics::lanes::{Lanes, One, SimdLevel, WIDEST};
use crate::physics::manifold::MAX_POINTS;
use crate::physics::narrow_phase::UPDATE_WORDS;
use crate::physics::step::StepView;
use crate::physics::workers::{JobSystem, take_front};

/// The colours of pairs with what never moves. They come last, so that walls have the last word.
const STILL_COLOURS: u32 = 0xFF00_0000;
/// The colours of pairs across a border, if there is one.
const BORDER_COLOURS: u32 = 0xFF;
/// For the pairs of a body that has run out of colours, which are solved one at a time.
const NO_COLOUR: usize = 32;
const BINS: usize = (NO_COLOUR + 1) * MAX_POINTS;

const MANIFOLD_WORDS: usize = size_of::<ManifoldConstraint<One>>() / size_of::<i32>();
const CONTACT_WORDS: usize = size_of::<PointConstraint<One>>() / size_of::<i32>();

/// A pair with points.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct ScheduledPair {
    pub slot: Slot,
    /// The members' indices, in the pair's order.
    pub ends: [u32; 2],
    bin: u16,
    pub len: u8,
    /// Counted from 1, or 0 if the calling thread solves it alone.
    share: u8,
}

impl ScheduledPair {
    fn colour(&self) -> usize {
        usize::from(self.bin) / MAX_POINTS
    }
}

/// Pairs that are solved side by side: a [`ManifoldConstraint`] and then `len` of
/// [`PointConstraint`], in lanes.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Batch {
    first_entry: u32,
    /// Where its words start, in steps of `width`.
    start: u32,
    /// The first member of its share, from which its manifolds count their ends.
    pub base: u32,
    width: u8,
    entries: u8,
    len: u8,
    /// Whether none of the heavier ends can move.
    still: u8,
}

impl Batch {
    #[inline(always)]
    pub fn simd(&self, widest: SimdLevel) -> SimdLevel {
        if self.width > 1 {
            widest
        } else {
            SimdLevel::default()
        }
    }

    #[inline(always)]
    pub fn is_still(&self) -> bool {
        self.still != 0
    }

    #[inline(always)]
    pub fn entries<'e>(&self, all: &'e [ScheduledPair]) -> &'e [ScheduledPair] {
        &all[self.first_entry as usize..][..self.entries.into()]
    }

    #[inline(always)]
    pub fn width(&self) -> usize {
        self.width.into()
    }

    /// Where its words lie among those of its group.
    #[inline(always)]
    pub fn span(&self) -> Range<usize> {
        let start = self.start as usize * self.width();
        start..start + words_for(self.len.into()) * self.width()
    }

    /// Where one lane has the field of its manifold that lies at `offset` in a `ManifoldConstraint<One>`.
    #[inline(always)]
    pub fn manifold_word(&self, lane: usize, offset: usize) -> usize {
        (self.start as usize + offset / size_of::<i32>()) * usize::from(self.width) + lane
    }

    /// The same for a field of one of its contacts.
    #[inline(always)]
    pub fn contact_word(&self, [lane, point]: [usize; 2], offset: usize) -> usize {
        self.manifold_word(lane, words_for(point) * size_of::<i32>() + offset)
    }
}

/// Batches that follow each other, with their words.
#[derive(Default)]
pub(super) struct Batches<'b> {
    batches: &'b [Batch],
    words: &'b mut [i32],
    /// How many words of the group lie before these.
    skipped: usize,
}

impl<'b> Batches<'b> {
    #[inline]
    pub fn len(&self) -> usize {
        self.batches.len()
    }

    /// Splits off the first `len`.
    pub fn take_front(&mut self, len: usize) -> Self {
        let (batches, skipped) = (&self.batches[..len], self.skipped);
        self.batches = &self.batches[len..];
        self.skipped = batches.last().map_or(skipped, |last| last.span().end);
        let words = take_front(&mut self.words, self.skipped - skipped);
        Self {
            batches,
            words,
            skipped,
        }
    }

    #[inline(always)]
    pub fn for_each(self, mut work: impl FnMut(&Batch, &mut [i32])) {
        for batch in self.batches {
            let Range { start, end } = batch.span();
            work(
                batch,
                &mut self.words[start - self.skipped..end - self.skipped],
            );
        }
    }
}

/// The constraints in the words of one batch, with `L` of its width.
#[inline(always)]
pub(super) fn open<L: Lanes>(
    words: &mut [i32],
) -> (&mut ManifoldConstraint<L>, &mut [PointConstraint<L>]) {
    let (manifold, contacts) = words.split_at_mut(MANIFOLD_WORDS * L::WIDTH);
    (
        &mut bytemuck::cast_slice_mut(manifold)[0],
        bytemuck::cast_slice_mut(contacts),
    )
}

#[inline(always)]
const fn words_for(points: usize) -> usize {
    MANIFOLD_WORDS + points * CONTACT_WORDS
}

/// The words that pairs need if they are solved one by one.
const fn least_words([pairs, points]: [usize; 2]) -> usize {
    pairs * MANIFOLD_WORDS + points * CONTACT_WORDS
}

rubblestep_core::carved! {
    /// Room for the [`Schedule`] of each group.
    pub(super) struct Schedules<'a>(limits: &Limits) {
        colours: Slice<'a, u32> = (limits.bodies.saturating_add(max_workers(limits))),
        bins: Slice<'a, u32> = (BINS as u32 * max_workers(limits)),
        unsorted: Slice<'a, ScheduledPair> = (limits.contacts),
        entries: Slice<'a, ScheduledPair> = (limits.contacts),
        batches: Slice<'a, Batch> = (limits.contacts),
        lens: Slice<'a, u32> = (max_workers(limits)),
        /// Enough for all pairs one by one, and for aligning each group's. Wide batches have empty
        /// lanes, so they are made only while there is room to spare.
        words: Slice<'a, i32> = (limits.contacts.saturating_mul(words_for(4) as u32).saturating_add(8 * (max_workers(limits) + 1) + UPDATE_WORDS as u32)),
    }
}

#[inline(always)]
fn aligned(words: &mut [i32]) -> &mut [i32] {
    let skipped = words.as_ptr().addr().wrapping_neg() / size_of::<i32>() % WIDEST;
    &mut words[skipped..]
}

impl Schedules<'_> {
    pub fn words(&mut self) -> &mut [i32] {
        aligned(&mut self.words)
    }

    /// All the room, and how many words each of `groups` may have to spare.
    #[inline]
    pub fn whole(&mut self, groups: &Groups<'_>) -> (Schedule<'_>, usize) {
        let words = aligned(&mut self.words);
        let spare = (words.len() - least_words(groups.contacts())) / groups.len();
        let whole = Schedule {
            colours: &mut self.colours,
            bins: &mut self.bins,
            unsorted: &mut self.unsorted,
            entries: &mut self.entries,
            batches: &mut self.batches,
            lens: &mut self.lens,
            words,
        };
        (whole, spare)
    }
}

pub(super) struct Schedule<'s> {
    /// For each member, the colours of its pairs.
    colours: &'s mut [u32],
    bins: &'s mut [u32],
    unsorted: &'s mut [ScheduledPair],
    entries: &'s mut [ScheduledPair],
    batches: &'s mut [Batch],
    /// The first is how many batches there are.
    lens: &'s mut [u32],
    words: &'s mut [i32],
}

impl Schedule<'_> {
    /// Splits off the room for `group`. What is left stays aligned.
    #[inline]
    pub fn take_front(&mut self, group: &Group<'_>, spare: usize) -> Self {
        let pairs = group.pairs.len();
        let words = (least_words([pairs, group.points]) + spare) / WIDEST * WIDEST;
        Self {
            colours: take_front(&mut self.colours, group.bodies.len() + 1),
            bins: take_front(&mut self.bins, BINS),
            unsorted: take_front(&mut self.unsorted, pairs),
            entries: take_front(&mut self.entries, pairs),
            batches: take_front(&mut self.batches, pairs),
            lens: take_front(&mut self.lens, 1),
            words: take_front(&mut self.words, words),
        }
    }

    #[inline(always)]
    pub fn parts(&mut self) -> (&[Batch], &[ScheduledPair], &mut [i32]) {
        (
            &self.batches[..self.lens[0] as usize],
            self.entries,
            self.words,
        )
    }

    #[inline(always)]
    pub fn batches(&mut self) -> (Batches<'_>, &[ScheduledPair]) {
        let (batches, entries, words) = self.parts();
        let skipped = 0;
        (
            Batches {
                batches,
                words,
                skipped,
            },
            entries,
        )
    }

    /// The batches of the shares lie after those across borders, and before those with no colour.
    pub fn plan(&mut self, view: StepView<'_>, group: &Group<'_>, jobs: JobSystem<'_>) -> Shares {
        let mut shares = Shares::default();
        self.lens[0] = 0;
        if !group.pairs.is_empty() {
            self.colour(view.pools, group);
            self.sort();
            let count = jobs.parts(group.effort.borders as usize + 1, 1);
            if count > 1 {
                shares = self.deal(group, count);
            }
            self.pack(
                least_words([group.pairs.len(), group.points]),
                view.simd.width(),
                &mut shares,
            );
        }
        shares
    }

    /// Sorts the pairs within bands into `count` shares, keeping their order.
    fn deal(&mut self, group: &Group<'_>, count: usize) -> Shares {
        let bands = group.effort.borders as usize + 1;
        // Sorting has left each bin's end in it.
        let [start, end] = [BORDER_COLOURS.count_ones() as usize, NO_COLOUR]
            .map(|colour| self.bins[colour * MAX_POINTS - 1] as usize);
        self.unsorted[start..end].copy_from_slice(&self.entries[start..end]);
        let (mut shares, mut next) = (Shares::default(), start);
        for share in 0..count {
            let [first, after] = [share, share + 1].map(|it| group.start_of(it * bands / count));
            let is_own = |it: &&ScheduledPair| {
                (first..after).contains(&(it.ends[0].max(it.ends[1]) as usize))
            };
            for entry in self.unsorted[start..end].iter().filter(is_own) {
                self.entries[next] = ScheduledPair {
                    share: share as u8 + 1,
                    ..*entry
                };
                next += 1;
            }
            shares.push(first);
        }
        shares
    }

    fn colour(&mut self, pools: &Pools<'_>, group: &Group<'_>) {
        let (colours, bins) = (&mut *self.colours, &mut *self.bins);
        colours.fill(0);
        bins.fill(0);
        for (entry, &slot) in self.unsorted.iter_mut().zip(group.pairs) {
            let pair = &pools.pairs.table[slot];
            let (ends, len) = (
                pair.bodies.map(|body| group.index_of(body)),
                pair.point_count(),
            );
            let allowed = match ends.map(|end| group.band_of(end)) {
                _ if ends.contains(&0) => STILL_COLOURS,
                _ if group.effort.borders == 0 => !STILL_COLOURS,
                [first, second] if first == second => !(STILL_COLOURS | BORDER_COLOURS),
                _ => BORDER_COLOURS,
            };
            let taken = !allowed | colours[ends[0] as usize] | colours[ends[1] as usize];
            for (end, body) in ends.into_iter().zip(pair.bodies) {
                if pools.inertias[body].is_dynamic() {
                    colours[end as usize] |= !taken & taken.wrapping_add(1);
                }
            }
            // Within a colour the longest come first, so that a batch's pairs are about as long.
            let colour = taken.trailing_ones() as usize;
            let bin = colour * MAX_POINTS + MAX_POINTS - len;
            bins[bin] += 1;
            *entry = ScheduledPair {
                slot,
                ends,
                bin: bin as u16,
                len: len as u8,
                share: 0,
            };
        }
    }

    fn sort(&mut self) {
        let (mut start, bins) = (0, &mut *self.bins);
        for bin in &mut *bins {
            start += core::mem::replace(bin, start);
        }
        for entry in &*self.unsorted {
            let next = &mut bins[usize::from(entry.bin)];
            self.entries[*next as usize] = *entry;
            *next += 1;
        }
    }

    /// The batches' words lie in their order.
    fn pack(&mut self, needed: usize, width: usize, shares: &mut Shares) {
        let (mut spare, mut next, mut len, mut words) = (self.words.len() - needed, 0, 0, 0usize);
        while let Some(first) = self.entries.get(next) {
            let alike = |entry: &&ScheduledPair| {
                (entry.colour(), entry.share) == (first.colour(), first.share)
                    && first.colour() != NO_COLOUR
            };
            let (mut lanes, mut used) = (0, 0);
            for entry in self.entries[next..].iter().take(width).take_while(alike) {
                (lanes, used) = (lanes + 1, used + words_for(entry.len.into()));
            }
            let longest = words_for(first.len.into());
            let wasted = words.next_multiple_of(width) - words + longest * width - used;
            let wide = 2 * used >= 3 * longest && wasted <= spare;
            spare -= if wide { wasted } else { 0 };
            let (width, entries) = if wide { (width, lanes) } else { (1, 1) };
            let batch = Batch {
                first_entry: next as u32,
                start: words.div_ceil(width) as u32,
                base: shares.note_batch(first.share) as u32,
                width: width as u8,
                entries,
                len: first.len,
                still: first.ends.contains(&0).into(),
            };
            (self.batches[len], words) = (batch, batch.span().end);
            len += 1;
            next += usize::from(entries);
        }
        self.lens[0] = len as u32;
    }
}
