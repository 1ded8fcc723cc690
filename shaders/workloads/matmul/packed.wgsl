// Each returns an operand's element, or 0 if out of bounds.
// Clamping, unlike an `if`, lets several loads overlap.
fn load_a(row: u32, column: u32) -> f32 {
    let coord = min(vec2(row, column), vec2(params.n - 1));
    return select(0.0, a[coord.x * params.n + coord.y], max(row, column) < params.n);
}

fn load_b(row: u32, column: u32) -> f32 {
    let coord = min(vec2(row, column), vec2(params.n - 1));
    return select(0.0, b[coord.x * params.n + coord.y], max(row, column) < params.n);
}

// Split-K: each range of k has its own workgroups and its own
// layer of partial sums. This kernel adds the layers.
@compute @workgroup_size(WG)
fn add_layers(@builtin(global_invocation_id) id: vec3u) {
    let column = id.x;
    let top = 4 * id.y;
    let pitch = params.side;
    // Four rows per thread, so that four loads are in flight.
    let offsets = min(top + vec4(0, 1, 2, 3), vec4(pitch - 1)) * pitch + min(column, pitch - 1);
    var sums = vec4f();
    for (var layer = 0u; layer < params.count; layer++) {
        let indices = layer * pitch * pitch + offsets;
        sums += vec4(layers[indices.x], layers[indices.y], layers[indices.z], layers[indices.w]);
    }
    for (var j = 0u; j < 4; j++) {
        if !GUARD || (top + j < params.n && column < params.n) {
            output[(top + j) * params.n + column] = sums[j];
        }
    }
}

/* launch
fn add_layers(layers, count, pitch) {
    dispatch("add_layers", [groups(n, WG), groups(n, 4)], #{ layers, count, side: pitch });
}
*/

struct Params {
    n: u32,
    // The length of one range of k, and of all, including padding.
    stretch: u32,
    depth: u32,
    // The first k of this dispatch, unless the grid's z selects it.
    begin: u32,
    // The number of layers, and their width and height.
    count: u32,
    side: u32,
}

@group(0) @binding(6) var<storage, read_write> layers: array<f32>;
