//! A game mode. In rounds of ten seconds players call down shells, by pressing the first button or
//! with the action `fire`. Whoever breaks the most voxels wins.

use std::collections::BTreeMap;

use rubblestep_guest::room::{self, Draw};
use rubblestep_guest::{Id, Mod, Result, Vec3, world};

#[derive(Default)]
struct Race {
    scores: BTreeMap<u32, u64>,
    held: [bool; 32],
}

impl Race {
    fn fire(&mut self, peer: u32) -> Result {
        let level = world::body(world::bodies()?.first().copied().unwrap_or(Id::NONE))?;
        let [min, max] = level.bounds;
        let along =
            |axis: usize| Ok(u32::from(min[axis]) + world::random((max[axis] - min[axis]).into())?);
        let sky =
            level.pose.position + Vec3::new(along(0)?.into(), along(1)?.into(), max[2].into());
        if let Some(hit) = world::sweep_ray(sky, Vec3::new(0.0, 0.0, -1.0), 500.0, Id::NONE)? {
            *self.scores.entry(peer).or_default() +=
                world::blast(hit.point, 5.0, 80.0, 0.0)?.removed;
        }
        Ok(())
    }
}

impl Mod for Race {
    fn tick(&mut self) -> Result {
        for player in room::players()? {
            let down = player.input[0] & 1 == 1;
            if !std::mem::replace(&mut self.held[player.id as usize], down) && down {
                self.fire(player.peer)?;
            }
        }
        let now = room::state()?;
        let (rate, round) = (u64::from(now.tick_rate), 10 * u64::from(now.tick_rate));
        let left = round - 1 - now.tick % round;
        if left == 0
            && let Some((peer, score)) = std::mem::take(&mut self.scores)
                .into_iter()
                .max_by_key(|it| it.1)
        {
            room::print(&format!("Peer {peer} wins, with {score} voxels"))?;
        }
        let scores = self
            .scores
            .iter()
            .map(|(peer, score)| format!("Peer {peer}: {score}"));
        let lines = [format!("{} s left", left.div_ceil(rate))]
            .into_iter()
            .chain(scores);
        let frame = (0..)
            .zip(lines)
            .map(|(row, line)| Draw::Text([0, row], 0xFFD060FF, line));
        room::show(0, &Vec::from_iter(frame))
    }

    fn act(&mut self, from: u32, action: &[u8]) -> Result<bool> {
        Ok(action == b"fire" && self.fire(from).is_ok())
    }

    // The scores outlast an edit of this file.
    fn save(&self) -> Vec<u8> {
        let pairs = self
            .scores
            .iter()
            .map(|(peer, score)| format!("{peer}={score} "));
        String::from_iter(pairs).into()
    }

    fn load(&mut self, saved: &[u8]) -> Result<bool> {
        let parse =
            |(peer, score): (&str, &str)| peer.parse::<u32>().ok().zip(score.parse::<u64>().ok());
        let text = String::from_utf8_lossy(saved);
        self.scores
            .extend(text.split(' ').filter_map(|it| parse(it.split_once('=')?)));
        Ok(!self.scores.is_empty())
    }
}

rubblestep_guest::export!(Race);
