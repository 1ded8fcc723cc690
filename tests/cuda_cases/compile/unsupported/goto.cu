__global__ void k(int* a) {
    goto end; end: ;
}

//@ size 8
//@ entry k
//@ plan == unsupported at line 2: ...goto...
