package httpapi

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"reflect"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/go-json-experiment/json/jsontext"
)

type item struct {
	ID string `json:"id"`
}

type basket struct {
	Items   []item          `json:"items" maxItems:"100"`
	Details json.RawMessage `json:"details,omitempty"`
}

// A file may have members that nobody reads, as a holiday file may.
type file struct {
	_    struct{} `additionalProperties:"true"`
	Year int      `json:"year"`
	Days []struct {
		_    struct{} `additionalProperties:"true"`
		Name string   `json:"name"`
	} `json:"days"`
}

const requestsAtOnce = 5

// echo answers with the body that it has read.
func echo() http.Handler {
	api := New(NewFront("test", slog.New(slog.DiscardHandler)), "", Bound(time.Minute, requestsAtOnce))
	huma.Post(api, "/v1/orders", func(_ context.Context, in *Body[basket]) (*Body[basket], error) { return in, nil })
	huma.Post(api, "/v1/files/{id}", func(_ context.Context, in *Body[file]) (*Body[file], error) { return in, nil })
	huma.Get(api, "/v1/orders", func(context.Context, *struct{}) (*Body[string], error) { return &Body[string]{spaces(8 << 10)}, nil })
	huma.Post(api, "/v1/waits", wait[Body[int]])
	huma.Delete(api, "/v1/waits", wait[struct{}])
	return api.Adapter()
}

func wait[In any](ctx context.Context, _ *In) (*struct{}, error) {
	time.Sleep(40 * time.Second)
	return nil, ctx.Err()
}

func post(handler http.Handler, path, body string) *httptest.ResponseRecorder {
	answer := httptest.NewRecorder()
	handler.ServeHTTP(answer, httptest.NewRequest(http.MethodPost, path, strings.NewReader(body)))
	return answer
}

// fill returns about size bytes of a part, with commas between. A # is the part's number.
func fill(size int, part string) string {
	var text strings.Builder
	for n := 0; text.Len() < size; n++ {
		text.WriteString(strings.ReplaceAll(part, "#", fmt.Sprint(n)) + ",")
	}
	return strings.TrimSuffix(text.String(), ",")
}

// A crowdedBody is small on the wire, and would be huge if it were decoded whole.
type crowdedBody struct {
	path, body string
	status     int
	says       string
}

func crowdedBodies(size int) map[string]crowdedBody {
	const orders, files, tooMany = "/v1/orders", "/v1/files/1", "more than 10000"
	deep := strings.Repeat(`{"":`, 2000) + "0" + strings.Repeat("}", 2000)
	return map[string]crowdedBody{
		"empty items":     {orders, `{"items": [` + fill(size, `{}`) + `]}`, 422, "body.items: expected array length"},
		"unknown members": {orders, `{` + fill(size, `"#":0`) + `}`, 422, tooMany},
		"the wrong type":  {orders, `[` + fill(size, `{}`) + `]`, 422, tooMany},
		"wide details":    {orders, `{"items": [], "details": [` + fill(size, `[]`) + `]}`, 422, tooMany},
		"deep details":    {orders, `{"items": [], "details": [` + fill(size, deep) + `]}`, 422, tooMany},
		"an endless list": {files, `{"year": 1, "days": [` + fill(size, `{}`) + `]}`, 422, tooMany},

		"a large ignored member": {files, `{"papers": [` + fill(size, `{"":0}`) + `], "year": 1, "days": []}`, 200, `{"year":1,"days":[]}`},
		"many ignored members":   {files, `{"year": 1, "days": [{` + fill(size, `"#":{}`) + `, "name": "a", "b": 1}]}`, 200, `{"year":1,"days":[{"name":"a"}]}`},
		"another encoding":       {files, `{"year": 1, "papers": [` + fill(size, `0`) + ",\"\xbd\xda\"]}", 400, "save it in the UTF-8 encoding"},
		"an ignored member, cut": {files, `{"year": 1, "papers": [` + fill(size, `{"":0}`), 400, "is not valid JSON at byte"},
	}
}

func TestABodyOfTinyValuesCostsLittleMoreThanItsSize(t *testing.T) {
	const size, allowed = 1_000_000, 12 << 20
	handler := echo()
	for name, c := range crowdedBodies(size) {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		answer := post(handler, c.path, c.body)
		runtime.ReadMemStats(&after)
		if answer.Code != c.status || !strings.Contains(answer.Body.String(), c.says) {
			t.Errorf("%s: got %d %.200s, want %d with %q", name, answer.Code, answer.Body, c.status, c.says)
		}
		if used := after.TotalAlloc - before.TotalAlloc; used > allowed {
			t.Errorf("%s: %d MiB were allocated", name, used>>20)
		}
	}
}

