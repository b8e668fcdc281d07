//! A mod's file, checked and compiled.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::fmt;

use rubblestep::{Leaf, Section};
use wasmi::{CompilationMode, Engine, ExternType};

use crate::callback::Callback;
use crate::image::{Image, PAGE_BYTES};
use crate::machine::Machine;
use crate::rewrite::rewrite;
use crate::track::marking_writes;
use crate::{imports, limits};

/// A file that has been found to be a mod. Clones are cheap.
#[derive(Clone)]
pub struct Module(Arc<Compiled>);

struct Compiled {
    code: Vec<u8>,
    digest: u64,
    module: wasmi::Module,
    /// Its memory and globals before any of it has run.
    initial: Image,
}

/// Why a file was refused. It may quote names from the file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NotAMod(String);

impl Module {
    /// Checks and compiles the bytes of a .wasm file. None of it runs.
    pub fn new(file: &[u8]) -> Result<Self, NotAMod> {
        NotAMod::within(file.len() as u64, limits::FILE_BYTES, "bytes")?;
        let code = rewrite(file)?;
        NotAMod::within(
            code.len() as u64,
            limits::CODE_BYTES,
            "bytes of code and data",
        )?;
        let module = wasmi::Module::new(&engine(), marking_writes(&code)?)?;
        check_signatures(&module)?;
        Ok(Self(Arc::new(Compiled {
            digest: pages_of(&code).fold(0, |sum, leaf| leaf.hash().wrapping_add(sum)),
            initial: Machine::new(&module)?.initial_image(),
            code,
            module,
        })))
    }

    /// The same, with no bytes standing for no mod.
    pub(crate) fn unless_empty(file: &[u8]) -> Result<Option<Self>, NotAMod> {
        (!file.is_empty()).then(|| Self::new(file)).transpose()
    }

    /// The file as it travels, without its debug information.
    pub fn code(&self) -> &[u8] {
        &self.0.code
    }

    /// A hash of [`code`](Self::code).
    pub fn digest(&self) -> u64 {
        self.0.digest
    }

    pub(crate) fn compiled(&self) -> &wasmi::Module {
        &self.0.module
    }

    pub(crate) fn initial(&self) -> &Image {
        &self.0.initial
    }

    pub(crate) fn exports(&self, callback: Callback) -> bool {
        self.compiled().get_export(callback.name()).is_some()
    }
}

pub fn pages_of(code: &[u8]) -> impl Iterator<Item = Leaf<'_>> {
    let section = Section::MOD_FILE;
    ((0..).zip(code.chunks(PAGE_BYTES))).map(move |(key, bytes)| Leaf {
        section,
        key,
        bytes,
    })
}

/// Each module has its own, since an engine never frees what it has compiled.
fn engine() -> Engine {
    let mut config = wasmi::Config::default();
    // Lazy compilation would charge fuel to the first call, which differs after a join.
    (config
        .consume_fuel(true)
        .compilation_mode(CompilationMode::Eager))
    .set_max_recursion_depth(limits::CALL_DEPTH)
    .set_max_stack_height(limits::STACK_BYTES);
    Engine::new(&config)
}

fn check_signatures(module: &wasmi::Module) -> Result<(), NotAMod> {
    for import in module.imports() {
        let (from, name) = (import.module(), import.name());
        let known = imports::find(from, name).ok_or_else(|| {
            let (ours, advice) = (imports::MODULE, imports::advice(from, name));
            format!("it imports `{from}.{name}`, which `{ours}` does not offer{advice}")
        })?;
        if import.ty().func() != Some(&known.signature()) {
            return Err(format!("its import `{name}` has the wrong parameters or result").into());
        }
    }
    for callback in Callback::all() {
        let (name, wanted) = (callback.name(), callback.signature());
        if matches!(module.get_export(name), Some(ExternType::Func(ty)) if ty != wanted) {
            let (parameters, results) = (wanted.params(), wanted.results());
            return Err(
                format!("its `{name}` must take {parameters:?} and give {results:?}").into(),
            );
        }
    }
    Ok(())
}

impl PartialEq for Module {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || self.code() == other.code()
    }
}

impl Eq for Module {}

impl fmt::Debug for Module {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "Module({:016x})", self.digest())
    }
}

impl NotAMod {
    pub(crate) fn unless(holds: bool, why: &str) -> Result<(), Self> {
        holds.then_some(()).ok_or_else(|| Self(why.into()))
    }

    pub(crate) fn within(count: u64, most: usize, what: &str) -> Result<(), Self> {
        Self::unless(
            count <= most as u64,
            &format!("it has {count} {what}, and may have {most}"),
        )
    }
}

#[doc(hidden)]
impl From<String> for NotAMod {
    fn from(why: String) -> Self {
        Self(why)
    }
}

#[doc(hidden)]
impl From<wasmparser::BinaryReaderError> for NotAMod {
    fn from(error: wasmparser::BinaryReaderError) -> Self {
        Self(error.to_string())
    }
}

#[doc(hidden)]
impl From<wasmi::Error> for NotAMod {
    fn from(error: wasmi::Error) -> Self {
        Self(error.to_string())
    }
}

impl fmt::Display for NotAMod {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "not a mod: {}", self.0)
    }
}

impl core::error::Error for NotAMod {}
