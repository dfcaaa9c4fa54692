package report

import (
	"fmt"
	"strconv"

	"gonum.org/v1/plot/plotter"

	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/runfolder"
	"github.com/kerf-gnn/kerf/internal/task"
	"github.com/kerf-gnn/kerf/internal/task/score"
	"github.com/kerf-gnn/kerf/internal/units"
)

// answerTiles open the report: each model's score, the best of the baselines, and the size of the model to deploy.
func (r *Run) answerTiles() (tiles []tile) {
	s, roles := r.Summary, r.roles()
	for _, model := range roles {
		for _, column := range r.columns(model) {
			if !column.Headline || column.Text == "" {
				continue
			}
			detail := describeModel(model.Model)
			if model.TestScore != nil && column.Name == r.headline() {
				detail = "95% interval " + r.interval(*model.TestScore)
			}
			tiles = append(tiles, tile{model.name() + "'s " + column.Name, column.Text, detail})
		}
	}
	if ranked := s.Baselines.Ranked(s.Metric); len(ranked) > 0 {
		best := s.Baselines[ranked[0]]
		tiles = append(tiles, tile{"best simpler answer", r.metric().Format(best.TestScore.Value), best.Method})
	}
	last := roles[len(roles)-1]
	size := fmt.Sprintf("%s, %s parameters", describeModel(last.Model), count(last.Parameters))
	return append(tiles, tile{last.name() + "'s size", units.Bytes(last.Bytes), size},
		tile{"whole run", units.Duration(s.WallSeconds), count(s.Partition.K) + plural(s.Partition.K, " part")})
}

func plural(number int, noun string) string {
	if number == 1 {
		return noun
	}
	return noun + "s"
}

// readRanking ranks the test examples by the last model's score, if there are two classes.
func readRanking(folder runfolder.Folder, s *runfolder.Summary) (ranking score.Ranking) {
	last := s.Teacher
	if s.Student != nil {
		last = s.Student
	}
	if s.Graph.PositiveClass == "" || s.Link != nil || last.Test.ROCAUC == nil {
		return ranking
	}
	var labels []int32
	var scores []float32
	node := int32(-1)
	// A run whose predictions were removed has all of its report but these pictures.
	_ = folder.ReadPredictions(func(row runfolder.Prediction) error {
		if node++; row.Split != graph.Test.String() || last.Withheld != nil && !task.Withheld(s.Seed, node) {
			return nil
		}
		label := int32(0)
		if row.Label == s.Graph.PositiveClass {
			label = 1
		}
		labels, scores = append(labels, label), append(scores, row.Score)
		return nil
	})
	return score.NewRanking(labels, scores, 1)
}

func (r *Run) rankingSection() section {
	roles := r.roles()
	last := roles[len(roles)-1]
	s := section{Title: "Finding the class " + strconv.Quote(fmt.Sprintf("%.40s", r.Summary.Graph.PositiveClass))}
	var roc, precision plotter.XYs
	for point := range r.ranking.Curve() {
		roc = append(roc, plotter.XY{X: 100 * point.FalseAlarms, Y: 100 * point.Recall})
		precision = append(precision, plotter.XY{X: 100 * point.Recall, Y: 100 * point.Precision})
	}
	if len(roc) == 0 {
		return s
	}
	s.Text = fmt.Sprintf("Each point is one threshold on the %s's score, for the test %s.", last.name(), r.nodes())
	share := precision[len(precision)-1].Y
	curve := func(title, xLabel string, points, chance plotter.XYs) chart {
		return chart{Title: title, Span: half, xLabel: xLabel, yRange: &[2]float64{0, 100}, Series: []series{
			{Name: last.name(), Colour: last.colour, points: points}, {Name: "chance", Colour: grey, Dashes: dashed, points: chance},
		}}
	}
	s.Charts = []chart{
		curve("ROC: share of the class found (%)", "share of the others that are flagged too (%)",
			append(plotter.XYs{{}}, roc...), plotter.XYs{{}, {X: 100, Y: 100}}),
		curve("Precision: share of the flagged that are right (%)", "recall: share of the class found (%)",
			precision, plotter.XYs{{Y: share}, {X: 100, Y: share}}),
	}
	return s
}
