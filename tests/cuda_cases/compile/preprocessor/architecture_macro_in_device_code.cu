#ifdef __CUDA_ARCH__
#define SCALE 2
#else
#define SCALE 1
#endif

__global__ void k(int* a) { a[0] = SCALE; }

//@ size 8
//@ plan == ok
