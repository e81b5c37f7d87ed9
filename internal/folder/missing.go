package folder

import (
	"log/slog"
	"maps"
	"path"
	"slices"
	"strings"

	"outl/crdt"
	"outl/internal/disk"
	"outl/internal/layout"
	"outl/internal/markdown"
	"outl/internal/reconcile"
	"outl/internal/store"
	"outl/internal/tree"
)

// takeInMissing decides whether each missing file was renamed, deleted or lost by accident.
func (in *intake) takeInMissing() error {
	s := in.scan
	if len(s.missing) > 0 && len(s.added) > 0 {
		if err := in.takeInRenames(); err != nil {
			return err
		}
	}
	decided := in.policy.restore || in.policy.acceptDeletes
	if !decided {
		s.missing = slices.DeleteFunc(s.missing, func(file string) bool { return s.records[file].Held })
	}
	if len(s.missing) == 0 {
		return nil
	}
	if !decided && !in.doubts.BelieveGone(in.dir, s.missing) {
		for _, file := range s.missing {
			in.doubted[file] = true
		}
		return nil
	}
	return in.store.Update(func(tx *store.Tx) error {
		total := func() int { return len(slices.Collect(spellings(tx, ""))) }
		if !decided && in.dir.Accident(s.missing, total, s.layout.Keeps) {
			slog.Warn(`files went missing all at once, so nothing was deleted; see "outl conflicts"`, "files", len(s.missing))
			for _, file := range s.missing {
				hold(tx, file, s.records[file])
			}
			return nil
		}
		return in.delete(tx)
	})
}

func hold(tx *store.Tx, file string, r record) {
	r.Held = true
	saveRecord(tx, file, r)
}

func (f *Folder) vanished() []string {
	return slices.DeleteFunc([]string{layout.PagesDir, layout.JournalsDir}, func(top string) bool { return !f.layout.Keeps(top) || f.dir.Exists(top) })
}

// holdVanished holds the files of a folder that has vanished, before a new page brings it back nearly empty.
func (f *Folder) holdVanished() error {
	for _, top := range f.vanished() {
		if err := f.store.Update(func(tx *store.Tx) error {
			for file, r := range maps.Collect(recordsIn(tx, top)) {
				if !r.Held {
					hold(tx, file, r)
				}
			}
			return nil
		}); err != nil {
			return err
		}
	}
	return nil
}

// delete trashes the pages of the missing files. A page that has changed since its file was written gets its file back.
func (in *intake) delete(tx *store.Tx) error {
	tx.SetSource(store.Source{Author: author, Action: "delete"})
	e := tree.NewEditor(tx, tree.Access{})
	// Backwards, nested pages come before the page that holds them.
	for _, file := range slices.Backward(in.scan.missing) {
		r := in.scan.records[file]
		dropRecord(tx, file, r)
		page := e.Find(r.Page)
		if page == nil {
			continue
		}
		if in.policy.restore || r.Rev != page.Rev() {
			in.behind[page.ID] = true
			in.tally.Restored++
			continue
		}
		if err := e.LeaveSubpages(page, func() error { return e.Delete(page) }); err != nil {
			return err
		}
		if err := in.deleteEmptied(e, page.Parent, path.Dir(file)); err != nil {
			return err
		}
		in.tally.Deleted++
	}
	return nil
}

// deleteEmptied deletes the folders that went with their last file.
func (in *intake) deleteEmptied(e *tree.Editor, folder *tree.Node, dir string) error {
	for ; folder.IsFolder() && !in.dir.Exists(dir) && e.Find(folder.ID) != nil; folder, dir = folder.Parent, path.Dir(dir) {
		for _, member := range folder.Members() {
			for range e.Tx().Children(member, crdt.TypePage, "") {
				return nil
			}
		}
		if err := e.Delete(folder); err != nil {
			return err
		}
	}
	return nil
}

// lost indexes the missing files by what they held.
type lost struct {
	byHash map[uint64][]string
	// byText leaves out the texts that several files had.
	byText map[uint64]string
	blocks map[string]int
}

func indexLost(tx *store.Tx, s *scan) (lost, error) {
	l := lost{map[uint64][]string{}, map[uint64]string{}, map[string]int{}}
	for _, file := range s.missing {
		hash := s.records[file].Hash
		l.byHash[hash] = append(l.byHash[hash], file)
		bases, err := versionsAt(tx, file).bases(hash)
		if err != nil {
			return l, err
		}
		var texts []uint64
		if len(bases) > 0 {
			texts = bases[0].Texts()
		}
		l.blocks[file] = len(texts)
		for _, text := range texts {
			if holder, seen := l.byText[text]; seen && holder != file {
				l.byText[text] = ""
			} else {
				l.byText[text] = file
			}
		}
	}
	return l, nil
}

// same returns a missing file with this very content, by preference one of the same name.
func (l lost) same(file string, hash uint64) (best string) {
	for _, old := range l.byHash[hash] {
		if _, free := l.blocks[old]; free && (best == "" || path.Base(old) == path.Base(file)) {
			best = old
		}
	}
	return best
}

