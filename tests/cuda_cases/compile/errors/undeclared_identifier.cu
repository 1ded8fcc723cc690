__global__ void k(int* a) {
    a[j] = 1;
}

//@ size 8
//@ entry k
//@ plan == error at line 2: ...use of undeclared identifier 'j'...
