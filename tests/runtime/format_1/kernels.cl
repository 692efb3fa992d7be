// The modules and reflections beside this file were made from it by the release that wrote format 1. Never remake them.
global int launches = 10;
global int *global counter = &launches;

kernel void count(global int *out, int step, local int *tile) {
    size_t i = get_global_id(0) - get_global_offset(0);
    if (step < 0) __builtin_trap();
    tile[get_local_id(0)] = get_global_id(0) * step + get_work_dim();
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = tile[get_local_id(0) ^ 1];
    if (i == 0) out[get_global_size(0)] = ++*counter;
}

kernel void wide(global long *out, long16 values) { *out = values.s0 + values.sf; }
