// What no building hides: the sky, the streets and the river.

import package::common::{LOT, SUN, View, glow, inland, noise, stripes, through_haze};
import package::screen::{Screen, cover};

@group(0) @binding(0) var<uniform> view: View;
@group(0) @binding(1) var reflection: texture_2d<f32>;
@group(0) @binding(2) var smoothly: sampler;

@fragment
fn sky_only(screen: Screen) -> @location(0) vec4f {
    return vec4f(sky(ray_at(screen.uv)), 1.0);
}

@fragment
fn sky_and_ground(screen: Screen) -> @location(0) vec4f {
    let ray = ray_at(screen.uv);
    let at = view.eye + ray * view.eye.y / max(-ray.y, 1e-3);
    let pixel = fwidth(at.xz);
    if ray.y > -1e-3 { return vec4f(sky(ray), 1.0); }

    let shore = inland(at.xz);
    let land = through_haze(streets(at.xz, shore, pixel), at, view.eye);
    let dry = saturate(shore / length(pixel) + 0.5);
    return vec4f(mix(water(at.xz, ray, screen.uv), land, dry), 1.0);
}

fn ray_at(uv: vec2f) -> vec3f {
    return normalize(view.forward + (2.0 * uv.x - 1.0) * view.right + (1.0 - 2.0 * uv.y) * view.up);
}

fn sky(ray: vec3f) -> vec3f {
    let height = max(ray.y, 0.0);
    var at = ray.xz / (height + 0.08) * vec2f(1.5, 2.2) + 0.01 * view.seconds;
    var density = 0.0;
    for (var weight = 0.5; weight > 0.02; weight *= 0.5) {
        density += weight * noise(at).x;
        at = mat2x2f(1.8, 1.0, -1.0, 1.8) * at;
    }
    let cloud = smoothstep(0.47, 0.75, density) * smoothstep(0.02, 0.1, height);
    let sunlit = pow(max(dot(ray, SUN), 0.0), 12.0) * exp(-height * 8.0);
    let underside = vec3f(0.025, 0.02, 0.055) + vec3f(1.9, 0.42, 0.2) * sunlit;
    let sun = 1.0 - smoothstep(0.018, 0.02, distance(ray, SUN));
    return mix(glow(ray), underside, cloud) + vec3f(14.0, 4.6, 0.9) * sun;
}

fn streets(at: vec2f, shore: f32, pixel: vec2f) -> vec3f {
    let road = stripes(at / LOT + 0.08, vec2f(0.16), pixel / LOT);
    let lamps = stripes(at / 10.0, vec2f(0.3), pixel / 10.0);
    let lit = max(road.x * (0.2 + lamps.y), road.y * (0.2 + lamps.x)) * step(14.0, shore);
    let quay = step(shore, 4.0) * lamps.y;
    return vec3f(0.02, 0.011, 0.014) + vec3f(1.0, 0.36, 0.08) * (0.8 * lit + 6.0 * quay);
}

fn water(at: vec2f, ray: vec3f, uv: vec2f) -> vec3f {
    let drift = 0.4 * view.seconds;
    let waves = noise(at / vec2f(16.0, 5.0) + drift) + noise(at / vec2f(5.0, 2.0) - drift);
    let swell = waves.xy - 1.0;
    // The camera under the water sees the picture upside down. Ripples draw each light out.
    let mirrored = vec2f(uv.x, 1.0 - uv.y) + swell * vec2f(0.02, 0.09) * -ray.y;
    var sum = vec3f(0.0);
    for (var i = -2.0; i <= 2.0; i += 1.0) {
        let streak = vec2f(0.0, 0.02 * i * ray.y);
        sum += textureSampleLevel(reflection, smoothly, mirrored + streak, 0.0).rgb;
    }
    let miss = (reflect(ray, normalize(vec3f(0.16 * swell.x, 1.0, 0.1 * swell.y))) - SUN).xy;
    let glitter = vec3f(2.2, 0.7, 0.12) * exp(-dot(miss * miss, vec2f(1500.0, 130.0)));
    return glitter + sum / 5.0 * mix(0.35, 1.0, pow(1.0 + ray.y, 5.0));
}
