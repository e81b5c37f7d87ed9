package folder

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/fsnotify/fsnotify"

	"outl/internal/disk"
	"outl/internal/layout"
)

const (
	// batchFor is how long an agent's write waits for others before its file is written.
	batchFor = 20 * time.Millisecond
	// confirmAfter is how long files may go without a sync.
	confirmAfter = time.Second
	// pollEvery paces rescans when the system cannot watch, and retries after a failure.
	pollEvery = 2 * time.Second
)

// Run keeps the files and the log in step until ctx ends.
func (f *Folder) Run(ctx context.Context) {
	commits, stop := f.store.Watch()
	defer stop()
	var workers sync.WaitGroup
	defer workers.Wait()
	w := newWatcher(f.dir, f.notice)
	workers.Go(w.run)
	defer w.close()
	f.mu.Lock()
	f.watcher = w
	f.mu.Unlock()
	defer f.watched.Store(false)

	unconfirmed := make(chan struct{}, 1)
	workers.Go(func() { f.confirmLater(ctx, unconfirmed) })
	f.notices.Add(".")
	var batch, poll <-chan time.Time
	for started, warned := false, false; ; started = true {
		next, err := f.pass(batch == nil, unconfirmed)
		if !started {
			// Only now is the layout known, and the folders watched.
			f.attachments.Notice(".")
			workers.Go(func() { f.attachments.Run(ctx) })
		}
		if err != nil && !warned {
			slog.Warn("cannot bring the files in step; trying again", "cause", err)
		}
		warned = err != nil
		if f.watched.Store(err == nil && !w.blind.Load()); poll == nil && (!f.watched.Load() || next.stuck) {
			poll = time.After(pollEvery)
		}
		signal := commits
		if batch != nil {
			signal = nil
		}
		select {
		case <-signal:
			if f.batching.Swap(false) {
				batch = time.After(batchFor)
			}
		case <-batch:
			batch = nil
		case <-poll:
			poll = nil
			f.pollAgain()
		case <-f.notices.Signal():
		case <-disk.At(next.doubt):
		case <-ctx.Done():
			return
		}
	}
}

// outlook is what a pass left to do.
type outlook struct {
	doubt time.Time
	stuck bool
}

func (f *Folder) pass(write bool, unconfirmed chan<- struct{}) (next outlook, err error) {
	err = f.locked(func() error {
		err := f.takeInNoticed()
		if err == nil && write {
			err = f.follow()
		}
		if err == nil {
			next = outlook{f.doubts.Next(), f.stuck}
		}
		if f.needsConfirming() {
			select {
			case unconfirmed <- struct{}{}:
			default:
			}
		}
		return err
	})
	return next, err
}

func (f *Folder) pollAgain() {
	if !f.watched.Load() {
		f.notice(".")
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.retry, f.stuck = true, false
}

func (f *Folder) confirmLater(ctx context.Context, unconfirmed <-chan struct{}) {
	for {
		select {
		case <-unconfirmed:
		case <-ctx.Done():
			return
		}
		select {
		case <-time.After(confirmAfter):
		case <-ctx.Done():
			return
		}
		if err := f.Confirm(); err != nil {
			slog.Warn("cannot sync the files to disk", "cause", err)
		}
	}
}

func (f *Folder) notice(path string) {
	f.notices.Add(path)
	if !layout.IsMarkdown(path) || layout.Top(path) == layout.AssetsDir {
		f.attachments.Notice(path)
	}
}

// watcher reports the paths that change in the folders added to it.
type watcher struct {
	dir    disk.Dir
	events *fsnotify.Watcher // nil if the system has none to give
	notice func(path string)
	// blind is set once a folder could not be watched.
	blind atomic.Bool

	mu   sync.Mutex
	dirs map[string]bool
}

func newWatcher(dir disk.Dir, notice func(string)) *watcher {
	w := &watcher{dir: dir, notice: notice, dirs: map[string]bool{}}
	var err error
	if w.events, err = fsnotify.NewWatcher(); err != nil {
		w.fail(err)
	}
	return w
}

func (w *watcher) fail(err error) {
	if errors.Is(err, syscall.ENOSPC) {
		err = errors.New("no watches are left; raise fs.inotify.max_user_watches")
	}
	if !w.blind.Swap(true) {
		slog.Warn("cannot watch the folder, so it is scanned every 2 s instead", "cause", err)
	}
}

// add reports whether it started a watch.
func (w *watcher) add(dir string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.events == nil || w.dirs[dir] {
		return false
	}
	switch err := w.events.Add(w.dir.Abs(dir)); {
	case err == nil:
		w.dirs[dir] = true
	case !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) && !errors.Is(err, fsnotify.ErrClosed):
		w.fail(err)
	}
	return w.dirs[dir]
}

// drop ends the watches at and beneath a folder that has moved, which would go on reporting its old name.
func (w *watcher) drop(top string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.dirs[top] {
		return
	}
	for dir := range w.dirs {
		if disk.Within(dir, top) {
			delete(w.dirs, dir)
			_ = w.events.Remove(w.dir.Abs(dir)) // the system may have ended it already
		}
	}
}

func (w *watcher) run() {
	if w.events == nil {
		return
	}
	for {
		select {
		case event, open := <-w.events.Events:
			if !open {
				return
			}
			w.handle(event)
		case _, open := <-w.events.Errors:
			if !open {
				return
			}
			// Events were lost, perhaps about folders too.
			w.drop(".")
			w.notice(".")
		}
	}
}

func (w *watcher) handle(event fsnotify.Event) {
	path, err := filepath.Rel(w.dir.Name(), event.Name)
	if path = filepath.ToSlash(path); err != nil || event.Op == fsnotify.Chmod || layout.Hidden(path) {
		return
	}
	if event.Has(fsnotify.Rename) || event.Has(fsnotify.Remove) {
		w.drop(path)
	}
	w.notice(path)
}

func (w *watcher) close() {
	if w.events != nil {
		_ = w.events.Close() // nothing depends on it any more
	}
}
