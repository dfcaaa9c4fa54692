// Dense products on tensor cores, at the precision of float32.
//
// Tensor cores read 11 bits of a factor, so each is split into a high and a low
// part, and a·b is taken as lo·hi + hi·lo + hi·hi. They also round sums towards
// zero, so they add up only one chunk of the depth; chunks are added outside them.
//
// A block computes tiles of 128 rows and one or two panels, with three groups of 128
// threads. One splits the right factor into shared memory, a chunk ahead. The others
// take 64 rows each and the tensor cores by turns; between turns they do the left
// factor's pending work, in registers. Every width must be a multiple of 4.

constexpr int tileRows = 128, panelColumns = 64, chunkDepth = 32, groupThreads = 128;

// highPart rounds x to 11 bits.
INLINE float highPart(float x) { return fmaf(x, -0x1p13f, fmaf(x, 0x1p13f, x)); }

// Product is out[slab] = left·right, or += if adding, over each slab's share of the depth.
struct Product {
    int rows, cols, depth, slabDepth, tiles;
    float* out;
    Pending left;
    const float* right;
    bool adding;
    // Unless null, these are the factors of a second product of the same shape, which joins the sum.
    const float *secondLeft, *secondRight;
};

// Chunk walks through the work of one block.
template <int Panels> struct Chunk {
    int tile, row, column, slab, depth;
    bool second;

    __device__ static Chunk startOf(const Product& p, int tile) {
        int across = (p.cols - 1) / (Panels * panelColumns) + 1, down = (p.rows - 1) / tileRows + 1, slab = tile / across / down;
        return {tile, tile / across % down * tileRows, tile % across * Panels * panelColumns, slab, slab * p.slabDepth, false};
    }

    __device__ bool deepest(const Product& p) const { return depth + chunkDepth >= min(p.depth, (slab + 1) * p.slabDepth); }
    __device__ bool last(const Product& p) const { return deepest(p) && (second || !p.secondLeft); }

    __device__ Chunk next(const Product& p) const {
        if (last(p)) return startOf(p, tile + gridDim.x);
        return {tile, row, column, slab, deepest(p) ? slab * p.slabDepth : depth + chunkDepth, second || deepest(p)};
    }
};

// The order of the depth is free, and so are those of rows and columns. They are chosen to make accesses
// wide: what the tensor cores take for depth 4q + t of a chunk is depthOf(q, t).
INLINE int depthOf(int q, int t) { return q / 4 * 16 + 4 * t + q % 4; }

// Left is a thread's share of a chunk of the left factor: value 2q + h is rowAt(h) at depthOf(q, lane%4). Past
// the factor's edges it repeats values, which meet zeros or are not stored.
template <bool Transposed> struct Left {
    // As the factor is stored, the share has this many rows, each of pieces of F.
    static constexpr int rows = Transposed ? 8 : 2, pieces = Transposed ? 1 : 2;
    using F = Floats<Transposed ? 2 : 4>;

    F values[rows][pieces];
    unsigned bits[rows];
    Pending::Columns<F> columns[pieces];

    __device__ static int rowAt(int h) {
        int warp = threadIdx.x / 32, quad = threadIdx.x % 32 / 4;
        return 16 * warp + (Transposed ? 2 * quad + h : quad + 8 * h);
    }

    template <class Chunk> __device__ void fetch(const Product& p, Chunk chunk) {
        const float* factor = chunk.second ? p.secondLeft : p.left.values;
        int row = chunk.row, depth = chunk.depth, t = threadIdx.x % 4, height = Transposed ? p.depth : p.rows, width = Transposed ? p.rows : p.depth;
        EACH(c, pieces) columns[c] = p.left.columns<F>(min(Transposed ? row + rowAt(0) : depth + depthOf(4 * c, t), width - F::size));
        EACH(r, rows) {
            int stored = min(Transposed ? depth + depthOf(r, t) : row + rowAt(r), height - 1);
            EACH(c, pieces) values[r][c] = load<F>(rowOf(factor, stored, width) + columns[c].first);
            bits[r] = p.left.bitsAt(stored);
        }
    }

    __device__ Floats<16> finished(const Product& p) const {
        auto each = [&](auto term) {
            return [=](int i) {
                int column = Transposed ? i % 2 : i / 2;
                return term(Transposed ? i / 2 : i % 2, column / F::size, column % F::size);
            };
        };
        auto affine = each([&](int r, int c, int k) { return fmaf(values[r][c].v[k], columns[c].scale.v[k], columns[c].shift.v[k]); });
        Floats<16> z;
        EACH(i, 16) z.v[i] = affine(i);
        return p.left.activated(z, each([&](int r, int c, int k) { return p.left.survivalAt(bits[r], columns[c].first + k); }));
    }
};

