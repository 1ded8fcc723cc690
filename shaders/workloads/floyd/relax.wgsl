// Row k and column k cannot improve in round k, so the
// elements that many threads read are never written.
fn relax_path(i: u32, j: u32, k: u32) {
    let n = params.n;
    let via_k = paths[i * n + k] + paths[k * n + j];
    if via_k < paths[i * n + j] { paths[i * n + j] = via_k; }
}

@group(0) @binding(1)
var<storage, read_write> paths: array<u32>;
