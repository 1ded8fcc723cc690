const TILE = 2 * WG;
var<workgroup> tree: array<u32, TILE + TILE / 32>;

@compute @workgroup_size(WG)
fn scan_tiles(
    @builtin(workgroup_id) group: vec3u,
    @builtin(local_invocation_index) t: u32,
) {
    let tile = group.x;
    for (var k = t; k < TILE; k += WG) {
        let i = tile * TILE + k;
        var value = 0u;
        if i < params.n { value = input[i]; }
        tree[get_slot(k)] = value;
    }
    for (var stride = 1u; stride < TILE; stride *= 2) {
        workgroupBarrier();
        let right = 2 * stride * (t + 1) - 1;
        if right < TILE {
            tree[get_slot(right)] += tree[get_slot(right - stride)];
        }
    }
    if t == 0 {
        totals[tile] = tree[get_slot(TILE - 1)];
        tree[get_slot(TILE - 1)] = 0;
    }
    for (var stride = WG; stride > 0; stride /= 2) {
        workgroupBarrier();
        let right = 2 * stride * (t + 1) - 1;
        if right < TILE {
            let left = tree[get_slot(right - stride)];
            let prefix = tree[get_slot(right)];
            tree[get_slot(right - stride)] = prefix;
            tree[get_slot(right)] = prefix + left;
        }
    }
    workgroupBarrier();
    for (var k = t; k < TILE; k += WG) {
        let i = tile * TILE + k;
        if !GUARD || i < params.n { output[i] = tree[get_slot(k)]; }
    }
}

// Adds each tile's prefix, from the scanned `totals`.
@compute @workgroup_size(WG)
fn add_totals(
    @builtin(workgroup_id) group: vec3u,
    @builtin(local_invocation_index) t: u32,
) {
    let tile = group.x;
    for (var k = t; k < TILE; k += WG) {
        let i = tile * TILE + k;
        if i < params.n { output[i] += totals[tile]; }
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
    dispatch("scan_tiles", tiles, arrays);
    scan_level(arrays.totals, prefixes, tiles);
    dispatch("add_totals", tiles, arrays + #{ totals: prefixes });
}
scan_level(input, output, n);
*/
