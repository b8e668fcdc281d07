//! .vox files of every kind that is found in the wild, built here byte by byte.

use std::collections::BTreeSet;

use rubblestep::Random;
use rubblestep_desktop::vox::{self, Palette, Substance, Vox};
use rubblestep_desktop::{Bounds, Cell, VoxelMap};

type Pairs<'a> = &'a [(&'a str, &'a str)];

fn ints(numbers: &[i32]) -> Vec<u8> {
    numbers
        .iter()
        .flat_map(|number| number.to_le_bytes())
        .collect()
}

fn string(text: &str) -> Vec<u8> {
    [ints(&[text.len() as i32]), text.into()].concat()
}

fn dictionary(pairs: Pairs) -> Vec<u8> {
    let entries = pairs
        .iter()
        .flat_map(|(key, value)| [string(key), string(value)].concat());
    ints(&[pairs.len() as i32])
        .into_iter()
        .chain(entries)
        .collect()
}

fn chunk(id: &str, parts: &[Vec<u8>]) -> Vec<u8> {
    [
        id.into(),
        ints(&[parts.concat().len() as i32, 0]),
        parts.concat(),
    ]
    .concat()
}

fn file(chunks: &[Vec<u8>]) -> Vec<u8> {
    let lengths = ints(&[0, chunks.concat().len() as i32]);
    [
        "VOX ".into(),
        ints(&[150]),
        "MAIN".into(),
        lengths,
        chunks.concat(),
    ]
    .concat()
}

fn model(size: Cell, voxels: &[[u8; 4]]) -> Vec<u8> {
    let listed = chunk("XYZI", &[ints(&[voxels.len() as i32]), voxels.concat()]);
    [chunk("SIZE", &[ints(&size)]), listed].concat()
}

fn dot(colour: u8) -> Vec<u8> {
    model([1; 3], &[[0, 0, 0, colour]])
}

/// Its reserved field is 0, not the −1 that the format asks for.
fn transform(id: i32, child: i32, layer: i32, attributes: Pairs, frames: &[Pairs]) -> Vec<u8> {
    let fields = ints(&[child, 0, layer, frames.len() as i32]);
    let frames = frames.iter().flat_map(|frame| dictionary(frame)).collect();
    chunk(
        "nTRN",
        &[ints(&[id]), dictionary(attributes), fields, frames],
    )
}

fn group(id: i32, children: &[i32]) -> Vec<u8> {
    chunk(
        "nGRP",
        &[ints(&[id, 0, children.len() as i32]), ints(children)],
    )
}

fn shape(id: i32, model: i32) -> Vec<u8> {
    chunk("nSHP", &[ints(&[id, 0, 1, model, 0])])
}

fn moved(id: i32, child: i32, by: &str) -> Vec<u8> {
    transform(id, child, -1, &[], &[&[("_t", by)]])
}

fn listed(volume: &VoxelMap) -> Vec<(Cell, u16)> {
    volume
        .voxels()
        .collect::<BTreeSet<_>>()
        .into_iter()
        .collect()
}

fn voxels(bytes: &[u8]) -> Vec<(Cell, u16)> {
    listed(&Vox::read(bytes).unwrap().volume().unwrap())
}

fn refusal(bytes: &[u8]) -> String {
    Vox::read(bytes).unwrap_err().to_string()
}

/// A file that uses most kinds of chunk.
fn street() -> Vec<u8> {
    file(&[
        dot(1),
        dot(2),
        group(0, &[1, 2]),
        transform(
            1,
            3,
            -1,
            &[("_name", "car")],
            &[&[("_t", "5 0 0"), ("_r", "4")]],
        ),
        moved(2, 10, "0 0 0"),
        group(3, &[4, 10]),
        transform(4, 11, -1, &[("_name", "wheel")], &[&[("_t", "1 0 0")]]),
        shape(10, 0),
        shape(11, 1),
        compressed([2, 1, 1], &[1, 2]),
        chunk("NOTE", &[ints(&[1]), string("$TD_wood")]),
    ])
}

fn compressed(size: Cell, cells: &[u8]) -> Vec<u8> {
    chunk(
        "TDCZ",
        &[
            ints(&size),
            miniz_oxide::deflate::compress_to_vec_zlib(cells, 6),
        ],
    )
}

