// One padding element after every 32 shifts each row of
// the tile by one bank, which avoids the bank conflicts.

fn get_slot(i: u32) -> u32 { return i + i / 32; }
