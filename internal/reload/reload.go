// Package reload loads settings from files, and again whenever those change.
//
// It reads each file by its name once a second, and compares the contents. That sees a write
// in place, a rename, and the swap of a symbolic link with which Kubernetes updates a Secret,
// on any file system. The kernel's notifications would need a case for each of those.
//
// A change is loaded only once two reads in a row agree, so that a file which is being
// written is left alone, and so is a certificate whose key follows at once.
package reload

import (
	"context"
	"log/slog"
	"os"
	"sync/atomic"
	"time"
)

const period = time.Second

// A Loader puts a setting to use, or returns an error and changes nothing. It gets its files
// through read, and must ask for the same ones each time.
type Loader func(read func(path string) ([]byte, error)) error

// A Watcher keeps settings up to date with their files. The zero value has none.
type Watcher struct {
	settings []*setting
}

type setting struct {
	name        string
	load        Loader
	seen, tried snapshot // at the last read, and at the last load
	failing     atomic.Bool
}

// Add loads a setting for the first time. It must come before [Watcher.Run].
func (w *Watcher) Add(name string, load Loader) error {
	files := snapshot{}
	if err := load(files.add); err != nil {
		return err
	}
	if len(files) > 0 {
		w.settings = append(w.settings, &setting{name: name, load: load, seen: files, tried: files})
	}
	return nil
}

// Run loads the settings whose files have changed, and all of them at each signal, until ctx ends.
func (w *Watcher) Run(ctx context.Context, signals <-chan os.Signal, log *slog.Logger) {
	ticker := time.NewTicker(period)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-signals:
			log.Info("asked to reload", "settings", len(w.settings))
			for _, s := range w.settings {
				s.seen = s.seen.again()
				s.reload(log)
			}
		case <-ticker.C:
			for _, s := range w.settings {
				before := s.seen
				if s.seen = before.again(); s.seen.equal(before) && !s.seen.equal(s.tried) {
					s.reload(log)
				}
			}
		}
	}
}

// Failing returns how many settings keep an old value because their files are bad.
func (w *Watcher) Failing() (n int) {
	for _, s := range w.settings {
		if s.failing.Load() {
			n++
		}
	}
	return n
}

func (s *setting) reload(log *slog.Logger) {
	s.tried = s.seen
	err := s.load(s.seen.read)
	s.failing.Store(err != nil)
	if err != nil {
		log.Error("a reload failed, so the old files stay in use", "setting", s.name, "error", err)
	} else {
		log.Info("reloaded", "setting", s.name)
	}
}