#[test]
fn with_no_graph_only_the_first_model_or_frame_shows() {
    let first = model([4, 4, 4], &[[1, 1, 1, 9], [1, 3, 2, 8]]);
    let mut bytes = file(&[chunk("PACK", &[ints(&[2])]), first, dot(5)]);
    for version in [150, 200] {
        bytes[4] = version;
        assert_eq!(voxels(&bytes), [([0, 0, 0], 9), ([0, 2, 1], 8)]);
    }
}

#[test]
fn the_lowest_keyframe_counts() {
    let frames: &[Pairs] = &[
        &[("_f", "9"), ("_t", "9 0 0")],
        &[("_f", "2"), ("_t", "2 0 0")],
    ];
    let (late, early) = (dictionary(&[("_f", "10")]), dictionary(&[("_f", "3")]));
    let animated = chunk("nSHP", &[ints(&[3, 0, 2, 0]), late, ints(&[1]), early]);
    let graph = [
        group(0, &[1, 2]),
        shape(1, 0),
        transform(2, 3, -1, &[], frames),
        animated,
    ];
    assert_eq!(
        voxels(&file(&[dot(1), dot(2), graph.concat()])),
        [([0; 3], 1), ([2, 0, 0], 2)]
    );
}

#[test]
fn all_48_matrices_nest_as_the_formula_says() {
    let is_matrix = |bits: &usize| bits & 3 != 3 && bits >> 2 & 3 != 3 && bits & 3 != bits >> 2 & 3;
    let matrices: Vec<usize> = (0..128).filter(is_matrix).collect();
    assert_eq!(matrices.len(), 48);
    let apply = |bits: usize, shift: [f64; 3], point: [f64; 3]| {
        let columns = [bits & 3, bits >> 2 & 3, 3 - (bits & 3) - (bits >> 2 & 3)];
        let sign = |row: usize| {
            if bits >> (4 + row) & 1 == 1 {
                -1.0
            } else {
                1.0
            }
        };
        [0, 1, 2].map(|row| sign(row) * point[columns[row]] + shift[row])
    };
    for (&outer, &inner) in matrices
        .iter()
        .flat_map(|a| matrices.iter().map(move |b| (a, b)))
    {
        let bytes = file(&[
            dot(1),
            model([3, 4, 7], &[[2, 0, 6, 2]]),
            group(0, &[1, 3]),
            // Marks the corner of the scene, so that the rest keeps known coordinates.
            moved(1, 2, "-50 -50 -50"),
            shape(2, 0),
            transform(
                3,
                4,
                -1,
                &[],
                &[&[("_r", &outer.to_string()), ("_t", "1 -2 3")]],
            ),
            transform(
                4,
                5,
                -1,
                &[],
                &[&[("_r", &inner.to_string()), ("_t", "10 20 -5")]],
            ),
            shape(5, 1),
        ]);
        let centre = apply(inner, [10.0, 20.0, -5.0], [2.5 - 1.0, 0.5 - 2.0, 6.5 - 3.0]);
        let cell = apply(outer, [1.0, -2.0, 3.0], centre).map(|at| at.floor() as i32 + 50);
        assert_eq!(voxels(&bytes), [([0; 3], 1), (cell, 2)]);
    }
}

#[test]
fn hidden_nodes_and_layers_take_all_below_them() {
    let bytes = file(&[
        dot(1),
        group(0, &[1, 2, 3]),
        transform(1, 4, 0, &[("_hidden", "1")], &[]),
        transform(2, 4, 7, &[], &[]),
        transform(3, 5, 0, &[("_hidden", "0")], &[]),
        moved(4, 5, "3 0 0"),
        shape(5, 0),
        chunk(
            "LAYR",
            &[ints(&[7]), dictionary(&[("_hidden", "1")]), ints(&[-1])],
        ),
    ]);
    assert_eq!(voxels(&bytes), [([0; 3], 1)]);
}

#[test]
fn overlaps_empty_models_and_oddities_are_no_error() {
    let bytes = file(&[
        dot(1),
        chunk("WHAT", &[ints(&[1, 2, 3])]),
        dot(2),
        model([0; 3], &[]),
        group(0, &[1, 2, 3, 5]),
        shape(1, 0),
        shape(2, 1),
        moved(3, 4, "99999 0 0"),
        shape(4, 2),
        chunk("nSHP", &[ints(&[5, 0, 0])]),
    ]);
    assert_eq!(voxels(&bytes), [([0; 3], 2)]);
    assert_eq!(voxels(&file(&[])), []);
}

