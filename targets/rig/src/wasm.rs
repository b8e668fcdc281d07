//! Running the WebAssembly module in wasmi.

use std::io::Write;
use std::path::Path;

use anyhow::Result;
use wasmi::{Caller, Engine, Error, Extern, Linker, Module, Store};

pub fn run(module: &Path, job: &Path) -> Result<()> {
    let engine = Engine::default();
    let module = Module::new(&engine, crate::read(module)?)?;
    let mut store = Store::new(&engine, crate::read(job)?);
    let mut linker = Linker::new(&engine);
    linker
        .func_wrap("rig", "read_job", read_job)?
        .func_wrap("rig", "write_text", write_text)?;
    let instance = linker.instantiate_and_start(&mut store, &module)?;
    Ok(instance
        .get_typed_func::<(), ()>(&store, "run")?
        .call(&mut store, ())?)
}

/// Gives the length of the job, or zero if it does not fit.
fn read_job(mut caller: Caller<'_, Vec<u8>>, pointer: u32, capacity: u32) -> Result<u32, Error> {
    let (buffer, job) = view(&mut caller, pointer, capacity)?;
    Ok(buffer.get_mut(..job.len()).map_or(0, |place| {
        place.copy_from_slice(job);
        job.len() as u32
    }))
}

fn write_text(mut caller: Caller<'_, Vec<u8>>, pointer: u32, length: u32) -> Result<(), Error> {
    let (text, _) = view(&mut caller, pointer, length)?;
    std::io::stdout()
        .write_all(text)
        .map_err(|error| Error::new(error.to_string()))
}

/// Part of the module's memory, and the job.
fn view<'a>(
    caller: &'a mut Caller<'_, Vec<u8>>,
    pointer: u32,
    length: u32,
) -> Result<(&'a mut [u8], &'a [u8]), Error> {
    let memory = caller.get_export("memory").and_then(Extern::into_memory);
    let (bytes, job) = memory
        .ok_or_else(|| Error::new("no memory is exported"))?
        .data_and_store_mut(caller);
    let range = pointer as usize..pointer as usize + length as usize;
    Ok((
        bytes
            .get_mut(range)
            .ok_or_else(|| Error::new("a pointer is out of bounds"))?,
        job,
    ))
}