// Right is a thread's share of a chunk of the right factor: for each panel's worth, four columns at the depths of one q.
template <int Panels> struct Right {
    static constexpr int columns = Panels * panelColumns, low = 8 * columns, size = 2 * low;
    Floats<4> at[Panels][4];

    __device__ static int quad() { return threadIdx.x % (columns / 4); }
    __device__ static int q(int n) { return (threadIdx.x % groupThreads + n * groupThreads) / (columns / 4); }

    __device__ void fetch(const Product& p, Chunk<Panels> chunk) {
        const float* factor = chunk.second ? p.secondRight : p.right;
        int column = chunk.column + 4 * quad();
        EACH(n, Panels) EACH(t, 4) {
            int row = chunk.depth + depthOf(q(n), t);
            at[n][t] = column < p.cols && row < p.depth ? load<Floats<4>>(rowOf(factor, row, p.cols) + column) : Floats<4>{};
        }
    }

    // The places of the columns keep lanes off each other's banks, and give each thread results in runs of four.
    __device__ void split(Floats<4>* buffer) const {
        EACH(n, Panels) EACH(k, 4) {
            Floats<4> hi, lo, *place = buffer + q(n) * columns + quad() / 8 * 32 + 8 * k + quad() % 4 * 2 + quad() % 8 / 4;
            EACH(t, 4) hi.v[t] = highPart(at[n][t].v[k]), lo.v[t] = at[n][t].v[k] - hi.v[t];
            place[0] = hi, place[low] = lo;
        }
    }
};

// Every group meets the others once before each chunk, and once at the end.
template <int Panels> INLINE void supplyChunks(const Product& p) {
    Right<Panels> right;
    auto chunk = Chunk<Panels>::startOf(p, blockIdx.x);
    right.fetch(p, chunk);
    for (int buffer = 0; chunk.tile < p.tiles; buffer ^= 1) {
        right.split(sharedMemory + buffer * right.size);
        publish();
        chunk = chunk.next(p);
        right.fetch(p, chunk);
        meet();
    }
    meet();
}

// deliver moves a finished tile from sums to the result.
template <bool Transposed, int Panels> INLINE void deliver(const Product& p, Chunk<Panels> c, Panel (&sums)[Panels]) {
    EACH(h, 2) {
        int row = c.row + Left<Transposed>::rowAt(h), column = c.column + 4 * (threadIdx.x % 4), left = row < p.rows ? p.cols - column : 0;
        float* out = rowOf(p.out, c.slab * p.rows + row, p.cols) + column;
        auto eachRun = [&](auto write) {
            EACH(run, 4 * Panels) {
                Floats<4> values;
                EACH(k, 4) values.v[k] = sums[run / 4].v[run % 4 / 2 * 16 + 4 * k + 2 * h + run % 2];
                if (16 * run < left) write(out + 16 * run, values);
            }
        };
        p.adding ? eachRun([](float* at, Floats<4> values) { addTo(at, values); }) : eachRun([](float* at, Floats<4> values) { store(at, values); });
    }
    EACH(n, Panels) sums[n] = {};
}

// multiplyChunk sets terms to the product of one chunk, taking its small terms first.
template <int Panels> INLINE void multiplyChunk(Panel (&terms)[Panels], Floats<4> (&hi)[4], Floats<4> (&lo)[4], const Floats<4>* right) {
    using R = Right<Panels>;
    beginProducts();
    EACH(term, 3) EACH(s, 4) EACH(n, Panels) {
        multiplyPanel(terms[n], term == 0 ? lo[s] : hi[s], right + (term == 1) * R::low + 2 * s * R::columns + n * panelColumns, R::columns, term + s > 0);
    }
    endProducts();
    awaitProducts();
    EACH(n, Panels) pin(terms[n]);
}

template <bool Transposed, int Panels> INLINE void multiplyChunks(const Product& p) {
    Left<Transposed> left;
    Panel sums[Panels] = {}, terms[Panels] = {};
    auto chunk = Chunk<Panels>::startOf(p, blockIdx.x);
    left.fetch(p, chunk);
    // One group meets the others just before its turn, and one just after.
    bool early = threadIdx.x < groupThreads;
    if (!early) meet();
    for (int buffer = 0; chunk.tile < p.tiles; buffer ^= 1) {
        Floats<16> values = left.finished(p);
        Floats<4> hi[4], lo[4];
        EACH(s, 4) {
            EACH(k, 4) hi[s].v[k] = highPart(values.v[4 * s + k]), lo[s].v[k] = values.v[4 * s + k] - hi[s].v[k];
            pin(hi[s]), pin(lo[s]);
        }
        auto next = chunk.next(p);
        left.fetch(p, next);
        if (early) meet();
        multiplyChunk(terms, hi, lo, sharedMemory + buffer * Right<Panels>::size);
        if (!early) meet();
        EACH(n, Panels) EACH(i, 32) sums[n].v[i] += terms[n].v[i];
        if (chunk.last(p)) deliver<Transposed>(p, chunk, sums);
        chunk = next;
    }
    if (early) meet();
}

template <bool Transposed, int Panels> INLINE void multiply(const Product& p) {
    if (threadIdx.x >= 2 * groupThreads) {
        giveRegisters<56>();
        supplyChunks<Panels>(p);
    } else {
        takeRegisters<224>();
        multiplyChunks<Transposed, Panels>(p);
    }
}

// The pending matrix has no gate. With a second product it has no work at all, and is not transposed.
#define PRODUCT(name, transposed, panels)                                                                                     \
    BOUNDED_KERNEL((3 * groupThreads, 1), name, int tiles, int rows, int cols, int depth, int slabDepth, float* out, PENDING, \
                   In<float> right, int adding, In<float> secondLeft, In<float> secondRight) {                                \
        multiply<transposed, panels>(                                                                                         \
            {rows, cols, depth, slabDepth, tiles, out, PENDING_MATRIX, right, adding != 0, transposed ? nullptr : secondLeft, secondRight}); \
    }

PRODUCT(multiplyNarrow, false, 1)
PRODUCT(multiplyWide, false, 2)
PRODUCT(multiplyTransposedNarrow, true, 1)
PRODUCT(multiplyTransposedWide, true, 2)
