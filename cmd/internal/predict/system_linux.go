package predict

import "github.com/kerf-gnn/kerf/internal/host/affinity"

func peakMiB() float64 {
	_, peak := affinity.Resident()
	return float64(peak) / (1 << 20)
}
