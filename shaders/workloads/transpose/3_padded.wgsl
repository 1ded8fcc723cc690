// One padding element per row shifts the next row by
// one bank, so a column spans all 32 banks.

override PITCH = TILE + 1;
