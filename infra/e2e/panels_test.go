package e2e

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"parley/shared/llm/llmtest"
)

const (
	groupsPath = "/api/v1/groups"
	panelsPath = "/api/v1/panels"
)

// newPanelists makes sparks named p0, p1 and so on.
func (c *client) newPanelists(count int) []string {
	ids := make([]string, count)
	for i := range ids {
		ids[i] = c.newSpark(object{"name": fmt.Sprint("p", i)})
	}
	return ids
}

// newPanel has groups of its own named g0, g1 and so on. It returns the panel's path.
func (c *client) newPanel(groups ...[]string) string {
	var configs []object
	for i, sparks := range groups {
		configs = append(configs, object{"name": fmt.Sprint("g", i), "sparkIds": sparks})
	}
	return panelsPath + "/" + c.post(panelsPath, object{"name": "A panel", "groupConfigs": configs}).expect(http.StatusCreated).text("data.id")
}

// rate asks for a number from 0 to 10, without a stream.
func (c *client) rate(panel, question string) reply {
	return c.post(panel+"/ask", object{"question": question, "type": "scale", "min": 0, "max": 10, "stream": false})
}

var panelistName = regexp.MustCompile(`^You are p(\d+)`)

// panelistOf is the number of the spark that a call is made for, or -1.
func panelistOf(call llmtest.Call) int {
	if match := panelistName.FindStringSubmatch(call.System); match != nil {
		return int(gjson.Parse(match[1]).Int())
	}
	return -1
}

func replying(fields object) llmtest.Reply {
	text, _ := json.Marshal(fields)
	return llmtest.Reply{Text: string(text)}
}

// ownNumber has each spark answer with its number.
func ownNumber(call llmtest.Call) llmtest.Reply {
	if isSummary(call) {
		return llmtest.Reply{}
	}
	return replying(object{"reasons": fmt.Sprintf("reasons of p%d", panelistOf(call)), "value": panelistOf(call) % 11})
}

// asked lists the sparks that a model was called for since the last Reset.
func (s *testStage) asked() []int {
	var numbers []int
	for _, call := range s.model.Calls() {
		numbers = append(numbers, panelistOf(call))
	}
	slices.Sort(numbers)
	return numbers
}

func (s *testStage) resetModel(respond func(llmtest.Call) llmtest.Reply) {
	assert.Empty(s.t, s.model.Refusals())
	s.model.Reset()
	s.model.Respond(respond)
}

func TestAPanelStreamsEachAnswerAndThenItsFigures(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	sparks := s.admin.newPanelists(5)
	panel := s.admin.newPanel(sparks[:3], sparks[2:])
	s.model.Respond(func(call llmtest.Call) llmtest.Reply {
		if panelistOf(call) < 0 {
			return replying(object{"type": "scale", "min": 0, "max": 4, "options": []string{}})
		}
		return ownNumber(call)
	})
	var types, answers []string
	var result gjson.Result
	for _, event := range s.admin.post(panel+"/ask", object{"question": "How likely are you to buy it?"}).expect(http.StatusOK).events() {
		data := gjson.Parse(event.data)
		switch types = append(types, event.name+data.Get("type").Str); data.Get("type").Str {
		case "start":
			assert.EqualValues(t, 5, data.Get("total").Int())
		case "answer":
			answers = append(answers, data.Get("[sparkId,sparkName,groupName,answer,message]").Raw)
		case "result":
			result = data.Get("outputData")
		}
	}
	assert.Equal(t, "start answer answer answer answer answer aggregating result done", strings.Join(types, " "))
	assert.Contains(t, answers, `["`+sparks[3]+`","p3","g1","3","reasons of p3"]`)
	assert.Equal(t, []int{-1, 0, 1, 2, 3, 4}, s.asked(), "a spark in two groups answers once")
	assert.Equal(t, `["scale",["g0","g1"],["1","3"],["p2","p3","p4"],[0,0,1,1,1],[]]`,
		result.Get("[type,groups.#.group,groups.#.value,groups.1.answers.#.persona,groups.1.distribution.#.count,failed]").Raw)

	read := s.admin.get(panel).expect(http.StatusOK)
	assert.Equal(t, `["panel",2,["How likely are you to buy it?","g0: 1\ng1: 3"]]`, read.field("data.[flowMode,messageCount,messages.#.content]").Raw)
	assert.JSONEq(t, result.Raw, read.field("data.messages.1.metadata.outputData").Raw)
	assert.Equal(t, []string{"2"}, fieldOfEach(s.admin.list(panelsPath), "messageCount"))
	assert.Empty(t, s.admin.list("/api/v1/chats"))
	assert.Empty(t, s.admin.list("/api/v1/chats?sparkId="+sparks[0]))
	s.admin.get(strings.Replace(panel, "panels", "chats", 1)).expect(http.StatusNotFound)
}

