package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/kerf-gnn/kerf/cmd/internal/predict"
	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/runfolder"
	"github.com/kerf-gnn/kerf/models"
)

// history is a table of nodes and one of edges, whose rows end in a time.
type history struct{ nodes, edges []event }

type event struct {
	cells string
	time  int
}

// until writes the rows up to a time into a folder.
func (h history) until(t require.TestingT, dir string, end int) dataset.Options {
	save := func(name, header string, events []event) string {
		var rows strings.Builder
		for _, e := range events {
			if e.time <= end {
				fmt.Fprintf(&rows, "%s,%d\n", e.cells, 1_700_000_000+3600*e.time)
			}
		}
		path := filepath.Join(dir, name)
		require.NoError(t, os.WriteFile(path, []byte(header+"\n"+rows.String()), 0o666))
		return path
	}
	return dataset.Options{
		Nodes: save("nodes.csv", "id,x,label,joined", h.nodes),
		Edges: save("edges.csv", "source,target,amount,txn_time", h.edges),
	}
}

const forever = 1 << 20

func (h history) flags(t *testing.T) []any {
	data := h.until(t, t.TempDir(), forever)
	return []any{
		"--time-column joined --label-column label --nodes", runfolder.Folder(data.Nodes), "--edges", runfolder.Folder(data.Edges),
	}
}

// randomHistory has ties and repeats, and edges from before and after their nodes, in no order.
func randomHistory(random *rand.Rand, nodes, times int) (h history) {
	for node := range nodes {
		h.nodes = append(h.nodes, event{fmt.Sprintf("n%d,%.3f,%c", node, random.NormFloat64(), 'a'+random.IntN(2)), random.IntN(times)})
	}
	for range 5 * nodes {
		source, target := random.IntN(nodes), random.IntN(nodes)
		made := max(h.nodes[source].time, h.nodes[target].time) + random.IntN(4) - 2
		h.edges = append(h.edges, event{fmt.Sprintf("n%d,n%d,%d", source, target, 1+random.IntN(5)), made})
	}
	return h
}

func logitsByID(t require.TestingT, model *models.Model, data dataset.Options) map[string][]float32 {
	data.DropDangling = true // an edge may be older than one of its nodes
	graph, err := model.LoadGraph(context.Background(), data)
	require.NoError(t, err)
	logits, err := model.Logits(context.Background(), graph)
	require.NoError(t, err)
	byID := map[string][]float32{}
	for node, id := range graph.IDs {
		byID[id] = logits[2*node:][:2]
	}
	return byID
}

const briefly = "--k 2 --epochs 5 --student none"

func TestCuttingTheTablesChangesNoEarlierAnswer(t *testing.T) {
	data := randomHistory(rand.New(rand.NewPCG(1, 2)), 120, 20).flags(t)
	for _, settings := range []string{
		"--gnn gcn --layers 3 --weight-column amount", "--gnn sage --norm layer --directed --fanout 2,2", "--gnn gat --inductive",
	} {
		run, dir := train(t, data, briefly, settings), t.TempDir()
		model, err := models.Load(run.Model(runfolder.Teacher))
		require.NoError(t, err)
		tables := dataset.Options{Nodes: string(data[1].(runfolder.Folder)), Edges: string(data[3].(runfolder.Folder))}
		answers := predicted(t, predict.Source{Model: run.Model(runfolder.Teacher), Data: tables})
		for node, row := range run.predictions() {
			confidence, err := strconv.ParseFloat(answers[node][2], 32)
			require.NoError(t, err)
			require.InDelta(t, row.Confidence, confidence, 1e-3, "predict repeats predictions.csv")
		}
		rapid.Check(t, func(t *rapid.T) {
			random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
			h := randomHistory(random, rapid.IntRange(1, 30).Draw(t, "nodes"), rapid.IntRange(1, 12).Draw(t, "times"))
			whole := logitsByID(t, model, h.until(t, dir, forever))
			end := rapid.SampledFrom(h.nodes).Draw(t, "last node").time
			for id, logits := range logitsByID(t, model, h.until(t, dir, end)) {
				require.InDeltaSlice(t, whole[id], logits, 1e-4, id)
			}
		})
	}
}

// coinFlips has labels that only an edge to one of ten old nodes gives away. It is made some time after the node.
func coinFlips(after int) (h history) {
	random := rand.New(rand.NewPCG(3, 4))
	for hub := range 10 {
		h.nodes = append(h.nodes, event{fmt.Sprintf("hub%d,%d,", hub, 6*(hub%2)-3), 0})
	}
	for node := range 1500 {
		coin, time := random.IntN(2), 10+2*node
		h.nodes = append(h.nodes, event{fmt.Sprintf("n%d,%.3f,%c", node, random.NormFloat64()/10, 'a'+coin), time})
		h.edges = append(h.edges, event{fmt.Sprintf("n%d,hub%d,1", node, 2*random.IntN(5)+coin), time + after})
	}
	return h
}

