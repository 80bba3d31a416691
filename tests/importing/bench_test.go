//go:build !short

package importing

import (
	"encoding/csv"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/must"
)

const (
	products        = 100_000
	mostTime        = time.Minute
	mostRefusalTime = 5 * time.Second
	mostMiB         = 256
	sheetName       = "Sheet1"
)

// databases give the flags for a new one.
var databases = map[string]func(*testing.B) []string{
	"sqlite": func(*testing.B) []string { return nil },
	"mysql": func(b *testing.B) []string {
		server := must.Get(cluster.ForTest(b).SQL(b.Context(), cluster.Preferred))
		return []string{"--db-driver", "mysql", "--db-dsn", must.Get(server.NewDatabase(b.Context())), "--lock-backend", "file"}
	},
}

// BenchmarkImport loads Shopify's inventory export into an empty inventory.
func BenchmarkImport(b *testing.B) {
	dir := b.TempDir()
	saveCatalog(filepath.Join(dir, "stock"))
	for _, database := range []string{"sqlite", "mysql"} {
		for _, format := range []string{"csv", "xlsx"} {
			b.Run(database+"/"+format, func(b *testing.B) {
				for b.Loop() {
					b.StopTimer()
					s := newShop(b, databases[database](b)...)
					start := time.Now()
					b.StartTimer()
					peak, out, err := peakMiB(s.command(filepath.Join(dir, "stock."+format)))
					if err != nil {
						b.Fatalf("%v, after\n%s", err, out)
					}
					b.StopTimer()
					took := time.Since(start)
					b.ReportMetric(peak, "peak-MiB")
					if n := len(s.stock()); n != products || took > mostTime || peak == 0 || peak > mostMiB {
						b.Errorf("%d products in %v and %.0f MiB, want %d within %v and %d MiB", n, took, peak, products, mostTime, mostMiB)
					}
					b.StartTimer()
				}
			})
		}
	}
}

// BenchmarkRefusal gives files that are past a limit, and then ten times as far past it.
func BenchmarkRefusal(b *testing.B) {
	s := newShop(b)
	for _, file := range slices.Concat(oversized, slowToRefuse) {
		for _, times := range []int{1, 10} {
			b.Run(fmt.Sprintf("%s/%dx", file.name, times), func(b *testing.B) {
				path := file.save(b, times)
				for b.Loop() {
					start := time.Now()
					peak, out, err := peakMiB(s.command(path))
					took := time.Since(start)
					b.ReportMetric(peak, "peak-MiB")
					refused := strings.Contains(out, file.refusal) || times > 1 && strings.Contains(out, "is larger than")
					if err == nil || !refused || took > mostRefusalTime || peak > mostMiB {
						b.Errorf("took %v and %.0f MiB, want a refusal within %v and %d MiB; it printed\n%.300s", took, peak, mostRefusalTime, mostMiB, out)
					}
				}
			})
		}
	}
}

// saveCatalog keeps the workbook's text in a shared table, as Excel does.
func saveCatalog(stem string) {
	file, book := must.Get(os.Create(stem+".csv")), excelize.NewFile()
	defer file.Close()
	text := csv.NewWriter(file)
	for i := range products + 1 {
		row := []any{fmt.Sprint("wool-jumper-", i), fmt.Sprint("Wool jumper, pattern ", i), "Size", "M", fmt.Sprintf("WJ-%07d", i), "Depot", 2, i % 500, i%500 + 2}
		if i == 0 {
			row = []any{"Handle", "Title", "Option1 Name", "Option1 Value", "SKU", "Location", "Committed (not editable)", "Available (not editable)", "On hand (current)"}
		}
		must.Get(0, book.SetSheetRow(sheetName, fmt.Sprint("A", i+1), &row))
		var fields []string
		for _, value := range row {
			fields = append(fields, fmt.Sprint(value))
		}
		must.Get(0, text.Write(fields))
	}
	text.Flush()
	must.Get(0, text.Error())
	must.Get(0, book.SaveAs(stem+".xlsx"))
}

// peakMiB runs a command, and watches Linux's high-water mark of its resident memory.
// The figure that wait4 gives would include this process's own, from before the exec.
func peakMiB(cmd *exec.Cmd) (peak float64, printed string, _ error) {
	var out strings.Builder
	cmd.Stdout, cmd.Stderr = &out, &out
	must.Get(0, cmd.Start())
	ended := make(chan error)
	go func() { ended <- cmd.Wait() }()
	for {
		if mib, err := cluster.PeakMiB(cmd.Process.Pid); err == nil {
			peak = mib
		}
		select {
		case <-time.After(5 * time.Millisecond):
		case err := <-ended:
			return peak, out.String(), err
		}
	}
}
