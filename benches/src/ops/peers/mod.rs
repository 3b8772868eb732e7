//! The lampshade crate beside gpureel, on one adapter and the same data. That is `u32`s, the only
//! type that lampshade has.

mod device;

use gpureel::{Persistent, Reduction};
use lampshade::{
    ArgminByKey, Compactor, Histogram, KeyValueSoaSorter, KeyValueSorter, Reducer, Scanner, Sorter,
    U32Reduction,
};
use lampshade_wgpu::Buffer;

use super::prefix::{integers, is_running_sum};
use super::rig::{Bench, Rig};
use super::sort::{is_sorted_copy, is_stable_order, random_keys, time_keys, time_pairs};
use crate::Result;
use crate::measure::{at_least, check};
use device::Peer;

/// The seconds that each takes.
struct Times {
    ours: f64,
    theirs: f64,
}

/// The same numbers on the host and on both devices.
struct Data {
    values: Vec<u32>,
    ours: Persistent<u32>,
    theirs: Buffer,
    len: u32,
}

impl Data {
    fn below(bound: u32, rig: &Rig, peer: &Peer<'_>) -> Result<Self> {
        let values = integers(rig, bound);
        let (ours, theirs) = (rig.resident(&values)?, peer.resident(&values));
        Ok(Self { len: values.len() as u32, values, ours, theirs })
    }
}

pub fn compare(rig: &Rig) -> Result {
    let peer = &Peer::open(rig)?;
    let is_accelerated = KeyValueSoaSorter::from_context(&peer.context).is_accelerated();
    let path = if is_accelerated { "accelerated" } else { "portable" };
    println!("\nbeside lampshade, whose sort takes its {path} path here, in G items/s");
    let keys = random_keys(rig);
    let name = format!("sort 2^{} u32", keys.len().ilog2());
    let ratio = report(&name, keys.len(), sort(rig, peer, &keys)?);
    at_least("sort / lampshade's, items", ratio, 1.0);
    let ours = time_pairs(rig, &keys)?;
    for (layout, theirs) in [
        ("apart", sort_separate_pairs(rig, peer, &keys)?),
        ("interleaved", sort_interleaved_pairs(peer, &keys)?),
    ] {
        report(&format!("{name} pairs, theirs {layout}"), keys.len(), Times { ours, theirs });
    }

    let (data, len) = (&Data::below(1 << 20, rig, peer)?, rig.floats.len());
    at_least("scan / lampshade's, items", report("scan u32", len, scan(rig, peer, data)?), 1.0);
    report("sum u32", len, sum(rig, peer, data)?);
    // Theirs reads an index beside each key, and all of those would not fit in a binding.
    let name = format!("argmin 2^{} u32, theirs of pairs", len.ilog2() - 1);
    report(&name, len / 2, argmin(rig, peer, &data.values[..len / 2])?);
    report("compact u32, keeping half", len, compact(rig, peer, data)?);
    report("histogram u32, 256 bins", len, histogram(rig, peer)?);
    Ok(())
}

/// Prints both rates, and gives ours as a multiple of theirs.
fn report(name: &str, items: usize, times: Times) -> f64 {
    let [ours, theirs] = [times.ours, times.theirs].map(|seconds| items as f64 / seconds / 1e9);
    println!("  {name:<44} gpureel {ours:>8.3}  lampshade {theirs:>8.3} {:>7.2}x", ours / theirs);
    ours / theirs
}

/// Theirs writes to another buffer, so its input stays unsorted.
fn sort(rig: &Rig, peer: &Peer<'_>, keys: &[u32]) -> Result<Times> {
    let (input, output) = (peer.resident(keys), peer.words(keys.len()));
    let mut sorter = Sorter::from_context(&peer.context);
    let theirs =
        peer.time(|encoder| sorter.record_sort(encoder, &input, &output, keys.len() as u32))?;
    check("lampshade's sort", is_sorted_copy(keys, &peer.read(&output)?))?;
    Ok(Times { ours: time_keys(rig, keys)?, theirs })
}

/// This sorts in place, so each repeat has its own buffers, and a sorter prepared for them.
fn sort_separate_pairs(rig: &Rig, peer: &Peer<'_>, keys: &[u32]) -> Result<f64> {
    let len = keys.len() as u32;
    let given = (peer.resident(keys), peer.resident(&Vec::from_iter(0..len)));
    let new_copy = |_| {
        let (keys, values) = (peer.words(keys.len()), peer.words(keys.len()));
        let mut sorter = KeyValueSoaSorter::from_context(&peer.context);
        sorter.prepare_sort(&keys, &values, len)?;
        Ok((sorter, keys, values))
    };
    let copies = (0..rig.repeats()).map(new_copy).collect::<Result<Vec<_>>>()?;
    let time = rig.per_repeat(|| {
        for (_, keys, values) in &copies {
            peer.copy(&given.0, keys)?;
            peer.copy(&given.1, values)?;
        }
        peer.sample(|encoder| {
            Ok(copies.iter().try_for_each(|(sorter, keys, values)| {
                sorter.record_reserved_sort(encoder, keys, values, len)
            })?)
        })
    })?;
    let (_, sorted, indices) = &copies[0];
    let is_right = is_stable_order(keys, &peer.read(sorted)?, &peer.read(indices)?);
    check("lampshade's sort of separate pairs", is_right).map(|()| time)
}

fn with_indices(keys: &[u32]) -> Vec<[u32; 2]> {
    keys.iter().zip(0..).map(|(&key, index)| [key, index]).collect()
}

