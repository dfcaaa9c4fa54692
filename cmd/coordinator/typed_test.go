package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/runfolder"
	"github.com/kerf-gnn/kerf/internal/transport/wire"
	"github.com/kerf-gnn/kerf/models"
)

const customers = 300

// orders is a typed graph in which only the relations tell a customer's class: it is that of the products that
// she bought, and she returned as many of the other class. The products lie two hops away, behind the orders.
func orders(t *testing.T) *dataset.Graph {
	const products, ordersEach = 20, 4
	schema := dataset.Schema{
		Types: []dataset.NodeType{{Name: "customers", Features: 1}, {Name: "orders", Features: 1}, {Name: "products", Features: 2}},
		Relations: []dataset.Relation{
			{Name: "bought", From: 1, To: 0}, {Name: "returned", From: 1, To: 0},
			{Name: "product", From: 2, To: 1}, {Name: "orders", From: 1, To: 2},
		},
	}
	random, edges := rand.New(rand.NewPCG(1, 2)), make([]dataset.Edges, len(schema.Relations))
	var ages, colours []float32
	for order := range int32(customers * ordersEach) {
		customer, returned := order/ordersEach, order%2
		product := 2*random.Int32N(products/2) + (customer+returned)%2
		edges[returned].Add(order, customer)
		edges[2].Add(product, order)
		edges[3].Add(order, product)
	}
	for range customers {
		ages = append(ages, random.Float32())
	}
	for product := range products {
		colours = append(colours, float32(product%2), float32(1-product%2))
	}
	features := []dataset.Features{
		dataset.Dense(1, ages), dataset.Dense(1, make([]float32, customers*ordersEach)), new(dataset.Dense(2, colours)).ToSparse(),
	}
	graph, err := dataset.NewTypedGraph(schema, features, edges)
	require.NoError(t, err)
	graph.Name, graph.Classes = "shop", []string{"a", "b"}
	for customer := range customers {
		graph.Labels[customer] = int32(customer % 2)
		graph.Splits[customer] = []dataset.Split{dataset.Train, dataset.Train, dataset.Train, dataset.Validation, dataset.Test}[customer%5]
	}
	return graph
}

func scattered(t *testing.T, graph *dataset.Graph, k int) runfolder.Folder {
	return cut(t, graph, k, func(node int) int { return node * 7 / 3 % k })
}

const onOrders = "--gnn sage --layers 2 --hidden 16 --lr 0.02 --patience 0 --student gnn --student-epochs 5"

func TestATypedGraphIsLearntAlikeAtAnyKAndItsModelsAnswerAgain(t *testing.T) {
	graph := orders(t)
	one := train(t, onOrders, "--epochs 40 --partitions", whole(t, graph))
	several := train(t, onOrders, "--epochs 40 --baselines=false --workers 3 --partitions", scattered(t, graph, 5))
	one.nearLosses(several, runfolder.Teacher, runfolder.Student)
	summary := one.summary()
	require.Equal(t, 1.0, summary.Teacher.TestAccuracy)
	require.Less(t, summary.Baselines["no_graph"].Test.Accuracy, 0.7)

	rows := several.predictions()
	require.Len(t, rows, customers)
	teacher := several.model(runfolder.Teacher)
	answers, err := teacher.Predict(t.Context(), graph)
	require.NoError(t, err)
	for customer, answer := range answers {
		require.Equal(t, rows[customer].Teacher, teacher.Text(answer))
	}

	export := func(format string) *process {
		return command(t, "export --model teacher --format", format, several, "--out", runfolder.Folder(filepath.Join(t.TempDir(), "teacher")))
	}
	require.Contains(t, export("int8").ends(fault.Done).stdout.String(), fmt.Sprintf("the same for 100.00%% of the %d", customers))
	export("onnx").ends(fault.BadInput).says("several tables")
}

func TestASampledTypedRunResumesToTheSameBytes(t *testing.T) {
	settings := []any{onOrders, "--baselines=false --workers 2 --fanout 2,2 --batch-size 90 --epochs 12 --partitions", scattered(t, orders(t), 3)}
	stopped, p := disturb(t, runfolder.Teacher, settings)
	p.stop(os.Interrupt, fault.Interrupted)
	command(t, "resume", stopped).ends(fault.Done)
	stopped.sameModels(train(t, settings))
}

func TestATypedGraphIsLearntAlikeWithAnotherHost(t *testing.T) {
	t.Setenv(wire.SecretVariable, string(wire.NewSecret()))
	settings := []any{onOrders, "--baselines=false --epochs 8 --workers 1 --partitions", scattered(t, orders(t), 4)}
	run := newResult(t)
	p := command(t, settings, "--remote-workers 1 --listen 127.0.0.1:0 --out", run).start()
	p.lendWorker()
	p.ends(fault.Done)
	require.NotEmpty(t, run.summary().Workers[1].Parts)
	run.nearLosses(train(t, settings), runfolder.Teacher, runfolder.Student)
}

func TestStoredTypedPartsAndTheirModelKeepTheirMeaning(t *testing.T) {
	const sample, settings = "../format2/typed/", "--recipe none --baselines=false --epochs 5 --partitions"
	graph := orders(t)
	teacher, err := models.Load(format1 + sample + "teacher.safetensors")
	require.NoError(t, err)
	answers, err := teacher.Predict(t.Context(), graph)
	require.NoError(t, err)
	var rows [][]string
	for customer, answer := range answers {
		rows = append(rows, []string{graph.ID(customer), teacher.Text(answer), fmt.Sprint(answer.Confidence)})
	}
	sameAnswers(t, sample+"teacher.csv", rows)

	stored, err := filepath.Abs(format1 + sample + "partitions")
	require.NoError(t, err)
	fresh := train(t, onOrders, settings, whole(t, graph))
	fresh.nearLosses(train(t, onOrders, settings, runfolder.Folder(stored)), runfolder.Teacher)
}
