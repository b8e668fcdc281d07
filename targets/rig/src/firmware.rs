//! Reading a bare-metal program: its size, and what it links.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use object::elf::{SHF_ALLOC, SHF_WRITE};
use object::{File, Object, ObjectSection, ObjectSegment, ObjectSymbol, SectionFlags};

const ALLOCATORS: [&str; 7] = [
    "malloc",
    "calloc",
    "realloc",
    "memalign",
    "sbrk",
    "_sbrk",
    "_malloc_r",
];
const RUST_ALLOCATORS: [&str; 5] = [
    "__rust_alloc",
    "__rust_no_alloc_shim",
    "__rg_alloc",
    "__rdl_alloc",
    "GlobalAlloc",
];
/// libgcc names each routine for its operation and the machine modes that it works on.
const FLOAT_OPERATIONS: [&str; 17] = [
    "add", "sub", "mul", "div", "neg", "cmp", "unord", "eq", "ne", "ge", "gt", "le", "lt", "powi",
    "extend", "trunc", "fix",
];
const FLOAT_MODES: [&str; 4] = ["hf", "sf", "df", "tf"];

/// In bytes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Footprint {
    pub flash: u64,
    /// Data and zeroed data, without the stack.
    pub static_ram: u64,
}

/// Measures a program, and refuses one that links an allocator or a soft-float routine.
pub fn inspect(elf: &[u8]) -> Result<Footprint> {
    let file = File::parse(elf).context("the program is not an ELF file")?;
    let names: Vec<_> = file
        .symbols()
        .filter_map(|symbol| symbol.name().ok())
        .collect();
    ensure!(
        !names.is_empty(),
        "the program is stripped, so its symbols cannot be checked"
    );
    let banned: Vec<_> = names
        .into_iter()
        .filter(|name| is_allocator(name) || is_soft_float(name))
        .collect();
    ensure!(
        banned.is_empty(),
        "the firmware links an allocator or soft floats: {}",
        banned.join(", ")
    );

    let mut footprint = Footprint::default();
    for section in file.sections() {
        let has = |flag: u32| matches!(section.flags(), SectionFlags::Elf { sh_flags } if sh_flags & u64::from(flag) != 0);
        if has(SHF_ALLOC) && section.name() != Ok(".stack") {
            footprint.flash += section.file_range().map_or(0, |(_, size)| size);
            footprint.static_ram += if has(SHF_WRITE) { section.size() } else { 0 };
        }
    }
    Ok(footprint)
}

fn is_allocator(symbol: &str) -> bool {
    ALLOCATORS.contains(&symbol) || RUST_ALLOCATORS.iter().any(|name| symbol.contains(name))
}

fn is_soft_float(symbol: &str) -> bool {
    if let Some(arm) = symbol.strip_prefix("__aeabi_") {
        return ["f", "d", "cf", "cd"]
            .iter()
            .any(|kind| arm.starts_with(kind))
            || ["2f", "2d"].iter().any(|result| arm.ends_with(result));
    }
    symbol.strip_prefix("__").is_some_and(|routine| {
        let mut modes = FLOAT_OPERATIONS
            .iter()
            .filter_map(|operation| routine.strip_prefix(operation));
        routine.starts_with("float")
            || modes.any(|modes| {
                FLOAT_MODES
                    .iter()
                    .any(|mode| modes.trim_start_matches("uns").starts_with(mode))
            })
    })
}

/// Lays a Game Boy Advance program out as a ROM, with the job where its linker script expects it.
pub fn write_cartridge(elf: &Path, job: &Path, rom: &Path) -> Result<()> {
    const ROM_ADDRESS: u64 = 0x0800_0000;
    const JOB_OFFSET: usize = 4 << 20;
    let elf = crate::read(elf)?;
    let mut image = vec![0; JOB_OFFSET];
    for segment in File::parse(&*elf)?.segments() {
        if let Some(offset) = segment.address().checked_sub(ROM_ADDRESS) {
            let bytes = segment.data()?;
            let place = image.get_mut(offset as usize..offset as usize + bytes.len());
            place
                .context("the program runs into the job")?
                .copy_from_slice(bytes);
        }
    }
    image.extend(crate::read(job)?);
    Ok(std::fs::write(rom, image)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn float_routines_are_told_from_integer_ones() {
        let float = "__aeabi_fadd __aeabi_dcmplt __aeabi_cdcmple __aeabi_ul2d __aeabi_i2f __addsf3 __ledf2 \
                     __fixunsdfsi __floatundisf __extendsfdf2 __truncdfsf2 __multf3 __unordsf2";
        let other = "__aeabi_uldivmod __aeabi_lmul __aeabi_memcpy4 __udivdi3 __multi3 __divmodsi4 __clzsi2 \
                     __negdi2 __cmpdi2 __addvsi3 __edata __defmt_default_panic main";
        for symbol in float.split_whitespace() {
            assert!(is_soft_float(symbol), "{symbol}");
        }
        for symbol in other.split_whitespace() {
            assert!(!is_soft_float(symbol) && !is_allocator(symbol), "{symbol}");
        }
        assert!(is_allocator("malloc") && is_allocator("_RNvCs1_7___rustc12___rust_alloc"));
    }
}
