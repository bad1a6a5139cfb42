package report

import (
	"bytes"
	"fmt"
	"html"
	"slices"
)

const (
	panelWidth  = 420
	labelWidth  = 90
	barsWidth   = 250
	rowHeight   = 22
	titleHeight = 48
	margin      = 16

	// A bar more than this many times the panel's median is cut short, or it would flatten the others.
	outlierTimes = 5
)

var colours = map[Role]string{Subject: "#0969da", Peer: "#6e7781", Yardstick: "#c8d1da"}

// chart draws a panel of bars for each comparison, two panels to a row. It has its own background,
// so that it can be read on a dark page.
func (r *Report) chart() []byte {
	panelHeight := titleHeight + rowHeight*len(r.Settings.Systems) + margin
	width, height := 2*panelWidth+margin, (len(r.Comparisons)+1)/2*panelHeight+2*margin

	var svg bytes.Buffer
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" `+
		`font-family="system-ui, sans-serif" font-size="13" fill="#1f2328">`+"\n", width, height)
	svg.WriteString("<title>Parley beside its peers</title>\n" + `<rect width="100%" height="100%" rx="6" fill="#fff"/>` + "\n")
	for i, c := range r.Comparisons {
		fmt.Fprintf(&svg, `<g transform="translate(%d %d)">`+"\n", margin+i%2*panelWidth, margin+i/2*panelHeight)
		c.draw(&svg)
		svg.WriteString("</g>\n")
	}
	fmt.Fprintf(&svg, `<text x="%d" y="%d" font-size="11" fill="#59636e">Pale bars are yardsticks, which recover nothing after a crash. %s</text>`+"\n</svg>\n",
		margin, height-margin+4, html.EscapeString(r.Machine))
	return svg.Bytes()
}

func (c *Comparison) draw(svg *bytes.Buffer) {
	better := "lower"
	if c.Goal.higherIsBetter {
		better = "higher"
	}
	fmt.Fprintf(svg, `<text y="14" font-weight="600">%s</text><text y="32" fill="#59636e">%s, %s is better</text>`+"\n",
		html.EscapeString(c.Measure), html.EscapeString(c.Unit), better)

	full := c.fullScale()
	for i, r := range c.Results {
		y, length := titleHeight+i*rowHeight, max(1, barsWidth*min(r.Median/full, 1))
		fmt.Fprintf(svg, `<text y="%d">%s</text><rect x="%d" y="%d" width="%.1f" height="16" fill="%s"/><text x="%.1f" y="%[1]d">%[8]s</text>`+"\n",
			y+13, html.EscapeString(r.System), labelWidth, y, length, colours[r.Role], labelWidth+length+6, figure(r.Median))
		if r.Median > full {
			fmt.Fprintf(svg, `<path d="M%d %d l-6 18 m11 -18 l-6 18" stroke="#fff" stroke-width="2"/>`+"\n", labelWidth+barsWidth-16, y-1)
		}
	}
}

// fullScale is the figure that fills the panel. Only a bad result is ever cut short.
func (c *Comparison) fullScale() float64 {
	var medians []float64
	for _, r := range c.Results {
		medians = append(medians, r.Median)
	}
	slices.Sort(medians)
	longest := medians[len(medians)-1]
	if c.Goal.higherIsBetter {
		return longest
	}
	return min(longest, outlierTimes*medians[len(medians)/2])
}
