// Quads of matrices whose rows have any length. `remaining` counts the elements to the row's end,
// and is never zero. Past that end `a` reads as zeros, and the others repeat their last column.

alias InputUnit = Input;
alias OutputUnit = Output;

fn within_row(index: u32, remaining: u32) -> vec4u {
    return index + min(vec4u(0u, 1u, 2u, 3u), vec4u(remaining - 1u));
}

fn a_quad(index: u32, remaining: u32) -> vec4<Input> {
    var quad = vec4(a[index], Input(), Input(), Input());
    if remaining > 1u { quad.y = a[index + 1u]; }
    if remaining > 2u { quad.z = a[index + 2u]; }
    if remaining > 3u { quad.w = a[index + 3u]; }
    return quad;
}

fn b_quad(index: u32, remaining: u32) -> vec4<Input> {
    let at = within_row(index, remaining);
    return vec4(b[at.x], b[at.y], b[at.z], b[at.w]);
}

fn output_quad(index: u32, remaining: u32) -> vec4<Output> {
    let at = within_row(index, remaining);
    return vec4(output[at.x], output[at.y], output[at.z], output[at.w]);
}

fn set_output_quad(index: u32, remaining: u32, quad: vec4<Output>) {
    output[index] = quad.x;
    if remaining > 1u { output[index + 1u] = quad.y; }
    if remaining > 2u { output[index + 2u] = quad.z; }
    if remaining > 3u { output[index + 3u] = quad.w; }
}
