// Each work-item turns one row of `width` scores into probabilities.
kernel void softmax(global float *scores, int width) {
  global float *row = scores + get_global_id(0) * width;
  float most = -INFINITY, sum = 0;
  for (int i = 0; i < width; i++) most = fmax(most, row[i]);
  for (int i = 0; i < width; i++) sum += exp(row[i] - most);
  for (int i = 0; i < width; i++) row[i] = exp(row[i] - most) / sum;
}
