#define BINS 256

// Count bytes: each work-group in local memory first, then into the global counts.
kernel void histogram(volatile global uint *counts, global const uchar *bytes, uint n) {
    local uint group_counts[BINS];
    for (size_t bin = get_local_id(0); bin < BINS; bin += get_local_size(0))
        group_counts[bin] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    for (size_t i = get_global_id(0); i < n; i += get_global_size(0))
        atomic_inc(&group_counts[bytes[i]]);
    barrier(CLK_LOCAL_MEM_FENCE);

    for (size_t bin = get_local_id(0); bin < BINS; bin += get_local_size(0))
        atomic_add(&counts[bin], group_counts[bin]);
}
