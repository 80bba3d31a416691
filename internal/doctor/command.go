package doctor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/lockstock/lockstock/pkg/serving"
)

// CommandName is the name of [Command].
const CommandName = "doctor"

var errFindings = errors.New("the stores are not set as they should be")

// Command returns a program's doctor. The caller adds the flags of serve, and checks
// returns the checks of the stores that those name.
func Command(checks func() ([]Check, error)) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   CommandName,
		Short: "Check the stores' settings, and change nothing",
		Long: `Look at the stores that serve would use with the same flags, and print each
setting that puts a promise at risk, with its cure. Nothing is changed.

The exit status is
  0  there is no finding
  1  there is a finding
  2  a store cannot be reached, or a flag is wrong

What a store does not reveal is listed as unchecked, and is no finding.`,
		Args: serving.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			all, err := checks()
			if err != nil {
				return err
			}
			r := examine(cmd.Context(), all)
			if asJSON {
				err = json.NewEncoder(cmd.OutOrStdout()).Encode(r)
			} else {
				err = r.print(cmd.OutOrStdout())
			}
			if err != nil {
				return err
			}
			return r.verdict()
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the report as JSON")
	return cmd
}

// ExitStatus returns the status for an error of [Command]. A script can rely on 1
// meaning a finding, so every other failure is 2.
func ExitStatus(err error) int {
	if errors.Is(err, errFindings) {
		return 1
	}
	return 2
}

type report struct {
	Findings    []Finding     `json:"findings"`
	Unchecked   []Unchecked   `json:"unchecked"`
	Unreachable []unreachable `json:"unreachable"`
}

type unreachable struct {
	Store string `json:"store"`
	Error string `json:"error"`
}

// examine runs the checks at once, and reports in their order.
func examine(ctx context.Context, checks []Check) report {
	seen, errs := make([]notes, len(checks)), make([]error, len(checks))
	var looking sync.WaitGroup
	for i, c := range checks {
		looking.Go(func() { seen[i], errs[i] = c.run(ctx) })
	}
	looking.Wait()

	r := report{[]Finding{}, []Unchecked{}, []unreachable{}} // so that none is null in JSON
	for i, n := range seen {
		r.Findings = append(r.Findings, n.findings...)
		r.Unchecked = append(r.Unchecked, n.unchecked...)
		switch err := errs[i]; {
		case errors.Is(err, errNodeDown):
			r.Unchecked = append(r.Unchecked, Unchecked{RedisSameNode, n.store, "One of the two did not answer."})
		case err != nil:
			r.Unreachable = append(r.Unreachable, unreachable{n.store, err.Error()})
		}
	}
	return r
}

func (r report) verdict() error {
	switch {
	case len(r.Unreachable) > 0:
		return fmt.Errorf("cannot reach %s: %s", r.Unreachable[0].Store, r.Unreachable[0].Error)
	case len(r.Findings) > 0:
		return errFindings
	}
	return nil
}

func (r report) print(out io.Writer) error {
	var text strings.Builder
	for _, f := range r.Findings {
		fmt.Fprintf(&text, "%s: %s\n  Risk: %s\n  Cure: %s\n\n", f.Code, f.Store, f.Risk, f.Cure)
	}
	for _, u := range r.Unchecked { // without its code, which a search would take for a finding
		fmt.Fprintf(&text, "unchecked: %s\n  %s\n\n", u.Store, u.Reason)
	}
	for _, u := range r.Unreachable {
		fmt.Fprintf(&text, "unreachable: %s\n  %s\n\n", u.Store, u.Error)
	}
	fmt.Fprintf(&text, "Findings: %d. Unchecked: %d. Unreachable: %d.\n", len(r.Findings), len(r.Unchecked), len(r.Unreachable))
	_, err := io.WriteString(out, text.String())
	return err
}
