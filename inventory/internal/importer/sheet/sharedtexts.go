package sheet

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"regexp"
	"strconv"
	"strings"
)

// textsInMemory is the largest part of shared texts that is not kept in a temporary file.
// A catalogue's descriptions can be many times larger than all that is read from it.
const textsInMemory = 16 << 20

var errManyTexts = fmt.Errorf("the workbook has more than %d different texts", maxTexts)

// sharedTexts is the table in which a workbook keeps its cells' texts, each once.
type sharedTexts struct {
	joined io.ReaderAt
	bounds []int64  // text i lies between bounds i and i+1
	file   *os.File // behind joined, if it is large
}

func (t *sharedTexts) read(a *archive, part string) (err error) {
	if a.estimate(part, "<si") > maxTexts { // parsing that many to find out would take seconds
		return errManyTexts
	}
	if a.size(part) <= textsInMemory {
		var joined bytes.Buffer
		err = t.join(a, part, &joined)
		t.joined = bytes.NewReader(joined.Bytes())
		return err
	}
	if t.file, err = os.CreateTemp("", "inventory-import-"); err != nil {
		return err
	}
	t.joined = t.file
	joined := bufio.NewWriter(t.file)
	if err := t.join(a, part, joined); err != nil {
		return err
	}
	return joined.Flush()
}

func (t *sharedTexts) join(a *archive, part string, joined io.StringWriter) error {
	t.bounds = append(t.bounds, 0)
	return a.walk(part, maxBytes, handlers{
		"sst/si": decoded(func(text richText) error {
			if len(t.bounds) > maxTexts {
				return errManyTexts
			}
			n, err := joined.WriteString(text.String())
			t.bounds = append(t.bounds, t.bounds[len(t.bounds)-1]+int64(n))
			return err
		}),
	})
}

// at returns the text that a cell refers to by its number.
func (t *sharedTexts) at(number string) (string, error) {
	i, err := strconv.Atoi(strings.TrimSpace(number))
	if err != nil || i < 0 || i >= len(t.bounds)-1 {
		return "", damaged(fmt.Errorf("it has no text number %s", number))
	}
	text := make([]byte, t.bounds[i+1]-t.bounds[i])
	_, err = io.ReadFull(io.NewSectionReader(t.joined, t.bounds[i], int64(len(text))), text)
	return string(text), err
}

func (t *sharedTexts) close() {
	if t.file != nil {
		_ = t.file.Close()
		_ = os.Remove(t.file.Name())
	}
}

// A richText is plain, or in runs that each have their own font.
type richText struct {
	Plain string   `xml:"t"`
	Runs  []string `xml:"r>t"`
}

// escaped is how a workbook writes a character that XML does not allow.
var escaped = regexp.MustCompile(`_x[[:xdigit:]]{4}_`)

func (r richText) String() string {
	text := r.Plain + strings.Join(r.Runs, "")
	if !strings.Contains(text, "_x") {
		return text
	}
	return escaped.ReplaceAllStringFunc(text, func(code string) string {
		character, _ := strconv.Unquote(`"\u` + code[2:6] + `"`) // nothing, for half of a surrogate pair
		return character
	})
}
