//! A mod's memory and globals between two calls.
//!
//! Pages never change, and moments share those that they have in common. So a mark copies no
//! memory, and only a page that has changed is hashed.

use alloc::sync::Arc;
use alloc::vec::Vec;

use rubblestep::{Leaf, Section};

/// Far less than WebAssembly's 64 KiB, so that a changed variable costs little to hash or repair.
pub const PAGE_BYTES: usize = 1024;

type Bytes = [u8; PAGE_BYTES];

static ZEROS: Bytes = [0; _];

struct Filled {
    bytes: Bytes,
    hash: u64,
}

/// With nothing in it, it is all zeros.
#[derive(Clone, Default)]
struct Page(Option<Arc<Filled>>);

impl Page {
    fn bytes(&self) -> &Bytes {
        self.0.as_ref().map_or(&ZEROS, |it| &it.bytes)
    }

    fn hash(&self) -> u64 {
        self.0.as_ref().map_or(0, |it| it.hash)
    }

    fn is_same_as(&self, other: &Self) -> bool {
        core::ptr::eq(self.bytes(), other.bytes())
    }
}

fn leaf(number: usize, bytes: &Bytes) -> Leaf<'_> {
    let (section, key) = (Section::MOD_MEMORY, number as u64);
    Leaf {
        section,
        key,
        bytes,
    }
}

#[derive(Clone, Default)]
pub struct Image {
    pages: Arc<Vec<Page>>,
    /// The sum of the hashes of its leaves.
    hash: u64,
    pub globals: Vec<u64>,
}

impl Image {
    pub fn byte_len(&self) -> usize {
        self.pages.len() * PAGE_BYTES
    }

    pub fn hash(&self) -> u64 {
        self.hash
    }

    pub fn leaves(&self) -> impl Iterator<Item = Leaf<'_>> {
        let pages = self.pages.iter().enumerate();
        pages.filter_map(|(number, page)| Some(leaf(number, &page.0.as_ref()?.bytes)))
    }

    /// Adds zeros up to that size.
    pub fn grow_to(&mut self, bytes: usize) {
        if bytes > self.byte_len() {
            Arc::make_mut(&mut self.pages).resize(bytes / PAGE_BYTES, Page::default());
        }
    }

    /// Those of the pages with these `numbers` in which `memory` differs.
    pub fn changes(&self, memory: &[u8], numbers: impl Iterator<Item = usize>) -> Vec<usize> {
        let differs = |&number: &usize| {
            let before = self.pages.get(number).map_or(&ZEROS, Page::bytes);
            memory.as_chunks().0[number] != *before
        };
        numbers.filter(differs).collect()
    }

    /// Takes those pages from `memory`, and its size.
    pub fn take_changes(&mut self, memory: &[u8], changes: &[usize]) {
        self.grow_to(memory.len());
        for &number in changes {
            self.set_page(number, &memory.as_chunks().0[number]);
        }
    }

    pub fn set_page(&mut self, number: usize, &bytes: &Bytes) {
        let filled = (bytes != ZEROS).then(|| {
            let hash = leaf(number, &bytes).hash();
            Arc::new(Filled { bytes, hash })
        });
        let page = &mut Arc::make_mut(&mut self.pages)[number];
        let before = core::mem::replace(page, Page(filled));
        self.hash = self
            .hash
            .wrapping_sub(before.hash())
            .wrapping_add(page.hash());
    }

    /// Makes `memory` equal to this. If it is known to hold `shown`, common pages are passed over.
    pub fn write_to(&self, memory: &mut [u8], shown: Option<&Self>) {
        let shown = shown.map_or(&[][..], |it| &it.pages);
        if core::ptr::eq(shown, &**self.pages) {
            return;
        }
        for (number, (place, page)) in memory
            .as_chunks_mut()
            .0
            .iter_mut()
            .zip(&*self.pages)
            .enumerate()
        {
            if !shown.get(number).is_some_and(|it| it.is_same_as(page)) {
                *place = *page.bytes();
            }
        }
    }
}
