// One sum for each work-group, whose size is a power of two. Items stride over all n values, then fold in local memory.
kernel void reduce(global long *sums, global const int *values, uint n, local long *partial) {
    size_t item = get_local_id(0);
    long sum = 0;
    for (size_t i = get_global_id(0); i < n; i += get_global_size(0))
        sum += values[i];
    partial[item] = sum;

    for (size_t reach = get_local_size(0) / 2; reach > 0; reach /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item < reach)
            partial[item] += partial[item + reach];
    }
    if (item == 0)
        sums[get_group_id(0)] = partial[0];
}
