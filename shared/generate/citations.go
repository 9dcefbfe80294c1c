package generate

import (
	"strconv"
	"strings"

	"parley/shared/domain"
	"parley/shared/generate/cite"
)

// passageMaterial gives a model passages, each after the mark that cites it.
func passageMaterial(passages []domain.Citation) string {
	if len(passages) == 0 {
		return ""
	}
	var material strings.Builder
	material.WriteString(cite.Instruction)
	for _, passage := range passages {
		source := passage.DisplaySource
		if passage.Title != "" {
			source += ": " + passage.Title
		}
		if passage.Page > 0 {
			source += ", page " + strconv.Itoa(passage.Page)
		}
		// A mark within a passage would put another's name to it.
		material.WriteString(cite.MarkOf(passage) + " " + Material(cite.Strip(source), cite.Strip(passage.Text)))
	}
	return material.String()
}

// write adds a piece of the model's text to the answer, less its marks.
func (r *run) write(text string) {
	if len(r.passages) == 0 {
		r.emitText(r.stripper.Keep(text))
	} else {
		r.emitText(r.stripper.Write(text))
	}
}

// endStep adds the text that was held back in case it began a mark.
func (r *run) endStep() { r.emitText(r.stripper.Flush()) }

func (r *run) emitText(text string) {
	if text != "" {
		r.content.WriteString(text)
		r.emit(Text(text))
	}
}

// checkText is the contract's, on a text without its marks. Those of a text that it accepts are kept.
func (r *run) checkText(text string) (accepted string, problem *violation) {
	if len(r.passages) == 0 || !r.contract.buffersText() {
		return r.contract.checkText(text)
	}
	var stripper cite.Stripper
	text = stripper.Write(text) + stripper.Flush()
	if accepted, problem = r.contract.checkText(text); problem == nil {
		start := strings.Index(text, accepted)
		for _, mark := range stripper.Marks {
			r.stripper.Marks = append(r.stripper.Marks, cite.Mark{At: mark.At - start, Text: mark.Text})
		}
	}
	return accepted, problem
}

// stripCalls takes the marks out of the arguments of a step's calls, which may hold text for people.
func (r *run) stripCalls(step domain.Message) {
	for _, part := range step.Parts {
		if part.Call != nil && len(r.passages) > 0 && r.tool(part.Call.Name) == nil {
			part.Call.Arguments = []byte(cite.Strip(string(part.Call.Arguments)))
		}
	}
}

// citations are the passages that the finished answer rests on.
func (r *run) citations() []domain.Citation {
	answer := cite.Answer{Content: r.content.String(), IsJSON: r.outcome.IsJSON, Marks: r.stripper.Marks, Question: r.query()}
	return cite.Used(answer, r.passages)
}
