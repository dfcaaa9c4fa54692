package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/cmd/internal/predict"
	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/metric"
	"github.com/kerf-gnn/kerf/internal/runfolder"
	"github.com/kerf-gnn/kerf/partition"
)

// pages writes a ring of web pages whose views, with a long tail, and tags follow from a page's columns and its neighbours'.
// With scrambled, the test pages swap their labels.
func pages(t *testing.T, count int, label string, scrambled bool) dataset.Options {
	random, quality, length := rand.New(rand.NewPCG(3, 4)), make([]float64, count), make([]float64, count)
	for page := range count {
		quality[page], length[page] = random.NormFloat64(), random.NormFloat64()
	}
	var nodes, edges strings.Builder
	for page := range count {
		split, of := []string{"train", "train", "val", "test"}[page%4], page
		if scrambled && split == "test" {
			of = (page + count/2) % count
		}
		around := quality[(of+1)%count] + quality[(of+count-1)%count]
		tags := []string{"page"}
		for i, holds := range []bool{around > 0, length[of] > 0.5, quality[of] < -1} {
			if holds {
				tags = append(tags, []string{"linked", "long", "=poor"}[i])
			}
		}
		random.Shuffle(len(tags), func(i, j int) { tags[i], tags[j] = tags[j], tags[i] })
		views := int(math.Exp(6 + 0.7*around + 0.5*length[of] + 0.3*math.Sin(float64(of*of))))
		cell := map[string]any{"number": views, "tags": strings.Join(tags, ";")}[label]
		fmt.Fprintf(&nodes, "p%d,%.3f,%.3f,%v,%s\n", page, quality[page], length[page], cell, split)
		fmt.Fprintf(&edges, "p%d,p%d\n", page, (page+1)%count)
	}
	return dataset.Options{
		Nodes: string(write(t, "nodes.csv", "id,quality,length,label,split\n"+nodes.String())),
		Edges: string(write(t, "edges.csv", "source,target\n"+edges.String())),
	}
}

const onPages = "--gnn sage --layers 2 --hidden 16 --dropout 0 --lr 0.03 --epochs 30 --student-hidden 8 --student-epochs 30 --student-lr 0.05"

// figuresRepeatedBy requires that predict gave the run's figures and, but for their rounding, its answers.
func (r result) figuresRepeatedBy(rows [][]string) {
	for node, want := range r.predictions() {
		figures, cells := want.Probabilities, rows[node][2:]
		if figures == nil {
			amount, err := strconv.ParseFloat(want.Student, 32)
			require.NoError(r.t, err)
			figures, cells = []float32{float32(amount), want.Low, want.High}, rows[node][1:]
		} else {
			require.Equal(r.t, want.Student, strings.TrimPrefix(rows[node][1], "'"))
		}
		require.Len(r.t, cells, len(figures))
		for i, cell := range cells {
			got, err := strconv.ParseFloat(cell, 32)
			require.NoError(r.t, err)
			require.InDelta(r.t, figures[i], got, 1e-4*max(got, 1))
		}
	}
}

