__global__ void k(int* a) {}

__global__ void later(float m[][]) {}

//@ size 8
//@ entry later
//@ plan == error at line 3: ...rows of this array have no length...
