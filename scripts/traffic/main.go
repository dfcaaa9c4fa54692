// Command traffic counts the rows and bytes that hosts would send each other in a training step, without training,
// and estimates the speed-up that they allow hosts of one core.
// It cuts a graph into a part for each host, and plans the rows as workers do. The model is a GCN or SAGE
// of three layers with batch norm, whose first layer needs no exchange.
//
//	go run ./scripts/traffic --dataset products.npz --hosts 4,16,64 --epoch-seconds 15
package main

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/spf13/pflag"

	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/device/packed"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/program"
	"github.com/kerf-gnn/kerf/partition"
	"github.com/kerf-gnn/kerf/partition/metis"
)

const (
	hidden = 256
	zeros  = 0.75 // after ReLU and dropout of 0.5

	// What a core spends on a byte that it sends and one that it gets, and on a row that it multiplies again.
	// Both are from a profile of scripts/bench/hosts.py on a Zen 5, so --epoch-seconds should be from a like core.
	secondsPerByte = 1.9e-9
	secondsPerRow  = 1.9e-6
)

// sent is what one host sends in a step: rows forward, and the gradients of the rows that it got.
type sent struct {
	plain, planned float64 // bytes, without and with a plan
	own, halo      int     // rows
	again          int     // other hosts' rows that it multiplies again
}

func (s sent) max(other sent) sent {
	return sent{
		max(s.plain, other.plain), max(s.planned, other.planned),
		max(s.own, other.own), max(s.halo, other.halo), max(s.again, other.again),
	}
}

// seconds estimates the step of a host of one core that computes so long for its own rows, while its link works.
func (s sent) seconds(own, bitsPerSecond float64) float64 {
	return max(own+secondsPerRow*float64(s.again)+secondsPerByte*s.planned, 8*s.planned/bitsPerSecond)
}

func main() {
	metis.ServeIfChild()
	name := pflag.String("dataset", "", "an undirected graph, as for coordinator")
	hosts := pflag.IntSlice("hosts", []int{4, 16, 64}, "the numbers of hosts")
	alone := pflag.Float64("epoch-seconds", 0, "an epoch's time on one core")
	pflag.Parse()
	if *alone <= 0 {
		log.Fatal("give the time of an epoch on one core with --epoch-seconds")
	}
	if err := report(context.Background(), *name, *hosts, *alone); err != nil {
		log.Fatal(err)
	}
}

// report prints, for each number of hosts, the largest of each figure among them.
func report(ctx context.Context, name string, hosts []int, alone float64) error {
	g, err := dataset.Load(ctx, dataset.Options{Dataset: name})
	if err != nil {
		return err
	}
	if g.Directed || len(g.Classes) == 0 {
		return errors.New("the count needs an undirected graph with classes")
	}
	fmt.Println("| hosts | own rows | halo rows | multiplied again | whole halo, MB | as sent, MB | speed-up at 10 Gbit/s | at 1 Gbit/s |")
	fmt.Println("| --- | --- | --- | --- | --- | --- | --- | --- |")
	for _, k := range hosts {
		owners, err := metis.Split(ctx, g, partition.Options{K: k, LeastHalo: true})
		if err != nil {
			return err
		}
		var most sent
		for _, s := range count(g, owners, k) {
			most = most.max(s)
		}
		own := alone * float64(most.own) / float64(len(owners))
		fmt.Printf("| %d | %d | %d | %d | %.0f | %.0f | %.1f | %.1f |\n", k, most.own, most.halo, most.again,
			most.plain/1e6, most.planned/1e6, alone/most.seconds(own, 10e9), alone/most.seconds(own, 1e9))
	}
	return nil
}

// count takes an undirected graph, in which a node's sources are also its targets.
func count(g *dataset.Graph, owners []int32, k int) []sent {
	hosts, members, rows, classes := make([]sent, k), make([][]int32, k), make([]int32, len(owners)), len(g.Classes)
	denseCost := program.DenseCost(hidden, zeros, hidden, program.TrainingProducts)
	for node, owner := range owners {
		rows[node], members[owner] = int32(hosts[owner].own), append(members[owner], int32(node))
		hosts[owner].own++
	}
	for from := range members {
		for to, edges := range edgesByReceiver(g, members[from], owners, rows, k) {
			targets := members[to]
			trains := func(row int32) bool { return g.Splits[targets[row]] == dataset.Train }
			second := graph.NewCover(edges, len(targets), func(int32) bool { return true }, denseCost)
			last := graph.NewCover(edges, len(targets), trains, 1)

			plain := 4 * float64(edges.Nodes()*(hidden+classes))
			dense := 4 * float64(second.Sums.Rows()*hidden+(last.Sources.Rows()+last.Sums.Rows())*classes)
			again := second.Sources.Rows()
			hosts[from].plain += plain
			hosts[from].planned += dense + 4*float64(again)*packed.Words(hidden, zeros)
			hosts[to].plain += plain
			hosts[to].planned += dense + 4*float64(again)*(1-zeros)*hidden
			hosts[to].halo += edges.Nodes()
			hosts[to].again += again
		}
	}
	return hosts
}

// edgesByReceiver lists, for each other host, the rows there that each of one host's nodes reaches, if it reaches any.
func edgesByReceiver(g *dataset.Graph, nodes, owners, rows []int32, hosts int) []graph.Adjacency {
	edges := make([]graph.Adjacency, hosts)
	for host := range edges {
		edges[host] = graph.NoLists()
	}
	for _, node := range nodes {
		for _, target := range g.Adjacency.SourcesOf(int(node)) {
			if owners[target] != owners[node] {
				edges[owners[target]].Add(rows[target], 1)
			}
		}
		for host := range edges {
			if lists := &edges[host]; len(lists.Sources) > int(lists.Offsets[lists.Nodes()]) {
				lists.EndRow()
			}
		}
	}
	return edges
}