func TestANumberAndTagsAreLearntReportedAndDeployed(t *testing.T) {
	for label, c := range map[string]struct{ metric, header, picture, title string }{
		"number": {"r2", "label,teacher,student,low,high\n", "Predicted against true", "R²"},
		"tags":   {"ap", "label,teacher,student,p_=poor,p_linked,p_long,p_page\n", "Average precision (%)", "average precision"},
	} {
		t.Run(label, func(t *testing.T) {
			data := pages(t, 1600, label, false)
			r := train(t, tableFlags(data), onPages, "--k 3 --label-input")
			s := r.summary()
			require.Equal(t, []string{label, c.metric}, []string{s.Graph.LabelType.String(), s.Metric})
			require.Greater(t, s.Student.TestScore.Value, 0.7)
			require.Len(t, s.Baselines, 3)
			for name, baseline := range s.Baselines {
				require.Positive(t, baseline.TeacherLead.Low, name)
			}
			if label == "number" {
				require.True(t, s.Graph.LongTail)
				require.InDelta(t, 0.9, *s.Student.Test.Coverage, 0.04)
			}
			require.Contains(t, string(read(t, string(r.path("predictions.csv")))), c.header)
			page := string(read(t, r.Report()))
			require.Contains(t, page, c.picture)
			for _, text := range []string{page, string(read(t, string(r.path("summary.json"))))} {
				require.Empty(t, regexp.MustCompile(`(?i).{0,20}(accuracy|\d classes|class="value">–|NaN\b)`).FindAllString(text, -1))
			}

			r.figuresRepeatedBy(predicted(t, predict.Source{Model: r.Model(runfolder.Student), Data: data}))
			export := func(format string) string {
				out := runfolder.Folder(filepath.Join(t.TempDir(), "teacher"))
				return command(t, "export --model teacher --format", format, r, "--out", out).ends(fault.Done).stdout.String()
			}
			require.Contains(t, export("onnx"), "Wrote ") // the Python tests run such files
			shown := regexp.MustCompile(`test ` + c.title + `: ([\d.]+)`).FindStringSubmatch(export("int8"))
			figure, err := strconv.ParseFloat(shown[1], 64)
			require.NoError(t, err)
			require.InEpsilon(t, metric.Of(c.metric).Plotted(s.Teacher.TestScore.Value), figure, 1e-3, "the run's own figure")

			gexf := r.path("pages.gexf")
			command(t, "export --format gexf", r, "--out", gexf).ends(fault.Done)
			back, err := dataset.Load(t.Context(), dataset.Options{Dataset: string(gexf)})
			require.NoError(t, err)
			require.Equal(t, []any{label, 2}, []any{back.Targets.Type().String(), back.Features.Cols}, "no copy of the label is a feature")

			scrambled := pages(t, 1600, label, true)
			r.sameModels(train(t, tableFlags(scrambled), onPages, "--k 3 --label-input --baselines=false"))
			teacherOn := func(data dataset.Options) [][]string {
				return predicted(t, predict.Source{Model: r.Model(runfolder.Teacher), Data: data})
			}
			require.Equal(t, teacherOn(data), teacherOn(scrambled))
		})
	}
}

func TestNumbersAndTagsGoWithTheOtherFeatures(t *testing.T) {
	for label, flags := range map[string]string{
		"number": "--metric mae --fanout 2,2 --batch-size 100 --inductive --student mlp",
		"tags":   "--metric f1 --mode isolated",
	} {
		settings := []any{tableFlags(pages(t, 400, label, false)), onPages, flags, "--k 2 --baselines=false"}
		plain, resumed := train(t, settings), newResult(t)
		p := command(t, settings, "--out", resumed).slowed().start()
		resumed.reach(runfolder.Teacher, 2)
		p.stop(os.Interrupt, fault.Interrupted)
		command(t, "resume", resumed).ends(fault.Done)
		resumed.sameModels(plain)

		taught := train(t, "--student-epochs 2 --teacher", plain)
		require.InEpsilon(t, plain.summary().Teacher.TestScore.Value, taught.summary().Teacher.TestScore.Value, 1e-6)
	}
}

func TestASweepOfANumberIsByItsMetric(t *testing.T) {
	out, data := newResult(t), tableFlags(pages(t, 200, "number", false))
	printed := command(t, "sweep --k 1,2 --gnn sage --epochs 5 --student none --metric mae", data, "--out", out).ends(fault.Done).stdout.String()
	require.Contains(t, printed, "Test MAE")
	require.Contains(t, string(read(t, string(out.path("sweep.csv")))), "teacher_val_mae,teacher_test_mae,teacher_epoch_seconds")
	rows, err := out.Sweep().Read()
	require.NoError(t, err)
	require.InEpsilon(t, rows[0].Teacher.Test(), rows[1].Teacher.Test(), 1e-4)

	command(t, data, "--metric auc").ends(fault.BadInput).says("read as numbers; choose from r2, mae, rmse")
}

// The samples in format2/number and format2/tags are never written anew.
func TestStoredModelsOfANumberAndOfTagsStillAnswer(t *testing.T) {
	for _, label := range []string{"number", "tags"} {
		sample := "testdata/format2/" + label + "/"
		parts, err := partition.Open(sample + "partitions")
		require.NoError(t, err)
		nodes, err := parts.ReadNodes()
		require.NoError(t, err)
		require.Equal(t, label, nodes.Targets.Type().String())
		rows := predicted(t, predict.Source{Model: sample + "student.safetensors", Part: parts.PartPath(0)})
		require.Len(t, rows, len(nodes.Labels))
		result{runfolder.Folder(sample), t}.figuresRepeatedBy(rows)
	}
}
