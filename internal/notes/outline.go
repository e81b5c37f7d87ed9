package notes

import (
	"math"
	"slices"
	"strings"

	"outl/internal/op"
	"outl/internal/tree"
)

// Window bounds the read of an outline.
type Window struct {
	Depth int `json:"depth,omitempty" help:"Levels to include"`
	Budget
}

// Outline returns the blocks beneath top. A later part repeats the ancestors of its first block.
func (w Window) Outline(c *op.Call, top *tree.Node, limit int) ([]Node, Excerpt, error) {
	return w.outline(c, top, limit, new(mirrorCost))
}

func (w Window) outline(c *op.Call, top *tree.Node, limit int, mirrored *mirrorCost) ([]Node, Excerpt, error) {
	r := outlineReader{view: c.View, room: limit, limit: limit, depth: w.Depth, mirrored: mirrored}
	rev := top.Page().Rev()
	if w.Cursor != "" {
		trail, readRev, _ := strings.Cut(w.Cursor, ".")
		path := c.View.Follow(top, trail)
		if path == nil || slices.ContainsFunc(path[1:], (*tree.Node).IsPage) {
			return nil, Excerpt{}, BadCursor()
		}
		r.resume = path[1:]
		if readRev != rev {
			rev = ""
		}
	}
	nodes, _ := r.children(tree.Path{top}, top.IsMirror())
	switch {
	case r.next != "":
		return nodes, Excerpt{Rest: RestFrom(r.next + "." + rev)}, nil
	case r.partial:
		return nodes, Excerpt{Rest: Rest{Truncated: true}}, nil
	default:
		return nodes, Excerpt{Rev: rev}, nil
	}
}

// mirrorCost weighs what a read has reached through mirrors, in short blocks.
// It ends a read that has no budget, since mirrors of mirrors can multiply without end.
type mirrorCost int

func (c *mirrorCost) spent() bool { return *c >= 50_000 }

func (c *mirrorCost) add(n Node) {
	const blockBytes, itemBytes = 512, 64
	size := len(n.Text) + itemBytes*(len(n.Tokens)+len(n.Properties))
	for _, pair := range n.Properties {
		size += len(pair[0]) + len(pair[1])
	}
	*c += mirrorCost(1 + size/blockBytes)
}

type outlineReader struct {
	view               *tree.View
	room, limit, depth int
	// resume holds the ancestors of the first block to read, then that block.
	resume   tree.Path
	started  bool
	mirrored *mirrorCost
	// next is the trail of the first block that did not fit.
	next    string
	partial bool
}

func (r *outlineReader) children(path tree.Path, inMirror bool) (nodes []Node, leftOut int) {
	blocks := r.view.Shown(path[len(path)-1])
	if r.depth > 0 && len(path) > r.depth {
		r.partial = r.partial || len(blocks) > 0
		return []Node{}, len(blocks)
	}
	if len(r.resume) > 0 {
		blocks, r.resume = blocks[max(slices.Index(blocks, r.resume[0]), 0):], r.resume[1:]
	}
	nodes = []Node{}
	for i, n := range blocks {
		if r.next != "" {
			return nodes, len(blocks) - i
		}
		path := append(path, n)
		node, fits := r.take(n)
		if !fits || r.mirrored.spent() {
			r.next = path.Trail()
			return nodes, len(blocks) - i
		}
		mirrored := inMirror || n.IsMirror()
		if mirrored && len(r.resume) == 0 { // repeated ancestors must not keep a part from advancing
			r.mirrored.add(node)
		}
		if node.CycleCapped = mirrored && path.Capped(); !node.CycleCapped {
			node.Children, node.MoreChildren = r.children(path, mirrored)
		}
		nodes = append(nodes, node)
	}
	return nodes, 0
}

// repeatedTextChars is how much of an ancestor a later part shows.
const repeatedTextChars = 40

func (r *outlineReader) take(n *tree.Node) (Node, bool) {
	node := NodeOf(n)
	if r.limit == math.MaxInt {
		return node, true
	}
	repeated := len(r.resume) > 0
	if repeated {
		node.cutText(repeatedTextChars)
	}
	size := jsonSize(node)
	if size > r.room && r.started {
		return Node{}, false
	}
	for chars := max(r.room, 0) / 3; size > r.room && !repeated; chars /= 2 {
		node.cutText(max(chars, repeatedTextChars))
		if size, r.partial = jsonSize(node), r.partial || node.TextCut; chars <= repeatedTextChars {
			break
		}
	}
	r.room, r.started = r.room-size, !repeated
	return node, true
}

func (n *Node) cutText(chars int) {
	if text := Prefix(n.Text, chars); text != n.Text {
		n.Text, n.Tokens, n.TextCut = text, nodeOf(text, "", nil).Tokens, true
	}
}
