package runfolder

import (
	"bytes"
	"io"

	"github.com/google/renameio/v2/maybe"
)

// WriteFile touches path only once write has succeeded. Windows cannot replace a file atomically.
func WriteFile(path string, write func(io.Writer) error) error {
	var content bytes.Buffer
	if err := write(&content); err != nil {
		return err
	}
	return maybe.WriteFile(path, content.Bytes(), 0o666)
}
