//! Operands that do not suit their operation, or the device.

use gpureel::Reduction::{ArgMax, ArgMin, Max, Sum};
use gpureel::{Binding, BufProxy, Engine, Order, Recording, wgpu};
use gpureel_tests::{Checks, TestEngine, open_device};
use insta::assert_snapshot;

use super::{Checked, Line, refusal};
use crate::support::{plain, with_limits};

/// The buffers that each command can choose from.
struct Buffers {
    /// Of shape `[2, 3]`.
    matrix: BufProxy<f32>,
    floats: BufProxy<f32>,
    counts: BufProxy<u32>,
    /// 80,000 bytes.
    long: BufProxy<u32>,
}

type Command = fn(&mut Recording, Buffers);

fn refused(engine: &Engine, command: Command) -> Checked {
    let mut rec = Recording::new();
    let buffers = Buffers {
        matrix: rec.label("matrix").buffer([2, 3]),
        floats: rec.label("floats").buffer(6),
        counts: rec.label("counts").buffer(6),
        long: rec.label("long").buffer([1, 20_000]),
    };
    command(&mut rec, buffers);
    let line = rec.commands().next().unwrap().location().line().unwrap();
    refusal(engine, &rec, Line(file!().to_owned(), line))
}

/// A line for each of `$commands`, whose errors must be of the kind `$kind`.
macro_rules! messages {
    ($kind:ident, $engine:expr, $commands:expr) => {{
        let (engine, commands): (TestEngine, &[Command]) = ($engine, &$commands);
        let messages = commands.iter().map(|&command| message!($kind, refused(&engine, command)));
        Vec::from_iter(messages).join("\n").replace("command 0: ", "")
    }};
}

