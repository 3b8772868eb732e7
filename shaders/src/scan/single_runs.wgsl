// Runs of four, an item at a time, with none past the end.

fn load_run(index: u32) -> vec4<Partial> {
    var run = vec4(identity());
    for (var part = 0u; part < 4u; part++) {
        if 4u * index + part < scan.len {
            run[part] = item(4u * index + part, 0u);
        }
    }
    return run;
}

fn store_run(index: u32, run: vec4<Partial>) {
    for (var part = 0u; part < 4u; part++) {
        if 4u * index + part < scan.len {
            put(4u * index + part, run[part]);
        }
    }
}
