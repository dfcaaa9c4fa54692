package main

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"
)

const parts = 4

// recipes gives the flags of each way to train.
var recipes = map[string]string{
	"exact":    "--mode exact --gnn gcn --norm batch",
	"sage":     "--mode exact --gnn sage",
	"gat":      "--mode exact --gnn gat",
	"sampled":  "--mode exact --gnn sage --fanout 4,3,2",
	"local":    "--mode local",
	"isolated": "--mode isolated",
}

// layout is where a round's workers and its server run.
type layout string

const (
	embedded layout = "embedded" // two, both local
	outside  layout = "outside"  // both local, on a server of its own
	remote   layout = "remote"   // one joins that server as another host would
	hosts    layout = "hosts"    // two local, and two hosts with one each, which send each other rows
)

type action string

const (
	killWorker      action = "kill worker"
	freezeWorker    action = "freeze worker"
	restartServer   action = "restart server"
	killCoordinator action = "kill coordinator"
	interrupt       action = "Ctrl-C"
	cutOneWay       action = "cut link one way"
	cutBothWays     action = "cut link both ways"
	refuseLink      action = "refuse link"
	moveHost        action = "move host"
)

// blow is an action at a moment: a delay after so many epochs have ended.
// None is start-up, and the last of a model leads into its saving.
type blow struct {
	action action
	epochs int
	delay  time.Duration
	victim int // picks among the workers or the hosts
}

type plan struct {
	seed   uint64
	recipe string
	layout layout
	blows  []blow
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func drawPlan(seed uint64, epochs int) plan {
	random := rand.New(rand.NewPCG(seed, 0))
	p := plan{
		seed:   seed,
		recipe: pick(random, "exact", "exact", "sage", "gat", "sampled", "local", "isolated"),
		layout: pick(random, embedded, outside, remote, hosts, hosts, hosts),
	}
	actions := []action{killWorker, killWorker, freezeWorker, killCoordinator, interrupt}
	switch p.layout {
	case outside, remote:
		actions = append(actions, restartServer, restartServer)
	case hosts:
		actions = append(actions, cutOneWay, cutBothWays, cutBothWays, refuseLink, moveHost, moveHost)
	}
	perModel := epochs
	if p.recipe == "isolated" {
		perModel *= parts
	}
	for range 1 + random.IntN(3) {
		b := blow{action: pick(random, actions...), victim: random.IntN(2), delay: time.Duration(random.IntN(2000)) * time.Microsecond}
		teacher, student := 1+random.IntN(perModel), perModel+random.IntN(perModel)
		b.epochs = pick(random, 0, teacher, teacher, perModel, student, student, 2*perModel)
		if b.epochs == 0 {
			b.delay *= 50
		}
		p.blows = append(p.blows, b)
	}
	slices.SortStableFunc(p.blows, func(a, b blow) int { return a.epochs - b.epochs })
	return p
}

func (p plan) String() string {
	text := fmt.Sprintf("%s, %s", p.recipe, p.layout)
	for _, b := range p.blows {
		text += fmt.Sprintf(", %s at %d", b.action, b.epochs)
	}
	return text
}
