// Every entry point that touches an image. Each takes words from a source, and puts them in a sink
// or in its targets. It leaves a quarter of those as they were, so what was there before shows too.

// A seed, a depth in sixteenths, a mask for colours, and three bytes: the channels of the source, and
// the layers of a storage source and of a sink. naga makes invalid SPIR-V if a shader asks for those.
@group(0) @binding(0) var<uniform> key: vec4u;
var<immediate> tint: vec4u;

@group(0) @binding(1) var<storage, read> from_words: array<u32>;
@group(0) @binding(2) var from_uints: texture_2d_array<u32>;
@group(0) @binding(3) var from_floats: texture_2d_array<f32>;
@group(0) @binding(4) var from_line: texture_1d<u32>;
@group(0) @binding(5) var from_volume: texture_3d<u32>;
@group(0) @binding(6) var from_samples: texture_multisampled_2d<f32>;
@group(0) @binding(7) var from_depths: texture_depth_2d_array;
@group(0) @binding(8) var from_stored: texture_storage_2d_array<r32uint, read>;
@group(1) @binding(0) var from_sampled: texture_2d<f32>;
@group(1) @binding(1) var nearest: sampler;

@group(1) @binding(2) var<storage, read_write> to_words: array<u32>;
@group(1) @binding(3) var to_uints: texture_storage_2d_array<r32uint, read_write>;
@group(1) @binding(4) var to_colors: texture_storage_2d_array<rgba8unorm, write>;
@group(1) @binding(5) var to_line: texture_storage_1d<r32uint, write>;
@group(1) @binding(6) var to_volume: texture_storage_3d<r32uint, write>;

fn blend(a: u32, b: u32) -> u32 {
    let product = (a * 3u + b + 1u) * 0x9e3779b1u;
    return product ^ (product >> 15u);
}

fn noise(index: u32) -> u32 { return blend(index, key.x); }
fn is_kept(index: u32) -> bool { return noise(index) % 4u == 0u; }
fn channel(index: u32) -> u32 { return (noise(index) >> 8u) % extractBits(key.w, 0u, 8u); }

// Exact for a byte and for a depth in sixteenths, though either be a little off.
fn whole(value: f32) -> u32 { return u32(value * 255.0 + 0.53); }

fn place(index: u32, size: vec3u) -> vec3u {
    return vec3u(index, index / size.x, index / size.x / size.y) % size;
}

// lavapipe gives a level's size wrongly where neighbouring threads ask for different levels.
fn halved(size: vec2u, level: u32) -> vec2u { return max(size >> vec2u(level), vec2u(1u)); }

fn load_words(i: u32) -> u32 { return from_words[i % arrayLength(&from_words)]; }

fn load_uints(i: u32) -> u32 {
    let levels = textureNumLevels(from_uints);
    let size = vec3u(halved(textureDimensions(from_uints), i % levels), textureNumLayers(from_uints));
    let at = place(i / levels, size);
    return textureLoad(from_uints, at.xy, at.z, i % levels)[channel(i)];
}

fn load_floats(i: u32) -> u32 {
    let levels = textureNumLevels(from_floats);
    let size = vec3u(halved(textureDimensions(from_floats), i % levels), textureNumLayers(from_floats));
    let at = place(i / levels, size);
    return whole(textureLoad(from_floats, at.xy, at.z, i % levels)[channel(i)]);
}

fn load_depths(i: u32) -> u32 {
    let levels = textureNumLevels(from_depths);
    let size = vec3u(halved(textureDimensions(from_depths), i % levels), textureNumLayers(from_depths));
    let at = place(i / levels, size);
    return whole(textureLoad(from_depths, at.xy, at.z, i % levels));
}

fn load_line(i: u32) -> u32 { return textureLoad(from_line, i % textureDimensions(from_line), 0).x; }

fn load_volume(i: u32) -> u32 {
    let levels = textureNumLevels(from_volume);
    let at = place(i / levels, max(textureDimensions(from_volume) >> vec3u(i % levels), vec3u(1u)));
    return textureLoad(from_volume, at, i % levels).x;
}

fn load_samples(i: u32) -> u32 {
    let at = place(i, vec3u(textureDimensions(from_samples), 1u));
    return whole(textureLoad(from_samples, at.xy, (noise(i) >> 16u) % 4u)[channel(i)]);
}

fn load_stored(i: u32) -> u32 {
    let at = place(i, vec3u(textureDimensions(from_stored), extractBits(key.w, 8u, 8u)));
    return textureLoad(from_stored, at.xy, at.z).x;
}

fn load_sampled(i: u32) -> u32 {
    let size = textureDimensions(from_sampled);
    let centre = (vec2f(place(i, vec3u(size, 1u)).xy) + 0.5) / vec2f(size);
    return whole(textureSampleLevel(from_sampled, nearest, centre, 0.0)[channel(i)]);
}

fn is_stored(i: u32, size: vec3u) -> bool { return i < size.x * size.y * size.z && !is_kept(i); }

fn store_words(i: u32, value: u32) {
    if is_stored(i, vec3u(arrayLength(&to_words), 1u, 1u)) { to_words[i] = blend(value, noise(i)); }
}

