package partition

import "github.com/kerf-gnn/kerf/dataset"

// targetsVersion is that of the archives whose labels are numbers or tags, which end their first frame, and of a typed graph's.
const targetsVersion = 2

func archiveVersion(data *dataset.Graph) uint32 {
	if data.Targets.Type() == dataset.ClassLabel && !data.Schema.Typed() {
		return Version
	}
	return targetsVersion
}

func (w *archiveWriter) targets(t dataset.Targets) {
	if w.version >= targetsVersion {
		writeArray(w, t.Numbers)
		writeArray(w, t.TagOffsets)
		writeArray(w, t.Tags)
	}
}

func (r *archiveReader) targets() dataset.Targets {
	if r.version < targetsVersion {
		return dataset.Targets{}
	}
	return dataset.Targets{Numbers: readArray[float64](r), TagOffsets: readArray[int32](r), Tags: readArray[int32](r)}
}
