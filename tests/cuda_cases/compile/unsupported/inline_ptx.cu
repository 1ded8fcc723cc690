__global__ void k(int* a) {
    asm("exit;");
}

//@ size 8
//@ entry k
//@ plan == unsupported at line 2: ...inline PTX...
