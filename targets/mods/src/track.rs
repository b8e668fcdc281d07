//! Has a mod mark the pages that it writes to, so that a call costs what it touches and not the
//! size of its memory.
//!
//! The marks are a second memory, with a byte for each page. The mod cannot reach it, since its
//! file was validated as having only one.

use alloc::vec::Vec;

use wasm_encoder::{
    CodeSection, Encode, ExportKind, Instruction, MemArg, MemoryType, RawSection, ValType,
};
use wasmparser::{BinaryReader, BinaryReaderError, FunctionBody, Operator, Parser, Payload};

use crate::image::PAGE_BYTES;

type Result<T> = core::result::Result<T, BinaryReaderError>;

/// The export of the marks.
pub const MARKS: &str = "marks";
/// A store's address and its offset are rounded down apart, and it may straddle two pages. So it
/// lies within this many, from the one that is marked.
pub const PAGES_OF_A_MARK: usize = 3;

const PAGE_BITS: u32 = PAGE_BYTES.ilog2();
const MARKS_MEMORY: u32 = 1;
/// The locals that each function which writes is given: an address, a length, and a value of each type.
const LOCALS: [ValType; 6] = {
    use ValType::{F32, F64, I32, I64};
    [I32, I32, I32, I64, F32, F64]
};

#[derive(Clone, Copy)]
enum Write {
    /// With the place of its value in [`LOCALS`].
    Store {
        value: u32,
        offset: u64,
    },
    Range,
}

/// `code` has been through [`rewrite`](crate::rewrite).
pub fn marking_writes(code: &[u8]) -> Result<Vec<u8>> {
    let (mut module, mut bodies) = (wasm_encoder::Module::new(), CodeSection::new());
    let (mut parameters, mut types) = (Vec::new(), Vec::new());
    for payload in Parser::new(0).parse_all(code) {
        let (payload, mut added) = (payload?, Vec::new());
        let section = payload.as_section();
        match payload {
            Payload::TypeSection(section) => {
                for signature in section.into_iter_err_on_gc_types() {
                    parameters.push(signature?.params().len() as u32);
                }
            }
            Payload::FunctionSection(section) => {
                types = section.into_iter().collect::<Result<_>>()?
            }
            Payload::MemorySection(_) => MemoryType {
                minimum: 1,
                maximum: Some(1),
                memory64: false,
                shared: false,
                page_size_log2: None,
            }
            .encode(&mut added),
            Payload::ExportSection(_) => {
                MARKS.encode(&mut added);
                ExportKind::Memory.encode(&mut added);
                MARKS_MEMORY.encode(&mut added);
            }
            Payload::CodeSectionStart { .. } => continue,
            Payload::CodeSectionEntry(body) => {
                let parameters = parameters[types[bodies.len() as usize] as usize];
                bodies.raw(&marking_body(&body, parameters, code)?);
                if bodies.len() as usize == types.len() {
                    module.section(&bodies);
                }
            }
            _ => {}
        }
        if let Some((id, at)) = section {
            let longer = (!added.is_empty()).then(|| extended(&code[at.clone()], 1, &added));
            let longer = longer.transpose()?;
            let data = longer.as_deref().unwrap_or(&code[at]);
            module.section(&RawSection { id, data });
        }
    }
    Ok(module.finish())
}

/// A list that starts with its length, and has `count` more `items` at its end.
fn extended(list: &[u8], count: u32, items: &[u8]) -> Result<Vec<u8>> {
    let (mut reader, mut out) = (BinaryReader::new(list, 0), Vec::new());
    (reader.read_var_u32()? + count).encode(&mut out);
    out.extend(&list[reader.current_position()..]);
    out.extend(items);
    Ok(out)
}

fn marking_body(body: &FunctionBody<'_>, parameters: u32, code: &[u8]) -> Result<Vec<u8>> {
    let (mut first_local, mut declared) = (parameters, Vec::new());
    for locals in body.get_locals_reader()? {
        first_local += locals?.0;
    }
    for ty in LOCALS {
        1u32.encode(&mut declared);
        ty.encode(&mut declared);
    }
    let (mut operators, mut writes) = (body.get_operators_reader()?, false);
    let locals = &code[body.range().start..operators.original_position()];
    let mut out = extended(locals, LOCALS.len() as u32, &declared)?;
    while !operators.eof() {
        let (operator, start) = operators.read_with_offset()?;
        let original = &code[start..operators.original_position()];
        match Write::of(&operator) {
            Some(write) => {
                write.encode(original, first_local, &mut out);
                writes = true;
            }
            None => out.extend(original),
        }
    }
    Ok(if writes { out } else { body.as_bytes().into() })
}

impl Write {
    fn of(operator: &Operator<'_>) -> Option<Self> {
        use Operator::*;
        let (value, memarg) = match operator {
            I32Store { memarg } | I32Store8 { memarg } | I32Store16 { memarg } => (2, memarg),
            I64Store { memarg }
            | I64Store8 { memarg }
            | I64Store16 { memarg }
            | I64Store32 { memarg } => (3, memarg),
            F32Store { memarg } => (4, memarg),
            F64Store { memarg } => (5, memarg),
            MemoryFill { .. } | MemoryCopy { .. } | MemoryInit { .. } => return Some(Self::Range),
            _ => return None,
        };
        let offset = memarg.offset;
        Some(Self::Store { value, offset })
    }

    /// The mark comes after the write, which has trapped by then if it was out of bounds.
    fn encode(self, original: &[u8], first_local: u32, out: &mut Vec<u8>) {
        use Instruction::{I32Add, I32Const, I32ShrU, I32Store8, LocalGet, LocalSet, LocalTee};
        let (address, len) = (first_local, first_local + 1);
        let put = |out: &mut _, all: &[Instruction<'_>]| all.iter().for_each(|it| it.encode(out));
        let in_pages = |local| [LocalGet(local), I32Const(PAGE_BITS as i32), I32ShrU];
        match self {
            Self::Store { value, offset } => {
                let value = first_local + value;
                put(out, &[LocalSet(value), LocalTee(address), LocalGet(value)]);
                out.extend(original);
                let mark = I32Store8(MemArg {
                    offset: offset >> PAGE_BITS,
                    align: 0,
                    memory_index: MARKS_MEMORY,
                });
                put(out, &in_pages(address));
                put(out, &[I32Const(1), mark]);
            }
            Self::Range => {
                let source = first_local + 2;
                put(out, &[LocalSet(len), LocalSet(source), LocalTee(address)]);
                put(out, &[LocalGet(source), LocalGet(len)]);
                out.extend(original);
                put(out, &in_pages(address));
                put(out, &[I32Const(1)]);
                put(out, &in_pages(len));
                let fill = Instruction::MemoryFill(MARKS_MEMORY);
                put(out, &[I32Const(1), I32Add, fill]);
            }
        }
    }
}
