package config

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/dataset"
)

func TestTheDefaultStudentIsWideEnoughForItsClasses(t *testing.T) {
	for _, c := range []struct {
		classes, want int
		flags         string
	}{
		{7, 13, ""}, {100, 23, ""}, {1000, 40, ""}, {1000, 40, "--student mlp"}, {1000, 40, "--gnn gat"},
		{1000, 24, "--hidden 24"}, {1000, 102, "--hidden 512"},
		{1000, 13, "--compression-rate medium"}, {1000, 9, "--student-hidden 9"}, {1000, 13, "--recipe none"},
	} {
		data := shaped(50_000, 32, false, slices.Repeat([]int{10}, c.classes)...)
		resolved := resolve(t, data, c.flags, "")
		stored, err := Given{}.With(resolved.Values()).Resolve(data)
		require.NoError(t, err)
		for _, config := range []*Config{resolved, stored} {
			require.Equal(t, c.want, config.StudentSpec(config.TeacherSpec(data)).Hidden, "%+v", c)
		}
	}
}

func TestTheDefaultStudentHasADirectionForEachTag(t *testing.T) {
	for tags, want := range map[int]int{5: 13, 20: 20, 50: 32} {
		data := shaped(50_000, 32, false, slices.Repeat([]int{10}, tags)...)
		data.LabelType = dataset.TagLabels
		c := resolve(t, data, "", "")
		require.Equal(t, want, c.StudentSpec(c.TeacherSpec(data)).Hidden)
	}
}