// alike returns a missing file that shares half or more of its blocks with a text.
func (l lost) alike(text string) string {
	texts, votes := reconcile.Texts(markdown.Parse(text)), map[string]int{}
	for _, hash := range texts {
		old := l.byText[hash]
		blocks, free := l.blocks[old]
		if votes[old]++; free && 4*votes[old] >= blocks+len(texts) {
			return old
		}
	}
	return ""
}

func (in *intake) takeInRenames() error {
	s := in.scan
	var l lost
	if err := in.store.View(func(tx *store.Tx) (err error) {
		l, err = indexLost(tx, s)
		return err
	}); err != nil {
		return err
	}
	from := map[string]string{}
	for _, exact := range []bool{true, false} {
		for _, file := range s.added {
			if from[file] != "" || len(l.blocks) == 0 {
				continue
			}
			c, err := in.read(file)
			if err != nil || c.checkText() != nil {
				continue
			}
			old := l.same(file, c.hash)
			if !exact {
				old = l.alike(c.text)
			}
			if old != "" {
				from[file] = old
				delete(l.blocks, old)
			}
		}
	}
	if len(from) == 0 {
		return nil
	}
	moved := map[string]bool{}
	err := in.store.Update(func(tx *store.Tx) error {
		tx.SetSource(store.Source{Author: author, Action: "rename"})
		inStep := map[string]bool{}
		for file, old := range from {
			page := tree.NewView(tx, tree.Access{}).Find(s.records[old].Page)
			inStep[file] = page != nil && page.Rev() == s.records[old].Rev
		}
		for _, file := range slices.Sorted(maps.Keys(from)) {
			// A rename that is refused is left to count as a deletion and a new file.
			err := tx.Attempt(func() error { return in.rename(tree.NewEditor(tx, tree.Access{}), from[file], file) })
			moved[file], moved[from[file]] = err == nil, err == nil
		}
		tx.Seal()
		for file := range from {
			if r := s.records[file]; moved[file] && inStep[file] {
				r.show(tree.NewView(tx, tree.Access{}))
				s.records[file] = r
				saveRecord(tx, file, r)
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	for file, old := range from {
		if !moved[file] {
			continue
		}
		if in.isUnsynced(old) {
			in.touch(file)
		}
		s.changed = append(s.changed, file)
		in.tally.Renamed++
	}
	s.added = slices.DeleteFunc(s.added, func(file string) bool { return moved[file] })
	s.missing = slices.DeleteFunc(s.missing, func(file string) bool { return moved[file] })
	return nil
}

// rename moves a page and its record after its file.
func (in *intake) rename(e *tree.Editor, old, file string) error {
	tx, r := e.Tx(), in.scan.records[old]
	slug, journal := slugOf(e.View, file)
	if page := e.Find(r.Page); page == nil {
		// The page has just been deleted. Like an edit, the rename brings it back.
		r.Hash, r.Stat, r.Rev = 0, disk.Stat{}, ""
	} else if err := in.movePage(e, page, old, slug, journal); err != nil {
		return err
	}
	if in.isUnsynced(old) {
		in.markUnconfirmed(tx, file)
	}
	versionsAt(tx, old).save(tx, file)
	dropRecord(tx, old, r)
	r.Address, r.Held = addressFor(in.scan.layout, slug, journal), false
	saveRecord(tx, file, r)
	in.scan.records[file] = r
	return nil
}

// movePage leaves the nested pages where they are, unless their files have moved too.
func (in *intake) movePage(e *tree.Editor, page *tree.Node, old, slug string, journal bool) error {
	if err := in.renameFolder(e, page, old, slug); err != nil {
		return err
	}
	if page = e.Find(page.ID); page.Slug() != slug {
		leave := e.LeaveSubpages
		if disk.Within(slug, page.Slug()) {
			leave = e.LeaveFolder
		}
		if err := leave(page, func() error { return claim(e, page, slug) }); err != nil {
			return err
		}
		if err := in.deleteEmptied(e, page.Parent, path.Dir(old)); err != nil {
			return err
		}
	}
	return e.Set(page, crdt.Flag(crdt.FieldJournal, journal))
}

// claim gives a page the slug of its file. Whoever renamed the file cannot have known of a page there that has no file yet.
func claim(e *tree.Editor, page *tree.Node, slug string) error {
	if holder := e.Lookup(slug); holder != nil && !holder.IsFolder() {
		if _, r, _ := recordOfPage(e.Tx(), holder.ID); r.Address.Slug != slug {
			return e.ContestPath(page, holder)
		}
	}
	return e.MovePage(page, slug)
}

// renameFolder moves a folder as one, if the file moved because a folder above it was renamed. That keeps its locks and grants.
func (in *intake) renameFolder(e *tree.Editor, page *tree.Node, old, slug string) error {
	top, dir := page, old
	for top.Name() == path.Base(slug) && top.Parent.IsPage() && strings.Contains(slug, "/") && !in.dir.Exists(path.Dir(dir)) {
		top, dir, slug = top.Parent, path.Dir(dir), path.Dir(slug)
	}
	if !top.IsFolder() || e.Lookup(slug) != nil || strings.HasPrefix(slug, top.Slug()+"/") {
		return nil
	}
	return e.MovePage(top, slug)
}
