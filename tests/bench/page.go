package main

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// A page is the path of a Markdown file, which has a pair of markers for each section.
type page string

// around returns the page up to the end of a section's first marker, and from the start of its second.
func (p page) around(section string) (before, after string, err error) {
	text, err := os.ReadFile(string(p))
	if err != nil {
		return "", "", err
	}
	begin, end := "<!-- bench:"+section+" -->\n", "<!-- /bench:"+section+" -->"
	before, rest, _ := strings.Cut(string(text), begin)
	_, after, found := strings.Cut(rest, end)
	if !found {
		return "", "", fmt.Errorf("%s lacks the line %q, or %q after it", p, begin, end)
	}
	return before + begin, end + after, nil
}

// write replaces one section, and leaves the rest of the page alone.
func (p page) write(section string, f figures) error {
	before, after, err := p.around(section)
	if err == nil && f.chart.file != "" {
		err = os.WriteFile(filepath.Join(filepath.Dir(string(p)), f.chart.file), []byte(f.chart.svg), 0o644)
	}
	if err != nil {
		return err
	}
	return os.WriteFile(string(p), []byte(before+"\n"+f.text+"\n"+after), 0o644)
}

// A table has a name in its first column, and in the others numbers, unless it is prose.
type table struct {
	rows  [][]string
	prose bool
}

func newTable(heads ...string) *table { return &table{rows: [][]string{heads}} }

func (t *table) add(cells ...string) { t.rows = append(t.rows, cells) }

func (t *table) String() string {
	align := "--:|"
	if t.prose {
		align = "---|"
	}
	var text strings.Builder
	for i, row := range t.rows {
		fmt.Fprintf(&text, "| %s |\n", strings.Join(row, " | "))
		if i == 0 {
			fmt.Fprintf(&text, "|---|%s\n", strings.Repeat(align, len(row)-1))
		}
	}
	return text.String()
}

// number rounds to three significant digits, or to two decimals. Any more would be noise.
func number(x float64) string {
	x, _ = strconv.ParseFloat(fmt.Sprintf("%.3g", x), 64) // which cannot fail
	if x < 100 {
		return strconv.FormatFloat(math.Round(x*100)/100, 'f', -1, 64)
	}
	digits := fmt.Sprintf("%.0f", x)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}
