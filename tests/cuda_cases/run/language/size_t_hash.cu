__global__ void k(unsigned* out) {
    size_t hash = 5381;
    for (int i = 0; i < threadIdx.x; i++) hash = hash * 33 + 1;
    out[threadIdx.x] = hash % 1000;
}

//@ size 8
//@ workgroup 8
//@ output u32 == 381 574 943 120 961 714 563 580
