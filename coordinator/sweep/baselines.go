package sweep

import "slices"

// comparesBaselines reports whether c has the first teacher of its architecture, mode and seed. The other
// axes hardly move a baseline, and the runs that share that teacher take over its figures.
func (c cell) comparesBaselines(cells []cell) bool {
	first := slices.IndexFunc(cells, func(other cell) bool {
		return other["gnn"] == c["gnn"] && other["mode"] == c["mode"] && other["seed"] == c["seed"]
	})
	return cells[first].teacher() == c.teacher()
}
