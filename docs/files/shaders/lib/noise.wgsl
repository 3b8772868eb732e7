const SEED = 7u;

fn hash(p: vec2u) -> f32 { return f32((p.x * 1973 + p.y * 9277) % 256) / 255; }
