//! A game from outside this crate, as a scene.

use rubblestep::game::{Game, Play};
use rubblestep::net::{INPUT_BYTES, PeerId, PlayerId, Players, Replica, Step};
use rubblestep::{Error, Leaves, Limits, Random, Section, World};

use crate::observe::reason;
use crate::probe::{Outcome, Probe, Stage};
use crate::{Record, Scene};

/// The peer that all players are on.
const PEER: PeerId = PeerId(1);
const ACTION_BYTES: usize = 1024;

/// What the rig needs to play a [`Game`] with nobody at the controls. Like the game's own methods,
/// these must give the same result on every CPU.
///
/// ```
/// use rubblestep::game::{Context, Game};
/// use rubblestep::{Random, net::{PeerId, PlayerId}};
/// use rubblestep_conformance::{Scene, Trial};
///
/// #[derive(Default, serde::Serialize, serde::Deserialize)]
/// struct Presses(u32);
///
/// impl Game for Presses {
///     // ...
/// #   const NAME: &str = "presses";
/// #   type Input = bool;
/// #   type Action = ();
/// #   type Event = ();
/// #   fn tick(&mut self, _: &mut Context<Self>) {}
/// #   fn act(&mut self, _: &mut Context<Self>, _: PeerId, (): ()) -> bool { false }
/// }
///
/// impl Trial for Presses {
///     fn input(&self, _: PlayerId, random: &mut Random) -> bool {
///         random.below(2) == 0
///     }
/// }
///
/// // `cargo rig run --game` looks for this name at the root of the crate.
/// pub const RIG: Scene = Scene::of::<Presses>();
/// ```
pub trait Trial: Game {
    /// The world's limits.
    const LIMITS: Limits = Limits::new(0, 0);
    /// How many players take seats, up to 32.
    const PLAYERS: u8 = 2;
    /// How many ticks are played.
    const TICKS: u32 = 120;

    /// Builds the level, and gives the state at tick 0. The world's generator has been seeded.
    fn start(_world: &mut World<'_>) -> Result<Self, Error> {
        Ok(Self::default())
    }

    /// The same for a game that comes in the job's file.
    #[doc(hidden)]
    fn start_from(world: &mut World<'_>, _file: &[u8]) -> Result<Self, Error> {
        Self::start(world)
    }

    /// What `player` holds down in the next tick.
    fn input(&self, player: PlayerId, random: &mut Random) -> Self::Input;

    /// What is done before the next tick, if anything. It must encode in 1,024 bytes.
    fn action(&self, _world: &World<'_>, _random: &mut Random) -> Option<Self::Action> {
        None
    }
}

impl Scene {
    /// The scene `game`: one step for each tick of `G`, played offline.
    pub const fn of<G: Trial>() -> Self {
        const { assert!(G::PLAYERS <= 32, "a game has at most 32 players") };
        Self {
            name: "game",
            run: run::<G>,
        }
    }
}

fn run<G: Trial>(
    Stage {
        mut random,
        mut memory,
        job,
    }: Stage<'_>,
    probe: &mut Probe<'_>,
) -> Outcome {
    let mut take = |bytes| {
        memory
            .split_off_mut(..bytes)
            .ok_or(Record::TOO_LITTLE_MEMORY)
    };
    let (bricks, marks) = (take(World::bytes(&G::LIMITS))?, take(Play::<G>::bytes(0))?);
    let mut world = World::new(&G::LIMITS, bricks).map_err(reason)?;
    *world.random() = random.substream(0);
    let game = G::start_from(&mut world, job.file).map_err(reason)?;
    let play = &mut Play::new(game, world, 0, marks).map_err(reason)?;
    let players = Players(((1u64 << G::PLAYERS) - 1) as u32);
    apply(play, Step::Owner(PEER), probe);
    apply(play, Step::Joined(PEER, players), probe);
    for _ in 0..G::TICKS {
        give_orders(play, players, &mut random, probe)?;
        apply(play, Step::Tick, probe);
        show(play, probe)?;
    }
    Ok(())
}

fn give_orders<G: Trial>(
    play: &mut Play<'_, G>,
    players: Players,
    random: &mut Random,
    probe: &mut Probe<'_>,
) -> Outcome {
    let buffer = &mut [0; ACTION_BYTES];
    for player in players.iter() {
        let input = play.game().input(player, random);
        let bytes = postcard::to_slice(&input, &mut buffer[..INPUT_BYTES])
            .map_err(|_| "an input takes over 16 bytes")?;
        probe.encoded(bytes);
        apply(play, Step::Input(player, bytes), probe);
    }
    if let Some(action) = play.game().action(play.world(), random) {
        let bytes =
            postcard::to_slice(&action, buffer).map_err(|_| "an action takes over 1,024 bytes")?;
        probe.encoded(bytes);
        apply(play, Step::Action(PEER, bytes), probe);
    }
    Ok(())
}

fn apply<G: Game>(play: &mut Play<'_, G>, step: Step<'_>, probe: &mut Probe<'_>) {
    let mut effects = 0u32;
    let accepted = probe.timed(|| play.apply(step, &mut |_| effects += 1));
    probe.number(accepted);
    probe.number(effects);
}

fn show<G: Game>(play: &mut Play<'_, G>, probe: &mut Probe<'_>) -> Outcome {
    let hash = probe.timed(|| play.state_hash());
    probe.number(hash);
    // The hash of a state that cannot be encoded would agree everywhere, and show nothing.
    for section in Section::all() {
        if play.holds(section) && !play.world().holds(section) {
            play.visit(section, &mut |leaf| {
                probe.encoded(leaf.bytes);
                Ok(())
            })
            .map_err(|_| "the state has outgrown STATE_BYTES")?;
        }
    }
    probe.step();
    Ok(())
}
