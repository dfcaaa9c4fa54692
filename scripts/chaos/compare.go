package main

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"

	"github.com/kerf-gnn/kerf/internal/runfolder"
)

// tolerance is the relative difference in loss that reordered sums may cause.
const tolerance = 1e-3

// compare demands every epoch once, and the same model files unless parts moved.
func compare(calm, shaken runfolder.Folder, moved bool) (verdict string, err error) {
	want, wantErr := losses(calm)
	got, gotErr := losses(shaken)
	if err := errors.Join(wantErr, gotErr); err != nil {
		return "", err
	}
	if len(got) != len(want) {
		return "", fmt.Errorf("%d epochs were logged, not %d", len(got), len(want))
	}
	worst := 0.0
	for epoch, loss := range want {
		difference := math.Abs(got[epoch]-loss) / max(math.Abs(loss), 1e-9)
		if !(difference <= tolerance) {
			return "", fmt.Errorf("the loss of %s is %v, not %v", epoch, got[epoch], loss)
		}
		worst = max(worst, difference)
	}
	different, err := differentModel(calm, shaken)
	switch {
	case err != nil:
		return "", err
	case different == "":
		return "byte-identical", nil
	case moved:
		return fmt.Sprintf("parts moved, loss within %.0e", worst), nil
	}
	return "", fmt.Errorf("%s differs", different)
}

func losses(folder runfolder.Folder) (map[string]float64, error) {
	lines, err := folder.Metrics().Read()
	losses := map[string]float64{}
	for _, line := range lines {
		epoch := fmt.Sprintf("%s epoch %d", line.Phase, line.Epoch)
		if line.Part != nil {
			epoch += fmt.Sprint(" of part ", *line.Part)
		}
		if _, repeated := losses[epoch]; repeated {
			return nil, fmt.Errorf("%s was logged twice", epoch)
		}
		losses[epoch] = line.Loss
	}
	return losses, err
}

// differentModel returns the name of a model file that differs, or "".
func differentModel(calm, shaken runfolder.Folder) (name string, err error) {
	found := 0
	err = fs.WalkDir(os.DirFS(string(calm)), ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".safetensors" {
			return err
		}
		found++
		want, wantErr := os.ReadFile(filepath.Join(string(calm), path))
		got, gotErr := os.ReadFile(filepath.Join(string(shaken), path))
		if !bytes.Equal(want, got) {
			name = path
		}
		return errors.Join(wantErr, gotErr)
	})
	if err == nil && found == 0 {
		err = fmt.Errorf("%s holds no model", calm)
	}
	return name, err
}
