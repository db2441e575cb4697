//go:build linux

package main

import (
	"fmt"
	"html"
	"slices"
)

const (
	chartWidth, labelWidth, barWidth = 780, 170, 470
	chartTop, groupHeight, barHeight = 48, 70, 16
)

// chart draws a group of bars for each measure, each group on its own scale.
func chart(plain, secure, peer outcome) []byte {
	outcomes, colours := []outcome{plain, secure, peer}, []string{"#1a5fb4", "#62a0ea", "#9aa3ad"}
	svg := fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="13">
<title>fleetgate beside kube-apiserver</title>
<rect width="100%%" height="100%%" fill="white"/>
`, chartWidth, chartTop+(len(phases)+1)*groupHeight)
	text := func(x, y int, content string) {
		svg = fmt.Appendf(svg, "<text x=\"%d\" y=\"%d\">%s</text>\n", x, y+13, html.EscapeString(content))
	}
	bar := func(x, y, width int, colour, label string) {
		svg = fmt.Appendf(svg, "<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" fill=\"%s\"/>\n", x, y, width, barHeight, colour)
		text(x+width+6, y, label)
	}
	y := chartTop
	group := func(name string, of func(outcome) float64, unit func(float64) string) {
		values := []float64{of(plain), of(secure), of(peer)}
		text(12, y+barHeight+2, name)
		for i, value := range values {
			label := unit(value)
			if outcomes[i].name != peer.name {
				label += ", " + times(value/of(peer))
			}
			bar(labelWidth, y+i*(barHeight+2), int(barWidth*value/slices.Max(values)), colours[i], label)
		}
		y += groupHeight
	}

	bar(labelWidth, 14, barHeight, colours[0], "fleetgate")
	bar(labelWidth+110, 14, barHeight, colours[1], "fleetgate with TLS")
	bar(labelWidth+280, 14, barHeight, colours[2], peer.name)
	for i, phase := range phases {
		group(phase.name, func(o outcome) float64 { return o.phases[i].rate() }, perSecond)
	}
	group("Memory (less is better)", func(o outcome) float64 { return o.memory }, mebibytes)
	return append(svg, "</svg>\n"...)
}
