package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"parley/infra/client"
	"parley/shared/stage/answering"
)

// The usual size. A tour multiplies each, but never both the count of things and their length.
const (
	// usualEntries are in each list before the tour adds its own, so ten times as many fit a page.
	usualEntries  = 9
	usualMessages = 20
	usualTurns    = 3 // of a thread or a page's chat
	usualChats    = 2 // of one end user
	usualMemories = 5
	usualMembers  = 5 // of a group or a team
	sparkBytes    = 1000
	itemBytes     = 5000

	tenfold = 10
)

// timings are by route or by command.
type timings map[string]samples

// bySize has the timings at the usual size, and at ten times that.
type bySize [2]timings

func (s bySize) cells(name string) []string {
	return []string{number(ms(s[0][name].median())), number(ms(s[1][name].median()))}
}

func (s bySize) ratio(name string) float64 { return ms(s[1][name].median()) / ms(s[0][name].median()) }

// addSteepest holds all to one target, by judging the one that grows most.
func (b *bench) addSteepest(t *table, through string, taken bySize) {
	const most = tenfold * sameCost
	name := slices.MaxFunc(slices.Sorted(maps.Keys(taken[0])), func(a, b string) int { return cmp.Compare(taken.ratio(a), taken.ratio(b)) })
	target := b.report.judge("Ten times the size, through "+through+": "+name, taken.ratio(name) <= most, "at most %g×", most)
	t.add(through, "`"+name+"`", times(taken.ratio(name)), target)
}

// tour uses a stage as one client would, at a size. After its first failure it does nothing.
type tour struct {
	*server
	ctx      context.Context
	prose    *prose
	size     int
	patterns *http.ServeMux
	taken    timings
	err      error

	// What stock has made.
	members, mates []string
	team           string // the caller's
	library        string // a spark with knowledge
}

func (b *bench) newTour(ctx context.Context, s *server, size int) *tour {
	t := &tour{server: s, ctx: ctx, prose: b.prose, size: size, patterns: http.NewServeMux(), taken: timings{}}
	for _, route := range answering.Unwired().Routes() {
		t.patterns.Handle(route.Method+" "+route.Path, http.NotFoundHandler())
	}
	return t
}

// A host gives use an empty stage.
type host func(ctx context.Context, use func(*server) error) error

func (b *bench) withParley(ctx context.Context, use func(*server) error) error {
	return withServers(ctx, []starter{b.startParley}, func(servers []*server) error { return use(servers[0]) })
}

func (b *bench) withFunctions(ctx context.Context, use func(*server) error) error {
	return b.withCloud(ctx, "functions-"+rand.Text(), func(c cloud) error { return c.withGateway(ctx, use) })
}

// tourAtBothSizes stocks a stage for each size, and visits each count times.
func (b *bench) tourAtBothSizes(ctx context.Context, withStage host, count int, visit func(*tour)) (taken bySize, err error) {
	err = withStage(ctx, func(first *server) error {
		return withStage(ctx, func(second *server) error {
			usual, large := b.newTour(ctx, first, 1), b.newTour(ctx, second, tenfold)
			usual.untimed(usual.stock)
			large.untimed(large.stock)
			// The two take turns, so that a slow spell of the machine falls on both.
			for range count {
				visit(usual)
				visit(large)
			}
			taken = bySize{usual.taken, large.taken}
			return errors.Join(usual.err, large.err)
		})
	})
	return taken, err
}

func (t *tour) time(name string, do func() (samples, error)) {
	if t.err != nil {
		return
	}
	taken, err := do()
	if err != nil {
		t.err = fmt.Errorf("%s, at %d×: %w", name, t.size, err)
	}
	t.taken[name] = append(t.taken[name], taken...)
}

// untimed makes and checks calls that only prepare for others.
func (t *tour) untimed(do func()) {
	kept := t.taken
	t.taken = timings{}
	do()
	t.taken = kept
}

func (t *tour) text(usualBytes int) string { return t.prose.text(usualBytes * t.size) }

func (t *tour) history() []client.Object { return t.prose.history(usualMessages*t.size, messageBytes) }

// stock fills every list.
func (t *tour) stock() {
	named := client.Object{"name": "Stock"}
	me, err := client.Data[identified](t.ctx, t.api, http.MethodGet, "/api/v1/auth/me", nil)
	t.err = err
	t.team = t.create(teamsPath, named)
	t.join(t.team, me.ID)
	t.library = t.create(sparksPath, client.Object{"name": "Library", "slug": "library"})
	var sparks, accounts []string
	for range usualEntries * t.size {
		sparks = append(sparks, t.create(sparksPath, client.Object{"name": "Stock", "systemPrompt": t.prose.text(sparkBytes)}))
		accounts = append(accounts, t.create(accountsPath, named))
	}
	t.members, t.mates = sparks[:usualMembers*t.size], accounts[:usualMembers*t.size]
	for range usualEntries * t.size {
		t.create(keysPath, named)
		t.create(teamsPath, named)
		t.expect("", http.MethodPost, uploadsPath, client.Object{"name": "notes.txt", "size": 100})
		group := t.create(groupsPath, client.Object{"name": "Stock", "sparkIds": sparks[:usualMembers]})
		t.create(panelsPath, client.Object{"name": "Stock", "groupIds": []string{group}})
		t.answer(runQuestion(agentPath+":run", t.createThread(""), t.prose.text(smallBytes)))

		chat := chatsPath + "/" + t.create(chatsPath, client.Object{"sparkId": spark})
		t.generate(chat+"/messages", chatMessage)
		answer, _ := t.lastTurn(chat)
		t.expect("", http.MethodPut, chat+"/messages/"+answer+"/feedback", client.Object{"rating": "up"})

		knowledge := sparksPath + "/" + t.library + "/knowledge"
		t.await(knowledge+"/"+t.create(knowledge, client.Object{"text": t.prose.text(itemBytes)}), `"status":"ready"`)
	}
}

// stockEndUser gives an end user chats, uploads, and memories with a new spark, whose id it returns.
func (t *tour) stockEndUser(user string) (friend string) {
	t.untimed(func() {
		friend = t.create(sparksPath, client.Object{"name": "Friend", "memory": "endUser"})
		for range usualChats*t.size - 1 {
			chat := t.create(chatsPath, client.Object{"sparkId": spark, "endUserId": user})
			t.expect("messageIds", http.MethodPost, chatsPath+"/"+chat+"/import", client.Object{"messages": t.prose.history(earlierMessages, messageBytes)})
			t.expect("", http.MethodPost, uploadsPath, client.Object{"name": "notes.txt", "size": 100, "endUserId": user})
		}
		for range usualMemories*t.size - 1 {
			t.create(endUsersPath+"/"+user+"/memories", client.Object{"sparkId": friend, "text": t.prose.text(smallBytes)})
		}
	})
	return friend
}

// await reads a path until its reply holds a text.
func (t *tour) await(path, text string) {
	t.untimed(func() {
		for began := time.Now(); t.err == nil && !strings.Contains(string(t.expect("", http.MethodGet, path, nil)), text); {
			if time.Since(began) > settleWait {
				t.err = fmt.Errorf("%s never held %s", path, text)
			}
			time.Sleep(2 * time.Millisecond)
		}
	})
}
