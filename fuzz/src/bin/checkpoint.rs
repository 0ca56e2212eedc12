//! Resumes from a checkpoint whose parts are edited, with its lengths and checksum put right.
#![no_main]

use std::path::PathBuf;
use std::sync::LazyLock;

use saddlestep::report::Folder;
use saddlestep::run::{Manifest, Plan, Unwatched, execute};
use saddlestep::scenario::{Draft, Registry};
use saddlestep_fuzz::{Edit, apply, path, write};

const SCENARIO: &str = "engine = 'pool'
network = { topology = 'ring', agents = 3 }
problem = { kind = 'robust', model = 'softmax', gamma = 20 }
data.file = 'records.csv'
algorithm = { kind = 'dsgta', eta_x = 0.01, batch = 2 }
measure.every = 1";

/// The length of the magic line and the version.
const OPENING: usize = 26;

fn run(rounds: u64) {
    let draft = Draft::parse(&format!("rounds = {rounds}\n{SCENARIO}"), &path("run.toml")).unwrap();
    let mut plan = Plan::new(draft.resolve(&Registry::default()).unwrap()).unwrap();
    drop(execute(
        &mut plan,
        &Folder::claim(&path("out"), Some(Manifest::NAME)).unwrap(),
        &Unwatched,
    ));
}

/// The files of a run of two rounds.
static FILES: LazyLock<Vec<(PathBuf, Vec<u8>)>> = LazyLock::new(|| {
    write("records.csv", b"a,y\n1,0\n2,1\n4,0\n3,1\n5,0\n7,1");
    run(2);
    let files = std::fs::read_dir(path("out")).unwrap().map(|entry| entry.unwrap().path());
    files.map(|file| (file.clone(), std::fs::read(file).unwrap())).collect()
});

libfuzzer_sys::fuzz_target!(|edits: Vec<(u8, Edit<'_>)>| {
    FILES.iter().for_each(|(file, bytes)| std::fs::write(file, bytes).unwrap());
    let saved = std::fs::read(path("out/checkpoint.bin")).unwrap();
    let (mut bytes, mut rest) = (saved[..OPENING].to_vec(), &saved[OPENING..saved.len() - 4]);
    let edit = |part: u8, bytes: &mut Vec<u8>| {
        edits.iter().filter(|(of, _)| *of == part).for_each(|(_, edit)| apply(bytes, *edit));
    };
    for number in 0.. {
        let Some((length, after)) = rest.split_first_chunk() else { break };
        let (part, after) = after.split_at(u64::from_le_bytes(*length) as usize);
        let mut part = part.to_vec();
        edit(number, &mut part);
        bytes.extend((part.len() as u64).to_le_bytes().into_iter().chain(part));
        rest = after;
    }
    // This number stands for the whole file, lengths included.
    edit(u8::MAX, &mut bytes);
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    write("out/checkpoint.bin", &bytes);
    run(4);
});
