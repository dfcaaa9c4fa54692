// Kernels that draw a batch, as graph.Adjacency.Sample, graph.Frontier and program.Weighting do.
//
// The host does not know how many rows and edges a hop has until all are drawn. It launches
// a thread for as many as there can be, and a kernel reads the real number from memory.
//
// places has an entry for each of a type's own rows: its place in the batch, or all ones. While a hop
// is drawn, the edge e claims a source as own + e. The least claim wins, and a place beats them all.

KERNEL(startBatch, int count, Out<int> rows, Out<unsigned> places, Out<int> size, In<int> seeds) {
    int item = itemOfThread();
    if (item >= count) return;
    if (item == 0) *size = count;
    rows[item] = seeds[item];
    places[seeds[item]] = item;
}

KERNEL(endBatch, int count, Out<unsigned> places, In<int> rows) {
    if (int item = itemOfThread(); item < count) places[rows[item]] = ~0u;
}

// out is how many edges each target draws, and zero beyond the last.
KERNEL(countDraws, int count, Out<int> out, In<int> targets, In<int> rows, In<int> offsets, int fanout) {
    int target = itemOfThread();
    if (target >= count) return;
    int degree = target < *targets ? offsets[rows[target] + 1] - offsets[rows[target]] : 0;
    out[target] = min(degree, fanout);
}

// chosen gets the places that the drawn edges have among all. A target's first lane runs Floyd's algorithm, if there is a choice.
KERNEL(chooseEdges, int count, int* chosen, In<int> drawn, In<int> rows, In<int> offsets, In<int> nodes, Key key) {
    int target = itemOfThread();
    if (target >= count) return;
    int wanted = drawn[target + 1] - drawn[target];
    if (wanted == 0) return;
    int row = rows[target], first = offsets[row], spare = offsets[row + 1] - first - wanted;
    int* own = chosen + drawn[target];
    if (spare == 0) {
        for (int i = threadIdx.x; i < wanted; i += blockDim.x) own[i] = first + i;
        return;
    }
    if (threadIdx.x > 0) return;
    unsigned bits = bitsOf(key, nodes[row]);
    for (int i = 0; i < wanted; i++) {
        int candidate = first + below(spare + i + 1, bitsAtColumn(bits, i));
        bool taken = false;
        for (int j = 0; j < i; j++) taken |= own[j] == candidate;
        own[i] = taken ? first + spare + i : candidate;
    }
}

KERNEL(claimSources, int count, unsigned* places, In<int> edges, In<int> chosen, In<int> sources, unsigned own) {
    if (int e = itemOfThread(); e < count && e < *edges) atomicMin(places + sources[chosen[e]], own + e);
}

// out is 1 for each edge whose claim has won, and else 0.
KERNEL(markFirsts, int count, Out<int> out, In<unsigned> places, In<int> edges, In<int> chosen, In<int> sources, unsigned own) {
    if (int e = itemOfThread(); e < count) out[e] = e < *edges && places[sources[chosen[e]]] == own + e;
}

// ranks is the scan of those marks. The batch grows from *before rows to *after.
KERNEL(admitFirsts, int count, Out<int> rows, Out<unsigned> places, Out<int> after, In<int> before, In<int> ranks, In<int> chosen,
       In<int> sources) {
    int e = itemOfThread();
    if (e >= count) return;
    if (e == 0) *after = *before + ranks[count];
    if (ranks[e + 1] == ranks[e]) return;
    int place = *before + ranks[e], source = sources[chosen[e]];
    rows[place] = source;
    places[source] = place;
}

// As device.Weights.
enum Weights { noWeights, asGiven, byMean, bySymmetry };

// shareOf returns a row's factor on the weights of its edges.
INLINE float shareOf(float weight, int kind, int selfLoops) {
    double degree = double(weight) + selfLoops;
    if (kind == bySymmetry) degree = sqrt(degree);
    return degree > 0 ? float(1 / degree) : weight;
}

// It writes a sample as a graph, with an item for each target and one for the last offset. A source is shift + its place
// in the batch, or where places is null, its row.
KERNEL(formEdges, int count, Out<int> outOffsets, Out<int> outSources, Out<float> outWeights, In<int> drawn, In<int> chosen, In<int> rows,
       In<unsigned> places, int shift, In<int> offsets, In<int> sources, In<float> weights, In<float> degrees, int kind, int selfLoops) {
    int target = itemOfThread();
    if (target >= count) return;
    int first = drawn[target], start = first + target * selfLoops;
    if (threadIdx.x == 0) outOffsets[target] = start;
    if (target == count - 1) return;

    int row = rows[target], listed = drawn[target + 1] - first;
    float share = 1;
    if (kind == bySymmetry) share = shareOf(degrees[row], kind, selfLoops);
    if (kind == byMean) {
        float degree = weights ? 0 : listed;
        for (int i = 0; weights && i < listed; i++) degree += weights[chosen[first + i]];
        share = shareOf(degree, kind, selfLoops);
    }
    if (selfLoops && threadIdx.x == 0) {
        outSources[start] = places ? target : row;
        if (kind != noWeights) outWeights[start] = kind == bySymmetry ? share * share : share;
    }
    for (int i = threadIdx.x; i < listed; i += blockDim.x) {
        int edge = chosen[first + i], source = sources[edge], at = start + selfLoops + i;
        outSources[at] = places ? shift + int(places[source]) : source;
        if (kind == noWeights) continue;
        float weight = share;
        if (kind == bySymmetry) weight *= shareOf(degrees[source], kind, selfLoops);
        if (weights) weight *= weights[edge];
        if (kind != byMean) weight *= float(offsets[row + 1] - offsets[row]) / float(listed);  // the sample stands in for all
        outWeights[at] = weight;
    }
}
