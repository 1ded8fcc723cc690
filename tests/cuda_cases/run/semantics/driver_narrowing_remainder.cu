struct Record {
    unsigned long long tag;
    bool flag;
    unsigned padding[4];
};

__global__ void k(const int* x) {
    int one = x[0];
    Record s[2] = {{6u * one, one > 0, {}}, {2u * one, one > 0, {}}}, *q = &s[one & 1];
    int product = 7, other = (int)(((float)(one % 16) - 13.25 + 0.5f) * 256) & 60 | 1;
    for (int i = 0; i < 5 * one; i += 2) {
        product *= ((q->tag ^ s[1].flag) + s[1].tag) % 2;
        q->flag = false;
    }
    printf("%d %d", product, other);
}

// Minimized from a generated program that NVIDIA driver 580 miscompiled or failed to compile.
//@ workgroup 1
//@ fill x 1
//@ printf == 0 1
