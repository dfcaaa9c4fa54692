package benchmarks

import (
	"regexp"
	"slices"
	"strings"

	"github.com/kerf-gnn/kerf/dataset/internal/table"
	"github.com/kerf-gnn/kerf/internal/fault"
)

var (
	// featureLike matches other names that people give their features.
	featureLike = regexp.MustCompile(`(?i)^x$|^(node_?)?(feat|attr|emb)`)
	// descriptive matches what gnn-benchmark's files say about their data, from which nothing could be learnt.
	descriptive = regexp.MustCompile(`_names$|^idx_to_|^metadata$|^num_nodes|^num_edges`)
)

// findFeatures returns the key of a dense matrix of features under another name than the usual ones, or "".
// A graph that has none gets random vectors, so in doubt it stops.
func (r *npzReader) findFeatures(nodes int) (string, error) {
	var candidates []string
	for _, key := range r.Keys {
		if key == r.labelsKey() || key == r.edgesKey() || key == r.prefix("adj")+"indptr" || strings.Contains(key, "mask") {
			continue
		}
		if shape := r.Peek(key).Shape; len(shape) == 2 && shape[0] == nodes && shape[1] > 0 ||
			featureLike.MatchString(key) && !descriptive.MatchString(key) || strings.HasSuffix(key, "indptr") {
			candidates = append(candidates, key)
		}
	}
	if len(candidates) == 0 {
		return "", nil
	}
	key := candidates[0]
	shape := r.Peek(key).Shape // a pickled array has none
	if len(candidates) > 1 || !featureLike.MatchString(key) || len(shape) == 0 || shape[0] != nodes {
		return "", fault.Inputf("%s has no x, but %s may hold the features; "+
			"save them as x, numbers of shape [%d, features], or remove them",
			r.Path, table.ListNames(candidates), nodes)
	}
	r.options.Warnf("%s has no x, so its array %q is taken as the features; if it holds something else, remove it", r.Path, key)
	return key, nil
}

// reportUnused names every array that nothing has read.
func (r *npzReader) reportUnused() {
	var unused, described []string
	for _, key := range r.Unopened() {
		switch {
		case key == r.prefix("adj")+"shape", key == r.prefix("adj")+"data" && r.isConstant(key): // they add nothing to the indices
		case descriptive.MatchString(key), r.Peek(key).Err != nil && strings.HasPrefix(key, "edge_attr_"): // a pickled None
			described = append(described, key)
		default:
			unused = append(unused, key)
		}
	}
	if len(described) > 0 {
		r.options.Notef("%s: not used, since they only describe the data: %s", r.Path, table.ListNames(described))
	}
	advice := ""
	if slices.ContainsFunc(unused, func(key string) bool { return strings.HasPrefix(key, "edge_") || key == r.prefix("adj")+"data" }) {
		advice = "; edges are weighted only from a table or a sparse matrix, by --weight-column"
	}
	if len(unused) > 0 {
		r.options.Warnf("%s has arrays that are not used: %s%s", r.Path, table.ListNames(unused), advice)
	}
}

// isConstant reports whether an array's numbers are all the same, as the weights of an unweighted graph are.
func (r *npzReader) isConstant(key string) bool {
	a := r.Open(key)
	values := make([]float32, min(a.Len, 4096))
	var first float32
	for done := 0; done < a.Len; done += len(values) {
		values = values[:min(len(values), a.Len-done)]
		if a.Float32s(values) != nil {
			return false
		}
		if done == 0 {
			first = values[0]
		}
		if slices.ContainsFunc(values, func(value float32) bool { return value != first }) {
			return false
		}
	}
	return a.Err == nil
}
