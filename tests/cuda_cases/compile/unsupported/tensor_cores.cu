__global__ void k(int* a) {
    wmma::fill_fragment(a, 0);
}

//@ size 8
//@ entry k
//@ plan == unsupported at line 2: ...tensor cores...
