//! Sorting, against Rust's stable sort.

use std::cmp::Ordering;

use bytemuck::{Pod, bytes_of, pod_read_unaligned};
use fastrand::Rng;
use gpureel::wgpu::Features;
use gpureel::{BufProxy, Engine, Order, Recording, Reduction};
use gpureel_tests::{TestEngine, build_on, chosen_backend};
use half::f16;

use crate::support::{OWN, plain, with_limits};

/// The most keys that one workgroup takes, and the most in its short form.
const TILE: usize = 3840;
const SHORT_TILE: usize = 768;
const ORDERS: [Order; 2] = [Order::Ascending, Order::Descending];

trait Key: Pod + PartialOrd + Send + Sync {
    /// The values at which an order is most easily got wrong.
    fn edges() -> Vec<Self>;
}

macro_rules! integer_keys {
    ($($ty:ty),*) => {$(
        impl Key for $ty {
            fn edges() -> Vec<Self> {
                vec![0, 1, !0, !1, 255, 256, Self::MIN, Self::MAX, Self::MAX / 2, Self::MAX / 2 + 1]
            }
        }
    )*};
}

macro_rules! float_keys {
    ($($ty:ty),*) => {$(
        impl Key for $ty {
            fn edges() -> Vec<Self> {
                let (infinity, nan) = (Self::INFINITY.to_bits(), Self::NAN.to_bits());
                let normal = Self::MIN_POSITIVE.to_bits();
                let sign = Self::NEG_INFINITY.to_bits() ^ infinity;
                let magnitudes =
                    [0, 1, normal - 1, normal, infinity - 1, infinity, infinity + 1, nan, !sign];
                magnitudes.iter().flat_map(|bits| [*bits, bits | sign]).map(Self::from_bits).collect()
            }
        }
    )*};
}

integer_keys!(u32, i32, u64, i64);
float_keys!(f16, f32, f64);

fn any_bits<T: Pod>(random: &mut Rng) -> T {
    pod_read_unaligned(&random.u64(..).to_le_bytes()[..size_of::<T>()])
}

/// Half are edges, which makes many ties, and half are any bits at all.
fn mixed<K: Key>(len: usize, random: &mut Rng) -> Vec<K> {
    let edges = K::edges();
    let mut key =
        || if random.bool() { edges[random.usize(..edges.len())] } else { any_bits(random) };
    (0..len).map(|_| key()).collect()
}

fn compare<K: Key>(order: Order, a: K, b: K) -> Ordering {
    let is_nan = |key: K| key.partial_cmp(&key).is_none();
    match a.partial_cmp(&b) {
        Some(ordering) if order == Order::Descending => ordering.reverse(),
        Some(ordering) => ordering,
        None => is_nan(a).cmp(&is_nan(b)),
    }
}

/// `items` in the order that sorting `keys` gives.
fn sorted_by<K: Key, T: Pod>(order: Order, keys: &[K], items: &[T]) -> Vec<T> {
    let mut pairs: Vec<_> = keys.iter().zip(items).collect();
    pairs.sort_by(|a, b| compare(order, *a.0, *b.0));
    pairs.into_iter().map(|(_, &item)| item).collect()
}

#[track_caller]
fn assert_same_bits<T: Pod>(actual: &[T], expected: &[T], case: &str) {
    assert_eq!(actual.len(), expected.len(), "{case}");
    for (index, (actual, expected)) in actual.iter().zip(expected).enumerate() {
        assert_eq!(bytes_of(actual), bytes_of(expected), "{case}, at {index}");
    }
}

fn describe<K>(order: Order, keys: &[K]) -> String {
    format!("{} keys of {}, {order:?}", keys.len(), std::any::type_name::<K>())
}

/// Runs `rec` on `engine` and on the CPU backend. `buffer` must end with the bits of `expected`.
fn check<K: Key>(
    engine: &Engine,
    mut rec: Recording,
    buffer: BufProxy<K>,
    expected: &[K],
    case: &str,
) {
    let out = rec.download(buffer);
    for engine in [engine, &OWN] {
        let actual = engine.run_recording(&rec).unwrap().read(out).unwrap();
        assert_same_bits(
            &actual,
            expected,
            &format!("{case}, on {}", engine.device_info().backend()),
        );
    }
}

