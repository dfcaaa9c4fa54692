package partition

import (
	"io"
	"unsafe"

	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/host/pages"
	"github.com/kerf-gnn/kerf/internal/scratch"
)

// Source is a part that Join can read more than once: a *Part, or the Path of one.
type Source interface {
	// read returns the part with the Features that a view sees. Of dense ones it holds only the shape:
	// their values go to take, unless that is nil, some whole rows at a time.
	read(view *View, take takeRows) (*Part, error)
}

// takeRows borrows the values of a part's rows of one type, from its first-th on.
type takeRows func(nodeType, first int, values []float32)

// Path names a part file.
type Path string

// Sources returns the folder's parts.
func (f *Folder) Sources() []Source {
	sources := make([]Source, len(f.Parts))
	for index := range sources {
		sources[index] = Path(f.PartPath(index))
	}
	return sources
}

// free gives back the scratch files that hold the edges of a part, which may be nil.
func (p *Part) free() {
	if p != nil {
		scratch.Free(p.Adjacency.Sources)
		scratch.Free(p.Adjacency.Weights)
	}
}

// readEdgeArray is readArray for one with an entry per edge, which a scratch.Plan may put in a file.
func readEdgeArray[T element](r *archiveReader) []T {
	length := r.number()
	if length == absent {
		return nil
	}
	size := int64(length) * int64(unsafe.Sizeof(T(0)))
	if !scratch.Followed().Spills(size) || size > r.trusted {
		return readValues[T](r, length)
	}
	values := scratch.Array[T](length)
	for run := range scratch.Runs(values) {
		if _, err := io.ReadFull(r.decoder, pages.Bytes(run)); err != nil {
			r.err = cutShort(length, err)
			break
		}
	}
	return values
}

// hidesTests reports whether the view needs features that owe nothing to the test nodes.
func (v *View) hidesTests() bool { return v.Inductive && v.Stage < dataset.Predicting }

func (p *Part) read(view *View, take takeRows) (*Part, error) {
	seen := *p
	if view.hidesTests() && p.TrainingFeatures.Rows > 0 {
		seen.Features = p.TrainingFeatures
	}
	for nodeType, features := range seen.featuresByType() {
		if take != nil && !features.Sparse() {
			take(nodeType, 0, features.Values)
		}
	}
	return &seen, nil
}

func (path Path) read(view *View, take takeRows) (*Part, error) {
	return readPart(string(path), func(part *Part, r *archiveReader) error {
		if err := part.readEdges(r); err != nil {
			return err
		}
		width := r.number()
		switch {
		case width == severalTypes:
			err := part.readTypes(r, func(nodeType int, f *dataset.Features, width int) error {
				if take == nil {
					return streamFeatures(r, nodeType, f, width, passOver)
				}
				return streamFeatures(r, nodeType, f, width, take)
			})
			if err != nil {
				return err
			}
			width = r.number()
		case width == twoMatrices && !view.hidesTests():
			if err := streamFeatures(r, 0, &part.Features, r.number(), passOver); err != nil {
				return err
			}
			width = r.number()
		case width == twoMatrices:
			width = r.number()
		}
		return streamFeatures(r, 0, &part.Features, width, take)
	})
}

func passOver(int, int, []float32) {}

// streamFeatures is readFeatures, but passes dense values on. Without take it stops before them.
func streamFeatures(r *archiveReader, nodeType int, f *dataset.Features, width int, take takeRows) error {
	stored := readLayout(r, f, width)
	if f.Sparse() {
		f.Values = readValues[float32](r, stored)
	}
	if err := checkFeatures(f, stored); err != nil || f.Sparse() || take == nil || stored == 0 {
		return err
	}
	const valuesAtOnce = 1 << 14
	rowsAtOnce := max(valuesAtOnce/width, 1)
	room := make([]float32, rowsAtOnce*width)
	for first := 0; first < f.Rows; first += rowsAtOnce {
		values := room[:min(rowsAtOnce, f.Rows-first)*width]
		if _, err := io.ReadFull(r.decoder, pages.Bytes(values)); err != nil {
			return cutShort(stored, err)
		}
		take(nodeType, first, values)
	}
	return nil
}
