// Copies the counts of an indirect dispatch, or zeros if one is past the device's limit.

struct Guard { first: u32, limit: u32 }

var<immediate> guard: Guard;
@group(0) @binding(0) var<storage, read> counts: array<u32>;
@group(0) @binding(1) var<storage, read_write> checked: array<u32, 3>;

@compute @workgroup_size(1)
fn main() {
    let wanted = vec3(counts[guard.first], counts[guard.first + 1u], counts[guard.first + 2u]);
    let allowed = select(wanted, vec3(0u), any(wanted > vec3(guard.limit)));
    checked = array(allowed.x, allowed.y, allowed.z);
}
