//! A mod's memory and globals between two calls.
//!
//! Pages never change, and moments share those that they have in common. So a mark copies no
//! memory, and only a page that has changed is hashed. They share lists of pages in the same way,
//! so that a change does not touch the count of every page.

use alloc::sync::Arc;
use alloc::vec::Vec;

use rubblestep::{Leaf, Section};

/// Far less than WebAssembly's 64 KiB, so that a changed variable costs little to hash or repair.
pub const PAGE_BYTES: usize = 1024;

/// A memory grows by these.
pub const BLOCK_BYTES: usize = 1 << 16;
const BLOCK_PAGES: usize = BLOCK_BYTES / PAGE_BYTES;

type Block = Arc<[Page; BLOCK_PAGES]>;
type Bytes = [u8; PAGE_BYTES];

static ZEROS: Bytes = [0; _];

struct Filled {
    bytes: Bytes,
    hash: u64,
}

/// With nothing in it, it is all zeros.
#[derive(Clone)]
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
    blocks: Arc<Vec<Block>>,
    /// The sum of the hashes of its leaves.
    hash: u64,
    pub globals: Vec<u64>,
}

impl Image {
    pub fn byte_len(&self) -> usize {
        self.blocks.len() * BLOCK_BYTES
    }

    pub fn hash(&self) -> u64 {
        self.hash
    }

    pub fn leaves(&self) -> impl Iterator<Item = Leaf<'_>> {
        let pages = self.blocks.iter().flat_map(|it| it.iter()).enumerate();
        pages.filter_map(|(number, page)| Some(leaf(number, &page.0.as_ref()?.bytes)))
    }

    /// Adds zeros up to that size.
    pub fn grow_to(&mut self, bytes: usize) {
        if bytes > self.byte_len() {
            let zeros = Arc::new([const { Page(None) }; _]);
            Arc::make_mut(&mut self.blocks).resize(bytes / BLOCK_BYTES, zeros);
        }
    }

    /// Those of the pages with these `numbers` in which `memory` differs.
    pub fn changes(&self, memory: &[u8], numbers: impl Iterator<Item = usize>) -> Vec<usize> {
        let differs = |&number: &usize| {
            let block = self.blocks.get(number / BLOCK_PAGES);
            let before = block.map_or(&ZEROS, |it| it[number % BLOCK_PAGES].bytes());
            memory.as_chunks().0[number] != *before
        };
        numbers.filter(differs).collect()
    }

    /// Takes those pages from `memory`, and its size.
    pub fn take_changes(&mut self, memory: &[u8], changes: &[usize]) {
        self.grow_to(memory.len());
        for within in changes.chunk_by(|a, b| a / BLOCK_PAGES == b / BLOCK_PAGES) {
            let pages = within.iter().map(|&it| (it, &memory.as_chunks().0[it]));
            self.set_pages(within[0] / BLOCK_PAGES, pages);
        }
    }

    pub fn set_page(&mut self, number: usize, bytes: &Bytes) {
        self.set_pages(number / BLOCK_PAGES, [(number, bytes)].into_iter());
    }

    fn set_pages<'b>(&mut self, block: usize, pages: impl Iterator<Item = (usize, &'b Bytes)>) {
        let block = Arc::make_mut(&mut Arc::make_mut(&mut self.blocks)[block]);
        for (number, bytes) in pages {
            let page = Page((*bytes != ZEROS).then(|| {
                let hash = leaf(number, bytes).hash();
                Arc::new(Filled {
                    bytes: *bytes,
                    hash,
                })
            }));
            let place = &mut block[number % BLOCK_PAGES];
            self.hash = (self.hash.wrapping_sub(place.hash())).wrapping_add(page.hash());
            *place = page;
        }
    }

    /// Makes `memory` equal to this. If it is known to hold `shown`, common pages are passed over.
    pub fn write_to(&self, memory: &mut [u8], shown: Option<&Self>) {
        let places = memory.as_chunks_mut::<BLOCK_BYTES>().0;
        for (number, (place, block)) in places.iter_mut().zip(&*self.blocks).enumerate() {
            let held = shown.and_then(|it| it.blocks.get(number));
            if held.is_some_and(|it| Arc::ptr_eq(it, block)) {
                continue;
            }
            for (at, place) in place.as_chunks_mut().0.iter_mut().enumerate() {
                if !held.is_some_and(|it| it[at].is_same_as(&block[at])) {
                    *place = *block[at].bytes();
                }
            }
        }
    }
}
