// Kernels for attention's coefficients. scores has a row per source: its score
// as a source in each head, then as a target. Values per edge are [edges, heads].

// Softmax is a set of scores as their peak and Σ exp(score − peak).
struct alignas(8) Softmax {
    float peak, sum;

    __device__ float of(float score) const { return expf(score - peak) / sum; }
};

INLINE float rawScore(const float* scores, int heads, int head, int source, int target) {
    return rowOf(scores, source, 2 * heads)[head] + rowOf(scores, target, 2 * heads)[heads + head];
}

INLINE float leaky(float score, float slope) { return fmaxf(score, score * slope); }

template <class Visit> INLINE void eachHead(int count, const Segment* segments, int heads, Visit visit) {
    if (itemOfThread() >= count) return;
    Segment s = segments[itemOfThread()];
    eachColumn<Floats<1>>(heads, [&](int head) { visit(s, head); });
}

// joinSoftmaxes stores, for each head, the union of part(segment, edge, head). A row is cols/2 of Softmax.
template <class Part> INLINE void joinSoftmaxes(REDUCTION, Part part) {
    eachHead(count, segments, cols / 2, [&](Segment s, int head) {
        Softmax all{-INFINITY, 0};
#pragma unroll 4
        for (int edge = s.first; edge < s.end; edge++) all.peak = fmaxf(all.peak, part(s, edge, head).peak);
#pragma unroll 4
        for (int edge = s.first; edge < s.end; edge++) {
            Softmax one = part(s, edge, head);
            all.sum += one.sum * expf(one.peak - all.peak);
        }
        reinterpret_cast<Softmax*>(resultOf(s, out, stride, pieces, cols))[head] = all;
    });
}

KERNEL(softmaxEdges, REDUCTION, In<int> sources, In<float> scores, float slope) {
    joinSoftmaxes(count, segments, cols, out, stride, pieces, [&](Segment s, int edge, int head) {
        return Softmax{leaky(rawScore(scores, cols / 2, head, sources[edge], s.row), slope), 1};
    });
}

KERNEL(softmaxPieces, REDUCTION) {
    joinSoftmaxes(count, segments, cols, out, stride, nullptr,
                  [&](Segment, int piece, int head) { return reinterpret_cast<const Softmax*>(rowOf(pieces, piece, cols))[head]; });
}

// out = dropout(α).
KERNEL(coefficients, int count, In<Segment> segments, int heads, Out<float> out, In<int> sources, In<float> scores, In<Softmax> softmaxes,
       float slope, In<int> nodes, Key key, unsigned threshold, float factor) {
    eachHead(count, segments, heads, [&](Segment s, int head) {
        Softmax softmax = rowOf(softmaxes, s.row, heads)[head];
        unsigned bits = threshold ? bitsOf(keyWith(key, head), nodes[s.row]) : 0;
#pragma unroll 4
        for (int edge = s.first; edge < s.end; edge++) {
            int source = sources[edge];
            float alpha = softmax.of(leaky(rawScore(scores, heads, head, source, s.row), slope));
            rowOf(out, edge, heads)[head] = threshold ? alpha * survival(bits, nodes[source], threshold, factor) : alpha;
        }
    });
}

// out = α·dα = dropout(α)·(g[i]·source[j]) in the head blockIdx.y, with a team per segment.
KERNEL(edgeDots, int count, In<Segment> segments, int cols, int heads, Out<float> out, In<int> sources, In<float> own, In<float> halo, int split,
       In<float> g, In<float> dropped) {
    if (itemOfThread() >= count) return;
    Segment s = segments[itemOfThread()];
    int head = blockIdx.y, width = cols / heads;
    const float* gradient = rowOf(g, s.row, cols) + head * width;
    widest(width, [&](auto zero) {
        using F = decltype(zero);
        for (int edge = s.first; edge < s.end; edge += edgeBatch) {
            const float* rows[edgeBatch];
            float dots[edgeBatch] = {};
            EACH(b, edgeBatch) rows[b] = sourceRow(own, halo, split, sources[min(edge + b, s.end - 1)], cols) + head * width;
            eachColumn<F>(width, [&](int c) {
                F dy = load<F>(gradient + c);
                EACH(b, edgeBatch) {
                    F values = load<F>(rows[b] + c);
                    EACH(k, F::size) dots[b] += dy.v[k] * values.v[k];
                }
            });
            float mine = 0;  // lane b stores the batch's edge b
            EACH(b, edgeBatch) {
                float dot = acrossTeam(dots[b], Sum{});
                if (int(threadIdx.x) == b) mine = dot;
            }
            int stored = edge + threadIdx.x;
            if (stored < min(edge + edgeBatch, s.end)) rowOf(out, stored, heads)[head] = mine * rowOf(dropped, stored, heads)[head];
        }
    });
}

// out = (α·dα − α·expected[i])·leaky'(raw), the gradient of each edge's raw
// score, where expected[i] = Σ_j α·dα.
KERNEL(scoreGradients, int count, In<Segment> segments, int heads, Out<float> out, In<int> sources, In<float> scores, In<Softmax> softmaxes,
       float slope, In<float> dots, In<float> expected) {
    eachHead(count, segments, heads, [&](Segment s, int head) {
        Softmax softmax = rowOf(softmaxes, s.row, heads)[head];
        float mean = rowOf(expected, s.row, heads)[head];
#pragma unroll 4
        for (int edge = s.first; edge < s.end; edge++) {
            float raw = rawScore(scores, heads, head, sources[edge], s.row);
            rowOf(out, edge, heads)[head] = (rowOf(dots, edge, heads)[head] - softmax.of(leaky(raw, slope)) * mean) * (raw > 0 ? 1.0f : slope);
        }
    });
}
