package reload

import (
	"bytes"
	"encoding/pem"
	"errors"
	"io/fs"
	"maps"
	"os"
)

var errCutShort = errors.New("it ends in the middle of a PEM block")

// A snapshot is what some files held at one time, by their paths. A setting is loaded from
// one, so it gets the very bytes that were seen to stand still.
type snapshot map[string]file

type file struct {
	text []byte
	err  error
	pipe bool // or a device, which cannot be read twice
}

// add reads a file for the first time.
func (s snapshot) add(path string) ([]byte, error) {
	text, err := os.ReadFile(path) //nolint:gosec // A flag names it.
	info, statErr := os.Stat(path)
	s[path] = file{text: text, err: err, pipe: statErr == nil && !info.Mode().IsRegular()}
	return text, err
}

// again returns what the same files hold now.
func (s snapshot) again() snapshot {
	now := maps.Clone(s)
	for path, f := range s {
		if !f.pipe {
			f.text, f.err = os.ReadFile(path) //nolint:gosec // A flag names it.
			now[path] = f
		}
	}
	return now
}

func (s snapshot) equal(other snapshot) bool {
	return maps.EqualFunc(s, other, func(a, b file) bool {
		return bytes.Equal(a.text, b.text) && (a.err == nil) == (b.err == nil)
	})
}

// read refuses half of a chain or of a bundle of CAs, since Go would load the blocks that are whole.
func (s snapshot) read(path string) ([]byte, error) {
	f := s[path]
	if last := bytes.LastIndex(f.text, []byte("-----BEGIN")); last >= 0 {
		if block, _ := pem.Decode(f.text[last:]); block == nil {
			return nil, &fs.PathError{Op: "read", Path: path, Err: errCutShort}
		}
	}
	return f.text, f.err
}
