//! Runs that are killed, interrupted or cannot write, and are then resumed.

use std::fs;
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::Duration;

use super::*;
use crate::support::Outcome;

const CHUNK_ROWS: usize = 50;

fn arguments() -> String {
    format!(
        "{BATCH} --out total=total.npy --backend cpu --chunk-rows {CHUNK_ROWS} --checkpoint-interval 0.001 \
         --resume"
    )
}

fn start(folder: &Folder) -> Child {
    folder.command(&arguments()).stderr(Stdio::piped()).spawn().unwrap()
}

fn durable_rows(folder: &Folder) -> usize {
    let journal = fs::read_to_string(folder.path("total.npy.journal")).unwrap_or_default();
    let rows = journal.lines().find_map(|line| line.strip_prefix("rows done\t"));
    rows.map_or(0, |rows| rows.parse().unwrap())
}

/// Or for the end of the run.
fn wait_for_rows(folder: &Folder, child: &mut Child, rows: usize) {
    while durable_rows(folder) < rows && child.try_wait().unwrap().is_none() {
        sleep(Duration::from_micros(500));
    }
}

/// Checks that the last run starts from the journal's rows, and gives its outputs.
#[track_caller]
fn finish(folder: &Folder) -> [Vec<u8>; 3] {
    let (rows, outcome) = (durable_rows(folder), folder.gpureel(&arguments()));
    let note = if rows > 0 { format!("resuming after {rows} of") } else { "nothing to".to_owned() };
    assert!(outcome.succeeds().stderr.contains(&note), "{outcome:?}");
    assert_eq!(folder.names(), ["job.toml", "total.npy", "x.npy", "y.npy", "z.bin"]);
    ["y.npy", "z.bin", "total.npy"].map(|name| folder.read(name))
}

/// Each kill comes a random time after a random row is durable, and the last rounds aim at the renames.
#[test]
#[ignore = "slow"]
fn a_large_batch_is_killed_at_random_and_resumed_to_the_same_bytes() {
    let (folder, x) = folder_with(2000 * CHUNK_ROWS);
    let expected = finish(&folder);
    assert_rows(&folder, &x);
    let mut resumed_midway = 0;
    for seed in 0..4 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut targets = [0, random.usize(..x.len()), random.usize(..x.len()), x.len()];
        targets.sort_unstable();
        for target in targets {
            let (before, mut child) = (durable_rows(&folder), start(&folder));
            wait_for_rows(&folder, &mut child, target);
            let most_micros = if target == x.len() { 3000 } else { 30_000 };
            sleep(Duration::from_micros(random.u64(..most_micros)));
            child.kill().unwrap();
            let output = child.wait_with_output().unwrap();
            let said = String::from_utf8(output.stderr).unwrap();
            assert!(matches!(output.status.code(), None | Some(0)), "seed {seed}: {said}");
            resumed_midway += usize::from(said.contains(&format!("resuming after {before} of")));
            for (name, bytes) in ["y.npy", "z.bin", "total.npy"].iter().zip(&expected) {
                let is_whole = fs::read(folder.path(name)).map_or(true, |found| found == *bytes);
                assert!(is_whole, "seed {seed}: {name} is there, and unfinished");
            }
        }
        assert!(finish(&folder) == expected, "seed {seed}");
    }
    assert!(resumed_midway >= 4, "only {resumed_midway} runs were resumed");
}

#[test]
#[ignore = "slow"]
fn a_large_batch_that_is_interrupted_says_how_to_go_on() {
    let (folder, x) = folder_with(10_000 * CHUNK_ROWS);
    for (signal, status) in [("INT", 130), ("TERM", 143)] {
        let (before, mut child) = (durable_rows(&folder), start(&folder));
        wait_for_rows(&folder, &mut child, before + 1);
        let kill = format!("kill -{signal} {}", child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        let output = child.wait_with_output().unwrap();
        let said = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(status), "{said}");
        assert!(said.contains("interrupted") && said.contains("with `--resume`"), "{said}");
        assert!((before + 1..x.len()).contains(&durable_rows(&folder)));
    }
    finish(&folder);
    assert_rows(&folder, &x);
}

#[test]
fn a_failed_write_is_resumed_to_the_same_bytes() {
    let (folder, x) = folder_with(60 * CHUNK_ROWS);
    let expected = finish(&folder);
    assert_rows(&folder, &x);
    // 4 or 8 KiB, as the shell counts. With the signal ignored, the write gives an error.
    let script = format!("trap '' XFSZ; ulimit -f 8; exec \"$0\" {}", arguments());
    let mut limited = Command::new("sh");
    limited.current_dir(folder.path("")).args(["-c", &script, env!("CARGO_BIN_EXE_gpureel")]);
    // The limit would stop the survey's files too.
    limited.env_remove("GPUREEL_CUDA_SURVEY");
    Outcome::of(limited).fails(2, &["cannot write `y.npy.partial`", "rows are kept", "--resume"]);
    assert!((950..x.len()).contains(&durable_rows(&folder)) && !folder.path("y.npy").exists());
    assert!(finish(&folder) == expected);
}
