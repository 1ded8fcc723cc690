__global__ void k(int* out) {
    {
        int i = 0;
        {
            for (; i < threadIdx.x; i++) {}
            out[threadIdx.x] = i;
        }
    }
}

//@ size 8
//@ workgroup 8
//@ output u32 == 0 1 2 3 4 5 6 7
