//! Pictures from one camera as an animated GIF.

use color_quant::NeuQuant;

use super::Picture;

/// The palette's last entry, for pixels that stay as they were.
const UNCHANGED: u8 = u8::MAX;
/// A pixel is not sent again until a channel has moved by more than this.
const UNSEEN: u8 = 3;
/// About how many pixels the palette is fitted to.
const TRAINING_PIXELS: usize = 300_000;
/// Hundredths of a second that the last frame stays before the film begins again.
const LAST_PAUSE: u16 = 150;

#[derive(Debug)]
struct Frame {
    /// Each with its place in the picture, in order.
    changes: Vec<(u32, [u8; 3])>,
    /// When it appears, in hundredths of a second.
    time: u64,
}

/// Keeps only what changes between frames. All share one palette, so nothing flickers.
#[derive(Debug)]
pub struct Film {
    shown: Picture,
    frames: Vec<Frame>,
}

impl Film {
    /// Begins with `first`.
    pub fn new(first: Picture) -> Self {
        let changes = (0..).zip(first.pixels.iter().copied()).collect();
        Self {
            shown: first,
            frames: vec![Frame { changes, time: 0 }],
        }
    }

    /// Adds a picture of the same size, to appear `time` hundredths of a second after the first.
    pub fn push(&mut self, picture: &Picture, time: u64) {
        let mut changes = Vec::new();
        for (place, (shown, &new)) in (0..).zip(self.shown.pixels.iter_mut().zip(&picture.pixels)) {
            if shown
                .iter()
                .zip(new)
                .any(|(old, new)| old.abs_diff(new) > UNSEEN)
            {
                *shown = new;
                changes.push((place, new));
            }
        }
        if !changes.is_empty() {
            self.frames.push(Frame { changes, time });
        }
    }

    /// The bytes of a GIF that loops.
    pub fn to_gif(&self) -> Result<Vec<u8>, gif::EncodingError> {
        let (colours, mut bytes) = (self.palette(), Vec::new());
        let mut palette = colours.color_map_rgb();
        palette.resize(3 * 256, 0);
        let (width, height) = (self.shown.width as u16, self.shown.height as u16);
        let mut encoder = gif::Encoder::new(&mut bytes, width, height, &palette)?;
        encoder.set_repeat(gif::Repeat::Infinite)?;
        let mut screen = vec![UNCHANGED; self.shown.pixels.len()];
        for (number, frame) in self.frames.iter().enumerate() {
            let mut indices = vec![UNCHANGED; screen.len()];
            for &(place, [red, green, blue]) in &frame.changes {
                let index = colours.index_of(&[red, green, blue, 255]) as u8;
                if std::mem::replace(&mut screen[place as usize], index) != index {
                    indices[place as usize] = index;
                }
            }
            let mut image =
                gif::Frame::from_indexed_pixels(width, height, indices, Some(UNCHANGED));
            let lasting = |next: &Frame| u16::try_from(next.time - frame.time).unwrap_or(u16::MAX);
            image.delay = self.frames.get(number + 1).map_or(LAST_PAUSE, lasting);
            image.dispose = gif::DisposalMethod::Keep;
            encoder.write_frame(&image)?;
        }
        encoder.into_inner()?;
        Ok(bytes)
    }

    /// Fitted half to the first frame and half to all that changes later.
    fn palette(&self) -> NeuQuant {
        let (first, later) = self.frames.split_at(1);
        let sample = |frames: &[Frame]| -> Vec<u8> {
            let count: usize = frames.iter().map(|frame| frame.changes.len()).sum();
            let pixels = frames
                .iter()
                .flat_map(|frame| &frame.changes)
                .step_by(2 * count / TRAINING_PIXELS + 1);
            pixels
                .flat_map(|&(_, [red, green, blue])| [red, green, blue, 255])
                .collect()
        };
        NeuQuant::new(
            1,
            UNCHANGED.into(),
            &[sample(first), sample(later)].concat(),
        )
    }
}
