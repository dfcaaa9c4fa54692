// Kernels in which a thread needs only its own columns.

// Rows are taken this many at a time, so that their loads are in flight together.
constexpr int rowBatch = 4;

// eachRow calls visit(row, x[row], y[row]) for some columns of the rows from first up to end. y is zero from yRows on.
template <class F, class Visit> INLINE void eachRow(int first, int end, int cols, int c, Pending x, const float* y, int yRows, Visit visit) {
    auto columns = x.columns<F>(c);
    for (int row = first; row < end; row += rowBatch) {
        Pending::Stored<F> left[rowBatch];
        F right[rowBatch];
        EACH(b, rowBatch) {
            int at = min(row + b, end - 1);
            left[b] = x.stored<F>(at, cols, c), right[b] = at < yRows ? load<F>(rowOf(y, at, cols) + c) : F{};
        }
        EACH(b, rowBatch) if (row + b < end) visit(row + b, x.finished(left[b], columns), right[b]);
    }
}

// out = x·a + y·b + offset, where y is zero from yRows on. vectors is the three one
// after the other, or null for 1, 1 and 0. out may be x's values.
KERNEL(combine, int runs, int runLength, int rows, int cols, float* out, PENDING, const float* y, int yRows, In<float> vectors) {
    if (itemOfThread() >= runs) return;
    int first = itemOfThread() * runLength, end = first + min(runLength, rows - first);
    widest(cols, [&](auto zero) {
        using F = decltype(zero);
        eachColumn<F>(cols, [&](int c) {
            F ofX = loadOr<F>(vectors, c, 1), ofY = loadOr<F>(vectors, cols + c, 1), constant = loadOr<F>(vectors, 2 * cols + c, 0);
            eachRow<F>(first, end, cols, c, PENDING_MATRIX, y, yRows, [&](int row, F left, F right) {
                EACH(k, F::size) left.v[k] = fmaf(left.v[k], ofX.v[k], fmaf(right.v[k], ofY.v[k], constant.v[k]));
                store(rowOf(out, row, cols) + c, left);
            });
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

KERNEL(copyWords, int count, Out<unsigned> out, In<unsigned> words) {
    if (int item = itemOfThread(); item < count) out[item] = words[item];
}

// out = xᵀ, for matrices as small as weights.
KERNEL(transpose, int rows, int cols, Out<float> out, In<float> x) {
    int row = itemOfThread();
    if (row < rows) eachColumn<Floats<1>>(cols, [&](int c) { rowOf(out, row, cols)[c] = rowOf(x, c, rows)[row]; });
}

// A row of out holds Σ x and then Σ x·y, by column, over one run of rows. A null y stands for x.
KERNEL(sumColumns, int runs, int runLength, int rows, int cols, Out<double> out, PENDING, const float* y) {
    int run = itemOfThread();
    if (run >= runs) return;
    int first = run * runLength, end = first + min(runLength, rows - first);
    widest(cols, [&](auto zero) {
        using F = decltype(zero);
        eachColumn<F>(cols, [&](int c) {
            double sums[F::size] = {}, dots[F::size] = {};
            eachRow<F>(first, end, cols, c, PENDING_MATRIX, y, y ? rows : 0, [&](int, F left, F right) {
                EACH(k, F::size) {
                    sums[k] += left.v[k];
                    dots[k] += double(left.v[k]) * (y ? right.v[k] : left.v[k]);
                }
            });
            EACH(k, F::size) {
                rowOf(out, run, 2 * cols)[c + k] = sums[k];
                rowOf(out, run, 2 * cols)[cols + c + k] = dots[k];
            }
        });
    });
}

template <class T> INLINE double sumOfColumn(const T* x, int cols, int c, int first, int end) {
    double sum = 0;
#pragma unroll 16
    for (int row = first; row < end; row++) sum += rowOf(x, row, cols)[c];
    return sum;
}

// A row of out is the sum of one run of x's rows. Each of its values is an item.
KERNEL(foldRows, int count, int runLength, int rows, int cols, Out<double> out, In<double> x) {
    int item = itemOfThread(), first = item / cols * runLength;
    if (item < count) out[item] = sumOfColumn(x, cols, item % cols, first, first + min(runLength, rows - first));
}

// out is the sum of some matrices of count values, which lie one after the other.
KERNEL(foldSlabs, int count, Out<float> out, In<float> slabs, int slabCount) {
    if (int c = itemOfThread(); c < count) out[c] = sumOfColumn(slabs, count, c, 0, slabCount);
}
