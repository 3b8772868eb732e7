//! Mistakes in sizes, ranges and transfers.

use gpureel::{Grid, Recording};
use gpureel_tests::{TestEngine, increment};
use insta::assert_snapshot;

use super::{failure, next_line, refusal};
use crate::support::add_one;

#[test]
fn a_negative_size() {
    let mut rec = Recording::new();

    let line = next_line();
    rec.label("x").buffer::<u32>([2, -3]);
    let message = message!(InvalidSize, refusal(&TestEngine::start(), &rec, line));
    assert_snapshot!(message, @"the size of `x` is not valid: -3 is negative");
}

#[test]
fn a_size_that_overflows() {
    let mut rec = Recording::new();

    let line = next_line();
    rec.label("x").scratch::<f32>([u64::MAX, 2]);
    let message = message!(InvalidSize, refusal(&TestEngine::start(), &rec, line));
    assert_snapshot!(message, @"the size of `x` is not valid: [18446744073709551615, 2] of f32 overflows");
}

#[test]
fn a_grid_of_four_dimensions() {
    let mut rec = Recording::new();
    let x = rec.label("x").upload(&[0u32; 4]);
    let line = next_line();
    rec.label("step").dispatch(&increment(), Grid::threads([1, 1, 1, 1]), x);
    let message = message!(InvalidGrid, refusal(&TestEngine::start(), &rec, line));
    assert_snapshot!(message, @"command 1 (`step`): the grid is not valid: it has 4 dimensions, not 1 to 3");
}

#[test]
fn a_grid_that_no_device_could_finish() {
    let mut rec = Recording::new();
    let x = rec.label("x").upload(&[0u32; 4]);
    let line = next_line();
    rec.label("step").dispatch(&increment(), Grid::groups([u32::MAX; 3]), x);
    let message = message!(InvalidGrid, refusal(&crate::support::plain(), &rec, line));
    assert_snapshot!(message, @"command 1 (`step`): the grid is not valid: [4294967295, 4294967295, 4294967295] workgroups are more than any device can finish");
}

#[test]
fn a_grid_whose_thread_ids_would_wrap() {
    let engine = crate::support::plain();
    let mut rec = Recording::new();
    let x = rec.label("x").upload(&[0u32; 4]);
    // With no download these are checked, and then culled.
    rec.dispatch(&increment(), Grid::threads(1u64 << 32), x);
    rec.dispatch(&increment(), Grid::threads([u64::MAX, 0]), x);
    engine.run_recording(&rec).unwrap();
    let line = next_line();
    rec.dispatch(&increment(), Grid::threads((1u64 << 32) + 1), x);
    let message = message!(InvalidGrid, refusal(&engine, &rec, line));
    assert_snapshot!(message, @"command 3: the grid is not valid: it has [4294967360, 1, 1] threads, but `global_invocation_id` in shader `increment` ends at 4294967295");
}

#[test]
fn too_few_indirect_counts() {
    let mut rec = Recording::new();
    let x = rec.label("x").upload(&[0u32; 4]);
    let y = rec.label("y").buffer::<u32>(4);
    let line = next_line();
    rec.label("step").dispatch(&increment(), Grid::indirect(x.slice(2..)), y);
    let message = message!(InvalidGrid, refusal(&TestEngine::start(), &rec, line));
    assert_snapshot!(message, @"command 1 (`step`): the grid is not valid: it needs 3 u32 counts, but `x` gives 2 of u32");
}

#[test]
fn a_range_past_the_end() {
    let mut rec = Recording::new();
    let x = rec.label("x").upload(&[0u32; 4]);
    let line = next_line();
    rec.label("wipe").clear(x.slice(2..5));
    let message = message!(RangeOutOfBounds, refusal(&TestEngine::start(), &rec, line));
    assert_snapshot!(message, @"command 1 (`wipe`): the range 2..5 is outside `x`, which has 4 elements");
}

#[test]
fn a_range_past_the_end_of_a_range() {
    let mut rec = Recording::new();
    let x = rec.label("x").upload(&[0u32; 4]);
    let line = next_line();
    rec.label("fetch").download(x.slice(..2).slice(1..3));
    let message = message!(SubrangeOutOfBounds, refusal(&TestEngine::start(), &rec, line));
    assert_snapshot!(message, @"command 1 (`fetch`): the range 1..3 is outside the range of `x` that it was taken from");
}

