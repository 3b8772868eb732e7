//! The keys that make an entry of `[shaders]` a draw shader: WebGPU's, from a render pipeline.

use super::document::{Node, Table};
use super::names::{
    BLEND_FACTORS, BLEND_OPERATIONS, BLENDS, COMPARES, CULL_MODES, FRONT_FACES, STENCIL_OPERATIONS,
    TOPOLOGIES,
};
use crate::{
    Blend, BlendFactor, BlendOperation, BlendRule, ColorState, Compare, DrawShader, DrawState,
    ErrorKind, Result, Shader, ShaderBuilder, Stencil, StencilOperation, VertexFormat,
    VertexLayout,
};

pub(super) const KEYS: &[&str] = &[
    "vertex",
    "fragment",
    "vertex_buffers",
    "topology",
    "front_face",
    "cull_mode",
    "depth_compare",
    "depth_write_enabled",
    "depth_bias",
    "depth_bias_slope_scale",
    "depth_bias_clamp",
    "stencil",
    "stencil_front",
    "stencil_back",
    "stencil_read_mask",
    "stencil_write_mask",
    "blend",
    "write_mask",
    "targets",
    "alpha_to_coverage_enabled",
];

/// An entry of `[shaders]`.
#[derive(Clone, Debug)]
pub(super) enum AnyShader {
    Compute(Shader),
    Draw(DrawShader),
}

/// Builds a draw shader if `table` has `vertex`, and otherwise a compute shader.
pub(super) fn build(builder: ShaderBuilder, table: Table) -> Result<AnyShader> {
    const HINT: &str = "a shader for draws names its vertex entry point with `vertex`";
    if let Some(vertex) = table.get("vertex") {
        return builder.build_draw(&state(vertex, table)?).map(AnyShader::Draw);
    }
    if let Some(node) = table.entries().find(|node| KEYS.contains(&node.key)) {
        return Err(node.error(format!("`{}` is only for draws, and {HINT}", node.key)));
    }
    builder.build().map(AnyShader::Compute).map_err(|error| match error.kind() {
        ErrorKind::InvalidShader { shader, message }
            if message.ends_with("no compute entry point") =>
        {
            let (shader, message) = (shader.clone(), format!("{message}; {HINT}"));
            ErrorKind::InvalidShader { shader, message }.into()
        }
        _ => error,
    })
}

fn state(vertex: Node, table: Table) -> Result<DrawState> {
    let DrawState(default) = DrawState::new();
    let mut state = DrawState::new().vertex(vertex.string()?);
    if let Some(node) = table.get("fragment") {
        state = match (node.as_str(), node.as_bool()) {
            (Some(entry), _) => state.fragment(entry),
            (_, Some(false)) => state.no_fragment(),
            _ => return Err(node.must_be("the name of an entry point, or false")),
        };
    }
    for node in table.items_of("vertex_buffers")? {
        state = state.vertex_buffer(vertex_layout(node)?);
    }
    if let Some(face) = table.choice_or("cull_mode", "cull mode", CULL_MODES, default.cull)? {
        state = state.cull(face);
    }
    let shared = color_state(table, default.color)?;
    state.0.color = shared;
    for (location, node) in (0..).zip(table.items_of("targets")?) {
        node.table()?.allow_only(&["blend", "write_mask"])?;
        let own = color_state(node.table()?, shared)?;
        if own != shared {
            state = state.target(location, own.blend, own.write_mask);
        }
    }
    let both_faces = table.optional("stencil", stencil)?.unwrap_or(default.stencils[0]);
    let face = |key| table.optional(key, stencil).map(|own| own.unwrap_or(both_faces));
    let writes_depth = table.optional("depth_write_enabled", Node::boolean)?;
    Ok(state
        .topology(table.choice_or("topology", "topology", TOPOLOGIES, default.topology)?)
        .front_face(table.choice_or("front_face", "front face", FRONT_FACES, default.front_face)?)
        .depth_test(table.choice_or(
            "depth_compare",
            "comparison",
            COMPARES,
            default.depth_compare,
        )?)
        .depth_write(writes_depth.unwrap_or(default.writes_depth))
        .depth_bias(
            table.number_or("depth_bias", 0)?,
            table.number_or("depth_bias_slope_scale", 0.0)?,
            table.number_or("depth_bias_clamp", 0.0)?,
        )
        .stencil(face("stencil_front")?, face("stencil_back")?)
        .stencil_masks(
            table.number_or("stencil_read_mask", u8::MAX)?,
            table.number_or("stencil_write_mask", u8::MAX)?,
        )
        .alpha_to_coverage(table.flag("alpha_to_coverage_enabled")?))
}

fn vertex_layout(node: Node) -> Result<VertexLayout> {
    let table = node.table()?;
    table.allow_only(&["step_mode", "array_stride", "attributes"])?;
    let modes =
        [("vertex", VertexLayout::per_vertex()), ("instance", VertexLayout::per_instance())];
    let mut layout =
        table.choice_or("step_mode", "step mode", modes, VertexLayout::per_vertex())?;
    if let Some(stride) = table.get("array_stride") {
        layout = layout.stride(stride.typed()?);
    }
    for attribute in table.require("attributes")?.list()? {
        let attribute = attribute.table()?;
        attribute.allow_only(&["shader_location", "format", "offset"])?;
        let location = attribute.require("shader_location")?.typed()?;
        let formats = VertexFormat::ALL.iter().map(|&format| (format.facts().0, format));
        let format = attribute.require("format")?.choice("vertex format", formats)?;
        layout = match attribute.get("offset") {
            Some(offset) => layout.attribute_at(location, format, offset.typed()?),
            None => layout.attribute(location, format),
        };
    }
    Ok(layout)
}

