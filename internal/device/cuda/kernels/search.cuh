// The search of device.Objectives.Best. Only its own thread touches a list, so the order of threads changes nothing.

// An item is one query under one blend, and has the n best candidates so far in leaders and scores, the best first.
// The two terms have a row for each candidate from first up to end, and a column for each query.
KERNEL(offerCandidates, int count, int queries, int n, int* leaders, float* scores, In<float> firstTerm, In<float> secondTerm, int first,
       int end, In<float> bias, In<float> blends, In<int> offsets, In<int> barred) {
    int item = itemOfThread();
    if (item >= count) return;
    int query = item % queries, barredCount = offsets[query + 1] - offsets[query];
    const float* blend = rowOf(blends, item / queries, 3);
    const int* ownBarred = barred + offsets[query];
    int* ownLeaders = rowOf(leaders, item, n);
    float *ownScores = rowOf(scores, item, n), bar = ownScores[n - 1];
    for (int candidate = first; candidate < end; candidate++) {
        size_t at = size_t(candidate - first) * queries + query;
        float score = fmaf(firstTerm[at], blend[0], fmaf(secondTerm[at], blend[1], bias[candidate] * blend[2]));
        if (!(score > bar)) continue;
        int smaller = countBelow(ownBarred, barredCount, candidate);
        if (smaller < barredCount && ownBarred[smaller] == candidate) continue;
        int place = n - 1;
        for (; place > 0 && ownScores[place - 1] < score; place--) {
            ownScores[place] = ownScores[place - 1];
            ownLeaders[place] = ownLeaders[place - 1];
        }
        ownScores[place] = score;
        ownLeaders[place] = candidate;
        bar = ownScores[n - 1];
    }
}
