//! The interface, called as C calls it.

#![allow(unsafe_code, reason = "every function under test takes raw pointers")]

#[macro_use]
mod calls;

use std::ffi::{CStr, c_void};
use std::ptr::{null, null_mut};

use rubblestep_c::RubbleStatus::*;
use rubblestep_c::*;

const ONE: RubbleFx = 1 << 32;

fn buffer_for(limits: &RubbleLimits) -> (*mut c_void, usize) {
    let bytes = get!(rubble_kernel_bytes(limits));
    (
        vec![u64::MAX; bytes / 8 + 2].leak().as_mut_ptr().cast(),
        bytes,
    )
}

fn kernel() -> *mut RubbleKernel {
    let limits = get!(rubble_limits(256, 8));
    let (buffer, bytes) = buffer_for(&limits);
    get!(rubble_kernel_init(&limits, buffer, bytes))
}

fn point(x: i64, y: i64, z: i64) -> RubbleVec3 {
    RubbleVec3 {
        x: x * ONE,
        y: y * ONE,
        z: z * ONE,
    }
}

fn block(size: [u16; 3]) -> RubbleVoxels {
    RubbleVoxels {
        size,
        index: 1,
        ..Default::default()
    }
}

/// A 2×2×20 post on its anchor.
fn post(kernel: *mut RubbleKernel) -> RubbleId {
    let def = RubbleBodyDef {
        tag: 7,
        ..Default::default()
    };
    let body = get!(rubble_spawn(kernel, &def, &block([2, 2, 20])));
    get!(rubble_add_anchor(
        kernel,
        body,
        &RubbleVoxelBox {
            min: [0; 3],
            max: [2, 2, 1]
        }
    ));
    body
}

/// The post's layers 9 and 10.
fn slab() -> RubbleVolume {
    let pose = RubblePose {
        position: point(1, 1, 10),
        ..Default::default()
    };
    RubbleVolume {
        form: RUBBLE_BOX,
        pose,
        half: point(1, 1, 1),
        ..Default::default()
    }
}

fn saw(kernel: *mut RubbleKernel) -> RubbleHitReport {
    get!(rubble_hit(kernel, &slab(), RUBBLE_SOFT, null()))
}

fn events(kernel: *mut RubbleKernel) -> Vec<RubbleEvent> {
    let poll = || get!(rubble_poll_event(kernel));
    std::iter::repeat_with(poll)
        .take_while(|event| event.kind != RubbleEventKind::None)
        .collect()
}

#[test]
fn bad_pointers_are_refused_before_anything_changes() {
    let limits = get!(rubble_limits(16, 2));
    let ((buffer, bytes), mut made) = (buffer_for(&limits), null_mut());
    let (kernel, def, mut hash) = (kernel(), RubbleBodyDef::default(), [0; 2]);
    unsafe {
        assert_eq!(
            rubble_kernel_init(null(), buffer, bytes, &mut made),
            NullPointer
        );
        assert_eq!(
            rubble_kernel_init(&limits, null_mut(), bytes, &mut made),
            NullPointer
        );
        assert_eq!(
            rubble_kernel_init(&limits, buffer, bytes, null_mut()),
            NullPointer
        );
        assert_eq!(
            rubble_kernel_init(&limits, buffer.byte_add(1), bytes, &mut made),
            Misaligned
        );
        assert_eq!(
            rubble_kernel_init(&limits, buffer, bytes - 1, &mut made),
            BufferTooSmall
        );
        assert_eq!(rubble_hash(null_mut(), hash.as_mut_ptr()), NullPointer);
        assert_eq!(
            rubble_hash(kernel.byte_add(1), hash.as_mut_ptr()),
            Misaligned
        );
        assert_eq!(
            rubble_hash(kernel, hash.as_mut_ptr().byte_add(1)),
            Misaligned
        );
        assert_eq!(rubble_hash(buffer.cast(), hash.as_mut_ptr()), NotAKernel);
        assert_eq!(
            rubble_spawn(kernel, &def, &block([1; 3]), null_mut()),
            NullPointer
        );
        assert_eq!(rubble_apply(kernel, null(), 1), NullPointer);
        assert_eq!(rubble_apply(kernel, [0].as_ptr(), usize::MAX), Invalid);
        assert_eq!(rubble_bodies(kernel, null_mut(), 1, &mut 0), NullPointer);
        assert_eq!(rubble_visit_leaves(kernel, None, null_mut()), NullPointer);
    }
    assert!(made.is_null());
    assert_eq!(get!(rubble_totals(kernel)), RubbleTotals::default());
}

