//! One input past WebGPU's default limit on a binding, which is also lavapipe's own.

use gpureel::Reduction::{ArgMax, Sum};
use gpureel::wgpu::Limits;

use super::devices::PLAIN;
use super::trial::Trial;

#[test]
fn an_input_of_more_than_128_mib() {
    let binding_len = Limits::default().max_storage_buffer_binding_size as usize / 4;
    let len = binding_len + 5000;
    let mut trial = Trial::new();
    let [indices, mask, kept] = [(); 3].map(|()| trial.rec.scratch::<u32>(len));
    let [sum, last, count] = [(); 3].map(|()| trial.rec.scratch::<u32>(1));
    let bins = trial.rec.scratch::<u32>(4);
    let rec = &mut trial.rec;
    rec.map("index", (), indices);
    rec.reduce(Sum, indices, sum);
    rec.reduce(ArgMax, indices, last);
    rec.histogram(0.0..=len as f64, indices, bins);
    rec.map("u32(i >= 1000)", ("i", indices), mask);
    rec.compact(indices, mask, kept, count);
    rec.scan(Sum, indices, indices);

    let sum_through = |index: usize| (index as u64 * (index as u64 + 1) / 2) as u32;
    trial.expect("the sum", sum, &[sum_through(len - 1)]);
    trial.expect("the largest", last, &[len as u32 - 1]);
    trial.expect("the bins", bins, &[len as u32 / 4; 4]);
    trial.expect("the count", count, &[len as u32 - 1000]);
    for window in [0..5000, len / 2 - 5000..len / 2 + 5000, binding_len - 5000..len - 1000] {
        let (start, sums) = (window.start, Vec::from_iter(window.clone().map(sum_through)));
        trial.expect(format!("the scan from {start}"), indices.slice(window.clone()), &sums);
        let moved = Vec::from_iter(window.clone().map(|index| index as u32 + 1000));
        trial.expect(format!("what is kept from {start}"), kept.slice(window), &moved);
    }
    trial.run(&PLAIN);
}
