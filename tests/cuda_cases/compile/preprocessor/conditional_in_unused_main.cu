#include "timer.h"
#define SCALE 1

__global__ void k(int* a) { a[0] = SCALE; }

int main() {
#ifdef VERBOSE
#endif
}

//@ size 8
//@ plan == ok
