//! The module's functions. A message is JSON and then a blob of bytes, in one buffer.

#![expect(unsafe_code, reason = "only `no_mangle`, which exports a function")]

use std::cell::RefCell;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use crate::game::{Hybrid, Rollback};
use crate::online::Online;
use crate::playground::{Playground, Serve};
use crate::protocol::{Blob, Mode, Request};
use crate::stage::Stage;
use crate::wreckers::Seat;

thread_local! {
    static BUFFER: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
    static ROOM: RefCell<Option<Box<dyn Serve>>> = const { RefCell::new(None) };
}

/// Makes the buffer `len` bytes long, for a request to be written there.
#[unsafe(no_mangle)]
extern "C" fn reserve(len: usize) -> *mut u8 {
    BUFFER.with_borrow_mut(|buffer| {
        buffer.resize(len, 0);
        buffer.as_mut_ptr()
    })
}

/// Carries out the request, whose JSON is `json_len` bytes long. Gives the length of the reply's.
#[unsafe(no_mangle)]
extern "C" fn call(json_len: usize) -> usize {
    let (request, mut blob) = (BUFFER.take(), Blob::default());
    let (json, file) = request.split_at(json_len);
    let reply = match answer(json, file, &mut blob) {
        Ok(value) => json!({ "value": value }),
        Err(error) => json!({ "error": format!("{error:#}") }),
    };
    let reply = reply.to_string();
    BUFFER.set([reply.as_bytes(), blob.bytes()].concat());
    reply.len()
}

/// Where the reply is. If `call` trapped, the panic's message is there.
#[unsafe(no_mangle)]
extern "C" fn reply_start() -> *const u8 {
    BUFFER.with_borrow(|buffer| buffer.as_ptr())
}

/// The reply's length, with its blob.
#[unsafe(no_mangle)]
extern "C" fn reply_len() -> usize {
    BUFFER.with_borrow(Vec::len)
}

fn answer(json: &[u8], file: &[u8], blob: &mut Blob) -> Result<Value> {
    std::panic::set_hook(Box::new(|panic| BUFFER.set(panic.to_string().into())));
    match serde_json::from_slice(json)? {
        Request::Open { mode, has_file } => open(has_file.then_some(file), |stage| {
            Ok(match mode {
                Mode::Rollback => Box::new(Playground::<Rollback>::new(stage)?),
                Mode::Hybrid => Box::new(Playground::<Hybrid>::new(stage)?),
            })
        }),
        Request::Connect(invitation) => {
            open(None, |stage| Ok(Box::new(Online::new(stage, &invitation)?)))
        }
        Request::Play(invitation) => {
            ROOM.set(Some(Box::new(Seat::new(&invitation)?)));
            Ok(Value::Null)
        }
        Request::LoadMod {} => {
            let module = rubblestep_mods::Module::new(file)?;
            ROOM.with_borrow_mut(|room| {
                room.as_mut().context("no room is open")?.load_mod(&module)
            })?;
            Ok(Value::Null)
        }
        Request::Room(order) => ROOM
            .with_borrow_mut(|room| room.as_mut().context("no room is open")?.serve(order, blob)),
    }
}

/// WebAssembly never gives memory back, so the page makes a new instance for each room, and a room
/// may borrow for ever.
fn open(
    vox: Option<&[u8]>,
    make: impl FnOnce(&'static Stage) -> Result<Box<dyn Serve>>,
) -> Result<Value> {
    let stage = Box::leak(Box::new(Stage::new(vox)?));
    ROOM.set(Some(make(stage)?));
    Ok(json!({ "size": stage.size, "voxels": stage.voxels }))
}
