package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"parley/infra/client"
)

const (
	commandTours = 3
	// The usual folder that `parley knowledge add` is given.
	usualFiles, fileBytes = 10, 10_000
	// untimedCommands ask AWS, need a real model, or talk to no stage.
	untimedCommands = "dev doctor setup bootstrap smoke completion help"
)

// commandTour runs the command against a stage that a tour has stocked.
type commandTour struct {
	*tour
	bench *bench
}

// command times the command from exec to exit, against a running `parley dev`.
func (b *bench) command(ctx context.Context) error {
	small := b.inputs(workloads()[0])
	took, _, err := coldStart(ctx, b.startParley, func(ctx context.Context, s *server) (samples, error) { return small.on(s)(ctx) })
	if err != nil {
		return err
	}
	taken, err := b.tourAtBothSizes(ctx, b.withParley, commandTours, func(t *tour) { commandTour{t, b}.runAll() })
	if err != nil {
		return err
	}
	times := newTable("Median, ms", "Usual", "10×")
	times.add("`parley dev`, from an empty folder to its first reply", number(ms(took)), "")
	for _, name := range slices.Sorted(maps.Keys(taken[0])) {
		words, note, _ := strings.Cut(name, ",")
		times.add(append([]string{strings.TrimSuffix("`parley "+words+"`,"+note, ",")}, taken.cells(name)...)...)
	}
	steepest := newTable("Through", "The command that grows most", "Ratio", "Target")
	b.addSteepest(steepest, "`parley`", taken)
	b.report.publish("command", steepest, times)
	return nil
}

// run runs a command whose output must hold a text. In its name, what follows a comma is only a note.
func (t commandTour) run(text, name string, arguments ...string) (output []byte) {
	t.time(name, func() (samples, error) {
		words, _, _ := strings.Cut(name, ",")
		variables := []string{"PARLEY_URL=" + t.api.URL, "PARLEY_KEY=" + key}
		command, err := t.bench.prepare(t.ctx, variables, t.bench.binary("parley"), append(strings.Fields(words), arguments...)...)
		if err != nil {
			return nil, err
		}
		command.Dir = t.bench.scratch
		return timed(func() error {
			if output, err = command.CombinedOutput(); err != nil || !strings.Contains(string(output), text) {
				return fmt.Errorf("it ended with %s, and printed: %.500s", command.ProcessState, output)
			}
			return nil
		})
	})
	return output
}

// create returns the id of what was made.
func (t commandTour) create(name string, arguments ...string) string {
	id := regexp.MustCompile(`"id": ?"([^"]+)"`).FindSubmatch(t.run(`"id"`, name, append(arguments, "--json")...))
	if id == nil {
		return ""
	}
	return string(id[1])
}

// requireAll fails if the shell's completion offers a command that has not been timed.
func (t commandTour) requireAll(parent string) {
	var offered []byte
	t.untimed(func() { offered = t.run("", "__complete "+parent, "") })
	matches := regexp.MustCompile(`(?m)^([a-z-]+)\t`).FindAllSubmatch(offered, -1)
	if len(matches) == 0 {
		t.err = cmp.Or(t.err, fmt.Errorf("parley %s is not measured; add it to the tour", parent))
	}
	for _, match := range matches {
		name := strings.TrimSpace(parent + " " + string(match[1]))
		if t.taken[name] == nil && !slices.Contains(strings.Fields(untimedCommands), name) {
			t.requireAll(name)
		}
	}
}

func (t commandTour) runAll() {
	t.run("Usage", "--help")
	t.runAccounts()
	t.runSparks()
	t.runChats()
	t.runPanels()
	t.run(chatModel, "usage")
	t.requireAll("")
}

