package folder

import (
	"log/slog"
	"maps"
	"slices"
	"strings"
	"time"

	"outl/crdt"
	"outl/internal/store"
	"outl/internal/tree"
)

// markUnconfirmed keeps the hash of a file that was just removed from the same path.
func markUnconfirmed(tx *store.Tx, path string) {
	if t := tx.Table(unconfirmedTable); t.Get(path) == nil {
		store.Save(t, path, uint64(0))
	}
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

// recover goes on from the stored progress. It undoes what a crash did to the unconfirmed files, so that it is not taken for an edit.
func (f *Folder) recover(stored storedProgress) error {
	removed, note := map[string]uint64{}, f.readAside()
	if err := f.store.View(func(tx *store.Tx) error {
		if note.Digest == progressDigest(tx, note.Progress) {
			stored = note.Progress
		}
		f.saved, f.retry, f.unconfirmed = stored, true, map[string]uint64{}
		f.progress = progress{stored.Seq, stored.Layout, setOf(stored.Behind), setOf(stored.Precarious)}
		t := tx.Table(unconfirmedTable)
		for key, value := range t.Scan("") {
			if path := string(key); slices.Contains(note.Files, fileDigest(tx, path)) {
				f.unconfirmed[path] = confirmedAside
			} else {
				removed[path] = store.Decode[uint64](t, key, value)
			}
		}
		return nil
	}); err != nil || len(removed) == 0 {
		return err
	}
	for chunk := range slices.Chunk(slices.Sorted(maps.Keys(removed)), chunkPages) {
		if err := f.store.Update(func(tx *store.Tx) error {
			for _, path := range chunk {
				f.touch(path)
				f.recoverFile(tx, path, removed[path])
			}
			stored := f.stored()
			store.Save(tx.Table(progressTable), progressKey, stored)
			return nil
		}); err != nil {
			return err
		}
	}
	return f.follow()
}

func (f *Folder) recoverFile(tx *store.Tx, path string, removedHash uint64) {
	c, err := f.read(path)
	r, recorded := recordAt(tx, path)
	blank := strings.Trim(c.text, "\x00") == ""
	if recorded {
		f.behind[r.Page] = true
	}
	switch {
	case err != nil, recorded && !c.stat.Missing() && c.hash == r.Hash:
	case !recorded && removedHash != 0 && (c.hash == removedHash || blank):
		if err := f.dir.Remove(path, c.stat); err != nil {
			f.troubles[path] = "it cannot be removed: " + err.Error()
		}
	case !recorded:
	case c.stat.Missing():
		dropRecord(tx, path, r)
	case blank || c.stat.ModTime == r.Stat.ModTime || c.hash == removedHash || versionsAt(tx, path).holds(c.hash) || cutShort(tx, r, c):
		if c.stat.ModTime > r.Stat.ModTime && !blank {
			slog.Warn("outl was stopped while writing this file, and writes it again; if you removed text from it since, remove it again", "file", path)
		}
		r.Hash, r.Stat, r.Rev = c.hash, c.stat, ""
		saveRecord(tx, path, r)
	default:
		// Someone has edited it since, perhaps before the last write reached it.
		r.Rev = ""
		saveRecord(tx, path, r)
	}
}

const (
	// sector divides the size of any file that a crash has cut.
	sector = 512
	// writeTakes is far more than passes between recording a file and writing it.
	writeTakes = time.Minute
)

// cutShort reports whether a file is the start of its page because of a crash, and not because a person removed the end.
func cutShort(tx *store.Tx, r record, c content) bool {
	v := tree.NewView(tx, tree.Access{})
	page := v.Find(r.Page)
	if page == nil {
		return false
	}
	kept := strings.TrimRight(c.text, "\x00")
	rest, isStart := strings.CutPrefix(v.Markdown(page), kept)
	wholeLines := strings.HasSuffix(kept, "\n") || strings.IndexAny(rest, "\r\n") == 0
	later := time.Duration(c.stat.ModTime - r.Stat.ModTime)
	byHand := kept == c.text && len(kept)%sector != 0 && (later > writeTakes || later > 0 && wholeLines)
	return isStart && !byHand
}
