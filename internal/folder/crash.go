package folder

import (
	"log/slog"
	"maps"
	"slices"
	"strings"
	"time"

	"outl/internal/disk"
	"outl/internal/store"
	"outl/internal/tree"
)

// recover goes on from the stored progress. It undoes what a crash did to the unconfirmed files, so that it is not taken for an edit.
func (f *Folder) recover(stored storedProgress) error {
	marks, note := map[string]mark{}, f.readAside()
	if err := f.store.View(func(tx *store.Tx) error {
		if note.Digest == progressDigest(tx, note.Progress) {
			stored = note.Progress
		}
		f.saved, f.retry, f.unconfirmed = stored, true, map[string]uint64{}
		f.progress = progress{stored.Seq, stored.Layout, setOf(stored.Behind), setOf(stored.Precarious)}
		t := tx.Table(unconfirmedTable)
		for key, value := range t.Scan("") {
			if path, m := string(key), store.Decode[mark](t, key, value); slices.Contains(note.Tokens, m.Token) {
				f.unconfirmed[path] = confirmedAside
			} else {
				marks[path] = m
			}
		}
		return nil
	}); err != nil || len(marks) == 0 {
		return err
	}
	for chunk := range slices.Chunk(slices.Sorted(maps.Keys(marks)), chunkPages) {
		if err := f.store.Update(func(tx *store.Tx) error {
			for _, path := range chunk {
				f.touch(path)
				f.recoverFile(tx, path, marks[path].Removed)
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

func (f *Folder) recoverFile(tx *store.Tx, path string, removed []uint64) {
	c, err := f.read(path)
	r, recorded := recordAt(tx, path)
	blank := strings.Trim(c.text, "\x00") == ""
	if recorded {
		f.behind[r.Page] = true
	}
	switch {
	case err != nil, recorded && !c.stat.Missing() && c.hash == r.Hash:
	case !recorded && len(removed) > 0 && (slices.Contains(removed, c.hash) || blank):
		if err := f.dir.Remove(path, c.stat); err != nil {
			f.troubles[path] = "it cannot be removed: " + disk.Cause(err)
		}
	case !recorded:
	case c.stat.Missing():
		dropRecord(tx, path, r)
	case blank || c.stat.ModTime == r.Stat.ModTime || slices.Contains(removed, c.hash) || versionsAt(tx, path).holds(c.hash) || cutShort(tx, r, c):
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
