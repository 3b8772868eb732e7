// Lists the buildings that reach into the view, and counts them in the arguments of their draw.

import package::common::{Building, View};

struct DrawArguments {
    index_count: u32,
    instance_count: atomic<u32>,
    first_index: u32,
    base_vertex: u32,
    first_instance: u32,
}

@group(0) @binding(0) var<uniform> view: View;
@group(0) @binding(1) var<storage, read> buildings: array<Building>;
@group(0) @binding(2) var<storage, read_write> visible: array<Building>;
@group(0) @binding(3) var<storage, read_write> arguments: DrawArguments;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= arrayLength(&buildings) { return; }
    let building = buildings[id.x];
    let half_size = vec3f(building.half_size.x, 0.5 * building.height, building.half_size.y);
    let centre = vec3f(building.centre.x, half_size.y, building.centre.y) - view.eye;

    var is_visible = building.height > 0.0;
    var edges = array(view.right, -view.right, view.up, -view.up);
    for (var i = 0; i < 4; i++) {
        let inward = view.forward - edges[i] / dot(edges[i], edges[i]);
        is_visible &= dot(inward, centre) + dot(abs(inward), half_size) >= 0.0;
    }
    if is_visible {
        visible[atomicAdd(&arguments.instance_count, 1u)] = building;
    }
}
