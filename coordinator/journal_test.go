package coordinator

import (
	"io"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/runfolder"
	"github.com/kerf-gnn/kerf/partition"
	"github.com/kerf-gnn/kerf/partition/metis"
)

func TestMain(m *testing.M) {
	metis.ServeIfChild()
	m.Run()
}

func TestTheMemoryOfMETISIsSampled(t *testing.T) {
	folder, err := runfolder.Create(t.TempDir())
	require.NoError(t, err)
	j, err := openJournal(folder, io.Discard)
	require.NoError(t, err)
	defer j.close()

	// A small cut may fall between two samples, so it is repeated.
	graph := dataset.Demo(0)
	require.Eventually(t, func() bool {
		_, err := metis.Split(t.Context(), graph, partition.Options{K: 100})
		samples, _ := folder.Memory().Read()
		return err == nil && slices.ContainsFunc(samples, func(s runfolder.MemorySample) bool { return s.Process == runfolder.MetisProcess })
	}, time.Minute, time.Millisecond)
}
