#include "tuning.h"
#ifndef SCALE
#define SCALE 1
#endif

__global__ void k(int* a) { a[0] = SCALE; }

//@ size 8
//@ plan == unsupported at line 2: this conditional tests SCALE...
