package coordinator

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/internal/runfolder"
)

func TestOnlyAClearlyWorseStudentLags(t *testing.T) {
	lags := func(metric string, student float64) bool {
		model := func(hidden int, score float64) *runfolder.Model {
			return &runfolder.Model{Hidden: hidden, TestScore: &runfolder.Estimate{Value: score, Low: score - 0.01, High: score + 0.01}}
		}
		return studentLags(&runfolder.Summary{Metric: metric, Teacher: model(64, 0.9), Student: model(6, student)})
	}
	require.True(t, lags("accuracy", 0.85))
	require.False(t, lags("accuracy", 0.89))
	require.False(t, lags("accuracy", 0.95))
	require.True(t, lags("mae", 0.95))
	require.False(t, lags("mae", 0.85))
}
