// Kernels for attention, with a team for each head of each segment. scores has a row per source:
// its score as a source in each head, then as a target. Values per edge are [edges, heads].

// Head is a team's item. Past the last item it has no edges, and stays for its warp's shuffles.
struct Head {
    Segment segment;
    int index;
    bool real;

    __device__ Head(int count, const Segment* segments, int heads) : real(itemOfThread() < count) {
        segment = real ? segments[itemOfThread() / heads] : Segment{}, index = itemOfThread() % heads;
        if (segment.row < 0) real = false, segment = Segment{};
    }

    // eachEdge deals the edges to the lanes.
    template <class Visit> __device__ void eachEdge(Visit visit) const {
#pragma unroll 1
        for (int edge = segment.first + threadIdx.x; edge < segment.end; edge += teamLanes) visit(edge);
    }

    __device__ bool stores() const { return real && threadIdx.x == 0; }
};

// Softmax is a set of scores as their peak and Σ exp(score − peak).
struct alignas(8) Softmax {
    float peak = -3e38f, sum = 0;

    __device__ float of(float score) const { return expf(score - peak) / sum; }

    __device__ void join(Softmax other) {
        float ratio = expf(-fabsf(peak - other.peak));
        sum = peak < other.peak ? sum * ratio + other.sum : sum + other.sum * ratio;
        peak = fmaxf(peak, other.peak);
    }
};

INLINE float rawScore(const float* scores, int heads, int head, int source, int target) {
    return rowOf(scores, source, 2 * heads)[head] + rowOf(scores, target, 2 * heads)[heads + head];
}

INLINE float leaky(float score, float slope) { return fmaxf(score, score * slope); }

// A row of out is a Softmax for each of cols/2 heads.
KERNEL(softmaxEdges, REDUCTION, In<int> sources, In<float> scores, float slope) {
    Head head(count, segments, cols / 2);
    Softmax own;
    head.eachEdge([&](int edge) { own.join({leaky(rawScore(scores, cols / 2, head.index, sources[edge], head.segment.row), slope), 1}); });
    float peak = acrossTeam(own.peak, Larger{}), sum = acrossTeam(own.sum * expf(own.peak - peak), Sum{});
    if (head.stores()) reinterpret_cast<Softmax*>(resultOf(head.segment, out, stride, pieces, cols))[head.index] = {peak, sum};
}

KERNEL(softmaxPieces, REDUCTION) {
    if (itemOfThread() >= count) return;
    Segment hub = segments[itemOfThread()];
    if (hub.row < 0) return;
    eachColumn<Floats<1>>(cols / 2, [&](int head) {
        Softmax all;
        for (int piece = hub.first; piece < hub.end; piece++) all.join(reinterpret_cast<const Softmax*>(rowOf(pieces, piece, cols))[head]);
        reinterpret_cast<Softmax*>(rowOf(out, hub.row, stride))[head] = all;
    });
}

// out = dropout(α).
KERNEL(coefficients, int count, In<Segment> segments, int heads, Out<float> out, In<int> sources, In<float> scores, In<Softmax> softmaxes,
       float slope, Key key, In<int> nodes, unsigned threshold, float factor) {
    Head head(count, segments, heads);
    int target = head.segment.row;
    Softmax softmax = rowOf(softmaxes, target, heads)[head.index];
    unsigned bits = threshold ? bitsOf(keyWith(key, head.index), nodes[target]) : 0;
    head.eachEdge([&](int edge) {
        int source = sources[edge];
        float alpha = softmax.of(leaky(rawScore(scores, heads, head.index, source, target), slope));
        rowOf(out, edge, heads)[head.index] = threshold ? alpha * survival(bits, nodes[source], threshold, factor) : alpha;
    });
}

