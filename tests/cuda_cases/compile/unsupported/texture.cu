__global__ void k(int* a) {
    a[0] = tex2D<float>(a, 0, 0);
}

//@ size 8
//@ entry k
//@ plan == unsupported at line 2: ...textures...
