package search

import (
	"errors"

	"outl/crdt"
	"outl/internal/store"
)

// Forget builds again each run that may hold words of purged nodes.
func (x *Indexer) Forget(purged []crdt.ID) error {
	x.writing.Lock()
	defer x.writing.Unlock()
	err := x.store.Update(func(tx *store.Tx) error {
		m, p := loadManifest(tx), purgeOf(tx, purged)
		if len(m.Runs) == 0 {
			Drop(tx) // any that are stored are of another format or log
			return nil
		}
		for i, r := range m.Runs {
			if p.reaches(tx, r) {
				fresh, segments := build(tx, func(b *batch) { b.takeRun(r) })
				fresh.Slot, m.Runs[i].Nodes, m.Runs[i].Weight = r.Slot, fresh.Nodes, fresh.Weight
				fresh.table(tx).Clear()
				fresh.put(tx, segments)
			}
		}
		store.Save(tx.Table(manifestTable), manifestKey, m)
		return nil
	})
	if errors.Is(err, ErrDamaged) {
		return x.drop()
	}
	return err
}

type purge struct {
	nodes    map[crdt.ID]bool
	hasPages bool
}

func purgeOf(tx *store.Tx, purged []crdt.ID) purge {
	p := purge{nodes: make(map[crdt.ID]bool, len(purged))}
	for _, id := range purged {
		p.nodes[id], p.hasPages = true, p.hasPages || tx.Node(id).Type == crdt.TypePage
	}
	return p
}

func (p purge) reaches(tx *store.Tx, r run) bool {
	for s, id := range r.ids(tx) {
		if p.nodes[id] || p.hasPages && s == pageShelf && p.mayHaveNamed(tx, tx.ReadNode(id)) {
			return true
		}
	}
	return false
}

// mayHaveNamed reports whether a page may have been indexed under a slug that went through a purged page.
func (p purge) mayHaveNamed(tx *store.Tx, page *crdt.Node) bool {
	return page != nil && !page.ID.Reserved() &&
		(p.nodes[page.ID] || page.Placed.Stamp != page.Created || p.mayHaveNamed(tx, tx.Node(page.Parent)))
}
