// A workgroup's tile of the output, and the slices of `a` and `b` that it passes through workgroup
// memory, DEPTH positions at a time. Everything moves in quads: four neighbours in a row.

struct Tile { matrix: u32, part: u32, top: u32, left: u32, first: u32, end: u32 }

// Where a quad of the tile goes, and how many elements its row has from there on.
struct Place { index: u32, remaining: u32, is_inside: bool }

const A_QUADS = DEPTH / 4u;
const B_QUADS = COLUMNS / 4u;
const A_PITCH = A_QUADS + PADDING;
const B_PITCH = B_QUADS + PADDING;

var<workgroup> a_slice: array<vec4<Held>, ROWS * A_PITCH>;
var<workgroup> b_slice: array<vec4<Held>, DEPTH * B_PITCH>;

var<private> tile: Tile;
var<private> a_fetched: array<vec4<Input>, A_FETCHES>;
var<private> b_fetched: array<vec4<Input>, B_FETCHES>;

fn find_tile(index: u32) -> Tile {
    let across = (shape.n - 1u) / COLUMNS + 1u;
    let down = (shape.m - 1u) / ROWS + 1u;
    let layer = index / across / down;
    let first = layer % shape.parts * shape.part_len;
    let end = first + min(shape.part_len, shape.k - first);
    let top = index / across % down * ROWS;
    return Tile(layer / shape.parts, layer % shape.parts, top, index % across * COLUMNS, first, end);
}

fn a_slot(row: u32, quad: u32) -> u32 {
    return row * A_PITCH + quad;
}

fn b_slot(row: u32, quad: u32) -> u32 {
    return row * B_PITCH + quad;
}

// Starts to read this thread's share of the slices at `position`.
//
// Past the end of `k` both operands are zero, so padding never multiplies an infinity. Past `m` or `n`
// real elements are read again, and reach only sums that are not stored.
fn fetch(lane: u32, position: u32) {
    let a_column = position + lane % A_QUADS * 4u;
    for (var i = 0u; i < A_FETCHES; i++) {
        let row = min(tile.top + lane / A_QUADS + i * (LANES / A_QUADS), shape.m - 1u);
        a_fetched[i] = vec4<Input>();
        if a_column < tile.end {
            a_fetched[i] = a_quad(tile.matrix * shape.a_stride + row * shape.k + a_column, tile.end - a_column);
        }
    }
    let b_column = min(tile.left + lane % B_QUADS * 4u, (shape.n - 1u) & ~3u);
    for (var i = 0u; i < B_FETCHES; i++) {
        let row = position + lane / B_QUADS + i * (LANES / B_QUADS);
        b_fetched[i] = vec4<Input>();
        if row < tile.end {
            b_fetched[i] = b_quad(tile.matrix * shape.b_stride + row * shape.n + b_column, shape.n - b_column);
        }
    }
}

// Shares what was fetched with the workgroup, once all of it is done with the slices before.
fn publish(lane: u32) {
    workgroupBarrier();
    for (var i = 0u; i < A_FETCHES; i++) {
        a_slice[a_slot(lane / A_QUADS + i * (LANES / A_QUADS), lane % A_QUADS)] = vec4<Held>(a_fetched[i]);
    }
    for (var i = 0u; i < B_FETCHES; i++) {
        b_slice[b_slot(lane / B_QUADS + i * (LANES / B_QUADS), lane % B_QUADS)] = vec4<Held>(b_fetched[i]);
    }
    workgroupBarrier();
}

fn output_place(row: u32, quad: u32) -> Place {
    let column = tile.left + quad * 4u;
    let output_row = tile.matrix * shape.m + tile.top + row;
    let is_inside = tile.top + row < shape.m && column < shape.n;
    return Place((output_row * shape.parts + tile.part) * shape.n + column, shape.n - column, is_inside);
}

fn put(row: u32, quad: u32, sums: vec4<Sum>) {
    let place = output_place(row, quad);
    if place.is_inside {
        set_output_quad(place.index, place.remaining, vec4<Output>(sums));
    }
}

// What this thread put there before.
fn taken_back(row: u32, quad: u32) -> vec4<Sum> {
    let place = output_place(row, quad);
    var sums = vec4<Sum>();
    if place.is_inside {
        sums = vec4<Sum>(output_quad(place.index, place.remaining));
    }
    return sums;
}
