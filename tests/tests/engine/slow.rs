//! Runs that are still going when a test looks, however fast the device and busy the machine.
//!
//! lavapipe's submit waits for the submit before it, so nothing may be submitted between the start
//! of a slow run and the look that finds it unfinished.

use std::time::{Duration, Instant};

use gpureel::{BufProxy, Download, Downloads, Engine, Grid, Recording};
use gpureel_tests::shader;

/// If an attempt this long proves nothing, the call under test is waiting for the run.
const LONGEST_ATTEMPT: Duration = Duration::from_secs(10);

/// Records slow dispatches, and gives the range that counts them.
fn spin(rec: &mut Recording, state: BufProxy<u32>, dispatches: u32) -> BufProxy<u32> {
    // The loop stays under the 65,535 iterations at which lavapipe would end it.
    let scramble = "x = (x ^ (x >> 15u)) * 2246822519u + i;".repeat(16);
    let wgsl = format!(
        "@group(0) @binding(0) var<storage, read_write> state: array<u32, 2>;
         @compute @workgroup_size(1) fn main() {{
             var x = state[1];
             for (var i = 0u; i < 60000u; i++) {{ {scramble} }}
             state[1] = x;
             state[0] += 1u;
         }}"
    );
    let spin = shader("spin", &wgsl);
    for _ in 0..dispatches {
        rec.dispatch(&spin, Grid::groups(1), state);
    }
    state.slice(..1)
}

pub struct Slow {
    pub recording: Recording,
    pub out: Download<u32>,
    /// What `out` must hold.
    pub expected: [u32; 1],
}

impl Slow {
    pub fn start(&self, engine: &Engine) -> Downloads {
        engine.run_recording(&self.recording).unwrap()
    }

    /// Records the same work on a `state` of two zeros, and gives the range that will hold `expected`.
    pub fn record(&self, rec: &mut Recording, state: BufProxy<u32>) -> BufProxy<u32> {
        spin(rec, state, self.expected[0])
    }

    #[track_caller]
    pub fn finish(&self, downloads: &Downloads) {
        assert_eq!(downloads.read(self.out).unwrap(), self.expected);
    }
}

/// Gives `attempt` ever slower work, until it tells that the run outlasted what it did meanwhile.
#[track_caller]
pub fn until_outlasted(mut attempt: impl FnMut(&Slow) -> bool) {
    let mut dispatches = 16;
    loop {
        let mut recording = Recording::new();
        let state = recording.buffer::<u32>(2);
        let count = spin(&mut recording, state, dispatches);
        let out = recording.download(count);
        let start = Instant::now();
        if attempt(&Slow { recording, out, expected: [dispatches] }) {
            return;
        }
        assert!(start.elapsed() < LONGEST_ATTEMPT, "even {dispatches} slow dispatches ended first");
        dispatches *= 3;
    }
}
