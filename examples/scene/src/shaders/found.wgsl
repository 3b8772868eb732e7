// Puts a building on each lot of a square grid. A lot in the river keeps its zeros: it has no size.

import package::common::{Building, LOT, hash, inland, noise, random, seed_of};

@group(0) @binding(0) var<storage, read_write> buildings: array<Building>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= arrayLength(&buildings) { return; }
    let side = u32(round(sqrt(f32(arrayLength(&buildings)))));
    let lot = vec2f(vec2u(id.x % side, id.x / side)) - floor(f32(side) * vec2f(0.5, 0.8));
    let centre = (lot + 0.5) * LOT;
    if inland(centre) < 28.0 { return; }
    let seed = hash(seed_of(lot));
    let chance = random(seed);

    let downtown = district(centre, vec2f(-420.0, -380.0), 330.0)
        + district(centre, vec2f(430.0, -330.0), 300.0)
        + 0.7 * pow(noise(centre / 520.0).x, 5.0);
    let height = 10.0 + 22.0 * chance.x + downtown * (50.0 * chance.x + 380.0 * pow(chance.y, 6.0));
    let half_size = LOT * (0.25 + 0.13 * chance.zw);
    buildings[id.x] = Building(centre, half_size, height, seed);
}

fn district(at: vec2f, centre: vec2f, radius: f32) -> f32 {
    return exp(-dot(at - centre, at - centre) / (radius * radius));
}
