package program

import "slices"

// A chunk of a layered pass ends when its edges, and so many for each of its rows, reach ChunkSize. That bounds its halo.
const ChunkSize, ChunkEdgesPerRow = 1 << 18, 8

// Cut returns the Index of the first node from the given one on that crosses edges, or the number of nodes.
func (p *Program) Cut(from int) int {
	if i := slices.IndexFunc(p.Nodes[from:], (*Node).crosses); i >= 0 {
		return from + i
	}
	return len(p.Nodes)
}

// StartsInPlace reports whether the farthest hop only sums features, which a batch then need not copy.
func (p *Program) StartsInPlace() bool {
	first := p.Nodes[1]
	rival := func(n *Node) bool { return n.crosses() && n.Hop == first.Hop }
	return first.static && first.crosses() && first.Hop == p.Hops()-1 && !slices.ContainsFunc(p.Nodes[2:], rival)
}

// LiveAfter returns those of the nodes from one Index up to another that are read afterwards.
func (p *Program) LiveAfter(from, to int) []*Node {
	return slices.DeleteFunc(slices.Clone(p.Nodes[from:to]), func(node *Node) bool { return node.LastRead < to })
}

// Select returns some rows of the values in whole that the nodes from one Index up to another read.
// If the first node's block is in place, that node reads all rows and is computed now; next says which is due.
func (p *Program) Select(pass *Pass, whole Values, rows []int32, from, to int) (values Values, next int, err error) {
	values, next = make(Values, len(whole)), from
	if first := p.Nodes[from]; first.crosses() && pass.Blocks[first.Hop].InPlace {
		all := whole.Clone()
		_, err = p.Forward(pass, all, first)
		values[from], all[from] = all[from], nil
		all.Release()
		next++
	}
	for _, node := range p.Nodes[next:to] {
		for _, input := range node.In {
			if input.Index < from && values[input.Index] == nil {
				values[input.Index] = pass.Backend.Select(whole[input.Index], rows)
			}
		}
	}
	return values, next, err
}

// RunChunk computes the nodes between two cuts for the targets of one block. It borrows whole.
func (p *Program) RunChunk(pass *Pass, block Block, whole Values, rows []int32, from, to int) (Values, error) {
	pass.Blocks = slices.Repeat([]Block{block}, p.Hops()+1)
	values, next, err := p.Select(pass, whole, rows, from, to)
	if err != nil {
		return nil, err
	}
	return values, p.Run(pass, values, next, to)
}
