package predict

import (
	"fmt"
	"io"
	"strings"

	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/models"
)

// checkDrift refuses data that no longer looks as it did in training, or with AllowDrift warns of it.
func (s Source) checkDrift(model *models.Model, graph *dataset.Graph, notes io.Writer) error {
	const mostNamed = 5
	found := model.Drift(graph)
	if len(found) > mostNamed {
		found = append(found[:mostNamed], fmt.Sprintf("and %d more", len(found)-mostNamed))
	}
	switch changes := strings.Join(found, "; "); {
	case len(found) == 0:
	case s.AllowDrift:
		fmt.Fprintf(notes, "warning: the answers may be wrong: %s\n", changes)
	default:
		return fault.Inputf("%s has changed too much since training: %s. Mend the data, train again, or pass --allow-drift", graph.Name, changes)
	}
	return nil
}
