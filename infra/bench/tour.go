package main

import (
	"cmp"
	"crypto/rand"
	"net/http"
	"regexp"

	"github.com/go-json-experiment/json"

	"parley/infra/client"
)

const (
	accountsPath = "/api/v1/admin/accounts"
	teamsPath    = "/api/v1/admin/teams"
	keysPath     = "/api/v1/api-keys"
	sparksPath   = "/api/v1/sparks"
	chatsPath    = "/api/v1/chats"
	endUsersPath = "/api/v1/end-users"
	uploadsPath  = "/api/v1/uploads"
	groupsPath   = "/api/v1/groups"
	panelsPath   = "/api/v1/panels"
)

func (t *tour) visitAll() {
	t.get("/healthz", "")
	t.get("/api/v1/openapi.json", `"openapi"`)
	t.visitAccounts()
	t.visitSparks()
	t.visitKnowledge()
	t.visitChats()
	t.visitPanels()
	t.visitResponses()
	t.visitUIMessages()
	t.visitThreads("")
	t.visitThreads(snowflakePrefix)
	t.get("/api/v1/usage", chatModel)
}

// join puts accounts in a team.
func (t *tour) join(team string, accounts ...string) {
	t.untimed(func() {
		for _, id := range accounts {
			t.expect(team, http.MethodPatch, accountsPath+"/"+id, client.Object{"teamId": team})
		}
	})
}

func (t *tour) visitAccounts() {
	named := client.Object{"name": "Bench"}
	t.get("/api/v1/auth/me", `"isAdmin":true`)
	made := t.create(keysPath, named)
	t.list(keysPath, made)
	t.remove(keysPath + "/" + made)

	team := t.create(teamsPath, named)
	t.join(team, t.mates...)
	t.list(teamsPath, team)
	t.rename(http.MethodPatch, teamsPath+"/"+team)
	mate := t.create(accountsPath, client.Object{"name": "Mate", "teamId": t.team})
	t.rename(http.MethodPatch, accountsPath+"/"+mate)
	t.list(accountsPath, mate)

	share := sparksPath + "/" + spark + "/shares/" + mate
	t.expect("", http.MethodPut, share, nil)
	t.remove(share)
	t.remove(accountsPath + "/" + mate)
	t.remove(teamsPath + "/" + team)
}

func (t *tour) visitSparks() {
	id := t.create(sparksPath, client.Object{"name": "Bench", "systemPrompt": t.text(sparkBytes)})
	path := sparksPath + "/" + id
	t.get(path, id)
	t.list(sparksPath, id)
	t.get("/api/v1/openai/models", id)
	t.get("/api/v1/openai/models/"+id, id)
	t.rename(http.MethodPut, path)
	messages := func(text string) []client.Object {
		return append(t.history(), client.Object{"role": "user", "content": text})
	}
	t.generate("/api/v1/openai/chat/completions", func(text string) client.Object { return client.Object{"model": id, "messages": messages(text)} })
	t.generate(path+"/completion", func(text string) client.Object { return client.Object{"messages": messages(text)} })
	t.remove(path)
}

func (t *tour) visitKnowledge() {
	path, text := sparksPath+"/"+t.library+"/knowledge", t.text(itemBytes)
	item := t.create(path, client.Object{"text": text})
	t.await(path+"/"+item, `"status":"ready"`)
	t.list(path, item)
	t.get(path+"/"+item, item)
	t.expect(item, http.MethodPost, path+"/search", client.Object{"query": text[:smallBytes*t.size]})
	t.get(path+"/"+item+"/source", `"url"`)
	t.remove(path + "/" + item)
}

func chatMessage(text string) client.Object { return client.Object{"content": text} }

func (t *tour) visitChats() {
	user := rand.Text()
	friend := t.stockEndUser(user)
	id := t.create(chatsPath, client.Object{"sparkId": spark, "endUserId": user})
	path := chatsPath + "/" + id
	t.get(path, id)
	t.list(chatsPath, id)
	t.rename(http.MethodPatch, path)
	t.expect("messageIds", http.MethodPost, path+"/import", client.Object{"messages": t.history()})
	t.await(path+"/context", `"pending":false`)
	t.generate(path+"/messages", chatMessage)
	t.list(path+"/messages", echoPrefix)
	t.get(path+"/context?q=hello", echoPrefix)
	t.expect(echoPrefix, http.MethodPost, path+"/context", chatMessage(t.text(smallBytes)))
	t.visitAnswer(path)
	t.visitEndUser(endUsersPath+"/"+user, friend)

	t.expect(user, http.MethodPost, uploadsPath, client.Object{"name": "notes.txt", "size": 100, "path": user})
	t.list(uploadsPath, user)
	t.remove(uploadsPath + "?path=" + user)

	t.get(endUsersPath+"/"+user+"/export", echoPrefix)
	t.remove(path)
	t.remove(endUsersPath + "/" + user)
	t.get(endUsersPath+"/"+user+"/erasure", `"data"`)
	t.await(endUsersPath+"/"+user+"/erasure", `"done"`)
	t.untimed(func() { t.remove(sparksPath + "/" + friend) })
}

// lastTurn gives the ids of a chat's last two messages.
func (t *tour) lastTurn(chat string) (answer, question string) {
	messages, err := client.Data[[]identified](t.ctx, t.api, http.MethodGet, chat+"/messages", nil)
	if t.err = cmp.Or(t.err, err); t.err != nil {
		return "", ""
	}
	return messages[0].ID, messages[1].ID
}

