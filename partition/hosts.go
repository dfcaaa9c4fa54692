package partition

import (
	"cmp"
	"slices"
)

// AssignOnHosts is Assign for workers on the named hosts. Among workers of equal capacity it then deals the shares anew,
// so that neighbouring ones meet on one host and few rows cross the network.
func AssignOnHosts(manifest *Manifest, capacities []int, hosts []string) []int32 {
	holders := Assign(manifest, capacities)
	s := newSeating(manifest, holders, capacities, hosts)
	if len(s.hosts) == 1 || len(s.hosts) == len(s.shares) {
		return holders
	}
	s.fill()
	for s.swap() {
		continue
	}
	for part, share := range holders {
		holders[part] = int32(s.workers[share])
	}
	return holders
}

// seating gives each share, which is named by the worker that Assign chose for it, a worker of the same capacity.
type seating struct {
	capacities []int
	shares     []int
	hosts      [][]int       // their workers that have a share
	ties       []map[int]int // the halo rows between two shares

	workers, hostOf []int   // by share
	pulls           [][]int // by host and share, the ties to the host's shares
}

func newSeating(manifest *Manifest, holders []int32, capacities []int, hosts []string) *seating {
	count := len(capacities)
	s := &seating{capacities: capacities, ties: make([]map[int]int, count), workers: make([]int, count), hostOf: make([]int, count)}
	numbers := map[string]int{}
	for worker, name := range hosts {
		if !slices.Contains(holders, int32(worker)) {
			continue
		}
		if _, known := numbers[name]; !known {
			numbers[name] = len(s.hosts)
			s.hosts, s.pulls = append(s.hosts, nil), append(s.pulls, make([]int, count))
		}
		s.hosts[numbers[name]] = append(s.hosts[numbers[name]], worker)
		s.shares, s.ties[worker] = append(s.shares, worker), map[int]int{}
	}
	// The order in which hosts joined must not change which parts share one.
	slices.SortStableFunc(s.hosts, func(a, b []int) int {
		return cmp.Or(len(b)-len(a), capacities[b[0]]-capacities[a[0]])
	})
	slices.SortFunc(s.shares, func(a, b int) int { return slices.Index(holders, int32(a)) - slices.Index(holders, int32(b)) })
	for part, info := range manifest.Parts {
		for _, inflow := range info.Inflows {
			if a, b := int(holders[part]), int(holders[inflow.Part]); a != b {
				s.ties[a][b] += inflow.Halo
				s.ties[b][a] += inflow.Halo
			}
		}
	}
	return s
}

// fill seats one host after another, each time with the free share that it pulls most.
func (s *seating) fill() {
	free := slices.Clone(s.shares)
	for host, workers := range s.hosts {
		for _, worker := range workers {
			best := -1
			for i, share := range free {
				if s.capacities[share] == s.capacities[worker] && (best < 0 || s.pulls[host][share] > s.pulls[host][free[best]]) {
					best = i
				}
			}
			s.seat(free[best], worker, host)
			free = slices.Delete(free, best, best+1)
		}
	}
}

func (s *seating) seat(share, worker, host int) {
	s.workers[share], s.hostOf[share] = worker, host
	for other, rows := range s.ties[share] {
		s.pulls[host][other] += rows
	}
}

func (s *seating) unseat(share int) (worker, host int) {
	for other, rows := range s.ties[share] {
		s.pulls[s.hostOf[share]][other] -= rows
	}
	return s.workers[share], s.hostOf[share]
}

// swap exchanges each pair of shares where that keeps more rows within hosts, and reports whether any did.
func (s *seating) swap() (swapped bool) {
	for i, a := range s.shares {
		for _, b := range s.shares[:i] {
			here, there := s.pulls[s.hostOf[a]], s.pulls[s.hostOf[b]]
			gain := there[a] - here[a] + here[b] - there[b]
			if s.capacities[a] != s.capacities[b] || gain <= 2*s.ties[a][b] {
				continue
			}
			workerA, hostA := s.unseat(a)
			workerB, hostB := s.unseat(b)
			s.seat(a, workerB, hostB)
			s.seat(b, workerA, hostA)
			swapped = true
		}
	}
	return swapped
}
