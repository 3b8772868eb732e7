//! Fixed cases at the limits of a weak device.

use gpureel::{Engine, Grid, Recording};
use gpureel_tests::Checks;

use crate::rig::Rig;

#[test]
fn a_reused_slot_too_large_for_one_grid_is_still_zeroed() {
    // Each fits a binding, but is more than 4 by 4 workgroups can zero. The budget holds two.
    let len = 16 << 10;
    let rig = Rig::weak(Checks::Validated, Engine::builder().memory_budget(128 << 10));
    let (mut rec, next) = (Recording::new(), gpureel_tests::next());
    let mut from = rec.upload(vec![7u32; len]);
    for _ in 0..2 {
        let to = rec.buffer::<u32>(len);
        rec.dispatch(&next, Grid::groups(1), (from, to));
        from = to;
    }
    let result = rec.download(from);

    let mut expected = vec![0; len];
    expected[..64].fill(9);
    assert_eq!(rig.engine.run_recording(&rec).unwrap().read(result).unwrap(), expected);
}
