//! What the printed plan of a case with images shows that the planner did.

use std::collections::BTreeSet;

use gpureel::internals::Plan;

use super::Coverage;

/// The number of the command that a line of a plan is about.
fn command(line: &str) -> Option<u32> {
    line.split_once('#')?.1.split(' ').next()?.parse().ok()
}

pub(super) fn note(coverage: &mut Coverage, optimized: &Plan, as_written: &Plan) {
    let (summary, text) = (optimized.summary(), optimized.to_string());
    coverage.note("dead draw", summary.draws < as_written.summary().draws);
    coverage.note("discarded target", summary.discarded_targets > 0);
    coverage.note("rows moved by a kernel", text.contains("gpureel copy rows"));

    let is_draw = |line: &str| line.contains(" draw `");
    let lines: Vec<&str> = text.lines().collect();
    let commands_that = |test: &dyn Fn(&str) -> bool| -> BTreeSet<u32> {
        lines.iter().filter(|line| test(line)).filter_map(|line| command(line)).collect()
    };
    let uploads = commands_that(&|line| line.contains(" upload: ") && !line.contains("inline"));
    let dispatches =
        commands_that(&|line| line.contains(" dispatch `") && !line.contains("gpureel"));
    for pass in lines.chunk_by(|_, next| is_draw(next)).filter(|pass| pass.len() > 1) {
        let (targets, draws) =
            (pass[0], Vec::from_iter(pass[1..].iter().filter_map(|l| command(l))));
        let spans =
            |others: &BTreeSet<u32>| others.range(draws[0]..draws[draws.len() - 1]).count() > 0;
        coverage.note("merged draws", draws.len() > 1);
        coverage.note("draws merged across an upload", spans(&uploads));
        coverage.note("draws merged across a dispatch", spans(&dispatches));
        coverage.note("folded clear", targets.contains("(clear, "));
        coverage.note("loaded target", targets.contains("(load, "));
        coverage.note("folded resolve", targets.contains(" resolved "));
        coverage.note("two resolves in a pass", targets.matches(" resolved ").count() > 1);
        coverage.note("read-only depth", targets.contains("tests against"));
    }

    // A declared image is printed as `p3`@2.
    let homes = text.split("`p").filter_map(|rest| {
        let (image, rest) = rest.split_once("`@")?;
        let slot = rest.split(|c: char| !c.is_ascii_digit()).next()?;
        Some([image.parse::<u32>().ok()?, slot.parse().ok()?])
    });
    let homes: BTreeSet<[u32; 2]> = homes.collect();
    let repeats =
        |side: usize| BTreeSet::from_iter(homes.iter().map(|h| h[side])).len() < homes.len();
    coverage.note("renamed image", repeats(0));
    coverage.note("shared image slot", repeats(1));
}
