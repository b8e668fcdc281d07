//! What the firmware shells share. The linker script says where the job and the stack lie.

#![no_std]

unsafe extern "C" {
    static __job_start: u8;
    static __job_end: u8;
    static mut __stack_bottom: u32;
    static __stack_top: u32;
}

const PAINT: u32 = 0x5EED_57AC;
/// Left unpainted below the painter's own variable, for the rest of its frame and its callees.
const CLEARANCE: usize = 256;

/// The part of flash in which the rig places the job.
pub fn job() -> &'static [u8] {
    let (start, end) = (&raw const __job_start, &raw const __job_end);
    // SAFETY: the linker script sets this range aside, and nothing writes to it during a run.
    unsafe { core::slice::from_raw_parts(start, end.addr() - start.addr()) }
}

/// Fills the unused stack with a pattern, for [`peak_stack`] to read.
#[inline(never)]
pub fn paint_stack() {
    let here = 0u32;
    let limit = core::hint::black_box(&raw const here).addr() - CLEARANCE;
    let mut word = &raw mut __stack_bottom;
    while word.addr() < limit {
        // SAFETY: the word lies in the stack, below every live frame, and interrupts are off.
        unsafe { word.write_volatile(PAINT) };
        word = word.wrapping_add(1);
    }
}

/// The distance in bytes from the top of the stack to the deepest word that has been written.
pub fn peak_stack() -> u32 {
    let top = &raw const __stack_top;
    let mut word = &raw const __stack_bottom;
    // SAFETY: the word lies in the stack.
    while word < top && unsafe { word.read_volatile() } == PAINT {
        word = word.wrapping_add(1);
    }
    (top.addr() - word.addr()) as u32
}
