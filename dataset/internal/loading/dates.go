package loading

import (
	"strconv"
	"strings"
	"time"

	"github.com/kerf-gnn/kerf/dataset/internal/columns"
)

// InSeconds reports whether a number is a time from 1979 to 2096, if it counts seconds from 1970.
func InSeconds(time float64) bool { return time > 3e8 && time < 4e9 }

// FormatTime writes a time as a date in UTC, if it is one or counts seconds or less from 1970.
func FormatTime(value float64, kind columns.Kind) string {
	const microsPerSecond = 1e6
	format := func(micros float64) string {
		return strings.TrimSuffix(time.UnixMicro(int64(micros)).UTC().Format(time.DateTime), " 00:00:00")
	}
	if kind == columns.KindDate {
		return format(value)
	}
	for _, perSecond := range []float64{1, 1e3, 1e6, 1e9} {
		if InSeconds(value / perSecond) {
			return format(value / perSecond * microsPerSecond)
		}
	}
	return strconv.FormatFloat(value, 'f', -1, 64)
}
