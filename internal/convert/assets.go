package convert

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/text/unicode/norm"

	"outl/internal/atomicfile"
	"outl/internal/disk"
	"outl/internal/layout"
	"outl/internal/markdown"
	"outl/internal/pattern"
)

const assetsDir = layout.AssetsDir + "/"

// fileLinkPattern matches [[name]], the address in [label](address "title"), and an HTML src.
var fileLinkPattern = pattern.Lazy(`!?\[\[([^\[\]\n]+)\]\]|\]\((<[^<>\n]+>|(?:[^()"\n]|\([^()\n]*\))+?)(?:\s+"[^"\n]*")?\)|\bsrc="([^"\n]+)"`)

// fileLink is a link in a text that may name a file.
type fileLink struct {
	// name is decoded, and has no fragment.
	name, fragment string
	// wiki is the label of a [[name]] link.
	wiki string
}

// mapFileLinks gives a new address to each link, outside code, for which relink returns one.
func mapFileLinks(text string, relink func(fileLink) string) string {
	if !strings.Contains(text, "](") && !strings.Contains(text, `src="`) && !anyLink(text, func(name string) bool { return strings.Contains(name, ".") }) {
		return text
	}
	return markdown.MapProse(text, func(prose string) string {
		return replaceMatches(fileLinkPattern(), prose, func(m []string) string {
			written := m[2] + m[3]
			link, local := readFileLink(m[1], written)
			address := ""
			if local {
				address = relink(link)
			}
			switch {
			case address == "":
				return m[0]
			case link.wiki == "":
				return strings.Replace(m[0], written, address+link.fragment, 1)
			}
			return strings.TrimSuffix(m[0], "[["+m[1]+"]]") + "[" + link.wiki + "](" + address + link.fragment + ")"
		})
	})
}

// anyLink is a quick look at what stands between double brackets.
func anyLink(text string, holds func(name string) bool) bool {
	for {
		var inner string
		var found bool
		if _, text, found = strings.Cut(text, "[["); !found {
			return false
		}
		if inner, text, _ = strings.Cut(text, "]]"); holds(inner) {
			return true
		}
	}
}