fn stencil(node: Node) -> Result<Stencil> {
    let table = node.table()?;
    table.allow_only(&["compare", "pass_op", "fail_op", "depth_fail_op"])?;
    let operation =
        |key| table.choice_or(key, "stencil operation", STENCIL_OPERATIONS, StencilOperation::Keep);
    Ok(Stencil::test(table.choice_or("compare", "comparison", COMPARES, Compare::Always)?)
        .on_pass(operation("pass_op")?)
        .on_fail(operation("fail_op")?)
        .on_depth_fail(operation("depth_fail_op")?))
}

fn color_state(table: Table, default: ColorState) -> Result<ColorState> {
    Ok(ColorState {
        blend: table.optional("blend", blend)?.unwrap_or(default.blend),
        write_mask: table.optional("write_mask", write_mask)?.unwrap_or(default.write_mask),
    })
}

fn blend(node: Node) -> Result<Option<Blend>> {
    let Ok(table) = node.table() else { return node.choice("blend", BLENDS) };
    table.allow_only(&["color", "alpha"])?;
    let color = blend_rule(table.require("color")?)?;
    Ok(Some(Blend { color, alpha: table.optional("alpha", blend_rule)?.unwrap_or(color) }))
}

fn blend_rule(node: Node) -> Result<BlendRule> {
    let table = node.table()?;
    table.allow_only(&["src_factor", "operation", "dst_factor"])?;
    let factor = |key, default| table.choice_or(key, "blend factor", BLEND_FACTORS, default);
    Ok((
        factor("src_factor", BlendFactor::One)?,
        table.choice_or("operation", "blend operation", BLEND_OPERATIONS, BlendOperation::Add)?,
        factor("dst_factor", BlendFactor::Zero)?,
    ))
}

fn write_mask(node: Node) -> Result<[bool; 4]> {
    const CHANNELS: [char; 4] = ['r', 'g', 'b', 'a'];
    let letters = node.as_str().filter(|text| text.chars().all(|c| CHANNELS.contains(&c)));
    let letters = letters.ok_or_else(|| node.must_be("some of the letters of \"rgba\""))?;
    Ok(CHANNELS.map(|channel| letters.contains(channel)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::job::document::Document;
    use crate::{Face, FrontFace, Topology};

    fn parse(text: &str) -> DrawState {
        let document = Document::new(text, "state.toml".as_ref());
        let (value, error) = document.parse();
        assert_eq!(error, None);
        let table = document.root(&value).table().unwrap();
        table.allow_only(KEYS).unwrap();
        state(table.require("vertex").unwrap(), table).unwrap()
    }

    #[test]
    fn the_defaults_are_those_of_the_rust_api() {
        assert_eq!(parse("vertex = 'v'"), DrawState::new().vertex("v"));
    }

    #[test]
    fn each_key_sets_its_own_part_of_the_state() {
        use BlendFactor::{Constant, Dst, One, Zero};
        use StencilOperation::{DecrementWrap, Invert, Replace};
        let parsed = parse(
            "vertex = 'v'
            fragment = 'f'
            vertex_buffers = [{ step_mode = 'instance', array_stride = 32, attributes = [
                { shader_location = 3, format = 'unorm8x4', offset = 8 },
                { shader_location = 1, format = 'float32x2' },
            ] }]
            topology = 'triangle-strip'
            front_face = 'cw'
            cull_mode = 'front'
            depth_compare = 'greater-equal'
            depth_write_enabled = false
            depth_bias = -2
            depth_bias_slope_scale = 1.5
            depth_bias_clamp = 0.25
            stencil = { compare = 'equal' }
            stencil_back = { pass_op = 'replace', fail_op = 'invert', depth_fail_op = 'decrement-wrap' }
            stencil_read_mask = 0x0f
            stencil_write_mask = 3
            blend = { color = { src_factor = 'dst', dst_factor = 'constant' }, alpha.operation = 'subtract' }
            write_mask = 'rb'
            targets = [{}, { blend = 'none' }, { blend = 'alpha', write_mask = '' }]
            alpha_to_coverage_enabled = true",
        );
        let layout = (VertexLayout::per_instance().stride(32))
            .attribute_at(3, VertexFormat::Unorm8x4, 8)
            .attribute_at(1, VertexFormat::Float32x2, 12);
        let back = Stencil::test(Compare::Always).on_pass(Replace).on_fail(Invert);
        let blend = Blend::new(Dst, BlendOperation::Add, Constant);
        let red_and_blue = [true, false, true, false];
        let expected = (DrawState::new().vertex("v").fragment("f").vertex_buffer(layout))
            .topology(Topology::TriangleStrip)
            .front_face(FrontFace::Cw)
            .cull(Face::Front)
            .depth_test(Compare::GreaterEqual)
            .depth_write(false)
            .depth_bias(-2, 1.5, 0.25)
            .stencil(Stencil::test(Compare::Equal), back.on_depth_fail(DecrementWrap))
            .stencil_masks(15, 3)
            .blend(blend.alpha(One, BlendOperation::Subtract, Zero))
            .write_mask(red_and_blue)
            .target(1, None, red_and_blue)
            .target(2, Some(Blend::ALPHA), [false; 4])
            .alpha_to_coverage(true);
        assert_eq!(parsed, expected);
    }
}