const enoughEpochs = "--k 2 --epochs 30 --student-epochs 30"

func TestAnEarlierEdgeInforms(t *testing.T) {
	for _, after := range []int{-1, 0} {
		summary := train(t, coinFlips(after).flags(t), enoughEpochs).summary()
		require.Greater(t, summary.Teacher.TestAccuracy, 0.95)
	}
}

func TestCoinFlipsThatOnlyTheFutureRevealsStayCoinFlips(t *testing.T) {
	laterEdges := coinFlips(1)
	// Later nodes reveal the labels too, and join the nodes of one label into a community.
	laterNodes := coinFlips(1)
	for node, e := range laterEdges.nodes[10:] {
		coin := int(e.cells[len(e.cells)-1] - 'a')
		laterNodes.nodes = append(laterNodes.nodes, event{fmt.Sprintf("echo%d,%d,", node, 6*coin-3), e.time + 1})
		laterNodes.edges = append(laterNodes.edges,
			event{fmt.Sprintf("echo%d,n%d,1", node, node), e.time - 1}, event{fmt.Sprintf("echo%d,hub%d,1", node, coin), e.time + 1})
	}
	for _, c := range []struct {
		history
		settings string
	}{{laterEdges, ""}, {laterNodes, "--gnn gcn"}, {laterNodes, "--mode isolated"}, {laterNodes, "--mode local --student mlp"}} {
		summary := train(t, c.flags(t), enoughEpochs, c.settings).summary()
		require.InDelta(t, 0.5, summary.Teacher.TestAccuracy, 0.1, c.settings)
		require.InDelta(t, 0.5, summary.Student.TestAccuracy, 0.1, c.settings)
	}
}

func TestRowsAfterValidationChangeNoWeight(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	h := randomHistory(random, 200, 20)
	before := train(t, h.flags(t), briefly, "--mode local --workers 1")
	for node := range 300 {
		h.nodes = append(h.nodes, event{fmt.Sprintf("late%d,%d,", node, 1000*node), 30})
		h.edges = append(h.edges, event{fmt.Sprintf("late%d,n%d,1", node, random.IntN(200)), 30})
	}
	after := train(t, h.flags(t), briefly, "--mode local --workers 1")
	require.Equal(t, before.losses(runfolder.Teacher), after.losses(runfolder.Teacher))
	for node, row := range after.predictions()[:200] {
		require.Equal(t, before.predictions()[node].Part, row.Part)
		require.InDelta(t, before.predictions()[node].Confidence, row.Confidence, 1e-5)
	}
}

func TestNoNormUsesLaterRows(t *testing.T) {
	data := randomHistory(rand.New(rand.NewPCG(1, 2)), 60, 20).flags(t)
	command(t, data, "--norm batch").ends(fault.BadInput).says("later nodes", "--norm layer")
	run := train(t, data, briefly, "--recipe arxiv")
	require.Contains(t, string(read(t, run.Config())), "norm: layer")
}

// lateEdges has pairs of old nodes that meet long after both have joined. A new node's only neighbour is one of a
// pair, and its label is the sign of the other's feature. It joins some time after they meet.
func lateEdges(after int) (h history) {
	random := rand.New(rand.NewPCG(7, 8))
	for node := range 600 {
		coin, met := random.IntN(2), 10+2*node
		h.nodes = append(h.nodes,
			event{fmt.Sprintf("near%d,0,", node), 0}, event{fmt.Sprintf("far%d,%d,", node, 2*coin-1), 1},
			event{fmt.Sprintf("n%d,0,%c", node, 'a'+coin), met + after})
		h.edges = append(h.edges,
			event{fmt.Sprintf("near%d,far%d,1", node, node), met}, event{fmt.Sprintf("n%d,near%d,1", node, node), met + after})
	}
	return h
}

func TestAnEdgeCountsFromItsOwnTimeOnTwoHopsAway(t *testing.T) {
	const settings = enoughEpochs + " --tune 1 --baselines=false"
	tooEarly := train(t, lateEdges(-1).flags(t), settings, "--student none").summary()
	require.InDelta(t, 0.5, tooEarly.Teacher.TestAccuracy, 0.15)

	data := lateEdges(1).flags(t)
	run := train(t, data, settings)
	require.Greater(t, run.summary().Teacher.TestAccuracy, 0.95)
	require.Contains(t, string(read(t, run.Config())), "graph-features: onward")
	tables := dataset.Options{Nodes: string(data[1].(runfolder.Folder)), Edges: string(data[3].(runfolder.Folder))}
	answers := predicted(t, predict.Source{Model: run.Model(runfolder.Student), Data: tables})
	for node, row := range run.predictions() {
		confidence, err := strconv.ParseFloat(answers[node][2], 32)
		require.NoError(t, err)
		require.InDelta(t, row.Confidence, confidence, 1e-3, "predict repeats predictions.csv")
	}
	command(t, "--graph-features onward").ends(fault.BadInput).says("--time-column")
}
