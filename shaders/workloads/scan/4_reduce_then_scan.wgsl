// First reduce each tile, and scan the tile sums. Then
// scan each tile once, starting from its prefix: the
// array is read twice but written only once.

const ITEMS = 15u; // Odd, to avoid bank conflicts.
const TILE = ITEMS * WG;
var<workgroup> values: array<u32, TILE>;

fn load_input(i: u32) -> u32 {
    if i < params.n { return input[i]; }
    return 0;
}

@compute @workgroup_size(WG)
fn sum_tiles(
    @builtin(workgroup_id) group: vec3u,
    @builtin(local_invocation_index) t: u32,
) {
    let tile = group.x;
    var sum = 0u;
    for (var k = 0u; k < ITEMS; k++) {
        sum += load_input(tile * TILE + k * WG + t);
    }
    let total = scan_workgroup(t, sum).y;
    if t == 0 { totals[tile] = total; }
}

@compute @workgroup_size(WG)
fn scan_tiles(
    @builtin(workgroup_id) group: vec3u,
    @builtin(local_invocation_index) t: u32,
) {
    let tile = group.x;
    for (var k = 0u; k < ITEMS; k++) {
        values[k * WG + t] = load_input(tile * TILE + k * WG + t);
    }
    workgroupBarrier();
    var sum = 0u;
    for (var k = 0u; k < ITEMS; k++) {
        sum += values[t * ITEMS + k];
    }
    var prefix = scan_workgroup(t, sum).x;
    if tile > 0 { prefix += totals[tile]; }
    for (var k = 0u; k < ITEMS; k++) {
        let value = values[t * ITEMS + k];
        values[t * ITEMS + k] = prefix;
        prefix += value;
    }
    workgroupBarrier();
    for (var k = 0u; k < ITEMS; k++) {
        let i = tile * TILE + k * WG + t;
        if !GUARD || i < params.n { output[i] = values[k * WG + t]; }
    }
}

/* launch
// Between a level's two passes, the tile totals are
// scanned recursively.
fn scan_level(input, output, n) {
    let tiles = groups(n, TILE);
    let arrays = #{ input, output, n, totals: buffer(tiles) };
    if tiles == 1 { return dispatch("scan_tiles", 1, arrays); }
    let prefixes = buffer(tiles);
    dispatch("sum_tiles", tiles, arrays);
    scan_level(arrays.totals, prefixes, tiles);
    dispatch("scan_tiles", tiles, arrays + #{ totals: prefixes });
}
scan_level(input, output, n);
*/