func TestEveryProviderIsHeldToEachTypeOfQuestion(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	panel := s.admin.newPanel(s.admin.newPanelists(3))
	for provider, model := range map[string]string{"openai": "gpt-5", "anthropic": "claude-sonnet-4-5", "google": "gemini-2.5-flash"} {
		ask := func(body object, wrong any, values ...any) string {
			s.resetModel(func(call llmtest.Call) llmtest.Reply {
				assert.Equal(t, provider, call.Provider)
				switch number := panelistOf(call); {
				case strings.Contains(call.System, "into themes"):
					placed := []object{{"answer": 3, "theme": 2}, {"answer": 1, "theme": 2}, {"answer": 2, "theme": 2}}
					return replying(object{"themes": []string{"Unused", "Price"}, "answers": placed})
				case number < 0:
					return replying(object{"type": "categorical", "min": 0, "max": 0, "options": []string{"only one"}})
				case !strings.Contains(call.Last().Text, "was refused"):
					return replying(object{"reasons": "r", "value": wrong})
				default:
					return replying(object{"reasons": "r", "value": values[number]})
				}
			})
			body = merged(body, object{"question": "Well?", "model": model, "provider": provider, "stream": false})
			return s.admin.post(panel+"/ask", body).expect(http.StatusOK).field("data.groups.0.[value,distribution.#.count]").Raw
		}
		assert.Equal(t, `["-0.33",[2,0,1]]`, ask(object{"type": "scale", "min": -1, "max": 1}, 2, -1, json.Number("1.0"), -1))
		assert.Equal(t, `["아니요",[1,2,0]]`, ask(object{"type": "categorical", "options": []string{"예", "아니요", `"x"`}}, "yes", "아니요", "예", "아니요"))
		assert.Equal(t, `["Price",[3]]`, ask(nil, "", "dear", "costly", "a lot"))
	}
}

func TestASparkRemembersItsOwnAnswersAndNoOthers(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	sparks := s.admin.newPanelists(2)
	panel := s.admin.newPanel(sparks)
	s.model.Respond(func(call llmtest.Call) llmtest.Reply {
		if isSummary(call) {
			return llmtest.Reply{Text: "In sum, " + regexp.MustCompile(`reasons of p\d`).FindString(call.Text())}
		}
		return ownNumber(call)
	})
	for i := range 12 {
		s.admin.rate(panel, fmt.Sprintf("Question number %d?", i)).expect(http.StatusOK)
	}
	s.settleLater()
	s.admin.rate(panel, "And now?").expect(http.StatusOK)
	last := s.lastPrompt()
	assert.Contains(t, last.System, fmt.Sprintf("In sum, reasons of p%d", panelistOf(last)))
	assert.Contains(t, last.Text(), "Question number 11?")
	for _, call := range s.model.Calls() {
		assert.False(t, strings.Contains(call.Text(), "reasons of p0") && strings.Contains(call.Text(), "reasons of p1"))
	}
	read := s.admin.get(panel)
	assert.Equal(t, `[26,20,"Question number 3?"]`, read.field("data.[messageCount,messages.#,messages.0.content]").Raw)

	s.admin.rate(s.admin.newPanel(sparks), "In another panel?").expect(http.StatusOK)
	assert.NotContains(t, s.lastPrompt().Text(), "reasons of")
}

