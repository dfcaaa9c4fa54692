// The arithmetic of batch norm between its column sums and its result, as in program/batchnorm.go.

// sums is Σ x and then Σ x², and parameters γ and then β. vectors gets the scale, the shift, the mean
// and the unbiased variance, and moments the mean and 1/σ.
KERNEL(normMoments, int cols, int rows, Out<float> vectors, Out<double> moments, In<double> sums, In<float> parameters, double epsilon) {
    int c = itemOfThread();
    if (c >= cols) return;
    double count = max(rows, 1), mean = sums[c] / count, variance = sums[cols + c] / count - mean * mean;
    if (variance < 0) variance = 0;
    double inverse = 1 / sqrt(variance + epsilon), factor = parameters[c] * inverse;
    vectors[c] = factor;
    vectors[cols + c] = parameters[cols + c] - mean * factor;
    vectors[2 * cols + c] = mean;
    vectors[3 * cols + c] = variance * count / max(rows - 1, 1);
    moments[c] = mean;
    moments[cols + c] = inverse;
}

// sums is Σ g and then Σ g·x. out gets a, b and c of dx = g·a + x·b + c, and then dγ and dβ.
KERNEL(normSlopes, int cols, int rows, Out<float> out, In<double> sums, In<float> scale, In<double> moments) {
    int c = itemOfThread();
    if (c >= cols) return;
    double mean = moments[c], inverse = moments[cols + c], dBeta = sums[c], dGamma = (sums[cols + c] - mean * dBeta) * inverse;
    double factor = double(scale[c]) / max(rows, 1), slope = -factor * dGamma * inverse;
    out[c] = scale[c];
    out[cols + c] = slope;
    out[2 * cols + c] = -factor * dBeta - slope * mean;
    out[3 * cols + c] = dGamma;
    out[4 * cols + c] = dBeta;
}
