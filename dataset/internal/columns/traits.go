package columns

// TimeKind returns KindDate or KindNumber, or "" without times. It may be called on nil.
func (e *Encoding) TimeKind() Kind {
	switch {
	case e.Timing() != nil:
		return e.Time.Kind
	case e.OfTables() != nil:
		return e.Database.TimeKind
	}
	return ""
}

// ReadsTrainingLabels reports whether the features depend on which rows train. It may be called on nil.
func (e *Encoding) ReadsTrainingLabels() bool {
	var labels *LabelInputs
	switch {
	case e.OfRows() != nil:
		labels = e.Rows.Labels
	case e.OfTables() != nil:
		labels = e.Database.Graph.Labels
	}
	return labels != nil && labels.OnlyTraining
}
