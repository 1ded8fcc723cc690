__global__ void k(int* a) {
    a[0] = 1;
}

//@ guard-hint == ...return...
