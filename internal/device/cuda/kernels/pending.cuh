// Elementwise work that is done as a matrix is read, so that its result is never stored.

// As backend.Function.
enum Function { identity, relu, elu };

// With z = x·scale + shift, a pending matrix is dropout(f(z)) for x = values.
// Given a gate, it is the gradient dropout(values)·f'(z) for x = gate.
struct Pending {
    const float *values, *gate;
    const float *scale, *shift;  // both or neither
    int f;
    const unsigned* bits;  // of each row; null without dropout
    unsigned threshold;
    float factor;

    // Columns is what is the same for some columns in every row.
    template <class F> struct Columns {
        int first;
        F scale, shift;
    };

    template <class F> __device__ Columns<F> columns(int first) const { return {first, loadOr<F>(scale, first, 1), loadOr<F>(shift, first, 0)}; }

    __device__ unsigned bitsAt(int row) const { return bits ? bits[row] : 0; }

    __device__ float survivalAt(unsigned row, int column) const { return survival(row, column, threshold, factor); }

    // activated takes z, and survives(k) for its k-th value. Each choice is made once for all of them.
    template <class F, class Survives> __device__ F activated(F z, Survives survives) const {
        if (f == relu) EACH(k, F::size) z.v[k] = z.v[k] < 0 ? 0.0f : z.v[k];
        if (f == elu) EACH(k, F::size) {
            float below = __expf(z.v[k]) - 1;
            z.v[k] = z.v[k] < 0 ? below : z.v[k];
        }
        if (bits) EACH(k, F::size) z.v[k] *= survives(k);
        return z;
    }

    template <class F, class Survives> __device__ F gated(F g, F z, Survives survives) const {
        if (f == relu) EACH(k, F::size) g.v[k] = z.v[k] > 0 ? g.v[k] : 0.0f;
        if (f == elu) EACH(k, F::size) g.v[k] *= __expf(fminf(z.v[k], 0));
        if (bits) EACH(k, F::size) g.v[k] *= survives(k);
        return g;
    }

    // Stored is some columns of a row as they lie in memory. Loading is apart
    // from finishing so that a thread can have many loads in flight.
    template <class F> struct Stored {
        F values, gate;
        unsigned bits;
    };

    template <class F> __device__ Stored<F> stored(int row, int cols, int first) const {
        return {load<F>(rowOf(values, row, cols) + first), gate ? load<F>(rowOf(gate, row, cols) + first) : F{}, bitsAt(row)};
    }

    template <class F> __device__ F finished(Stored<F> s, Columns<F> c) const {
        F z;
        EACH(k, F::size) z.v[k] = fmaf(gate ? s.gate.v[k] : s.values.v[k], c.scale.v[k], c.shift.v[k]);
        auto survives = [&](int k) { return survivalAt(s.bits, c.first + k); };
        return gate ? gated(s.values, z, survives) : activated(z, survives);
    }
};

// A kernel's parameters are single words, so it takes a Pending in pieces.
#define PENDING const float *values, const float *gate, In<float> scale, In<float> shift, int f, In<unsigned> bits, unsigned threshold, float factor
#define PENDING_MATRIX (Pending{values, gate, scale, shift, f, bits, threshold, factor})

KERNEL(drawRowBits, int rows, Out<unsigned> out, In<int> nodes, Key key) {
    if (int row = itemOfThread(); row < rows) out[row] = bitsOf(key, nodes[row]);
}
