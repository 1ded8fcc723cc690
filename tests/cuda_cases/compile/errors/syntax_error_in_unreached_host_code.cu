__global__ void k(int* a) {
    a[0] = 1;
}

void solve(int* a, int n) {
    k<<<1, 1>>>(a);
    if (n < 0) {
        n = 1
    }
}

//@ plan == error at line 8: expected ';'...
