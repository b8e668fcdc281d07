//! A scene that is dense with contacts, joints and splits.

use rubblestep::*;

pub const LIMITS: Limits = {
    let mut limits = Limits::new(600, 200).with_stress(128);
    limits.journal_bytes = 4 << 20;
    limits.stream_bytes = 1 << 16;
    limits
};

pub fn empty() -> World<'static> {
    World::owned(&LIMITS).unwrap()
}

/// A striped tower, a prefab, and a heap of its copies on their way down, two of them on joints.
pub fn scene(seed: u64) -> World<'static> {
    let (mut world, mut random) = (empty(), Random::new(seed));
    let mut settings = Settings::DEFAULT;
    settings.impact_damage = Some(ImpactDamage::DEFAULT);
    world.set_settings(&settings).unwrap();
    *world.random() = Random::new(seed);
    let mut bouncy = Material::DEFAULT;
    bouncy.restitution = Fx::HALF;
    let mut edit = world.edit();
    edit.define_material(MaterialId::new(0, 2), &bouncy)
        .unwrap();
    let stone = Block::new([6, 6, 40], MaterialId::new(0, 1));
    let tower = edit.spawn(&BodyDef::new(BodyKind::Static), &stone).unwrap();
    edit.add_anchor(
        tower,
        VoxelBox {
            min: [0; 3],
            max: [6, 6, 1],
        },
    )
    .unwrap();
    let shape = edit.body(tower).unwrap().shapes().next().unwrap().id();
    edit.paint(
        shape,
        &Volume::between(Vec3::from_ints(0, 0, 11), Vec3::from_ints(6, 3, 29)),
        2,
    )
    .unwrap();
    let plank = Block::new([9, 4, 3], MaterialId::new(0, 3));
    let prefab = edit.spawn(&BodyDef::new(BodyKind::Prefab), &plank).unwrap();
    let planks: Vec<BodyId> = (0..12)
        .map(|n| {
            let position = Vec3::from_ints(
                7 + random.below(5) as i32,
                random.below(7) as i32 - 3,
                2 + 5 * n,
            );
            let rotation = Quat::from_axis_angle(Vec3::Z, random.between(-Fx::HALF, Fx::HALF));
            edit.spawn_prefab(
                &BodyDef::new(BodyKind::Dynamic).posed(Pose { position, rotation }),
                prefab,
            )
            .unwrap()
        })
        .collect();
    let [low, high] = [3, 11].map(|n| world.motion(planks[n]).unwrap().centre);
    world
        .add_joint(&JointDef::hinge(planks[3], Some(planks[4]), low, Vec3::Y))
        .unwrap();
    world
        .add_joint(&JointDef::rope(
            planks[11],
            Some(tower),
            [high, Vec3::from_ints(3, 3, 39)],
            Fx::from_int(25),
        ))
        .unwrap();
    world.clear_commands();
    world
}

/// Every sixth tick blows a hole where the world's generator says.
pub fn tick(world: &mut World<'_>) {
    world.clear_commands();
    if world.tick() % 6 == 5 {
        let [x, y, z] = [16, 6, 24].map(|side| world.random().below(side) as i32);
        let mut blast = Blast::new(Vec3::from_ints(x, y, z), Fx::from_int(4));
        (blast.ragged, blast.speed) = (Fx::ONE, Fx::from_int(20));
        world.blast(&blast, |_| {}).unwrap();
    }
    world.step();
    world.check_invariants();
}

pub fn played(seed: u64, ticks: u32) -> World<'static> {
    let mut world = scene(seed);
    (0..ticks).for_each(|_| tick(&mut world));
    world
}

pub fn saved(state: &mut impl Leaves) -> Vec<u8> {
    let mut file = Vec::new();
    let size = Snapshot::save(state, &mut file).unwrap();
    assert_eq!(size, file.len() as u64);
    file
}

/// A game's own state: leaves of any length, by key.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Notes(pub std::collections::BTreeMap<u64, Vec<u8>>);

impl Leaves for Notes {
    type Mark = Self;

    fn holds(&self, section: Section) -> bool {
        section == Section(200)
    }

    fn visit(
        &mut self,
        section: Section,
        visit: &mut dyn FnMut(Leaf<'_>) -> Result<(), file::FileError>,
    ) -> Result<(), file::FileError> {
        self.0.iter().try_for_each(|(&key, bytes)| {
            visit(Leaf {
                section,
                key,
                bytes,
            })
        })
    }

    fn clear(&mut self) {
        self.0.clear();
    }

    fn insert(&mut self, leaf: Leaf<'_>) -> Result<(), Error> {
        self.0.insert(leaf.key, leaf.bytes.into());
        Ok(())
    }

    fn mark(&mut self) -> Self {
        self.clone()
    }

    fn restore(&mut self, mark: &Self) -> Result<(), Error> {
        self.clone_from(mark);
        Ok(())
    }
}

/// Every leaf of a state, free to be changed and then saved with checksums and hashes that hold.
pub struct Forgery(pub Vec<(Section, u64, Vec<u8>)>);

impl Forgery {
    pub fn of(state: &mut World<'_>) -> Self {
        let mut leaves = Vec::new();
        for section in World::sections() {
            let kept = state.visit_leaves(section, &mut |leaf| {
                leaves.push((section, leaf.key, leaf.bytes.to_vec()));
                Ok::<_, ()>(())
            });
            kept.unwrap();
        }
        Self(leaves)
    }

    pub fn first(&mut self, section: Section) -> &mut Vec<u8> {
        &mut self.0.iter_mut().find(|leaf| leaf.0 == section).unwrap().2
    }
}

impl Leaves for Forgery {
    type Mark = ();

    fn holds(&self, section: Section) -> bool {
        self.0.iter().any(|leaf| leaf.0 == section)
    }

    fn visit(
        &mut self,
        section: Section,
        visit: &mut dyn FnMut(Leaf<'_>) -> Result<(), file::FileError>,
    ) -> Result<(), file::FileError> {
        let mut own = self.0.iter().filter(|leaf| leaf.0 == section);
        own.try_for_each(|(_, key, bytes)| {
            visit(Leaf {
                section,
                key: *key,
                bytes,
            })
        })
    }

    fn clear(&mut self) {
        self.0.clear();
    }

    fn insert(&mut self, leaf: Leaf<'_>) -> Result<(), Error> {
        self.0.push((leaf.section, leaf.key, leaf.bytes.into()));
        Ok(())
    }

    fn mark(&mut self) {}

    fn restore(&mut self, (): &()) -> Result<(), Error> {
        Err(Error::MarkLost)
    }
}

/// The same file, saying that it has these versions.
pub fn with_versions(file: &[u8], format: u16, rules: u16) -> Vec<u8> {
    let (mut copy, mut header) = (file.to_vec(), file::Header::read(&file).unwrap());
    (header.format, header.rules) = (format, rules);
    header.write(&mut &mut copy[..]).unwrap();
    copy
}
