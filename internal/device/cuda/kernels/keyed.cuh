// The generator of internal/keyed, bit for bit.

using Key = unsigned long long;

INLINE Key keyWith(Key key, int counter) {
    Key z = key + (Key(counter) + 1) * 0x9e3779b97f4a7c15ull;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9ull;
    z = (z ^ z >> 27) * 0x94d049bb133111ebull;
    return z ^ z >> 31;
}

INLINE unsigned bitsOf(Key key, int node) { return keyWith(key, node) >> 32; }

INLINE unsigned bitsAtColumn(unsigned row, int column) {
    unsigned x = row + unsigned(column) * 0x9e3779b1u;
    x = (x ^ x >> 16) * 0x7feb352du;
    return (x ^ x >> 15) * 0x846ca68bu;
}

// below turns 32 random bits into a number below n.
INLINE int below(int n, unsigned bits) { return int(Key(bits) * Key(n) >> 32); }

// survival is dropout's factor on one column of the row whose bits are given.
INLINE float survival(unsigned row, int column, unsigned threshold, float factor) {
    return bitsAtColumn(row, column) >> 1 < threshold ? 0.0f : factor;
}
