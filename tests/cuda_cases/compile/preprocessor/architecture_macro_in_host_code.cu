#ifdef __CUDA_ARCH__
#define SCALE 2
#else
#define SCALE 1
#endif

__global__ void k(int* a) { a[0] = SCALE; }

void solve(int* a) { k<<<SCALE, 1>>>(a); }

//@ size 8
//@ plan == unsupported at line 1: host code depends...
