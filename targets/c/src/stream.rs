//! Commands for replicas, leaves for those who join late, and rewinding.

use core::ffi::c_void;

use rubblestep::{Leaf, Mark, Section, World};

use crate::kernel::{change, edit, read};
use crate::pointer::{bytes, input, list, output};
use crate::{RubbleKernel, RubbleStatus};

/// Lists the bytes of the commands made since they were last cleared, for replicas to apply.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_commands(
    kernel: *const RubbleKernel,
    commands: *mut u8,
    capacity: usize,
    count: *mut usize,
) -> RubbleStatus {
    read(kernel, |kernel| {
        list(kernel.commands().iter().copied(), commands, capacity, count)
    })
}

/// Forgets the commands, once they are sent.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_clear_commands(kernel: *mut RubbleKernel) -> RubbleStatus {
    change(kernel, |kernel| {
        kernel.clear_commands();
        Ok(())
    })
}

/// Turns the keeping of commands off or on: off while building a level that every peer builds.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_keep_commands(
    kernel: *mut RubbleKernel,
    keep: bool,
) -> RubbleStatus {
    change(kernel, |kernel| {
        kernel.keep_commands(keep);
        Ok(())
    })
}

/// Carries out another world's commands. Any bytes are safe: all of them happen, or none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_apply(
    kernel: *mut RubbleKernel,
    commands: *const u8,
    length: usize,
) -> RubbleStatus {
    edit(kernel, |editor| Ok(editor.apply(bytes(commands, length)?)?))
}

/// One piece of the state, in its portable encoding.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct RubbleLeaf {
    /// Its name within its section.
    pub key: u64,
    /// Its encoding.
    pub bytes: *const u8,
    /// The length of that.
    pub length: usize,
    /// Its kind.
    pub section: u8,
}

/// Is shown a leaf, which lasts only for the call. It must not use the same kernel, throw or jump
/// out. Any result but 0 ends the visit with `RUBBLE_STATUS_STOPPED`.
pub type RubbleLeafVisitor =
    Option<unsafe extern "C" fn(context: *mut c_void, leaf: *const RubbleLeaf) -> i32>;

/// Shows `visit` the whole state, in the order in which `rubble_load_leaf` wants it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_visit_leaves(
    kernel: *mut RubbleKernel,
    visit: RubbleLeafVisitor,
    context: *mut c_void,
) -> RubbleStatus {
    change(kernel, |kernel| {
        let visit = visit.ok_or(RubbleStatus::NullPointer)?;
        World::sections().try_for_each(|section| {
            kernel.visit_leaves(
                section,
                &mut |Leaf {
                          section,
                          key,
                          bytes,
                      }| {
                    let leaf = RubbleLeaf {
                        key,
                        bytes: bytes.as_ptr(),
                        length: bytes.len(),
                        section: section.0,
                    };
                    match visit(context, &leaf) {
                        0 => Ok(()),
                        _ => Err(RubbleStatus::Stopped.into()),
                    }
                },
            )
        })
    })
}

/// Checks a leaf and adds it to a world that started empty. This makes no command.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_load_leaf(
    kernel: *mut RubbleKernel,
    leaf: *const RubbleLeaf,
) -> RubbleStatus {
    change(kernel, |content| {
        let leaf = input(leaf)?;
        let bytes = bytes(leaf.bytes, leaf.length)?;
        Ok(content.load_leaf(Leaf {
            section: Section(leaf.section),
            key: leaf.key,
            bytes,
        })?)
    })
}

/// A moment that the kernel which made it can go back to. It may be copied, but not stored or sent.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct RubbleMark {
    opaque: [u64; 6],
}
const _: () = assert!(
    size_of::<Mark>() <= size_of::<RubbleMark>() && align_of::<Mark>() <= align_of::<RubbleMark>()
);

/// Notes this moment. A mark needs no releasing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_mark(
    kernel: *mut RubbleKernel,
    mark: *mut RubbleMark,
) -> RubbleStatus {
    change(kernel, |kernel| {
        output(mark.cast::<Mark>())?.write(kernel.mark());
        Ok(())
    })
}

/// Goes back to a mark, if the journal still reaches it. Events tell what that changed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_restore(
    kernel: *mut RubbleKernel,
    mark: *const RubbleMark,
) -> RubbleStatus {
    edit(kernel, |editor| {
        Ok(editor.restore(input(mark.cast::<Mark>())?)?)
    })
}
