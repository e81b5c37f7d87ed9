package store

// cursor walks a table's stored entries.
type cursor struct {
	table *Table
	place descent
	// key is nil past either end.
	key, value []byte
	// passed, unless nil, is the key just before key.
	passed []byte
}

// takeCursor returns the table's idle cursor if it has one. bbolt is not written
// before the commit, so a cursor's place stays good for the whole transaction.
func (t *Table) takeCursor() *cursor {
	c := t.idle
	if t.idle = nil; c == nil {
		return &cursor{table: t, place: descentOf(t.tx.bolt, t.name)}
	}
	return c
}

func (c *cursor) release() { c.table.idle = c }

// shapesTree reports whether a table's keys decide which pages and blocks a read
// shows. Its values are checksums of those keys, and a scan checks each that it meets.
func (t *Table) shapesTree() bool { return t.name == childrenTable || t.name == namesTable }

// markOf is the body of each record in such a table. A damaged pointer can lead
// to another table's page, whose records have good checksums of their own.
func markOf(table string) string { return table[:1] }

func (c *cursor) land(key, value []byte) {
	if key != nil && c.table.shapesTree() {
		if mark, ok := intact(key, value); !ok || string(mark) != markOf(c.table.name) {
			panic(damaged("an entry of the " + c.table.name + " index fails its checksum"))
		}
	}
	c.key, c.value = key, value
}

func (c *cursor) step(dir direction) {
	if c.passed = nil; dir == forward {
		c.passed = c.key
	}
	c.land(c.place.step(dir))
}

// seek goes to the first key from start on, or backward to the last one before it.
func (c *cursor) seek(start string, dir direction) {
	if dir == forward && c.passed != nil && string(c.passed) < start && (c.key == nil || start <= string(c.key)) {
		return // as when a page is read depth first: each scan starts where the last one ended
	}
	c.passed = nil
	c.land(c.place.seek(start))
	if dir == forward && !c.table.shapesTree() {
		return
	}
	// A damaged key can send a search past the right one, so both sides of start are checked.
	after := c.key
	c.step(backward)
	if after != nil && string(after) < start || c.key != nil && string(c.key) >= start {
		panic(damaged("the " + c.table.name + " index is out of order"))
	}
	if dir == forward {
		c.step(forward)
	}
}

func (c *cursor) get(key string) []byte {
	c.passed = nil
	return c.place.get(key)
}
