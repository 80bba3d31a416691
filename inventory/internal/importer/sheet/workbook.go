package sheet

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
)

// A workbook is an xlsx file, with what the cells of all its sheets refer to.
//
// It is not read through excelize, which builds whole parts in memory before anything
// can limit them, and takes a damaged sheet to end at the damage.
type workbook struct {
	archive *archive
	links   links
	sheets  []worksheet
	active  int // the sheet that was showing
	texts   sharedTexts
	formats *formats

	cells, textBytes int // in all the rows read so far
}

type worksheet struct {
	Name  string `xml:"name,attr"`
	State string `xml:"state,attr"`
	Link  string `xml:"id,attr"`
}

func readWorkbook(r io.Reader, o Options, visit func(Row) error) error {
	book := workbook{formats: newFormats()}
	defer book.texts.close()
	if err := book.open(r); err != nil {
		return fmt.Errorf("%w: %s", err, saveAsCSV)
	}
	s, err := book.choose(o)
	if err != nil {
		return err
	}
	return book.readSheet(s, visit)
}

const saveAsCSV = "save the table as CSV, or copy its values to a new workbook"

func (b *workbook) open(r io.Reader) (err error) {
	if b.archive, err = openArchive(r); err != nil {
		return err
	}
	root, err := b.linksOf("")
	if err != nil {
		return err
	}
	index := root.part(root.byKind["officeDocument"])
	if b.links, err = b.linksOf(index); err != nil {
		return err
	}
	if err := b.readIndex(index); err != nil {
		return err
	}
	if err := b.formats.read(b.archive, b.links.part(cmp.Or(b.links.byKind["styles"], "styles.xml"))); err != nil {
		return err
	}
	return b.texts.read(b.archive, b.links.part(cmp.Or(b.links.byKind["sharedStrings"], "sharedStrings.xml")))
}

// links hold the targets that a part in dir refers to.
type links struct {
	dir          string
	byID, byKind map[string]string
}

// part returns the name that a target has in the archive.
func (l links) part(target string) string {
	if path.IsAbs(target) {
		return target
	}
	return path.Join(l.dir, target)
}

func (b *workbook) linksOf(part string) (links, error) {
	type link struct {
		ID     string `xml:"Id,attr"`
		Type   string `xml:"Type,attr"`
		Target string `xml:"Target,attr"`
	}
	dir, name := path.Split(part)
	found := links{dir, map[string]string{}, map[string]string{}}
	return found, b.archive.walk(dir+"_rels/"+name+".rels", maxLinksBytes, handlers{
		"Relationships/Relationship": decoded(func(l link) error {
			found.byID[l.ID], found.byKind[path.Base(l.Type)] = l.Target, l.Target
			return nil
		}),
	})
}

// readIndex reads the part that lists the sheets.
func (b *workbook) readIndex(part string) error {
	type view struct {
		Active int `xml:"activeTab,attr"`
	}
	return b.archive.walk(part, maxPartBytes, handlers{
		"bookViews/workbookView": decoded(func(v view) error {
			b.active = v.Active
			return nil
		}),
		"sheets/sheet": decoded(func(s worksheet) error {
			if len(b.sheets) == maxSheets {
				return fmt.Errorf("the workbook has more than %d sheets", maxSheets)
			}
			b.sheets = append(b.sheets, s)
			return nil
		}),
	})
}

func (b *workbook) choose(o Options) (worksheet, error) {
	switch named := slices.IndexFunc(b.sheets, func(s worksheet) bool { return s.Name == o.Sheet }); {
	case len(b.sheets) == 0:
		return worksheet{}, errors.New("it is an archive, but not an xlsx workbook: unpack it, or save it as xlsx or CSV")
	case o.Sheet != "" && named < 0:
		return worksheet{}, fmt.Errorf("--sheet %q is not among %.40q", o.Sheet, names(b.sheets))
	case o.Sheet != "":
		return b.sheets[named], nil
	}
	var tables []worksheet
	var unreadable error
	for _, s := range b.sheets {
		if s.State != "" && s.State != "visible" {
			continue
		}
		found, err := o.findsHeader(func(visit func(Row) error) error { return b.readSheet(s, visit) })
		if unreadable = cmp.Or(unreadable, err); found {
			tables = append(tables, s)
		}
	}
	switch len(tables) {
	case 0: // reading the sheet that was showing gives an error that lists its columns
		return b.sheets[min(max(b.active, 0), len(b.sheets)-1)], unreadable
	case 1:
		return tables[0], nil
	}
	return worksheet{}, fmt.Errorf("it has tables on the sheets %.40q: pick one with --sheet", names(tables))
}

func names(sheets []worksheet) (all []string) {
	for _, s := range sheets {
		all = append(all, s.Name)
	}
	return all
}
