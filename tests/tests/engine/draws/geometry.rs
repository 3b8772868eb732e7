//! Vertex and index buffers, instances, and indirect draws.

use gpureel::{
    BufProxy, Draw, DrawState, Format, Grid, Recording, Topology, VertexFormat, VertexLayout,
};
use gpureel_tests::{TestEngine, increment};

use super::*;
use crate::support::plain;

/// Puts a point with `value + 100 * instance` in the texel `column + shift` of a row of four.
fn points(state: DrawState, shift: &str) -> DrawShader {
    let (input, shift) = if shift.is_empty() { ("", "0u") } else { (shift, "shift") };
    let wgsl = format!(
        "struct Point {{ @builtin(position) at: vec4f, @location(0) @interpolate(flat) value: u32 }}
        @vertex fn place(@location(0) column: u32, @location(1) value: u32, {input}
                         @builtin(instance_index) instance: u32) -> Point {{
            return Point(vec4f((f32(column + {shift}) + 0.5) / 2.0 - 1.0, 0.0, 0.0, 1.0), value + 100u * instance);
        }}
        @fragment fn keep(point: Point) -> @location(0) u32 {{ return point.value; }}"
    );
    draw_shader(&wgsl, state.topology(Topology::PointList))
}

/// Four points, one in each column, with the values 10 to 13.
fn set_up(rec: &mut Recording) -> (ImageProxy, BufProxy<[u32; 2]>) {
    (rec.image(row_of(Format::R32Uint)), rec.upload(&[[0, 10], [1, 11], [2, 12], [3, 13]]))
}

#[test]
fn the_default_layout_packs_the_inputs_and_a_range_picks_vertices() {
    let (engine, mut rec) = (TestEngine::start(), Recording::new());
    let (target, vertices) = set_up(&mut rec);
    let shader = points(DrawState::new(), "");
    rec.draw(&shader, [target], Draw::vertices(1..2).vertex_buffer(vertices), ());
    rec.draw(&shader, [target], Draw::vertices(0..1).vertex_buffer(vertices.slice(3..)), ());
    assert_eq!(texels::<u32>(&engine, rec, target), [0, 11, 0, 13]);
}

#[test]
fn layouts_give_formats_offsets_and_instances_at_any_alignment() {
    let vertex = VertexLayout::per_vertex().attribute(1, VertexFormat::Uint16).attribute_at(
        0,
        VertexFormat::Uint8,
        3,
    );
    let instance = VertexLayout::per_instance().attribute(2, VertexFormat::Uint32).stride(8);
    let shader = points(
        DrawState::new().vertex_buffer(vertex).vertex_buffer(instance),
        "@location(2) shift: u32,",
    );
    let (engine, mut rec) = (plain(), Recording::new());
    let target = rec.image(row_of(Format::R32Uint));
    let vertices = rec.upload(&[9u8, 7, 0, 9, 1]).slice(1..);
    let shifts = rec.upload(&[9u32, 9, 0, 9, 2]);
    rec.draw(
        &shader,
        [target],
        Draw::vertices(0..1).instances(1..3).vertex_buffer(vertices).vertex_buffer(shifts),
        (),
    );
    assert_eq!(texels::<u32>(&engine, rec, target), [0, 107, 0, 207]);
}

#[test]
fn indices_of_either_size_pick_vertices_from_a_base() {
    let (engine, shader, mut rec) =
        (TestEngine::start(), points(DrawState::new(), ""), Recording::new());
    let (target, vertices) = set_up(&mut rec);
    let (short, long) = (rec.upload(&[3u16, 1, 2]), rec.upload(&[1u32]));
    rec.draw(&shader, [target], Draw::indexed(short.slice(1..2)).vertex_buffer(vertices), ());
    rec.draw(&shader, [target], Draw::indexed(long).base_vertex(2).vertex_buffer(vertices), ());
    assert_eq!(texels::<u32>(&engine, rec, target), [0, 11, 0, 13]);
}

