//! The options that all pictures share.

use anyhow::Result;
use rubblestep::Kernel;
use rubblestep_desktop::picture::{Camera, Stage, draw};

#[derive(clap::Args)]
#[command(next_help_heading = "Pictures")]
pub struct Pictures {
    /// Pixels along the longer side
    #[arg(long, value_name = "N", default_value_t = 1280, value_parser = clap::value_parser!(u32).range(16..=4096))]
    pixels: u32,
    /// Where the camera stands: 0 looks along +y, 90 along -x
    #[arg(
        long,
        value_name = "DEGREES",
        default_value_t = 30,
        allow_negative_numbers = true
    )]
    turn: i16,
    /// Draw loose pieces in their own colours, not in bright ones
    #[arg(long)]
    no_tint: bool,
}

impl Pictures {
    /// A camera that holds all of the world as it is now.
    pub fn camera(&self, world: &Kernel<'_>) -> Camera {
        Camera::framing(
            &Stage::new(world, false).figures(),
            self.turn.into(),
            self.pixels,
        )
    }

    pub fn png(&self, world: &Kernel<'_>, camera: &Camera) -> Result<Vec<u8>> {
        Ok(draw(&Stage::new(world, !self.no_tint).figures(), camera).to_png()?)
    }
}
