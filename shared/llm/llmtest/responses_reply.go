package llmtest

import (
	"fmt"
	"maps"

	"parley/shared/domain"
)

// responseWriter builds a response's items and the events that stream them.
type responseWriter struct {
	serial int64
	output []object
	events []event
}

func writeResponse(call Call, reply Reply, serial int64) answer {
	response := object{
		"id": fmt.Sprintf("resp_%d", serial), "object": "response", "created_at": createdAt, "model": call.Model,
		"status": "in_progress", "output": []object{}, "error": nil, "incomplete_details": nil, "usage": nil,
	}
	w := responseWriter{serial: serial}
	w.emit(typed("response.created", object{"response": response}))
	w.emit(typed("response.in_progress", object{"response": response}))
	if !reply.NoContent {
		w.addReasoning()
	}
	if call.WebSearch {
		w.addSearch(call.Last().Text)
	}
	if reply.Commentary != "" {
		w.addMessage(Reply{Text: reply.Commentary, Deltas: halves(reply.Commentary)}, "commentary")
	}
	switch {
	case reply.Refusal:
		w.addRefusal(reply)
	case reply.Text != "" && len(reply.Calls) > 0 && reply.Commentary == "":
		w.addMessage(reply, "commentary")
	case reply.Text != "":
		w.addMessage(reply, "final_answer")
	}
	for i, made := range reply.Calls {
		w.addCall(reply.callID("call", serial, i), made)
	}

	body := with(response, object{"status": "completed", "output": w.output, "usage": responsesUsage(reply.Usage)})
	if reason := reply.finishWord(finishWords{length: "max_output_tokens", filtered: "content_filter"}); reason != "" {
		body["status"], body["incomplete_details"] = "incomplete", object{"reason": reason}
	}
	w.emit(typed(fmt.Sprint("response.", body["status"]), object{"response": body}))
	failed := with(response, object{"status": "failed", "usage": responsesUsage(reply.Usage), "error": object{"code": "server_error", "message": "The server had an error."}})
	return answer{body: body, events: w.events, failure: typed("response.failed", object{"response": failed})}
}

func responsesUsage(usage Usage) object {
	return object{
		"input_tokens":          usage.Input,
		"input_tokens_details":  object{"cached_tokens": usage.Cached, "cache_write_tokens": usage.CacheWrite},
		"output_tokens":         usage.Output,
		"output_tokens_details": object{"reasoning_tokens": usage.Reasoning},
		"total_tokens":          usage.Input + usage.Output,
	}
}

// with returns a copy of base with some members changed.
func with(base, changes object) object {
	changed := maps.Clone(base)
	maps.Copy(changed, changes)
	return changed
}

func (w *responseWriter) emit(e event) {
	e.data = with(e.data.(object), object{"sequence_number": len(w.events)})
	w.events = append(w.events, e)
}

// open starts an item, and returns the members that place its events.
func (w *responseWriter) open(item object) object {
	w.emit(typed("response.output_item.added", object{"output_index": len(w.output), "item": item}))
	return object{"output_index": len(w.output), "item_id": item["id"]}
}

func (w *responseWriter) finish(item object) {
	w.emit(typed("response.output_item.done", object{"output_index": len(w.output), "item": item}))
	w.output = append(w.output, item)
}

// nextID numbers the items that follow the reasoning from 0.
func (w *responseWriter) nextID(prefix string) string {
	return fmt.Sprintf("%s_%d_%d", prefix, w.serial, len(w.output)-1)
}

// addReasoning gives the encrypted content only when the item is done.
func (w *responseWriter) addReasoning() {
	id := fmt.Sprintf("rs_%d", w.serial)
	item := object{"type": "reasoning", "id": id, "summary": []object{}}
	w.open(item)
	w.finish(with(item, object{"encrypted_content": seal(domain.OpenAI, id)}))
}

func (w *responseWriter) addSearch(query string) {
	action := object{"type": "search", "query": query, "queries": []string{query}}
	item := object{"type": "web_search_call", "id": w.nextID("ws"), "status": "in_progress"}
	w.open(item)
	w.finish(with(item, object{"status": "completed", "action": action}))
}

func (w *responseWriter) addRefusal(reply Reply) {
	item := object{"type": "message", "id": w.nextID("msg"), "role": RoleAssistant, "status": "in_progress", "content": []object{}}
	place := with(w.open(item), object{"content_index": 0})
	for _, delta := range reply.Deltas {
		w.emit(textDelta(typed("response.refusal.delta", with(place, object{"delta": delta}))))
	}
	w.finish(with(item, object{"status": "completed", "content": []object{{"type": "refusal", "refusal": reply.Text}}}))
}

func (w *responseWriter) addMessage(reply Reply, phase string) {
	item := object{
		"type": "message", "id": w.nextID("msg"), "role": RoleAssistant, "status": "in_progress",
		"phase": phase, "content": []object{},
	}
	place := with(w.open(item), object{"content_index": 0})
	part := object{"type": "output_text", "text": "", "annotations": []object{}}
	w.emit(typed("response.content_part.added", with(place, object{"part": part})))
	for _, delta := range reply.Deltas {
		w.emit(textDelta(typed("response.output_text.delta", with(place, object{"delta": delta}))))
	}
	var citations []object
	for _, source := range reply.Sources {
		citations = append(citations, object{
			"type": "url_citation", "url": source.URL, "title": source.Title,
			"start_index": 0, "end_index": len([]rune(reply.Text)),
		})
	}
	part = with(part, object{"text": reply.Text, "annotations": citations})
	w.emit(typed("response.output_text.done", with(place, object{"text": reply.Text})))
	w.emit(typed("response.content_part.done", with(place, object{"part": part})))
	w.finish(with(item, object{"status": "completed", "content": []object{part}}))
}

func (w *responseWriter) addCall(id string, call ToolCall) {
	item := object{"type": "function_call", "id": w.nextID("fc"), "call_id": id, "name": call.Name, "arguments": "", "status": "in_progress"}
	place := w.open(item)
	for _, piece := range halves(call.Arguments) {
		w.emit(typed("response.function_call_arguments.delta", with(place, object{"delta": piece})))
	}
	w.emit(typed("response.function_call_arguments.done", with(place, object{"name": call.Name, "arguments": call.Arguments})))
	w.finish(with(item, object{"arguments": call.Arguments, "status": "completed"}))
}
