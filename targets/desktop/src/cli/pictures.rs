//! The options that all pictures share.

use anyhow::Result;
use rubblestep_desktop::Session;
use rubblestep_desktop::picture::{Camera, Framing, Stage};

pub const PNG_PIXELS: u32 = 1280;
pub const GIF_PIXELS: u32 = 480;

#[derive(Clone, Copy, clap::Args)]
#[command(next_help_heading = "Pictures")]
pub struct Pictures {
    /// Pixels along the longer side [default: 1280, and 480 for a GIF]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(16..=4096))]
    pixels: Option<u32>,
    /// Where the camera stands: 0 looks along +y, 90 along -x [default: 30, and -55 for the demo]
    #[arg(long, value_name = "DEGREES", allow_negative_numbers = true)]
    turn: Option<i16>,
    /// Draw loose pieces in their own colours, not in bright ones
    #[arg(long)]
    no_tint: bool,
    /// Colour voxels by their stress over their strength: grey is none, then blue, green, yellow, and red is failing
    #[arg(long)]
    stress: bool,
}

impl Pictures {
    /// From the side of the falling tower, with everything in its own colours.
    pub fn for_demo(self) -> Self {
        Self {
            turn: self.turn.or(Some(-55)),
            no_tint: true,
            ..self
        }
    }

    pub fn camera(&self, framing: &Framing, usual_pixels: u32) -> Camera {
        framing.camera(
            self.turn.unwrap_or(30).into(),
            self.pixels.unwrap_or(usual_pixels),
        )
    }

    pub fn stage(&self, session: &mut Session) -> Result<Stage> {
        if self.stress {
            session.stress_stage()
        } else {
            Ok(Stage::new(session.shown(), !self.no_tint))
        }
    }
}
