package history

import (
	"math"
	"time"
)

// ClockWidth is a sine and a cosine each for the day and the week.
const ClockWidth = 4

// WriteClock sets the ClockWidth features of a date, which is in microseconds.
func WriteClock(features []float32, date float64) {
	for i, period := range []time.Duration{24 * time.Hour, 7 * 24 * time.Hour} {
		turns := date / float64(period.Microseconds())
		sine, cosine := math.Sincos(2 * math.Pi * (turns - math.Floor(turns)))
		features[2*i], features[2*i+1] = float32(sine), float32(cosine)
	}
}

// HasClock reports whether a date is no midnight.
func HasClock(date float64) bool { return math.Mod(date, float64((24*time.Hour).Microseconds())) != 0 }

// Nearness falls with the logarithm of an age: from 3.5 at a millionth of the span, to 0.2 at the whole.
func Nearness(age, span float64) float64 { return math.Log1p(1/(age/span+1e-6)) / 4 }

// After returns the first time that is strictly later.
func After(time float64) float64 { return math.Nextafter(time, math.Inf(1)) }
