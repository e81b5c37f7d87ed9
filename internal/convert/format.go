package convert

import (
	"context"
	"errors"
	"io"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"outl/internal/disk"
	"outl/internal/fault"
	"outl/internal/markdown"
	"outl/internal/tree"
)

// Formats lists what can be imported. The last is whichever of the others the source looks like.
var Formats = []string{"logseq", "obsidian", "roam", "opml", "outline", "outl", "json", "auto"}

// format is how one app's notes are read.
type format struct {
	// extensions are those of the files that hold notes.
	extensions []string
	// read returns the pages in one file. Those that it returns with an error are kept.
	read func(*job, *file) ([]*page, error)
	// link, unless nil, runs once all pages are read, and returns how to point a page's text at the others.
	link func(*job) func(*page)
}

func formatNamed(name string) format {
	notes := []string{".md", ".markdown"}
	switch name {
	case "logseq":
		return format{notes, readLogseq, linkGraph}
	case "obsidian":
		return format{notes, readObsidian, nil}
	case "roam":
		return format{[]string{".json"}, readRoam, linkGraph}
	case "opml":
		return format{[]string{".opml", ".xml"}, readOPML, nil}
	case "outline":
		return format{notes, readOutline, linkOutline}
	case "outl":
		return format{notes, readRust, nil}
	}
	return format{[]string{".json"}, readJSON, nil}
}

// detect returns the format that a source looks like, or "".
func detect(s *source, isZip bool) string {
	hasMarkdown := len(s.filesOf(".md", ".markdown")) > len(s.filesOf(".opml"))
	switch {
	case s.marks[".obsidian"]:
		return "obsidian"
	case s.marks["logseq"] && hasMarkdown:
		return "logseq"
	case s.marks[".outl"] || len(s.filesOf(".outl")) > 0 || s.exported && hasMarkdown:
		return "outl"
	case s.marks["pages"] && s.marks["journals"] && hasMarkdown:
		return "logseq"
	case hasMarkdown && isZip:
		return "outline"
	case hasMarkdown:
		return "obsidian"
	case len(s.filesOf(".opml")) > 0:
		return "opml"
	}
	for _, f := range s.filesOf(".json") {
		if !strings.HasPrefix(f.path, assetsDir) {
			return detectJSON(f)
		}
	}
	if len(s.filesOf(".xml")) > 0 {
		return "opml"
	}
	return ""
}

// detectJSON tells an export of ours, which is an object, from Roam's array.
func detectJSON(f *file) string {
	r, err := f.open()
	if err != nil {
		return "roam" // reading it will say what is wrong
	}
	defer func() { _ = r.Close() }() // only read from
	start, _ := io.ReadAll(io.LimitReader(r, 1<<10))
	if i := strings.IndexAny(string(start), "[{"); i >= 0 && start[i] == '{' {
		return "json"
	}
	return "roam"
}

// inParallel runs fn for each index below n, on every core.
func inParallel(ctx context.Context, n int, fn func(i int)) error {
	var group errgroup.Group
	workers := runtime.GOMAXPROCS(0)
	for worker := range workers {
		group.Go(func() error {
			for i := worker; i < n && ctx.Err() == nil; i += workers {
				fn(i)
			}
			return ctx.Err()
		})
	}
	return group.Wait()
}

// notesFiles returns the files that the format reads. A single file is read whatever its name.
func (j *job) notesFiles() []*file {
	if len(j.source.files) == 1 && !hasExtension(j.Source, ".zip") && strings.HasSuffix(j.Source, j.source.files[0].path) {
		return j.source.files
	}
	return slices.DeleteFunc(j.source.filesOf(j.format.extensions...), func(f *file) bool {
		return j.belongsToApp(f) || j.Format != "obsidian" && strings.HasPrefix(f.path, assetsDir)
	})
}

func (j *job) readPages(ctx context.Context) error {
	files := j.notesFiles()
	pages, errs := make([][]*page, len(files)), make([]error, len(files))
	if err := inParallel(ctx, len(files), func(i int) { pages[i], errs[i] = j.read(ctx, files[i]) }); err != nil {
		return err
	}
	for i, f := range files {
		j.used[f] = true
		for _, p := range pages[i] {
			if p.file, p.path = f.path, f.path+p.path; p.refusal != "" {
				j.skip(p, p.refusal)
			} else {
				j.pages = append(j.pages, p)
			}
		}
		if errs[i] != nil {
			j.report.Skipped = append(j.report.Skipped, Skipped{Path: f.path, Reason: disk.Cause(errs[i])})
		}
	}
	if len(j.pages) > 0 || len(j.report.Skipped) == 0 && len(files) > 0 {
		return nil
	}
	if len(files) == 0 {
		return fault.New(fault.InvalidArg, "%s holds no %s files", j.Source, j.format.extensions[0]).WithHint("check the path and the format")
	}
	last := j.report.Skipped[len(j.report.Skipped)-1]
	return fault.New(fault.InvalidArg, "nothing can be imported as %s: %s: %s", j.Format, last.Path, last.Reason).WithHint("correct the file, or check the format")
}

// parseFile reads a Markdown file. prepare is applied to its text first.
func parseFile(f *file, prepare func(string) string) (*page, error) {
	if f.size > tree.MaxPageBytes {
		return nil, errors.New("it is over 32 MiB")
	}
	text, err := f.text()
	if err != nil {
		return nil, err
	}
	return &page{Document: *markdown.Parse(prepare(text))}, nil
}

func asWritten(text string) string { return text }

// pathSlug keeps a path as it is, apart from what no slug can hold.
func pathSlug(name string) string {
	names := strings.Split(strings.ToValidUTF8(name, "_"), "/")
	for i, name := range names {
		if names[i] = strings.TrimSpace(name); tree.CheckSlug(names[i]) != nil {
			names[i] = slugFor(name)
		}
	}
	return strings.Join(names, "/")
}
