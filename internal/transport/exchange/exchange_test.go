package exchange

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"
	"pgregory.net/rapid"

	"github.com/kerf-gnn/kerf/internal/transport/protocol"
	"github.com/kerf-gnn/kerf/internal/transport/wire"
	"github.com/kerf-gnn/kerf/internal/transport/wire/broker"
)

func network(t testing.TB) *wire.Conn {
	server, err := broker.Start(broker.Options{Secret: "secret"})
	require.NoError(t, err)
	t.Cleanup(server.Close)
	conn, err := wire.Connect(server.URL(), "secret", zap.NewNop())
	require.NoError(t, err)
	t.Cleanup(conn.Close)
	return conn
}

// spread returns a job's ends, with rank r on host hosts[r].
func spread(t require.TestingT, conn *wire.Conn, hosts ...int) ([]*Exchange, *Memory) {
	memory, err := NewMemory()
	require.NoError(t, err)
	subjects := protocol.Subjects(protocol.NewName())
	ends := make([]*Exchange, len(hosts))
	for rank := range hosts {
		layout := Layout{Rank: rank, Duplexes: make([]Duplex, len(hosts)), Memory: memory, FirstInbox: 7, OwnCores: len(hosts) == 2}
		for peer := range hosts {
			if hosts[peer] != hosts[rank] {
				layout.Duplexes[peer], err = conn.NewDuplex(subjects.Rows(peer, rank), subjects.Rows(rank, peer), len(hosts), nil)
				require.NoError(t, err)
			}
		}
		ends[rank], err = New(layout)
		require.NoError(t, err)
	}
	return ends, memory
}

func sample(round, from, to, size int) []float32 {
	rows := make([]float32, size)
	for i := range rows {
		rows[i] = float32(((i%1000*20+round)*8+from)*8 + to)
	}
	return rows
}

// play runs a round at one end and checks what arrives.
func play(ctx context.Context, end *Exchange, round int, counts Counts, width int) error {
	me := end.Rank()
	err := end.Start(ctx, counts, width, func(peer int, rows []float32) { copy(rows, sample(round, me, peer, len(rows))) })
	if err != nil {
		return err
	}
	got, err := end.Wait(ctx)
	if err != nil {
		return err
	}
	defer end.Release()
	var want []float32
	for from := range counts {
		want = append(want, sample(round, from, me, counts[from][me]*width)...)
	}
	if !slices.Equal(got, want) || len(got) > 0 && uintptr(unsafe.Pointer(&got[0]))%cacheLine != 0 {
		return fmt.Errorf("rank %d got wrong or unaligned rows in round %d", me, round)
	}
	return nil
}

func playAll(ctx context.Context, ends []*Exchange, rounds []Counts, width int) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, end := range ends {
		group.Go(func() error {
			for round, counts := range rounds {
				if err := play(ctx, end, round, counts, width); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}

func TestRowsArriveInRankOrderOnAnyMixOfHosts(t *testing.T) {
	conn := network(t)
	rapid.Check(t, func(t *rapid.T) {
		hosts := rapid.SliceOfN(rapid.IntRange(0, 2), 1, 5).Draw(t, "hosts")
		n := len(hosts)
		counts := rapid.SliceOfN(rapid.SliceOfN(rapid.SampledFrom([]int{0, 0, 1, 3, 500}), n, n), n, n)
		rounds := rapid.SliceOfN(rapid.Map(counts, func(c [][]int) Counts { return c }), 1, 6).Draw(t, "rounds")
		width := rapid.IntRange(1, 33).Draw(t, "width")
		ends, _ := spread(t, conn, hosts...)
		require.NoError(t, playAll(t.Context(), ends, rounds, width))
		for rank, end := range ends {
			sent := 0
			for _, counts := range rounds {
				for peer, rows := range counts[rank] {
					if peer != rank {
						sent += 4 * rows * width
					}
				}
			}
			require.EqualValues(t, sent, end.SentBytes())
			require.NoError(t, end.Close())
		}
	})
}

func TestInboxesGrowAndAreFreed(t *testing.T) {
	ends, memory := spread(t, nil, 0, 0)
	used := func() int64 {
		var stat unix.Stat_t
		require.NoError(t, unix.Fstat(int(memory.File().Fd()), &stat))
		return stat.Blocks * 512
	}
	small, large := Counts{{1, 1}, {1, 1}}, Counts{{3, 20_000}, {9_000, 5}}
	require.NoError(t, playAll(t.Context(), ends, []Counts{small, large, small, large}, 64))
	require.InEpsilon(t, 29_000*64*4, used(), 0.6, "the rounds reuse their pages")

	require.NoError(t, ends[0].Discard())
	require.Zero(t, used(), "a dead peer's inbox goes too")
}

func TestWaitingEndsWithTheContext(t *testing.T) {
	conn := network(t)
	for _, hosts := range [][]int{{0, 0}, {0, 1}} {
		ends, _ := spread(t, conn, hosts...)
		ctx, cancel := context.WithCancel(t.Context())
		require.NoError(t, ends[0].Start(ctx, Counts{{0, 1}, {1, 0}}, 4, func(int, []float32) {}))
		go cancel()
		_, err := ends[0].Wait(ctx)
		require.ErrorIs(t, err, context.Canceled)
		require.NoError(t, ends[0].Close())
	}
}

func TestPeersThatDisagreeOnCountsFail(t *testing.T) {
	ends, _ := spread(t, network(t), 0, 1)
	require.NoError(t, play(t.Context(), ends[0], 0, Counts{{0, 3}, {0, 0}}, 4))
	require.ErrorContains(t, play(t.Context(), ends[1], 0, Counts{{0, 2}, {0, 0}}, 4), "48 bytes of rows where 32")
}

func BenchmarkRound(b *testing.B) {
	for _, rows := range []int{4, 50_000} {
		for _, hosts := range [][]int{{0, 0}, {0, 1}} {
			b.Run(fmt.Sprintf("%dKB/hosts=%d", rows, hosts[1]+1), func(b *testing.B) {
				ends, _ := spread(b, network(b), hosts...)
				counts, source := Counts{{0, rows}, {rows, 0}}, sample(0, 0, 0, rows*256)
				b.SetBytes(int64(2 * 4 * len(source)))
				b.ResetTimer()
				var group errgroup.Group
				for _, end := range ends {
					group.Go(func() (err error) {
						for i := 0; i < b.N && err == nil; i++ {
							if err = end.Start(b.Context(), counts, 256, func(_ int, rows []float32) { copy(rows, source) }); err == nil {
								_, err = end.Wait(b.Context())
							}
							end.Release()
						}
						return err
					})
				}
				require.NoError(b, group.Wait())
				require.NoError(b, ends[0].Discard())
			})
		}
	}
}
