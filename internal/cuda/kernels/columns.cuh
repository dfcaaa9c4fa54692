// Kernels in which a thread needs only its own columns.

// As backend.Function.
enum Function { identity, relu, elu };

INLINE float activated(int f, float x) { return f == identity || !(x < 0) ? x : f == relu ? 0.0f : expm1f(x); }
INLINE float slopeOf(int f, float x) { return f == identity || x > 0 ? 1.0f : f == relu ? 0.0f : expf(x); }

// With z = x·scale + shift: out = dropout(f(z)), or with g, out = dropout(g)·f'(z).
// scale, shift, g and, at threshold 0, nodes may be null.
KERNEL(activate, int rows, int cols, Out<float> out, In<float> x, In<float> g, In<float> scale, In<float> shift, int f,
       In<int> nodes, Key key, unsigned threshold, float factor) {
    int row = itemOfThread();
    if (row >= rows) return;
    unsigned bits = threshold ? bitsOf(key, nodes[row]) : 0;
    widest(cols, [&](auto zero) {
        using F = decltype(zero);
        eachColumn<F>(cols, [&](int c) {
            F y = load<F>(rowOf(x, row, cols) + c), a = loadOr<F>(scale, c, 1), b = loadOr<F>(shift, c, 0);
            F dy = g ? load<F>(rowOf(g, row, cols) + c) : zero;
            EACH(k, F::size) {
                float z = fmaf(y.v[k], a.v[k], b.v[k]);
                y.v[k] = (g ? dy.v[k] * slopeOf(f, z) : activated(f, z)) * survival(bits, c + k, threshold, factor);
            }
            store(rowOf(out, row, cols) + c, y);
        });
    });
}

// out = x·a + y·b + offset, where y is zero from yRows on. The vectors may be null.
KERNEL(combine, int rows, int cols, Out<float> out, In<float> x, In<float> y, int yRows, In<float> a, In<float> b, In<float> offset) {
    int row = itemOfThread();
    if (row >= rows) return;
    widest(cols, [&](auto zero) {
        using F = decltype(zero);
        eachColumn<F>(cols, [&](int c) {
            F left = load<F>(rowOf(x, row, cols) + c), right = row < yRows ? load<F>(rowOf(y, row, cols) + c) : zero;
            F ofX = loadOr<F>(a, c, 1), ofY = loadOr<F>(b, c, 1), sum = loadOr<F>(offset, c, 0);
            EACH(k, F::size) sum.v[k] = fmaf(left.v[k], ofX.v[k], fmaf(right.v[k], ofY.v[k], sum.v[k]));
            store(rowOf(out, row, cols) + c, sum);
        });
    });
}

// out[i] = x[picks[i]]. It packs halos and selects batches.
KERNEL(pickRows, int rows, int cols, Out<float> out, In<float> x, In<int> picks) {
    int row = itemOfThread();
    if (row >= rows) return;
    widest(cols, [&](auto zero) {
        using F = decltype(zero);
        eachColumn<F>(cols, [&](int c) { store(rowOf(out, row, cols) + c, load<F>(rowOf(x, picks[row], cols) + c)); });
    });
}

// A row of out holds Σ x and then Σ x·y, by column, over one run of rows.
KERNEL(sumColumns, int runs, int cols, Out<double> out, In<float> x, In<float> y, int rows, int runLength) {
    int run = itemOfThread();
    if (run >= runs) return;
    int first = run * runLength, end = first + min(runLength, rows - first);
    widest(cols, [&](auto zero) {
        using F = decltype(zero);
        eachColumn<F>(cols, [&](int c) {
            double sums[F::size] = {}, dots[F::size] = {};
#pragma unroll 4
            for (int row = first; row < end; row++) {
                F left = load<F>(rowOf(x, row, cols) + c), right = load<F>(rowOf(y, row, cols) + c);
                EACH(k, F::size) {
                    sums[k] += left.v[k];
                    dots[k] += double(left.v[k]) * right.v[k];
                }
            }
            EACH(k, F::size) {
                rowOf(out, run, 2 * cols)[c + k] = sums[k];
                rowOf(out, run, 2 * cols)[cols + c + k] = dots[k];
            }
        });
    });
}

// A row of out is the sum of one run of x's rows.
KERNEL(foldRows, int runs, int cols, Out<double> out, In<double> x, int rows, int runLength) {
    int run = itemOfThread();
    if (run >= runs) return;
    int first = run * runLength, end = first + min(runLength, rows - first);
    eachColumn<Floats<1>>(cols, [&](int c) {
        double sum = 0;
#pragma unroll 8
        for (int row = first; row < end; row++) sum += rowOf(x, row, cols)[c];
        rowOf(out, run, cols)[c] = sum;
    });
}
