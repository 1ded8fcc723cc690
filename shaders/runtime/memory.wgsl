// A plan's clear and copy steps. They are dispatches so that
// the same timestamp queries cover them and the kernels.

struct Params { begin: u32, end: u32, value: u32 }

@group(0) @binding(1) var<uniform> params: Params;
@group(0) @binding(2) var<storage, read_write> output: array<u32>;
@group(0) @binding(3) var<storage, read> input: array<u32>;

const WG = 256u;

@compute @workgroup_size(WG)
fn clear(
    @builtin(global_invocation_id) id: vec3u,
    @builtin(num_workgroups) groups: vec3u,
) {
    for (var i = params.begin + id.x; i < params.end; i += groups.x * WG) {
        output[i] = params.value;
    }
}

@compute @workgroup_size(WG)
fn copy(
    @builtin(global_invocation_id) id: vec3u,
    @builtin(num_workgroups) groups: vec3u,
) {
    for (var i = params.begin + id.x; i < params.end; i += groups.x * WG) {
        output[i] = input[i];
    }
}
