//! A frame of Vello on gpureel, beside the same frame on Vello's own renderer.

mod contenders;

use gpureel_vello::Renderer;
use gpureel_vello::reference::{Difference, Source};
use gpureel_vello::vello::kurbo::{Affine, Circle};
use gpureel_vello::vello::peniko::{Color, Fill};
use gpureel_vello::vello::{AaConfig, RenderParams, Scene};

use crate::Result;
use crate::gpu::Gpu;
use crate::measure::{at_most, check, median, seconds};
use contenders::{Contender, Ours, Route, Theirs, unchecked};

const PARAMS: RenderParams = RenderParams {
    base_color: Color::WHITE,
    width: 1920,
    height: 1080,
    antialiasing_method: AaConfig::Area,
};

/// What a target holds before its first frame. No frame has it, since the background is opaque.
const MARKER: [u8; 4] = [255, 0, 255, 7];

const NAMES: [&str; 4] = [
    "Vello, on wgpu 30",
    "gpureel, on wgpu 31",
    "gpureel, planned anew",
    "gpureel, checked shaders",
];
const MIB: f64 = (1 << 20) as f64;

/// In seconds.
#[derive(Default)]
struct Samples {
    host: Vec<f64>,
    frame: Vec<f64>,
}

pub fn run() -> Result {
    let (rounds, frames) = if Gpu::open()?.is_software() { (1, 3) } else { (41, 31) };
    println!("\nvello: 1920x1080, area anti-aliasing, medians of {} frames", rounds * frames);
    println!(
        "  Vello is on wgpu 30 and gpureel on 31, so the two differ in wgpu and naga as well."
    );
    let mut plan = String::new();
    for paths in [100, 10_000] {
        println!("\n  {paths} paths");
        plan = compare(&circles(paths), rounds, frames)?;
    }
    println!("\n  The plan of the last frame:\n{plan}");
    Ok(())
}

fn circles(count: usize) -> Scene {
    let mut random = fastrand::Rng::with_seed(1);
    let mut scene = Scene::new();
    for _ in 0..count {
        let color = Color::from_rgba8(random.u8(..), random.u8(..), random.u8(..), 200);
        let [x, y] = [PARAMS.width, PARAMS.height].map(|side| random.f64() * f64::from(side));
        scene.fill(Fill::NonZero, Affine::IDENTITY, color, None, &Circle::new((x, y), 20.0));
    }
    scene
}

/// Prints the figures of one scene, and gives gpureel's plan for it.
fn compare(scene: &Scene, rounds: usize, frames: usize) -> Result<String> {
    let (mut ours, made_ours) = Ours::open(unchecked, Route::WholeFrame)?;
    let (mut anew, made_anew) = Ours::open(unchecked, Route::Recorded)?;
    let (mut checked, made_checked) = Ours::open(Renderer::new, Route::WholeFrame)?;
    let (mut theirs, made_theirs) = Theirs::open(&ours.engine)?;
    let mut contenders: [&mut dyn Contender; 4] = [&mut theirs, &mut ours, &mut anew, &mut checked];

    // gpureel builds its pipelines in the first frame, so start-up includes that frame for all.
    let mut start_up = [made_theirs, made_ours, made_anew, made_checked];
    for (contender, start_up) in contenders.iter_mut().zip(&mut start_up) {
        *start_up += time_frame(*contender, scene)?[1];
    }

    let (mut samples, mut building) = (<[Samples; 4]>::default(), Vec::new());
    let (mut source, mut random) = (Source::default(), fastrand::Rng::with_seed(2));
    let mut order = [0, 1, 2, 3];
    for _ in 0..rounds {
        // So that none always inherits the state of the heap and the driver from the same other.
        random.shuffle(&mut order);
        for index in order {
            let (contender, samples) = (&mut contenders[index], &mut samples[index]);
            time_frame(*contender, scene)?;
            for _ in 0..frames {
                let [host, frame] = time_frame(*contender, scene)?;
                samples.host.push(host);
                samples.frame.push(frame);
            }
        }
        for _ in 0..frames {
            building.push(seconds(|| Ok(source.record(scene, &PARAMS)))?.1);
        }
    }
    let building = median(building);
    let times = samples.map(|Samples { host, frame }| [median(host), median(frame)]);

    println!("  Building Vello's recording, which all do: {:.1} us", building * 1e6);
    println!(
        "  {:<26}{:>9}{:>15}{:>10}{:>10}{:>14}{:>13}",
        "", "host us", "less building", "frame us", "MiB held", "MiB reserved", "start-up ms"
    );
    let mut held = Vec::new();
    for (index, contender) in contenders.iter().enumerate() {
        let bytes = contender.held_bytes().ok_or("this graphics API has no allocator report")?;
        let [held_mib, reserved_mib] = bytes.map(|bytes| bytes as f64 / MIB);
        let [host, frame] = times[index].map(|time| time * 1e6);
        println!(
            "  {:<26}{host:>9.1}{:>15.1}{frame:>10.1}{held_mib:>10.2}{reserved_mib:>14.0}{:>13.0}",
            NAMES[index],
            host - building * 1e6,
            start_up[index] * 1e3
        );
        held.push(held_mib);
    }
    check_pixels(&contenders)?;

    let [their_host, their_frame] = times[0];
    for index in [1, 2] {
        let [host, frame] = times[index];
        println!("  {}, over Vello:", NAMES[index]);
        at_most(
            "  host, with building taken from both",
            (host - building) / (their_host - building),
            0.5,
        );
        at_most("  whole frame", frame / their_frame, 1.0);
        at_most("  memory held", held[index] / held[0], 1.0);
    }
    ours.plan(scene)
}

/// The seconds until the submit, and until the device has finished.
fn time_frame(contender: &mut dyn Contender, scene: &Scene) -> Result<[f64; 2]> {
    let (host, frame) = seconds(|| {
        let ((), host) = seconds(|| contender.submit(scene))?;
        contender.wait()?;
        Ok(host)
    })?;
    Ok([host, frame])
}

fn check_pixels(contenders: &[&mut dyn Contender; 4]) -> Result {
    let expected = contenders[0].pixels()?;
    let painted = expected.iter().filter(|&&pixel| pixel != [255; 4]).count();
    check(NAMES[0], !expected.contains(&MARKER) && painted > expected.len() / 25)?;
    for (name, contender) in NAMES.iter().zip(contenders).skip(1) {
        let Difference { pixels, largest } = Difference::between(&expected, &contender.pixels()?);
        println!("  {name}: {pixels} of {painted} painted pixels differ, by at most {largest}");
        // The order of a tile's segments comes from atomics, so a sum of areas can round either way.
        check(name, largest <= 1 && pixels <= painted / 1000)?;
    }
    Ok(())
}
