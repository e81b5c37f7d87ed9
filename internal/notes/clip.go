package notes

// Clip cuts text to at most n characters and an ellipsis.
func Clip(text string, n int) string {
	if start := Prefix(text, n); len(start) < len(text) {
		return start + "…"
	}
	return text
}