func TestAccessToEachSparkIsReadAtEveryAsk(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	p := newPeople(s)
	sparks := p.owner.newPanelists(3)
	for _, spark := range sparks {
		p.owner.put("/api/v1/sparks/"+spark+"/shares/"+p.sharee.id, nil).expect(http.StatusNoContent)
	}
	panel := p.sharee.newPanel(sparks)
	s.model.Respond(ownNumber)
	assert.Equal(t, "1", p.sharee.rate(panel, "Before?").text("data.groups.0.value"))

	p.owner.delete("/api/v1/sparks/" + sparks[0] + "/shares/" + p.sharee.id).expect(http.StatusNoContent)
	p.owner.delete("/api/v1/sparks/" + sparks[1]).expect(http.StatusNoContent)
	s.resetModel(ownNumber)
	after := p.sharee.rate(panel, "After?").expect(http.StatusOK)
	assert.Equal(t, `["2",["`+sparks[0]+`","`+sparks[1]+`"],["Access denied","Spark not found"]]`, after.field("data.[groups.0.value,failed.#.sparkId,failed.#.error]").Raw)
	assert.Equal(t, []int{2}, s.asked())
	assert.Equal(t, `[null,null,"p2"]`, p.sharee.get(panel).field("data.groups.0.sparks.#.name").Raw)

	s.admin.patch("/api/v1/admin/accounts/"+p.sharee.id, `{"teamId":null}`).expect(http.StatusOK)
	p.sharee.rate(panel, "And now?").refuses(http.StatusForbidden, "No spark answered")
	assert.Equal(t, "4", p.sharee.get(panel).text("data.messageCount"))
}

func TestASparkAnswersFromItsOwnKnowledgeWithinItsGuestFilter(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	books := s.newHandbook(object{"name": "p1", "isPublic": true, "guestFilter": object{"audience": "public"}})
	sparks := []string{books.spark, s.admin.newSpark(object{"name": "p2", "isPublic": true})}
	for caller, seesStaff := range map[*client]bool{s.admin: true, s.newAccount(nil): false} {
		s.resetModel(func(call llmtest.Call) llmtest.Reply {
			if call.Offers("GET_SPARK_RAG") && len(call.Last().Results) == 0 {
				assert.Contains(t, call.Text(), "Refunds: public-")
				return callingTools("GET_SPARK_RAG", `{"query": "refunds"}`)
			}
			return ownNumber(call)
		})
		assert.Equal(t, "1.5", caller.rate(caller.newPanel(sparks), "Refunds?").expect(http.StatusOK).text("data.groups.0.value"))
		shown := map[int]string{}
		for _, call := range s.model.Calls() {
			shown[panelistOf(call)] += call.Text()
			assert.Subset(t, []string{"GET_SPARK_RAG"}, call.ToolNames())
		}
		assert.Contains(t, shown[1], "Refunds: public-en")
		assert.Equal(t, seesStaff, strings.Contains(shown[1], "Refunds: staff"))
		assert.NotContains(t, shown[2], "Refunds: ")
	}
}

func TestAPanelFollowsItsGroups(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	sparks := s.admin.newPanelists(3)
	s.admin.put("/api/v1/sparks/"+sparks[0], object{"slug": "first", "discipline": "Sailing"}).expect(http.StatusOK)
	made := s.admin.post(groupsPath, object{"name": "Crew", "sparkIds": []string{"first", sparks[0], sparks[1]}, "isPublic": false}).expect(http.StatusCreated)
	assert.Equal(t, `[2,{"id":"`+sparks[0]+`","name":"p0","discipline":"Sailing"}]`, made.field("data.[sparkCount,sparks.0]").Raw)
	id := made.text("data.id")
	own := []object{{"name": "Own", "sparkIds": sparks[2:]}}
	panel := panelsPath + "/" + s.admin.post(panelsPath, object{"name": "P", "groupIds": []string{id, id}, "groupConfigs": own}).text("data.id")
	assert.Equal(t, []string{"Crew"}, fieldOfEach(s.admin.list(groupsPath), "name"))

	s.model.Respond(ownNumber)
	s.admin.delete("/api/v1/sparks/first").expect(http.StatusNoContent)
	s.admin.put(groupsPath+"/"+id, object{"name": "Sailors"}).expect(http.StatusOK)
	s.admin.put(groupsPath+"/"+id, object{"sparkIds": sparks[1:]}).expect(http.StatusOK)
	narrowed := object{"question": "Q", "type": "scale", "min": 0, "max": 10, "stream": false, "groupIds": []string{id}}
	assert.Equal(t, `[["Sailors","1.5"]]`, s.admin.post(panel+"/ask", narrowed).field("data.groups.#.[group,value]").Raw)

	s.admin.delete(groupsPath + "/" + id).expect(http.StatusNoContent)
	s.admin.get(groupsPath + "/" + id).expect(http.StatusNotFound)
	s.admin.post(panel+"/ask", narrowed).refuses(http.StatusBadRequest, "groupIds[0] is not a group of this panel")
	assert.Equal(t, `[["Own"],"Sailors: 1.5"]`, s.admin.get(panel).field("data.[groups.#.name,messages.1.content]").Raw)
}

