//! Shares a level's materials out among the kernel's palettes of 255.
//!
//! A scene's colours keep their numbers, so that an export has them where the artist put them.
//! Boxes take the entries that are left, and then further palettes. A paint can land on any shape,
//! so it has the same entry in every palette.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use rubblestep::{Fx, Hardness, Material, MaterialId, Strength};

use crate::limits;
use crate::scenario::{Action, Error, Scenario, Stuff};

/// Fire paints with this. It has a tenth of the strength of timber.
const CHARCOAL: Stuff = Stuff {
    material: Material::CHARCOAL,
    strength: Some(Strength::new(Fx::ONE, Fx::from_int(2))),
};

type BoxMaterial = ([u8; 4], Hardness, u16, [Fx; 2], Option<[Fx; 2]>, bool);

#[derive(Debug)]
pub(super) struct Materials {
    /// By the number that the level's voxels hold.
    ids: Vec<MaterialId>,
    defined: BTreeMap<MaterialId, Stuff>,
    paints: Vec<(u8, Stuff)>,
    of_boxes: HashMap<BoxMaterial, u16>,
    /// No entry below this number is free.
    first_free: u16,
}

impl Materials {
    /// `scene` starts with number 1, and `used` says which of them have voxels.
    pub fn new(scene: &[Stuff], used: &BTreeSet<u16>, scenario: &Scenario) -> Result<Self, Error> {
        let mut indices: Vec<u8> = (1..=255).rev().collect();
        indices.sort_by_key(|&index| used.contains(&index.into()));
        let mut materials = Self {
            ids: vec![MaterialId::new(0, 0); 256],
            defined: BTreeMap::new(),
            paints: indices.into_iter().zip(paints(scenario)?).collect(),
            of_boxes: HashMap::new(),
            first_free: 1,
        };
        let wanted = (1..=255)
            .zip(scene)
            .filter(|(number, _)| used.contains(number));
        let (kept, displaced): (Vec<_>, Vec<_>) =
            wanted.partition(|&(number, _)| materials.is_free(MaterialId::from_number(number)));
        for (number, material) in kept {
            materials.ids[usize::from(number)] = MaterialId::from_number(number);
            materials
                .defined
                .insert(MaterialId::from_number(number), *material);
        }
        for (number, material) in displaced {
            materials.ids[usize::from(number)] = materials.place(*material);
        }
        Ok(materials)
    }

    fn is_free(&self, id: MaterialId) -> bool {
        let for_paint = self.paints.iter().any(|&(index, _)| index == id.index);
        id.index != 0 && !for_paint && !self.defined.contains_key(&id)
    }

    fn place(&mut self, material: Stuff) -> MaterialId {
        while !self.is_free(MaterialId::from_number(self.first_free)) {
            self.first_free += 1;
        }
        let id = MaterialId::from_number(self.first_free);
        self.defined.insert(id, material);
        id
    }

    /// The number for a box's voxels to hold.
    pub fn add(&mut self, it: Stuff, line: usize) -> Result<u16, Error> {
        let Stuff {
            material: own,
            strength,
        } = it;
        let key = (
            own.colour,
            own.hardness,
            own.density,
            [own.friction, own.restitution],
            strength.map(|it| [it.tension, it.compression]),
            own.flammable,
        );
        if let Some(&number) = self.of_boxes.get(&key) {
            return Ok(number);
        }
        if self.of_boxes.len() == limits::MATERIALS {
            let cause = format!(
                "over the limit of {} different materials",
                limits::MATERIALS
            );
            return Err(Error::at(line, cause));
        }
        let (number, id) = (self.ids.len() as u16, self.place(it));
        self.ids.push(id);
        self.of_boxes.insert(key, number);
        Ok(number)
    }

    pub fn id(&self, number: u16) -> MaterialId {
        self.ids[usize::from(number)]
    }

    pub fn paint_index(&self, material: &Stuff) -> Option<u8> {
        self.paints
            .iter()
            .find(|(_, paint)| paint == material)
            .map(|&(index, _)| index)
    }

    pub fn last_palette(&self) -> u8 {
        self.defined
            .last_key_value()
            .map_or(0, |(id, _)| id.palette)
    }

    /// Every entry that the kernel must define.
    pub fn entries(&self) -> impl Iterator<Item = (MaterialId, &Stuff)> {
        let paints = (0..=self.last_palette()).flat_map(|palette| {
            self.paints
                .iter()
                .map(move |(index, paint)| (MaterialId::new(palette, *index), paint))
        });
        self.defined
            .iter()
            .map(|(&id, material)| (id, material))
            .chain(paints)
    }
}

fn paints(scenario: &Scenario) -> Result<Vec<Stuff>, Error> {
    let mut paints = Vec::new();
    for event in &scenario.events {
        if let Action::Paint { material, .. } = event.action
            && !paints.contains(&material)
        {
            if paints.len() == limits::PAINTS {
                let cause = format!("over the limit of {} different paints", limits::PAINTS);
                return Err(Error::at(event.line, cause));
            }
            paints.push(material);
        }
    }
    paints.extend(scenario.can_burn().then_some(CHARCOAL));
    Ok(paints)
}
