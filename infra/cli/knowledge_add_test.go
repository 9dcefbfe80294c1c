package cli_test

import (
	"os"
	"path/filepath"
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

func TestPruningAFolderLeavesAnotherOfItsName(t *testing.T) {
	s := newShell(t, nil)
	t.Chdir(t.TempDir())
	folders := map[string]string{"inside": "docs", "first": filepath.Join(t.TempDir(), "docs"), "second": filepath.Join("..", "second", "docs")}
	for name, folder := range folders {
		writeFile(t, folder, name+".md", "Dawn to dusk.")
		gone := writeFile(t, folder, name+"-gone.md", "Two boats.")
		s.ok("knowledge", "add", "ada", folder)
		require.NoError(t, os.Remove(gone))
	}
	for name, folder := range folders {
		assert.Equal(t, "unchanged docs/"+name+".md delete docs/"+name+"-gone.md", words(s.ok("knowledge", "add", "ada", folder, "--prune").out))
	}
}

func TestAnItemWithNoCollectionIsUnchangedAndNoOutsideFolderPrunesIt(t *testing.T) {
	s := newShell(t, nil)
	folder := filepath.Join(t.TempDir(), "docs")
	s.ok("knowledge", "add", "ada", writeFile(t, folder, "hours.md", "Dawn to dusk."), "--external-id", "docs/hours.md")
	s.ok("knowledge", "add", "ada", writeFile(t, t.TempDir(), "boats.md", "Two boats."), "--external-id", "docs/boats.md")

	pruned := s.ok("knowledge", "add", "ada", folder, "--prune")
	assert.Equal(t, "unchanged docs/hours.md", words(pruned.out))
	assert.Contains(t, pruned.log, "Kept, as it may be from another folder of this name: docs/boats.md")
}

func TestPruningASitemapFileLeavesAnotherOfItsName(t *testing.T) {
	site := newHelpCentre(t)
	s := site.shell(t)
	for _, page := range []string{"/ferry", "/pilot"} {
		site.write(page, "It sails on Mondays.")
		sitemap := writeFile(t, t.TempDir(), "sitemap.xml", "<urlset><url><loc>"+site.URL+page+"</loc></url></urlset>")
		s.ok("knowledge", "add", "ada", sitemap, "--prune")
	}
	assert.ElementsMatch(t, []string{"/ferry", "/pilot"}, s.externalIDs(site.URL))
}
