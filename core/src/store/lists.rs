//! Which slots of one pool belong to which slot of another.

use bytemuck::{Pod, Zeroable};

use super::{Journal, NO_SLOT, Pool, Slot};

/// The first member's `previous` is the last member; the last member's `next` is none.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Neighbours {
    next: Slot,
    previous: Slot,
}

crate::carved! {
    /// A doubly linked list of members for each owner. A member is in at most one. Unless they are
    /// inserted sorted, their order follows history, and no result may depend on it.
    pub struct Lists<'a>(owners: u32, members: u32) {
        firsts: Pool<'a, Slot> = (owners),
        links: Pool<'a, Neighbours> = (members),
    }
}

impl Lists<'_> {
    /// The highest owner.
    #[inline]
    pub fn owners(&self) -> u32 {
        self.firsts.capacity()
    }

    /// The first member of `owner`.
    #[inline]
    pub fn first(&self, owner: Slot) -> Option<Slot> {
        some(self.firsts[owner])
    }

    /// The last member of `owner`.
    pub fn last(&self, owner: Slot) -> Option<Slot> {
        self.first(owner).map(|first| self.links[first].previous)
    }

    /// The member after `member`.
    #[inline]
    pub fn next(&self, member: Slot) -> Option<Slot> {
        some(self.links[member].next)
    }

    /// The member of `owner` before `member`.
    pub fn previous(&self, owner: Slot, member: Slot) -> Option<Slot> {
        (self.firsts[owner] != member).then(|| self.links[member].previous)
    }

    /// The members of `owner`.
    #[inline]
    pub fn iter(&self, owner: Slot) -> impl Iterator<Item = Slot> + Clone {
        core::iter::successors(self.first(owner), |&member| self.next(member))
    }

    /// Makes `member` the last of `owner`.
    pub fn push(&mut self, journal: &mut Journal<'_>, owner: Slot, member: Slot) {
        self.insert_after(journal, owner, self.last(owner), member);
    }

    /// Puts `member` among those of `owner` so that they stay sorted by `key`. This is quick when
    /// it belongs near the end.
    pub fn insert_sorted(
        &mut self,
        journal: &mut Journal<'_>,
        owner: Slot,
        member: Slot,
        key: &dyn Fn(Slot) -> u64,
    ) {
        let mut after = self.last(owner);
        while let Some(later) = after.filter(|&other| key(other) > key(member)) {
            after = self.previous(owner, later);
        }
        self.insert_after(journal, owner, after, member);
    }

    fn insert_after(
        &mut self,
        journal: &mut Journal<'_>,
        owner: Slot,
        after: Option<Slot>,
        member: Slot,
    ) {
        let previous = after.or(self.last(owner)).unwrap_or(member);
        let next = core::mem::replace(self.pointer_after(journal, owner, after), member);
        *self.links.write(journal, member) = Neighbours { next, previous };
        self.links
            .write(journal, some(next).unwrap_or(self.firsts[owner]))
            .previous = member;
    }

    /// Takes `member` from `owner`.
    pub fn remove(&mut self, journal: &mut Journal<'_>, owner: Slot, member: Slot) {
        let Neighbours { next, previous } = self.links[member];
        let after = self.previous(owner, member);
        *self.pointer_after(journal, owner, after) = next;
        if let Some(follower) = some(next).or(self.first(owner)) {
            self.links.write(journal, follower).previous = previous;
        }
    }

    fn pointer_after(
        &mut self,
        journal: &mut Journal<'_>,
        owner: Slot,
        after: Option<Slot>,
    ) -> &mut Slot {
        match after {
            Some(member) => &mut self.links.write(journal, member).next,
            None => self.firsts.write(journal, owner),
        }
    }
}

#[inline(always)]
fn some(slot: Slot) -> Option<Slot> {
    (slot != NO_SLOT).then_some(slot)
}
