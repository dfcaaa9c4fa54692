package config

import (
	"math"

	"github.com/kerf-gnn/kerf/dataset"
)

// widenStudent gives the student the width that its outputs need, up to the teacher's, where
// --compression-rate would leave it less. Random directions for n classes stay apart in about log n
// dimensions; the factors are such that students of 30, 100 and 1,000 classes matched their teachers.
func (c *Config) widenStudent(data dataset.Summary) {
	teacher := c.TeacherSpec(data)
	needed := min(int(math.Round(5*math.Log2(float64(max(teacher.Classes, 4))/4))), teacher.Hidden)
	if data.LabelType == dataset.TagLabels { // they combine freely, so each needs a direction of its own
		needed = max(needed, min(teacher.Classes, teacher.Hidden/2))
	}
	if c.StudentKind != NoStudent && c.StudentHidden == 0 && c.StudentSpec(teacher).Hidden < needed {
		c.StudentHidden = needed
	}
}
