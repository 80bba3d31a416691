package main

// In pixels.
const (
	plotLeft, plotWidth    = 70, 560
	plotBottom, plotHeight = 320, 220
)

type line struct {
	Class  string
	Points []label
}

// drawReplicas returns an SVG of rate against replicas. The rate's scale begins at zero.
func drawReplicas(results []fleet) (string, error) {
	fastest := 1.0
	for _, f := range results {
		fastest = max(fastest, f.relayed.orders(), f.direct.orders())
	}
	first, last := results[0].replicas, results[len(results)-1].replicas
	relayed, direct := line{Class: "relayed"}, line{Class: "direct"}
	var ticks []label
	for _, f := range results {
		x := plotLeft + plotWidth*(f.replicas-first)/(last-first)
		point := func(s series) label {
			return label{x, plotBottom - int(s.orders()/fastest*plotHeight), number(s.orders())}
		}
		relayed.Points, direct.Points = append(relayed.Points, point(f.relayed)), append(direct.Points, point(f.direct))
		ticks = append(ticks, label{x, plotBottom, number(float64(f.replicas))})
	}
	return render("replicas.svg.tmpl", struct {
		Zero  int
		Ticks []label
		Lines []line
	}{plotBottom, ticks, []line{direct, relayed}})
}
