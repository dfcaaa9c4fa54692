// Kernels that reduce over each row's edges.
//
// An item is a segment: a short row's edges, or one piece of a hub's, so that
// no warp waits for a long row. Pieces go to rows of their own, which a second
// kernel joins in order; for that one a segment is a hub's range of pieces.

struct alignas(16) Segment {
    int row;  // −1 for one that is unused
    int first, end;
    int piece;  // −1 for a whole row
};

// The parameters that every reduction starts with. Rows of out are stride apart.
#define REDUCTION int count, In<Segment> segments, int cols, Out<float> out, int stride, Out<float> pieces

// Edges are taken this many at a time, so that their loads are in flight together.
constexpr int edgeBatch = 4;

INLINE float* resultOf(Segment s, float* out, int stride, float* pieces, int cols) {
    return s.piece < 0 ? rowOf(out, s.row, stride) : rowOf(pieces, s.piece, cols);
}

INLINE const float* sourceRow(const float* own, const float* halo, int split, int source, int cols) {
    return source < split ? rowOf(own, source, cols) : rowOf(halo, source - split, cols);
}

// joinEdges joins term(edge) over a segment, starting from zero.
template <class F, class Join, class Term> INLINE F joinEdges(Segment s, Join join, Term term) {
    F total{};
    for (int edge = s.first; edge < s.end; edge += edgeBatch) {
        F terms[edgeBatch];
        EACH(b, edgeBatch) terms[b] = term(min(edge + b, s.end - 1));
        EACH(b, edgeBatch) EACH(k, F::size) total.v[k] = join(total.v[k], edge + b < s.end ? terms[b].v[k] : 0.0f);
    }
    return total;
}

// reduce stores the join of term(zero, row, edge, column) for this thread's
// segment. No vector crosses a multiple of width.
template <class Join, class Term> INLINE void reduce(REDUCTION, int width, Join join, Term term) {
    if (itemOfThread() >= count) return;
    Segment s = segments[itemOfThread()];
    if (s.row < 0) return;
    widest(width, [&](auto zero) {
        using F = decltype(zero);
        eachColumn<F>(cols, [&](int c) {
            store(resultOf(s, out, stride, pieces, cols) + c, joinEdges<F>(s, join, [&](int edge) { return term(zero, s.row, edge, c); }));
        });
    });
}

// out[i] = Σ_e weights[e, head]·source[sources[e]].
KERNEL(sumWeighted, REDUCTION, In<int> sources, In<float> own, In<float> halo, int split, In<float> weights, int heads) {
    int width = cols / heads;
    reduce(count, segments, cols, out, stride, pieces, width, Sum{}, [&](auto zero, int, int edge, int c) {
        using F = decltype(zero);
        F values = load<F>(sourceRow(own, halo, split, sources[edge], cols) + c);
        float weight = rowOf(weights, edge, heads)[c / width];
        EACH(k, F::size) values.v[k] *= weight;
        return values;
    });
}

// out[i] = max(0, max_e source[sources[e]]).
KERNEL(poolSources, REDUCTION, In<int> sources, In<float> own, In<float> halo, int split) {
    reduce(count, segments, cols, out, stride, pieces, cols, Larger{}, [&](auto zero, int, int edge, int c) {
        return load<decltype(zero)>(sourceRow(own, halo, split, sources[edge], cols) + c);
    });
}

// out[i] counts the sources that equal peaks[i].
KERNEL(countTies, REDUCTION, In<int> sources, In<float> own, In<float> halo, int split, In<float> peaks) {
    reduce(count, segments, cols, out, stride, pieces, cols, Sum{}, [&](auto zero, int row, int edge, int c) {
        using F = decltype(zero);
        F values = load<F>(sourceRow(own, halo, split, sources[edge], cols) + c), peak = load<F>(rowOf(peaks, row, cols) + c);
        EACH(k, F::size) values.v[k] = values.v[k] == peak.v[k];
        return values;
    });
}

// Over edges by source: out[j] = Σ g[i]/ties[i] over the targets i whose peak is source[j].
KERNEL(sharePeaks, REDUCTION, In<int> targets, In<float> own, In<float> halo, int split, In<float> peaks, In<float> ties, In<float> g) {
    reduce(count, segments, cols, out, stride, pieces, cols, Sum{}, [&](auto zero, int row, int edge, int c) {
        using F = decltype(zero);
        size_t at = size_t(targets[edge]) * cols + c;
        F values = load<F>(sourceRow(own, halo, split, row, cols) + c), peak = load<F>(peaks + at), dy = load<F>(g + at), tied = load<F>(ties + at);
        EACH(k, F::size) values.v[k] = values.v[k] == peak.v[k] ? dy.v[k] / tied.v[k] : 0.0f;
        return values;
    });
}

template <class Join> INLINE void joinPieces(REDUCTION, Join join) {
    reduce(count, segments, cols, out, stride, nullptr, cols, join,
           [&](auto zero, int, int piece, int c) { return load<decltype(zero)>(rowOf(pieces, piece, cols) + c); });
}

KERNEL(sumPieces, REDUCTION) { joinPieces(count, segments, cols, out, stride, pieces, Sum{}); }
KERNEL(poolPieces, REDUCTION) { joinPieces(count, segments, cols, out, stride, pieces, Larger{}); }

// out is the values of sparse features under dropout. When transposed, a
// segment's row is a feature and its indices are the features' rows.
KERNEL(dropEntries, int count, In<Segment> segments, Out<float> out, In<float> values, In<int> indices, int transposed,
       In<unsigned> bits, unsigned threshold, float factor) {
    if (itemOfThread() >= count) return;
    Segment s = segments[itemOfThread()];
    for (int e = s.first + threadIdx.x; e < s.end; e += blockDim.x) {
        int row = transposed ? indices[e] : s.row, column = transposed ? s.row : indices[e];
        out[e] = values[e] * survival(bits[row], column, threshold, factor);
    }
}
