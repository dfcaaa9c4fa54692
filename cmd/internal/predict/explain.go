package predict

import (
	"context"
	"encoding/csv"
	"fmt"
	"io"
	"regexp"
	"time"

	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/scratch"
	"github.com/kerf-gnn/kerf/internal/spreadsheet"
	"github.com/kerf-gnn/kerf/models"
)

// maxExplained bounds the ids of one request to explain, as each takes many passes of the model.
const maxExplained = 100

var (
	explanationColumns = []string{"node", "kind", "name", "effect"}
	explanationHeader  = regexp.MustCompile(`^node,kind,name,effect\b`)
)

// reason is a column or a neighbour that moved an answer.
type reason struct {
	Kind   string  `json:"kind"`
	Name   string  `json:"name"`
	Effect float32 `json:"effect"`
}

// reasons names an explanation's causes.
func (p *predictor) reasons(e models.Explanation) []reason {
	reasons := []reason{}
	for _, cause := range e.Columns {
		reasons = append(reasons, reason{"column", cause.Name, cause.Effect})
	}
	for _, cause := range e.Neighbours {
		reasons = append(reasons, reason{"neighbour", p.graph.ID(int(cause.Neighbour)), cause.Effect})
	}
	return reasons
}

// Explain writes what moved the answers of the table's IDs.
func (t Table) Explain(ctx context.Context, stdout, notes io.Writer) error {
	guard, err := t.guardOut(explanationHeader)
	if err != nil {
		return err
	}
	if t.IDs == nil {
		return fault.Inputf("--ids is missing; list the nodes whose answers are to be explained")
	}
	end, err := scratch.Within(t.MemoryBudget)
	if err != nil {
		return err
	}
	defer end()
	t.use = checkExplains
	p, err := t.open(ctx, notes, true)
	if err != nil {
		return err
	}
	began := time.Now()
	nodes, err := p.findTyped("--ids", t.IDs)
	if err != nil {
		return err
	}
	explainer, err := p.model.Explainer(p.graph)
	if err != nil {
		return err
	}
	records := [][]string{explanationColumns}
	for i, node := range nodes {
		explanation, err := explainer.Explain(ctx, node)
		if err != nil {
			return err
		}
		for _, r := range p.reasons(explanation) {
			records = append(records, []string{spreadsheet.SafeCell(t.IDs[i]), r.Kind, spreadsheet.SafeCell(r.Name), spreadsheet.Number(r.Effect)})
		}
	}
	if err := t.deliver(guard, stdout, false, func(w io.Writer) error { return csv.NewWriter(w).WriteAll(records) }); err != nil {
		return err
	}
	fmt.Fprintf(notes, "explained in %.1f ms\n", milliseconds(time.Since(began)))
	return nil
}

func checkExplains(model *models.Model) error {
	if model.Embeds {
		return fault.Inputf("the model ranks pairs, and only a class, a number or tags can be explained; --similar lists what it takes a node to be like")
	}
	return nil
}

// explain answers a request as answer does, and adds the reasons to each prediction.
func (s *service) explain(ctx context.Context, body []byte) (response, error) {
	if err := checkExplains(s.model); err != nil {
		return response{}, err
	}
	return s.answerWith(ctx, body, s.explainer)
}

// reasonsFor returns nil without an explainer. It takes its turn node by node, so that other requests pass between.
func (s *service) reasonsFor(ctx context.Context, explainer *models.Explainer, nodes []int32) (reasons [][]reason, err error) {
	if explainer == nil {
		return nil, nil
	}
	if len(nodes) > maxExplained {
		return nil, fault.Inputf("a request may ask to explain at most %d ids", maxExplained)
	}
	for _, node := range nodes {
		if err := s.computing.Acquire(ctx, 1); err != nil {
			return nil, err
		}
		explanation, err := explainer.Explain(ctx, node)
		s.computing.Release(1)
		if err != nil {
			return nil, err
		}
		reasons = append(reasons, s.reasons(explanation))
	}
	return reasons, nil
}