// Over edges by source, with a = dropped[origins[e]] and i = targets[e]: out[j] = Σ_e a·g[i], and
// dots[origins[e]] = α·dα = a·(g[i]·source[j]). Reading g is the cost, so one pass does both.
KERNEL(returnAttention, REDUCTION, In<int> targets, In<int> origins, In<float> own, In<float> halo, int split, In<float> g, In<float> dropped,
       int heads, Out<float> dots) {
    Head head(count, segments, heads);
    Segment s = head.segment;
    int width = cols / heads, start = head.index * width;
    widest(width, [&](auto zero) {
        using F = decltype(zero);
        constexpr int span = 2, step = teamLanes * F::size;  // a lane has span vectors, step apart
        for (int first = 0; first < width; first += span * step) {
            int column = first + threadIdx.x * F::size;
            auto loadAt = [&](const float* row, int v) { return column + v * step < width ? load<F>(row + start + column + v * step) : zero; };
            F x[span], sum[span] = {};
            EACH(v, span) x[v] = loadAt(sourceRow(own, halo, split, s.row, cols), v);
            for (int edge = s.first; __any_sync(wholeWarp, edge < s.end); edge += edgeBatch) {
                F dy[edgeBatch][span] = {};
                float weights[edgeBatch] = {}, *place = nullptr, mine = 0;  // lane b stores the dot of the batch's edge b
                EACH(b, edgeBatch) if (edge + b < s.end) {
                    EACH(v, span) dy[b][v] = loadAt(rowOf(g, targets[edge + b], cols), v);
                    weights[b] = rowOf(dropped, origins[edge + b], heads)[head.index];
                    if (int(threadIdx.x) == b) place = rowOf(dots, origins[edge + b], heads) + head.index;
                }
                EACH(b, edgeBatch) {
                    float dot = 0;
                    EACH(v, span) EACH(k, F::size) dot += dy[b][v].v[k] * x[v].v[k], sum[v].v[k] += weights[b] * dy[b][v].v[k];
                    dot = weights[b] * acrossTeam(dot, Sum{});
                    if (int(threadIdx.x) == b) mine = dot;
                }
                if (place) *place = first ? *place + mine : mine;
            }
            EACH(v, span) if (head.real && column + v * step < width) store(resultOf(s, out, stride, pieces, cols) + start + column + v * step, sum[v]);
        }
    });
}

// sumByHead stores Σ term(edge), where a row has a column for each head.
template <class Term> INLINE void sumByHead(Head head, int heads, float* out, int stride, float* pieces, Term term) {
    float sum = 0;
    head.eachEdge([&](int edge) { sum += term(edge); });
    sum = acrossTeam(sum, Sum{});
    if (head.stores()) resultOf(head.segment, out, stride, pieces, heads)[head.index] = sum;
}

// out[i] = Σ_e values[e], or given origins, Σ_e values[origins[e]].
KERNEL(sumEdges, REDUCTION, In<float> values, In<int> origins) {
    Head head(count, segments, cols);
    sumByHead(head, cols, out, stride, pieces, [&](int edge) { return rowOf(values, origins ? origins[edge] : edge, cols)[head.index]; });
}

// It turns dots into (α·dα − α·expected[i])·leaky'(raw), the gradient of each edge's
// raw score, where expected[i] = Σ_j α·dα. out is their sum by target.
KERNEL(scoreGradients, REDUCTION, In<int> sources, In<float> scores, In<Softmax> softmaxes, float slope, float* dots, In<float> expected) {
    Head head(count, segments, cols);
    int target = head.segment.row;
    Softmax softmax = rowOf(softmaxes, target, cols)[head.index];
    float mean = rowOf(expected, target, cols)[head.index];
    sumByHead(head, cols, out, stride, pieces, [&](int edge) {
        float raw = rawScore(scores, cols, head.index, sources[edge], target), &dot = rowOf(dots, edge, cols)[head.index];
        return dot = (dot - softmax.of(leaky(raw, slope)) * mean) * (raw > 0 ? 1.0f : slope);
    });
}
