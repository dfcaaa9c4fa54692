package engine

import "github.com/kerf-gnn/kerf/internal/device"

// frontier is the own rows that a batch needs so far. Rows are only ever
// added, so each layer's targets are the first of its sources.
type frontier struct {
	peers   *peers
	backend device.Backend
	sources *numbering

	rows []int32
	// place holds, for each source, one more than its place in rows, or during
	// admit in the halo; 0 when it has none.
	place []int32
}

func (e *Engine) newFrontier(sources *numbering) *frontier {
	return &frontier{peers: e.peers, backend: e.backend, sources: sources, place: make([]int32, len(sources.nodes))}
}

// restart begins a batch with distinct own rows. Earlier slices of rows stay valid.
func (f *frontier) restart(rows []int32) {
	for _, row := range f.rows {
		f.place[row] = 0
	}
	f.rows = make([]int32, 0, max(len(f.rows)+len(f.rows)/8, len(rows)))
	for _, row := range rows {
		f.include(row)
	}
}

func (f *frontier) include(row int32) int32 {
	if f.place[row] == 0 {
		f.rows = append(f.rows, row)
		f.place[row] = int32(len(f.rows))
	}
	return f.place[row] - 1
}

// admit adds the own rows among sources and those that peers ask for. It
// renumbers sources as places in rows, followed by places in the halo that it
// returns with its members. It is collective.
func (f *frontier) admit(sources []int32) (h *halo, members []int32, err error) {
	own := int32(f.sources.own)
	for _, source := range sources {
		if source < own {
			f.include(source)
		} else {
			f.place[source] = 1
		}
	}
	var owners []int32
	for i, wanted := range f.place[own:] { // in this order the owners ascend
		if wanted != 0 {
			members, owners = append(members, own+int32(i)), append(owners, f.sources.owners[i])
		}
	}
	h, err = newHalo(f.peers, f.backend, pick(f.sources.nodes, members), owners, func(node int32) int32 { return f.include(f.sources.number[node]) })
	for i, member := range members {
		f.place[member] = int32(len(f.rows) + i + 1)
	}
	for i, source := range sources {
		sources[i] = f.place[source] - 1
	}
	for _, member := range members {
		f.place[member] = 0
	}
	return h, members, err
}
