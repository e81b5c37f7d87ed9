package folder

import (
	"log/slog"
	"maps"
	"slices"

	"outl/crdt"
	"outl/internal/op"
	"outl/internal/store"
)

// sharedPages is the most pages that are rendered while other writers wait.
const sharedPages = 8

// ShareCommit runs a call that commits once. If its change is small, the records of its files go in the
// same commit, and the files are written straight after. Flush sees to whatever is left.
func (f *Folder) ShareCommit(c *op.Call, run func() error) error {
	if !f.loaded.Load() || !f.mu.TryLock() {
		return run()
	}
	defer f.mu.Unlock()
	defer f.replacing.Clear()
	var renderings []*rendering
	c.Alongside = func(tx *store.Tx) { renderings = f.intendAlongside(tx) }
	if err := run(); err != nil {
		return err
	}
	if err := f.place(renderings); err != nil {
		slog.Warn("the change is stored, but its file is not written yet", "cause", err)
	}
	for _, r := range renderings {
		f.account(r)
	}
	return nil
}

// intendAlongside changes nothing in f, since the transaction may yet fail.
func (f *Folder) intendAlongside(tx *store.Tx) (renderings []*rendering) {
	room := sharedPages
	for arrival := range tx.Arrivals(f.seq) {
		if room -= max(len(arrival.Pages), 1); room < 0 {
			return nil
		}
	}
	s := f.survey(tx, maps.Clone(f.precarious))
	if len(s.stale) > 0 || len(s.pages) > sharedPages || s.layout != f.layout || s.reshaped && len(f.vanished()) > 0 {
		return nil
	}
	for _, id := range slices.SortedFunc(maps.Keys(s.pages), crdt.ID.Compare) {
		if r := f.render(s.view, id); r != nil && f.intend(tx, r) == nil {
			renderings = append(renderings, r)
		}
	}
	return renderings
}
