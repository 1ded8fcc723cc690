// A workgroup copies a tile of each matrix into shared
// memory, where each value is reused 16 times.

const TILE = 16u;
var<workgroup> a_tile: array<array<f32, TILE>, TILE>;
var<workgroup> b_tile: array<array<f32, TILE>, TILE>;

@compute @workgroup_size(TILE, TILE)
fn main(
    @builtin(global_invocation_id) id: vec3u,
    @builtin(local_invocation_id) t: vec3u,
) {
    let row = id.y;
    let column = id.x;
    let n = params.n;
    var sum = 0.0;
    for (var start = 0u; start < n; start += TILE) {
        var a_value = 0.0;
        var b_value = 0.0;
        if row < n && start + t.x < n {
            a_value = a[row * n + start + t.x];
        }
        if column < n && start + t.y < n {
            b_value = b[(start + t.y) * n + column];
        }
        a_tile[t.y][t.x] = a_value;
        b_tile[t.y][t.x] = b_value;
        workgroupBarrier();
        for (var k = 0u; k < TILE; k++) {
            sum += a_tile[t.y][k] * b_tile[k][t.x];
        }
        workgroupBarrier();
    }
    // Guard only here: all threads must reach the barriers.
    if !GUARD || (row < n && column < n) {
        output[row * n + column] = sum;
    }
}

/* launch
dispatch("main", [groups(n, TILE), groups(n, TILE)]);
*/
