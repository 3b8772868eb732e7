// Each step down or up a mip level blurs a little, so the smallest levels spread light farthest.

import package::screen::{Screen, cover};

@group(0) @binding(0) var source: texture_2d<f32>;
@group(0) @binding(1) var smoothly: sampler;

// The mean of four samples around `uv`.
fn around(uv: vec2f, reach: vec2f) -> vec4f {
    let turned = vec2f(-reach.y, reach.x);
    return 0.25 * (tap(uv, reach) + tap(uv, -reach) + tap(uv, turned) + tap(uv, -turned));
}

fn tap(uv: vec2f, texels: vec2f) -> vec4f {
    return textureSample(source, smoothly, uv + texels / vec2f(textureDimensions(source)));
}

@fragment
fn down(screen: Screen) -> @location(0) vec4f {
    return around(screen.uv, vec2f(1.0));
}

// Its alpha is the share that the wider blur takes of the level that it is blended into.
@fragment
fn up(screen: Screen) -> @location(0) vec4f {
    let blurred = mix(around(screen.uv, vec2f(0.5)), around(screen.uv, vec2f(1.0, 0.0)), 0.4);
    return vec4f(blurred.rgb, 0.65);
}