// visitAnswer leaves the chat's last answer as it is, and deletes its question.
func (t *tour) visitAnswer(chat string) {
	answer, question := t.lastTurn(chat)
	path := chat + "/messages/" + answer
	t.get(path+"/trace", chatModel)
	t.expect("", http.MethodPut, path+"/feedback", client.Object{"rating": "up", "comment": t.text(smallBytes)})
	t.list("/api/v1/feedback", answer)
	t.remove(path + "/feedback")
	t.get(chat+"/stream", "")
	t.conflict(http.MethodPost, chat+"/cancel")
	t.remove(chat + "/messages/" + question)
}

func (t *tour) visitEndUser(path, friend string) {
	t.expect(`"token"`, http.MethodPost, path+"/tokens", client.Object{"sparkIds": t.members[:t.size]})
	t.expect("20", http.MethodPut, path+"/limits", client.Object{"rateLimit": 20})
	t.get(path+"/limits", "20")
	memory := t.create(path+"/memories", client.Object{"sparkId": friend, "text": "Has a cat."})
	t.list(path+"/memories", memory)
	t.expect("dog", http.MethodPatch, path+"/memories/"+memory, client.Object{"text": "Has a dog."})
	t.remove(path + "/memories/" + memory)
}

func (t *tour) visitPanels() {
	group := t.create(groupsPath, client.Object{"name": "Bench", "sparkIds": t.members})
	t.list(groupsPath, group)
	t.get(groupsPath+"/"+group, group)
	t.expect("Renamed", http.MethodPut, groupsPath+"/"+group, client.Object{"name": "Renamed", "sparkIds": t.members})
	id := t.create(panelsPath, client.Object{"name": "Bench", "groupIds": []string{group}})
	path := panelsPath + "/" + id
	t.expect(`"failed":[]`, http.MethodPost, path+"/ask", onScale(panelQuestion(panelScale+"?", panelModel)))
	t.list(panelsPath, id)
	t.get(path, panelScale)
	t.get(path+"/export", panelScale)
	t.remove(path)
	t.remove(groupsPath + "/" + group)
}

func (t *tour) visitResponses() {
	idIn := func(reply []byte) string {
		var made struct {
			ID     string `json:"id"`
			LastID string `json:"last_id"`
		}
		// A reply that is no JSON leaves no id, and the next call fails.
		_ = json.Unmarshal(reply, &made)
		return made.ID + made.LastID
	}
	id := idIn(t.expect("conv_", http.MethodPost, conversationsPath, nil))
	path := conversationsPath + "/" + id
	t.get(path, id)
	t.expect("Renamed", http.MethodPost, path, client.Object{"metadata": client.Object{"name": "Renamed"}})
	item := idIn(t.expect("msg_", http.MethodPost, path+"/items", client.Object{"items": t.history()}))
	input := t.text(smallBytes) + newTicket(shortReply).String()
	response := responsesPath + "/" + idIn(t.expect(echoPrefix, http.MethodPost, responsesPath, client.Object{"model": spark, "conversation": id, "input": input}))
	t.list(path+"/items", echoPrefix)
	t.get(path+"/items/"+item, item)
	t.get(response, echoPrefix)
	t.list(response+"/input_items", item)
	t.remove(path + "/items/" + item)
	t.remove(response)
	t.remove(path)
}

func (t *tour) visitUIMessages() {
	id := rand.Text()
	say := func(text string) {
		message := uiMessage(rand.Text(), "user", text+newTicket(shortReply).String())
		t.expect(echoPrefix, http.MethodPost, uiPath, client.Object{"id": id, "messages": []client.Object{message}})
	}
	t.untimed(func() {
		for range usualTurns*t.size - 1 {
			say(t.prose.text(smallBytes))
		}
	})
	say(t.text(smallBytes))
	t.list(uiPath+"/"+id+"/messages", echoPrefix)
	t.get(uiPath+"/"+id+"/stream", "")
	t.expect("", http.MethodPost, uiPath+"/"+id+"/stop", nil)
}

func (t *tour) createThread(prefix string) string {
	// The id is the reply's first number, in both of its shapes.
	return string(regexp.MustCompile(`\d+`).Find(t.expect("", http.MethodPost, prefix+threadsPath, nil)))
}

func (t *tour) visitThreads(prefix string) {
	id := t.createThread(prefix)
	path := prefix + threadsPath + "/" + id
	t.untimed(func() {
		for range usualTurns * (t.size - 1) {
			t.answer(runQuestion(agentPath+":run", id, t.prose.text(smallBytes)))
		}
	})
	for _, route := range []string{"/api/v2/cortex/agent:run", agentPath + ":run", agentPath + "/versions/1:run"} {
		t.answer(runQuestion(prefix+route, id, t.text(smallBytes)))
	}
	t.get(path+"?page_size=100", echoPrefix)
	t.get(prefix+threadsPath, id)
	t.expect("successfully updated", http.MethodPost, path, client.Object{"thread_name": "Renamed"})
	t.expect(id, http.MethodPost, prefix+threadsPath+"/search", client.Object{"query": "Renamed"})

	run := prefix + "/api/v2/cortex/agent/runs/" + id + "-1"
	t.get(run, echoPrefix)
	t.conflict(http.MethodPost, run+"/cancel")
	t.conflict(http.MethodPost, run+"/steer")
	t.conflict(http.MethodDelete, run+"/steer/1")
	t.remove(path)
}
