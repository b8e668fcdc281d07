//! Declares each kind of state once, for hashing, saving and loading alike.

/// `key`, unless it is the 0 of a free slot.
#[inline]
pub fn live(key: u64) -> Option<u64> {
    (key != 0).then_some(key)
}

/// Declares the sections of a [`carved!`](crate::carved) struct, in the order of their tags.
///
/// The head names the variables that the four parts of each section may use:
///
/// | Part | Does |
/// |---|---|
/// | `key` | gives the key of the leaf in `slot`, or `None` if that slot is empty |
/// | `encode` | writes that leaf to `out` |
/// | `visit` | calls `each` with every slot that may hold a leaf, in an order that depends on content alone |
/// | `load` | checks `leaf`, which may have come from anywhere, and takes it in |
///
/// Every [`LeafPool`](super::LeafPool) of the struct must have a section, so state cannot be left
/// out of the hash or of snapshots. This compiles:
///
/// ```
/// # use rubblestep_core::{carved, sections, store::*, Section};
/// carved! {
///     struct Scores<'a>() {
///         best: LeafPool<'a, u8> = (0),
///     }
/// }
/// sections! {
///     Scores as scores: encode(slot, out), visit(each), load(leaf, scores: &mut Scores<'_>, journal: &mut Journal<'_>);
///     Section(128) => best {
///         key: Some(0),
///         encode: out.u8(scores.best[slot]),
///         visit: each(0),
///         load: *scores.best.write(journal, 0) = LeafReader::whole(leaf.bytes, LeafReader::u8)?,
///     }
/// }
/// ```
///
/// With one more pool it does not:
///
/// ```compile_fail,E0080
/// # use rubblestep_core::{carved, sections, store::*, Section};
/// carved! {
///     struct Scores<'a>() {
///         best: LeafPool<'a, u8> = (0),
///         last: LeafPool<'a, u8> = (0),
///     }
/// }
/// # sections! {
/// #     Scores as scores: encode(slot, out), visit(each), load(leaf, scores: &mut Scores<'_>, journal: &mut Journal<'_>);
/// #     Section(128) => best {
/// #         key: Some(0),
/// #         encode: out.u8(scores.best[slot]),
/// #         visit: each(0),
/// #         load: *scores.best.write(journal, 0) = LeafReader::whole(leaf.bytes, LeafReader::u8)?,
/// #     }
/// # }
/// ```
#[macro_export]
#[doc(hidden)]
macro_rules! sections {
    (
        $name:ident as $own:ident: encode($slot:ident, $out:ident),
        visit($each:ident $(, $reader:ident: $reader_type:ty)*),
        load($leaf:ident $(, $loader:ident: $loader_type:ty)*);
        $($section:expr => $($pool:ident).+ { key: $key:expr, encode: $encode:expr, visit: $visit:expr, load: $load:expr, })+
    ) => {
        const _: () = assert!(
            $name::SECTIONS.len() == $name::LEAF_POOLS as usize,
            "each `LeafPool` needs one section"
        );

        impl<'a> $name<'a> {
            /// Its sections. A leaf refers only to leaves of sections before its own.
            pub const SECTIONS: [$crate::Section; [$($section),+].len()] = [$($section),+];

            fn leaf<'w>(&self, section: $crate::Section, $slot: u32, $out: &'w mut LeafWriter) -> Option<$crate::Leaf<'w>> {
                let ($own, $out) = (self, $out.clear());
                let key: u64 = match section.0 {
                    $(tag if tag == $section.0 => $key.inspect(|_| { $encode; })?,)+
                    _ => return None,
                };
                Some($crate::Leaf { section, key, bytes: $out.bytes() })
            }

            fn hashes(&mut self, section: $crate::Section) -> Option<&mut SectionHash<'a>> {
                match section.0 {
                    $(tag if tag == $section.0 => Some(&mut self.$($pool).+.hashes),)+
                    _ => None,
                }
            }

            /// The up-to-date hashes of one of its sections. `out` is scratch space.
            pub fn section_hashes(&mut self, section: $crate::Section, out: &mut LeafWriter) -> Option<&SectionHash<'a>> {
                while let Some(slot) = self.hashes(section)?.pop_dirty() {
                    let hash = self.leaf(section, slot, out).map_or(0, |leaf| leaf.hash());
                    self.hashes(section)?.set(slot, hash);
                }
                self.hashes(section).map(|hashes| &*hashes)
            }

            /// Calls `visit` with each leaf of `section`, until it fails.
            pub fn visit_leaves<E>(
                &self, $($reader: $reader_type,)* section: $crate::Section,
                visit: &mut dyn FnMut($crate::Leaf<'_>) -> Result<(), E>,
            ) -> Result<(), E> {
                #[allow(unused_variables, reason = "a section of one leaf needs no state to list it")]
                let ($own, mut out) = (self, LeafWriter::default());
                let mut $each = |slot| self.leaf(section, slot, &mut out).map_or(Ok(()), &mut *visit);
                match section.0 {
                    $(tag if tag == $section.0 => $visit,)+
                    _ => Ok(()),
                }
            }

            /// Checks a leaf and takes it in.
            pub fn load_leaf($($loader: $loader_type,)* $leaf: $crate::Leaf<'_>) -> Result<(), $crate::Error> {
                match $leaf.section.0 {
                    $(tag if tag == $section.0 => { $load; })+
                    _ => return Err($crate::Error::Invalid("section")),
                }
                Ok(())
            }
        }
    };
}
