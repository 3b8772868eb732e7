// Quads of matrices whose rows are whole quads. `remaining` counts the elements to the row's end,
// and is never zero.

alias InputUnit = vec4<Input>;
alias OutputUnit = vec4<Output>;

fn a_quad(index: u32, remaining: u32) -> vec4<Input> {
    return a[index / 4u];
}

fn b_quad(index: u32, remaining: u32) -> vec4<Input> {
    return b[index / 4u];
}

fn output_quad(index: u32, remaining: u32) -> vec4<Output> {
    return output[index / 4u];
}

fn set_output_quad(index: u32, remaining: u32, quad: vec4<Output>) {
    output[index / 4u] = quad;
}