#[test]
fn the_largest_index_restarts_a_strip() {
    let shader = draw_shader(
        "@vertex fn corner(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
            return vec4f(f32(index / 2u) / 2.0 - 1.0, f32(index % 2u) * 2.0 - 1.0, 0.0, 1.0);
        }
        @fragment fn paint() -> @location(0) vec4f { return vec4f(1.0, 0.0, 0.0, 1.0); }",
        DrawState::new().topology(Topology::TriangleStrip),
    );
    let (engine, mut rec) = (TestEngine::start(), Recording::new());
    let target = rec.image(row().with_layers(2));
    let short = rec.upload(&[0, 1, 2, 3, u16::MAX, 6, 7, 8, 9]);
    let long = rec.upload(&[2, 3, 4, 5, u32::MAX, 6, 7, 8, 9]);
    rec.draw(&shader, [target.layer(0)], Draw::indexed(short), ());
    rec.draw(&shader, [target.layer(1)], Draw::indexed(long), ());
    assert_eq!(colors(&engine, rec, target), [RED, NONE, NONE, RED, NONE, RED, NONE, RED]);
}

#[test]
fn indirect_draws_take_the_arguments_that_a_dispatch_left() {
    for engine in [TestEngine::start(), plain()] {
        let (shader, mut rec) = (points(DrawState::new(), ""), Recording::new());
        let (target, vertices) = set_up(&mut rec);
        // Once raised by one: a point at vertex 0, none, and one at vertex 2.
        let arguments = rec.upload(
            [[1u32, 1, 0, 0], [1, 0, 1, 0], [1, 1, 2, 0]]
                .concat()
                .iter()
                .map(|n| n.wrapping_sub(1))
                .collect::<Vec<_>>(),
        );
        rec.dispatch(&increment(), Grid::threads(12), arguments);
        rec.draw(&shader, [target], Draw::indirect(arguments).vertex_buffer(vertices), ());
        let (indices, indexed) = (rec.upload(&[0u16, 2]), rec.upload(&[1u32, 2, 1, 1, 0]));
        rec.draw(
            &shader,
            [target],
            Draw::indexed_indirect(indices, indexed).vertex_buffer(vertices),
            (),
        );
        assert_eq!(texels::<u32>(&engine, rec, target), [10, 0, 12, 113]);
    }
}

#[test]
fn an_indirect_draw_takes_its_indices_from_the_start_of_their_slice() {
    let (engine, mut rec) = (TestEngine::start(), Recording::new());
    let (shader, (target, vertices)) = (points(DrawState::new(), ""), set_up(&mut rec));
    let (indices, arguments) = (rec.upload(&[0u16, 1, 2, 3]), rec.upload(&[1u32, 1, 1, 0, 0]));
    let draw = Draw::indexed_indirect(indices.slice(1..), arguments).vertex_buffer(vertices);
    rec.draw(&shader, [target], draw, ());
    assert_eq!(texels::<u32>(&engine, rec, target), [0, 0, 12, 0]);
}

#[test]
fn an_indirect_draw_past_its_buffers_does_nothing() {
    let (engine, shader, mut rec) =
        (TestEngine::start(), points(DrawState::new(), ""), Recording::new());
    let (target, vertices) = set_up(&mut rec);
    let arguments = rec.upload(&[3u32, 1, 0, 0, 1, 1, 1, 0]);
    rec.draw(&shader, [target], Draw::indirect(arguments).vertex_buffer(vertices.slice(..2)), ());
    assert_eq!(texels::<u32>(&engine, rec, target), [0, 11, 0, 0]);
}

#[test]
fn empty_draws_do_nothing_and_may_have_empty_buffers() {
    let (engine, shader, mut rec) =
        (TestEngine::start(), points(DrawState::new(), ""), Recording::new());
    let (target, vertices) = set_up(&mut rec);
    let (none, arguments) = (rec.buffer::<u32>(0), rec.upload(&[1u32, 1, 0, 0]));
    let nowhere = rec.image(gpureel::ImageDesc::new(Format::R32Uint, [0, 0]));
    let all = || Draw::vertices(0..4).vertex_buffer(vertices);
    let draws = [
        Draw::vertices(0..0).vertex_buffer(none),
        all().instances(2..2),
        all().viewport([0.0; 2], [0.0; 2]),
        Draw::indexed(none).vertex_buffer(none),
        Draw::indirect(none).vertex_buffer(vertices),
        Draw::indirect(arguments).vertex_buffer(none),
    ];
    draws.into_iter().for_each(|draw| rec.draw(&shader, [target], draw, ()));
    rec.draw(&shader, [nowhere], all(), ());
    rec.download_image::<u32>(nowhere);
    assert_eq!(texels::<u32>(&engine, rec, target), [0; 4]);
    assert_eq!(engine.statistics().pipelines_created, 0);
}
