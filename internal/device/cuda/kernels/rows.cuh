// Kernels that sum along each row, with a team per row.

// With x̂ = (x − μ)/σ: out = x̂, or with g, out = (g − mean(g) − x̂·mean(g·x̂))/σ.
KERNEL(layerNorm, int rows, int cols, Out<float> out, In<float> x, In<float> g, float epsilon) {
    int row = itemOfThread();
    if (row >= rows) return;
    const float *values = rowOf(x, row, cols), *gradient = g ? rowOf(g, row, cols) : nullptr;
    widest(cols, [&](auto zero) {
        using F = decltype(zero);
        auto meanOf = [&](auto term) {
            float sum = 0;
            eachColumn<F>(cols, [&](int c) {
                F v = load<F>(values + c), dy = loadOr<F>(gradient, c, 0);
                EACH(k, F::size) sum += term(v.v[k], dy.v[k]);
            });
            return acrossTeam(sum, Sum{}) / cols;
        };
        float mean = meanOf([](float v, float) { return v; });
        float inverse = 1 / sqrtf(meanOf([&](float v, float) { return (v - mean) * (v - mean); }) + epsilon);
        float meanG = g ? meanOf([](float, float dy) { return dy; }) : 0;
        float meanDot = g ? meanOf([&](float v, float dy) { return dy * (v - mean) * inverse; }) : 0;
        eachColumn<F>(cols, [&](int c) {
            F v = load<F>(values + c), dy = loadOr<F>(gradient, c, 0);
            EACH(k, F::size) {
                float standard = (v.v[k] - mean) * inverse;
                v.v[k] = g ? (dy.v[k] - meanG - standard * meanDot) * inverse : standard;
            }
            store(rowOf(out, row, cols) + c, v);
        });
    });
}

// With p = softmax(z) and q = softmax(z/T), a row's gradient is
// labelWeight·(p − onehot) + teacherWeight·(q − teacher)/T. teacher may be null.
KERNEL(crossEntropy, int rows, int cols, Out<float> out, Out<double> losses, In<float> logits, In<int> labels, In<float> labelWeights,
       In<float> teacher, In<float> teacherWeights, float temperature) {
    int row = itemOfThread();
    if (row >= rows) return;
    using F = Floats<1>;
    const float* z = rowOf(logits, row, cols);
    float peak = z[0];
    eachColumn<F>(cols, [&](int c) { peak = fmaxf(peak, z[c]); });
    peak = acrossTeam(peak, Larger{});
    auto partition = [&](float scale) {
        float sum = 0;
        eachColumn<F>(cols, [&](int c) { sum += expf((z[c] - peak) * scale); });
        return acrossTeam(sum, Sum{});
    };
    float cooling = teacher ? 1 / temperature : 1;
    float hard = partition(1), soft = teacher ? partition(cooling) : 1;
    float weight = labelWeights[row], loss = 0;
    int label = labels[row];
    eachColumn<F>(cols, [&](int c) {
        float shifted = z[c] - peak, slope = weight * (expf(shifted) / hard - (c == label));
        if (c == label) loss += weight * (logf(hard) - shifted);
        if (teacher) {
            float wanted = rowOf(teacher, row, cols)[c];
            loss += teacherWeights[row] * wanted * (logf(soft) - shifted * cooling);
            slope += teacherWeights[row] * cooling * (expf(shifted * cooling) / soft - wanted);
        }
        rowOf(out, row, cols)[c] = slope;
    });
    loss = acrossTeam(loss, Sum{});
    if (threadIdx.x == 0) losses[row] = loss;
}
