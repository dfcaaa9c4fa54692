package runfolder

import "io"

// WriteBytes is WriteFile for content that is at hand. It never passes through the temporary folder, which others can read.
func WriteBytes(path string, content []byte) error {
	return WriteFile(path, func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	})
}
