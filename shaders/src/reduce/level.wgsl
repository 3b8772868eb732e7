// One level of a reduction: items of shape [outer, len, inner] become [outer, parts, inner].
//
// A team of threads makes each result. A thread takes up to `per_thread` items, `item_stride`
// positions apart, and then the team combines in a tree.

struct Level {
    len: u32,
    inner: u32,
    parts: u32,
    results: u32,
    team_shift: u32,
    per_thread: u32,
    part_stride: u32,
    item_stride: u32,
    first_position: u32,
}

@group(0) @binding(0) var<uniform> level: Level;

var<workgroup> totals: array<Partial, THREADS>;

// A thread's next item: where it is in the binding, and along the axis.
var<private> next_index: u32;
var<private> next_position: u32;

fn take_one() -> Partial {
    let taken = item(next_index, next_position);
    next_index += level.item_stride * level.inner;
    next_position += level.item_stride;
    return taken;
}

fn take_two() -> Partial {
    return combine(take_one(), take_one());
}

fn take_four() -> Partial {
    return combine(take_two(), take_two());
}

fn take_eight() -> Partial {
    return combine(take_four(), take_four());
}

fn thread_total(result: u32, member: u32) -> Partial {
    let row = result / level.inner;
    let position = row % level.parts * level.part_stride + member;
    var total = identity();
    if position >= level.len {
        return total;
    }
    next_index = (row / level.parts * level.len + position) * level.inner + result % level.inner;
    next_position = level.first_position + position;
    var left = min(level.per_thread, (level.len - position - 1u) / level.item_stride + 1u);
    for (; left >= 8u; left -= 8u) {
        total = combine(total, take_eight());
    }
    for (; left > 0u; left--) {
        total = combine(total, take_one());
    }
    return total;
}

@compute @workgroup_size(THREADS)
fn main(
    @builtin(workgroup_id) group: vec3u,
    @builtin(num_workgroups) groups: vec3u,
    @builtin(local_invocation_index) lane: u32,
) {
    let team_size = 1u << level.team_shift;
    let result = group_index(group, groups) * (THREADS >> level.team_shift) + (lane >> level.team_shift);
    let member = lane & (team_size - 1u);
    var total = identity();
    if result < level.results {
        total = thread_total(result, member);
    }
    // Each round's writers are the upper half of the last round's readers, so no write meets a read.
    for (var half = team_size / 2u; half > 0u; half /= 2u) {
        if member >= half && member < 2u * half {
            totals[lane] = total;
        }
        workgroupBarrier();
        if member < half {
            total = combine(total, totals[lane + half]);
        }
    }
    if member == 0u && result < level.results {
        put(result, total);
    }
}