#[test]
fn bad_values_get_their_own_codes() {
    let kernel = kernel();
    let (body, def, id) = (
        post(kernel),
        RubbleBodyDef::default(),
        &mut RubbleId::default(),
    );
    let vast = get!(rubble_limits(u32::MAX, 1));
    unsafe {
        assert_eq!(rubble_kernel_bytes(&vast, &mut 0), Invalid);
        let mut unsized_def = def;
        unsized_def.struct_size -= 8;
        assert_eq!(
            rubble_spawn(kernel, &unsized_def, &block([1; 3]), id),
            StructSize
        );
        let totals = &mut RubbleTotals {
            struct_size: 0,
            ..Default::default()
        };
        assert_eq!(rubble_totals(kernel, totals), StructSize);
        assert_eq!(
            rubble_remove_body(
                kernel,
                RubbleId {
                    birth: !body.birth,
                    ..body
                }
            ),
            StaleId
        );
        assert_eq!(rubble_apply(kernel, [0xff; 3].as_ptr(), 3), Malformed);
        assert_eq!(rubble_spawn(kernel, &def, &block([200; 3]), id), FullBricks);
        assert_eq!(rubble_set_kind(kernel, body, 99), Invalid);
        assert_eq!(
            CStr::from_ptr(rubble_status_text(FullBricks as i32)),
            c"the limit `bricks` is reached"
        );
        assert_eq!(CStr::from_ptr(rubble_status_text(-1)), c"not a status");
    }
    assert_eq!(
        list!(rubble_last_invalid(kernel)),
        b"kind\0".map(|byte| byte as std::ffi::c_char)
    );
}

#[test]
fn a_physics_engine_learns_all_about_a_piece() {
    let kernel = kernel();
    let body = post(kernel);
    let joint = get!(rubble_add_joint(
        kernel,
        RubbleJointEnd {
            body,
            voxel: [0, 0, 19]
        },
        Default::default(),
        5
    ));
    events(kernel);
    assert_eq!(
        saw(kernel),
        RubbleHitReport {
            removed: 8,
            bodies: 1,
            pieces: 1,
            ..Default::default()
        }
    );

    let events = events(kernel);
    let find = |kind| *events.iter().find(|event| event.kind == kind).unwrap();
    let (made, cut) = (
        find(RubbleEventKind::BodyMade),
        find(RubbleEventKind::VoxelsCut),
    );
    assert_eq!((made.parent, made.offset), (body, [0, 0, 8]));
    assert_eq!(
        (cut.brick.place, cut.brick.voxels, cut.material),
        ([0, 0, 1], [0, 0x303, 0x303, 0, 0, 0, 0, 0], 1)
    );
    assert_eq!(list!(rubble_bodies(kernel)), [body, made.id]);
    assert_eq!(
        get!(rubble_joint(kernel, joint)).first,
        RubbleJointEnd {
            body: made.id,
            voxel: [0, 0, 11]
        }
    );

    let piece = get!(rubble_body(kernel, made.id));
    assert_eq!(
        (piece.voxels, piece.mass, piece.tag, piece.kind),
        (36, 36 * ONE, 7, RUBBLE_DYNAMIC)
    );
    assert_eq!(
        (piece.pose.position, piece.centre.z),
        (point(0, 0, 8), 15 * ONE / 2)
    );
    let lower = RubbleVoxelBox {
        min: [0, 0, 3],
        max: [2, 2, 8],
    };
    assert_eq!(
        list!(rubble_boxes(kernel, made.id, [0; 3].as_ptr())),
        [lower]
    );
    assert_eq!(
        list!(rubble_quads(kernel, made.id, [0; 3].as_ptr())).len(),
        5
    );

    let pose = RubblePose {
        position: point(0, 0, 30),
        ..Default::default()
    };
    call!(rubble_set_pose(kernel, made.id, &pose));
    let drop_ray = |ignore| {
        get!(rubble_cast_ray(
            kernel,
            point(1, 1, 50),
            point(0, 0, -1),
            99 * ONE,
            ignore
        ))
    };
    assert_eq!(
        (drop_ray(body).distance, drop_ray(made.id).distance),
        (8 * ONE, 41 * ONE)
    );
}

