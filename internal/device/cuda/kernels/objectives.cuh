// The losses and scores of device.Objectives.

// softplus is log(1 + eᶻ), and sigmoid its slope. Both keep a NaN.
INLINE float softplus(float z) { return fmaxf(z, 0) + log1pf(expf(-fabsf(z))); }

INLINE float sigmoid(float z) {
    float e = expf(-fabsf(z));
    return (z < 0 ? e : 1) / (1 + e);
}

struct Term {
    float loss, slope;
};

// compared is Huber's loss where there is a bend, and else the binary cross-entropy.
INLINE Term compared(float z, float target, float bend) {
    if (bend == 0) return {softplus(z) - z * target, sigmoid(z) - target};
    float miss = z - target, slope = fminf(fmaxf(miss, -bend), bend);
    return {slope * (miss - slope / 2), slope};
}

// A team has a row. A term that weighs nothing reads no target. teacher may be null.
KERNEL(valueLoss, int rows, int cols, Out<float> out, Out<double> losses, In<float> outputs, In<float> labels, In<float> labelWeights,
       In<float> teacher, In<float> teacherWeights, float temperature, float bend) {
    int row = itemOfThread();
    if (row >= rows) return;
    float ofLabel = labelWeights[row], ofTeacher = teacher ? teacherWeights[row] : 0, loss = 0;
    eachColumn<Floats<1>>(cols, [&](int c) {
        float z = rowOf(outputs, row, cols)[c], slope = 0;
        if (ofLabel != 0) {
            Term term = compared(z, rowOf(labels, row, cols)[c], bend);
            loss += ofLabel * term.loss;
            slope += ofLabel * term.slope;
        }
        if (ofTeacher != 0) {
            Term term = compared(z / temperature, rowOf(teacher, row, cols)[c], bend);
            loss += ofTeacher * term.loss;
            slope += ofTeacher * term.slope / temperature;
        }
        rowOf(out, row, cols)[c] = slope;
    });
    loss = acrossTeam(loss, Sum{});
    if (threadIdx.x == 0) losses[row] = loss;
}

// Pool p is members[starts[p]] up to members[starts[p + 1]].
KERNEL(drawNegatives, int edges, Out<int> out, In<int> sources, In<int> offsets, int rows, In<int> nodes, In<int> starts, In<int> members,
       int stride, Key key) {
    int edge = itemOfThread();
    if (edge >= edges) return;
    int source = sources[edge];
    if (source < 0) {
        int pool = ~source, row = rowOfEdge(offsets, rows, edge);
        unsigned bits = bitsAtColumn(bitsOf(key, nodes[row]), (edge - offsets[row]) / stride);
        source = members[starts[pool] + below(starts[pool + 1] - starts[pool], bits)];
    }
    out[edge] = source;
}

// A team has a pair: an edge, or where offsets is null, two successive sources.
KERNEL(pairDots, int pairs, int cols, Out<float> out, In<int> sources, In<int> offsets, int rows, In<float> own, In<float> halo, int split) {
    int pair = itemOfThread();
    if (pair >= pairs) return;
    const float* left = sourceRow(own, halo, split, offsets ? rowOfEdge(offsets, rows, pair) : sources[2 * pair], cols);
    const float* right = sourceRow(own, halo, split, offsets ? sources[pair] : sources[2 * pair + 1], cols);
    float dot = 0;
    eachColumn<Floats<1>>(cols, [&](int c) { dot += left[c] * right[c]; });
    dot = acrossTeam(dot, Sum{});
    if (threadIdx.x == 0) out[pair] = dot;
}

// These two replace each product by the loss's derivative for it.

KERNEL(logisticPairs, int pairs, float* dots, Out<double> losses, float weight, float offset) {
    int pair = itemOfThread();
    if (pair >= pairs) return;
    float sign = pair % 2 ? -1 : 1, margin = sign * (dots[pair] - offset);
    losses[pair] = double(weight) * softplus(-margin);
    dots[pair] = -sign * weight * sigmoid(-margin);
}

// With Z = Σ eⁿ and q = Z/(eᵖ + Z), the derivatives are −q for p, and Σq·eⁿ/Z for n.
KERNEL(softmaxPairs, int rows, float* dots, Out<double> losses, In<int> offsets, int negatives, float weight) {
    int row = itemOfThread();
    if (row >= rows) return;
    losses[row] = 0;
    float* own = dots + offsets[row];
    int count = offsets[row + 1] - offsets[row];
    if (count == 0) return;
    float peak = own[0], sum = 0;
    for (int i = 0; i < negatives; i++) peak = fmaxf(peak, own[i]);
    for (int i = 0; i < negatives; i++) sum += expf(own[i] - peak);
    float logZ = peak + logf(sum);
    double loss = 0, shares = 0;
    for (int i = negatives; i < count; i++) {
        float margin = own[i] - logZ, share = weight * sigmoid(-margin);
        loss += double(weight) * softplus(-margin);
        shares += share;
        own[i] = -share;
    }
    for (int i = 0; i < negatives; i++) own[i] = float(shares) * expf(own[i] - peak) / sum;
    losses[row] = loss;
}

// Likeliest is a row's first largest logit, and Σ exp((z − that)/temperature).
struct Likeliest {
    int column = 0;
    float sum = 0;

    __device__ Likeliest(const float* z, int cols, float temperature) {
        for (int c = 1; c < cols; c++) column = z[c] > z[column] ? c : column;
        for (int c = 0; c < cols; c++) sum += expf((z[c] - z[column]) / temperature);
    }
};

KERNEL(likeliest, int rows, int cols, Out<float> out, In<float> logits, float temperature) {
    int row = itemOfThread();
    if (row >= rows) return;
    Likeliest best(rowOf(logits, row, cols), cols, temperature);
    rowOf(out, row, 2)[0] = best.column;
    rowOf(out, row, 2)[1] = 1 / best.sum;
}

KERNEL(tally, int rows, int cols, Out<double> losses, int* counts, In<float> logits, In<int> labels) {
    constexpr float widestGap = 50;  // the CPU's softmax has the same floor
    int row = itemOfThread();
    if (row >= rows) return;
    const float* z = rowOf(logits, row, cols);
    Likeliest best(z, cols, 1);
    int label = labels[row];
    losses[row] = logf(best.sum) + fminf(z[best.column] - z[label], widestGap);
    atomicAdd(counts + 3 * label, 1);
    atomicAdd(counts + 3 * best.column + 1, 1);
    if (best.column == label) atomicAdd(counts + 3 * label + 2, 1);
}
