//! Comparing hashes. The owner puts its own in the stream, and a follower that has another calls
//! the owner again, to be repaired.

use crate::net::Stats;

#[derive(Clone, Copy, Debug, Default)]
pub struct DesyncDetector {
    /// The last tick that was hashed, and its hash, until that has been published or compared.
    pub latest: Option<(u64, u64)>,
    /// The last tick at which this peer is known to have had the owner's state.
    pub agreed: u64,
    /// The first tick after that at which it is known not to have had it.
    pub differs: Option<u64>,
    /// While a repair goes on: the bytes sent and received that are no part of it.
    other_bytes: Option<u64>,
}

impl DesyncDetector {
    /// The state is now the owner's. Says whether it had differed.
    pub fn agree_at(&mut self, tick: u64) -> bool {
        (self.latest, self.agreed) = (None, tick);
        self.differs.take().is_some()
    }

    /// The part of the latest hash that the stream carries.
    pub fn take_short_hash(&mut self) -> Option<[u8; 4]> {
        self.latest.take().map(|it| (it.1 as u32).to_le_bytes())
    }

    /// Gives the tick that was compared, as an error if the hashes differ. Once they have differed,
    /// nothing is compared until the repair.
    pub fn compare(&mut self, theirs: [u8; 4], stats: &Stats) -> Option<Result<u64, u64>> {
        let (tick, ours) = (self.latest?.0, self.take_short_hash()?);
        if self.differs.is_some() {
            return None;
        } else if ours == theirs {
            self.agreed = tick;
            return Some(Ok(tick));
        }
        self.differs = Some(tick);
        (self.other_bytes).get_or_insert(stats.bytes_up + stats.bytes_down);
        Some(Err(tick))
    }

    /// Poses, and packets of the connection that was given up, do not count toward a repair.
    pub fn exclude_bytes(&mut self, bytes: usize) {
        self.other_bytes = self.other_bytes.map(|before| before + bytes as u64);
    }

    pub fn count_repair_bytes(&mut self, stats: &mut Stats) {
        if let Some(other) = self.other_bytes.take_if(|_| self.differs.is_none()) {
            stats.repair_bytes += stats.bytes_up + stats.bytes_down - other;
        }
    }
}
