package main

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"
)

// Each model trains for epochs, on parts parts.
const (
	epochs = 100
	parts  = 4
)

// layout is where a round's two workers and its server run.
type layout string

const (
	embedded layout = "embedded" // both local
	outside  layout = "outside"  // both local, on a server of its own
	remote   layout = "remote"   // one joins that server as another host would
)

type action string

const (
	killWorker      action = "kill worker"
	freezeWorker    action = "freeze worker"
	restartServer   action = "restart server"
	killCoordinator action = "kill coordinator"
	interrupt       action = "Ctrl-C"
)

// blow is an action at a moment: a delay after so many epochs have ended.
// None is start-up, and the last of a model leads into its saving.
type blow struct {
	action action
	epochs int
	delay  time.Duration
	victim int // picks among the workers
}

type plan struct {
	seed   uint64
	mode   string
	layout layout
	blows  []blow
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func drawPlan(seed uint64) plan {
	random := rand.New(rand.NewPCG(seed, 0))
	p := plan{seed: seed, mode: pick(random, "exact", "exact", "exact", "local", "isolated"), layout: pick(random, embedded, outside, remote)}
	actions := []action{killWorker, killWorker, freezeWorker, killCoordinator, interrupt}
	if p.layout != embedded {
		actions = append(actions, restartServer, restartServer)
	}
	perModel := epochs
	if p.mode == "isolated" {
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
	text := fmt.Sprintf("%s, %s", p.mode, p.layout)
	for _, b := range p.blows {
		text += fmt.Sprintf(", %s at %d", b.action, b.epochs)
	}
	return text
}
