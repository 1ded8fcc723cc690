struct Record {
    unsigned long long tag;
    bool flag;
    unsigned padding[4];
};

__global__ void k(const int* x) {
    int one = x[0];
    Record s[2] = {};
    unsigned char count = 1;
    unsigned long long mask = count;
    switch (s[one & 1].tag & mask) {
        case 0:
            count--;
            break;
        case 1:
            s[one & 1].padding[1]++;
            break;
        case 2:
            count *= 3;
    }
    printf("%d", count);
}

// Minimized from a generated program that NVIDIA driver 580 miscompiled or failed to compile.
//@ workgroup 1
//@ fill x 1
//@ printf == 0