#[test]
fn a_map_s_arguments() {
    let commands: [Command; _] = [
        |rec, b| rec.map("1", b.counts, b.floats),
        |rec, b| rec.map("1", ("a b", b.counts), b.floats),
        |rec, b| rec.map("1", ("index", b.counts), b.floats),
        |rec, b| rec.map("1", [("a", b.counts), ("a", b.counts)], b.floats),
        |rec, b| rec.map("1", ("a", b.counts.cast::<[u32; 2]>()), b.floats),
        |rec, b| rec.map("1", (), b.floats.cast::<[f32; 2]>()),
        |rec, b| rec.map("1", ("a", Binding::inline(1u8)), b.floats),
        |rec, b| rec.map("1", ("a", b.counts.slice(..2)), b.floats),
    ];
    assert_snapshot!(messages!(InvalidOperation, TestEngine::start(), commands), @r#"
    the map is not valid: argument 0 has no name; pass it as ("name", value)
    the map is not valid: `a b` cannot be a name in WGSL
    the map is not valid: the name `index` is taken: it is the index of the element
    the map is not valid: the name `a` is given twice
    the map is not valid: `a` has [u32; 2] elements, which are not numbers
    the map is not valid: the output has [f32; 2] elements, which are not numbers
    the map is not valid: the value `a` is u8; pass it as u32
    the map is not valid: `a` (`counts`) has 2 elements, but it must have one, or the output's 6
    "#);
}

#[test]
fn a_map_s_expression() {
    let commands: [Command; _] = [
        |rec, b| rec.map("a) * (2", ("a", b.floats), b.floats),
        |rec, b| rec.map("a * b", ("a", b.floats), b.floats),
        |rec, b| rec.map("a", ("a", b.floats), b.counts),
        |rec, b| rec.map("2 * (a + index)", ("a", b.floats), b.floats),
        |rec, b| rec.map("a + 0.5", ("a", b.counts), b.counts),
        |rec, b| rec.map("1", ("fn", b.counts), b.floats),
    ];
    assert_snapshot!(messages!(InvalidExpression, TestEngine::start(), commands), @"
    the expression `a) * (2` is not valid at character 2: this `)` closes no `(`
    the expression `a * b` is not valid at character 5: no definition in scope for identifier: `b`
    the expression `a` is not valid at character 1: the type of the result is expected to be `u32`, but got `f32`
    the expression `2 * (a + index)` is not valid at character 6: an operator here cannot take `f32` and `u32`; WGSL converts only when told to, as in `f32(x)`
    the expression `a + 0.5` is not valid at character 5: a number cannot have the type of what it is combined with; a float cannot become an integer
    the expression `1` is not valid at character 1: name `fn` is a reserved keyword
    ");
}

#[test]
fn lengths_and_shapes() {
    let commands: [Command; _] = [
        |rec, b| rec.reduce(Sum, b.matrix, b.floats),
        |rec, b| rec.reduce_axis(Sum, -1, b.matrix, b.floats.slice(..3)),
        |rec, b| rec.reduce_axis(Sum, 2, b.matrix, b.floats),
        |rec, b| rec.reduce(ArgMin, b.floats.slice(..0), b.counts.slice(..1)),
        |rec, b| rec.scan(Sum, b.matrix, b.floats.slice(1..)),
        |rec, b| rec.sort_pairs(Order::Ascending, b.floats, b.counts.slice(1..)),
        |rec, b| rec.compact(b.matrix, b.counts.slice(1..), b.floats, b.long.slice(..1)),
        |rec, b| rec.compact(b.matrix, b.counts, b.floats.slice(1..), b.long.slice(..1)),
        |rec, b| rec.compact(b.matrix, b.counts, b.floats, b.long.slice(..2)),
        |rec, b| rec.histogram(0.0..=1.0, b.floats, b.counts.slice(..0)),
        |rec, b| rec.matmul(b.matrix, b.matrix, b.floats),
        |rec, b| rec.transpose(b.floats, b.matrix),
        |rec, b| rec.transpose(b.matrix, b.floats),
    ];
    assert_snapshot!(messages!(InvalidOperation, TestEngine::start(), commands), @"
    the reduce is not valid: `output` (`floats`) has 6 elements, but the result has 1
    the reduce is not valid: `output` (`floats`) has 3 elements, but the result has 2
    the reduce is not valid: `input` (`matrix`) has the shape [2, 3], and so no axis 2
    the reduce is not valid: `input` (`floats`) is empty, so no index is that of its extreme
    the scan is not valid: `output` (`floats`) has 5 elements, but the input has 6
    the sort is not valid: `values` (`counts`) has 5 elements, but the keys are 6
    the compact is not valid: `mask` (`counts`) has 5 elements, but the input has 6
    the compact is not valid: `output` (`floats`) has 5 elements, but it must have at least 6
    the compact is not valid: `count` (`long`) has 2 elements, but it must have 1
    the histogram is not valid: `output` (`counts`) has 0 elements, but it must have at least 1
    the matmul is not valid: `a` (`matrix`) has the shape [2, 3] and `b` (`matrix`) has the shape [2, 3], but they must be [m, k] and [k, n], after one batch size at most
    the transpose is not valid: `input` (`floats`) has the shape [6], but must have two dimensions
    the transpose is not valid: `output` (`floats`) has the shape [6], but the result has [3, 2]
    ");
}

#[test]
fn kinds_ranges_elements_and_overlaps() {
    let commands: [Command; _] = [
        |rec, b| rec.scan(ArgMax, b.counts, b.counts),
        |rec, b| rec.histogram(1.0..=0.5, b.floats, b.counts),
        |rec, b| rec.histogram(0.0..=f64::INFINITY, b.floats, b.counts),
        |rec, b| rec.histogram(f64::NAN..=1.0, b.floats, b.counts),
        |rec, b| rec.reduce(Sum, b.floats.cast::<u8>(), b.counts.slice(..1)),
        |rec, b| rec.sort(Order::Ascending, b.floats.cast::<[f32; 2]>()),
        |rec, b| rec.reduce(Sum, b.floats, b.floats.slice(5..)),
        |rec, b| rec.histogram(0.0..=1.0, b.counts, b.counts),
        |rec, b| rec.compact(b.floats, b.counts, b.floats, b.long.slice(..1)),
        |rec, b| rec.compact(b.matrix, b.counts, b.floats, b.counts.slice(..1)),
        |rec, b| rec.sort_pairs(Order::Ascending, b.counts, b.counts),
    ];
    assert_snapshot!(messages!(InvalidOperation, TestEngine::start(), commands), @"
    the scan is not valid: it can take a sum, product, minimum or maximum, but not an index
    the histogram is not valid: the range from 1 to 0.5 must be finite and must not go down
    the histogram is not valid: the range from 0 to inf must be finite and must not go down
    the histogram is not valid: the range from NaN to 1 must be finite and must not go down
    the reduce is not valid: `input` (`floats`) holds u8; widen it to 32 bits with a map first
    the sort is not valid: `keys` (`floats`) has [f32; 2] elements, which are not numbers
    the reduce is not valid: `output` (`floats`) overlaps `input`; only a map or a scan may write over an input
    the histogram is not valid: `output` (`counts`) overlaps `input`; only a map or a scan may write over an input
    the compact is not valid: `output` (`floats`) overlaps `input`; only a map or a scan may write over an input
    the compact is not valid: `count` (`counts`) overlaps `mask`; only a map or a scan may write over an input
    the sort is not valid: `values` (`counts`) overlaps `keys`; only a map or a scan may write over an input
    ");
}

#[test]
fn the_type_of_a_result() {
    let commands: [Command; _] = [
        |rec, b| rec.reduce(Sum, b.floats, b.counts.slice(..1)),
        |rec, b| rec.reduce(ArgMax, b.matrix, b.floats.slice(..1)),
    ];
    assert_snapshot!(messages!(TypeMismatch, TestEngine::start(), commands), @"
    `output` (`counts`) holds u32, but must hold f32
    `output` (`floats`) holds f32, but must hold u32
    ");
}

#[test]
fn a_type_that_the_device_lacks() {
    let commands: [Command; _] = [
        |rec, b| rec.scan(Sum, b.floats.cast::<f64>(), b.floats.cast()),
        |rec, b| rec.histogram(0.0..=1.0, b.floats.cast::<half::f16>(), b.counts),
        |rec, b| rec.sort(Order::Ascending, b.counts.cast::<i64>()),
        |rec, b| rec.map("f32(f64(a) * 0.1)", ("a", b.floats), b.floats),
        |rec, b| rec.map("u32(k)", ("k", Binding::inline(1u64)), b.counts),
    ];
    assert_snapshot!(messages!(MissingFeature, plain(), commands), @"
    `scan` needs the feature SHADER_F64, which the device lacks
    `histogram` needs the feature SHADER_F16, which the device lacks
    `sort` needs the feature SHADER_INT64, which the device lacks
    `map` needs the feature SHADER_F64, which the device lacks
    `map` needs the feature SHADER_INT64, which the device lacks
    ");

    let device = open_device(Checks::Validated, |wanted| {
        wanted.required_features = wgpu::Features::SHADER_F64
    });
    let commands: [Command; _] = [|rec, b| rec.scan(Max, b.floats.cast::<f64>(), b.floats.cast())];
    let engine = TestEngine::on(device, Engine::builder());
    assert_snapshot!(messages!(MissingFeature, engine, commands), @"`scan` needs the feature SHADER_INT64, which the device lacks");
}

#[test]
fn a_limit_that_the_operation_cannot_work_around() {
    let engine = with_limits(|limits| {
        *limits = Default::default();
        limits.max_storage_buffer_binding_size = 64 << 10;
    });
    let commands: [Command; _] = [
        |rec, b| rec.transpose(b.long, b.counts),
        |rec, b| rec.histogram(0.0..=1.0, b.floats, b.long),
        |rec, b| {
            let inputs = ["a", "b", "c", "d", "e", "f", "g", "h"].into_iter().zip(0..);
            let inputs = Vec::from_iter(inputs.map(|(name, i)| (name, b.long.slice(i..=i))));
            rec.map("f32(a + b + c + d + e + f + g + h)", inputs, b.floats)
        },
    ];
    assert_snapshot!(messages!(LimitExceeded, engine, commands), @"
    `input` (`long`) of the transpose is over the device's limit `max_storage_buffer_binding_size`: it needs 80000, and the limit is 65536
    `output` (`long`) of the histogram is over the device's limit `max_storage_buffer_binding_size`: it needs 80000, and the limit is 65536
    the map is over the device's limit `max_storage_buffers_per_shader_stage`: it needs 9, and the limit is 8
    ");
}

#[test]
fn more_elements_than_an_index_can_count() {
    let mut rec = Recording::new();
    let bytes = rec.label("bytes").scratch::<u8>(1u64 << 32);
    rec.map("index", (), bytes);
    let error = gpureel::internals::plan(&rec, Default::default()).unwrap_err();
    assert_snapshot!(error.kind(), @"the map is not valid: `output` (`bytes`) has 4294967296 elements, and indices end at 4294967295");
}
