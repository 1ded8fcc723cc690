#include "device_launch_parameters.h"
#ifndef SCALE
#define SCALE 1
#endif

__global__ void k(int* a) { a[0] = SCALE; }

//@ size 8
//@ plan == ok
