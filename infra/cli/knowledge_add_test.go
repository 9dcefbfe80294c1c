package cli_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"parley/infra/cli"
)

func TestPruningKeepsAFileThatIsStillInTheFolder(t *testing.T) {
	s := newShell(t, nil)
	t.Chdir(t.TempDir())
	writeFile(t, "docs", "hours.md", "Dawn to dusk.")
	// A folder gives neither of these.
	named := []string{writeFile(t, "docs", "tides.json", `{"high": "noon"}`), writeFile(t, "docs", ".plan.md", "A new quay.")}
	s.ok("knowledge", "add", "ada", named[0], named[1])

	s.ok("knowledge", "add", "ada", "docs", "--prune")
	assert.ElementsMatch(t, []string{"docs/hours.md", "docs/tides.json", "docs/.plan.md"}, s.externalIDs(""))

	require.NoError(t, os.Remove(named[0]))
	s.ok("knowledge", "add", "ada", "docs", "--prune")
	assert.ElementsMatch(t, []string{"docs/hours.md", "docs/.plan.md"}, s.externalIDs(""))
}

func TestAFileIsReadAgainWhenItIsGivenAnotherType(t *testing.T) {
	s := newShell(t, nil)
	menu := writeFile(t, t.TempDir(), "menu.txt", "Soup: \xe1\xee\xf0\xf9")
	add := func(charset string) string {
		return words(s.ok("knowledge", "add", "ada", menu, "--type", "text/plain; charset="+charset).out)
	}
	add("windows-1252")

	assert.Equal(t, "replace menu.txt", add("windows-1251"))
	assert.Contains(t, s.ok("knowledge", "search", "ada", "soup").out, "борщ")
	assert.Equal(t, "unchanged menu.txt", add("windows-1251"))
	assert.Equal(t, "unchanged menu.txt", words(s.ok("knowledge", "add", "ada", menu).out))
}

func TestAFilterThatNamesAKeyTwiceIsRefused(t *testing.T) {
	result := newShell(t, nil).run("sparks", "update", "ada", "--guest-filter", "audience=public,audience=staff")
	assert.Equal(t, cli.ExitUsage, result.code)
	assert.Contains(t, result.log, "each key once")
}
