@group(0) @binding(1)
var<storage, read> input: array<T>;
@group(0) @binding(2)
var<storage, read_write> output: array<T>;
