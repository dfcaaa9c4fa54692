package dataset

import (
	"fmt"
	"slices"
	"sync"
)

// warnings collects those of one Load, whose readers run side by side.
type warnings struct {
	lock      sync.Mutex
	sentences []string
}

// warnf prints a warning, and keeps it for Graph.Warnings.
func (o *Options) warnf(format string, args ...any) {
	sentence := fmt.Sprintf(format, args...)
	o.notef("warning: %s", sentence)
	if o.warnings == nil {
		return
	}
	o.warnings.lock.Lock()
	defer o.warnings.lock.Unlock()
	o.warnings.sentences = append(o.warnings.sentences, sentence)
}

// sorted returns the warnings in an order that does not depend on which reader was first.
func (w *warnings) sorted() []string { return slices.Sorted(slices.Values(w.sentences)) }
