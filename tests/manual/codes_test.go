package manual

import (
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/must"
	"github.com/lockstock/lockstock/tests/shop"
)

// passedOn matches the expressions whose values codesIn finds where they are declared: a
// stock.Code, and httpapi's own parameter and table.
var passedOn = regexp.MustCompile(`^(string\((\w+\.Code|stock\.\w+)\)|code|codes\[status\])$`)

// codeExpressions returns those that a piece of syntax uses as a problem's code.
func codeExpressions(node ast.Node) (found []ast.Expr) {
	named := func(e ast.Expr, name string) bool {
		return e != nil && strings.HasSuffix("."+types.ExprString(e), "."+name)
	}
	switch node := node.(type) {
	case *ast.CallExpr:
		if named(node.Fun, "NewProblem") {
			return node.Args[1:2]
		} else if named(node.Fun, "RetryLater") {
			return node.Args[:1]
		}
	case *ast.ValueSpec:
		if named(node.Type, "Code") {
			return node.Values
		}
		if node.Names[0].Name != "codes" {
			return nil
		}
		ast.Inspect(node, func(part ast.Node) bool { // httpapi's table, by status
			if pair, ok := part.(*ast.KeyValueExpr); ok {
				found = append(found, pair.Value)
			}
			return true
		})
	}
	return found
}

// codesIn returns every code that the source in some folders can answer with.
func codesIn(t *testing.T, folders ...string) (codes []string) {
	read := func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".go" || strings.HasSuffix(path, "_test.go") {
			return err
		}
		for node := range ast.Preorder(must.Get(parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution))) {
			for _, e := range codeExpressions(node) {
				if literal, ok := e.(*ast.BasicLit); ok {
					codes = append(codes, must.Get(strconv.Unquote(literal.Value)))
				} else if !passedOn.MatchString(types.ExprString(e)) {
					t.Errorf("%s: cannot tell which code %s is", path, types.ExprString(e))
				}
			}
		}
		return nil
	}
	for _, folder := range folders {
		must.OK(t, filepath.WalkDir("../../"+folder, read))
	}
	slices.Sort(codes)
	return slices.Compact(codes)
}

func TestOpenAPIListsEveryCodeOfAProblem(t *testing.T) {
	t.Parallel()
	c := cluster.ForTest(t)
	for service, replicas := range map[string]cluster.Group{
		"inventory": must.Get(c.Inventory(t.Context(), 1)), "lockd": must.Get(c.Lockd(t.Context(), 1)),
	} {
		var document struct {
			Components struct {
				Schemas map[string]struct {
					Properties map[string]struct {
						Values json.RawMessage `json:"x-extensible-enum"`
					}
				}
			}
		}
		must.OK(t, must.Get(shop.Ask(t.Context(), replicas[0].Addr, "GET /openapi.json", "")).Decode(http.StatusOK, &document))
		want, problems := codesIn(t, service+"/internal", "pkg/httpapi", "pkg/auth", "pkg/serving"), 0
		for name, schema := range document.Components.Schemas {
			code, hasCode := schema.Properties["code"]
			if !hasCode {
				continue
			}
			var listed []string
			if err := json.Unmarshal(code.Values, &listed); err != nil {
				t.Errorf("%s's %s lists no codes: %v", service, name, err)
			}
			if _, isProblem := schema.Properties["title"]; isProblem {
				problems++
				must.Match(t, service+"'s codes in "+name, listed, want)
			}
		}
		if problems == 0 {
			t.Errorf("%s documents no problem", service)
		}
	}
}
