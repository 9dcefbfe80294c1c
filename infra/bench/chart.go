package main

import (
	"fmt"
	"html"
	"slices"
	"strings"
)

// panel is one case's CPU a request, in milliseconds, for each server.
type panel struct {
	title  string
	names  []string
	values []float64
}

// The chart's measures, in pixels.
const (
	chartColumns = 2
	chartMargin  = 20
	chartHeading = 44
	panelWidth   = 400
	panelHeight  = 131
	labelWidth   = 80
	barWidth     = 240
	barStep      = 19
)

// chart draws the panels as bars from zero, each panel on a scale of its own.
func chart(panels []panel) string {
	width := 2*chartMargin + chartColumns*panelWidth
	height := chartHeading + chartMargin + (len(panels)+chartColumns-1)/chartColumns*panelHeight
	var svg strings.Builder
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d" width="%[1]d" font-family="sans-serif" font-size="12" fill="#222">`+"\n", width, height)
	svg.WriteString(`<rect width="100%" height="100%" fill="#fff"/>` + "\n")
	fmt.Fprintf(&svg, `<text x="%d" y="28" font-size="16" font-weight="bold">CPU a request, in milliseconds (shorter is better)</text>`+"\n", chartMargin)
	for i, p := range panels {
		fmt.Fprintf(&svg, `<g transform="translate(%d %d)">`+"\n", chartMargin+i%chartColumns*panelWidth, chartHeading+i/chartColumns*panelHeight)
		fmt.Fprintf(&svg, `<text y="16" font-weight="bold">%s</text>`+"\n", html.EscapeString(p.title))
		for row, value := range p.values {
			colour := "#a8b0ba"
			if p.names[row] == parleyName {
				colour = "#1f6feb"
			}
			top, length := 24+row*barStep, max(barWidth*value/slices.Max(p.values), 1)
			fmt.Fprintf(&svg, `<text y="%d">%s</text><rect x="%d" y="%d" width="%.1f" height="14" fill="%s"/><text x="%.1f" y="%[1]d">%[8]s</text>`+"\n",
				top+11, p.names[row], labelWidth, top, length, colour, labelWidth+length+6, number(value))
		}
		svg.WriteString("</g>\n")
	}
	return svg.String() + "</svg>\n"
}
