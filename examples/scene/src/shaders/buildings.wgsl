// A building is three stacked boxes. A vertex's index says which box, face and corner it is.

import package::common::{Building, View, glow, random, seed_of, stripes, through_haze};

@group(0) @binding(0) var<uniform> view: View;

struct Surface {
    @builtin(position) clip: vec4f,
    @location(0) at: vec3f,
    // Along the wall from its middle, and down from its top.
    @location(1) on_wall: vec2f,
    @location(2) @interpolate(flat) normal: vec3f,
    @location(3) @interpolate(flat) seed: u32,
    @location(4) @interpolate(flat) half_width: f32,
    @location(5) @interpolate(flat) height: f32,
    @location(6) @interpolate(flat) tier: u32,
}

@vertex
fn place(@builtin(vertex_index) index: u32, building: Building) -> Surface {
    let tier = index / 20u;
    let face = index / 4u % 5u;
    let corner = vec2f(vec2u(index & 1u, (index >> 1u) & 1u)) * 2.0 - 1.0;
    let normal = array(
        vec3f(1, 0, 0), vec3f(-1, 0, 0), vec3f(0, 0, 1), vec3f(0, 0, -1), vec3f(0, 1, 0),
    )[face];
    let along = select(vec3f(normal.z, 0.0, -normal.x), vec3f(1, 0, 0), face == 4u);
    let unit = normal + corner.x * along + corner.y * cross(normal, along);

    // The third box is a tower's mast, or a hut on a lower roof.
    let chance = random(building.seed + 1u);
    let levels = vec4f(0.0, 0.55 + 0.3 * chance.x, 0.88, 1.0) * building.height;
    let widths = vec3f(1.0, 0.6 + 0.3 * chance.y, select(0.3, 0.05, building.height > 130.0));
    let half_size = building.half_size * widths[tier];
    let ground = building.centre + unit.xz * half_size;
    let at = vec3f(ground.x, mix(levels[tier], levels[tier + 1u], 0.5 + 0.5 * unit.y), ground.y);

    // Depth is reversed: 1 at a metre from the eye, and 0 at infinity.
    let seen = at - view.eye;
    let x = dot(seen, view.right) / dot(view.right, view.right);
    let y = dot(seen, view.up) / dot(view.up, view.up);
    let clip = vec4f(x, y, 1.0, dot(seen, view.forward));
    let half_width = dot(abs(along.xz), half_size);
    let on_wall = vec2f(corner.x * half_width, levels[tier + 1u] - at.y);
    return Surface(clip, at, on_wall, normal, building.seed, half_width, building.height, tier);
}

@fragment
fn shade(surface: Surface) -> @location(0) vec4f {
    let pixel = fwidth(surface.on_wall);
    let ray = normalize(surface.at - view.eye);
    let grazing = pow(1.0 - abs(dot(ray, surface.normal)), 4.0);
    var color = vec3f(0.003, 0.005, 0.012) * (1.5 + surface.normal.y + surface.normal.x);
    color += glow(reflect(ray, surface.normal)) * (0.035 + 0.16 * grazing);
    if surface.normal.y == 0.0 {
        let street_light = vec3f(0.5, 0.15, 0.03) * exp(-max(surface.at.y, 0.0) / 3.0);
        color += street_light + accents(surface, pixel);
        if surface.tier < 2u { color += windows(surface, pixel); }
    }
    return vec4f(through_haze(color, surface.at, view.eye), 1.0);
}

fn windows(surface: Surface, pixel: vec2f) -> vec3f {
    let style = random(surface.seed + 2u);
    let room_size = vec2f(2.4 + 2.2 * style.x, 3.8);
    let room = surface.on_wall / room_size;
    let glazed = vec2f(0.55 + 0.4 * style.y, 0.42);
    let pane = stripes(room - vec2f(0.2, 0.5), glazed, pixel / room_size);

    let storey = random(surface.seed + seed_of(vec2f(0.0, room.y))).x;
    let chance = random(surface.seed + 3u + seed_of(room));
    let share_lit = 0.1 + 0.3 * style.z * style.z + 0.6 * step(0.9, storey);
    // Rooms smaller than a pixel would flicker, so they fade to their mean.
    let blur = smoothstep(0.8, 2.5, max(pixel.x / room_size.x, pixel.y / room_size.y));
    let light = mix(step(chance.x, share_lit) * (0.2 + 1.6 * chance.y), share_lit, blur);
    let tint = select(vec3f(1.5, 0.72, 0.24), vec3f(0.45, 0.9, 1.3), style.w > 0.7);
    return tint * light * pane.x * pane.y;
}

// Neon on some of the towers, and a beacon on every mast.
fn accents(surface: Surface, pixel: vec2f) -> vec3f {
    let chance = random(surface.seed + 4u);
    if surface.tier == 2u {
        let pulse = 0.6 + 0.4 * sin(2.0 * view.seconds + 6.3 * chance.x);
        let is_beacon = surface.height > 130.0 && surface.on_wall.y < 3.0;
        return select(vec3f(0.0), vec3f(40.0, 1.5, 1.0) * pulse, is_beacon);
    }
    if chance.x > surface.height / 300.0 - 0.15 { return vec3f(0.0); }
    let from_edge = vec2f(surface.half_width - abs(surface.on_wall.x), surface.on_wall.y);
    let tube = saturate((vec2f(0.45, 1.2) - from_edge) / pixel + 0.5);
    let neon = select(vec3f(0.2, 3.6, 6.0), vec3f(8.0, 0.35, 2.6), chance.y > 0.55);
    return neon * max(tube.x * step(0.7, chance.z), tube.y);
}
