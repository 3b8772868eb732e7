// Each thread makes one sum straight from the operands. A part takes every `parts`-th position, so
// that neighbouring threads read neighbouring elements even where `n` is one.

alias InputUnit = Input;
alias OutputUnit = Output;

var<private> a_index: u32;
var<private> b_index: u32;

fn take_one() -> Sum {
    let product = Sum(a[a_index]) * Sum(b[b_index]);
    a_index += shape.parts;
    b_index += shape.parts * shape.n;
    return product;
}

fn take_four() -> Sum {
    return (take_one() + take_one()) + (take_one() + take_one());
}

@compute @workgroup_size(THREADS)
fn main(
    @builtin(workgroup_id) group: vec3u,
    @builtin(num_workgroups) groups: vec3u,
    @builtin(local_invocation_index) lane: u32,
) {
    let result = group_index(group, groups) * THREADS + lane;
    if group_index(group, groups) >= shape.groups || result >= shape.results {
        return;
    }
    let part = result / shape.n % shape.parts;
    let row = result / shape.n / shape.parts;
    let matrix = row / shape.m;
    a_index = matrix * shape.a_stride + row % shape.m * shape.k + part;
    b_index = matrix * shape.b_stride + part * shape.n + result % shape.n;
    var sum = Sum();
    var left = (shape.k - part - 1u) / shape.parts + 1u;
    for (; left >= 8u; left -= 8u) {
        sum += take_four() + take_four();
    }
    for (; left > 0u; left--) {
        sum += take_one();
    }
    output[result] = Output(sum);
}
