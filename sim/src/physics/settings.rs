//! What holds for the whole world: its settings, its tick and its generator.

use bytemuck::{Pod, Zeroable};
use rubblestep_core::store::{LeafReader, LeafWriter};
use rubblestep_core::{Error, Fx, Limits, Random, Resource, Vec3};

/// How a world's physics behaves. Settings are part of the state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Settings {
    /// Ticks a second, from 20 to 120.
    pub tick_rate: u32,
    /// Voxels a second squared; at most 65536 along each axis.
    pub gravity: Vec3,
    /// Whether there is an endless, unbreakable floor at z = 0, with friction 0.6.
    pub ground: bool,
    /// Whether bodies that have come to rest stop being simulated.
    pub sleep: bool,
    /// Whether and how hard impacts cut holes.
    pub impact_damage: Option<ImpactDamage>,
    /// Whether bodies break under stress: their weight, what they bear, and blows. It needs
    /// [`Limits::with_stress`](crate::Limits::with_stress).
    pub collapse: bool,
}

impl Settings {
    /// 60 ticks a second on Earth, with a ground and with sleep, and no damage from impacts.
    pub const DEFAULT: Self = Self {
        tick_rate: 60,
        gravity: Vec3::new(Fx::ZERO, Fx::ZERO, Fx::from_ratio(-981, 10)),
        ground: true,
        sleep: true,
        impact_damage: None,
        collapse: false,
    };

    /// Whether a world can have these settings.
    pub fn check(&self) -> Result<(), Error> {
        Error::unless((20..=120).contains(&self.tick_rate), "tick rate")?;
        let bearable = |along: Fx| along.abs() <= Fx::from_int(1 << 16);
        Error::unless(self.gravity.to_array().into_iter().all(bearable), "gravity")?;
        let ImpactDamage {
            min_speed,
            toughness,
            max_radius,
        } = self.impact_damage.unwrap_or_default();
        let radii = Fx::ONE..=Fx::from_int(256);
        Error::unless(
            min_speed > Fx::ZERO && toughness > Fx::ZERO && radii.contains(&max_radius),
            "impact damage",
        )
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self::DEFAULT
    }
}

/// How an impact's energy becomes a hole. The hardest few impacts of each tick are cut, as
/// ordinary hits: to the full radius in soft voxels, 3/4 of it in medium and 1/2 in hard.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct ImpactDamage {
    /// Slower impacts do no damage; in voxels a second.
    pub min_speed: Fx,
    /// Joules for each voxel of the hole. Holes with a radius under 1 are not made.
    pub toughness: Fx,
    /// The largest hole's radius, from 1 to 256.
    pub max_radius: Fx,
}

impl ImpactDamage {
    /// From 3 m/s, at 150 joules a voxel, up to a radius of 12.
    pub const DEFAULT: Self = Self {
        min_speed: Fx::from_int(30),
        toughness: Fx::from_int(150),
        max_radius: Fx::from_int(12),
    };
}

impl Default for ImpactDamage {
    fn default() -> Self {
        Self::DEFAULT
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct SettingsRecord {
    pub gravity: Vec3,
    /// All zeros for none.
    damage: [Fx; 3],
    pub tick_rate: u32,
    ground: u8,
    sleep: u8,
    collapse: u16,
}

impl SettingsRecord {
    pub fn new(settings: &Settings) -> Self {
        let Settings {
            tick_rate,
            gravity,
            ground,
            sleep,
            impact_damage,
            collapse,
        } = *settings;
        let damage = impact_damage.map(
            |ImpactDamage {
                 min_speed,
                 toughness,
                 max_radius,
             }| [min_speed, toughness, max_radius],
        );
        Self {
            gravity,
            damage: damage.unwrap_or_default(),
            tick_rate,
            ground: ground.into(),
            sleep: sleep.into(),
            collapse: collapse.into(),
        }
    }

    #[inline]
    pub fn collapses(&self) -> bool {
        self.collapse != 0
    }

    /// Itself, if a world with `limits` can have it.
    pub fn within(self, limits: &Limits) -> Result<Self, Error> {
        if self.collapses() && limits.stress_bricks == 0 {
            return Err(Error::Full(Resource::StressBricks));
        }
        Ok(self)
    }

    #[inline]
    pub fn settings(&self) -> Settings {
        let [min_speed, toughness, max_radius] = self.damage;
        Settings {
            tick_rate: self.tick_rate,
            gravity: self.gravity,
            ground: self.ground != 0,
            sleep: self.sleep != 0,
            collapse: self.collapses(),
            impact_damage: (min_speed != Fx::ZERO).then_some(ImpactDamage {
                min_speed,
                toughness,
                max_radius,
            }),
        }
    }

    pub fn encode(&self, out: &mut LeafWriter) {
        let Self {
            gravity,
            damage,
            tick_rate,
            ground,
            sleep,
            collapse,
        } = *self;
        out.u32(tick_rate)
            .vec3(gravity)
            .u8(ground)
            .u8(sleep)
            .vec3(Vec3::from_array(damage));
        // Without it, the leaf is that of format 1.
        if collapse != 0 {
            out.u8(1);
        }
    }

    pub fn decode(leaf: &mut LeafReader<'_>) -> Result<Self, Error> {
        let (tick_rate, gravity, ground, sleep) =
            (leaf.u32()?, leaf.vec3()?, leaf.u8()?, leaf.u8()?);
        let settings = Self {
            gravity,
            damage: leaf.vec3()?.to_array(),
            tick_rate,
            ground,
            sleep,
            collapse: leaf.u8().unwrap_or(0).into(),
        }
        .settings();
        settings.check().map(|()| Self::new(&settings))
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct ClockRecord {
    pub tick: u64,
    pub random: Random,
}

impl ClockRecord {
    pub fn encode(&self, out: &mut LeafWriter) {
        let Self { tick, random } = *self;
        let [state, stream]: [u64; 2] = bytemuck::cast(random);
        out.u64(tick).u64(state).u64(stream);
    }

    pub fn decode(leaf: &mut LeafReader<'_>) -> Result<Self, Error> {
        let clock = Self {
            tick: leaf.u64()?,
            random: bytemuck::cast([leaf.u64()?, leaf.u64()?]),
        };
        Error::unless(clock.tick < 1 << 62, "tick").map(|()| clock)
    }
}
