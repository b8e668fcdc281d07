//! The files that `run`, `replay` and `demo` write.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use rubblestep::Kernel;
use rubblestep_desktop::Session;
use rubblestep_desktop::picture::{Camera, Film, Framing, Stage, draw};
use rubblestep_desktop::vox::Palette;

use crate::files::Output;
use crate::pictures::{GIF_PIXELS, PNG_PIXELS, Pictures};

const FRAME_RATE: u32 = 20;
/// A longer run is filmed at a lower rate.
const MOST_FRAMES: u64 = 600;

#[derive(clap::Args)]
pub struct Wanted {
    /// Write the last tick as a snapshot
    #[arg(long, value_name = "FILE")]
    pub save: Option<PathBuf>,
    /// Draw the last tick
    #[arg(long, value_name = "FILE")]
    pub png: Option<PathBuf>,
    /// Film all ticks
    #[arg(long, value_name = "FILE")]
    pub gif: Option<PathBuf>,
    /// Write the last tick as a MagicaVoxel file
    #[arg(long, value_name = "FILE.vox")]
    pub export: Option<PathBuf>,
    #[command(flatten)]
    pub pictures: Pictures,
}

/// Files that have been found to be writable.
pub struct Outputs<'o> {
    pictures: &'o Pictures,
    save: Option<Output>,
    png: Option<Output>,
    gif: Option<Output>,
    export: Option<Output>,
    framing: Option<Framing>,
    shoot: Option<Shoot>,
}

/// A film that is being made.
struct Shoot {
    film: Film,
    camera: Camera,
    tick_rate: u64,
    ticks_apart: u64,
    ticks: u64,
    /// What was drawn last, so that a world at rest is not drawn again.
    drawn: Stage,
}

impl<'o> Outputs<'o> {
    pub fn new(wanted: &'o Wanted, inputs: &[PathBuf], record: Option<&Output>) -> Result<Self> {
        let open = |path: &Option<PathBuf>| {
            path.as_ref()
                .map(|path| Output::new(path, inputs))
                .transpose()
        };
        let [save, png, gif, export] =
            [&wanted.save, &wanted.png, &wanted.gif, &wanted.export].map(open);
        let (save, png, gif, export) = (save?, png?, gif?, export?);
        let all = [
            ("save", save.as_ref()),
            ("png", png.as_ref()),
            ("gif", gif.as_ref()),
            ("export", export.as_ref()),
            ("record", record),
        ];
        for (place, (first, output)) in all.iter().enumerate() {
            for (second, other) in &all[place + 1..] {
                ensure!(
                    output.is_none() || output != other,
                    "--{first} and --{second} name the same file"
                );
            }
        }
        Ok(Self {
            pictures: &wanted.pictures,
            save,
            png,
            gif,
            export,
            framing: None,
            shoot: None,
        })
    }

    /// What the pictures must hold of `world` as it starts, if there are any.
    pub fn framing(&self, world: &Kernel<'_>) -> Option<Framing> {
        (self.png.is_some() || self.films()).then(|| Framing::new(world))
    }

    /// A film's camera stands still, so its framing must have followed a rehearsal.
    pub fn films(&self) -> bool {
        self.gif.is_some()
    }

    /// Hears that `session` is about to play that many ticks.
    pub fn start(
        &mut self,
        session: &mut Session,
        framing: Option<Framing>,
        ticks: u64,
    ) -> Result<()> {
        let Some(framing) = framing else {
            return Ok(());
        };
        // Also for a still, so that one which cannot be drawn is refused before the run.
        let stage = self.pictures.stage(session)?;
        if self.films() {
            let (camera, tick_rate) = (
                self.pictures.camera(&framing, GIF_PIXELS),
                session.world().settings().tick_rate,
            );
            let usual = u64::from(tick_rate / FRAME_RATE);
            self.shoot = Some(Shoot {
                film: Film::new(draw(&stage.figures(), &camera)),
                camera,
                tick_rate: tick_rate.into(),
                ticks_apart: usual * ticks.div_ceil(MOST_FRAMES * usual).max(1),
                ticks: 0,
                drawn: stage,
            });
        }
        self.framing = Some(framing);
        Ok(())
    }

    /// Hears that a tick has been played.
    pub fn watch(&mut self, session: &mut Session) -> Result<()> {
        if let Some(shoot) = &mut self.shoot {
            shoot.ticks += 1;
            if shoot.ticks.is_multiple_of(shoot.ticks_apart) {
                shoot.take(self.pictures.stage(session)?);
            }
        }
        Ok(())
    }

    pub fn finish(self, session: &mut Session, palette: &Palette) -> Result<()> {
        if let Some(output) = self.save {
            output.write(&session.save()?)?;
        }
        if let Some((output, mut framing)) = self.png.zip(self.framing) {
            framing.follow(session.shown());
            let camera = self.pictures.camera(&framing, PNG_PIXELS);
            output.write(&draw(&self.pictures.stage(session)?.figures(), &camera).to_png()?)?;
        }
        if let Some((output, mut shoot)) = self.gif.zip(self.shoot) {
            if !shoot.ticks.is_multiple_of(shoot.ticks_apart) {
                shoot.take(self.pictures.stage(session)?);
            }
            output.write(&shoot.film.to_gif()?)?;
        }
        if let Some(output) = self.export {
            let (file, left_out) = session.export_counted(palette);
            output.write(&file)?;
            if left_out > 0 {
                let note = format!(
                    "--export leaves out the bodies that are too far from the rest: {left_out}"
                );
                crate::terminal::tell("note", &note);
            }
        }
        Ok(())
    }
}

impl Shoot {
    fn take(&mut self, stage: Stage) {
        if self.drawn != stage {
            self.film.push(
                &draw(&stage.figures(), &self.camera),
                self.ticks * 100 / self.tick_rate,
            );
            self.drawn = stage;
        }
    }
}
