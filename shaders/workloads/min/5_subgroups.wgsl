// Each thread first reduces 32 values in registers,
// loaded 16 bytes at a time. Then a subgroup reduces
// its lanes in one instruction, with no barrier.

const VECTORS = 8u;
var<workgroup> group_min: atomic<u32>;

@compute @workgroup_size(WG)
fn main(
    @builtin(workgroup_id) group: vec3u,
    @builtin(local_invocation_index) t: u32,
    @builtin(subgroup_invocation_id) lane: u32,
) {
    if t == 0 { atomicStore(&group_min, IDENTITY); }
    let base = group.x * WG * VECTORS;
    let is_full = !GUARD || base + WG * VECTORS <= params.n / 4;
    var min4 = vec4(IDENTITY);
    if is_full {
        for (var v = 0u; v < VECTORS; v++) {
            min4 = min(min4, input[base + v * WG + t]);
        }
    } else {
        for (var i = 4 * base + t; i < params.n; i += WG) {
            min4.x = min(min4.x, input[i / 4][i % 4]);
        }
    }
    let min2 = min(min4.xy, min4.zw);
    let minimum = subgroupMin(min(min2.x, min2.y));
    workgroupBarrier();
    if lane == 0 { atomicMin(&group_min, minimum); }
    workgroupBarrier();
    if t == 0 { update_min(atomicLoad(&group_min)); }
}

/* launch
clear(output, 0xffffffff);
dispatch("main", groups(n, 4 * VECTORS * WG));
*/

override WG: u32 = 256;

alias T = vec4u;
struct Params { n: u32 }
