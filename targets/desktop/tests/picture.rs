//! The renderer, on scenes whose look can be worked out.

use glam::{Affine3A, Vec3};
use rubblestep_desktop::picture::{Camera, Face, Figure, Picture, draw};

fn cube(side: f32, colour: [u8; 3]) -> Vec<Face> {
    let pair = |axis: usize| {
        let [u, v] = [1, 2].map(|step| Vec3::AXES[(axis + step) % 3] * side);
        let near = Face {
            corner: Vec3::ZERO,
            edges: [v, u],
            colour,
        };
        [
            near,
            Face {
                corner: Vec3::AXES[axis] * side,
                edges: [u, v],
                colour,
            },
        ]
    };
    (0..3).flat_map(pair).collect()
}

fn at(faces: &[Face], position: [f32; 3]) -> Figure<'_> {
    Figure {
        faces,
        pose: Affine3A::from_translation(position.into()),
        tint: None,
    }
}

/// Pixels in which one channel outshines the others.
fn coloured(picture: &Picture, channel: usize) -> usize {
    let stands_out =
        |pixel: &&[u8; 3]| (1..3).all(|n| pixel[channel] / 2 > pixel[(channel + n) % 3]);
    picture.pixels.iter().filter(stands_out).count()
}

#[test]
fn nearer_bodies_hide_farther_ones() {
    let (red, green) = (cube(20.0, [255, 0, 0]), cube(4.0, [0, 255, 0]));
    let camera = Camera::framing(&[at(&red, [0.0; 3])], 0.0, 100);
    let green_at = |y| {
        coloured(
            &draw(&[at(&green, [8.0, y, 4.0]), at(&red, [0.0; 3])], &camera),
            1,
        )
    };
    assert_eq!(green_at(21.0), 0);
    assert!(green_at(-5.0) > 100);
}

#[test]
fn a_turned_body_covers_the_area_that_geometry_gives() {
    let red = cube(20.0, [255, 0, 0]);
    let camera = Camera::framing(&[at(&cube(60.0, [0; 3]), [-30.0, -30.0, 0.0])], 0.0, 300);
    let area = |degrees: f32| {
        let pose = Affine3A::from_rotation_z(degrees.to_radians());
        coloured(
            &draw(
                &[Figure {
                    faces: &red,
                    pose,
                    tint: None,
                }],
                &camera,
            ),
            0,
        ) as f32
    };
    // From 30° up: the top shows half its area, and the sides cos 30° of their width on screen.
    let expected = (0.5 + 0.866 * 2f32.sqrt()) / (0.5 + 0.866);
    assert!((area(45.0) / area(0.0) - expected).abs() < 0.03);
}

#[test]
fn a_body_shades_the_floor_and_a_tint_recolours_it() {
    let red = cube(20.0, [255, 0, 0]);
    let camera = Camera::framing(&[at(&cube(60.0, [0; 3]), [-20.0, -20.0, 0.0])], 30.0, 100);
    let (bare, shaded) = (draw(&[], &camera), draw(&[at(&red, [0.0; 3])], &camera));
    let floor = bare.pixels[0];
    assert!(bare.pixels.iter().all(|&pixel| pixel == floor));
    let in_shadow =
        |pixel: &&[u8; 3]| (60..floor[1] - 40).contains(&pixel[1]) && pixel[2] > pixel[0];
    assert!(shaded.pixels.iter().filter(in_shadow).count() > 50);
    let tinted = draw(
        &[Figure {
            tint: Some(1),
            ..at(&red, [0.0; 3])
        }],
        &camera,
    );
    assert!(coloured(&tinted, 0) < coloured(&shaded, 0) / 4);
}
