__global__ void k(unsigned* a, unsigned long long seed) {
    a[0] = seed;
    a[1] = seed >> 32;
}

void solve(unsigned* a) {
    k<<<1, 1>>>(a, 0x9e3779b97f4a7c15ull);
}

//@ size 2
//@ output hex == 7f4a7c15 9e3779b9
//@ disable-64-bit-types
//@ output hex == 7f4a7c15 9e3779b9
