package scratch

import "github.com/kerf-gnn/kerf/internal/host/pages"

// MakeEntries is Make for the columns of a sparse matrix and, if it is valued, its values.
// Both lie on the heap or both in files, so that the columns alone can decide the Bands.
func MakeEntries[T Number](count int, valued bool) (columns []int32, values []T, err error) {
	if !valued {
		columns, err = Make[int32](count)
		return columns, nil, err
	}
	if Fits(sizeOf[int32](count) + sizeOf[T](count)) {
		return pages.Make[int32](count), pages.Make[T](count), nil
	}
	if columns, err = Map[int32](count); err == nil {
		values, err = Map[T](count)
	}
	return columns, values, err
}
