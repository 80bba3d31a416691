//go:build !short

package release

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/lockstock/lockstock/tests/must"
)

var (
	commandLine = regexp.MustCompile(`(?m)^  ([a-z]+)  +[A-Z]`)
	flagLine    = regexp.MustCompile(`(?m)^  (?:-\w,|   ) --([a-z-]+)(?: \S+)?`)
	flagDefault = regexp.MustCompile(`(?m)\(default .*\)$`)
)

// helps returns the help of each of a program's commands.
func helps(t *testing.T, binary string) map[string]string {
	all := map[string]string{"": run(t, "", binary, "--help")}
	for _, match := range commandLine.FindAllStringSubmatch(all[""], -1) {
		all[match[1]] = run(t, "", binary, match[1], "--help")
	}
	return all
}

// flagsIn returns each flag's names, type and default, without its description.
func flagsIn(help string) (flags []string) {
	starts := append(flagLine.FindAllStringIndex(help, -1), []int{len(help)})
	for i, at := range starts[:len(starts)-1] {
		flags = append(flags, strings.TrimSpace(help[at[0]:at[1]]+" "+flagDefault.FindString(help[at[1]:starts[i+1][0]])))
	}
	return flags
}

// gone returns the lines of before that after lacks.
func gone(before, after []string) []string {
	return slices.DeleteFunc(slices.Clone(before), func(line string) bool { return slices.Contains(after, line) })
}

func TestEveryFlagKeepsItsTypeAndDefault(t *testing.T) {
	t.Parallel()
	for _, p := range programs {
		today := helps(t, must.Get(p.today()))
		for command, help := range helps(t, must.Get(p.released())) {
			must.Empty(t, "flags that "+p.name+" "+command+" no longer has", gone(flagsIn(help), flagsIn(today[command])))
		}
	}
}

func TestAChangedFlagIsNoticed(t *testing.T) {
	t.Parallel()
	help := helps(t, must.Get(programs[0].released()))["serve"]
	for change, want := range map[[2]string]string{
		{"--hold-max duration", "--hold-limit duration"}: "--hold-max duration (default 1h0m0s)",
		{"--hold-max duration", "--hold-max int"}:        "--hold-max duration (default 1h0m0s)",
		{"(default 1h0m0s)", "(default 2h0m0s)"}:         "--hold-max duration (default 1h0m0s)",
		{"--no-auth ", "--no-auth string"}:               "--no-auth",
	} {
		must.Match(t, fmt.Sprintf("the flags gone with %q for %q", change[1], change[0]), gone(flagsIn(help), flagsIn(strings.Replace(help, change[0], change[1], 1))), []string{want})
	}
}

// spellings are the ways to write a flag as a key with no value.
var spellings = []func(flag string) string{
	func(flag string) string { return strings.ReplaceAll(flag, "-", "_") + ":" },
	func(flag string) string { return strings.Replace(flag, "-", ".", 1) + ":" },
	func(flag string) string { return strings.Replace(flag, "-", ":\n  ", 1) + ":" },
}

// operands are what some commands need before they read their settings.
var operands = map[string][]string{"import": {"stock.csv"}, "release": {"name"}, "run": {"name", "--", "true"}}

// The file ends in a key that never was, which stops the command before it does anything.
// The first unknown key is the one that is named, so it must be that one.
func TestEveryConfigKeyIsStillKnown(t *testing.T) {
	t.Parallel()
	for _, p := range programs {
		all := helps(t, must.Get(p.released()))
		for command, help := range all {
			if slices.Contains([]string{"", "help", "completion"}, command) {
				continue
			}
			// Any command can be given the file of serve.
			var flags []string
			for _, match := range flagLine.FindAllStringSubmatch(help+all["serve"], -1) {
				flags = append(flags, match[1])
			}
			slices.Sort(flags)
			flags = append(gone(slices.Compact(flags), []string{"config"}), "unheard")

			for _, spell := range spellings {
				var text strings.Builder
				for _, flag := range flags {
					fmt.Fprintln(&text, spell(flag))
				}
				file := must.Write(t, "config.yaml", text.String())

				cmd := exec.CommandContext(t.Context(), must.Get(p.today()), append([]string{command, "--config", file}, operands[command]...)...)
				cmd.Dir = filepath.Dir(file)
				said, _ := cmd.CombinedOutput()
				must.Contain(t, "what "+p.name+" "+command+" said", string(said), "unheard: unknown key")
			}
		}
	}
}

func TestTheEnvironmentKeepsItsPrefixes(t *testing.T) {
	t.Parallel()
	for _, p := range programs {
		variable := strings.ToUpper(p.name) + "_LOCK_TTL"
		// The missing file stops a command that has passed over the variable.
		cmd := exec.CommandContext(t.Context(), must.Get(p.today()), "serve", "--config", "missing.yaml")
		cmd.Dir, cmd.Env = t.TempDir(), []string{variable + "=soon"}
		said, _ := cmd.CombinedOutput()
		must.Contain(t, "what "+p.name+" said", string(said), variable)
	}
}
