fn ramp(t: f32) -> vec4f { return vec4(t, t * t, 1 - t, 1); }
