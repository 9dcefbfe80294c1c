package main

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

const (
	docPath   = "docs/performance.md"
	chartPath = "docs/performance.svg"
)

// report prints each block of figures as it is made, and keeps it for the page.
type report struct {
	blocks map[string]string
	tables []*table
	panels []panel
	met    int
	missed []string
}

// table is in Markdown, padded so that it reads in a terminal too.
type table struct {
	header []string
	rows   [][]string
}

func newTable(header ...string) *table { return &table{header: header} }

func (t *table) add(cells ...string) { t.rows = append(t.rows, cells) }

func (t *table) String() string {
	lines := append([][]string{t.header, make([]string, len(t.header))}, t.rows...)
	widths := make([]int, len(t.header))
	for _, cells := range lines {
		for i, cell := range cells {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	for i, width := range widths {
		lines[1][i] = strings.Repeat("-", width)
	}
	var text strings.Builder
	for _, cells := range lines {
		for i, cell := range cells {
			fmt.Fprintf(&text, "| %-*s ", widths[i], cell)
		}
		text.WriteString("|\n")
	}
	return text.String()
}

func ms(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

// number has about as many digits as a run can vouch for.
func number(value float64) string {
	decimals := 2
	if size := math.Abs(value); size >= 100 {
		decimals = 0
	} else if size >= 10 {
		decimals = 1
	}
	return strconv.FormatFloat(value, 'f', decimals, 64)
}

func times(ratio float64) string { return number(ratio) + "×" }

// judge counts a target, and words it for a cell.
func (r *report) judge(name string, isMet bool, target string, arguments ...any) string {
	target = fmt.Sprintf(target, arguments...)
	if isMet {
		r.met++
		return target + ": met"
	}
	r.missed = append(r.missed, name+" ("+target+")")
	return target + ": **missed**"
}

func (r *report) publish(name string, tables ...*table) {
	r.tables = append(r.tables, tables...)
	var texts []string
	for _, t := range tables {
		if len(t.rows) > 0 {
			texts = append(texts, t.String())
		}
	}
	r.publishText(name, strings.Join(texts, "\n"))
}

func (r *report) publishText(name, text string) {
	if r.blocks == nil {
		r.blocks = map[string]string{}
	}
	r.blocks[name] = text
	fmt.Println(text)
}

func (r *report) describeRun(seed uint64, duration time.Duration, hasData bool) {
	data := ""
	if hasData {
		data = "DATA=folder "
	}
	cpus, _ := os.ReadFile("/proc/cpuinfo") // some machines do not name their processor
	_, model, _ := strings.Cut(string(cpus), "model name\t: ")
	model, _, _ = strings.Cut(model, "\n")
	r.publishText("run", fmt.Sprintf("Measured on %s by `make bench %sARGS='-seed %d -duration %s'`, on %d cores (%s %s) with %s.\n",
		time.Now().UTC().Format(time.DateOnly), data, seed, duration, runtime.NumCPU(), runtime.GOARCH, model, runtime.Version()))
}

func (r *report) verdict() string {
	verdict := fmt.Sprintf("%d of %d targets are met.\n", r.met, r.met+len(r.missed))
	if len(r.missed) > 0 {
		verdict += "Missed:\n\n- " + strings.Join(r.missed, "\n- ") + "\n"
	}
	return verdict
}

// outcome prints the verdict, and is an error if a target was missed.
func (r *report) outcome() error {
	fmt.Print(r.verdict())
	if len(r.missed) > 0 {
		return fmt.Errorf("targets missed: %d", len(r.missed))
	}
	return nil
}

// write replaces what stands between each block's markers in the page, and draws the chart.
func (r *report) write(root string) error {
	page, err := os.ReadFile(filepath.Join(root, docPath))
	if err != nil {
		return err
	}
	if err := r.publishHeadlines(); err != nil {
		return err
	}
	r.blocks["verdict"] = r.verdict()
	text, err := fillBlocks(string(page), r.blocks)
	if err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(root, docPath), []byte(text), 0o644); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(root, chartPath), []byte(chart(r.panels)), 0o644)
}

func fillBlocks(page string, blocks map[string]string) (string, error) {
	for name, block := range blocks {
		opening, closing := "<!-- bench:"+name+" -->\n", "<!-- /bench:"+name+" -->"
		before, rest, _ := strings.Cut(page, opening)
		_, after, found := strings.Cut(rest, closing)
		if !found {
			return "", fmt.Errorf("%s has no markers for %q", docPath, name)
		}
		page = before + opening + "\n" + block + "\n" + closing + after
	}
	return page, nil
}
