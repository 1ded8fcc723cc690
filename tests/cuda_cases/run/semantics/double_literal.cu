__global__ void k(const int* x, int* above) {
    above[0] = x[0] / 10.0f > 0.1;
}

//@ workgroup 1
//@ fill x 1
//@ output u32 == 1
//@ note == none
//@ disable-64-bit-types
//@ output u32 == 0
//@ note == ...computed in float...
