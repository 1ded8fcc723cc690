__global__ void k(double* sum) {
    atomicAdd(sum, 0.25 * threadIdx.x);
}

//@ plan == ok
//@ requires 64-bit-atomics == skipped: ...
//@ output f64 == 8160