#[test]
fn shapes_are_built_painted_and_moved() {
    let kernel = kernel();
    let (body, cells) = (post(kernel), [2, 0, 3]);
    let voxels = RubbleVoxels {
        cells: cells.as_ptr(),
        cell_count: 3,
        at: [2, 0, 0],
        ..block([3, 1, 1])
    };
    let added = get!(rubble_add_shape(kernel, body, &voxels));
    let material = |voxel: [u16; 3]| get!(rubble_material_at(kernel, body, voxel.as_ptr()));
    assert_eq!([2, 3, 4].map(|x| material([x, 0, 0])), [2, 0, 3]);
    let bricks = list!(rubble_bricks(kernel, body));
    assert_eq!(bricks.len(), 3);
    assert_eq!(
        bricks
            .iter()
            .flat_map(|brick| brick.voxels)
            .map(u64::count_ones)
            .sum::<u32>(),
        82
    );

    let mut steel = get!(rubble_material(kernel, 4));
    steel.hardness = RUBBLE_HARD;
    call!(rubble_define_material(kernel, 4, &steel));
    assert_eq!(get!(rubble_material(kernel, 4)), steel);
    let first = list!(rubble_shapes(kernel, body))[0];
    call!(rubble_paint(kernel, first, &slab(), 4));
    assert_eq!((material([0, 0, 9]), saw(kernel).removed), (4, 0));
    let blast = get!(rubble_hit_spheres(
        kernel,
        point(1, 1, 10),
        [0, 0, ONE].as_ptr(),
        null()
    ));
    assert_eq!(blast.removed, 8);
    call!(rubble_fill(kernel, first, &slab(), 5));
    assert_eq!(material([0, 0, 9]), 5);

    let piece = list!(rubble_bodies(kernel))[1];
    get!(rubble_give_shape(kernel, added, piece, [0, 0, 1].as_ptr()));
    assert_eq!(list!(rubble_shapes(kernel, body)), [first]);
    assert_eq!(get!(rubble_remove_shape(kernel, first)).dust, 44);
}

#[test]
fn bodies_are_copied_changed_and_removed() {
    let kernel = kernel();
    let def = RubbleBodyDef {
        kind: RUBBLE_PREFAB,
        ..Default::default()
    };
    let prefab = get!(rubble_spawn(kernel, &def, &block([3; 3])));
    let body = get!(rubble_spawn_prefab(
        kernel,
        &RubbleBodyDef {
            kind: RUBBLE_DYNAMIC,
            ..def
        },
        prefab
    ));
    call!(rubble_set_kind(kernel, body, RUBBLE_KINEMATIC));
    call!(rubble_set_tag(kernel, body, 9));
    call!(rubble_set_debris(kernel, body, true));
    let copy = get!(rubble_body(kernel, body));
    assert_eq!(
        (copy.voxels, copy.kind, copy.tag, copy.debris),
        (27, RUBBLE_KINEMATIC, 9, true)
    );

    let post = post(kernel);
    let [first, second] = [body, post].map(|body| RubbleJointEnd {
        body,
        voxel: [0; 3],
    });
    let id = get!(rubble_add_joint(kernel, first, second, 3));
    assert_eq!(
        list!(rubble_joints(kernel)),
        [RubbleJointInfo {
            id,
            tag: 3,
            first,
            second
        }]
    );
    call!(rubble_remove_joint(kernel, id));
    call!(rubble_remove_body(kernel, body));
    call!(rubble_set_break_rules(kernel, 100, u32::MAX, u32::MAX));
    assert_eq!(saw(kernel).dust, 36);
    let anchor = list!(rubble_anchors(kernel, post))[0].id;
    get!(rubble_remove_anchor(kernel, anchor));
    let totals = get!(rubble_totals(kernel));
    assert_eq!((totals.joints, totals.anchors, totals.removed), (0, 0, 8));
}

unsafe extern "C" fn load_into(kernel: *mut c_void, leaf: *const RubbleLeaf) -> i32 {
    unsafe { rubble_load_leaf(kernel.cast(), leaf) as i32 }
}

#[test]
fn a_late_replica_loads_leaves_and_then_follows_commands() {
    let (host, late) = (kernel(), kernel());
    call!(rubble_keep_commands(host, false));
    post(host);
    call!(rubble_keep_commands(host, true));
    call!(rubble_visit_leaves(host, Some(load_into), late.cast()));
    assert_eq!(
        unsafe { rubble_visit_leaves(host, Some(load_into), null_mut()) },
        Stopped
    );
    let before = get!(rubble_state_hash(host));
    assert_eq!(get!(rubble_state_hash(late)), before);

    let mark = get!(rubble_mark(host));
    saw(host);
    let commands = list!(rubble_commands(host));
    call!(rubble_clear_commands(host));
    call!(rubble_apply(late, commands.as_ptr(), commands.len()));
    assert_eq!(get!(rubble_hash(late)), get!(rubble_hash(host)));
    assert_ne!(get!(rubble_state_hash(host)), before);
    call!(rubble_restore(host, &mark));
    assert_eq!(get!(rubble_state_hash(host)), before);
}
