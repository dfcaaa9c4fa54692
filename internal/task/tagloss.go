package task

import (
	"math"
	"slices"

	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/device/kernel"
)

// sigmoids computes σ for rows of logits. It is not safe for concurrent use.
type sigmoids struct {
	kernels *kernel.Set
	room    []float32
	offsets []int32
}

func newSigmoids(width int) *sigmoids {
	return &sigmoids{kernel.Best(), make([]float32, 1+width, 1+width+kernel.Slack), []int32{0, int32(1 + width)}}
}

// of returns σ(z) for each z = scale·logit, valid until the next call, and the sum of log(1 + eᶻ).
//
// Both follow from e = exp(−|z|). The softmax kernel gives all of those at once, as ratios to a leading
// exp(0), and the logarithms of the 1 + e are taken of their product. It takes |z| to be at most 50.
func (s *sigmoids) of(logits []float32, scale float32) (probabilities []float32, softplus float64) {
	s.room[0], probabilities = 0, s.room[1:][:len(logits)]
	for i, logit := range logits {
		probabilities[i] = -math.Float32frombits(math.Float32bits(scale*logit) &^ signBit)
	}
	s.kernels.Softmax(s.room, s.offsets)
	unit, product := 1/s.room[0], 1.0
	for i, logit := range logits {
		e := unit * probabilities[i]
		product *= 1 + float64(e)
		if product > 1e300 {
			softplus, product = softplus+math.Log(product), 1
		}
		if logit < 0 {
			probabilities[i] = e / (1 + e)
		} else {
			probabilities[i], softplus = 1/(1+e), softplus+float64(scale*logit)
		}
	}
	return probabilities, softplus + math.Log(product)
}

const signBit = 1 << 31

// crossEntropy returns the binary cross-entropy of logits with some tags, summed over all tags, and σ(logits) as of does.
func (s *sigmoids) crossEntropy(logits []float32, tags []int32) (loss float64, probabilities []float32) {
	probabilities, loss = s.of(logits, 1)
	for _, tag := range tags {
		loss -= float64(logits[tag])
	}
	return loss, probabilities
}

func dot(a, b []float32) (sum float64) {
	for i, value := range a {
		sum += float64(value * b[i])
	}
	return sum
}

// Objective is (1−α)·binary cross-entropy + α·T²·KL(σ(teacher/T), σ(logits/T)), each summed over the tags.
func (tagging) Objective(spec Spec, s Shard) (Objective, error) {
	width, targets, teacher := len(spec.Prior), s.Targets, s.Teacher
	var scale float32
	var entropies []float64 // the teacher's: cross-entropy less entropy is the KL divergence
	if teacher.Width > 0 {
		scale = float32(1 / spec.Temperature)
		own := newSigmoids(width)
		for logits := range slices.Chunk(teacher.Values, width) {
			probabilities, softplus := own.of(logits, scale)
			entropies = append(entropies, softplus-float64(scale)*dot(probabilities, logits))
			copy(logits, probabilities)
		}
	}
	if _, resident := s.Backend.(device.Resident); resident {
		l := newResidentLoss(spec, s, width, func(dst []float32, row int32) {
			for _, tag := range targets.TagsOf(row) {
				dst[tag] = 1
			}
		})
		l.entropies = entropies
		return l, nil
	}
	newRowLoss := func() rowLoss {
		own, gradient := newSigmoids(width), make([]float32, width)
		return func(row int32, logits []float32, ofLabel, ofTeacher float32) (loss float64) {
			clear(gradient)
			if ofLabel != 0 {
				term, probabilities := own.crossEntropy(logits, targets.TagsOf(row))
				loss += float64(ofLabel) * term
				for _, tag := range targets.TagsOf(row) {
					probabilities[tag]--
				}
				for tag, miss := range probabilities {
					gradient[tag] = ofLabel * miss
				}
			}
			if ofTeacher != 0 {
				probabilities, softplus := own.of(logits, scale)
				loss += float64(ofTeacher) * (softplus - float64(scale)*dot(teacher.Row(row), logits) - entropies[row])
				for tag, taught := range teacher.Row(row) {
					gradient[tag] += ofTeacher * scale * (probabilities[tag] - taught)
				}
			}
			copy(logits, gradient)
			return loss
		}
	}
	return &hostLoss{terms: newTerms(spec, s), newRowLoss: newRowLoss}, nil
}
