//go:build linux

package main

import (
	"fmt"
	"html"
)

const (
	chartWidth, labelWidth, barWidth = 720, 160, 420
	chartTop, groupHeight, barHeight = 52, 54, 18

	ourColour, peerColour = "#1a6fc9", "#9aa3ad"
)

// chart draws a pair of bars for each measure, each pair on its own scale.
func chart(peer, ours outcome) []byte {
	height := chartTop + (len(phases)+1)*groupHeight
	svg := fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="13">
<title>fleetgate beside kube-apiserver</title>
<rect width="100%%" height="100%%" fill="white"/>
`, chartWidth, height)
	text := func(x, y int, content string) {
		svg = fmt.Appendf(svg, "<text x=\"%d\" y=\"%d\">%s</text>\n", x, y+13, html.EscapeString(content))
	}
	bar := func(x, y, width int, colour, label string) {
		svg = fmt.Appendf(svg, "<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" fill=\"%s\"/>\n", x, y, width, barHeight, colour)
		text(x+width+6, y, label)
	}
	y := chartTop
	pair := func(name string, our, their float64, unit func(float64) string, ratio string) {
		scale := barWidth / max(our, their)
		text(12, y+barHeight/2, name)
		bar(labelWidth, y, int(our*scale), ourColour, unit(our)+", "+ratio)
		bar(labelWidth, y+barHeight+2, int(their*scale), peerColour, unit(their))
		y += groupHeight
	}

	bar(labelWidth, 14, barHeight, ourColour, "fleetgate, "+ours.name)
	bar(labelWidth+barWidth/2, 14, barHeight, peerColour, peer.name)
	for i, phase := range phases {
		our, their := ours.phases[i].rate(), peer.phases[i].rate()
		pair(phase.name, our, their, perSecond, fmt.Sprintf("%.1f×", our/their))
	}
	pair("Memory (less is better)", ours.memory, peer.memory, mebibytes, fmt.Sprintf("%.0f%%", 100*ours.memory/peer.memory))
	return append(svg, "</svg>\n"...)
}
