//! Vello's half of a frame: packing a scene and listing its commands.

use vello::low_level::vello_encoding::Resolver;
use vello::low_level::{BufferProxy, FullShaders, ImageProxy, Recording, Render, ResourceId};
use vello::{RenderParams, Scene};

use crate::shaders::catalogue;

/// Makes Vello's recordings. It caches glyphs and gradients, and remembers which images it has sent.
pub struct Source {
    ids: FullShaders,
    resolver: Resolver,
    atlas: Option<ImageProxy>,
}

/// One of Vello's recordings, with the resources that matter outside it.
pub struct Recorded {
    pub(crate) recording: Recording,
    pub(crate) target: ImageProxy,
    pub(crate) atlas: Option<ResourceId>,
    pub(crate) counters: BufferProxy,
}

impl Default for Source {
    fn default() -> Self {
        Self { ids: catalogue().0, resolver: Resolver::new(), atlas: None }
    }
}

impl Source {
    /// The commands of a whole frame, as Vello's own renderer would run them.
    pub fn record(&mut self, scene: &Scene, params: &RenderParams) -> Recorded {
        let Self { ids, resolver, atlas } = self;
        let mut render = Render::new();
        let mut recording =
            render.render_encoding_coarse(scene.encoding(), resolver, ids, atlas, params, false);
        let (target, counters) = (render.out_image(), render.bump_buf());
        render.record_fine(ids, &mut recording);
        Recorded { recording, target, atlas: atlas.map(|atlas| atlas.id), counters }
    }
}
