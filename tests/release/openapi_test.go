//go:build !short

package release

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/must"
)

// harmful matches the changes that oasdiff only notes, and that are breaks here, such
// as the loss of an answer's optional field, or another default.
var harmful = regexp.MustCompile(`removed|changed|deleted`)

// opening is what oasdiff sees when an answer's enum is opened. valuesIn checks that
// its values are still documented.
var opening = []string{"response-property-became-not-enum", "response-property-enum-value-removed"}

// breaks returns oasdiff's ids for the changes that could break a client, with the
// words for one of each.
func breaks(t *testing.T, before, after string) map[string]string {
	dir := t.TempDir()
	must.OK(t, os.WriteFile(filepath.Join(dir, "before.json"), []byte(before), 0o600))
	must.OK(t, os.WriteFile(filepath.Join(dir, "after.json"), []byte(after), 0o600))
	var changes []struct {
		ID, Operation, Path, Text string
		Level                     int // 1 is a note
	}
	must.OK(t, json.Unmarshal([]byte(run(t, dir, must.Get(cluster.OASDiff()), "changelog", "--format=json", "before.json", "after.json")), &changes))

	found := map[string]string{}
	for _, c := range changes {
		if (c.Level > 1 || harmful.MatchString(c.ID)) && !slices.Contains(opening, c.ID) {
			found[c.ID] = fmt.Sprintf("%s %s: %s", c.Operation, c.Path, c.Text)
		}
	}
	return found
}

// walk visits each member of each object, with the path of that object.
func walk(at string, value any, visit func(at, name string, member any)) {
	switch value := value.(type) {
	case map[string]any:
		for name, member := range value {
			visit(at, name, member)
			walk(at+"/"+name, member, visit)
		}
	case []any:
		for _, item := range value {
			walk(at, item, visit)
		}
	}
}

func parse(t *testing.T, document string) (value any) {
	must.OK(t, json.Unmarshal([]byte(document), &value))
	return value
}

// valuesIn returns the documented values of every enum, whether or not it is open.
func valuesIn(t *testing.T, document string) (values []string) {
	walk("", parse(t, document), func(at, name string, member any) {
		if list, ok := member.([]any); ok && (name == "enum" || name == "x-extensible-enum") {
			for _, value := range list {
				values = append(values, fmt.Sprint(at, ": ", value))
			}
		}
	})
	return values
}

// closedIn returns the schemas that forbid new fields or new values, among those that
// the operations' "responses", or their "requestBody", lead to.
func closedIn(t *testing.T, document, part string) (closed []string) {
	root, reached := parse(t, document), []string{"/" + part + "/"}
	within := func(at string) bool {
		return slices.ContainsFunc(reached, func(path string) bool { return strings.Contains(at+"/", path) })
	}
	for known := 0; known < len(reached); {
		known, closed = len(reached), nil
		walk("#", root, func(at, name string, member any) {
			switch ref := fmt.Sprint(member, "/"); {
			case !within(at):
			case name == "$ref" && !slices.Contains(reached, ref):
				reached = append(reached, ref)
			case name == "enum", name == "additionalProperties" && member == false:
				closed = append(closed, at)
			}
		})
	}
	return closed
}

func documentOf(t *testing.T, service starter) string {
	replica := start(t, service)
	defer replica.Kill()
	return call(t, replica).get("/openapi.json").Body
}

func TestTheRoutesOnlyGainAndTheirAnswersSaySo(t *testing.T) {
	t.Parallel()
	c := cluster.ForTest(t)
	for name, service := range map[string][2]starter{"inventory": {c.ReleasedInventory, c.Inventory}, "lockd": {c.ReleasedLockd, c.Lockd}} {
		t.Run(name, func(t *testing.T) {
			released, today := documentOf(t, service[0]), documentOf(t, service[1])
			for id, example := range breaks(t, released, today) {
				t.Errorf("%s, as in %s", id, example)
			}
			must.Empty(t, "values that are no longer documented", gone(valuesIn(t, released), valuesIn(t, today)))
			must.Empty(t, "answers that cannot gain fields or values", closedIn(t, today, "responses"))
			strict := closedIn(t, released, "requestBody")
			if opened := gone(strict, closedIn(t, today, "requestBody")); len(opened) > 0 || strict == nil {
				t.Errorf("of %d, these requests are no longer strict: %q", len(strict), opened)
			}
		})
	}
}

func TestAChangedRouteIsNoticed(t *testing.T) {
	t.Parallel()
	document := documentOf(t, cluster.ForTest(t).ReleasedLockd)
	changed := strings.NewReplacer(
		`"/v1/locks/force-release"`, `"/v1/locks/break"`,
		`"next_cursor"`, `"next"`,
		`"default":100`, `"default":50`,
		`"maximum":3600000`, `"maximum":60000`,
		`["exclusive","shared"]`, `["exclusive"]`,
	).Replace(document)

	found := breaks(t, document, changed)
	for _, id := range []string{
		"api-path-removed-without-deprecation", "response-optional-property-removed", "request-parameter-default-value-changed",
		"request-property-max-decreased", "request-property-enum-value-removed",
	} {
		if found[id] == "" {
			t.Errorf("%s is not among %q", id, found)
		}
	}
	if len(gone(valuesIn(t, document), valuesIn(t, changed))) == 0 {
		t.Error("no value is missed")
	}
	if closed := closedIn(t, document, "responses"); !slices.Contains(closed, "#/components/schemas/FieldError") {
		t.Errorf("the release's closed answers are not only %q", closed)
	}
}
