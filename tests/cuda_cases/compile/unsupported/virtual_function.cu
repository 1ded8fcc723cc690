__global__ void k(int* a) {
    struct S { virtual int f() { return 1; } };
}

//@ size 8
//@ entry k
//@ plan == unsupported at line 2: ...virtual...
