package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"

	"github.com/lockstock/lockstock/inventory/internal/importer"
	"github.com/lockstock/lockstock/inventory/internal/importer/catalog"
	"github.com/lockstock/lockstock/inventory/internal/importer/sheet"
)

// fileClockTick is how far a file's time can be behind the moment when it was saved.
const fileClockTick = 10 * time.Millisecond

type importOptions struct {
	server                           serverFlags
	file                             catalog.Options
	dryRun, skipInvalid, updateStock bool
	asOf                             string
}

func importCommand() *cobra.Command {
	var o importOptions
	cmd := &cobra.Command{
		Use:   "import FILE --server URL",
		Short: "Create products from a CSV, TSV or xlsx file",
		Long: `Create products from a CSV, TSV or xlsx file, or from standard input if FILE is -.

It reads a table of id, name and stock, and the exports of Shopify, WooCommerce and
Magento. It checks the whole file before it writes, and is safe to run again.

To apply a warehouse's counts, during a sale too, give --update-stock --on-hand and
the time of the counts with --as-of.`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("import takes one file, or - for standard input")
			}
			return o.run(cmd.Context(), args[0], cmd.OutOrStdout(), cmd.ErrOrStderr())
		},
	}
	flags := cmd.Flags()
	o.server.add(flags)
	flags.BoolVar(&o.dryRun, "dry-run", false, "list the changes, and make none")
	flags.BoolVar(&o.skipInvalid, "skip-invalid", false, "leave out products with an invalid row, and import the rest")
	flags.BoolVar(&o.updateStock, "update-stock", false, "set the stock of products that exist, unless units are held or have moved since --as-of")
	flags.BoolVar(&o.file.OnHand, "on-hand", false, "with --update-stock: the file counts the unsold units at --as-of, held ones included")
	flags.StringVar(&o.asOf, "as-of", "", "the `time` when the counts were true, in RFC 3339, or now; --on-hand requires it (default when the file was saved)")
	flags.StringVar(&o.file.IDColumn, "id-column", "", "the `header` of the products' ids")
	flags.StringVar(&o.file.NameColumn, "name-column", "", "the `header` of their names")
	flags.StringVar(&o.file.StockColumn, "stock-column", "", "the `header` of their available stock, or with --on-hand of their units on hand")
	flags.StringVar(&o.file.InStockColumn, "in-stock-column", "", "the `header` under which 0 marks a product as out of stock, or none")
	flags.StringVar(&o.file.Location, "location", "", "count only the location of this `name` (default the sum of all)")
	flags.StringVar(&o.file.Thousands, "thousands", "", "the `mark` between thousands, \",\" or \".\", for counts such as 1,200")
	flags.StringVar(&o.file.Encoding, "encoding", "", "the `name` of the text's encoding, such as gbk or windows-1252 (default utf-8)")
	flags.StringVar(&o.file.Sheet, "sheet", "", "the `name` of the sheet to read, if a workbook has several")
	return cmd
}

func (o *importOptions) run(ctx context.Context, path string, stdout, stderr io.Writer) error {
	switch {
	case o.file.OnHand && !o.updateStock:
		return errors.New("--on-hand changes the stock of products that exist, so give --update-stock too")
	case o.file.OnHand && o.asOf == "":
		return errors.New("--on-hand needs --as-of, the time when the units were counted, such as 2026-03-01T02:00:00Z: what was sold after it is taken off")
	}
	client, err := o.server.client(importer.Concurrency)
	if err != nil {
		return err
	}
	found, saved, err := o.read(path)
	if err != nil {
		return err
	}
	im := importer.Importer{
		Client: client, UpdateStock: o.updateStock, OnHand: o.file.OnHand, DryRun: o.dryRun,
		Source: importer.Source{Name: filepath.Base(path), Dated: o.asOf != ""},
	}
	if im.AsOf, err = o.countedAt(saved); err != nil {
		return err
	}
	if o.updateStock && time.Until(im.AsOf) > time.Minute { // no sale would seem to come after it
		return fmt.Errorf("the counts are dated %s, which is in the future: give their time with --as-of", im.AsOf.Format(time.RFC3339))
	}
	fmt.Fprintf(stdout, "Read %s.\n", found.Layout)
	if o.updateStock && !im.Dated {
		fmt.Fprintf(stdout, "Taking the counts to be from %s or earlier. Give their time with --as-of to update products whose units have moved.\n",
			im.AsOf.Format(time.RFC3339))
	}
	printNotes(stderr, "warning", found.Warnings)
	printNotes(stderr, "invalid", found.Invalid)
	if found.Invalid.Count > 0 && !o.skipInvalid {
		return fmt.Errorf("nothing was imported (invalid rows: %d): mend them, or leave their products out with --skip-invalid", found.Invalid.Count)
	}

	steps, err := im.Plan(ctx, found.Products)
	if err != nil {
		return fmt.Errorf("nothing was imported: %w", err)
	}
	if o.dryRun {
		printChanges(stdout, steps)
	} else if err := apply(ctx, im, steps, stderr); err != nil {
		return fmt.Errorf("stopped after at least %d writes, and is safe to run again: %w",
			count(steps, func(s importer.Step) bool { return s.Applied }), err)
	}
	printSummary(stdout, im, found, steps)
	return reportTrouble(stderr, im, steps)
}

// read returns a file's products, and the latest that it can have been saved. What comes down a pipe is new.
func (o *importOptions) read(path string) (_ *catalog.Catalog, saved time.Time, err error) {
	file, saved := os.Stdin, time.Now()
	if path != "-" {
		if file, err = os.Open(filepath.Clean(path)); err != nil {
			return nil, saved, err
		}
		defer file.Close()
	}
	if info, statErr := file.Stat(); statErr == nil && info.Mode().IsRegular() {
		saved, err = info.ModTime().Add(fileClockTick), sheet.CheckSize(info.Size())
	}
	var found *catalog.Catalog
	if err == nil {
		found, err = catalog.Read(file, o.file)
	}
	if err != nil {
		return nil, saved, fmt.Errorf("%q: %w", file.Name(), err)
	}
	return found, saved, nil
}

func (o *importOptions) countedAt(saved time.Time) (time.Time, error) {
	switch o.asOf {
	case "":
		return saved, nil
	case "now":
		return time.Now(), nil
	}
	at, err := time.Parse(time.RFC3339, o.asOf)
	if err != nil {
		return at, fmt.Errorf("--as-of %q is not now, or a time such as 2026-03-01T09:00:00Z", o.asOf)
	}
	return at, nil
}

// apply draws a bar meanwhile, if w is a terminal.
func apply(ctx context.Context, im importer.Importer, steps []importer.Step, w io.Writer) error {
	writes := count(steps, importer.Step.Writes)
	if writes == 0 || !isTerminal(w) {
		return im.Apply(ctx, steps, func() {})
	}
	bar := progressbar.NewOptions(writes, progressbar.OptionSetWriter(w), progressbar.OptionSetWidth(20),
		progressbar.OptionShowCount(), progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
	defer func() { _ = bar.Clear() }()
	return im.Apply(ctx, steps, func() { _ = bar.Add(1) })
}
