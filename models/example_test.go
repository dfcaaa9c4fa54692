package models_test

import (
	"context"
	"fmt"
	"log"

	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/models"
)

// The model is the student of
//
//	coordinator --nodes people.csv --edges friends.csv --label-column sport --gnn gcn --hidden 8 --student-hidden 4
func Example() {
	ctx := context.Background()
	model, err := models.Load("testdata/student.safetensors")
	if err != nil {
		log.Fatal(err)
	}
	graph, err := model.LoadGraph(ctx, dataset.Options{Nodes: "testdata/people.csv", Edges: "testdata/friends.csv"})
	if err != nil {
		log.Fatal(err)
	}
	answers, err := model.Predict(ctx, graph)
	if err != nil {
		log.Fatal(err)
	}
	for node, answer := range answers[:2] {
		fmt.Println(graph.ID(node), model.Classes[answer.Class])
	}
	// Output:
	// p0 rowing
	// p1 chess
}
