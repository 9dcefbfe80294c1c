package main

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"parley/infra/client"
	"parley/shared/domain"
)

const (
	// panelModel starts the name of a model that answers panels. With slowSuffix it takes a second.
	panelModel = "panelist"
	slowSuffix = "-slow"

	panelSparks = 100
	panelAsks   = 5
	panelTime   = 3 * time.Second
	// panelMB is what a function has in the small profile.
	panelMB = 512

	// panelScale is in a question that the mock takes for one on a scale.
	panelScale   = "How likely"
	panelPoint   = "7"
	panelTheme   = "Price"
	reasonsBytes = 400
)

// panelReply is the mock's JSON for a call of an ask, by the name of the format that it asks for.
func panelReply(prompt []byte) string {
	has := func(text string) bool { return bytes.Contains(prompt, []byte(text)) }
	if has(panelModel + slowSuffix) {
		time.Sleep(time.Second)
	}
	reasons := `{"reasons":"` + strings.Repeat("Because. ", reasonsBytes/9) + `","value":`
	switch {
	case has(`"name":"classification"`) && has(panelScale):
		return `{"type":"scale","min":1,"max":10,"options":[]}`
	case has(`"name":"classification"`):
		return `{"type":"qualitative","min":0,"max":0,"options":[]}`
	case has(`"name":"themes"`):
		placed := make([]string, panelSparks)
		for i := range placed {
			placed[i] = fmt.Sprintf(`{"answer":%d,"theme":1}`, i+1)
		}
		return `{"themes":["` + panelTheme + `"],"answers":[` + strings.Join(placed, ",") + `]}`
	case has(panelScale):
		return reasons + panelPoint + "}"
	}
	return reasons + `"Too dear"}`
}

func panelQuestion(text, model string) client.Object {
	return client.Object{"question": text, "provider": domain.OpenAI, "model": model}
}

func onScale(question client.Object) client.Object {
	question["type"], question["min"], question["max"] = domain.QuestionScale, 1, 10
	return question
}

// panels asks the built function, which replies in one piece, so each time is that of the whole result.
func (b *bench) panels(ctx context.Context) error {
	return b.withCloud(ctx, "panels", func(c cloud) error {
		t := newTable("100 sparks, a one-second model", "Calls needed in a row", "Slowest ask, ms", "Target", "CPU an ask, ms", "Resident, MB", "Target")
		sparks, err := c.newPanelists(ctx)
		if err != nil {
			return err
		}
		const model = panelModel + slowSuffix
		open := panelQuestion("What would stop you?", model)
		open["type"] = domain.QuestionQualitative
		for _, row := range []struct {
			name     string
			question client.Object
			value    string
			calls    int
		}{
			{"A scale", onScale(panelQuestion(panelScale+" are you to buy it?", model)), panelPoint, 1},
			{"A scale, classified", panelQuestion(panelScale+" are you to buy it?", model), panelPoint, 2},
			{"Open, with themes", open, panelTheme, 2},
			{"Open, classified, with themes", panelQuestion("What would stop you?", model), panelTheme, 3},
		} {
			took, err := c.askPanel(ctx, sparks, row.question, row.value)
			if err != nil {
				return fmt.Errorf("%s: %w", row.name, err)
			}
			// Three calls in a row take the model itself three seconds, so that row is shown and not judged.
			var target string
			if time.Duration(row.calls)*time.Second < panelTime {
				target = b.report.judge("Panel: "+row.name, took.slowest < panelTime, "under %d", panelTime.Milliseconds())
			}
			t.add(row.name, strconv.Itoa(row.calls), number(ms(took.slowest)), target, number(ms(took.cpu)),
				number(took.megabytes), b.report.judge("Panel's memory: "+row.name, took.megabytes < panelMB, "under %d", panelMB))
		}
		b.report.publish("panels", t)
		return nil
	})
}

func (c cloud) newPanelists(ctx context.Context) ([]string, error) {
	ids := make([]string, panelSparks)
	for i := range ids {
		fields := client.Object{"name": fmt.Sprint("Panelist ", i), "systemPrompt": c.prose.text(4000)}
		made, err := client.Data[identified](ctx, c.admin.api, http.MethodPost, "/api/v1/sparks", fields)
		if err != nil {
			return nil, err
		}
		ids[i] = made.ID
	}
	return ids, nil
}

type panelCost struct {
	slowest, cpu time.Duration
	megabytes    float64
}

// askPanel asks a new panel several times on a new instance, and checks each result.
func (c cloud) askPanel(ctx context.Context, sparks []string, question client.Object, value string) (took panelCost, err error) {
	fields := client.Object{"name": "Bench", "groupConfigs": []client.Object{{"name": "All", "sparkIds": sparks}}}
	panel, err := client.Data[identified](ctx, c.admin.api, http.MethodPost, "/api/v1/panels", fields)
	if err != nil {
		return took, err
	}
	function, err := c.startFunction(ctx, "panels")
	if err != nil {
		return took, err
	}
	defer function.stop()
	for range panelAsks {
		began := time.Now()
		result, err := function.api.AskPanel(ctx, panel.ID, rand.Text(), question, func(client.PanelEvent) {})
		if err != nil {
			return took, err
		}
		took.slowest = max(took.slowest, time.Since(began))
		if group := result.Groups[0]; len(group.Answers) != len(sparks) || *group.Value != value {
			return took, fmt.Errorf("%d sparks answered, with the value %q; failed: %.200v", len(group.Answers), *group.Value, result.Failed)
		}
	}
	took.cpu = function.cpu() / panelAsks
	took.megabytes, err = function.peakMB()
	return took, err
}
