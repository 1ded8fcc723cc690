@group(0) @binding(1)
var<storage, read> x: array<T>;
@group(0) @binding(2)
var<storage, read> y: array<T>;
@group(0) @binding(3)
var<storage, read_write> output: array<T>;
