// What the shaders of the city share. Lengths are in metres, and y is up.

const LOT = 40.0;
const SUN = vec3f(-0.06, 0.034, -0.9976);

struct View {
    eye: vec3f,
    seconds: f32,
    // From the middle of the picture to its edges, one metre ahead of the eye.
    right: vec3f,
    up: vec3f,
    forward: vec3f,
}

struct Building {
    @location(0) centre: vec2f,
    @location(1) half_size: vec2f,
    @location(2) height: f32,
    @location(3) seed: u32,
}

fn hash(seed: u32) -> u32 {
    var x = seed * 0x9e3779b1u + 0x7f4a7c15u;
    x = (x ^ (x >> 15u)) * 0x85ebca6bu;
    x = (x ^ (x >> 13u)) * 0xc2b2ae35u;
    return x ^ (x >> 16u);
}

// Four numbers from 0 to 1.
fn random(seed: u32) -> vec4f {
    return unpack4x8unorm(hash(seed));
}

fn seed_of(cell: vec2f) -> u32 {
    let whole = bitcast<vec2u>(vec2i(floor(cell)));
    return whole.x + whole.y * 7919u;
}

fn noise(at: vec2f) -> vec4f {
    let t = smoothstep(vec2f(0.0), vec2f(1.0), fract(at));
    let seed = seed_of(at);
    let low = mix(random(seed), random(seed + 1u), t.x);
    return mix(low, mix(random(seed + 7919u), random(seed + 7920u), t.x), t.y);
}

// How far a place is from the river's bank. It is negative in the water.
fn inland(at: vec2f) -> f32 {
    let middle = 150.0 * sin(at.y / 420.0) - 0.12 * at.y;
    return abs(at.x - middle) - 130.0 - 330.0 * smoothstep(-100.0, 900.0, at.y);
}

// The sky without its clouds, which is also the colour of the haze.
fn glow(direction: vec3f) -> vec3f {
    let height = max(direction.y, 0.0);
    let sunward = max(dot(direction, SUN), 0.0);
    let horizon = mix(vec3f(0.07, 0.06, 0.19), vec3f(0.62, 0.13, 0.17), pow(sunward, 11.0));
    let blue = mix(vec3f(0.002, 0.007, 0.035), vec3f(0.03, 0.07, 0.2), exp(-height * 5.0));
    let fire = vec3f(1.3, 0.44, 0.06) * pow(sunward, 50.0) * exp(-height * 20.0);
    return mix(blue, horizon, exp(-height * 9.0)) + fire;
}

fn through_haze(color: vec3f, at: vec3f, eye: vec3f) -> vec3f {
    let depth = distance(at, eye) / 3100.0;
    let thickness = depth * depth * (0.4 + 0.9 * exp(-at.y / 120.0));
    return mix(glow(normalize(at - eye)), color, exp(-thickness));
}

// How much of a pixel lies in the first `duty` of each unit of `x`.
fn stripes(x: vec2f, duty: vec2f, pixel: vec2f) -> vec2f {
    let width = max(pixel, vec2f(1e-3));
    let low = x - 0.5 * width;
    let high = x + 0.5 * width;
    let whole = (floor(high) - floor(low)) * duty;
    return (whole + min(fract(high), duty) - min(fract(low), duty)) / width;
}
