//go:build kerfcuda

package worker_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// shop writes users with so few purchases, all of their own taste, that only the columns tell it. It returns the flags.
func shop(t *testing.T) (flags string) {
	const tastes, users, items, purchases = 10, 400, 200, 2
	random, dir := rand.New(rand.NewPCG(1, 2)), t.TempDir()
	ofUsers, ofItems, pairs := "user_id,taste\n", "item_id,genre,price\n", "user_id,item_id\n"
	for user := range users {
		ofUsers += fmt.Sprintf("u%d,t%d\n", user, user%tastes)
		for range purchases {
			pairs += fmt.Sprintf("u%d,i%d\n", user, tastes*random.IntN(items/tastes)+user%tastes)
		}
	}
	for item := range items {
		ofItems += fmt.Sprintf("i%d,g%d,%f\n", item, item%tastes, random.Float64()) // or rounding would order a genre's items
	}
	for _, file := range [][3]string{{"nodes", "users", ofUsers}, {"nodes", "items", ofItems}, {"edges", "purchases", pairs}} {
		path := filepath.Join(dir, file[1]+".csv")
		require.NoError(t, os.WriteFile(path, []byte(file[2]), 0o600))
		flags += fmt.Sprintf(" --%s %s", file[0], path)
	}
	return flags
}

func TestCardsValidateRecommendationsAsTheCoordinatorDoes(t *testing.T) {
	flags := "--task recommend --recipe none --k 2 --gnn sage --layers 1 --head --hidden 30 --embedding-size 10 --dropout 0 --lr 0.05 " +
		"--epochs 12 --eval-every 4 --metric ndcg --out run" + shop(t)
	validated := func(place string) (metrics, losses []float64) {
		command := program(t, "coordinator", flags+place)
		said, err := command.CombinedOutput()
		require.NoError(t, err, "%s", said)
		epochs, err := folderOf(command).Metrics().Read()
		require.NoError(t, err)
		for _, epoch := range epochs {
			if epoch.ValMetric != nil {
				metrics, losses = append(metrics, *epoch.ValMetric), append(losses, *epoch.ValLoss)
			}
		}
		return metrics, losses
	}
	wantMetrics, wantLosses := validated("")
	require.Len(t, wantMetrics, 3)
	require.Greater(t, wantMetrics[2], wantMetrics[0], "the learned term must count")
	for _, workers := range []string{"1", "2"} {
		metrics, losses := validated(" --device cuda --workers " + workers)
		require.InDeltaSlice(t, wantMetrics, metrics, 2e-3) // it may still swap two in a list
		require.InEpsilonSlice(t, wantLosses, losses, 1e-3)
	}
}
