__global__ void k(int* a) {
    const int c = a[0]; c++;
}

//@ size 8
//@ entry k
//@ plan == error at line 2: ...read-only...
