package engine

import (
	"os/exec"
	"strings"
	"testing"
)

func TestTheWritePathLinksNoWebFrameworkAndNoOtherStrategy(t *testing.T) {
	linked, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "./...").Output()
	if err != nil {
		t.Fatal(err)
	}
	for _, foreign := range []string{"gin-gonic", "/huma/", "redis", "internal/strategy"} {
		if strings.Contains(string(linked), foreign) {
			t.Errorf("the engine links %s", foreign)
		}
	}
}
