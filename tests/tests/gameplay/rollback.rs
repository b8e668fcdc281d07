use rubblestep::gameplay::*;
use rubblestep::*;
use rubblestep_tests::bodies::*;

use crate::{character, fire, vehicle};

type State = (RigidCharacter, Vehicle, Trigger<4>);

fn tick(world: &mut World<'_>, (who, truck, trigger): &mut State) -> Vec<Damage> {
    let (mut entries, mut counts) = (vec![Damage::default(); 256], [0; 256]);
    let mut log = DamageLog::new(&mut entries, &mut counts);
    who.update(world, &CharacterInput::new(vec([5.0, -9.0, 0.0])))
        .unwrap();
    truck
        .update(world, &VehicleInput::new(Fx::ONE, fx(0.02), Fx::ZERO))
        .unwrap();
    Fire::DEFAULT.burn(world).unwrap();
    log.step(world);
    trigger.update(world, |_| {}).unwrap();
    log.entries().to_vec()
}

#[test]
fn a_world_that_rewinds_and_one_loaded_from_snapshots_agree_with_one_that_does_neither() {
    let make = || {
        let mut world = fire::with_wood(3, |it| it.collapse = true);
        fire::build(&mut world, [2, 40, 24], |_| fire::WOOD.index);
        Fire::DEFAULT
            .ignite(&mut world, vec([0.0, 20.0, 8.0]))
            .unwrap();
        let trigger = Trigger::new(Volume::between(vec([0.0; 3]), vec([60.0; 3])));
        let state = (
            character::person(&mut world, [-40.0, 45.0, 0.0]),
            vehicle::truck(&mut world, [-260.0, 10.0]),
            trigger,
        );
        (world, state)
    };
    let [
        (mut plain, mut state),
        (mut rewinding, mut rewound),
        (mut loading, mut loaded),
    ] = [(); 3].map(|()| make());
    let mut told = 0;
    for round in 0..360 {
        let (mark, mut guess) = (rewinding.mark(), rewound.clone());
        for _ in 0..round % 3 {
            tick(&mut rewinding, &mut guess);
        }
        rewinding.edit().restore(&mark).unwrap();
        if round % 16 == 0 {
            let (mut snapshot, bytes) = (
                Vec::new(),
                postcard::to_slice(&loaded, &mut [0; 1024])
                    .unwrap()
                    .to_vec(),
            );
            Snapshot::save(&mut loading, &mut snapshot).unwrap();
            loading = World::owned(plain.limits()).unwrap();
            loading.keep_commands(false);
            Snapshot::open(&snapshot)
                .unwrap()
                .load(&mut loading)
                .unwrap();
            loaded = postcard::from_bytes(&bytes).unwrap();
        }
        let damage = tick(&mut plain, &mut state);
        told += damage.len();
        for (world, own) in [(&mut rewinding, &mut rewound), (&mut loading, &mut loaded)] {
            assert_eq!(tick(world, own), damage, "{round}");
            assert_eq!((world.hash(), &*own), (plain.hash(), &state), "{round}");
        }
    }
    assert!(told > 10, "{told}");
}