// The only sink that mixes in what it held.
fn store_uints(i: u32, value: u32) {
    let size = vec3u(textureDimensions(to_uints), extractBits(key.w, 16u, 8u));
    let at = place(i, size);
    if is_stored(i, size) {
        let held = textureLoad(to_uints, at.xy, at.z).x;
        textureStore(to_uints, at.xy, at.z, vec4u(blend(value, noise(i)) ^ held));
    }
}

fn store_colors(i: u32, value: u32) {
    let size = vec3u(textureDimensions(to_colors), extractBits(key.w, 16u, 8u));
    let at = place(i, size);
    if is_stored(i, size) {
        textureStore(to_colors, at.xy, at.z, unpack4x8unorm(blend(value, noise(i))));
    }
}

fn store_line(i: u32, value: u32) {
    if is_stored(i, vec3u(textureDimensions(to_line), 1u, 1u)) {
        textureStore(to_line, i, vec4u(blend(value, noise(i))));
    }
}

fn store_volume(i: u32, value: u32) {
    let size = textureDimensions(to_volume);
    if is_stored(i, size) { textureStore(to_volume, place(i, size), vec4u(blend(value, noise(i)))); }
}

struct Thread { @builtin(global_invocation_id) id: vec3u }

@compute @workgroup_size(64) fn words_to_uints(t: Thread) { store_uints(t.id.x, load_words(t.id.x)); }
@compute @workgroup_size(64) fn uints_to_uints(t: Thread) { store_uints(t.id.x, load_uints(t.id.x)); }
@compute @workgroup_size(64) fn uints_to_words(t: Thread) { store_words(t.id.x, load_uints(t.id.x)); }
@compute @workgroup_size(64) fn floats_to_colors(t: Thread) { store_colors(t.id.x, load_floats(t.id.x)); }
@compute @workgroup_size(64) fn floats_to_words(t: Thread) { store_words(t.id.x, load_floats(t.id.x)); }
@compute @workgroup_size(64) fn samples_to_words(t: Thread) { store_words(t.id.x, load_samples(t.id.x)); }
@compute @workgroup_size(64) fn stored_to_uints(t: Thread) { store_uints(t.id.x, load_stored(t.id.x)); }
@compute @workgroup_size(64) fn line_to_line(t: Thread) { store_line(t.id.x, load_line(t.id.x)); }
@compute @workgroup_size(64) fn volume_to_volume(t: Thread) { store_volume(t.id.x, load_volume(t.id.x)); }

@compute @workgroup_size(64)
fn both_to_words(t: Thread) { store_words(t.id.x, blend(load_uints(t.id.x), load_stored(t.id.x))); }

struct Corner { @builtin(vertex_index) vertex: u32, @builtin(instance_index) instance: u32 }
struct Pixel { @builtin(position) at: vec4f, @location(0) @interpolate(flat) tag: u32 }
struct Colors { @location(0) color: vec4f, @location(1) word: u32 }
struct Twins { @location(0) first: vec4f, @location(1) second: vec4f }

// Any three vertices in a row cover the viewport.
fn cover(corner: Corner, tag: u32) -> Pixel {
    let turn = corner.vertex % 3u;
    let at = vec2f(vec2u(turn & 1u, turn >> 1u)) * 4.0 - 1.0;
    return Pixel(vec4f(at, f32(key.y) / 16.0, 1.0), blend(tag, corner.instance));
}

@vertex fn counted(corner: Corner) -> Pixel { return cover(corner, corner.vertex); }
@vertex fn fetched(corner: Corner, @location(0) tag: u32) -> Pixel { return cover(corner, tag); }

// Small, so that it reaches the start of a source or a sink, and no two pixels share it.
fn number(pixel: Pixel) -> u32 {
    let at = vec2u(pixel.at.xy);
    return (at.x + at.y) * (at.x + at.y + 1u) / 2u + at.y;
}

fn shade(pixel: Pixel, value: u32) -> Colors {
    if is_kept(number(pixel)) { discard; }
    let word = blend(blend(value, noise(number(pixel))), pixel.tag);
    // Only 0 and 1 come through the sRGB curve exactly.
    return Colors(unpack4x8unorm((word & key.z) * select(1u, 255u, key.z == 0x01010101u)), word);
}

@fragment fn plain(p: Pixel) -> Colors { return shade(p, 0u); }
@fragment fn tinted(p: Pixel) -> Colors { return shade(p, tint.x); }
@fragment fn of_words(p: Pixel) -> Colors { return shade(p, load_words(number(p))); }
@fragment fn of_uints(p: Pixel) -> Colors { return shade(p, load_uints(number(p))); }
@fragment fn of_depths(p: Pixel) -> Colors { return shade(p, load_depths(number(p))); }
@fragment fn of_stored(p: Pixel) -> Colors { return shade(p, load_stored(number(p))); }
@fragment fn of_sampled(p: Pixel) -> Colors { return shade(p, load_sampled(number(p))); }
@fragment fn into_words(p: Pixel) -> Colors { store_words(number(p), 0u); return shade(p, 0u); }
@fragment fn into_colors(p: Pixel) -> Colors { store_colors(number(p), 0u); return shade(p, 0u); }

@fragment
fn twins(p: Pixel) -> Twins {
    let colors = shade(p, 0u);
    return Twins(colors.color, unpack4x8unorm(colors.word));
}
