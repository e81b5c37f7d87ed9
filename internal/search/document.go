package search

import (
	"strings"

	"outl/crdt"
	"outl/internal/markdown"
	"outl/internal/store"
	"outl/internal/tree"
)

// shelf is one of the collections that are indexed apart. A node with a spoiler
// is on two: redacted on the one that all may read, and whole on a secret one,
// which gives the owner candidates but is never counted for ranking.
type shelf uint8

const (
	blockShelf shelf = iota
	pageShelf
	secretBlockShelf
	secretPageShelf
	shelfCount
)

func (s shelf) secret() shelf  { return s + secretBlockShelf }
func (s shelf) isSecret() bool { return s >= secretBlockShelf }

// document is a text to be indexed.
type document struct {
	id    crdt.ID
	shelf shelf
	text  string
}

// appendDocuments appends what is indexed of a node. Nodes in the trash are
// indexed too, since a restore or a merge brings them back without naming them.
func appendDocuments(docs []document, tx *store.Tx, n *crdt.Node) []document {
	whole := document{id: n.ID}
	var shown string
	switch n.Type {
	case crdt.TypeBlock:
		task, text := markdown.Task(n.Value(crdt.FieldTask)), n.Text()
		whole.text, shown = markdown.JoinTask(task, text), markdown.JoinTask(task, tree.Redact(text))
	case crdt.TypePage:
		slug := storedSlug(tx, n)
		prop := func(key string) (string, bool) { return n.Get(crdt.FieldUser, key) }
		whole.shelf, whole.text = pageShelf, pageText(slug, prop)
		shown = pageText(markdown.MapNames(slug, tree.Redact), func(key string) (string, bool) {
			value, set := prop(key)
			return tree.Redact(value), set
		})
	default:
		return docs
	}
	props, shownProps := storedProps(n)
	whole.text, shown = withProps(whole.text, n.Type, props), withProps(shown, n.Type, shownProps)
	if whole.text == "" {
		return docs
	}
	docs = append(docs, document{n.ID, whole.shelf, shown})
	if shown != whole.text {
		docs = append(docs, document{n.ID, whole.shelf.secret(), whole.text})
	}
	return docs
}

func storedSlug(tx *store.Tx, page *crdt.Node) string {
	if parent := tx.Node(page.Parent); parent != nil && !parent.ID.Reserved() {
		return storedSlug(tx, parent) + "/" + page.Value(crdt.FieldName)
	}
	return page.Value(crdt.FieldName)
}

// pageText is all the names of a page.
func pageText(slug string, prop func(key string) (string, bool)) string {
	names := []string{slug}
	for _, key := range nameKeys {
		if name, _ := prop(key); name != "" && !strings.EqualFold(name, slug) {
			names = append(names, name)
		}
	}
	return strings.Join(names, "\n")
}

// textOf is what a search reads of a node, as the reader may see it.
func textOf(n *tree.Node) string {
	if n.IsPage() {
		return withProps(pageText(n.Slug(), n.Prop), n.Type, n.Props())
	}
	return withProps(n.RawText(), n.Type, n.Props())
}
