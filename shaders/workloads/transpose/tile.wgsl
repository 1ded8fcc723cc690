override TILE: u32 = 32;
var<workgroup> tile: array<f32, TILE * PITCH>;

@compute @workgroup_size(WG, WG_Y)
fn main(
    @builtin(workgroup_id) group: vec3u,
    @builtin(local_invocation_id) t: vec3u,
) {
    // Consecutive workgroups write adjacent tiles, so that a
    // sector that spans two tiles is written at one time.
    let origin = group.yx * TILE;
    let n = params.n;
    for (var dy = 0u; dy < TILE; dy += WG_Y) {
        for (var dx = 0u; dx < TILE; dx += WG) {
            let local = t.xy + vec2(dx, dy);
            // Clamping, unlike an `if`, lets all the loads overlap.
            let xy = min(origin + local, vec2(n - 1));
            tile[local.y * PITCH + local.x] = input[xy.y * n + xy.x];
        }
    }
    workgroupBarrier();
    for (var dy = 0u; dy < TILE; dy += WG_Y) {
        for (var dx = 0u; dx < TILE; dx += WG) {
            let local = t.xy + vec2(dx, dy);
            let xy = origin.yx + local;
            if !GUARD || (xy.x < n && xy.y < n) {
                output[xy.y * n + xy.x] = tile[local.x * PITCH + local.y];
            }
        }
    }
}

/* launch
let fits_64 = limits.workgroup_bytes >= 4 * 64 * 65;
set_override("TILE", if fits_64 { 64 } else { 32 });
set_override("WG_Y", min(32, limits.workgroup_threads / 32));
dispatch("main", [groups(n, TILE), groups(n, TILE)]);
*/

const WG = 32u;
override WG_Y: u32 = 16;

alias T = f32;
