__global__ void k(int* a) {
    k<<<1, 1>>>(a);
}

//@ size 8
//@ entry k
//@ plan == unsupported at line 2: ...launch from the device...
