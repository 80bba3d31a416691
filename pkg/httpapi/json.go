package httpapi

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
	"golang.org/x/sync/errgroup"
)

const (
	jsonType      = "application/json"
	byteOrderMark = "\uFEFF" // as Windows saves files

	fewLevels    = 128
	downloadTime = 30 * time.Second
)

// answerOptions give the bytes of encoding/json, which takes several times as long to pass on
// what is JSON already, such as an event's data.
var answerOptions = json.JoinOptions(jsonv1.DefaultOptionsV1(), jsontext.EscapeForHTML(false))

// marshal writes an answer. A client that does not read it keeps the request's place
// and memory for no longer than downloadTime.
func marshal(w io.Writer, v any) error {
	if w, ok := w.(http.ResponseWriter); ok {
		_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(downloadTime)) // fails only with no connection
	}
	text, err := json.Marshal(v, answerOptions)
	if err != nil {
		return err
	}
	_, err = w.Write(append(text, '\n'))
	if _, gone := errors.AsType[net.Error](err); gone {
		return nil // there is nobody to tell, and huma would panic
	}
	return err
}

// unmarshal is stricter than encoding/json, which alters broken UTF-8, and lets a
// repeated key show validation one value and the handler another.
func unmarshal(data []byte, v any) error {
	data = bytes.TrimPrefix(data, []byte(byteOrderMark))
	decode := func() error { return reword(data, json.Unmarshal(data, v)) }
	if mostLevels(data) <= fewLevels {
		return decode()
	}
	// Each level takes half a kilobyte of stack, which the request's goroutine would keep
	// while it waits. So what may be deep is decoded on another, one body at a time.
	decodingDeep.Lock()
	defer decodingDeep.Unlock()
	var aside errgroup.Group
	aside.Go(decode)
	return aside.Wait()
}

var decodingDeep sync.Mutex

// mostLevels and mostValues are quick upper bounds: they count punctuation, even in strings.
func mostLevels(data []byte) int { return count(data, '[') + count(data, '{') }

func mostValues(data []byte) int { return 1 + mostLevels(data) + count(data, ',') + count(data, ':') }

func count(data []byte, mark byte) int { return bytes.Count(data, []byte{mark}) }

// reword says what is wrong with a body in its sender's terms, and not in Go's.
func reword(data []byte, err error) error {
	if err != nil && !utf8.Valid(data) {
		return errors.New("is not valid JSON: save it in the UTF-8 encoding")
	}
	if e, ok := errors.AsType[*json.SemanticError](err); ok { // validation has caught all but these
		if e.JSONKind == '0' {
			return fmt.Errorf("the number at %q is out of range, or is not written as a whole number", e.JSONPointer)
		}
		return fmt.Errorf("the value at %q: %w", e.JSONPointer, cmp.Or(e.Err, errors.New("is not valid")))
	}
	if e, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Errorf("is not valid JSON at byte %d: %w", e.ByteOffset, e.Err)
	}
	return err
}
