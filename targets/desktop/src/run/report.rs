//! What a run has come to, for scripts and for people.

use std::fmt;

use rubblestep::gameplay::Fire;
use rubblestep::{BodyKind, BodyRef, Leaves};
use serde::Serialize;

use super::Session;
use super::engine::with_state;
use super::modding::ModReport;
use crate::Cell;

/// The state of a run. As JSON, it is what `run --json` prints.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// Ticks played.
    pub tick: u64,
    /// The box round the static voxels at the start.
    pub size: Cell,
    /// All voxels at the start.
    pub start_voxels: u64,
    /// All voxels now.
    pub voxels: u64,
    /// The static ones among them.
    pub static_voxels: u64,
    /// Voxels cut out.
    pub removed: u64,
    /// Voxels that crumbled or were cleared away.
    pub dust: u64,
    /// Pieces that turned to dust only because a limit left no room for them.
    pub unfitted: u64,
    /// Ticks in which a limit made physics drop contacts, or spare what should have broken.
    pub crowded_ticks: u64,
    /// Places that failed under stress.
    pub fractures: u64,
    /// Ticks in which the limit `stress_bricks` left something unjudged.
    pub unjudged_ticks: u64,
    /// Joints that still hold.
    pub joints: u32,
    /// Flames that burn.
    pub flames: u32,
    /// How many commands the replica was sent.
    pub commands: u64,
    /// Their encoded size.
    pub stream_bytes: u64,
    /// The structure's hash, in hex.
    pub hash: String,
    /// The same, of the replica.
    pub replica_hash: String,
    /// The hash of everything.
    pub state_hash: String,
    /// The first tick of a replay that did not end as it was recorded.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub differs_at: Option<u64>,
    /// Its mod, if it has one.
    #[serde(rename = "mod", skip_serializing_if = "Option::is_none")]
    pub modded: Option<ModReport>,
    /// Each moving body, in the order of their ids.
    pub bodies: Vec<BodyReport>,
}

/// A moving body.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct BodyReport {
    /// The number in its id.
    pub id: u32,
    /// What the scenario calls it.
    pub name: Option<String>,
    /// How many voxels it has.
    pub voxels: u64,
    /// Kilograms.
    pub mass: f64,
    /// Its centre of mass, in the world.
    pub position: [f64; 3],
    /// A quaternion: x, y, z, w.
    pub rotation: [f64; 4],
    /// Voxels a second.
    pub velocity: [f64; 3],
    /// Radians a second.
    pub spin: [f64; 3],
    /// Whether physics has put it to sleep.
    pub asleep: bool,
}

impl Session {
    /// The state of the run now.
    pub fn report(&mut self) -> Report {
        let hashes = [
            self.world.hash(),
            self.replica.hash(),
            with_state!(&mut self.world, state => state.hash_of(|_| true)),
        ];
        let modded = self.world.modded().and_then(|own| {
            let (game, failures) = (own.play.game(), self.tally.mod_failures.unwrap_or(0));
            Some(ModReport::new(game.module()?, failures, |it| {
                game.screen(it).into()
            }))
        });
        let [hash, replica_hash, state_hash] = hashes.map(|hash| format!("{hash:016x}"));
        let (fixed, moving): (Vec<_>, Vec<_>) = self
            .world
            .bodies()
            .filter(|body| body.kind() != BodyKind::Prefab)
            .partition(|body| body.kind() == BodyKind::Static);
        let voxels = |bodies: &[BodyRef<'_>]| bodies.iter().map(BodyRef::voxels).sum::<u64>();
        let (totals, flames) = (
            self.world.totals(),
            Fire::flames(&self.world).count() as u32,
        );
        Report {
            tick: self.world.tick(),
            size: self.tally.size,
            start_voxels: self.tally.start_voxels,
            voxels: voxels(&fixed) + voxels(&moving),
            static_voxels: voxels(&fixed),
            removed: totals.removed,
            dust: totals.dust,
            unfitted: self.tally.unfitted,
            crowded_ticks: self.tally.crowded_ticks,
            fractures: self.tally.fractures,
            unjudged_ticks: self.tally.unjudged_ticks,
            joints: totals.joints - flames,
            flames,
            commands: self.tally.commands,
            stream_bytes: self.tally.stream_bytes,
            hash,
            replica_hash,
            state_hash,
            differs_at: None,
            modded,
            bodies: moving.iter().map(|body| self.body_report(body)).collect(),
        }
    }

    fn body_report(&self, body: &BodyRef<'_>) -> BodyReport {
        let (mass, pose) = (body.mass(), body.pose());
        let motion = self.world.motion(body.id());
        BodyReport {
            id: body.id().number,
            name: self.name(body.id()).map(String::from),
            voxels: body.voxels(),
            mass: mass.mass.to_f64(),
            position: pose.to_world(mass.centre).to_f64(),
            rotation: pose.rotation.to_f64(),
            velocity: motion.map_or([0.0; 3], |motion| motion.velocity.to_f64()),
            spin: motion.map_or([0.0; 3], |motion| motion.spin.to_f64()),
            asleep: motion.is_some_and(|motion| motion.asleep),
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            tick,
            size: [x, y, z],
            start_voxels,
            voxels,
            static_voxels,
            ..
        } = self;
        let Self {
            removed,
            dust,
            commands,
            stream_bytes,
            hash,
            replica_hash,
            ..
        } = self;
        writeln!(out, "ticks     {tick}")?;
        writeln!(
            out,
            "scene     {x} × {y} × {z}, {start_voxels} voxels at the start"
        )?;
        writeln!(
            out,
            "voxels    {voxels} left, {static_voxels} static; {removed} cut out, {dust} dust"
        )?;
        write!(out, "bodies    {} loose", self.bodies.len())?;
        if let Some(largest) = self.bodies.iter().map(|body| body.voxels).max() {
            let asleep = self.bodies.iter().filter(|body| body.asleep).count();
            write!(out, ", {asleep} asleep, the largest of {largest} voxels")?;
        }
        writeln!(out, "\ncommands  {commands}, in {stream_bytes} bytes")?;
        self.modded.iter().try_for_each(|it| it.fmt(out))?;
        if hash == replica_hash {
            write!(out, "hash      {hash}; the replica agrees")
        } else {
            write!(
                out,
                "hash      {hash}; the replica DIFFERS, with {replica_hash}"
            )
        }
    }
}
