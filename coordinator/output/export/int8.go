package export

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/runfolder"
	"github.com/kerf-gnn/kerf/internal/task/score"
	"github.com/kerf-gnn/kerf/models"
	"github.com/kerf-gnn/kerf/partition"
)

// Int8 writes the model with int8 weights, and prints what that changes on the run's own graph, if its parts are still there.
func Int8(ctx context.Context, r Request, stdout io.Writer) error {
	s, err := r.open()
	if err != nil {
		return err
	}
	exact := s.model
	exact.Int8 = true
	content, err := exact.Marshal()
	if err != nil {
		return err
	}
	rounded, err := models.Unmarshal(content)
	if err != nil {
		return err
	}
	original, err := os.Stat(s.path)
	if err != nil {
		return err
	}
	if err := r.write(r.Out, content); err != nil {
		return err
	}
	fmt.Fprintf(stdout, "Wrote %s: %d bytes, %.2f times smaller than %s\n", r.Out, len(content), float64(original.Size())/float64(len(content)), s.path)
	graph, err := r.graph(s.summary, exact)
	if fault.IsInput(err) { // the model itself needs no graph, and the parts may be another run's
		fmt.Fprintf(stdout, "The change in accuracy is not measured: %v\n", err)
		return nil
	} else if err != nil {
		return err
	}
	before, err := classes(ctx, exact, graph)
	if err != nil {
		return err
	}
	after, err := classes(ctx, rounded, graph)
	if err == nil {
		printChange(stdout, graph, len(exact.Classes), before, after)
	}
	return err
}

// graph joins the parts that the model was trained on, with the edges that it saw.
func (r Request) graph(summary *runfolder.Summary, model *models.Model) (*dataset.Graph, error) {
	folder, err := Parts(r.Run, summary)
	if err != nil {
		return nil, err
	}
	if err := checkCut(folder, model); err != nil {
		return nil, err
	}
	var parts []*partition.Part
	for index := range folder.Parts {
		if r.Part < 0 || r.Part == index {
			part, err := partition.ReadPart(folder.PartPath(index))
			if err != nil {
				return nil, err
			}
			parts = append(parts, part)
		}
	}
	local := partition.Join(parts, partition.View{Stage: dataset.Predicting, DropCut: summary.Mode != "exact", Owners: make([]int32, len(folder.Parts))})
	return &dataset.Graph{Adjacency: local.Adjacency, Features: local.Features, Labels: local.Labels, Splits: local.Splits}, nil
}

// checkCut refuses parts that were cut anew since a model that depends on the cut was trained on them.
func checkCut(folder *partition.Folder, model *models.Model) error {
	nodes, err := folder.ReadNodes()
	if err != nil {
		return err
	}
	fingerprint := nodes.Fingerprint()
	if model.Part != nil && *model.Part < len(folder.Parts) {
		fingerprint = nodes.PartFingerprints(len(folder.Parts))[*model.Part]
	}
	if !model.FitsCut(fingerprint) {
		return fault.Inputf("%s no longer holds the cut that the model was trained on", folder.Dir)
	}
	return nil
}

func classes(ctx context.Context, model *models.Model, graph *dataset.Graph) ([]int32, error) {
	answers, err := model.Predict(ctx, graph)
	chosen := make([]int32, len(answers))
	for node, answer := range answers {
		chosen[node] = answer.Class
	}
	return chosen, err
}

func printChange(w io.Writer, graph *dataset.Graph, classes int, before, after []int32) {
	accuracy := func(labels, answers []int32) float64 {
		return score.NewTally(labels, answers, classes).Rates().Accuracy
	}
	for _, split := range []dataset.Split{dataset.Validation, dataset.Test} {
		var labels, was, is []int32
		for node, label := range graph.Labels {
			if graph.Splits[node] == split && label != dataset.Unlabelled {
				labels, was, is = append(labels, label), append(was, before[node]), append(is, after[node])
			}
		}
		if labels != nil {
			from, to := 100*accuracy(labels, was), 100*accuracy(labels, is)
			fmt.Fprintf(w, "%-4s accuracy: %.2f%% in float32, %.2f%% in int8 (%+.2f points)\n", split, from, to, to-from)
		}
	}
	fmt.Fprintf(w, "The answer is the same for %.2f%% of the %d nodes\n", 100*accuracy(before, after), len(before))
}
