package convert

import (
	"context"
	"slices"
)

// checkedFile is the file that CheckSource read. A Roam or OPML export is one file, and so all of the parsing.
type checkedFile struct {
	source, path string
	pages        []*page
	err          error
}

type checkedFileKey struct{}

// CheckSource refuses a source that has nothing to import, before a workspace is made for it. It reads only as
// far as the first file with a page. One import in this process, given the returned context, does not read that again.
func CheckSource(ctx context.Context, in ImportInput, into string) (context.Context, error) {
	j, err := newJob(in, into)
	if err != nil {
		return ctx, err
	}
	defer j.close()
	for _, f := range j.notesFiles() {
		pages, err := j.format.read(j, f) // readPages words the failure
		if slices.ContainsFunc(pages, func(p *page) bool { return p.refusal == "" }) {
			return context.WithValue(ctx, checkedFileKey{}, checkedFile{in.Source, f.path, pages, err}), nil
		}
	}
	return ctx, j.readPages(ctx)
}

// read returns the pages in one file. Those that it returns with an error are kept.
func (j *job) read(ctx context.Context, f *file) ([]*page, error) {
	if checked, ok := ctx.Value(checkedFileKey{}).(checkedFile); ok && checked.source == j.Source && checked.path == f.path {
		return checked.pages, checked.err
	}
	return j.format.read(j, f)
}
