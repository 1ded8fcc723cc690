__global__ void k(double* sum) {
    if (atomicAdd(sum, 1.0) == 7) atomicAdd(sum, 0.5);
}

//@ plan == ok
//@ requires 64-bit-atomics == skipped: ...
//@ output f64 == 256.5
