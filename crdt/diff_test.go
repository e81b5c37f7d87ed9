package crdt

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestDiffSplicesWholeWords(t *testing.T) {
	random, parts := rand.New(rand.NewPCG(1, 1)), []string{"a", "ab", "é", "è", "日", "旦", " ", " ", "\n", "\u2003", blank}
	phrase := func() (text string) {
		for range random.IntN(6) {
			text += parts[random.IntN(len(parts))]
		}
		return text
	}
	for range 20_000 {
		start, end := phrase(), phrase()
		before, after := start+phrase()+end, start+phrase()+end
		splices := diffWords(before, after)
		if got := applySplices(before, splices); got != after {
			t.Fatalf("%q became %q, want %q", before, got, after)
		}
		_, breaks := words(after)
		for _, s := range splices {
			if !slices.Contains(breaks, int(s.At)) || !slices.Contains(breaks, int(s.At)+len(s.Insert)) {
				t.Fatalf("from %q to %q, %+v cuts a word", before, after, s)
			}
		}
	}
}
