package graph

import "slices"

// Frontier is the rows that a batch needs so far, as it grows hop by hop. Rows
// are only ever added, so each hop's targets are the first of its sources.
type Frontier struct {
	Rows []int32
	own  int32
	// place holds, for each source, one more than its place in Rows, or during Admit in the halo; 0 when it has none.
	place []int32
}

// NewFrontier returns an empty one, for sources of which the first own can become rows. The rest are a halo.
func NewFrontier(own, sources int) *Frontier {
	return &Frontier{own: int32(own), place: make([]int32, sources)}
}

// Restart begins a batch with some rows. Earlier slices of Rows stay valid.
func (f *Frontier) Restart(rows []int32) {
	for _, row := range f.Rows {
		f.place[row] = 0
	}
	f.Rows = make([]int32, 0, max(len(f.Rows)+len(f.Rows)/8, len(rows)))
	for _, row := range rows {
		f.Include(row)
	}
}

// Include returns a row's place in Rows, to which it adds a new one.
func (f *Frontier) Include(row int32) int32 {
	if f.place[row] == 0 {
		f.Rows = append(f.Rows, row)
		f.place[row] = int32(len(f.Rows))
	}
	return f.place[row] - 1
}

// Admit includes the own ones among sources, and gives the others, ascending, to request, which may
// include more. It then renumbers sources as places in Rows, followed by places in that halo.
func (f *Frontier) Admit(sources []int32, request func(halo []int32)) {
	var halo []int32
	for _, source := range sources {
		if source < f.own {
			f.Include(source)
		} else if f.place[source] == 0 {
			f.place[source] = 1
			halo = append(halo, source)
		}
	}
	f.sortHalo(halo)
	request(halo)
	for i, member := range halo {
		f.place[member] = int32(len(f.Rows) + i + 1)
	}
	for i, source := range sources {
		sources[i] = f.place[source] - 1
	}
	for _, member := range halo {
		f.place[member] = 0
	}
}

// sortHalo orders the halo's members that have a place. Where they are many, it is quicker to list them anew.
func (f *Frontier) sortHalo(members []int32) {
	const placesPerComparison = 32
	if len(members)*placesPerComparison < len(f.place[f.own:]) {
		slices.Sort(members)
		return
	}
	members = members[:0]
	for i, wanted := range f.place[f.own:] {
		if wanted != 0 {
			members = append(members, f.own+int32(i))
		}
	}
}
