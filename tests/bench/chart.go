package main

import (
	"embed"
	"slices"
	"strings"
	"text/template"
)

//go:embed *.svg.tmpl
var templates embed.FS

// In pixels.
const (
	namesWidth = 200
	panelWidth = 340
	longestBar = 240 // leaves room for its label
	firstRow   = 96
	rowHeight  = 36
	barHeight  = 13
)

type label struct {
	X, Y int
	Text string
}

type bar struct {
	X, Y        int
	Width       float64
	Class, Text string
}

// drawChart returns an SVG with a panel for each workload. All bars have one scale, from zero.
func drawChart(results []standings) (string, error) {
	fastest := 1.0
	for _, s := range results {
		for _, rounds := range s {
			fastest = max(fastest, rounds.orders())
		}
	}
	rows := slices.Concat(baselines, strategies)
	chart := struct {
		Width, Height, BarHeight int
		Titles, Names            []label
		Bars                     []bar
	}{Width: namesWidth + panelWidth*len(results), Height: firstRow + rowHeight*len(rows) + 6, BarHeight: barHeight}

	for row, c := range rows {
		chart.Names = append(chart.Names, label{namesWidth - 10, firstRow + rowHeight*row + barHeight + 4, c.String()})
	}
	for panel, s := range results {
		x := namesWidth + panelWidth*panel
		chart.Titles = append(chart.Titles, label{x, firstRow - 12, workloads[panel].title})
		draw := func(c contender, y int, class string) {
			orders := s[c].orders()
			chart.Bars = append(chart.Bars, bar{x, y, orders / fastest * longestBar, class, number(orders) + " · " + s.ratio(c)})
		}
		for row, c := range rows {
			if y := firstRow + rowHeight*row; c.textbook() {
				draw(c, y+barHeight/2, "textbook")
			} else {
				draw(c, y, "batched")
				draw(c.withoutBatches(), y+barHeight+1, "unbatched")
			}
		}
	}
	return render("chart.svg.tmpl", chart)
}

func render(file string, chart any) (string, error) {
	layout, err := template.ParseFS(templates, file)
	if err != nil {
		return "", err
	}
	var svg strings.Builder
	err = layout.Execute(&svg, chart)
	return svg.String(), err
}