func TestAnyDetailsOf16KiBAreWithinTheLimit(t *testing.T) {
	const size = 16 << 10
	handler := echo()
	for name, details := range map[string]string{
		"widest":  "[" + fill(size-2, "0") + "]",
		"deepest": strings.Repeat("[", size/2) + strings.Repeat("]", size/2),
		"members": "[" + fill(size-8, `{"":0}`) + "]",
		"commas":  `"` + strings.Repeat(",", size-2) + `"`,
	} {
		body := `{"items":[` + fill(100*len(`{"id":""},`), `{"id":""}`) + `],"details":` + details + "}\n"
		if answer := post(handler, "/v1/orders", "\uFEFF"+body); answer.Body.String() != body {
			t.Errorf("%s: got %d %.200s", name, answer.Code, answer.Body)
		}
	}
}

func TestDeepBodiesKeepNoStackWhileTheyWait(t *testing.T) {
	const requests, levels = 20, 4000
	defer debug.SetGCPercent(debug.SetGCPercent(-1)) // a collection would halve the stacks
	synctest.Test(t, func(t *testing.T) {
		api := New(NewFront("test", slog.New(slog.DiscardHandler)), "")
		huma.Post(api, "/v1/wait", func(_ context.Context, in *Body[basket]) (*Body[int], error) {
			time.Sleep(time.Second)
			return &Body[int]{len(in.Body.Details)}, nil
		})
		var before, after runtime.MemStats
		var waiting sync.WaitGroup
		runtime.ReadMemStats(&before)
		for range requests {
			waiting.Go(func() {
				answer := post(api.Adapter(), "/v1/wait", `{"items": [], "details": `+strings.Repeat("[", levels)+strings.Repeat("]", levels)+`}`)
				if got := answer.Body.String(); got != fmt.Sprintln(2*levels) {
					t.Errorf("got %.200s", got)
				}
			})
		}
		synctest.Wait()
		runtime.ReadMemStats(&after)
		waiting.Wait()
		if after.StackInuse > before.StackInuse+requests*256<<10 {
			t.Errorf("the stacks grew from %d to %d KiB", before.StackInuse>>10, after.StackInuse>>10)
		}
	})
}

func FuzzSiftingKeepsWhatABodyMeans(f *testing.F) {
	for _, body := range []string{
		`{"a": 1}`, `{"a": 1, "b": [{}] , "year": 1, "c": ",\"", "days": [{"d": 1}, {"name": "a", "e": {"name": 1}}], "f": null}`,
		`{"ye\u0061r": 1}`, `{"a": 1 "year": 1}`, `{"a": 1,}`, `{,"year": 1}`, `{"days": [{"a"}]}`, `{"days": {"a": 1}}`, `{"a": 1} 1`, `[`,
	} {
		f.Add(body)
	}
	schemas := huma.NewMapRegistry("#/", huma.DefaultSchemaNamer)
	schema := schemas.Schema(reflect.TypeFor[file](), true, "")
	f.Fuzz(func(t *testing.T, body string) {
		var got, want file
		wantErr := unmarshal([]byte(body), &want)
		sifted, err := sift([]byte(body), schemas, schema)
		if err == nil {
			err = unmarshal(sifted, &got)
		}
		if errors.Is(wantErr, jsontext.ErrDuplicateName) { // which may have been sifted out
			return
		}
		if (err == nil) != (wantErr == nil) || err == nil && !reflect.DeepEqual(got, want) {
			t.Errorf("%q became %q, which is %v (%v) and not %v (%v)", body, sifted, got, err, want, wantErr)
		}
	})
}

func BenchmarkBodyOfTinyValues(b *testing.B) {
	handler := echo()
	for _, name := range []string{"empty items", "deep details", "many ignored members"} {
		for _, size := range []int{100_000, 1_000_000} {
			c := crowdedBodies(size)[name]
			b.Run(fmt.Sprintf("%s/%d bytes", name, size), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					if answer := post(handler, c.path, c.body); answer.Code != c.status {
						b.Fatalf("got %d %.200s", answer.Code, answer.Body)
					}
				}
			})
		}
	}
}
