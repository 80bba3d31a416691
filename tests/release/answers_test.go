package release

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

// lost returns what a JSON text has that a later one lacks or has changed. The later
// one may have more members in its objects, and nothing else.
func lost(t *testing.T, before, after string) []string {
	t.Helper()
	decode := func(text string) (value any) {
		decoder := json.NewDecoder(strings.NewReader(text))
		decoder.UseNumber()
		if err := decoder.Decode(&value); err != nil {
			t.Fatalf("%v in %.200s", err, text)
		}
		return value
	}
	return lostAt("", decode(before), decode(after))
}

func lostAt(at string, before, after any) (losses []string) {
	switch before := before.(type) {
	case map[string]any:
		if after, ok := after.(map[string]any); ok {
			for name, member := range before {
				if kept, ok := after[name]; ok {
					losses = append(losses, lostAt(at+"/"+name, member, kept)...)
				} else {
					losses = append(losses, at+"/"+name+" is gone")
				}
			}
			return losses
		}
	case []any:
		if after, ok := after.([]any); ok && len(after) == len(before) {
			for i := range before {
				losses = append(losses, lostAt(fmt.Sprint(at, "/", i), before[i], after[i])...)
			}
			return losses
		}
	default:
		if before == after {
			return nil
		}
	}
	return []string{fmt.Sprintf("%.200s was %.200s and is %.200s", at, fmt.Sprint(before), fmt.Sprint(after))}
}

func TestAnAnswerMayOnlyGainMembers(t *testing.T) {
	const before = `{"items": [{"quantity": 9007199254740993}], "details": {}, "note": null}`
	for after, want := range map[string]int{
		`{"items": [{"quantity": 9007199254740993, "new": 1}], "details": {}, "note": null, "new": 1}`: 0,

		`{"items": [{"quantity": 9007199254740992}], "details": {}, "note": null}`:     1,
		`{"items": [{"quantity": "9007199254740993"}], "details": {}, "note": null}`:   1,
		`{"items": [{"quantity": 9007199254740993}, {}], "details": {}, "note": null}`: 1,
		`{"items": [], "details": null, "note": {}}`:                                   3,
		`{}`: 3,
	} {
		if got := lost(t, before, after); len(got) != want {
			t.Errorf("%s lost %q, want %d losses", after, got, want)
		}
	}
}
