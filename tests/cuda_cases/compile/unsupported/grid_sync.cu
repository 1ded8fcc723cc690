__global__ void k(int* a) {
    cg::this_grid().sync();
}

//@ size 8
//@ entry k
//@ plan == unsupported at line 2: ...launch again...
