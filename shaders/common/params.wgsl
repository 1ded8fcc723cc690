// gpulab sets GUARD before it compiles the kernel.
override GUARD: bool = true;

@group(0) @binding(0)
var<uniform> params: Params;
