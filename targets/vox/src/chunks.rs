//! Sorts a file's chunks into models, scene nodes and the palette, copying no voxels.

use crate::cursor::Cursor;
use crate::graph::Graph;
use crate::limits;
use crate::model::Model;
use crate::{Error, Palette, Result};

/// How files that get named .vox by mistake begin.
const OTHER_FORMATS: [(&[u8], &str); 12] = [
    (
        b"version https://git-lfs",
        "a Git LFS pointer; fetch the real file with `git lfs pull`",
    ),
    (b"\x89PNG", "a PNG picture"),
    (b"PK\x03\x04", "a zip archive; unpack it first"),
    (b"\x1f\x8b", "gzip data; unpack it first"),
    (b"RIFF", "a RIFF file, such as WAV audio"),
    (b"GOX ", "a Goxel project; export it as MagicaVoxel .vox"),
    (b"QBCL", "a Qubicle project; export it as MagicaVoxel .vox"),
    (b"#binvox", "a binvox file"),
    (b"Voxel Animation", "a Westwood VXL file"),
    (b"glTF", "a glTF model"),
    (b"<", "a web page or XML; download the raw file"),
    (b"{", "JSON text"),
];

#[derive(Debug, Default)]
pub(crate) struct Chunks<'a> {
    pub version: u32,
    pub models: Vec<Model<'a>>,
    pub graph: Graph<'a>,
    pub palette: Palette,
    /// From the latest SIZE chunk, for the voxels that follow it.
    size: Option<[u32; 3]>,
}

impl<'a> Chunks<'a> {
    pub fn read(bytes: &'a [u8]) -> Result<Self> {
        if !bytes.starts_with(b"VOX ") {
            return Err(Error::at(
                0,
                format!("not a MagicaVoxel file: it is {}", identify(bytes)),
            ));
        }
        let mut file = Cursor {
            rest: &bytes[4..],
            offset: 4,
        };
        let mut chunks = Self {
            version: file.u32("the version")?,
            ..Self::default()
        };
        let mut children = main_children(file)?;
        while !children.rest.is_empty() {
            let id = children.word("a chunk's name")?;
            let length = children.u32("a chunk's length")?;
            // Any children follow directly, so they are read as chunks in their turn.
            children.u32("a chunk's length")?;
            let content =
                children.take(length as usize, &format!("chunk {}", id.escape_ascii()))?;
            chunks.add(&id, content)?;
            if chunks.models.len() + chunks.graph.len() > limits::NODES {
                return Err(Error::over_limit(
                    content.offset,
                    limits::NODES,
                    "models and nodes",
                ));
            }
        }
        Ok(chunks)
    }

    fn add(&mut self, id: &[u8; 4], mut content: Cursor<'a>) -> Result<()> {
        match id {
            b"SIZE" => self.size = Some(Model::read_size(&mut content)?),
            b"XYZI" => {
                let size = self
                    .size
                    .ok_or_else(|| content.error("XYZI comes before any SIZE"))?;
                self.models.push(Model::listed(size, content)?);
            }
            b"TDCZ" => self.models.push(Model::compressed(content)?),
            b"nTRN" => self.graph.add_transform(content)?,
            b"nGRP" => self.graph.add_group(content)?,
            b"nSHP" => self.graph.add_shape(content)?,
            b"LAYR" => self.graph.add_layer(content)?,
            b"RGBA" => self.palette.read_colours(content)?,
            b"IMAP" => self.palette.read_order(content)?,
            b"NOTE" => self.palette.read_notes(content)?,
            b"MATL" => self.palette.read_surface(content),
            _ => {}
        }
        Ok(())
    }
}

fn main_children(mut file: Cursor<'_>) -> Result<Cursor<'_>> {
    let start = file;
    if &file.word("the MAIN chunk")? != b"MAIN" {
        return Err(start.error("the first chunk is not MAIN"));
    }
    let content = file.u32("the MAIN chunk")?;
    let children = file.u32("the MAIN chunk")?;
    file.take(content as usize, "the MAIN chunk")?;
    match children {
        // Some writers never come back to fill the length in.
        0 | u32::MAX => Ok(file),
        length => file.take(length as usize, "the MAIN chunk"),
    }
}

fn identify(bytes: &[u8]) -> String {
    let text = bytes
        .strip_prefix(b"\xEF\xBB\xBF")
        .unwrap_or(bytes)
        .trim_ascii_start();
    let known = OTHER_FORMATS
        .iter()
        .find(|(start, _)| text.starts_with(start));
    match known {
        Some((_, name)) => (*name).into(),
        None if bytes.is_empty() => "empty".into(),
        None if is_slab6(bytes) => "a Voxlap or SLAB6 .vox file, which is another format".into(),
        None => format!(
            "data that starts \"{}\"",
            bytes[..bytes.len().min(8)].escape_ascii()
        ),
    }
}

/// That format has no signature: three sizes, a byte a cell, and 768 bytes of palette.
fn is_slab6(bytes: &[u8]) -> bool {
    let size = Model::read_size(&mut Cursor {
        rest: bytes,
        offset: 0,
    });
    size.is_ok_and(|size| {
        size.map(u128::from).iter().product::<u128>() + 780 == bytes.len() as u128
    })
}