func readFileLink(wiki, address string) (link fileLink, local bool) {
	if wiki != "" {
		name, part, label := markdown.SplitLink(wiki)
		link = fileLink{name: name, wiki: path.Base(name)}
		if part != "" {
			link.fragment = "#" + url.PathEscape(part)
		}
		if strings.Trim(label, "0123456789x") != "" {
			link.wiki = label
		} else if label != "" { // an image's size
			link.wiki += wiki[len(strings.TrimSuffix(strings.TrimSuffix(wiki, "|"+label), `\`)):]
		}
		return link, path.Ext(name) != ""
	}
	address = strings.Trim(address, "<> ")
	if i := strings.LastIndex(address, "#"); i >= 0 {
		address, link.fragment = address[:i], address[i:]
	}
	decoded, _ := url.PathUnescape(address) // a stray "%" is part of the name
	link.name = strings.ReplaceAll(cmp.Or(decoded, address), `\`, "/")
	return link, address != "" && !strings.Contains(address, ":") && !strings.HasPrefix(address, "//") && !strings.ContainsAny(address[:1], "[(")
}

// assets finds the files that notes link to, within the source only.
type assets struct {
	*job
	maxBytes int64
	// byPath and byName are keyed as foldName gives them.
	byPath, byName map[string]*file

	mu    sync.Mutex
	found map[*file]*asset
}

type asset struct {
	file *file
	// name returns its path in the workspace.
	name func() (string, error)
}

// foldName ignores what differs between disks: letter case, and how accents are composed.
func foldName(name string) string { return strings.ToLower(norm.NFC.String(name)) }

func newAssets(j *job, maxBytes int64) *assets {
	a := &assets{job: j, maxBytes: maxBytes, byPath: map[string]*file{}, byName: map[string]*file{}, found: map[*file]*asset{}}
	for _, f := range j.source.files {
		if j.used[f] || j.NoAssets || j.belongsToApp(f) {
			continue
		}
		a.byPath[foldName(f.path)], a.byPath[f.path] = f, f
		if name := foldName(path.Base(f.path)); a.byName[name] == nil || len(f.path) < len(a.byName[name].path) {
			a.byName[name] = f
		}
		if j.Format == "outl" && strings.HasPrefix(f.path, assetsDir) {
			a.use(f)
		}
	}
	return a
}

// find looks beside the note and in each folder above it, and then anywhere for a bare name.
func (a *assets) find(from, name string) *file {
	for dir := from; dir != "."; {
		dir = path.Dir(dir)
		candidate := strings.TrimPrefix(path.Join(dir, name), "/")
		if f := cmp.Or(a.byPath[candidate], a.byPath[foldName(candidate)]); f != nil {
			return f
		}
	}
	if f := a.byName[foldName(path.Base(name))]; f != nil && strings.HasSuffix(foldName("/"+f.path), foldName("/"+strings.TrimLeft(name, "./"))) {
		return f
	}
	return nil
}

func (a *assets) use(f *file) *asset {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.found[f] == nil {
		a.used[f], a.found[f] = true, &asset{f, sync.OnceValues(func() (string, error) { return a.nameOf(f) })}
	}
	return a.found[f]
}

func (a *assets) nameOf(f *file) (string, error) {
	if a.maxBytes > 0 && f.size > a.maxBytes {
		return "", fmt.Errorf("it is over the limit of %d bytes; raise assets.max_bytes", a.maxBytes)
	}
	sum := sha256.New()
	if err := f.copyTo(sum); err != nil {
		return "", err
	}
	extension := strings.ToLower(path.Ext(f.path))
	if !extensionPattern().MatchString(extension) {
		extension = ""
	}
	return fmt.Sprintf("%s%x%s", assetsDir, sum.Sum(nil), extension), nil
}

var extensionPattern = pattern.Lazy(`^\.[a-z0-9]{1,15}$`)

func (f *file) copyTo(w io.Writer) error {
	r, err := f.open()
	if err != nil {
		return err
	}
	_, err = io.Copy(w, r)
	return errors.Join(err, r.Close())
}

// link points a page's links at where their files will be. The link to a file that is missing stays.
func (a *assets) link(p *page) {
	if a.NoAssets {
		return
	}
	relink := func(link fileLink) string {
		f := a.find(p.file, link.name)
		if f == nil {
			if looksLikeAttachment(link) {
				p.counts.AssetsMissing++
				p.warn("the attachment %s is not in the source", link.name)
			}
			return ""
		}
		name, err := a.use(f).name()
		if err != nil {
			p.counts.AssetsMissing++
		}
		return name
	}
	eachBlock(p.Blocks, func(b *markdown.Block) {
		b.Text = mapFileLinks(b.Text, relink)
		for i := range b.Props {
			b.Props[i].Value = mapFileLinks(b.Props[i].Value, relink)
		}
	})
	for i := range p.Props {
		p.Props[i].Value = mapFileLinks(p.Props[i].Value, relink)
	}
}

// looksLikeAttachment tells ![[scan.pdf]] from [[Node.js]].
func looksLikeAttachment(link fileLink) bool {
	const media = ".png .jpg .jpeg .gif .webp .svg .bmp .avif .heic .pdf .mp3 .m4a .wav .ogg .flac .mp4 .mov .webm .mkv .zip .docx .xlsx .pptx .csv .txt"
	return hasExtension(link.name, strings.Fields(media)...)
}

// copyTo copies the files that the workspace lacks, and returns how many that is.
func (a *assets) copyTo(root string) (int, error) {
	copied := map[string]bool{}
	for _, f := range slices.DeleteFunc(slices.Clone(a.source.files), func(f *file) bool { return a.found[f] == nil }) {
		name, err := a.found[f].name()
		if err != nil {
			a.report.Skipped = append(a.report.Skipped, Skipped{Path: f.path, Reason: disk.Cause(err)})
			continue
		}
		target := filepath.Join(root, filepath.FromSlash(name))
		if _, err := os.Lstat(target); err == nil {
			continue
		}
		if copied[name] = true; a.DryRun {
			continue
		}
		if err = os.MkdirAll(filepath.Dir(target), 0o750); err == nil {
			err = atomicfile.WriteWith(target, f.copyTo)
		}
		if err != nil {
			return 0, cannotWrite(target, err)
		}
	}
	return len(copied), nil
}
