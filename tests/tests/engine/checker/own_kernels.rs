//! The project's own WGSL is clean. A GPU runs most of it with no bounds checks and no zeroing.

use bytemuck::Pod;
use gpureel::{
    Binding, BufProxy, Checker, CommandKind, Engine, Format, Grid, ImageDesc, Job, JobArguments,
    Order, Recording, Reduction,
};
use gpureel_tests::{TestEngine, shader};

use super::assert_clean;
use crate::cases::cases;

/// Within one tile, just past one, and several levels with a ragged end.
const LENS: [usize; 3] = [1, 4097, 70_001];

fn check(record: impl FnOnce(&mut Recording)) {
    let mut rec = Recording::new();
    record(&mut rec);
    let engine = TestEngine::cpu_with(Engine::builder().use_gpu_kernels(true));
    assert_clean(Checker::with_engine(&engine).unwrap().check(&rec).unwrap());
}

fn random<T: Pod + Send + Sync>(rec: &mut Recording, len: usize) -> BufProxy<T> {
    let mut values = vec![T::zeroed(); len];
    fastrand::Rng::with_seed(7).fill(bytemuck::cast_slice_mut(&mut values));
    rec.upload(values)
}

/// Scratch, which `write` must fill.
fn filled<T: Pod>(
    rec: &mut Recording,
    extent: impl gpureel::Extent,
    write: impl FnOnce(&mut Recording, BufProxy<T>),
) {
    let output = rec.scratch(extent);
    write(rec, output);
    rec.download(output);
}

fn flat_operations<T: Pod + Send + Sync>(rec: &mut Recording, len: usize) {
    let x = random::<T>(rec, len);
    for kind in [Reduction::Sum, Reduction::Max] {
        filled::<T>(rec, 1, |rec, y| rec.reduce(kind, x, y));
        filled(rec, len, |rec, y| rec.scan(kind, x, y));
    }
    filled(rec, len, |rec, y| rec.scan_exclusive(Reduction::Sum, x, y));
    filled::<u32>(rec, 1, |rec, y| rec.reduce(Reduction::ArgMin, x, y));
    filled::<T>(rec, len, |rec, y| rec.map("x + x", (("x", x),), y));
    for bins in [7, 20_000] {
        filled(rec, bins, |rec, y| rec.histogram(0.0..=1000.0, x, y));
    }
    let (mask, kept) = (rec.scratch::<u32>(len), rec.buffer(len));
    rec.map("index % 3u", (), mask);
    filled(rec, 1, |rec, count| rec.compact(x, mask, kept, count));
    rec.sort_pairs(Order::Descending, kept, mask);
    rec.sort(Order::Ascending, x);
}

#[test]
fn flat_operations_on_each_width() {
    check(|rec| {
        LENS.into_iter().for_each(|len| flat_operations::<f32>(rec, len));
        flat_operations::<half::f16>(rec, LENS[1]);
        flat_operations::<i64>(rec, LENS[1]);
    });
}

#[test]
fn operations_with_shapes() {
    check(|rec| {
        for [m, k, n] in [[1, 1, 1], [3, 700, 2], [67, 33, 130], [128, 64, 128], [300, 5, 1]] {
            let (a, b) = (rec.buffer::<f32>([2, m, k]), rec.buffer::<f32>([k, n]));
            filled(rec, [2, m, n], |rec, c| rec.matmul(a, b, c));
            filled(rec, [n, k], |rec, c| rec.transpose(b, c));
            filled::<f32>(rec, [2, k], |rec, y| rec.reduce_axis(Reduction::Sum, 1, a, y));
            filled::<u32>(rec, [2, m], |rec, y| rec.reduce_axis(Reduction::ArgMax, 2, a, y));
        }
    });
}

#[test]
fn bytes_and_rows() {
    check(|rec| {
        let (from, to) = (random::<u8>(rec, 5003), rec.buffer::<u8>(5003));
        for (start, len) in [(0, 1), (1, 2), (3, 4999), (2, 5001)] {
            rec.copy(from.slice(..len), to.slice(start..start + len));
            rec.clear(from.slice(start..start + len));
        }
        filled::<u8>(rec, 5003, |rec, y| rec.map("x + 1u", (("x", to),), y));
        filled(rec, 256, |rec, bins| rec.histogram(0.0..=256.0, to, bins));
        let image = rec.image(ImageDesc::new(Format::R8Uint, [13, 7]));
        rec.copy_from_image(image, to.slice(1..92));

        let guard =
            shader("guard", include_str!("../../../../engine/src/backend/wgpu/baked/guard.wgsl"));
        let zero = shader("zero", include_str!("../../../../shaders/src/bytes/zero.wgsl"));
        filled::<u32>(rec, 1500, |rec, words| rec.dispatch(&zero, Grid::groups([3, 2]), words));
        let counts = rec.upload(&[1u32, 2, 3, 4]);
        filled::<u32>(rec, 3, |rec, checked| {
            rec.dispatch(&guard, Grid::groups(1), (counts, checked, Binding::inline([1u32, 9])))
        });
    });
}

#[test]
fn the_cases_that_do_not_draw() {
    for file in cases() {
        let instance = Job::load(&file).unwrap().record(&JobArguments::new()).unwrap();
        if instance.recording().commands().all(|command| command.kind() != CommandKind::Draw) {
            assert_clean(super::checker().check(instance.recording()).unwrap());
        }
    }
}
