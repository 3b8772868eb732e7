//! A draw's state, as wgpu describes a render pipeline.

use gpureel_recording::{BlendRule, DrawStateParts, Format, StencilParts};

use super::convert;
use super::formats::to_wgpu;
use crate::plan::render::DrawPipeline;

/// Call it guarded.
pub(super) fn create(
    device: &wgpu::Device,
    pipeline: &DrawPipeline,
    layout: &wgpu::PipelineLayout,
    module: &wgpu::ShaderModule,
    cache: Option<&wgpu::PipelineCache>,
) -> wgpu::RenderPipeline {
    let DrawPipeline { shader, targets, .. } = pipeline;
    let state = shader.state();
    let attributes: Vec<Vec<wgpu::VertexAttribute>> = (state.vertex_layouts.iter())
        .map(|layout| layout.0.attributes.iter().map(vertex_attribute).collect())
        .collect();
    let buffers = state.vertex_layouts.iter().zip(&attributes).map(|(layout, attributes)| {
        use wgpu::VertexStepMode::{Instance, Vertex};
        let step_mode = if layout.0.is_per_instance { Instance } else { Vertex };
        Some(wgpu::VertexBufferLayout {
            array_stride: layout.0.stride().into(),
            step_mode,
            attributes,
        })
    });
    let colors = (0..)
        .zip(&targets.colors)
        .map(|(location, &format)| Some(color_target(pipeline, location, format)));
    let (buffers, colors): (Vec<_>, Vec<_>) = (buffers.collect(), colors.collect());
    device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: Some(shader.name()),
        layout: Some(layout),
        vertex: wgpu::VertexState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            buffers: &buffers,
        },
        primitive: wgpu::PrimitiveState {
            topology: convert::topology(state.topology),
            strip_index_format: targets.strip_index_bytes.map(convert::index_format),
            front_face: convert::front_face(state.front_face),
            cull_mode: state.cull.map(convert::face),
            ..Default::default()
        },
        depth_stencil: targets.depth.map(|format| depth_stencil(state, format)),
        multisample: wgpu::MultisampleState {
            count: targets.samples,
            alpha_to_coverage_enabled: state.alpha_to_coverage,
            ..Default::default()
        },
        fragment: shader.has_fragment().then(|| wgpu::FragmentState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            targets: &colors,
        }),
        multiview_mask: None,
        cache,
    })
}

fn vertex_attribute(attribute: &gpureel_recording::Attribute) -> wgpu::VertexAttribute {
    wgpu::VertexAttribute {
        format: convert::vertex_format(attribute.format),
        offset: attribute.offset_bytes.into(),
        shader_location: attribute.location,
    }
}

/// A target that the shader has no output for keeps what it holds.
fn color_target(pipeline: &DrawPipeline, location: u32, format: Format) -> wgpu::ColorTargetState {
    use wgpu::ColorWrites as W;
    let has_output = pipeline.shader.outputs().iter().any(|output| output.location == location);
    let color = pipeline.shader.state().color_at(location);
    let component = |(src, operation, dst): BlendRule| wgpu::BlendComponent {
        src_factor: convert::blend_factor(src),
        dst_factor: convert::blend_factor(dst),
        operation: convert::blend_operation(operation),
    };
    let channels = [W::RED, W::GREEN, W::BLUE, W::ALPHA].into_iter().zip(color.write_mask);
    wgpu::ColorTargetState {
        format: to_wgpu(format),
        blend: (color.blend.filter(|_| has_output)).map(|blend| wgpu::BlendState {
            color: component(blend.color),
            alpha: component(blend.alpha),
        }),
        write_mask: channels
            .filter(|&(_, is_on)| is_on && has_output)
            .map(|(flag, _)| flag)
            .collect(),
    }
}

fn depth_stencil(state: &DrawStateParts, format: Format) -> wgpu::DepthStencilState {
    let face = |stencil: StencilParts| wgpu::StencilFaceState {
        compare: convert::compare(stencil.compare),
        fail_op: convert::stencil_operation(stencil.on_fail),
        depth_fail_op: convert::stencil_operation(stencil.on_depth_fail),
        pass_op: convert::stencil_operation(stencil.on_pass),
    };
    let ([front, back], [read_mask, write_mask]) =
        (state.stencils, state.stencil_masks.map(u32::from));
    let (constant, slope_scale, clamp) = state.depth_bias;
    wgpu::DepthStencilState {
        format: to_wgpu(format),
        depth_write_enabled: format.has_depth().then_some(state.writes_depth),
        depth_compare: format.has_depth().then(|| convert::compare(state.depth_compare)),
        stencil: match state.uses_stencil() {
            true => wgpu::StencilState {
                front: face(front.0),
                back: face(back.0),
                read_mask,
                write_mask,
            },
            false => wgpu::StencilState::default(),
        },
        bias: wgpu::DepthBiasState { constant, slope_scale: slope_scale.get(), clamp: clamp.get() },
    }
}
