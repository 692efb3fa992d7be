// Lopsided, so that swapped or mirrored coordinates show.
constant float weights[3][3] = {{1, 2, 3}, {4, 5, 6}, {7, 8, 9}};

constant sampler_t repeat_edge = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

static void filter(write_only image2d_t out, read_only image2d_t in, sampler_t sampler) {
    int2 here = (int2)(get_global_id(0), get_global_id(1));
    if (here.x >= get_image_width(out) || here.y >= get_image_height(out))
        return;
    float4 sum = 0.0f;
    for (int y = 0; y < 3; y++)
        for (int x = 0; x < 3; x++)
            sum += weights[y][x] * read_imagef(in, sampler, here + (int2)(x - 1, y - 1));
    write_imagef(out, here, sum);
}

kernel void with_constant_sampler(write_only image2d_t out, read_only image2d_t in) {
    filter(out, in, repeat_edge);
}

kernel void with_given_sampler(write_only image2d_t out, read_only image2d_t in, sampler_t sampler) {
    filter(out, in, sampler);
}