func (t commandTour) runAccounts() {
	t.run("true", "accounts me")
	made := t.create("keys create", "Bench")
	t.run(made, "keys list")
	t.run("Revoked", "keys revoke", made)

	team := t.create("teams create", "Bench")
	t.join(team, t.mates...)
	t.run(team, "teams list")
	t.run("Renamed", "teams update", team, "--name", "Renamed")
	mate := t.create("accounts create", "Mate", "--team", t.team)
	t.run(mate, "accounts list")
	t.run("Renamed", "accounts update", mate, "--name", "Renamed")
	t.run("Shared", "sparks share", spark, mate)
	t.run("not shared", "sparks unshare", spark, mate)
	t.run("Deleted", "accounts delete", mate, "--yes")
	t.run("Deleted", "teams delete", team, "--yes")
}

func (t commandTour) runSparks() {
	slug := strings.ToLower(rand.Text())
	notes, export := filepath.Join(t.bench.scratch, slug), filepath.Join(t.bench.scratch, slug+"-export")
	t.err = cmp.Or(t.err, os.Mkdir(notes, 0o700))
	for i := range usualFiles * t.size {
		t.err = cmp.Or(t.err, os.WriteFile(filepath.Join(notes, fmt.Sprintf("note-%d.md", i)), []byte(t.prose.text(fileBytes)), 0o600))
	}
	last := fmt.Sprintf("note-%d.md", usualFiles*t.size-1)

	id := t.create("sparks create", "Bench", "--slug", slug, "--prompt", t.text(sparkBytes))
	t.run(id, "sparks list")
	t.run(id, "sparks show", slug)
	t.run("Renamed", "sparks update", slug, "--name", "Renamed")
	t.run(last, "knowledge add", slug, notes)
	t.run("unchanged", "knowledge add, unchanged", slug, notes)
	t.run(last, "knowledge list", slug)
	t.run("note-", "knowledge search", slug, t.text(smallBytes))
	t.run("", "sparks export", slug, export)
	t.run("", "sparks apply, unchanged", export)
	t.run("Deleted", "knowledge delete", slug, slug+"/"+last)
	t.run("Deleted", "sparks delete", slug, "--yes")
	t.run(last, "sparks apply", export)
	t.untimed(func() { t.remove(sparksPath + "/" + slug) })
}

func (t commandTour) runChats() {
	user := rand.Text()
	friend := t.stockEndUser(user)
	var chat string
	t.untimed(func() {
		chat = t.tour.create(chatsPath, client.Object{"sparkId": spark, "endUserId": user})
		t.expect("messageIds", http.MethodPost, chatsPath+"/"+chat+"/import", client.Object{"messages": t.history()})
		t.await(chatsPath+"/"+chat+"/context", `"pending":false`)
	})
	asked := newTicket(shortReply)
	t.run(asked.rest(), "chat", spark, "--resume", chat, t.text(smallBytes)+asked.String())
	t.run(chatModel, "trace", chat)
	t.run("up", "feedback list")
	t.run("expires", "end-users token", append([]string{user}, t.members[:t.size]...)...)
	t.run("20", "end-users limits", user, "--rate-limit", "20")
	memory := t.create("memories add", user, friend, "Has a cat.")
	t.run(memory, "memories list", user)
	t.run("dog", "memories edit", user, memory, "Has a dog.")
	t.run("Deleted", "memories delete", user, memory)
}

func (t commandTour) runPanels() {
	group := t.create("groups create", "Bench", "--sparks", strings.Join(t.members, ","))
	t.run(group, "groups list")
	t.run("Renamed", "groups update", group, "--name", "Renamed")
	id := t.create("panels create", "Bench", "--group", group)
	t.run(fmt.Sprintf("(%d answered)", len(t.members)), "panels ask", "Bench", panelScale+"?", "--scale", "1-10", "--model", "openai/"+panelModel)
	t.run(id, "panels list")
	t.run(panelScale, "panels show", "Bench")
	t.run(panelScale, "panels export", "Bench")
	t.run("Deleted", "panels delete", "Bench", "--yes")
	t.run("Deleted", "groups delete", group, "--yes")
}
