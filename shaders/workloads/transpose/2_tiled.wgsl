// A workgroup transposes a tile in shared memory, so that
// its global reads and writes both coalesce. But each
// tile column is in one bank, which causes conflicts.

override PITCH = TILE;
