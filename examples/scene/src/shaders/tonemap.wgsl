// From light to what a display can show. The target's format applies the sRGB curve.

import package::screen::{Screen, cover};

@group(0) @binding(0) var light: texture_2d<f32>;
@group(0) @binding(1) var bloom: texture_2d<f32>;
@group(0) @binding(2) var smoothly: sampler;
@group(0) @binding(3) var<uniform> bloom_share: f32;

@fragment
fn tonemap(screen: Screen) -> @location(0) vec4f {
    let sharp = textureLoad(light, vec2u(screen.clip.xy), 0).rgb;
    let color = mix(sharp, textureSample(bloom, smoothly, screen.uv).rgb, bloom_share);
    let vignette = 1.0 - 0.9 * dot(screen.uv - 0.5, screen.uv - 0.5);
    // A little of each channel leaks into the others, so that the brightest lights turn white.
    let exposed = 1.9 * vignette * mix(color, vec3f(dot(color, vec3f(0.33))), 0.03);
    return vec4f(pow(1.0 - exp(-exposed), vec3f(1.2)), 1.0);
}
