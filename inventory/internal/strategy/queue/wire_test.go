package queue

import (
	"bytes"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/lockstock/lockstock/inventory/internal/stock"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestEveryCommandHasAKind(t *testing.T) {
	files, err := filepath.Glob("../../stock/*.go")
	check(t, err)
	var commands []string
	for _, file := range files {
		source, err := os.ReadFile(file)
		check(t, err)
		for _, method := range regexp.MustCompile(`(?m)^func \(\w* ?\*?(\w+)\) apply\(`).FindAllSubmatch(source, -1) {
			commands = append(commands, string(method[1]))
		}
	}
	slices.Sort(commands)
	if diff := cmp.Diff(commands, slices.Sorted(maps.Keys(kinds))); diff != "" {
		t.Errorf("package stock (-) and kinds (+) differ:\n%s", diff)
	}
}

var alike = cmp.Options{cmpopts.EquateEmpty(), cmp.Transformer("name", stock.Zone.String)}

// fill sets every field, however deep. With hollow, pointers point to zero values,
// which is how an edit clears a setting.
func fill(t *testing.T, v reflect.Value, hollow bool) {
	switch p := v.Addr().Interface().(type) {
	case *time.Time:
		*p = time.Date(2031, 2, 3, 4, 5, 6, 7, time.UTC)
		return
	case *stock.Zone:
		check(t, p.UnmarshalText([]byte("UTC")))
		return
	case *json.RawMessage:
		*p = json.RawMessage(`{"b":"<é>","a":12345678901234567890}`)
		return
	}
	switch v.Kind() {
	case reflect.Bool:
		v.SetBool(true)
	case reflect.Int, reflect.Int64:
		v.SetInt(1<<53 + 1)
	case reflect.Uint8:
		v.SetUint(0xff)
	case reflect.String:
		v.SetString("\"商品\"\n")
	case reflect.Pointer:
		if v.Set(reflect.New(v.Type().Elem())); !hollow {
			fill(t, v.Elem(), hollow)
		}
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 2, 2))
		fallthrough
	case reflect.Array:
		for i := range v.Len() {
			fill(t, v.Index(i), hollow)
		}
	case reflect.Map:
		key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		fill(t, key, hollow)
		fill(t, value, hollow)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(key, value)
	case reflect.Struct:
		for _, field := range v.Fields() {
			fill(t, field, hollow)
		}
	case reflect.Interface: // the command, which the test sets
	default:
		t.Fatalf("cannot fill a %v", v.Type())
	}
}

func TestEveryCommandSurvivesTheTrip(t *testing.T) {
	for name, k := range kinds {
		for shape, set := range map[string]func(reflect.Value){
			"empty":  func(reflect.Value) {},
			"full":   func(v reflect.Value) { fill(t, v, false) },
			"hollow": func(v reflect.Value) { fill(t, v, true) },
		} {
			var sent stock.Request
			set(reflect.ValueOf(&sent).Elem())
			cmd := reflect.New(k.command).Elem()
			set(cmd)
			sent.Command, _ = reflect.TypeAssert[stock.Command](cmd)

			data, err := encodeRequest(sent)
			check(t, err)
			got, err := decodeRequest(data)
			check(t, err)
			if diff := cmp.Diff(sent, got, alike); diff != "" {
				t.Errorf("%s %s (-sent +got):\n%s", shape, name, diff)
			}
		}
	}
}

func TestEveryOutcomeSurvivesTheTrip(t *testing.T) {
	var full stock.Reply
	fill(t, reflect.ValueOf(&full).Elem(), false)
	sent := parcel{1: full, 2: {}}
	data, err := sent.MarshalBinary()
	check(t, err)
	got, err := decodeParcel(data)
	check(t, err)
	neverShown := cmp.Options{cmpopts.IgnoreFields(stock.Booking{}, "Capacity"), cmpopts.IgnoreFields(stock.Calendar{}, "Bookings")}
	if diff := cmp.Diff(sent, got, alike, neverShown); diff != "" {
		t.Errorf("(-sent +got):\n%s", diff)
	}
}

func TestALaterReleasesCommandIsNotRunInPart(t *testing.T) {
	data, err := encodeRequest(stock.Unkeyed(stock.Confirm{OrderID: "1"}))
	check(t, err)
	for old, later := range map[string]string{`"Confirm"`: `"Refund"`, `"order_id"`: `"partly":true,"order_id"`} {
		if req, err := decodeRequest(bytes.Replace(data, []byte(old), []byte(later), 1)); err == nil {
			t.Errorf("with %s it was read as %+v", later, req)
		}
	}
}

func TestEmptyDetailsSurviveTheTrip(t *testing.T) {
	for _, details := range []json.RawMessage{nil, []byte(`{}`), []byte(`[]`), []byte(`""`), []byte(`null`)} {
		data, err := encodeRequest(stock.Unkeyed(stock.Book{Details: details}))
		check(t, err)
		req, err := decodeRequest(data)
		check(t, err)
		if diff := cmp.Diff(stock.Book{Details: details}, req.Command); diff != "" {
			t.Errorf("a command with the details %s:\n%s", details, diff)
		}

		data, err = parcel{1: {Outcome: stock.Outcome{Booking: &stock.Booking{Details: details}}}}.MarshalBinary()
		check(t, err)
		replies, err := decodeParcel(data)
		check(t, err)
		if got := replies[1].Booking.Details; !bytes.Equal(got, details) {
			t.Errorf("a reply with the details %s came back with %s", details, got)
		}
	}
}
