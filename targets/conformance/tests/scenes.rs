//! The scenes' own checks, on the host and for many seeds.

use std::collections::BTreeSet;
use std::mem::MaybeUninit;

use rubblestep_conformance::{
    Job, MEMORY_BYTES, Memory, Record, SCENES, Shell, run, run_encoded, run_small, sample_file,
};

#[derive(Default)]
struct Lines(Vec<String>);

impl Shell for Lines {
    fn print(&mut self, record: &Record<'_>) {
        let line = record.to_string();
        assert_eq!(Record::parse(&line), Some(*record));
        self.0.push(line);
    }
}

fn output(job: &Job<'_>, memory: &mut [u8]) -> Vec<String> {
    let mut lines = Lines::default();
    run(job, SCENES, memory, &mut lines);
    lines.0
}

#[test]
fn every_seed_ends_on_a_hash_of_its_own() {
    let (mut memory, mut hashes) = (vec![0; MEMORY_BYTES], BTreeSet::new());
    for seed in 0..100 {
        let mut file = Vec::new();
        sample_file(seed, &mut memory, &mut |bytes| file.extend(bytes)).unwrap();
        let mut job = Job::from_seed(seed);
        job.file = &file;
        let last = output(&job, &mut memory).pop().unwrap();
        assert!(last.starts_with("rubblestep: end"), "seed {seed}: {last}");
        assert!(hashes.insert(last));
    }
}

#[test]
fn the_memory_that_is_lent_changes_nothing() {
    let job = Job::from_seed(3);
    assert_eq!(
        output(&job, &mut vec![0; MEMORY_BYTES]),
        output(&job, &mut vec![0xff; 2 * MEMORY_BYTES][1..])
    );
    let last = output(&job, &mut [0; 1000]).pop().unwrap();
    assert_eq!(last, "rubblestep: failed small too little memory");
}

#[test]
fn a_job_is_found_at_the_start_of_flash() {
    let (mut flash, mut lines) = ([0xff; 64], Lines::default());
    run_encoded(&flash, &[], &mut [], &mut lines);
    Job::from_seed(u64::MAX).encode(&mut flash).unwrap();
    run_encoded(&flash, &[], &mut [], &mut lines);
    assert_eq!(lines.0[0], "rubblestep: failed job missing or damaged");
    assert_eq!(lines.0[1], "rubblestep: begin 18446744073709551615 0 none");
}

#[test]
fn the_small_scene_fits_its_limits_for_any_seed() {
    let mut memory = Box::new(Memory::ZEROED);
    for seed in 0..500 {
        let mut lines = Lines::default();
        run_small(
            &Job::from_seed(seed),
            &mut MaybeUninit::uninit(),
            &mut memory,
            &mut lines,
        );
        let last = lines.0.pop().unwrap();
        assert!(last.starts_with("rubblestep: end"), "seed {seed}: {last}");
    }
}
