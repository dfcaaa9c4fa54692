package capacity

// typeShare is a worker's share of one type of node. A plain graph has one.
type typeShare struct {
	nodes, values float64
	width         int
	sparse        bool
}

// types divides a share among the types of node, as the whole graph is divided.
func (j Job) types(s Share) []typeShare {
	g := &j.Graph
	types := []typeShare{{nodes: j.examples(s), values: s.FeatureValues, width: j.Model.Features, sparse: g.Sparse}}
	part := s.Nodes / float64(g.Nodes)
	for i := 1; i < len(g.Schema.Types); i++ {
		types = append(types, typeShare{
			nodes: part * float64(g.Counts.Nodes[i]), values: part * float64(g.Counts.Values[i]),
			width: g.Schema.Types[i].Features, sparse: g.Counts.Sparse[i],
		})
	}
	return types
}

// examples returns how many of a share's nodes get an answer.
func (j Job) examples(s Share) float64 {
	return s.Nodes * (float64(j.Graph.Examples()) / float64(j.Graph.Nodes))
}

// relationShare is a worker's share of one relation. Its Nodes are the targets.
type relationShare struct {
	Share
	from, to int
	sources  float64 // the own rows of the type that it leads from
}

// relation returns the part of a share that one relation has.
func (j Job) relation(s Share, index int) relationShare {
	g := &j.Graph
	if !g.Schema.Typed() {
		return relationShare{Share: s, sources: s.Nodes}
	}
	described, types := g.Schema.Relations[index], j.types(s)
	r := relationShare{
		Share: s.scaled(float64(g.Counts.Edges[index]) / float64(max(g.Edges, 1))),
		from:  described.From, to: described.To, sources: types[described.From].nodes,
	}
	r.Nodes, r.LargestDegree = types[r.to].nodes, min(s.LargestDegree, r.Edges)
	r.Halo = min(distinct(r.CutEdges, float64(g.Counts.Nodes[r.from])-r.sources), s.Halo)
	r.Served = s.Served * r.Halo / max(s.Halo, 1)
	return r
}
