package protocol

import (
	"bytes"
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/kerf-gnn/kerf/internal/fault"
)

func joined[M Message](message *M) []byte { return bytes.Join(Encode(message), nil) }

func drawRequest(t *rapid.T) *Request {
	request := &Request{Ticket: rapid.Make[Ticket]().Draw(t, "ticket")}
	switch rapid.IntRange(0, 3).Draw(t, "kind") {
	case 0:
		request.Prepare = new(rapid.Make[Prepare]().Draw(t, "prepare"))
	case 1:
		request.Step = new(rapid.Make[Step]().Draw(t, "step"))
	case 2:
		request.Evaluate = new(rapid.Make[Evaluate]().Draw(t, "evaluate"))
	default:
		request.Release = &Release{}
	}
	return request
}

func TestRequestsSurviveEncodingAtAnyAddress(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		data := joined(drawRequest(t))
		shift := rapid.IntRange(0, 7).Draw(t, "shift")
		decoded, err := Decode[Request](append(make([]byte, shift), data...)[shift:])
		require.NoError(t, err)
		require.Equal(t, data, joined(decoded))
	})
}

func TestReplyKeepsItsValues(t *testing.T) {
	reply := &Reply{
		Ticket:   Ticket{Job: -1, Generation: 2, Sequence: 1 << 40},
		Gradient: &Gradient{Loss: math.Inf(1), Values: []float32{1, -2.5, 3e-40}, Statistics: []float32{7}},
		Usage:    Usage{ComputeSeconds: 0.25, SentBytes: 1 << 33},
	}
	decoded, err := Decode[Reply](joined(reply))
	require.NoError(t, err)
	require.Equal(t, reply, decoded)
}

func TestWeightsAreNotCopied(t *testing.T) {
	weights := make([]float32, 1000)
	pieces := Encode(&Request{Step: &Step{Weights: weights}})
	weights[999] = 4
	data := bytes.Join(pieces, nil)
	decoded, err := Decode[Request](data)
	require.NoError(t, err)
	require.EqualValues(t, 4, decoded.Step.Weights[999])
	clear(data)
	require.Zero(t, decoded.Step.Weights[999])
}

func TestDamagedMessagesNeverPanic(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		data := joined(drawRequest(t))
		at := rapid.IntRange(0, len(data)-1).Draw(t, "at")
		_, err := Decode[Request](data[:at])
		require.ErrorIs(t, err, ErrMalformed)

		copy(data[at:], rapid.SliceOfN(rapid.Byte(), 1, 10).Draw(t, "damage"))
		if _, err := Decode[Request](data); err != nil {
			require.ErrorIs(t, err, ErrMalformed)
		}
	})
}

func TestMessageMustBeOfOneKindAndThisFormat(t *testing.T) {
	for _, request := range []*Request{{}, {Step: &Step{}, Release: &Release{}}} {
		_, err := Decode[Request](joined(request))
		require.ErrorIs(t, err, ErrMalformed)
	}
	data := joined(&Request{Release: &Release{}})
	data[0] ^= 1
	_, err := Decode[Request](data)
	require.ErrorContains(t, err, ThisVersion().String())
}

func TestFailureKeepsWhoseFaultItIs(t *testing.T) {
	err := NewFailure(fault.Inputf("part-3: 100%% damaged")).Err()
	require.EqualError(t, err, "part-3: 100% damaged")
	require.True(t, fault.IsInput(err))
	require.False(t, fault.IsInput(NewFailure(ErrMalformed).Err()))
}

func TestBuildsMatchUnlessTheyAreKnownToDiffer(t *testing.T) {
	built, installed := Version{Format: 1, Commit: "a"}, Version{Format: 1, Release: "v0.1.0"}
	require.True(t, built.Matches(built))
	require.True(t, built.Matches(installed))
	require.False(t, built.Matches(Version{Format: 2, Commit: "a"}))
	require.False(t, built.Matches(Version{Format: 1, Commit: "b"}))
	require.False(t, installed.Matches(Version{Format: 1, Release: "v0.2.0"}))
}

func FuzzDecode(f *testing.F) {
	for seed := range 8 {
		f.Add(joined(rapid.Custom(drawRequest).Example(seed)))
	}
	f.Add(joined(&Reply{Gradient: &Gradient{Values: []float32{1, 2}}}))
	f.Fuzz(func(t *testing.T, data []byte) {
		requireStableOrRefused[Request](t, data)
		requireStableOrRefused[Reply](t, data)
	})
}

func requireStableOrRefused[M Message](t *testing.T, data []byte) {
	message, err := Decode[M](data)
	if err != nil {
		require.ErrorIs(t, err, ErrMalformed)
		return
	}
	again, err := Decode[M](joined(message))
	require.NoError(t, err)
	require.Equal(t, joined(message), joined(again))
}
