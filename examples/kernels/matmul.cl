#define TILE 8

static float element(global const float *matrix, int row, int column, int rows, int columns) {
    return row < rows && column < columns ? matrix[row * columns + column] : 0.0f;
}

// c (m by n) = a (m by k) times b (k by n), all row-major. No size has to be a multiple of the tile.
__attribute__((reqd_work_group_size(TILE, TILE, 1)))
kernel void matmul(global float *c, global const float *a, global const float *b, int m, int n, int k) {
    local float a_tile[TILE][TILE], b_tile[TILE][TILE];
    int x = get_local_id(0), y = get_local_id(1);
    int column = get_global_id(0), row = get_global_id(1);

    float sum = 0.0f;
    for (int start = 0; start < k; start += TILE) {
        a_tile[y][x] = element(a, row, start + x, m, k);
        b_tile[y][x] = element(b, start + y, column, k, n);
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int i = 0; i < TILE; i++)
            sum += a_tile[y][i] * b_tile[i][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (row < m && column < n)
        c[row * n + column] = sum;
}
