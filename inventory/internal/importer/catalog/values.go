package catalog

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
	"golang.org/x/text/width"

	"github.com/lockstock/lockstock/inventory/internal/importer/sheet"
)

// The service's limits. Checked here, they stop an import before its first write.
const (
	maxStock      = 1_000_000_000_000
	maxIDLength   = 128
	maxNameLength = 1000
)

// spreadsheetDigits is how many digits of a number a spreadsheet keeps.
const spreadsheetDigits = 15

var (
	// notations are keyed by their thousands separator. Spaces and apostrophes can
	// only be that, so both take them.
	notations = map[string]*regexp.Regexp{
		",": regexp.MustCompile(`^(\d+|[1-9]\d{0,2}(?:(?:,\d\d)*,\d{3}|(?:,\d{3})+|(?:[ ']\d{3})+))(?:\.(\d+))?(?:[eE]\+?(\d\d?))?$`),
		".": regexp.MustCompile(`^(\d+|[1-9]\d{0,2}(?:(?:\.\d{3})+|(?:[ ']\d{3})+))(?:,(\d+))?(?:[eE]\+?(\d\d?))?$`),
	}
	typography = strings.NewReplacer("\u00a0", " ", "\u202f", " ", "\u2009", " ", "’", "'", "−", "-")
	ungroup    = strings.NewReplacer(",", "", ".", "", " ", "", "'", "")

	digits     = regexp.MustCompile(`^\d+$`)
	scientific = regexp.MustCompile(`^\d(?:[.,]\d+[eE]\+?|[eE]\+)\d+$`)
	quantity   = regexp.MustCompile(`^[\d,.]+(?:[eE]\+\d+)?$`)
	colourCode = regexp.MustCompile(`\x1b\[[\d;]*m`)
	notCount   = regexp.MustCompile(`\d[-/:年]\w|\pL{3}[- ]\d|\d\.\d+\.\d|%|TRUE|FALSE`)
)

// parseCount reads a whole number. Unless thousands says which separator groups
// digits, the number must mean the same with either.
func parseCount(c sheet.Cell, thousands string) (int64, error) {
	if c.Text != c.Value && notCount.MatchString(c.Text) {
		return 0, fmt.Errorf("is shown as %.40q, a date or the like: type the count again, and format it as a number", c.Text)
	}
	text, negative := strings.CutPrefix(typography.Replace(width.Narrow.String(strings.TrimPrefix(c.Value, "'"))), "-")
	if !negative {
		text = strings.TrimPrefix(text, "+")
	}
	var parts []string
	for separator, notation := range notations {
		match := notation.FindStringSubmatch(text)
		switch {
		case match == nil, thousands != "" && thousands != separator:
		case match[3] != "" && !digits.MatchString(match[1]): // nobody groups digits before an exponent
		case parts != nil && parts[1] != match[1]:
			return 0, errors.New(`is ambiguous: say which mark separates thousands, with --thousands "," or --thousands "."`)
		default:
			parts = match
		}
	}
	if parts == nil {
		return 0, errors.New("is not a number: give whole units, or leave it blank if stock is not tracked")
	}
	whole, fraction := ungroup.Replace(parts[1]), parts[2]
	exponent, _ := strconv.Atoi(parts[3]) // 0 if there is none
	if exponent > len(fraction) {
		return 0, errors.New("may have been rounded by a spreadsheet: write it out in full")
	}
	if strings.Trim(fraction[exponent:], "0") != "" {
		return 0, errors.New("is a fraction: give whole units, or count in a smaller unit")
	}
	n, err := strconv.ParseInt(whole+fraction[:exponent], 10, 64)
	if err != nil || n > maxStock {
		return 0, fmt.Errorf("is beyond the limit of %d", int64(maxStock))
	}
	if negative {
		n = -n
	}
	return n, nil
}

// parseID undoes what a spreadsheet does to an id that looks like a number, or
// says that it cannot be undone.
func parseID(c sheet.Cell) (string, error) {
	const fix = "format the column as text, and fill it in again"
	id := c.Text
	switch {
	case c.Text == c.Value:
	case digits.MatchString(c.Text) && strings.TrimLeft(c.Text, "0") == c.Value: // the format holds its zeros
	case quantity.MatchString(c.Text) && digits.MatchString(c.Value) && len(c.Value) <= spreadsheetDigits:
		id = c.Value
	case digits.MatchString(c.Text) && scientific.MatchString(c.Value) && len(c.Text) <= spreadsheetDigits:
	default:
		return "", fmt.Errorf("the id is shown as %.40q but stored as %.40q: %s", c.Text, c.Value, fix)
	}
	if scientific.MatchString(id) {
		return "", fmt.Errorf("the id %.40q has lost digits in a spreadsheet: %s", id, fix)
	}
	if strings.HasPrefix(id, "#") && strings.HasSuffix(id, "!") || id == "#N/A" || id == "#NAME?" {
		return "", fmt.Errorf("the id %.40q is a spreadsheet's error: mend the formula", id)
	}
	if len(id) > len(`=""`) && strings.HasPrefix(id, `="`) && strings.HasSuffix(id, `"`) { // how exports protect zeros
		id = id[2 : len(id)-1]
	}
	return id, nil
}

// shortened makes an id of a text that may be too long for one: its start, and a hash of all
// of it. Users' products are stored under these ids, so the rule must never change.
func shortened(text string) string {
	if utf8.RuneCountInString(text) <= maxIDLength {
		return text
	}
	hash := sha256.Sum256([]byte(text))
	return fmt.Sprintf("%.111s~%x", text, hash[:8])
}

// mayBeRounded reports whether an id is what a spreadsheet makes of a long number.
func mayBeRounded(id string) bool {
	return len(id) > spreadsheetDigits && digits.MatchString(id) && strings.Trim(id[spreadsheetDigits:], "0") == ""
}

// unescape drops the apostrophe that shops put before what a spreadsheet would
// take for a formula or a number.
func unescape(s string) string {
	if len(s) > 1 && s[0] == '\'' && (strings.ContainsRune("=+-@", rune(s[1])) || digits.MatchString(s[1:])) {
		return s[1:]
	}
	return s
}

// oneLine joins the words of a text with single spaces, and drops control characters.
func oneLine(s string) string {
	s = colourCode.ReplaceAllString(s, "")
	words := strings.FieldsFunc(s, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
	return norm.NFC.String(strings.Join(words, " "))
}

// fold returns the form in which the names of columns and locations are compared.
func fold(s string) string {
	return strings.ToLower(oneLine(strings.ReplaceAll(norm.NFKC.String(s), "_", " ")))
}
