//! An instance of a module in wasmi. It holds no state of its own: each call starts from an
//! [`Image`], and only a call that succeeds changes that.

use alloc::format;
use alloc::string::ToString;
use alloc::vec::Vec;
use core::ops::Range;

use wasmi::errors::LimiterError;
use wasmi::{
    Caller, Extern, F32, F64, Func, Global, Instance, Memory, ResourceLimiter, ResumableCall,
    Store, TrapCode, Val,
};

use crate::callback::Callback;
use crate::image::{BLOCK_BYTES, Image, PAGE_BYTES};
use crate::imports::{self, Call, Known, Trap};
use crate::{limits, rewrite, track};

/// For copying and hashing a changed page. It also bounds the memory that marks hold.
const PAGE_FUEL: u64 = 256;

#[derive(Default)]
struct Host {
    /// Whether the running call has asked for more memory than it may have.
    was_denied: bool,
    /// The import that has just been called, with its parameters.
    wanted: Option<(Known, [u32; 4])>,
}

/// All but the size of the memory was checked with the file.
impl ResourceLimiter for Host {
    fn memory_growing(
        &mut self,
        _: usize,
        bytes: usize,
        _: Option<usize>,
    ) -> Result<bool, LimiterError> {
        self.was_denied |= bytes > limits::MEMORY_BYTES;
        Ok(bytes <= limits::MEMORY_BYTES)
    }

    fn table_growing(
        &mut self,
        _: usize,
        _: usize,
        _: Option<usize>,
    ) -> Result<bool, LimiterError> {
        Ok(true)
    }

    fn instances(&self) -> usize {
        usize::MAX
    }

    fn tables(&self) -> usize {
        usize::MAX
    }

    fn memories(&self) -> usize {
        usize::MAX
    }
}

pub struct Machine {
    store: Store<Host>,
    instance: Instance,
    memory: Memory,
    /// A byte for each page, which is set if the running call may have written there.
    marks: Memory,
    globals: Vec<Global>,
    /// What its memory holds, unless a call has failed part of the way.
    shown: Option<Image>,
}

/// A store cannot borrow the world. So an import only notes what is wanted and suspends the
/// call, and [`Machine::run`], which does have the world, serves it and resumes.
fn suspending(store: &mut Store<Host>, known: Known) -> Extern {
    let suspend = move |mut caller: Caller<'_, Host>, given: &[Val], _: &mut [Val]| {
        let parameters = core::array::from_fn(|at| given[at].i32().unwrap_or(0).cast_unsigned());
        caller.data_mut().wanted = Some((known, parameters));
        Err(wasmi::Error::i32_exit(0))
    };
    Func::new(store, known.signature(), suspend).into()
}

impl Machine {
    /// `module` has been through `rewrite` and `track`, and its imports are known.
    pub fn new(module: &wasmi::Module) -> Result<Self, wasmi::Error> {
        let mut store = Store::new(module.engine(), Host::default());
        store.limiter(|host| host);
        let known = (module.imports()).filter_map(|it| imports::find(it.module(), it.name()));
        let imports: Vec<_> = known.map(|it| suspending(&mut store, it)).collect();
        let instance = Instance::new(&mut store, module, &imports)?;
        let memory = |name| {
            let found = instance.get_memory(&store, name);
            found.ok_or_else(|| wasmi::Error::new("it has no memory"))
        };
        let globals =
            (0..).map_while(|place: u32| instance.get_global(&store, &format!("{place}")));
        Ok(Self {
            memory: memory(rewrite::MEMORY)?,
            marks: memory(track::MARKS)?,
            globals: globals.collect(),
            store,
            instance,
            shown: None,
        })
    }

    pub fn initial_image(self) -> Image {
        let mut image = Image::default();
        let changes = image.changes(self.memory.data(&self.store), self.pages());
        self.capture(&mut image, &changes);
        image
    }

    /// A memory cannot shrink, so a smaller image needs a new machine.
    pub fn can_hold(&self, image: &Image) -> bool {
        self.memory.data_size(&self.store) <= image.byte_len()
    }

    /// Runs a callback from `image`, and gives its answer.
    pub fn call(
        &mut self,
        image: &mut Image,
        argument: u64,
        call: &mut Call<'_, '_>,
    ) -> Result<bool, Trap> {
        // The marks and the list of pages grow with the memory.
        call.charge((image.byte_len() / PAGE_BYTES) as u64)?;
        self.adopt(image)?;
        self.store.data_mut().was_denied = false;
        let answer = self.run(argument, call).map_err(|it| self.explain(it))?;
        let memory = self.memory.data(&self.store);
        let changes = image.changes(memory, self.marked_pages());
        debug_assert_eq!(changes, image.changes(memory, self.pages()));
        call.charge(changes.len() as u64 * PAGE_FUEL)?;
        self.capture(image, &changes);
        self.shown = Some(image.clone());
        Ok(answer)
    }

    /// An allocator that gets no memory traps without a word.
    fn explain(&self, trap: Trap) -> Trap {
        const MIB: usize = limits::MEMORY_BYTES >> 20;
        match self.store.data().was_denied {
            true => Trap::Other(format!(
                "{trap}, after it asked for over {MIB} MiB of memory"
            )),
            false => trap,
        }
    }

