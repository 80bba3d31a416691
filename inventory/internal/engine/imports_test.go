package engine

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/lockstock/lockstock/tests/must"
)

func TestTheWritePathLinksNoWebFrameworkAndNoOtherStrategy(t *testing.T) {
	linked, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "./...").Output()
	must.OK(t, err)
	for _, foreign := range []string{"gin-gonic", "/huma/", "redis", "internal/strategy"} {
		if strings.Contains(string(linked), foreign) {
			t.Errorf("the engine links %s", foreign)
		}
	}
}
