//! Showing a kernel to the probe.

use core::convert::Infallible;

use rubblestep::{BodyRef, Error, Event, HitReport, Kernel, Section, Voxel};

use crate::probe::Probe;

/// A kernel's error as the reason why a scene failed.
pub(crate) fn reason(error: Error) -> &'static str {
    match error {
        Error::BufferTooSmall => "too little memory",
        Error::Malformed => "malformed bytes",
        Error::Full(_) => "a limit was reached",
        Error::Invalid(what) => what,
        Error::Irreversible => "irreversible change",
        _ => "refused",
    }
}

impl Probe<'_> {
    pub(crate) fn report(&mut self, report: &HitReport) {
        self.number(report.bodies);
        self.number(report.pieces);
        self.number(report.unfitted);
        self.number(report.removed);
        self.number(report.dust);
    }

    /// A refusal is a result too, and must be the same everywhere.
    pub(crate) fn outcome(&mut self, outcome: Result<(), Error>) {
        self.text(match outcome {
            Ok(()) => "",
            Err(Error::Full(resource)) => resource.name(),
            Err(error) => reason(error),
        });
    }

    pub(crate) fn leaves(&mut self, kernel: &mut Kernel<'_>) {
        for section in Section::KERNEL {
            let Ok(()) = kernel.visit_leaves::<Infallible>(section, &mut |leaf| {
                self.number(leaf.key);
                self.encoded(leaf.bytes);
                Ok(())
            });
        }
    }

    /// Empties the kernel's queue of events.
    pub(crate) fn events(&mut self, kernel: &mut Kernel<'_>) {
        while let Some(event) = kernel.poll_event() {
            match event {
                Event::BodyMade { body, offset, .. } => {
                    self.number(body.birth);
                    self.voxel(offset);
                }
                Event::BrickChanged { brick, .. } => self.voxel(brick.to_array()),
                Event::VoxelsRemoved {
                    voxels, material, ..
                } => {
                    voxels.0.into_iter().for_each(|word| self.number(word));
                    self.number(material.number());
                }
                Event::BodyChanged { body } | Event::BodyGone { body } => self.number(body.number),
                Event::JointChanged { joint } | Event::JointGone { joint } => {
                    self.number(joint.number)
                }
                _ => self.number(true),
            }
        }
    }

    /// What a renderer or a physics engine would read of a body.
    pub(crate) fn body(&mut self, body: BodyRef<'_>) {
        let mass = body.mass();
        self.fixed(&[mass.mass]);
        self.fixed(&mass.centre.to_array());
        mass.inertia_per_mass
            .rows
            .iter()
            .for_each(|row| self.fixed(&row.to_array()));
        let Some(brick) = body
            .bounds()
            .bricks()
            .find_map(|coord| body.bricks_at(coord).next())
        else {
            return;
        };
        for area in body
            .quads(brick)
            .map(|quad| quad.voxels)
            .chain(body.boxes(brick.coord()))
        {
            self.voxel(area.min);
            self.voxel(area.max);
        }
    }

    pub(crate) fn voxel(&mut self, [x, y, z]: Voxel) {
        self.number(u64::from(x) | u64::from(y) << 16 | u64::from(z) << 32);
    }
}