    fn pages(&self) -> Range<usize> {
        0..self.memory.data_size(&self.store) / PAGE_BYTES
    }

    fn marked_pages(&self) -> impl Iterator<Item = usize> {
        /// Most marks are clear, and so many are passed over at once.
        const RUN: usize = size_of::<u128>();
        let (count, mut end) = (self.pages().end, 0);
        let (runs, _) = self.marks.data(&self.store)[..count].as_chunks::<RUN>();
        let runs = (runs.iter().enumerate()).filter(|(_, run)| u128::from_ne_bytes(**run) != 0);
        let marks = runs.flat_map(|(number, run)| (number * RUN..).zip(run));
        marks.filter(|it| *it.1 != 0).flat_map(move |(page, _)| {
            let start = page.max(end);
            end = count.min(page + track::PAGES_OF_A_MARK);
            start..end
        })
    }

    fn adopt(&mut self, image: &Image) -> Result<(), Trap> {
        let pages = self.pages();
        self.marks.data_mut(&mut self.store)[..=pages.end].fill(0);
        let missing = image.byte_len() - self.memory.data_size(&self.store);
        let grown = (self.memory).grow(&mut self.store, (missing / BLOCK_BYTES) as u64);
        grown.map_err(wasmi::Error::from)?;
        image.write_to(
            self.memory.data_mut(&mut self.store),
            self.shown.take().as_ref(),
        );
        for (global, &bits) in self.globals.iter().zip(&image.globals) {
            let value = match global.get(&self.store) {
                Val::I32(_) => Val::I32(bits as i32),
                Val::F32(_) => Val::F32(F32::from_bits(bits as u32)),
                Val::F64(_) => Val::F64(F64::from_bits(bits)),
                _ => Val::I64(bits as i64),
            };
            (global.set(&mut self.store, value)).map_err(wasmi::Error::from)?;
        }
        Ok(())
    }

    fn capture(&self, image: &mut Image, changes: &[usize]) {
        image.take_changes(self.memory.data(&self.store), changes);
        let bits = |global: &Global| match global.get(&self.store) {
            Val::I32(value) => value.cast_unsigned().into(),
            Val::F32(value) => value.to_bits().into(),
            Val::F64(value) => value.to_bits(),
            value => value.i64().unwrap_or(0).cast_unsigned(),
        };
        image.globals = self.globals.iter().map(bits).collect();
    }

    fn run(&mut self, argument: u64, call: &mut Call<'_, '_>) -> Result<bool, Trap> {
        let callback: Callback = call.callback;
        let Some(function) = self.instance.get_func(&self.store, callback.name()) else {
            return Ok(false);
        };
        let argument = callback.parameter().map(|ty| match ty {
            wasmi::ValType::I64 => Val::I64(argument as i64),
            _ => Val::I32(argument as i32),
        });
        let mut answer = [Val::I32(0)];
        let results = &mut answer[..usize::from(callback.answers())];
        self.store.set_fuel(call.allowance.fuel)?;
        let mut progress = function.call_resumable(&mut self.store, argument.as_slice(), results);
        loop {
            call.allowance.fuel = self.store.get_fuel()?;
            let suspended = match progress? {
                ResumableCall::Finished => return Ok(answer[0].i32() != Some(0)),
                ResumableCall::OutOfFuel(_) => return Err(call.run_dry()),
                ResumableCall::HostTrap(suspended) => suspended,
            };
            let status = [Val::I32(self.serve(call)?)];
            self.store.set_fuel(call.allowance.fuel)?;
            progress = suspended.resume(&mut self.store, &status, results);
        }
    }

    fn serve(&mut self, call: &mut Call<'_, '_>) -> Result<i32, Trap> {
        let (memory, host) = self.memory.data_and_store_mut(&mut self.store);
        let (known, parameters) = host.wanted.take().ok_or(Trap::Unreachable)?;
        let Known::Ours(import) = known else {
            return Err(call.abort(imports::abort_of_assemblyscript(memory, parameters)));
        };
        let [given, given_len, results, capacity] = parameters;
        let bad = || Trap::BadPointer(import.name);
        let given = span(memory, given, given_len).ok_or_else(bad)?;
        let results = span(memory, results, capacity).ok_or_else(bad)?;
        Ok(match call.serve(import, &memory[given])? {
            Err(status) => -status,
            Ok(whole) => {
                let len = whole.len().min(results.len());
                let written = results.start..results.start + len;
                memory[written.clone()].copy_from_slice(&whole[..len]);
                let pages = written.start / PAGE_BYTES..=written.end / PAGE_BYTES;
                self.marks.data_mut(&mut self.store)[pages].fill(1);
                whole.len() as i32
            }
        })
    }
}

fn span(memory: &[u8], start: u32, len: u32) -> Option<Range<usize>> {
    let range = start as usize..start.checked_add(len)? as usize;
    (range.end <= memory.len()).then_some(range)
}

impl From<wasmi::Error> for Trap {
    fn from(error: wasmi::Error) -> Self {
        match error.as_trap_code() {
            Some(TrapCode::OutOfFuel) => Self::OutOfFuel,
            Some(TrapCode::StackOverflow) => Self::TooDeep,
            Some(TrapCode::UnreachableCodeReached) => Self::Unreachable,
            _ => Self::Other(error.to_string()),
        }
    }
}