#[test]
fn a_cast_that_leaves_bytes_over() {
    let mut rec = Recording::new();
    let x = rec.label("x").upload(&[0u32; 4]);
    let line = next_line();
    rec.label("fetch").download(x.slice(..3).cast::<u64>());
    let message = message!(InvalidCast, refusal(&TestEngine::start(), &rec, line));
    assert_snapshot!(message, @"command 1 (`fetch`): 12 bytes at offset 0 of `x` cannot be cast to whole, aligned elements of 8 bytes");
}

#[test]
fn a_buffer_of_a_recording_that_was_not_joined() {
    let mut rec = Recording::new();
    let foreign = Recording::new().upload(&[0u32; 4]);
    rec.upload(&[1u32; 4]);
    let line = next_line();
    rec.label("fetch").download(foreign);
    let message = message!(ForeignProxy, refusal(&TestEngine::start(), &rec, line));
    assert_snapshot!(message, @"command 1 (`fetch`): this buffer is from another recording; each has its own, unless they are joined");
}

#[test]
fn data_of_the_wrong_length() {
    let mut rec = Recording::new();
    let x = rec.label("x").upload(&[0u32; 4]);
    let line = next_line();
    rec.label("fill").write(x, &[1, 2, 3]);
    let message = message!(LengthMismatch, refusal(&TestEngine::start(), &rec, line));
    assert_snapshot!(message, @"command 1 (`fill`): the data has 3 elements, but `x` needs 4");
}

#[test]
fn a_copy_between_different_lengths() {
    let mut rec = Recording::new();
    let x = rec.label("x").upload(&[0u32; 4]);
    let y = rec.label("y").buffer::<u32>(4);
    let line = next_line();
    rec.label("move").copy(x.slice(1..), y);
    let message = message!(LengthMismatch, refusal(&TestEngine::start(), &rec, line));
    assert_snapshot!(message, @"command 1 (`move`): the source of the copy has 3 elements, but `y` needs 4");
}

#[test]
fn a_download_of_another_recording() {
    let engine = TestEngine::start();
    let ((rec, _), (_, foreign)) = (add_one(&[1]), add_one(&[1]));
    let downloads = engine.run_recording(&rec).unwrap();
    let message = message!(ForeignProxy, failure(&engine, downloads.read(foreign)));
    assert_snapshot!(message, @"this download is from another recording; each has its own, unless they are joined");
}

#[test]
fn reading_into_a_slice_of_the_wrong_length() {
    let engine = TestEngine::start();
    let (rec, out) = add_one(&[1, 2]);
    let result = engine.run_recording(&rec).unwrap().read_into(out, &mut [0; 3]);
    assert_snapshot!(message!(LengthMismatch, failure(&engine, result)), @"the slice has 3 elements, but the download needs 2");
}

#[test]
fn without_labels_a_buffer_is_known_by_its_line_and_a_command_by_its_index() {
    let mut rec = Recording::new();
    let declared = next_line();
    let x = rec.buffer::<u32>(4);
    let line = next_line();
    rec.clear(x.slice(5..));
    let message = message!(RangeOutOfBounds, refusal(&TestEngine::start(), &rec, line));
    assert_snapshot!(message.replace(&format!("{}:{}", declared.0, declared.1), "[line]"), @"command 0: the range 5..5 is outside the buffer from [line], which has 4 elements");
}

#[test]
fn the_first_mistake_is_reported_and_counted_within_the_joined_recording() {
    let (mut rec, mut part) = (Recording::new(), Recording::new());
    let x = rec.upload(&[0u32; 4]);
    part.clear(x);
    let line = next_line();
    part.label("first").dispatch(&increment(), Grid::threads(-1), x);
    part.label("second").clear(x.slice(9..));
    rec.join(part);
    let checked = refusal(&TestEngine::start(), &rec, line);
    assert_eq!((checked.error.command(), checked.error.label()), (Some(2), Some("first")));
    assert!(!checked.error.is_device_error());
}
