__global__ void k(int* a) {
    flaot x = 1;
}

//@ size 8
//@ entry k
//@ plan == error at line 2: ...unknown type name 'flaot'...
