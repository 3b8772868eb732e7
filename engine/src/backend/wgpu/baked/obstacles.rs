//! What keeps a plan, or one run of it, on the portable path.

use super::vulkan::has_own_memory;
use crate::plan::graph::{Action, Usage};
use crate::plan::work::{Port, Work};

pub(super) fn in_plan(work: &Work) -> Option<&'static str> {
    let used_ports = work.ports.iter().filter(|port| port.usages != Default::default());
    let mut images = work
        .image_classes
        .iter()
        .map(|class| class.layout)
        .chain(used_ports.filter_map(|port| port.image));
    Some(if !work.draws.is_empty() {
        "it has draws"
    } else if !work.callbacks.is_empty() {
        "it has callbacks"
    } else if images.any(|image| !image.format.is_color() || image.samples > 1) {
        "it has a depth, stencil or multisampled image"
    } else if clears_through_cast(work) {
        "it clears an image through a view in another format"
    } else {
        return None;
    })
}

/// Outside a render pass, Vulkan takes a colour in the image's own format.
fn clears_through_cast(work: &Work) -> bool {
    work.graph.nodes.iter().filter(|node| matches!(node.action, Action::Render(_))).any(|node| {
        let access = node.access_indices().start;
        let layout = work.image_layout(work.graph.accesses[access].resource);
        work.parts[access].view().format != layout.format
    })
}

pub(super) fn allows_baking(texture: &wgpu::Texture, port: &Port) -> bool {
    // A bake clears an image as a transfer, where wgpu draws to it.
    let can_clear = !port.usages.contains(Usage::Target)
        || texture.usage().contains(wgpu::TextureUsages::COPY_DST);
    // wgpu changes the layout of a surface's texture after each encoder, and so after a replay's entry.
    can_clear && has_own_memory(texture)
}
