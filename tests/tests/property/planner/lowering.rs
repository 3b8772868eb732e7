//! What stands in for the ranges and grids that a device would refuse.

use gpureel::{Grid, Recording};
use gpureel_tests::{increment, next};
use insta::assert_snapshot;

use super::plan;

#[test]
fn only_a_misaligned_binding_goes_through_a_temporary() {
    let mut rec = Recording::new();
    let x = rec.external::<u32>("x", 128).buffer();
    rec.label("aligned").dispatch(&increment(), Grid::groups(1), x.slice(64..));
    rec.label("misaligned").dispatch(&increment(), Grid::groups(1), x.slice(65..));
    assert_snapshot!(plan(&rec), @"
    dispatches: 2, waves: 2, passes: 1, culled: 0, fused: 0
    memory: 520 bytes, or 520 without reuse
      slot 0: 268 bytes
      slot 1: 252 bytes
    transfers
      - #1 (misaligned) upload: to `inline values`@0
    pass
      - #0 (aligned) dispatch `increment` 1x1x1: writes `x`@port bytes 256..512
      - #1 (misaligned) dispatch `gpureel copy` 1x1x1: reads `inline values`@0 bytes 0..12, writes b1@1, reads `x`@port bytes 256..512
      - #1 (misaligned) dispatch `increment` 1x1x1: writes b1@1
      - #1 (misaligned) dispatch `gpureel copy` 1x1x1: reads `inline values`@0 bytes 256..268, writes `x`@port bytes 256..512, reads b1@1
    ");
}

#[test]
fn the_read_half_of_a_written_buffer_is_copied_out() {
    let mut rec = Recording::new();
    let x = rec.external::<u32>("x", 128).buffer();
    rec.dispatch(&next(), Grid::groups(1), (x.slice(..64), x.slice(64..)));
    assert_snapshot!(plan(&rec), @"
    dispatches: 1, waves: 1, passes: 1, culled: 0, fused: 0
    memory: 268 bytes, or 268 without reuse
      slot 0: 256 bytes
      slot 1: 12 bytes
    transfers
      - #0 upload: to `inline values`@1
    pass
      - #0 dispatch `gpureel copy` 1x1x1: reads `inline values`@1, writes b1@0, reads `x`@port bytes 0..256
      - #0 dispatch `next` 1x1x1: reads b1@0, writes `x`@port bytes 256..512
    ");
}

#[test]
fn padding_is_zeroed_again_after_a_shader_could_write_it() {
    let mut rec = Recording::new();
    let x = rec.label("x").upload(&[1u8; 5]);
    rec.dispatch(&increment(), Grid::groups(1), x);
    rec.dispatch(&increment(), Grid::groups(1), x);
    rec.download(x);
    assert_snapshot!(plan(&rec), @"
    dispatches: 2, waves: 2, passes: 1, culled: 0, fused: 0
    memory: 20 bytes, or 20 without reuse
      slot 0: 12 bytes
      slot 1: 8 bytes
    transfers
      - #0 (x) upload: to `x`@1
        #2 upload: to `inline values`@0
    pass
      - #1 dispatch `increment` 1x1x1: writes `x`@1
      - #2 dispatch `gpureel clear` 1x1x1: reads `inline values`@0, writes `x`@1
      - #2 dispatch `increment` 1x1x1: writes `x`@1
    transfers
      - #3 download: from `x`@1
    ");
}

#[test]
fn a_copy_within_one_buffer_goes_through_a_temporary() {
    let mut rec = Recording::new();
    let x = rec.external::<u32>("x", 4).buffer();
    rec.copy(x.slice(..3), x.slice(1..));
    assert_snapshot!(plan(&rec), @"
    dispatches: 0, waves: 0, passes: 0, culled: 0, fused: 0
    memory: 12 bytes, or 12 without reuse
      slot 0: 12 bytes
    transfers
      - #0 copy: from `x`@port bytes 0..12, to b1@0
      - #0 copy: from b1@0, to `x`@port bytes 4..16
    ");
}

#[test]
fn a_grid_past_the_limit_is_tiled() {
    let mut rec = Recording::new();
    let x = rec.external::<u32>("x", 4).buffer();
    rec.dispatch(&increment(), Grid::groups([65_536, 2]), x);
    assert_snapshot!(plan(&rec), @"
    dispatches: 2, waves: 2, passes: 1, culled: 0, fused: 0
    memory: 288 bytes, or 288 without reuse
      slot 0: 288 bytes
    transfers
      - #0 upload: to `inline values`@0
    pass
      - #0 dispatch `increment` 65535x2x1: writes `x`@port, reads `inline values`@0 bytes 0..32
      - #0 dispatch `increment` 1x2x1: writes `x`@port, reads `inline values`@0 bytes 256..288
    ");
}
