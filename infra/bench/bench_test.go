package main

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOnlyTheWholeAnswerToATicketPasses(t *testing.T) {
	asked, other := ticket{id: 1, tokens: 5}, ticket{id: 2, tokens: 5}
	seen := echo{promptBytes: 321, arrived: time.UnixMicro(99)}
	right := asked.echo(seen) + asked.rest()
	got, err := asked.check(right)
	require.NoError(t, err)
	assert.Equal(t, seen, got)
	for _, wrong := range []string{"", "Internal error", right[:len(right)-1], right + right, other.echo(seen) + other.rest()} {
		_, err := asked.check(wrong)
		assert.Error(t, err, wrong)
	}
}

func TestEveryWorkloadIsAnsweredByTheMock(t *testing.T) {
	provider := httptest.NewServer(http.HandlerFunc(new(mock).complete))
	defer provider.Close()
	b := &bench{prose: newProse(1, 1)}
	for _, w := range workloads() {
		taken, err := b.inputs(w).on(&server{api: newClient(provider.URL), model: chatModel})(t.Context())
		require.NoError(t, err, w.name)
		assert.GreaterOrEqual(t, taken[0].promptBytes, int64(w.size*9/10), w.name)
		assert.Equal(t, w.streamed, taken[0].firstToken > 0, w.name)
	}
}

func TestALeadMustBeTwofoldWhereTheFloorsIs(t *testing.T) {
	for want, cpus := range map[string][]time.Duration{
		"1.25× at least 1×: met":        {80, 800, 900, 100, 60},
		"0.80× at least 1×: **missed**": {125, 800, 900, 100, 60},
		"1.25× at least 2×: **missed**": {80, 800, 900, 100, 50},
		"2.00× at least 2×: met":        {50, 800, 900, 100, 40},
		"2.00× at least 3×: **missed**": {50, 140, 900, 100, 40},
	} {
		var servers []*server
		var measured []figures
		for i, name := range []string{parleyName, portkeyName, liteLLMName, tensorZeroName, floorName} {
			servers = append(servers, &server{name: name})
			measured = append(measured, figures{cost: cost{cpu: cpus[i] * time.Millisecond, perSecond: 1}})
		}
		compared := newComparison(&report{}, servers)
		compared.add(workload{targets: targets{cpu: 3}}, measured)
		assert.Equal(t, want, strings.Join(compared.cpu.rows[0][6:], " "))
	}
}

func TestBlocksReplaceOnlyWhatIsBetweenTheirMarkers(t *testing.T) {
	page, err := fillBlocks("a\n<!-- bench:x -->\nold\n<!-- /bench:x -->\nb\n", map[string]string{"x": "new\n"})
	require.NoError(t, err)
	assert.Equal(t, "a\n<!-- bench:x -->\n\nnew\n\n<!-- /bench:x -->\nb\n", page)
	_, err = fillBlocks(page, map[string]string{"y": "new\n"})
	assert.ErrorContains(t, err, "no markers")
}

func TestStreamsCountAsOpenOnlyWhileTheyOverlap(t *testing.T) {
	stream := func(first, end time.Duration) sample { return sample{firstToken: first, total: end} }
	assert.Equal(t, 2, mostAtOnce(samples{stream(1, 4), stream(2, 6), stream(5, 7), stream(8, 9)}))
}
