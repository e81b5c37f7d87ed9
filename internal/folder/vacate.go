package folder

import (
	"errors"

	"outl/internal/disk"
	"outl/internal/layout"
	"outl/internal/store"
)

// vacancy is the removal of the files of pages that have moved or gone. Its records are written first.
type vacancy struct {
	*survey
	rehomed map[string]record
	// stats holds the files to remove, and changed those that are kept because they are not as recorded.
	stats   map[string]disk.Stat
	changed []string
}

// planVacancy changes nothing in f.
func (f *Folder) planVacancy(s *survey, rehomed map[string]record) *vacancy {
	v := &vacancy{survey: s, rehomed: rehomed, stats: map[string]disk.Stat{}}
	for file, r := range s.stale {
		if stat, same := f.unchanged(file, r); same || !f.dir.Exists(file) {
			v.stats[file] = stat
		} else {
			v.changed = append(v.changed, file)
		}
	}
	return v
}

func (v *vacancy) record(tx *store.Tx) {
	for file := range v.stats {
		dropRecord(tx, file, v.stale[file])
		store.Save(tx.Table(unconfirmedTable), file, v.stale[file].Hash)
	}
	for file, r := range v.rehomed {
		saveRecord(tx, file, r)
	}
}

// vacate returns the files that it left alone because they are not as recorded.
func (f *Folder) vacate(v *vacancy) (changed []string, err error) {
	for _, file := range v.changed {
		f.behind[v.stale[file].Page] = true
	}
	if len(v.stats)+len(v.rehomed) == 0 {
		return v.changed, nil
	}
	if err := f.store.Update(func(tx *store.Tx) error {
		v.record(tx)
		return nil
	}); err != nil {
		return nil, err
	}
	kept := f.remove(v)
	return v.changed, f.saveRecords(kept)
}

// remove deletes the files whose records are gone. It returns the records to put back.
func (f *Folder) remove(v *vacancy) (kept map[string]record) {
	kept = map[string]record{}
	for file, stat := range v.stats {
		f.touch(file)
		delete(f.troubles, file)
		if err := f.dir.Remove(file, stat); err != nil {
			kept[file], f.behind[v.stale[file].Page] = v.stale[file], true
			if errors.Is(err, disk.ErrChanged) {
				v.changed = append(v.changed, file)
			} else {
				f.troubles[file], f.stuck = "it cannot be removed: "+disk.Cause(err), true
			}
		} else if top := layout.Top(file); top != file && !v.layout.Keeps(top) {
			_ = f.dir.Root.Remove(top) // fails unless it is empty
		}
	}
	return kept
}
