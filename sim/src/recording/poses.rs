//! Sampled poses, rounded to what an eye can tell apart.

use rubblestep_core::file::{FileError, Reader, Writer};
use rubblestep_core::store::hash_bytes;
use rubblestep_core::{BodyRef, Editor, Error, Fx, Kernel, Pose, Quat, Vec3};

/// The binary places dropped from each of a pose's numbers. That leaves 1/256 voxel, and 1/32768
/// in a rotation.
const DROPPED: [u32; 7] = [24, 24, 24, 17, 17, 17, 17];

fn rounded(body: &BodyRef<'_>) -> [i64; 7] {
    let Pose {
        position: Vec3 { x, y, z },
        rotation,
    } = body.pose();
    let numbers = [x, y, z, rotation.x, rotation.y, rotation.z, rotation.w].map(Fx::to_bits);
    core::array::from_fn(|n| {
        ((numbers[n].abs() + (1 << (DROPPED[n] - 1))) >> DROPPED[n]) * numbers[n].signum()
    })
}

/// Notes the pose in `digests`, and says whether it differs from the one noted there before.
fn is_new(digests: &mut [u32], body: &BodyRef<'_>) -> bool {
    let bytes = rounded(body).map(i64::to_le_bytes);
    let digest = hash_bytes(
        body.id().birth.into(),
        body.id().number.into(),
        bytes.as_flattened(),
    ) as u32;
    let place = digests.get_mut(body.slot() as usize - 1);
    place.is_none_or(|noted| core::mem::replace(noted, digest) != digest)
}

/// Notes every pose, as a snapshot has just given them all.
pub(super) fn note(kernel: &Kernel<'_>, digests: &mut [u32]) {
    for body in kernel.bodies() {
        is_new(digests, &body);
    }
}

/// Writes those that have changed since they were last written or noted.
pub(super) fn write(
    kernel: &Kernel<'_>,
    digests: &mut [u32],
    out: &mut Writer<'_>,
) -> Result<(), FileError> {
    let mut previous = 0;
    kernel
        .bodies()
        .filter(|body| is_new(digests, body))
        .try_for_each(|body| {
            let number = body.id().number;
            out.number(
                number
                    .wrapping_sub(core::mem::replace(&mut previous, number))
                    .into(),
            )?;
            rounded(&body)
                .into_iter()
                .try_for_each(|part| out.signed(part))
        })
}

/// Puts bodies where the rest of the section says.
pub(super) fn apply(reader: &mut Reader<'_>, editor: &mut Editor<'_, '_>) -> Result<(), FileError> {
    let mut number = 0u32;
    while reader.has_more()? {
        number = number.wrapping_add(reader.number()?);
        let mut parts = [Fx::ZERO; 7];
        for (part, dropped) in parts.iter_mut().zip(DROPPED) {
            *part = Fx::from_bits(reader.signed()?.saturating_mul(1 << dropped));
        }
        let [position @ .., x, y, z, w] = parts;
        let body = editor.body_numbered(number).ok_or(Error::StaleId)?.id();
        editor.set_pose(
            body,
            &Pose {
                position: Vec3::from_array(position),
                rotation: Quat { x, y, z, w },
            },
        )?;
    }
    Ok(())
}
