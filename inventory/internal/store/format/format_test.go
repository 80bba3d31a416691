package format

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/lockstock/lockstock/inventory/internal/stock"
	"github.com/lockstock/lockstock/tests/must"
)

func rewriteColumn[T any](text []byte) ([]byte, error) {
	var value T
	if err := Unmarshal(text, &value); err != nil {
		return nil, err
	}
	return Marshal(value)
}

// rewriteRequest also works the key and the fingerprint out anew.
func rewriteRequest(text []byte) ([]byte, error) {
	queued, err := UnmarshalRequest(text)
	if err != nil {
		return nil, err
	}
	req, err := NewRequest("key", "verb", queued.Command)
	req.Needs = queued.Needs
	text, marshalErr := MarshalRequest(req)
	return text, errors.Join(err, marshalErr)
}

func rewriteReplies(text []byte) ([]byte, error) {
	var replies Replies
	if err := replies.UnmarshalBinary(text); err != nil {
		return nil, err
	}
	return replies.MarshalBinary()
}

func rewriteEntries(text []byte) ([]byte, error) {
	entries, err := UnmarshalEntries(text, stock.Entry{})
	if want := (stock.Entry{Version: 1, Kind: stock.EntryOrdered, Change: stock.Counts{Stock: -2, Held: 2}, Stock: 3, RecordID: "o"}); err != nil || entries[1] != want {
		return nil, errors.Join(err, errors.New("the places of an entry's array have changed their meanings"))
	}
	return MarshalEntries(entries), nil
}

func rewriteEvent(text []byte) ([]byte, error) {
	e := stock.Event{Type: "order.held", Subject: "o"}
	if err := json.Unmarshal(text, &e.Data); err != nil {
		return nil, err
	}
	block, _, err := PackEvents([]stock.Event{e, e})
	if err != nil {
		return nil, err
	}
	events, err := UnpackEvents(block)
	if err != nil || len(events) != 2 || events[1].Type != e.Type || events[1].Subject != e.Subject {
		return nil, fmt.Errorf("unpacked as %q: %w", events, err)
	}
	return events[1].Data, nil
}

func TestADamagedRowOfEventsIsRefusedBeforeItTakesMemory(t *testing.T) {
	_, err := UnpackEvents(binary.AppendUvarint(nil, 1<<31))
	must.Fail(t, "unpacking", err, "2147483648 bytes")
}

// Add lines to the files in testdata for a new member or command, and never change one.
func TestWhatAReleaseWroteIsReadAndWrittenAgainByteForByte(t *testing.T) {
	for file, rewrite := range map[string]func([]byte) ([]byte, error){
		"settings": rewriteColumn[stock.Settings], "schedules": rewriteColumn[stock.Schedule],
		"items": rewriteColumn[[]stock.Item], "reviews": rewriteColumn[[]stock.Review], "outcomes": rewriteColumn[stock.Outcome],
		"entries": rewriteEntries, "requests": rewriteRequest, "replies": rewriteReplies, "events": rewriteEvent,
	} {
		golden, err := os.ReadFile("testdata/" + file + ".jsonl")
		must.OK(t, err)
		for want := range bytes.SplitSeq(bytes.TrimSpace(golden), []byte("\n")) {
			if got, err := rewrite(want); err != nil || !bytes.Equal(got, want) {
				t.Errorf("%s:\n got %s (%v)\nwant %s", file, got, err, want)
			}
		}
	}
}

func TestEveryCommandHasAFormatAndAGoldenLine(t *testing.T) {
	golden := must.Read(t, "testdata/requests.jsonl")
	files, err := filepath.Glob("../../stock/*.go")
	must.OK(t, err)
	var commands int
	for _, file := range files {
		source := must.Read(t, file)
		for _, method := range regexp.MustCompile(`(?m)^func \(\w* ?\*?(\w+)\) apply\(`).FindAllStringSubmatch(source, -1) {
			i := slices.IndexFunc(forms, func(f form) bool { return f.of.Name() == method[1] })
			if commands++; i < 0 || !strings.Contains(golden, `"Kind":"`+forms[i].name+`"`) {
				t.Errorf("stock.%s has no format, or no line in requests.jsonl", method[1])
			}
		}
	}
	if commands == 0 {
		t.Error("found no command")
	}
}

// A type without a twin would be written by the tags that it has for the API, and a field
// that a twin lacks would not be written at all.
func TestEveryTypeAndFieldWithinAFormatHasATwin(t *testing.T) {
	for _, f := range forms {
		for _, field := range reflect.VisibleFields(f.of) {
			if field.Anonymous || field.Tag.Get("json") == "-" {
				continue
			}
			if twin, ok := f.twin.FieldByName(field.Name); !ok || twin.Tag.Get("json") == "-" {
				t.Errorf("%v.%s is not in its twin", f.of, field.Name)
			}
			inner := field.Type
			for slices.Contains([]reflect.Kind{reflect.Pointer, reflect.Slice, reflect.Map}, inner.Kind()) {
				inner = inner.Elem()
			}
			isOurs := inner.Kind() == reflect.Struct && inner.PkgPath() == f.of.PkgPath()
			if isOurs && !slices.ContainsFunc(forms, func(f form) bool { return f.of == inner }) {
				t.Errorf("%v, in %v, has no twin", inner, f.of)
			}
		}
	}
}

func TestALaterReleasesCommandIsNotRunInPart(t *testing.T) {
	data, err := MarshalRequest(stock.Unkeyed(stock.Confirm{OrderID: "1"}))
	must.OK(t, err)
	for old, later := range map[string]string{`"Confirm"`: `"Refund"`, `"order_id"`: `"partly":true,"order_id"`} {
		if req, err := UnmarshalRequest(bytes.Replace(data, []byte(old), []byte(later), 1)); err == nil {
			t.Errorf("with %s it was read as %+v", later, req)
		}
	}
}

func TestEmptyDetailsSurviveTheQueue(t *testing.T) {
	for _, details := range [][]byte{nil, []byte(`{}`), []byte(`[]`), []byte(`""`), []byte(`null`)} {
		data, err := MarshalRequest(stock.Unkeyed(stock.Book{Details: details}))
		must.OK(t, err)
		req, err := UnmarshalRequest(data)
		must.OK(t, err)
		must.Match[stock.Command](t, "a command with the details "+string(details), req.Command, stock.Book{Details: details})

		data, err = Replies{1: {Outcome: stock.Outcome{Booking: &stock.Booking{Details: details}}}}.MarshalBinary()
		must.OK(t, err)
		var replies Replies
		must.OK(t, replies.UnmarshalBinary(data))
		must.Equal(t, "a reply's details", string(replies[1].Booking.Details), string(details))
	}
}
