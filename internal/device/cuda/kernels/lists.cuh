// Kernels over lists of numbers. Atomic operations only count, or take a minimum, so no result depends on their order.

// countBelow returns how many of some ascending values are less than limit.
INLINE int countBelow(const int* values, int count, int limit) {
    int low = 0, high = count;
    while (low < high) {
        int middle = low + (high - low) / 2;
        if (values[middle] < limit) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

// rowOfEdge returns the row with offsets[row] ≤ edge < offsets[row + 1].
INLINE int rowOfEdge(const int* offsets, int rows, int edge) { return countBelow(offsets, rows, edge + 1) - 1; }

KERNEL(countFrom, int count, Out<int> out, int first) {
    if (int item = itemOfThread(); item < count) out[item] = first + item;
}

// out[i] = source[picks[i]].
KERNEL(pickSources, int rows, int cols, Out<float> out, In<float> own, In<float> halo, int split, In<int> picks) {
    int row = itemOfThread();
    if (row >= rows) return;
    const float* source = sourceRow(own, halo, split, picks[row], cols);
    widest(cols, [&](auto zero) {
        using F = decltype(zero);
        eachColumn<F>(cols, [&](int c) { store(rowOf(out, row, cols) + c, load<F>(source + c)); });
    });
}

// out[places[i]] = x[i].
KERNEL(scatterRows, int rows, int cols, Out<float> out, In<float> x, In<int> places) {
    int row = itemOfThread();
    if (row < rows) eachColumn<Floats<1>>(cols, [&](int c) { rowOf(out, places[row], cols)[c] = rowOf(x, row, cols)[c]; });
}

KERNEL(concealFold, int count, Out<int> out, In<int> numbers, In<int> nodes, Key key, unsigned fold, unsigned folds) {
    if (int item = itemOfThread(); item < count) out[item] = bitsOf(key, nodes[item]) % folds == fold ? 0 : numbers[item];
}

// A scan adds up runs of values, scans those sums, and then scans each run from its start.
KERNEL(sumRuns, int runs, int runLength, int count, Out<int> out, In<int> values) {
    int run = itemOfThread();
    if (run >= runs) return;
    int first = run * runLength, end = first + min(runLength, count - first), sum = 0;
#pragma unroll 16
    for (int i = first; i < end; i++) sum += values[i];
    out[run] = sum;
}

// It replaces each value by the sum of those before it. starts is null for a single run.
KERNEL(scanRuns, int runs, int runLength, int count, int* values, In<int> starts) {
    int run = itemOfThread();
    if (run >= runs) return;
    int first = run * runLength, end = first + min(runLength, count - first), sum = starts ? starts[run] : 0;
#pragma unroll 16
    for (int i = first; i < end; i++) {
        int value = values[i];
        values[i] = sum;
        sum += value;
    }
}

// It cuts rows into segments, as split in layout.go does. Those of pieces follow the rows' own, and
// taken counts the pieces and the hubs so far. Segments that are not set stay unused.
KERNEL(splitRows, int rows, In<int> offsets, int segmentEdges, Out<Segment> segments, Out<Segment> hubs, int* taken) {
    int row = itemOfThread();
    if (row >= rows) return;
    int first = offsets[row], end = offsets[row + 1];
    if (end - first <= segmentEdges) {
        segments[row] = {row, first, end, -1};
        return;
    }
    int length = max(segmentEdges, int(sqrt(double(end - first)))), pieces = (end - first - 1) / length + 1;
    int firstPiece = atomicAdd(taken, pieces);
    hubs[atomicAdd(taken + 1, 1)] = {row, firstPiece, firstPiece + pieces, -1};
    for (int i = 0; i < pieces; i++) {
        int start = first + i * length;
        segments[rows + firstPiece + i] = {row, start, start + min(length, end - start), firstPiece + i};
    }
}

// Edges are listed by source in four steps: count them, deal them to their sources in any order, sort each list, and read them.

KERNEL(countBySource, int edges, int* counts, In<int> sources) {
    if (int edge = itemOfThread(); edge < edges) atomicAdd(counts + sources[edge], 1);
}

KERNEL(dealToSources, int edges, Out<int> origins, In<int> offsets, int* dealt, In<int> sources) {
    int edge = itemOfThread();
    if (edge < edges) origins[offsets[sources[edge]] + atomicAdd(dealt + sources[edge], 1)] = edge;
}

// Each source's list is made of ascending runs. This merges them, so many ways at a time:
// an edge's place in its group is the number of smaller ones there.
KERNEL(mergeRuns, int edges, int runLength, int ways, Out<int> out, In<int> origins, In<int> offsets, In<int> sources) {
    int item = itemOfThread();
    if (item >= edges) return;
    using Long = long long;
    int edge = origins[item], first = offsets[sources[edge]], end = offsets[sources[edge] + 1];
    Long groupLength = Long(runLength) * ways;
    Long start = first + (item - first) / groupLength * groupLength, stop = min(start + groupLength, Long(end)), place = start;
    for (Long run = start; run < stop; run += runLength) place += countBelow(origins + run, int(min(Long(runLength), stop - run)), edge);
    out[place] = edge;
}

// It gives the edges by source their targets and, unless those are null, their weights.
KERNEL(readOrigins, int edges, Out<int> targets, Out<float> out, In<int> origins, In<int> offsets, int rows, In<float> weights) {
    int item = itemOfThread();
    if (item >= edges) return;
    targets[item] = rowOfEdge(offsets, rows, origins[item]);
    if (weights) out[item] = weights[origins[item]];
}
