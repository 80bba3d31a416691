package sheet

import (
	"archive/zip"
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/net/html/charset"
)

var (
	errLongElement = fmt.Errorf("a row, a text or another element is longer than %d MiB", maxRowBytes>>20)
	errUnpacked    = fmt.Errorf("the workbook is larger than %d MiB unpacked", maxBytes>>20)
)

// An archive is the zip file that holds a workbook's parts. A few kilobytes of it can
// stand for gigabytes, so a part is unpacked only if it is needed, and then one element
// at a time.
type archive struct {
	parts  map[string]*zip.File // by partKey
	unread int64                // how much more may be unpacked, since many sheets can name one part
}

func openArchive(r io.Reader) (*archive, error) {
	packed, err := io.ReadAll(io.LimitReader(r, maxWorkbookBytes+1))
	switch {
	case err != nil:
		return nil, err
	case len(packed) > maxWorkbookBytes:
		return nil, fmt.Errorf("the workbook is larger than %d MiB", maxWorkbookBytes>>20)
	case bytes.Count(packed, []byte("PK\x01\x02")) > maxParts: // the mark of an entry; zip would load them all
		return nil, fmt.Errorf("the workbook has more than %d parts", maxParts)
	}
	files, err := zip.NewReader(bytes.NewReader(packed), int64(len(packed)))
	if err != nil {
		return nil, fmt.Errorf("it is not an xlsx workbook (%w)", err)
	}
	a := &archive{parts: map[string]*zip.File{}, unread: maxBytes}
	room := uint64(maxBytes)
	for _, part := range files.File {
		// Reading a part fails once it exceeds this size, so one that is understated gains nothing.
		if part.UncompressedSize64 > room {
			return nil, errUnpacked
		}
		room -= part.UncompressedSize64
		a.parts[partKey(part.Name)] = part
	}
	return a, nil
}

// partKey ignores the ways in which programs differ when they spell a part's name.
func partKey(name string) string {
	return strings.ToLower(strings.TrimPrefix(strings.ReplaceAll(name, `\`, "/"), "/"))
}

// size is how large a part is unpacked, or 0 if the archive lacks it.
func (a *archive) size(name string) uint64 {
	if part := a.parts[partKey(name)]; part != nil {
		return part.UncompressedSize64
	}
	return 0
}

// estimate counts a mark in a part without parsing it. It misses the few that fall across two
// reads, and leaves damage for [archive.walk] to report.
func (a *archive) estimate(name, mark string) (count int) {
	if a.size(name) == 0 {
		return 0
	}
	part, err := a.parts[partKey(name)].Open()
	if err != nil {
		return 0
	}
	defer part.Close()
	for chunk := make([]byte, 64<<10); err == nil; {
		var n int
		n, err = part.Read(chunk)
		count += bytes.Count(chunk[:n], []byte(mark))
	}
	return count
}

// A handler consumes the element that start opens.
type handler func(d *xml.Decoder, start xml.StartElement) error

// handlers are keyed by an element's parent and its own name, as in "sheetData/row".
type handlers map[string]handler

// decoded returns a handler that passes each element to visit as a T.
func decoded[T any](visit func(T) error) handler {
	return func(d *xml.Decoder, start xml.StartElement) error {
		var element T
		if err := d.DecodeElement(&element, &start); err != nil {
			return damaged(err)
		}
		return visit(element)
	}
}

// walk hands a part's elements to their handlers, unless it is larger than most bytes.
// A part that the archive lacks has no elements.
func (a *archive) walk(name string, most uint64, h handlers) error {
	switch size := a.size(name); {
	case size == 0:
		return nil
	case size > most:
		return fmt.Errorf("the workbook's part %.60q is larger than %d MiB unpacked", name, most>>20)
	}
	part, err := a.parts[partKey(name)].Open()
	if err != nil {
		return damaged(err)
	}
	defer part.Close()
	whole := &budget{Reader: part, left: a.unread, spent: errUnpacked}
	defer func() { a.unread = whole.left }()
	if err := walkElements(whole, h); err != nil {
		return err
	}
	_, err = io.Copy(io.Discard, whole) // the checksum is compared at the end
	return damaged(err)
}

// walkElements offers the root's children and grandchildren to the handlers. Each has a
// budget of its own, which bounds the memory that its length or its depth can take.
func walkElements(r io.Reader, h handlers) error {
	element := &budget{Reader: r, spent: errLongElement}
	d := xml.NewDecoder(element)
	d.CharsetReader = charset.NewReaderLabel
	var parents []string
	for element.left = maxRowBytes; ; {
		token, err := d.Token()
		if err != nil {
			return damaged(err)
		}
		switch token := token.(type) {
		case xml.EndElement:
			// What follows a sheet's rows says how they look, and can be long.
			if parents = parents[:len(parents)-1]; len(parents) == 0 || token.Name.Local == "sheetData" {
				return nil
			}
		case xml.StartElement:
			element.left = maxRowBytes
			var handle handler
			if len(parents) > 0 {
				handle = h[parents[len(parents)-1]+"/"+token.Name.Local]
			}
			switch {
			case handle != nil:
				err = handle(d, token)
			case len(parents) < 2:
				parents = append(parents, token.Name.Local)
			default:
				err = damaged(d.Skip())
			}
			if err != nil {
				return err
			}
		}
	}
}

// damaged explains an error from zip or xml, and lets nil and a spent budget through.
func damaged(err error) error {
	if err == nil || errors.Is(err, errLongElement) || errors.Is(err, errUnpacked) {
		return err
	}
	return fmt.Errorf("the workbook is damaged (%.100q)", err.Error())
}

// A budget is a reader that fails with spent when it has no bytes left.
type budget struct {
	io.Reader
	left  int64
	spent error
}

func (b *budget) Read(p []byte) (int, error) {
	if b.left <= 0 {
		return 0, b.spent
	}
	n, err := b.Reader.Read(p)
	b.left -= int64(n)
	return n, err
}
