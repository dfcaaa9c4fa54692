package runfolder

import "path/filepath"

// Relocate returns where the parts or the teacher that a run recorded at path are now. The runs of a sweep share
// them within its folder, which may have been renamed or copied since. Any other path is returned as it is.
func (f Folder) Relocate(path string) string {
	run, err := filepath.Abs(string(f))
	if err != nil || path == "" {
		return path
	}
	sweep := Folder(filepath.Dir(filepath.Dir(run)))
	moved := sweep.join(filepath.Base(filepath.Dir(path)), filepath.Base(path))
	if sweep.IsSweep() && exists(moved) {
		return moved
	}
	return path
}
