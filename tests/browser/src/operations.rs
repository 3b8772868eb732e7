//! The standard operations' kernels through the browser's WGSL compiler, against plain Rust.
//!
//! Values are small whole numbers, so every type holds the results exactly.

use std::fmt::Debug;

use bytemuck::Pod;
use gpureel::{BufProxy, Engine, ErrorKind, Order, Recording, Reduction, wgpu};
use half::f16;

use crate::support::engine;

/// One workgroup's worth, and enough for several levels with a ragged end.
const LENS: [usize; 2] = [100, 20_001];

struct Trial<T> {
    engine: Engine,
    from: fn(u32) -> T,
}

/// `len` numbers below `bound`.
fn scattered(len: usize, bound: u32) -> Vec<u32> {
    (1..=len as u32).map(|i| (i.wrapping_mul(2_654_435_761) >> 9) % bound).collect()
}

impl<T: Pod + PartialEq + Debug + Send + Sync> Trial<T> {
    fn typed(&self, values: &[u32]) -> Vec<T> {
        values.iter().map(|&value| (self.from)(value)).collect()
    }

    /// Gives `record` a buffer of `values`, and compares the buffer that it returns.
    async fn expect<U: Pod + PartialEq + Debug>(
        &self,
        what: &str,
        values: &[u32],
        expected: &[U],
        record: impl FnOnce(&mut Recording, BufProxy<T>) -> BufProxy<U>,
    ) {
        let mut rec = Recording::new();
        let input = rec.upload(self.typed(values));
        let output = record(&mut rec, input);
        let out = rec.download(output);
        let read = self.engine.run_recording(&rec).unwrap().read_async(out).await;
        let actual = read.unwrap_or_else(|error| panic!("{what} of {}: {error}", values.len()));
        let wrong = actual.iter().zip(expected).enumerate().find(|(_, (a, b))| a != b);
        assert_eq!((actual.len(), wrong), (expected.len(), None), "{what} of {}", values.len());
    }

    async fn all(&self) {
        for len in LENS {
            self.reductions(len).await;
            self.scans(len).await;
            self.rearrangements(len).await;
        }
        self.matrices().await;
    }

    async fn reductions(&self, len: usize) {
        let values = scattered(len, 200);
        let sparse: Vec<u32> = values.iter().map(|&x| u32::from(x < 8)).collect();
        let doubled: Vec<u32> = values.iter().map(|x| x * 2).collect();
        self.expect("map", &values, &self.typed(&doubled), |rec, x| {
            rec.map("x + x", ("x", x), x);
            x
        })
        .await;

        let (low, high) = (*values.iter().min().unwrap(), *values.iter().max().unwrap());
        let factors: Vec<u32> = (0..len).map(|i| 1 + u32::from(i % (len / 4) == 1)).collect();
        for (kind, values, expected) in [
            (Reduction::Sum, &sparse, sparse.iter().sum()),
            (Reduction::Product, &factors, factors.iter().product()),
            (Reduction::Min, &values, low),
            (Reduction::Max, &values, high),
        ] {
            let (what, expected) = (format!("{kind:?}"), self.typed(&[expected]));
            self.expect(&what, values, &expected, |rec, x| reduced(rec, kind, x)).await;
        }
        for (kind, extreme) in [(Reduction::ArgMin, low), (Reduction::ArgMax, high)] {
            let index = values.iter().position(|&x| x == extreme).unwrap() as u32;
            self.expect(&format!("{kind:?}"), &values, &[index], |rec, x| reduced(rec, kind, x))
                .await;
        }
        // The most bins are counted in device memory, not a workgroup's.
        for bins in [256, 8192] {
            let mut counts = vec![0u32; bins];
            values.iter().for_each(|&x| counts[x as usize * bins / 256] += 1);
            self.expect("histogram", &values, &counts, |rec, x| {
                let counts = rec.scratch::<u32>(bins);
                rec.histogram(0.0..=256.0, x, counts);
                counts
            })
            .await;
        }
    }

    async fn scans(&self, len: usize) {
        let values: Vec<u32> = scattered(len, 25).iter().map(|&x| u32::from(x == 0)).collect();
        let running = |combine: fn(u32, u32) -> u32| -> Vec<u32> {
            let step = |total: &mut u32, &x| Some(std::mem::replace(total, combine(*total, x)));
            values.iter().chain(&[0]).scan(0, step).collect()
        };
        let (sums, maxima) = (running(|a, b| a + b), running(u32::max));
        for (kind, expected) in [(Reduction::Sum, &sums), (Reduction::Max, &maxima)] {
            self.expect("scan", &values, &self.typed(&expected[1..]), |rec, x| {
                rec.scan(kind, x, x);
                x
            })
            .await;
        }
        self.expect("exclusive scan", &values, &self.typed(&sums[..len]), |rec, x| {
            let y = rec.scratch::<T>(len);
            rec.scan_exclusive(Reduction::Sum, x, y);
            y
        })
        .await;
    }