func TestBadGroupsPanelsAndQuestionsAreRefusedByName(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	sparks := s.admin.newPanelists(5)
	ask := s.admin.newPanel(sparks) + "/ask"
	crowd := slices.Repeat([]object{{"name": "g", "sparkIds": sparks}}, 41)
	for _, bad := range []struct {
		path string
		body object
		text string
	}{
		{groupsPath, object{"sparkIds": sparks}, "name is required"},
		{groupsPath, object{"name": "g"}, "sparkIds must have from 1 to 200"},
		{panelsPath, object{"name": "p"}, "groupIds and groupConfigs"},
		{panelsPath, object{"name": "p", "groupConfigs": []object{{"sparkIds": sparks}}}, "groupConfigs[0].name is required"},
		{panelsPath, object{"name": "p", "groupConfigs": crowd}, "205 sparks together; the most is 200"},
		{ask, object{"question": " "}, "question is required"},
		{ask, object{"question": strings.Repeat("x", 10_001)}, "at most 10000 characters"},
		{ask, object{"question": "q", "type": "ranking"}, "type must be"},
		{ask, object{"question": "q", "type": "scale", "max": 5}, "min, max"},
		{ask, object{"question": "q", "min": 1, "max": 5}, "min, max"},
		{ask, object{"question": "q", "type": "scale", "min": 5, "max": 5}, "min must be less than max"},
		{ask, object{"question": "q", "options": []string{"a", "b"}}, "options needs"},
		{ask, object{"question": "q", "type": "categorical", "options": []string{"a", "a"}}, "options[1] repeats"},
		{ask, object{"question": "q", "groupIds": []string{}}, "no group to ask"},
		{ask, object{"question": "q", "model": "gpt-5"}, "model and provider"},
		{ask, object{"question": "q", "type": "qualitative", "model": "m", "provider": "nobody"}, "Unsupported provider"},
	} {
		s.admin.post(bad.path, bad.body).refuses(http.StatusBadRequest, bad.text)
	}
	s.admin.post(groupsPath, object{"name": "g", "sparkIds": []string{sparks[0], "no such"}}).refuses(http.StatusNotFound, `sparkIds[1]: Spark not found: "no such"`)
	s.admin.post(panelsPath, object{"name": "p", "groupIds": []string{"없음"}}).refuses(http.StatusNotFound, "groupIds[0]")
	s.admin.get(strings.Replace(ask, "/ask", "/export?format=pdf", 1)).refuses(http.StatusBadRequest, "format must be csv")
	assert.Empty(t, s.model.Calls())
	assert.Len(t, s.admin.list(panelsPath), 1)
}

func TestAPanelIsExportedForASpreadsheet(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	sparks := s.admin.newPanelists(1)
	panel := s.admin.newPanel(sparks)
	s.model.Script(replying(object{"reasons": "=1+1", "value": "3-5"}), replying(object{"reasons": "좋아요, \"정말\"\n둘째 줄", "value": -2}))
	s.admin.post(panel+"/ask", object{"question": "몇 번?", "type": "categorical", "options": []string{"1-2", "3-5"}}).expect(http.StatusOK)
	s.admin.post(panel+"/ask", object{"question": "@home", "type": "scale", "min": -2, "max": 2}).expect(http.StatusOK)

	exported := s.admin.get(panel + "/export?format=csv").expect(http.StatusOK)
	assert.Equal(t, "text/csv; charset=utf-8", exported.header.Get("Content-Type"))
	assert.Contains(t, exported.header.Get("Content-Disposition"), ".csv")
	text, hasMark := strings.CutPrefix(exported.body, "\uFEFF")
	assert.True(t, hasMark)
	rows, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	require.NoError(t, err)
	require.Len(t, rows, 3)
	assert.Equal(t, []string{"몇 번?", "categorical", "g0", sparks[0], "p0", "", "'3-5", "", "'=1+1"}, rows[1][2:])
	assert.Equal(t, []string{"'@home", "scale", "g0", sparks[0], "p0", "", "-2", "", "좋아요, \"정말\"\n둘째 줄"}, rows[2][2:])
}
