// Privatisation: each workgroup counts a large partition
// of the input into its own bins in shared memory, and
// adds them to the global bins once, at the end.

/* launch
let partition = choose_partition_size();
clear(output);
dispatch("main", groups(n, partition));
*/
