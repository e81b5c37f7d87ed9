package folder

import (
	"maps"
	"math/rand/v2"
	"slices"

	"outl/crdt"
	"outl/internal/store"
)

// mark says that what is at a path may not be durable.
type mark struct {
	_ struct{} `cbor:",toarray"`
	// Token is new each time that the path stops being durable.
	Token uint64
	// Removed holds the hashes of the removed files that a crash could leave there.
	Removed []uint64
}

func markAt(tx *store.Tx, path string) (mark, bool) {
	return store.Load[mark](tx.Table(unconfirmedTable), path)
}

// isUnsynced reports whether a file may not be durable.
func (f *Folder) isUnsynced(path string) bool {
	change, listed := f.unconfirmed[path]
	return listed && change != confirmedAside
}

// markUnconfirmed is for a file that is about to change. touch must follow the commit.
func (f *Folder) markUnconfirmed(tx *store.Tx, path string, removed ...uint64) {
	m, found := markAt(tx, path)
	if !found || f.unconfirmed[path] == confirmedAside {
		m = mark{Token: rand.Uint64()}
	} else if len(removed) == 0 {
		return
	}
	m.Removed = append(m.Removed, removed...)
	store.Save(tx.Table(unconfirmedTable), path, m)
}

// touch notes a file that the database lists as unconfirmed.
func (f *Folder) touch(path string) {
	f.changes++
	f.unconfirmed[path] = f.changes
}

func (f *Folder) stored() storedProgress {
	sorted := func(set idSet) []crdt.ID { return slices.SortedFunc(maps.Keys(set), crdt.ID.Compare) }
	return storedProgress{f.saved.Epoch, f.seq, f.layout, sorted(f.behind), sorted(f.precarious)}
}

// needsConfirming reports whether Confirm has anything to do.
func (f *Folder) needsConfirming() bool { return len(f.unconfirmed) > 0 || f.progressed() }

func (f *Folder) progressed() bool {
	return f.seq != f.saved.Seq || !maps.Equal(f.behind, setOf(f.saved.Behind))
}

// Confirm syncs the files changed since it last ran, and records how far they follow the log. Passes go on during the sync.
func (f *Folder) Confirm() error {
	var synced map[string]uint64
	if err := f.locked(func() error {
		if f.needsConfirming() {
			synced = maps.Clone(f.unconfirmed)
		}
		return nil
	}); err != nil || synced == nil {
		return err
	}
	if err := f.dir.Sync(slices.Collect(maps.Keys(synced))...); err != nil {
		return err
	}
	return f.locked(func() error {
		maps.DeleteFunc(synced, func(path string, change uint64) bool { return f.unconfirmed[path] != change })
		stored := f.stored()
		if err := f.store.Update(func(tx *store.Tx) error {
			for path := range synced {
				tx.Table(unconfirmedTable).Delete(path)
			}
			store.Save(tx.Table(progressTable), progressKey, stored)
			return nil
		}); err != nil {
			return err
		}
		f.saved = stored
		maps.DeleteFunc(f.unconfirmed, func(path string, _ uint64) bool { return synced[path] != 0 })
		return nil
	})
}
