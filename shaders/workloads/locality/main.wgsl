@compute @workgroup_size(WG)
fn main(@builtin(global_invocation_id) id: vec3u) {
    var i = id.x;
    if GUARD && i >= params.n { return; }
    if i < params.n { i = get_index(i); }
    output[i] = input[i] + 1;
}

alias T = u32;
struct Params { n: u32, stride: u32, offset: u32 }

/* launch
dispatch("main", groups(n, WG), #{ offset: offset % n });
*/

override WG: u32 = 256;
