package main

import (
	"cmp"
	"fmt"
	"slices"
)

// headline is one of the figures that open the page: two cells of another table.
type headline struct {
	label string
	// table is the first cell of its header.
	table, row string
	// ours and theirs are columns. With no theirs, it is the same column of the row whose.
	ours, theirs string
	// whose says what theirs is, where its name does not.
	whose string
}

func headlines() []headline {
	const wholeHistory = "Sending the whole history"
	return []headline{
		{"Model bill of a warm turn, long replies, tokens", "A warm turn, in tokens", "Long replies, OpenAI", parleyName, "Whole history", wholeHistory + ", cached"},
		{"The same after an hour's pause, tokens", "A cold turn, in tokens", "Long replies, OpenAI", parleyName, "Whole history", wholeHistory},
		{"Wait added to the first token, ms", "Added to the first token, ms", "Small, streamed, p50", parleyName, tensorZeroName, ""},
		{"Wait added to a small completion, ms", "Added latency, ms", "Small, p50", parleyName, tensorZeroName, ""},
		{"CPU for a small completion, ms", "CPU a request, ms", "Small", parleyName, tensorZeroName, ""},
		{"CPU for a completion of 130 KB, ms", "CPU a request, ms", "130 KB", parleyName, tensorZeroName, ""},
		{"CPU for a completion with 128 tools, ms", "CPU a request, ms", "128 tools", parleyName, portkeyName, ""},
		{"Stored turns a second", "Turns a second", "Stored turn, small", parleyName, ogxName, ""},
		{"A turn in a chat of 10,000 messages, ms", "Median", "Chat turn, ms", "Much data", "Little data", "A chat of 100 messages"},
		{"A function's start to its first reply, ms", "Start to first reply", "`chats`", "ms", "", portkeyName},
	}
}

// publishHeadlines needs the tables of a whole run.
func (r *report) publishHeadlines() error {
	opening := newTable("Figure", parleyName, "Beside it", "Which is")
	for _, figure := range headlines() {
		ours, theirs := r.cell(figure.table, figure.row, figure.ours), r.cell(figure.table, figure.row, figure.theirs)
		if figure.theirs == "" {
			theirs = r.cell(figure.table, figure.whose, figure.ours)
		}
		if ours == "" || theirs == "" {
			return fmt.Errorf("no table has the figure %q", figure.label)
		}
		opening.add(figure.label, ours, theirs, cmp.Or(figure.whose, figure.theirs))
	}
	r.publish("headlines", opening)
	return nil
}

// cell is empty when no table has it.
func (r *report) cell(header, row, column string) string {
	for _, t := range r.tables {
		at := slices.Index(t.header, column)
		for _, cells := range t.rows {
			if t.header[0] == header && cells[0] == row && at >= 0 {
				return cells[at]
			}
		}
	}
	return ""
}
