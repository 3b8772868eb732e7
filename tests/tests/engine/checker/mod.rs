//! The checker. Each planted bug must be caught at its line, and its near twin must be clean.

mod bounds;
mod commands;
mod floats;
mod own_kernels;
mod races;
mod reports;
mod unwritten;

use gpureel::{CheckReport, Checker, Finding, FindingKind, Grid, Recording, Shader};
use gpureel_tests::{TestEngine, shader};

/// The elements of `data` in a [`Trial`].
const LEN: usize = 100;

fn checker() -> Checker {
    Checker::with_engine(&TestEngine::cpu()).unwrap()
}

#[track_caller]
fn only(report: &CheckReport, kind: FindingKind) -> &Finding {
    let [finding] = report.findings() else { panic!("expected one finding, not: {report}") };
    assert_eq!(finding.kind(), kind, "{finding}");
    finding
}

#[track_caller]
fn assert_clean(report: CheckReport) {
    assert!(report.is_clean(), "{report}");
    report.downloads().wait().unwrap();
}

/// A shader with a hole, `HOLE`, for a bug or for its twin.
struct Trial {
    wgsl: String,
    record: fn(&mut Recording, &Shader),
    checker: Checker,
}

impl Trial {
    /// `body` runs in two workgroups of 64, with `i`, `lane`, `group`, and `data` of [`LEN`] zeros.
    fn new(declarations: &str, body: &str) -> Self {
        let wgsl = format!(
            "{declarations}
            @group(0) @binding(0) var<storage, read_write> data: array<u32>;
            @compute @workgroup_size(64)
            fn main(
                @builtin(global_invocation_id) id: vec3u,
                @builtin(local_invocation_index) lane: u32,
            ) {{
                let i = id.x;
                let group = i / 64u;
                {body}
            }}"
        );
        Self::of(&wgsl, |rec, shader| {
            let data = rec.buffer::<u32>(LEN);
            rec.dispatch(shader, Grid::groups(2), data);
        })
    }

    fn of(wgsl: &str, record: fn(&mut Recording, &Shader)) -> Self {
        Self { wgsl: wgsl.to_owned(), record, checker: checker() }
    }

    fn check(&self, filling: &str) -> CheckReport {
        let mut rec = Recording::new();
        (self.record)(&mut rec, &shader("trial", &self.wgsl.replace("HOLE", filling)));
        self.checker.check(&rec).unwrap()
    }

    /// The line that holds `text`, counted from 1.
    fn line_of(&self, text: &str) -> Option<u32> {
        self.wgsl.lines().position(|line| line.contains(text)).map(|index| index as u32 + 1)
    }

    /// The one finding of `bug`, which is on the line that ends with `// here`, or else on that of the hole.
    #[track_caller]
    fn catches(&self, kind: FindingKind, bug: &str, twin: &str) -> Finding {
        assert_clean(self.check(twin));
        let finding = only(&self.check(bug), kind).clone();
        let line = self.line_of("// here").or(self.line_of("HOLE"));
        assert_eq!(finding.witnesses()[0].line(), line, "{finding}");
        finding
    }
}

/// The element of a finding, and the global x of each of its witnesses.
fn summary(finding: &Finding) -> (&str, Vec<u32>) {
    let witnesses = finding.witnesses().iter().map(|witness| witness.global_id()[0]);
    (finding.element().unwrap_or_default(), witnesses.collect())
}
