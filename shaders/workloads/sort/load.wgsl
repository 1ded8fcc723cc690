const WG = 256u;
alias T = u32;
const MAX_KEY = 0xffffffffu;

// Pads the last tile with MAX_KEY, which sorts last.
fn load_key(i: u32) -> u32 {
    return select(MAX_KEY, input[min(i, params.n - 1)], i < params.n);
}

// Brings key i's cache line into the cache for a later workgroup.
// WGSL has no prefetch instruction, so this is an ordinary load.
fn prefetch_key(i: u32) -> u32 { return input[min(i, params.n - 1)]; }

// Prevents dead-code elimination of the prefetch. n is never 0.
fn consume_prefetch(prefetched: u32) {
    if params.n == 0 { output[0] = prefetched; }
}