fn check_keys<K: Key>(engine: &Engine, order: Order, keys: &[K]) {
    let mut rec = Recording::new();
    let buffer = rec.upload(keys);
    rec.sort(order, buffer);
    check(engine, rec, buffer, &sorted_by(order, keys, keys), &describe(order, keys));
}

/// The values are any bits, so equal keys that changed places would show.
fn check_pairs<K: Key, V: Key>(engine: &Engine, order: Order, keys: &[K]) {
    let mut random = Rng::with_seed(keys.len() as u64);
    let values: Vec<V> = keys.iter().map(|_| any_bits(&mut random)).collect();
    let mut rec = Recording::new();
    let (key_buffer, value_buffer) = (rec.upload(keys), rec.upload(&values));
    rec.sort_pairs(order, key_buffer, value_buffer);
    let (keys_out, values_out) = (rec.download(key_buffer), rec.download(value_buffer));
    let (sorted_keys, sorted_values) =
        (sorted_by(order, keys, keys), sorted_by(order, keys, &values));
    for engine in [engine, &OWN] {
        let downloads = engine.run_recording(&rec).unwrap();
        let case = format!("{}, on {}", describe(order, keys), engine.device_info().backend());
        assert_same_bits(&downloads.read(keys_out).unwrap(), &sorted_keys, &case);
        let case = format!("values of {case}");
        assert_same_bits(&downloads.read(values_out).unwrap(), &sorted_values, &case);
    }
}

/// Both orders, in one tile and in several.
fn check_type<K: Key, V: Key>(engine: &Engine) {
    let mut random = Rng::with_seed(1);
    for order in ORDERS {
        for len in [333, 2 * TILE + 77] {
            check_pairs::<K, V>(engine, order, &mixed(len, &mut random));
        }
    }
}

#[test]
fn words_sort_on_a_device_without_features() {
    let engine = plain();
    check_type::<u32, f32>(&engine);
    check_type::<i32, u32>(&engine);
    check_type::<f32, i32>(&engine);
}

#[test]
fn wide_and_narrow_types_sort_with_values_of_any_width() {
    let engine = TestEngine::start();
    check_type::<f16, u32>(&engine);
    check_type::<f64, f16>(&engine);
    check_type::<i64, f64>(&engine);
    check_type::<u64, i64>(&engine);
}

#[test]
fn every_f16_keeps_its_bits() {
    let mut keys: Vec<f16> = (0..=u16::MAX).map(f16::from_bits).collect();
    Rng::with_seed(2).shuffle(&mut keys);
    check_keys(&TestEngine::start(), Order::Ascending, &keys);
}

#[test]
fn lengths_around_the_tile_sizes_sort() {
    let (engine, mut random) = (TestEngine::start(), Rng::with_seed(3));
    let around = [16, SHORT_TILE, TILE, 2 * TILE, 16 * TILE].map(|len| [len - 1, len, len + 1]);
    for len in [0, 1, 2].into_iter().chain(around.into_iter().flatten()) {
        let keys = mixed::<i32>(len, &mut random);
        check_pairs::<_, u32>(&engine, Order::Ascending, &keys);
    }
}

#[test]
fn few_distinct_keys_keep_their_order() {
    let (engine, mut random) = (TestEngine::start(), Rng::with_seed(4));
    for len in [TILE - 5, 5 * TILE + 5] {
        // The largest key is also what pads the last tile.
        for distinct in [&[7][..], &[i32::MAX], &[i32::MAX, -1], &[0, 1, 256]] {
            let keys: Vec<i32> = (0..len).map(|_| *random.choice(distinct).unwrap()).collect();
            check_pairs::<_, u32>(&engine, Order::Ascending, &keys);
        }
        let falling: Vec<i32> = (0..len as i32).rev().map(|index| index / 3).collect();
        check_pairs::<_, u32>(&engine, Order::Ascending, &falling);
    }
}

/// So many tiles that one workgroup counts several, and the last counts fewer.
#[test]
fn millions_of_keys_sort() {
    let sorted: Vec<u32> = (0..1024 * TILE as u32 + 9).map(|index| index * 1001).collect();
    let mut keys = sorted.clone();
    Rng::with_seed(5).shuffle(&mut keys);
    let mut rec = Recording::new();
    let buffer = rec.upload(&keys);
    rec.sort(Order::Ascending, buffer);
    check(&TestEngine::start(), rec, buffer, &sorted, "millions of keys");
}

