int host() { return 1; }

__global__ void k(int* a) {
    a[0] = host();
}

//@ size 8
//@ entry k
//@ plan == error at line 4: ...cannot call the host function 'host'...
