//! What the targets share. Random bytes would never get past a checksum or a tag, so a target takes
//! something valid, lets the fuzzer's bytes edit it, and then seals it again.

use rubblestep::file::{Header, Reader, Writer};
use rubblestep::{Limits, World};

/// An empty world that is large enough for the snapshots and commands in `tests/files`.
pub fn world() -> World<'static> {
    let mut limits = Limits::new(128, 64).with_stress(100);
    (limits.materials, limits.journal_bytes) = (1023, 1 << 18);
    World::owned(&limits).expect("these limits are valid")
}

/// One change to one of several runs of bytes.
#[derive(Clone, Copy, Debug)]
pub struct Edit {
    /// Which run.
    pub target: usize,
    kind: u8,
    at: usize,
    value: u8,
}

impl Edit {
    /// Five bytes of `input` make each.
    pub fn all(input: &[u8]) -> impl Iterator<Item = Self> {
        input
            .as_chunks()
            .0
            .iter()
            .map(|&[target, kind, low, high, value]| Self {
                target: target.into(),
                kind,
                at: u16::from_le_bytes([low, high]).into(),
                value,
            })
    }

    /// Changes `bytes`, but not the first `kept` of them.
    pub fn apply(self, bytes: &mut Vec<u8>, kept: usize) {
        let at = kept + self.at % (bytes.len() - kept + 1);
        match (self.kind % 8, bytes.get_mut(at)) {
            (0, _) => bytes.truncate(at),
            (1, Some(_)) => _ = bytes.remove(at),
            (2, _) | (_, None) => bytes.insert(at, self.value),
            // The start of a long varint.
            (3, _) => _ = bytes.splice(at..at, vec![0xFF; usize::from(self.value % 10)]),
            (4, Some(byte)) => *byte ^= self.value,
            (_, Some(byte)) => *byte = self.value,
        }
    }
}

/// A snapshot or recording with its sections edited, and checksums that hold.
pub fn edit_sections(file: &[u8], input: &[u8]) -> Vec<u8> {
    let (mut reader, mut sections) = (Reader::new(&file, Header::BYTES), Vec::new());
    while let Some(tag) = reader.next_section().expect("the file is valid") {
        let mut bytes = Vec::new();
        while reader.has_more() == Ok(true) {
            bytes.extend(reader.array::<1>().expect("there is a byte"));
        }
        sections.push((tag, bytes));
    }
    let count = sections.len();
    Edit::all(input).for_each(|edit| edit.apply(&mut sections[edit.target % count].1, 0));
    let mut edited = file[..Header::BYTES as usize].to_vec();
    let mut writer = Writer::new(&mut edited);
    for (tag, bytes) in sections {
        writer
            .section(tag, |out| out.put(&bytes))
            .expect("a vector takes any bytes");
    }
    edited
}