#[test]
fn a_grid_past_the_limit_sorts() {
    let engine = with_limits(|limits| limits.max_compute_workgroups_per_dimension = 4);
    // The first folds into rows with workgroups to spare; the second has too many rows as well.
    for tiles in [7, 19] {
        let keys = mixed::<i32>(tiles * TILE - 1, &mut Rng::with_seed(6));
        check_keys(&engine, Order::Ascending, &keys);
    }
}

#[test]
fn keys_that_fill_a_binding_sort() {
    const LIMIT_BYTES: usize = 1 << 15;
    let engine = with_limits(|limits| limits.max_storage_buffer_binding_size = LIMIT_BYTES as u64);
    let mut random = Rng::with_seed(7);
    check_keys(&engine, Order::Ascending, &mixed::<i32>(LIMIT_BYTES / 4, &mut random));
    check_keys(&engine, Order::Ascending, &mixed::<f16>(LIMIT_BYTES / 2 - 1, &mut random));
}

#[test]
fn a_misaligned_range_leaves_its_neighbours() {
    let (engine, mut random) = (TestEngine::start(), Rng::with_seed(8));
    for (start, len) in [(3, 100), (0, 101), (1, TILE + 2), (0, TILE + 1)] {
        let mut all = mixed::<f16>(start + len + 5, &mut random);
        let mut rec = Recording::new();
        let buffer = rec.upload(&all);
        rec.sort(Order::Ascending, buffer.slice(start..start + len));
        let keys = &mut all[start..start + len];
        keys.copy_from_slice(&sorted_by(Order::Ascending, keys, keys));
        check(&engine, rec, buffer, &all, &format!("{len} from {start}"));
    }
}

#[test]
fn keys_and_values_may_share_a_buffer() {
    let (engine, mut random) = (TestEngine::start(), Rng::with_seed(9));
    for (start, len, gap) in [(1, 100, 2), (0, 2 * TILE, 0), (0, TILE + 1, 1), (5, TILE + 1, 0)] {
        let (keys, values) = (start..start + len, start + len + gap..start + 2 * len + gap);
        let given = mixed::<i32>(values.end + 3, &mut random);
        let mut rec = Recording::new();
        let buffer = rec.upload(&given);
        rec.sort_pairs(Order::Ascending, buffer.slice(keys.clone()), buffer.slice(values.clone()));
        let mut expected = given.clone();
        for range in [keys.clone(), values] {
            let sorted = sorted_by(Order::Ascending, &given[keys.clone()], &given[range.clone()]);
            expected[range].copy_from_slice(&sorted);
        }
        check(&engine, rec, buffer, &expected, &format!("{len} from {start}"));
    }
}

/// The CPU backend and CUDA have subgroups of 16 and 32. The CPU's may run workgroups one at a time.
#[test]
fn the_kernels_of_a_sort_and_a_scan_do_not_depend_on_subgroups() {
    let mut random = Rng::with_seed(9);
    let values = Vec::from_iter((0..3 * TILE + 1).map(|_| random.u32(..1000)));
    let mut rec = Recording::new();
    let (keys, sums) = (rec.upload(&values), rec.scratch::<u32>(values.len()));
    rec.sort(Order::Ascending, keys);
    rec.scan(Reduction::Sum, keys, sums);
    let out = rec.download(sums);

    let (mut expected, mut sum) = (values, 0);
    expected.sort_unstable();
    for value in &mut expected {
        sum += *value;
        *value = sum;
    }
    let (with, without) = (TestEngine::start(), plain());
    let has_subgroups =
        |engine: &Engine| engine.device().unwrap().features().contains(Features::SUBGROUP);
    assert!(has_subgroups(&with) && !has_subgroups(&without));
    let own = build_on(chosen_backend(), Engine::builder().use_gpu_kernels(true));
    for engine in [&*with, &*without, &own] {
        assert!(engine.run_recording(&rec).unwrap().read(out).unwrap() == expected, "{engine:?}");
    }
}
