//! What the peers of a hybrid room share exactly, as leaves.

use rubblestep_core::file::FileError;
use rubblestep_core::store::{LeafWriter, Slot};
use rubblestep_core::{Error, Kernel, Leaf, Leaves, Section};
use serde::Serialize;

use super::context::Controls;
use super::track::{Track, Traits};
use super::{Game, Play};
use crate::game::{Attachment, Seats};
use crate::net::decode;
use crate::net::hooks::sum_sectors;

type Visit<'v> = &'v mut dyn FnMut(Leaf<'_>) -> Result<(), FileError>;

/// The keys of the two leaves of [`Section::SEATS`].
const PLAYERS: u64 = 0;
const CONTROLS: u64 = 1;

/// Whether the world's own leaves of `section` are shared.
fn is_the_worlds(section: Section) -> bool {
    section != Section::POSES
        && (Section::KERNEL.contains(&section)
            || [Section::SETTINGS, Section::JOINT_RULES].contains(&section))
}

fn visit_encoded(
    section: Section,
    key: u64,
    value: &impl Serialize,
    visit: Visit<'_>,
) -> Result<(), FileError> {
    let buffer = &mut [0; Seats::BYTES as usize];
    let bytes = postcard::to_slice(value, buffer).map_err(|_| FileError::NoRoom)?;
    visit(Leaf {
        section,
        key,
        bytes,
    })
}

impl<G: Game> Play<'_, G> {
    /// The hash of all that peers share exactly.
    pub fn state_hash(&mut self) -> u64 {
        self.hash_of(|_| true)
    }

    fn attachment_for(&mut self, section: Section) -> Option<&mut dyn Attachment> {
        (self.game.attachment()).filter(|_| G::ATTACHED.contains(&section))
    }

    fn visit_body(
        &self,
        section: Section,
        body: Slot,
        out: &mut LeafWriter,
        visit: Visit<'_>,
    ) -> Result<(), FileError> {
        let Some(track) = self.memory.tracks.get(&self.world, body) else {
            return Ok(());
        };
        let key = track.id.number.into();
        match section {
            Section::POSES if track.is(Track::PLACED) => visit(Leaf {
                section,
                key,
                bytes: out.clear().pose(track.rest).bytes(),
            }),
            Section::TRAITS if track.traits != Traits::USUAL => {
                visit_encoded(section, key, &track.traits, visit)
            }
            _ => Ok(()),
        }
    }
}

impl<G: Game> Leaves for Play<'_, G> {
    /// Nothing is rewound.
    type Mark = ();

    fn holds(&self, section: Section) -> bool {
        is_the_worlds(section)
            || G::ATTACHED.contains(&section)
            || [
                Section::POSES,
                Section::SEATS,
                Section::SHARED,
                Section::TRAITS,
            ]
            .contains(&section)
    }

    fn visit(&mut self, section: Section, visit: Visit<'_>) -> Result<(), FileError> {
        if let Some(attachment) = self.attachment_for(section) {
            return attachment.visit(section, visit);
        }
        match section {
            Section::POSES | Section::TRAITS => {
                let out = &mut LeafWriter::default();
                self.world
                    .bodies()
                    .try_for_each(|body| self.visit_body(section, body.slot(), out, visit))
            }
            Section::SEATS => {
                visit_encoded(section, PLAYERS, &self.seats, visit)?;
                visit_encoded(section, CONTROLS, &self.controls, visit)
            }
            Section::SHARED => self.memory.shared.iter().try_for_each(|(key, bytes)| {
                visit(Leaf {
                    section,
                    key,
                    bytes,
                })
            }),
            _ => self.world.visit(section, visit),
        }
    }

    fn clear(&mut self) {
        self.world.clear();
        if let Some(attachment) = self.game.attachment() {
            attachment.clear();
        }
        self.memory.tracks.clear();
        self.memory.shared.clear();
        self.memory.predictor.forget();
        (self.seats, self.controls, self.inbox_len) =
            (Seats::new(G::VERSION), Controls::default(), 0);
    }

    fn insert(&mut self, leaf: Leaf<'_>) -> Result<(), Error> {
        if let Some(attachment) = self.attachment_for(leaf.section) {
            return attachment.insert(leaf);
        }
        let malformed = |_| Error::Malformed;
        match (leaf.section, leaf.key) {
            (Section::SEATS, PLAYERS) => {
                self.seats = decode(leaf.bytes).map_err(malformed)?;
                Error::unless(self.seats.tick < 1 << 42, "tick")?;
                Error::unless(self.seats.version == G::VERSION, "version of the game")
            }
            (Section::SEATS, _) => decode(leaf.bytes)
                .map(|it| self.controls = it)
                .map_err(malformed),
            (Section::SHARED, key) => self.memory.shared.store(key, leaf.bytes).map(drop),
            (Section::TRAITS, key) => {
                let (_, track) = self.memory.tracks.numbered(&self.world, key as u32)?;
                track.traits = decode(leaf.bytes).map_err(malformed)?;
                track.traits.give(&mut self.world, track.id)
            }
            (Section::POSES, key) => {
                self.world.insert(leaf)?;
                let (_, track) = self.memory.tracks.numbered(&self.world, key as u32)?;
                track.rest = track.kinematics.pose;
                track.set(Track::PLACED | Track::RESTING | Track::LOADED, true);
                Ok(())
            }
            _ => self.world.insert(leaf),
        }
    }

    fn end_section(&mut self, section: Section) -> Result<(), Error> {
        match self.attachment_for(section) {
            Some(attachment) => attachment.end_section(section),
            None => self.world.end_section(section),
        }
    }

    fn mark(&mut self) {}

    fn restore(&mut self, (): &()) -> Result<(), Error> {
        Err(Error::MarkLost)
    }

    fn section_hash(&mut self, section: Section) -> u64 {
        if let Some(attachment) = self.attachment_for(section) {
            attachment.section_hash(section)
        } else if is_the_worlds(section) {
            self.world.section_hash(section)
        } else {
            sum_sectors(self, section)
                .into_iter()
                .fold(0, u64::wrapping_add)
        }
    }

    fn kernel(&self) -> Option<&Kernel<'_>> {
        self.world.kernel()
    }
}