#[test]
fn a_side_may_be_256_and_the_main_length_unset() {
    let mut bytes = file(&[model([256, 1, 1], &[[0, 0, 0, 1], [255, 0, 0, 255]])]);
    bytes[16..20].fill(0xFF);
    assert_eq!(voxels(&bytes), [([0; 3], 1), ([255, 0, 0], 255)]);
}

#[test]
fn compressed_models_run_x_fastest_and_need_no_end_marker() {
    let cells = [1, 2, 3, 0, 0, 0, 0, 4];
    let expected = [
        ([0, 0, 0], 1),
        ([0, 1, 0], 3),
        ([1, 0, 0], 2),
        ([1, 1, 1], 4),
    ];
    assert_eq!(voxels(&file(&[compressed([2; 3], &cells)])), expected);
    let stored_and_flushed = [&[0x78, 1, 0, 8, 0, !8, !0], &cells[..], &[0, 0, 0, !0, !0]].concat();
    assert_eq!(
        voxels(&file(&[chunk(
            "TDCZ",
            &[ints(&[2; 3]), stored_and_flushed]
        )])),
        expected
    );
    for wrong_size in [[2, 2, 1], [2, 2, 3]] {
        assert!(refusal(&file(&[compressed(wrong_size, &cells)])).contains("damaged"));
    }
}

#[test]
fn palettes_start_at_colour_1_and_default_to_magicavoxels() {
    let colours = (0..255).flat_map(|entry| [entry, 0, 0, 255]).collect();
    let own = file(&[chunk("RGBA", &[colours])]);
    let bare = file(&[]);
    for (number, theirs) in (1..=255).zip(dot_vox::DEFAULT_PALETTE.iter()) {
        assert_eq!(
            Vox::read(&own).unwrap().palette().colour(number),
            [number - 1, 0, 0, 255]
        );
        assert_eq!(
            Vox::read(&bare).unwrap().palette().colour(number),
            <[u8; 4]>::from(theirs)
        );
    }
}

#[test]
fn substances_follow_the_shown_slot_and_the_notes() {
    let plain = Palette::default();
    let expected = [
        Some(Substance::Glass),
        Some(Substance::Grass),
        None,
        Some(Substance::Unphysical),
    ];
    assert_eq!(
        [8, 9, 200, 240].map(|number| plain.substance(number)),
        expected
    );

    // Colour 41 is shown in slot 1, colour 49 in slot 9, and colour 1 in slot 217.
    let order = chunk("IMAP", &[(0..=255u8).map(|k| k.wrapping_add(41)).collect()]);
    let notes = (0..32).flat_map(|row| string(if row == 31 { "$TD_hardmetal" } else { "mine" }));
    let bytes = file(&[order, chunk("NOTE", &[ints(&[32]), notes.collect()])]);
    let palette = Vox::read(&bytes).unwrap().palette().clone();
    let expected = [Some(Substance::HardMetal), Some(Substance::Grass), None];
    assert_eq!(
        [41, 49, 1].map(|number| palette.substance(number)),
        expected
    );
    assert_eq!(
        Vox::read(&vox::write(&[], &palette)).unwrap().palette(),
        &palette
    );
}

#[test]
fn named_parts_come_out_in_their_places() {
    let bytes = street();
    let scene = Vox::read(&bytes).unwrap();
    assert_eq!(scene.names(), ["car", "wheel"]);
    let (rest, parts) = scene.split(&["car"]).unwrap();
    assert_eq!(listed(&rest), [([0; 3], 1)]);
    assert_eq!(listed(&parts[0]), [([5, 0, 0], 1), ([6, 0, 0], 2)]);
    let (_, parts) = scene.split(&["wheel", "car"]).unwrap();
    assert_eq!(
        [listed(&parts[0]), listed(&parts[1])],
        [[([6, 0, 0], 2)], [([5, 0, 0], 1)]]
    );
}

