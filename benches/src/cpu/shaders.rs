//! Ordinary shaders, tuned for neither side. Each is compared with plain Rust.

use std::array::from_fn;

use bytemuck::{Pod, Zeroable};
use gpureel::{Binding, Checker, Grid};

use crate::Result;
use crate::measure::{check, seconds};
use crate::ops::rig::{Bench, Rig, is_close};

/// Runs a recording in some way, and gives the seconds that one run takes.
pub type Timer = fn(&Rig, Bench<'_>) -> Result<f64>;

/// The timer of a compiled program.
pub fn unchecked(rig: &Rig, bench: Bench<'_>) -> Result<f64> {
    rig.time(bench, |_| ())
}

/// The timer of the checker, which plans and lowers anew each time.
pub fn checked(rig: &Rig, bench: Bench<'_>) -> Result<f64> {
    let checker = Checker::with_engine(&rig.engine)?;
    rig.per_repeat(|| {
        let (report, time) = seconds(|| Ok(checker.check_with(&bench.rec, &bench.inputs)?))?;
        check("the checker's report", report.is_clean()).map(|()| time)
    })
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Plate {
    width: i32,
    height: i32,
    rate: f32,
}

pub fn stencil(rig: &Rig, timer: Timer) -> Result<f64> {
    let (side, rate) = (rig.floats.len().isqrt(), 0.2);
    let plate = Plate { width: side as i32, height: side as i32, rate };
    let shader = rig.engine.add_shader("stencil", include_str!("stencil.wgsl"))?;
    let output = rig.engine.persistent::<f32>(side * side)?;
    let mut bench = Bench::default();
    let bindings = (bench.flat(&rig.resident_floats), bench.flat(&output), Binding::inline(plate));
    bench.rec.dispatch(&shader, Grid::threads([side, side]), bindings);
    let time = timer(rig, bench)?;

    let at = |x: usize, y: usize| rig.floats[y.min(side - 1) * side + x.min(side - 1)];
    let is_right = |(index, actual): (usize, f32)| {
        let (x, y) = (index % side, index / side);
        let (left, up) = (x.saturating_sub(1), y.saturating_sub(1));
        let around = at(left, y) + at(x + 1, y) + at(x, up) + at(x, y + 1);
        (actual - (at(x, y) + rate * (around - 4.0 * at(x, y)))).abs() <= 1e-6
    };
    check("the stencil", rig.read(&output)?.into_iter().enumerate().all(is_right)).map(|()| time)
}

/// A position, a mass, a velocity and padding.
type Body = [f32; 8];

pub fn nbody(rig: &Rig, timer: Timer) -> Result<f64> {
    const BODIES: usize = 4096;
    let (seconds, softening) = (1e-3f32, 1e-2f32);
    let before = &rig.floats[..8 * BODIES];
    let shader = rig.engine.add_shader("nbody", include_str!("nbody.wgsl"))?;
    let (input, output) = (rig.resident(before)?, rig.engine.persistent::<f32>(before.len())?);
    let mut bench = Bench::default();
    let bindings = (bench.flat(&input), bench.flat(&output), Binding::inline([seconds, softening]));
    bench.rec.dispatch(&shader, Grid::threads(BODIES), bindings);
    let time = timer(rig, bench)?;

    let (before, after): (&[Body], _) = (bytemuck::cast_slice(before), rig.read(&output)?);
    let is_right = |(body, actual): (&Body, &[f32])| {
        let acceleration = acceleration(body, before, softening.into());
        let is_near = |index: usize, exact: f64| (f64::from(actual[index]) - exact).abs() <= 1e-4;
        (0..3).all(|axis| {
            let velocity = f64::from(body[4 + axis]) + acceleration[axis] * f64::from(seconds);
            let position = f64::from(body[axis]) + velocity * f64::from(seconds);
            is_near(4 + axis, velocity) && is_near(axis, position)
        })
    };
    check("the n-body step", before.iter().zip(after.chunks(8)).all(is_right)).map(|()| time)
}

fn acceleration(body: &Body, bodies: &[Body], softening: f64) -> [f64; 3] {
    bodies.iter().fold([0.0; 3], |sum, other| {
        let offset: [f64; 3] = from_fn(|axis| f64::from(other[axis]) - f64::from(body[axis]));
        let squared = offset.iter().map(|x| x * x).sum::<f64>() + softening;
        let pull = f64::from(other[3]) / (squared * squared.sqrt());
        from_fn(|axis| sum[axis] + offset[axis] * pull)
    })
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct View {
    corner: [f32; 2],
    pixel_size: f32,
    width: u32,
    height: u32,
    max_steps: u32,
}

pub fn mandelbrot(rig: &Rig, timer: Timer) -> Result<f64> {
    let (width, height) = (1024, 768);
    let view =
        View { corner: [-2.25, -1.125], pixel_size: 3.0 / 1024.0, width, height, max_steps: 256 };
    let shader = rig.engine.add_shader("mandelbrot", include_str!("mandelbrot.wgsl"))?;
    let output = rig.engine.persistent::<u32>((width * height) as usize)?;
    let mut bench = Bench::default();
    let bindings = (bench.flat(&output), Binding::inline(view));
    bench.rec.dispatch(&shader, Grid::threads([width, height]), bindings);
    let time = timer(rig, bench)?;

    // A device may fuse a multiplication and an addition, and at the set's edge that changes the orbit.
    let actual = rig.read(&output)?;
    let differs =
        |&(index, &steps): &(u32, &u32)| steps != escape(view, index % width, index / width);
    let different = (0..).zip(&actual).filter(differs).count();
    check("the Mandelbrot set", different <= actual.len() / 200).map(|()| time)
}

fn escape(view: View, column: u32, row: u32) -> u32 {
    let [real, imaginary] =
        from_fn(|axis| view.corner[axis] + [column, row][axis] as f32 * view.pixel_size);
    let (mut x, mut y, mut steps) = (0.0f32, 0.0f32, 0);
    while steps < view.max_steps && x * x + y * y <= 4.0 {
        (x, y, steps) = (x * x - y * y + real, 2.0 * x * y + imaginary, steps + 1);
    }
    steps
}

/// Nearly all its accesses are to workgroup memory, which costs the checker most.
pub fn tiled_product(rig: &Rig, timer: Timer) -> Result<f64> {
    const SIDE: usize = 256;
    let matrix = &rig.floats[..SIDE * SIDE];
    let shader = rig.engine.add_shader("tiles", include_str!("tiles.wgsl"))?;
    let (input, output) = (rig.resident(matrix)?, rig.engine.persistent::<f32>(matrix.len())?);
    let mut bench = Bench::default();
    let bindings = (bench.flat(&input), bench.flat(&output), Binding::inline(SIDE as u32));
    bench.rec.dispatch(&shader, Grid::threads([SIDE, SIDE]), bindings);
    let time = timer(rig, bench)?;

    let is_right = |(index, actual): (usize, f32)| {
        let (row, column) =
            (&matrix[index / SIDE * SIDE..][..SIDE], matrix[index % SIDE..].iter().step_by(SIDE));
        is_close(actual, row.iter().zip(column).map(|(&a, &b)| f64::from(a) * f64::from(b)).sum())
    };
    check("the product", rig.read(&output)?.into_iter().enumerate().all(is_right)).map(|()| time)
}
