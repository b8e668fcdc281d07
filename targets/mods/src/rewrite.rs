//! Makes a file into the form that is run, stored and sent.
//!
//! That form has no custom sections, and exports its memory, its start function and every global
//! that can change, since only exports can be reached from outside. Rewriting it changes nothing.

use alloc::format;
use alloc::vec::Vec;

use wasm_encoder::{ExportKind, ExportSection, RawSection, SectionId};
use wasmparser::{ExternalKind, FunctionBody, Operator, Parser, Payload, Validator, WasmFeatures};

use crate::callback::Callback;
use crate::{NotAMod, limits};

pub const MEMORY: &str = "memory";

/// They are named here, so that no feature of wasmi that another crate turns on changes them.
const FEATURES: WasmFeatures = WasmFeatures::WASM2
    .difference(WasmFeatures::SIMD)
    .union(WasmFeatures::EXTENDED_CONST);

/// The sections that must follow the exports.
const LATE: [SectionId; 4] = [
    SectionId::Element,
    SectionId::DataCount,
    SectionId::Code,
    SectionId::Data,
];

#[derive(Default)]
struct Survey<'f> {
    sections: Vec<RawSection<'f>>,
    callbacks: Vec<(Callback, u32)>,
    globals: Vec<u32>,
    has_memory: bool,
    table_entries: u64,
}

pub fn rewrite(file: &[u8]) -> Result<Vec<u8>, NotAMod> {
    NotAMod::unless(file.starts_with(b"\0asm"), "it is not a WebAssembly file")?;
    Validator::new_with_features(FEATURES).validate_all(file)?;
    let mut survey = Survey::default();
    for payload in Parser::new(0).parse_all(file) {
        survey.take(payload?, file)?;
    }
    survey.callbacks.sort_by_key(|it| it.0 as u8);
    survey.callbacks.dedup();
    survey.check()?;
    Ok(survey.encode())
}

impl<'f> Survey<'f> {
    fn take(&mut self, payload: Payload<'f>, file: &'f [u8]) -> Result<(), NotAMod> {
        let section = payload.as_section();
        match payload {
            Payload::CustomSection(_) => return Ok(()),
            Payload::StartSection { func, .. } => {
                self.callbacks.push((Callback::Initialize, func));
                return Ok(());
            }
            Payload::ExportSection(exports) => {
                for export in exports {
                    let export = export?;
                    let callback = match export.name {
                        // As `asc --exportStart` calls it.
                        "_start" => Some(Callback::Initialize),
                        name => Callback::named(name),
                    };
                    let callback = callback.filter(|_| export.kind == ExternalKind::Func);
                    self.callbacks.extend(callback.map(|it| (it, export.index)));
                }
                return Ok(());
            }
            Payload::ImportSection(imports) => {
                for import in imports {
                    let wasmparser::Import { module, name, ty } = import?;
                    if !matches!(ty, wasmparser::TypeRef::Func(_)) {
                        return Err(
                            format!("it imports `{module}.{name}`, which is no function").into(),
                        );
                    }
                }
            }
            Payload::GlobalSection(globals) => {
                for (index, global) in (0..).zip(globals) {
                    let ty = global?.ty;
                    let holds_function = ty.mutable && ty.content_type.is_reference_type();
                    NotAMod::unless(!holds_function, "it keeps a reference in a global")?;
                    self.globals.extend(ty.mutable.then_some(index));
                }
            }
            Payload::MemorySection(memories) => {
                for memory in memories {
                    let (bytes, most) = (memory?.initial << 16, limits::MEMORY_BYTES as u64);
                    if bytes > most {
                        let [bytes, most] = [bytes, most].map(|it| it >> 10);
                        return Err(format!(
                            "it starts with {bytes} KiB of memory, and may have {most}"
                        )
                        .into());
                    }
                    self.has_memory = true;
                }
            }
            Payload::TableSection(tables) => {
                for table in tables {
                    self.table_entries += table?.ty.initial;
                }
            }
            Payload::CodeSectionEntry(body) => check_operators(&body)?,
            _ => {}
        }
        (self.sections).extend(section.map(|(id, at)| RawSection {
            id,
            data: &file[at],
        }));
        Ok(())
    }

    fn check(&self) -> Result<(), NotAMod> {
        let is_mod = self.callbacks.iter().any(|it| it.0 != Callback::Initialize);
        NotAMod::unless(is_mod, "it exports no callback, such as `start` or `tick`")?;
        let set_ups = self
            .callbacks
            .iter()
            .filter(|it| it.0 == Callback::Initialize);
        NotAMod::unless(
            set_ups.count() <= 1,
            "it has more than one of a start function, `_start` and `_initialize`",
        )?;
        NotAMod::unless(self.has_memory, "it has no memory")?;
        NotAMod::within(self.globals.len() as u64, limits::GLOBALS, "globals")?;
        NotAMod::within(self.table_entries, limits::TABLE_ENTRIES, "table entries")
    }

    fn encode(self) -> Vec<u8> {
        let mut exports = ExportSection::new();
        exports.export(MEMORY, ExportKind::Memory, 0);
        for (callback, index) in self.callbacks {
            exports.export(callback.name(), ExportKind::Func, index);
        }
        for (place, index) in self.globals.into_iter().enumerate() {
            exports.export(&format!("{place}"), ExportKind::Global, index);
        }
        let is_late = |section: &&RawSection<'_>| LATE.iter().any(|&id| id as u8 == section.id);
        let (late, early): (Vec<_>, Vec<_>) = self.sections.iter().partition(is_late);
        let mut module = wasm_encoder::Module::new();
        early.into_iter().for_each(|it| _ = module.section(it));
        module.section(&exports);
        late.into_iter().for_each(|it| _ = module.section(it));
        module.finish()
    }
}

/// Tables and segments are not saved or rewound, so nothing may change them.
fn check_operators(body: &FunctionBody<'_>) -> Result<(), NotAMod> {
    for operator in body.get_operators_reader()? {
        let name = match operator? {
            Operator::TableSet { .. } => "table.set",
            Operator::TableGrow { .. } => "table.grow",
            Operator::TableFill { .. } => "table.fill",
            Operator::TableCopy { .. } => "table.copy",
            Operator::TableInit { .. } => "table.init",
            Operator::ElemDrop { .. } => "elem.drop",
            Operator::DataDrop { .. } => "data.drop",
            _ => continue,
        };
        return Err(format!("it uses `{name}`, which a rewind could not undo").into());
    }
    Ok(())
}