    async fn rearrangements(&self, len: usize) {
        let values = scattered(len, 2000);
        let mut order: Vec<u32> = (0..len as u32).collect();
        order.sort_by_key(|&index| values[index as usize]);
        let descending: Vec<u32> = order.iter().rev().map(|&i| values[i as usize]).collect();
        self.expect("sort", &values, &self.typed(&descending), |rec, keys| {
            rec.sort(Order::Descending, keys);
            keys
        })
        .await;
        self.expect("sort of pairs", &values, &order, |rec, keys| {
            let indices = rec.upload((0..len as u32).collect::<Vec<_>>());
            rec.sort_pairs(Order::Ascending, keys, indices);
            indices
        })
        .await;

        let odd: Vec<u32> = values.iter().copied().filter(|x| x % 2 == 1).collect();
        self.expect("compact", &values, &self.typed(&odd), |rec, x| {
            let mask = rec.upload(values.iter().map(|x| x % 2).collect::<Vec<_>>());
            let (kept, count) = (rec.buffer::<T>(len), rec.scratch::<u32>(1));
            rec.compact(x, mask, kept, count);
            kept.slice(..odd.len())
        })
        .await;
    }

    /// The shapes lead to the direct kernel, and to tiles with ragged and aligned rows.
    async fn matrices(&self) {
        for [m, k, n] in [[1, 40, 1], [33, 17, 35], [256, 64, 256]] {
            let (a, b) = (scattered(m * k, 4), scattered(k * n, 3));
            let dot = |at: usize| (0..k).map(|i| a[at / n * k + i] * b[i * n + at % n]).sum();
            let product: Vec<u32> = (0..m * n).map(dot).collect();
            self.expect("matmul", &a, &self.typed(&product), |rec, a| {
                let b = rec.upload(self.typed(&b));
                let (a, b) = (shaped(rec, a, [m, k]), shaped(rec, b, [k, n]));
                let product = rec.scratch::<T>([m, n]);
                rec.matmul(a, b, product);
                product
            })
            .await;

            let turned: Vec<u32> = (0..m * k).map(|at| a[at % m * k + at / m]).collect();
            self.expect("transpose", &a, &self.typed(&turned), |rec, a| {
                let (a, turned) = (shaped(rec, a, [m, k]), rec.scratch::<T>([k, m]));
                rec.transpose(a, turned);
                turned
            })
            .await;

            let sums: Vec<u32> = turned.chunks(m).map(|column| column.iter().sum()).collect();
            self.expect("sum of columns", &a, &self.typed(&sums), |rec, a| {
                let (a, sums) = (shaped(rec, a, [m, k]), rec.scratch::<T>(k));
                rec.reduce_axis(Reduction::Sum, 0, a, sums);
                sums
            })
            .await;
        }
    }
}

fn reduced<T: Pod, U: Pod>(rec: &mut Recording, kind: Reduction, x: BufProxy<T>) -> BufProxy<U> {
    let result = rec.scratch::<U>(1);
    rec.reduce(kind, x, result);
    result
}

fn shaped<T: Pod>(rec: &mut Recording, flat: BufProxy<T>, shape: [usize; 2]) -> BufProxy<T> {
    let matrix = rec.scratch::<T>(shape);
    rec.copy(flat, matrix);
    matrix
}

pub async fn in_f32() {
    Trial { engine: engine().await, from: |x| x as f32 }.all().await;
}

pub async fn in_i32() {
    Trial { engine: engine().await, from: |x| x as i32 }.all().await;
}

pub async fn in_u32() {
    Trial { engine: engine().await, from: |x| x }.all().await;
}

pub async fn in_f16() {
    let engine = engine().await;
    if engine.device().unwrap().features().contains(wgpu::Features::SHADER_F16) {
        return Trial { engine, from: |x| f16::from_f32(x as f32) }.all().await;
    }
    crate::say("  NOT RUN: this adapter lacks f16, so only the error for that is checked");
    let mut rec = Recording::new();
    let x = rec.upload(&[f16::ONE; 2]);
    rec.sort(Order::Ascending, x);
    let error = engine.run_recording(&rec).unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::MissingFeature { feature: "SHADER_F16", .. }));
}

pub async fn in_bytes() {
    let (trial, values) =
        (Trial { engine: engine().await, from: |x| x as u8 }, scattered(101, 256));
    let tripled: Vec<u32> = values.iter().map(|x| x * 3).collect();
    let record = |rec: &mut Recording, x| {
        rec.map("x * 3u", ("x", x), x);
        x
    };
    trial.expect("map", &values, &trial.typed(&tripled), record).await;
}
