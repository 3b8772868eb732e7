//! Vello's shaders as gpureel's, and the ids by which its recordings name them.

use std::sync::OnceLock;

use gpureel::{Shader, ShaderBuilder};
use vello::low_level::{FullShaders, ShaderId};
use vello_shaders::{ComputeShader, SHADERS};

/// The ids to have Vello record with, and the source that each stands for.
pub(crate) fn catalogue() -> (FullShaders, Vec<ComputeShader<'static>>) {
    let mut sources = Vec::new();
    let mut id = |source| {
        sources.push(source);
        ShaderId(sources.len() - 1)
    };
    let all = SHADERS;
    let ids = FullShaders {
        pathtag_reduce: id(all.pathtag_reduce),
        pathtag_reduce2: id(all.pathtag_reduce2),
        pathtag_scan1: id(all.pathtag_scan1),
        pathtag_scan: id(all.pathtag_scan_small),
        pathtag_scan_large: id(all.pathtag_scan_large),
        bbox_clear: id(all.bbox_clear),
        flatten: id(all.flatten),
        draw_reduce: id(all.draw_reduce),
        draw_leaf: id(all.draw_leaf),
        clip_reduce: id(all.clip_reduce),
        clip_leaf: id(all.clip_leaf),
        binning: id(all.binning),
        tile_alloc: id(all.tile_alloc),
        // `all.backdrop` is another algorithm, with other bindings.
        backdrop: id(all.backdrop_dyn),
        path_count_setup: id(all.path_count_setup),
        path_count: id(all.path_count),
        coarse: id(all.coarse),
        path_tiling_setup: id(all.path_tiling_setup),
        path_tiling: id(all.path_tiling),
        fine_area: Some(id(all.fine_area)),
        fine_msaa8: Some(id(all.fine_msaa8)),
        fine_msaa16: Some(id(all.fine_msaa16)),
        pathtag_is_cpu: false,
    };
    (ids, sources)
}

/// Each is parsed on first use, since most programs never need a third of them.
pub(crate) struct Shaders(Vec<(ShaderBuilder, OnceLock<gpureel::Result<Shader>>)>);

impl Shaders {
    pub(crate) fn new(configure: fn(ShaderBuilder) -> ShaderBuilder) -> Self {
        let start = |source: ComputeShader<'_>| {
            (configure(Shader::wgsl(&source.name, &source.wgsl.code)), OnceLock::new())
        };
        Self(catalogue().1.into_iter().map(start).collect())
    }

    pub(crate) fn get(&self, id: ShaderId) -> gpureel::Result<&Shader> {
        let (builder, built) = &self.0[id.0];
        built.get_or_init(|| builder.clone().build()).as_ref().map_err(Clone::clone)
    }
}
