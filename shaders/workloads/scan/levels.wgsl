const WG = 256u;
alias T = u32;
struct Params { n: u32 }

@group(0) @binding(3)
var<storage, read_write> totals: array<u32>;
