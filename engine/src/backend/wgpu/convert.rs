//! wgpu's values for the recording's own, which are spelled alike.

use gpureel_recording as own;

/// `non_exhaustive` binds this crate too, though the two are released together.
macro_rules! same_names {
    ($($function:ident: $from:ident => $to:ident { $($variant:ident $(= $other:ident)?)* })*) => {$(
        pub(super) fn $function(value: own::$from) -> wgpu::$to {
            match value {
                $(own::$from::$variant => same_names!(@variant $to $variant $($other)?),)*
                #[allow(unreachable_patterns, reason = "only some of the enums can grow")]
                _ => unreachable!("every variant is listed"),
            }
        }
    )*};
    (@variant $to:ident $variant:ident) => { wgpu::$to::$variant };
    (@variant $to:ident $variant:ident $other:ident) => { wgpu::$to::$other };
}

same_names! {
    dimension: Dimension => TextureDimension { D1 D2 D3 }
    view_dimension: ViewDimension => TextureViewDimension { D1 D2 D2Array Cube CubeArray D3 }
    aspect: Aspect => TextureAspect { All Depth=DepthOnly Stencil=StencilOnly }
    texel_access: TexelAccess => StorageTextureAccess {
        Read=ReadOnly Write=WriteOnly ReadWrite Atomic
    }
    sampler_type: SamplerType => SamplerBindingType { Filtering NonFiltering Comparison }
    filter: Filter => FilterMode { Nearest Linear }
    mip_filter: Filter => MipmapFilterMode { Nearest Linear }
    address_mode: AddressMode => AddressMode { ClampToEdge Repeat MirrorRepeat }
    compare: Compare => CompareFunction {
        Never Less Equal LessEqual Greater NotEqual GreaterEqual Always
    }
    topology: Topology => PrimitiveTopology {
        PointList LineList LineStrip TriangleList TriangleStrip
    }
    face: Face => Face { Front Back }
    front_face: FrontFace => FrontFace { Ccw Cw }
    stencil_operation: StencilOperation => StencilOperation {
        Keep Zero Replace Invert IncrementClamp DecrementClamp IncrementWrap DecrementWrap
    }
    blend_factor: BlendFactor => BlendFactor {
        Zero One Src OneMinusSrc SrcAlpha OneMinusSrcAlpha Dst OneMinusDst DstAlpha OneMinusDstAlpha
        SrcAlphaSaturated Constant OneMinusConstant
    }
    blend_operation: BlendOperation => BlendOperation { Add Subtract ReverseSubtract Min Max }
    vertex_format: VertexFormat => VertexFormat {
        Uint8 Uint8x2 Uint8x4 Sint8 Sint8x2 Sint8x4 Unorm8 Unorm8x2 Unorm8x4 Snorm8 Snorm8x2 Snorm8x4
        Uint16 Uint16x2 Uint16x4 Sint16 Sint16x2 Sint16x4 Unorm16 Unorm16x2 Unorm16x4 Snorm16
        Snorm16x2 Snorm16x4 Float16 Float16x2 Float16x4 Float32 Float32x2 Float32x3 Float32x4 Uint32
        Uint32x2 Uint32x3 Uint32x4 Sint32 Sint32x2 Sint32x3 Sint32x4 Unorm10_10_10_2 Unorm8x4Bgra
    }
}

pub(super) fn index_format(index_bytes: u32) -> wgpu::IndexFormat {
    if index_bytes == 2 { wgpu::IndexFormat::Uint16 } else { wgpu::IndexFormat::Uint32 }
}

pub(super) fn color([r, g, b, a]: [f64; 4]) -> wgpu::Color {
    wgpu::Color { r, g, b, a }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn vertex_formats_have_the_sizes_that_wgpu_gives_them() {
        for &format in own::VertexFormat::ALL {
            assert_eq!(vertex_format(format).size(), u64::from(format.size_bytes()), "{format}");
        }
    }
}
