//! Counts what cases reach, so that a generator that stops reaching something fails the test.

use std::collections::BTreeMap;

use gpureel::internals::{Settings, plan};

use crate::case::{ALLOWANCE_BYTES, Case};
use crate::facts::Facts;
use crate::recorder::Recorder;

const GOALS: &[&[&str]] = &[
    &["zeroed buffer", "scratch buffer", "uploaded buffer", "input port"],
    &["persistent buffer", "imported buffer", "external buffer over several runs"],
    &["empty buffer", "buffer of an odd size"],
    &["buffer that is only just small", "buffer that is not small", "range that is not small"],
    &["empty range", "range of an odd size", "offset within a word", "offset unfit for storage"],
    &["whole write", "partial write", "whole clear", "partial clear", "whole copy", "partial copy"],
    &["copy overlapping upwards", "copy overlapping downwards"],
    &["inline uniform", "parameter as a uniform", "buffer as a uniform"],
    &["inline immediate", "parameter as an immediate", "buffer as an immediate"],
    &["empty binding", "padded binding", "binding short of one element", "unused variable"],
    &["binding at an aligned offset", "overlapping reads"],
    &["one buffer read and written", "one buffer written twice"],
    &["empty grid", "indirect grid", "indirect grid past the limit", "counts bound for writing"],
    &["map of bytes", "map in place", "map over part of an input", "broadcast", "sum", "scan"],
    &["one fused map", "several fused maps"],
    &["joined recordings", "compiled and run again", "download before a change"],
    &["dead work", "wide wave", "memory reused", "several passes"],
    &["other buffer sizes", "other range sizes", "other offsets", "other grids"],
    &["structure changed"],
];

#[derive(Debug, Default)]
pub struct Coverage(BTreeMap<&'static str, u64>);

impl Coverage {
    pub fn note(&mut self, feature: &'static str, is_reached: bool) {
        *self.0.entry(feature).or_default() += u64::from(is_reached);
    }

    pub fn note_case(&mut self, case: &Case, facts: &Facts<'_>) {
        self.note("case", true);
        facts.structure.iter().for_each(|&(_, fact, _)| self.note(fact, true));

        let recording = Recorder::record(case).recording;
        let [optimized, as_written] = [true, false].map(|optimize| {
            plan(&recording, Settings { optimize, ..Settings::default() }).unwrap()
        });
        let summary = optimized.summary();
        let has_fewer_dispatches = summary.dispatches < as_written.summary().dispatches;
        self.note("dead work", has_fewer_dispatches && summary.fused == 0);
        self.note("one fused map", summary.fused == 1);
        self.note("several fused maps", summary.fused > 1);
        self.note("memory reused", summary.peak_bytes < summary.unaliased_bytes);
        self.note("memory past the allowance", summary.unaliased_bytes > ALLOWANCE_BYTES as u64);
        self.note("several passes", summary.passes > 1);
        let text = optimized.to_string();
        let mut waves = text.split("\n  - ");
        self.note("wide wave", waves.any(|wave| wave.matches(" dispatch `").count() >= 16));
    }

    /// Notes how a mutation that kept the structure differs from its case.
    pub fn note_mutation(&mut self, cases: [&Case; 2], [old, new]: [&Facts<'_>; 2]) {
        let ranges = || old.ranges.iter().zip(&new.ranges);
        let differences = [
            ("other buffer sizes", cases[0].buffers != cases[1].buffers),
            ("other range sizes", ranges().any(|(old, new)| old.size_bytes != new.size_bytes)),
            ("other offsets", ranges().any(|(old, new)| old.offset_bytes != new.offset_bytes)),
            ("other grids", old.grids != new.grids),
        ];
        self.note("other numbers", differences.iter().any(|&(_, differs)| differs));
        differences.into_iter().for_each(|(feature, differs)| self.note(feature, differs));
    }

    pub fn assert_reached(&self, more_goals: &[&str]) {
        let count = |feature: &str| self.0.get(feature).copied().unwrap_or(0);
        let mut missed = [GOALS.concat().as_slice(), more_goals].concat();
        missed.retain(|goal| count(goal) == 0);
        assert!(missed.is_empty(), "no case reached {missed:?}: {self:#?}");

        let mostly = [
            ("specified download", "download"),
            ("other numbers", "case"),
            ("structure changed", "case"),
            ("plan made", "case"),
        ];
        for (part, all) in mostly {
            assert!(4 * count(part) > 3 * count(all), "too few of `{part}`: {self:#?}");
        }
    }
}
