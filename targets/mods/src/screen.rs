//! What a mod shows on screens in the world.

use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

use crate::limits;

/// One command of a screen's frame. Places count character cells from the top left, and colours
/// are red, green, blue and opacity.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are described above")]
pub enum Draw {
    /// A line of text. Show it as text, never as markup.
    Text {
        at: [u16; 2],
        colour: [u8; 4],
        text: String,
    },
    /// A filled rectangle.
    Box {
        at: [u16; 2],
        colour: [u8; 4],
        size: [u16; 2],
    },
}

impl Draw {
    /// The text of a frame as rows of characters, up to 200 columns by 100 rows. Boxes are left out.
    pub fn rows(frame: &[Self]) -> Vec<String> {
        let mut rows: Vec<Vec<char>> = Vec::new();
        for command in frame {
            let &Self::Text {
                at: [column @ ..200, row @ ..100],
                ref text,
                ..
            } = command
            else {
                continue;
            };
            rows.resize(rows.len().max(usize::from(row) + 1), Vec::new());
            let row = &mut rows[usize::from(row)];
            for (at, letter) in (usize::from(column)..200).zip(text.chars()) {
                row.resize(row.len().max(at + 1), ' ');
                row[at] = letter;
            }
        }
        rows.into_iter().map(String::from_iter).collect()
    }
}

pub type Screens = [Arc<[Draw]>; limits::SCREENS];