#[test]
fn refusals_give_the_place_and_the_cause() {
    let doubling: Vec<_> = (0..40).map(|id| group(id, &[id + 1, id + 1])).collect();
    let far_apart = [
        dot(1),
        group(0, &[1, 2]),
        shape(1, 0),
        moved(2, 1, "2147483647 0 0"),
    ];
    let bad_turn = transform(0, 1, -1, &[], &[&[("_r", "0")]]);
    let slab = [ints(&[1, 1, 1]), vec![0; 769]].concat();
    for (bytes, words) in [
        (vec![], "byte 0: not a MagicaVoxel file: it is empty"),
        (
            "version https://git-lfs.github.com/spec/v1".into(),
            "Git LFS pointer",
        ),
        ("\n<!DOCTYPE html>".into(), "web page"),
        (slab, "SLAB6"),
        (file(&[dot(1)])[..40].into(), "byte 20: cut short"),
        (file(&[group(0, &[0])]), "byte 32: node 0 contains itself"),
        (file(&[group(0, &[4])]), "node 4 does not exist"),
        (file(&[dot(1), shape(0, 1)]), "model 1 does not exist"),
        (
            file(&[chunk("nGRP", &[ints(&[0, 0, i32::MAX])])]),
            "2147483647 children are declared",
        ),
        (file(&[bad_turn]), "not a rotation"),
        (file(&[moved(0, 1, "1 2")]), "_t must hold 3"),
        (
            file(&[dot(1), doubling.concat(), shape(40, 0)]),
            "limit of 200000 instances",
        ),
        (
            file(&[doubling.concat(), group(40, &[])]),
            "instanced nodes",
        ),
        (file(&far_apart), "limit of 8184 voxels"),
        (
            file(&[compressed([8000; 3], &[1])]),
            "cells in a compressed model",
        ),
    ] {
        assert!(
            refusal(&bytes).contains(words),
            "{} lacks {words}",
            refusal(&bytes)
        );
    }
}

#[test]
fn damage_never_panics() {
    let (mut random, mut refused) = (Random::new(1), 0);
    for _ in 0..5000 {
        let mut bytes = street();
        for _ in 0..=random.below(3) {
            let at = random.below(bytes.len() as u32) as usize;
            bytes[at] = [0, 1, 255, random.next_u32() as u8][random.below(4) as usize];
        }
        refused += u32::from(Vox::read(&bytes).and_then(|scene| scene.volume()).is_err());
    }
    assert!((1000..4900).contains(&refused), "{refused}");
}

#[test]
fn what_is_written_reads_back_here_and_in_another_reader() {
    let (mut random, mut volume) = (Random::new(2), VoxelMap::default());
    volume.fill(Bounds::new([0; 3], [257, 1, 2]), 255);
    for _ in 0..3000 {
        volume.set(
            [700, 300, 9].map(|side| random.range(0..=side)),
            random.range(1..=255) as u16,
        );
    }
    let bytes = vox::write(&[("cloud".into(), volume.clone())], &Palette::default());
    assert_eq!(voxels(&bytes), listed(&volume));
    assert_eq!(Vox::read(&bytes).unwrap().names(), ["cloud"]);

    let theirs = dot_vox::load_bytes(&bytes).unwrap();
    let count: usize = theirs.models.iter().map(|model| model.voxels.len()).sum();
    assert_eq!(
        (count as u64, theirs.models.len(), theirs.scenes.len()),
        (volume.count(), 6, 14)
    );
}

#[test]
fn a_compressed_model_is_measured_as_a_listed_one_is() {
    let (mut random, size) = (Random::new(3), [21, 9, 10]);
    for count in (0..200).map(|round| round % 4) {
        let mut cells = vec![0; 21 * 9 * 10];
        (0..count).for_each(|_| cells[random.below(21 * 9 * 10) as usize] = 7);
        let places = Bounds::new([0; 3], size).cells().zip(&cells);
        let list: Vec<_> = places
            .map(|([x, y, z], &colour)| [x as u8, y as u8, z as u8, colour])
            .collect();
        let [packed, plain] = [compressed(size, &cells), model(size, &list)].map(|it| file(&[it]));
        assert_eq!(voxels(&packed), voxels(&plain));
        let scene = Vox::read(&packed).unwrap();
        let bounds = scene.volume().unwrap().bounds();
        assert_eq!(
            bounds,
            (count > 0).then(|| Bounds::new([0; 3], scene.size()))
        );
    }
}
