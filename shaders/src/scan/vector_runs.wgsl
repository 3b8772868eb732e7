// Runs of four as one load or store each, which only whole tiles allow. `input_run` is defined before.

@group(0) @binding(1) var<storage, read_write> output: array<vec4<Value>>;

fn load_run(index: u32) -> vec4<Partial> {
    let run = input_run(index);
    return vec4(lift(run.x, 0u), lift(run.y, 0u), lift(run.z, 0u), lift(run.w, 0u));
}

fn store_run(index: u32, run: vec4<Partial>) {
    output[index] = vec4(finish(run.x), finish(run.y), finish(run.z), finish(run.w));
}
