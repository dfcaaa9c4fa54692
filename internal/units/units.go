// Package units writes figures for people, alike on the terminal and in reports.
package units

import (
	"fmt"
	"math"
	"time"
)

// Percent writes a share of 1.
func Percent(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) }

// OptionalPercent writes nothing for a share that was not measured.
func OptionalPercent(share *float64) string {
	if share == nil {
		return ""
	}
	return Percent(*share)
}

// Mebibytes writes a size that is given in MiB.
func Mebibytes(size float64) string {
	switch {
	case size >= 10_000:
		return fmt.Sprintf("%.1f GiB", size/1024)
	case size >= 10:
		return fmt.Sprintf("%.0f MiB", size)
	case size >= 1:
		return fmt.Sprintf("%.1f MiB", size)
	}
	return fmt.Sprintf("%.0f KiB", size*1024)
}

// Bytes writes a size.
func Bytes(size int64) string { return Mebibytes(float64(size) / (1 << 20)) }

// EnoughBytes is Bytes rounded up, for a size that the user may pass back as a limit.
func EnoughBytes(size int64) string {
	mebibytes := math.Ceil(float64(size) / (1 << 20))
	if mebibytes >= 10_000 {
		mebibytes = math.Ceil(mebibytes/102.4) * 102.4
	}
	return Mebibytes(mebibytes)
}

// Duration writes a time that is given in seconds.
func Duration(seconds float64) string {
	switch {
	case seconds < 0.9995:
		return fmt.Sprintf("%.3g ms", 1000*seconds)
	case seconds < 100:
		return fmt.Sprintf("%.3g s", seconds)
	}
	return (time.Duration(seconds) * time.Second).String()
}
