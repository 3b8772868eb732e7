//! Sorting.

use std::num::Wrapping;

use bytemuck::Pod;
use gpureel::{Inputs, Order, Recording};

use super::rig::{Bench, Rig};
use crate::Result;
use crate::measure::{check, seconds};

/// Random keys, of all 32 bits. There are 2^26 on a GPU.
pub fn random_keys(rig: &Rig) -> Vec<u32> {
    let mut random = fastrand::Rng::with_seed(2);
    (0..rig.floats.len() / 4).map(|_| random.u32(..)).collect()
}

pub fn sort(rig: &Rig) -> Result {
    let keys = random_keys(rig);
    let signed: &[i32] = bytemuck::cast_slice(&keys);
    let report = |name: &str, len: usize, time| {
        rig.report_items(&format!("sort 2^{} {name}", len.ilog2()), len, time);
    };
    report("i32", keys.len(), time_keys(rig, signed)?);
    report("u32 with u32 values", keys.len(), time_pairs(rig, &keys)?);
    // Their top digits are nearly all alike, or all, so atomics on them collide.
    report("f32 in 0..1", keys.len(), time_keys(rig, &rig.floats[..keys.len()])?);
    let small: Vec<u32> = keys.iter().map(|key| key % 256).collect();
    report("u32 below 256", keys.len(), time_keys(rig, &small)?);
    for len in [1 << 9, 1 << 11, 1 << 15, 1 << 19] {
        report("i32", len, time_keys(rig, &signed[..len])?);
    }
    Ok(())
}

pub fn time_keys<K: Pod + PartialOrd>(rig: &Rig, keys: &[K]) -> Result<f64> {
    let (time, sorted) = time_sorts(rig, keys, None)?;
    check("sort", is_sorted_copy(keys, &sorted.keys)).map(|()| time)
}

/// The values are the keys' indices.
pub fn time_pairs(rig: &Rig, keys: &[u32]) -> Result<f64> {
    let indices: Vec<u32> = (0..keys.len() as u32).collect();
    let (time, sorted) = time_sorts(rig, keys, Some(&indices))?;
    check("sort of pairs", is_stable_order(keys, &sorted.keys, &sorted.values)).map(|()| time)
}

/// For 32-bit keys with no NaN. A sum of hashes shows that the same keys are there, in any order.
pub fn is_sorted_copy<K: Pod + PartialOrd>(keys: &[K], sorted: &[K]) -> bool {
    let hash = |&bits: &u32| Wrapping(fastrand::Rng::with_seed(bits.into()).u64(..));
    let sum = |keys| bytemuck::cast_slice::<K, u32>(keys).iter().map(hash).sum::<Wrapping<u64>>();
    sorted.is_sorted() && sum(keys) == sum(sorted)
}

/// Pairs that rise strictly, each with the key that its index had, can only be the stable order.
pub fn is_stable_order(keys: &[u32], sorted: &[u32], indices: &[u32]) -> bool {
    let pairs = || sorted.iter().zip(indices);
    pairs().len() == keys.len()
        && pairs().is_sorted_by(|a, b| a < b)
        && pairs().all(|(key, &index)| keys.get(index as usize) == Some(key))
}

struct Sorted<K> {
    keys: Vec<K>,
    values: Vec<u32>,
}

/// The seconds that one sort takes. A sample restores several copies, untimed, and then sorts them.
///
/// Each sort is a run of its own. In one run the planner would overlap them, which flatters the rate.
fn time_sorts<K: Pod>(rig: &Rig, keys: &[K], values: Option<&[u32]>) -> Result<(f64, Sorted<K>)> {
    let (has_values, values) = (values.is_some(), values.unwrap_or_default());
    let (given_keys, given_values) = (rig.resident(keys)?, rig.resident(values)?);
    let new_copy =
        |_| Ok((rig.engine.persistent(keys.len())?, rig.engine.persistent(values.len())?));
    let copies = (0..rig.repeats()).map(new_copy).collect::<Result<Vec<_>>>()?;

    let mut restoring = Bench::default();
    let from = (restoring.flat(&given_keys), restoring.flat(&given_values));
    for (keys, values) in &copies {
        let to = (restoring.flat(keys), restoring.flat(values));
        restoring.rec.copy(from.0, to.0);
        restoring.rec.copy(from.1, to.1);
    }
    let mut sorting = Recording::new();
    let ports = (sorting.external("keys", keys.len()), sorting.external("values", values.len()));
    if has_values {
        sorting.sort_pairs(Order::Ascending, ports.0.buffer(), ports.1.buffer());
    } else {
        sorting.sort(Order::Ascending, ports.0.buffer());
    }
    let (restore, sort) = (rig.engine.compile(&restoring.rec)?, rig.engine.compile(&sorting)?);
    let sort_all = || {
        let runs = copies.iter().map(|(keys, values)| {
            Ok(sort.run(&Inputs::new().with(ports.0, keys).with(ports.1, values))?)
        });
        runs.collect::<Result<Vec<_>>>()?.iter().try_for_each(|run| Ok(run.wait()?))
    };
    let time = rig.per_repeat(|| {
        restore.run(&restoring.inputs)?.wait()?;
        Ok(seconds(sort_all)?.1)
    })?;
    let (keys, values) = &copies[0];
    Ok((time, Sorted { keys: rig.read(keys)?, values: rig.read(values)? }))
}
