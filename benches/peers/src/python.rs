//! The Python peer: connected-components-3d, in a virtual environment outside the checkout.

use std::env;
use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use rubblestep_speed::grid::Grid;

const PACKAGE: &str = "connected-components-3d==4.1.1";

/// A running interpreter that labels grids of one size.
pub struct Labeller(Child);

impl Labeller {
    pub fn start(size: [u16; 3]) -> Result<Self> {
        let mut command = Command::new(interpreter()?);
        command
            .args(["-c", include_str!("../relabel.py")])
            .args(size.map(|side| side.to_string()));
        Ok(Self(
            command
                .stdin(Stdio::piped())
                .stdout(Stdio::piped())
                .spawn()?,
        ))
    }

    /// How long labelling took, and how many parts do not reach z = 0.
    pub fn label(&mut self, grid: &Grid) -> Result<(Duration, usize)> {
        self.0
            .stdin
            .as_mut()
            .context("no pipe to Python")?
            .write_all(&grid.cells)?;
        let mut answer = String::new();
        BufReader::new(self.0.stdout.as_mut().context("no pipe from Python")?)
            .read_line(&mut answer)?;
        let (seconds, loose) = answer
            .trim()
            .split_once(' ')
            .context("Python gave no answer")?;
        Ok((Duration::from_secs_f64(seconds.parse()?), loose.parse()?))
    }
}

impl Drop for Labeller {
    /// Waiting closes its input first, which ends it.
    fn drop(&mut self) {
        self.0.wait().ok();
    }
}

/// The environment's Python, with the package installed on first use.
fn interpreter() -> Result<PathBuf> {
    let cache = env::var_os("XDG_CACHE_HOME").map(PathBuf::from);
    let cache = cache
        .or_else(|| Some(env::home_dir()?.join(".cache")))
        .context("no home folder")?;
    let folder = cache
        .join("rubblestep-peers")
        .join(PACKAGE.replace("==", "-"));
    let python = folder.join(if cfg!(windows) {
        "Scripts/python.exe"
    } else {
        "bin/python"
    });
    if run(Command::new(&python).args(["-c", "import cc3d"])).is_err() {
        eprintln!("installing {PACKAGE} into {}", folder.display());
        run(Command::new("python3").args(["-m", "venv"]).arg(&folder))?;
        run(Command::new(&python).args(["-m", "pip", "install", PACKAGE]))?;
    }
    Ok(python)
}

fn run(command: &mut Command) -> Result<()> {
    let output = command
        .output()
        .with_context(|| format!("starting {command:?}"))?;
    let said = [output.stdout, output.stderr].concat();
    ensure!(
        output.status.success(),
        "{command:?} failed:\n{}",
        String::from_utf8_lossy(&said)
    );
    Ok(())
}
