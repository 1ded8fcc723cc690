__global__ void k(int* a) {
    half h = 1;
}

//@ size 8
//@ entry k
//@ plan == unsupported at line 2: ...16-bit floats...
