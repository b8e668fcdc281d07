//! A mod as state: its leaves, and its moments for rewinding.

use alloc::collections::BTreeMap;
use alloc::sync::Arc;
use alloc::vec;
use alloc::vec::Vec;

use rubblestep::file::FileError;
use rubblestep::game::Attachment;
use rubblestep::{Error, Leaf, Section};
use serde::Serialize;

use crate::image::{BLOCK_BYTES, Image, PAGE_BYTES};
use crate::module::pages_of;
use crate::part::{Allowance, Life, Part};
use crate::screen::Screens;
use crate::{Draw, Module, limits};

/// The keys of [`Section::MOD_STATE`]. Those of screens and shared values are added to theirs.
const HEADER: u64 = 0;
const GLOBALS: u64 = 1;
const STOPPED: u64 = 2;
const SCREENS: u64 = 1 << 8;
const SHARED: u64 = 1 << 32;

/// What a mod shows to others. In a hybrid room only the screens are used, on the owner.
#[derive(Clone, Default)]
pub struct Display {
    pub screens: Screens,
    pub shared: Arc<BTreeMap<u32, Vec<u8>>>,
}

#[derive(Default)]
pub struct State {
    pub part: Part,
    pub display: Display,
    moments: Vec<(Life, Display)>,
    /// During a load: the file so far, and the mod from before, which is most often the same.
    loading: (Vec<u8>, Option<Module>),
}

fn encoded(value: &(impl Serialize + ?Sized)) -> Vec<u8> {
    // A vector never runs out of room.
    postcard::to_allocvec(value).unwrap_or_default()
}

impl State {
    fn parts(&self) -> Vec<(u64, Vec<u8>)> {
        let Life {
            image: Some(image),
            between_ticks,
            is_stopped,
            ..
        } = &self.part.life
        else {
            return Vec::new();
        };
        let globals = image
            .globals
            .iter()
            .flat_map(|it| it.to_le_bytes())
            .collect();
        let header = encoded(&(image.byte_len() as u32, between_ticks));
        let screens = (SCREENS..)
            .zip(&self.display.screens)
            .filter(|(_, it)| !it.is_empty());
        let shared = self.display.shared.iter();
        ([(HEADER, header), (GLOBALS, globals)].into_iter())
            .chain(is_stopped.then(|| (STOPPED, vec![1])))
            .chain(screens.map(|(key, frame)| (key, encoded(&**frame))))
            .chain(shared.map(|(&key, value)| (SHARED + u64::from(key), value.clone())))
            .collect()
    }

    fn insert_header(&mut self, bytes: &[u8]) -> Result<(), Error> {
        let (len, allowance): (u32, Allowance) =
            postcard::from_bytes(bytes).map_err(|_| Error::Malformed)?;
        let life = &mut self.part.life;
        let initial = life.module.as_ref().ok_or(Error::Malformed)?.initial();
        let fits = (initial.byte_len()..=limits::MEMORY_BYTES).contains(&(len as usize));
        Error::unless(
            fits && (len as usize).is_multiple_of(BLOCK_BYTES),
            "size of the mod's memory",
        )?;
        Error::unless(allowance.is_within_a_tick(), "fuel")?;
        let image = life.image.insert(Image::default());
        image.grow_to(len as usize);
        (image.globals, life.between_ticks) = (initial.globals.clone(), allowance);
        Ok(())
    }