fn sort_interleaved_pairs(peer: &Peer<'_>, keys: &[u32]) -> Result<f64> {
    let (input, output) = (peer.resident(&with_indices(keys)), peer.words(2 * keys.len()));
    let mut sorter = KeyValueSorter::from_context(&peer.context);
    let time =
        peer.time(|encoder| sorter.record_sort(encoder, &input, &output, keys.len() as u32))?;
    let (sorted, indices): (Vec<u32>, Vec<u32>) =
        peer.read(&output)?.chunks(2).map(|pair| (pair[0], pair[1])).unzip();
    check("lampshade's sort of pairs", is_stable_order(keys, &sorted, &indices)).map(|()| time)
}

fn scan(rig: &Rig, peer: &Peer<'_>, data: &Data) -> Result<Times> {
    let output = rig.engine.persistent::<u32>(data.values.len())?;
    let mut bench = Bench::default();
    let (x, y) = (bench.flat(&data.ours), bench.flat(&output));
    let ours = rig.time(bench, |rec| rec.scan(Reduction::Sum, x, y))?;
    check("scan", is_running_sum(&data.values, &rig.read(&output)?))?;

    let (mut scanner, output) = (Scanner::from_context(&peer.context), peer.words(output.len()));
    let theirs =
        peer.time(|encoder| scanner.record_scan(encoder, &data.theirs, &output, data.len))?;
    check("lampshade's scan", is_running_sum(&data.values, &peer.read(&output)?))?;
    Ok(Times { ours, theirs })
}

fn time_our_reduction(
    rig: &Rig,
    kind: Reduction,
    input: &Persistent<u32>,
    exact: u32,
) -> Result<f64> {
    let output = rig.engine.persistent::<u32>(1)?;
    let mut bench = Bench::default();
    let (x, y) = (bench.flat(input), bench.flat(&output));
    let time = rig.time(bench, |rec| rec.reduce(kind, x, y))?;
    check("reduce", rig.read(&output)? == [exact]).map(|()| time)
}

fn sum(rig: &Rig, peer: &Peer<'_>, data: &Data) -> Result<Times> {
    let exact = data.values.iter().fold(0u32, |sum, &value| sum.wrapping_add(value));
    let (mut reducer, output) = (Reducer::from_context(&peer.context), peer.words(1));
    let theirs = peer.time(|encoder| {
        reducer.record_reduce(encoder, &data.theirs, &output, data.len, U32Reduction::Sum)
    })?;
    check("lampshade's sum", peer.read(&output)? == [exact])?;
    Ok(Times { ours: time_our_reduction(rig, Reduction::Sum, &data.ours, exact)?, theirs })
}

fn argmin(rig: &Rig, peer: &Peer<'_>, keys: &[u32]) -> Result<Times> {
    let (least, index) = keys.iter().copied().zip(0..).min().ok_or("there are no keys")?;
    let (input, output) = (peer.resident(&with_indices(keys)), peer.words(2));
    let mut selector = ArgminByKey::from_context(&peer.context);
    let theirs =
        peer.time(|encoder| selector.record_argmin(encoder, &input, &output, keys.len() as u32))?;
    check("lampshade's argmin", peer.read(&output)? == [least, index])?;
    let ours = time_our_reduction(rig, Reduction::ArgMin, &rig.resident(keys)?, index)?;
    Ok(Times { ours, theirs })
}

fn compact(rig: &Rig, peer: &Peer<'_>, data: &Data) -> Result<Times> {
    let mask = Data::below(2, rig, peer)?;
    let is_right = |output: Vec<u32>, count: Vec<u32>| {
        let kept = data.values.iter().zip(&mask.values).filter(|&(_, &flag)| flag != 0);
        kept.map(|(value, _)| value).eq(output.iter().take(count[0] as usize))
    };
    let (output, count) = (rig.engine.persistent(data.values.len())?, rig.engine.persistent(1)?);
    let mut bench = Bench::default();
    let [x, m, y, n] = [&data.ours, &mask.ours, &output, &count].map(|buffer| bench.flat(buffer));
    let ours = rig.time(bench, |rec| rec.compact(x, m, y, n))?;
    check("compact", is_right(rig.read(&output)?, rig.read(&count)?))?;

    let (output, count) = (peer.words(data.values.len()), peer.words(1));
    let mut compactor = Compactor::from_context(&peer.context);
    let theirs = peer.time(|encoder| {
        compactor.record_compact(encoder, &data.theirs, &mask.theirs, &output, &count, data.len)
    })?;
    check("lampshade's compact", is_right(peer.read(&output)?, peer.read(&count)?))?;
    Ok(Times { ours, theirs })
}

fn histogram(rig: &Rig, peer: &Peer<'_>) -> Result<Times> {
    const BINS: u32 = 256;
    let data = Data::below(BINS, rig, peer)?;
    let mut exact = vec![0u32; BINS as usize];
    data.values.iter().for_each(|&bin| exact[bin as usize] += 1);

    let counts = rig.engine.persistent::<u32>(exact.len())?;
    let mut bench = Bench::default();
    let (x, y) = (bench.flat(&data.ours), bench.flat(&counts));
    let ours = rig.time(bench, |rec| rec.histogram(0.0..=BINS.into(), x, y))?;
    check("histogram", rig.read(&counts)? == exact)?;

    let (counter, counts) = (Histogram::from_context(&peer.context), peer.words(exact.len()));
    let theirs = peer
        .time(|encoder| counter.record_histogram(encoder, &data.theirs, &counts, data.len, BINS))?;
    check("lampshade's histogram", peer.read(&counts)? == exact)?;
    Ok(Times { ours, theirs })
}
