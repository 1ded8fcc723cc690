__global__ void k(int* out) {
    int t = threadIdx.x, sum = t;
    __shared__ int s[64];
    volatile int* v = s;
    s[t] = 1;
    __syncthreads();
    if (t < 32) {
        for (int gap = 32; gap > 0; gap /= 2) v[t] += v[t + gap];
    }
    __syncthreads();
    for (int gap = 16; gap > 0; gap /= 2) sum += __shfl_xor_sync(~0u, sum, gap);
    out[t] = sum + 10000 * s[0] + __popc(__ballot_sync(~0u, t % 4 == 0)) +
             (int)__shfl_up_sync(~0u, (double)t, 1, 8);
}

//@ size 64
//@ workgroup 64
//@ plan == ok
//@ requires subgroup-width-32 == skipped: ...line 8 needs warps of 32...
//@ output u32 == 640504 640504 640505 640506 640507 640508 640509 640510 640512 640512 640513 640514 640515 640516 640517 640518 640520 640520 640521 640522 640523 640524 640525 640526 640528 640528 640529 640530 640531 640532 640533 640534 641560 641560 641561 641562 641563 641564 641565 641566 641568 641568 641569 641570 641571 641572 641573 641574 641576 641576 641577 641578 641579 641580 641581 641582 641584 641584 641585 641586 641587 641588 641589 641590