    fn insert_part(&mut self, key: u64, bytes: &[u8]) -> Result<(), Error> {
        if key == HEADER {
            return self.insert_header(bytes);
        }
        let image = self.part.life.image.as_mut().ok_or(Error::Malformed)?;
        if key == GLOBALS {
            // A wrong number of them is found when the section's hash is checked.
            (image.globals.iter_mut().zip(bytes.as_chunks().0))
                .for_each(|(global, &it)| *global = u64::from_le_bytes(it));
        } else if key == STOPPED {
            self.part.life.is_stopped = true;
        } else if let Ok(key) = u32::try_from(key.wrapping_sub(SHARED)) {
            let shared = Arc::make_mut(&mut self.display.shared);
            shared.insert(key, bytes.into());
            let fits =
                bytes.len() <= limits::MESSAGE_BYTES && shared.len() <= limits::SHARED_ENTRIES;
            Error::unless(fits, "shared table")?;
        } else {
            let screen = ((SCREENS..).zip(&mut self.display.screens)).find(|it| it.0 == key);
            let frame = postcard::from_bytes::<Vec<Draw>>(bytes).ok();
            let frame = frame.filter(|_| bytes.len() <= limits::SCREEN_BYTES);
            let ((_, screen), frame) = screen.zip(frame).ok_or(Error::Malformed)?;
            *screen = frame.into();
        }
        Ok(())
    }

    fn insert_page(&mut self, key: u64, bytes: &[u8]) -> Result<(), Error> {
        let image = self.part.life.image.as_mut().ok_or(Error::Malformed)?;
        Error::unless(key < (image.byte_len() / PAGE_BYTES) as u64, "page")?;
        image.set_page(
            key as usize,
            bytes.try_into().map_err(|_| Error::Malformed)?,
        );
        Ok(())
    }
}

impl Attachment for State {
    fn visit(
        &self,
        section: Section,
        visit: &mut dyn FnMut(Leaf<'_>) -> Result<(), FileError>,
    ) -> Result<(), FileError> {
        let Life { module, image, .. } = &self.part.life;
        match section {
            Section::MOD_FILE => {
                pages_of(module.as_ref().map_or(&[], Module::code)).try_for_each(visit)
            }
            Section::MOD_MEMORY => image.iter().flat_map(Image::leaves).try_for_each(visit),
            _ => (self.parts().iter()).try_for_each(|(key, bytes)| {
                visit(Leaf {
                    section,
                    key: *key,
                    bytes,
                })
            }),
        }
    }

    fn section_hash(&self, section: Section) -> u64 {
        let Life { module, image, .. } = &self.part.life;
        match section {
            Section::MOD_FILE => module.as_ref().map_or(0, Module::digest),
            Section::MOD_MEMORY => image.as_ref().map_or(0, Image::hash),
            _ => (self.parts().iter()).fold(0, |sum, (key, bytes)| {
                Leaf {
                    section,
                    key: *key,
                    bytes,
                }
                .hash()
                .wrapping_add(sum)
            }),
        }
    }

    fn clear(&mut self) {
        self.loading = (Vec::new(), self.part.life.module.take());
        (self.part.life, self.display) = Default::default();
    }

    fn insert(
        &mut self,
        Leaf {
            section,
            key,
            bytes,
        }: Leaf<'_>,
    ) -> Result<(), Error> {
        match section {
            Section::MOD_FILE => {
                let code = &mut self.loading.0;
                Error::unless(
                    code.len() + bytes.len() <= limits::CODE_BYTES,
                    "size of the mod",
                )?;
                code.extend(bytes);
                Ok(())
            }
            Section::MOD_MEMORY => self.insert_page(key, bytes),
            _ => self.insert_part(key, bytes),
        }
    }

    fn end_section(&mut self, section: Section) -> Result<(), Error> {
        if section == Section::MOD_FILE {
            self.part.life.module = match core::mem::take(&mut self.loading) {
                (code, Some(before)) if before.code() == code => Some(before),
                (code, _) => Module::unless_empty(&code).map_err(|_| Error::Invalid("mod"))?,
            };
        }
        Ok(())
    }

    fn keep(&mut self, place: usize) {
        self.moments
            .resize_with(self.moments.len().max(place + 1), Default::default);
        self.moments[place] = (self.part.life.clone(), self.display.clone());
    }

    fn go_back(&mut self, place: usize) {
        (self.part.life, self.display) = self.moments[place].clone();
    }
}
