package sheet

import (
	"cmp"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/xuri/excelize/v2"
)

const (
	firstCustomFormat = 164 // those below are built in, and a workbook need not spell them out
	longestNumber     = 400 // in bytes, of a float64 written out in full

	scratchSheet, scratchCell = "Sheet1", "A1"
)

// formats show values as a workbook's styles do. The language of number formats is large
// and excelize knows it, so a value is put in a scratch workbook and read back.
type formats struct {
	styles  []int          // the id of each style's format
	codes   map[int]string // such as "#,##0", by id
	inUse   map[int]format // by id
	scratch *excelize.File
}

// A format's zero value is the default one.
type format struct {
	style          int    // in the scratch workbook
	prefix, suffix string // around a text
}

func newFormats() *formats {
	return &formats{codes: map[int]string{}, inUse: map[int]format{}, scratch: excelize.NewFile()}
}

// read takes the number formats from the part of styles, and leaves its fonts and colours.
func (f *formats) read(a *archive, part string) error {
	type element struct {
		ID   int    `xml:"numFmtId,attr"`
		Code string `xml:"formatCode,attr"`
	}
	limit := func() error {
		if len(f.styles) > maxStyles || len(f.codes) > maxStyles {
			return fmt.Errorf("the workbook has more than %d styles", maxStyles)
		}
		return nil
	}
	return a.walk(part, maxPartBytes, handlers{
		"numFmts/numFmt": decoded(func(e element) error {
			f.codes[e.ID] = e.Code
			return limit()
		}),
		"cellXfs/xf": decoded(func(e element) error {
			f.styles = append(f.styles, e.ID)
			return limit()
		}),
	})
}

// of returns the format of a cell's style.
func (f *formats) of(style int) (format, error) {
	if style <= 0 || style >= len(f.styles) {
		return format{}, nil
	}
	id := f.styles[style]
	if known, ok := f.inUse[id]; ok {
		return known, nil
	}
	like := excelize.Style{Protection: &excelize.Protection{}} // any style but the default applies "General"
	switch code := f.codes[id]; {
	case len(f.inUse) == maxFormats:
		return format{}, fmt.Errorf("the cells have more than %d number formats", maxFormats)
	case utf8.RuneCountInString(code) > maxFormatLength:
		return format{}, fmt.Errorf("a number format is longer than %d characters", maxFormatLength)
	case code != "":
		like.CustomNumFmt = &code
	case id < firstCustomFormat:
		like.NumFmt = id
	}
	const placeholder = "\ue000"
	style, styleErr := f.scratch.NewStyle(&like)
	textErr := f.scratch.SetCellStr(scratchSheet, scratchCell, placeholder)
	shown, err := f.showScratch(style)
	prefix, suffix, showsText := strings.Cut(shown, placeholder)
	if f.inUse[id] = (format{style: style}); showsText {
		f.inUse[id] = format{style, prefix, suffix}
	}
	return f.inUse[id], cmp.Or(styleErr, textErr, err)
}

func (f format) showText(text string) string { return f.prefix + text + f.suffix }

func (f *formats) showNumber(in format, number string) (string, error) {
	if len(number) > longestNumber { // so it is text, which a format could repeat
		return number, nil
	}
	setErr := f.scratch.SetCellDefault(scratchSheet, scratchCell, number)
	shown, err := f.showScratch(in.style)
	return shown, cmp.Or(setErr, err)
}

func (f *formats) showScratch(style int) (string, error) {
	if err := f.scratch.SetCellStyle(scratchSheet, scratchCell, scratchCell, style); err != nil {
		return "", err
	}
	return f.scratch.GetCellValue(scratchSheet, scratchCell)
}
