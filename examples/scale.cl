// x[i] *= factor, with one work-item for each i.
kernel void scale(global float *x, float factor) {
  float scaled = x[get_global_id(0)] * factor;
  x[get_global_id(0)] = scaled;
}
