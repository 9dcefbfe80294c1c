//go:build clients

package clients

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"parley/infra/dev"
	"parley/shared/llm/llmtest"
)

var (
	shellBlock   = regexp.MustCompile("(?s)```sh\n(.*?)```")
	citationMark = regexp.MustCompile(`\[cite:\w+\]`)
)

// strictShell stops at a failed request, also within a pipe or a substitution.
const strictShell = `set -euo pipefail
shopt -s inherit_errexit
curl() { command curl --fail-with-body "$@"; }
`

func TestTheManualsShellExamplesWork(t *testing.T) {
	for _, page := range []string{
		"README.md", "docs/api.md", "docs/tools.md", "docs/attachments.md", "docs/knowledge.md", "docs/accounts.md", "docs/erasure.md",
		"docs/runs.md", "docs/clients.md", "docs/end-users.md", "docs/memories.md", "docs/threads.md", "docs/panels.md",
		"infra/clients/testdata/first-manual.md",
	} {
		t.Run(page, func(t *testing.T) {
			text, err := os.ReadFile(filepath.Join("..", "..", page))
			require.NoError(t, err)
			script := ""
			for _, block := range shellBlock.FindAllSubmatch(text, -1) {
				script += string(block[1])
			}
			fakes := llmtest.NewServer()
			t.Cleanup(fakes.Close)
			fakes.Respond(func(call llmtest.Call) llmtest.Reply {
				if strings.Contains(call.System, "taking part in a survey") {
					return llmtest.Reply{Text: `{"reasons": "It saves time.", "value": 8}`}
				}
				if call.Format != nil {
					return llmtest.Reply{Text: parisJSON}
				}
				if mark := citationMark.FindString(call.Last().Text); mark != "" {
					return llmtest.Reply{Text: llmtest.DefaultText + mark}
				}
				return obey(call)
			})
			parley := startParley(t, fakes.Env())

			shell := exec.CommandContext(t.Context(), "bash", "-c", strictShell+strings.ReplaceAll(script, "http://127.0.0.1:8080", parley.url))
			shell.Dir, shell.Env = t.TempDir(), []string{"PATH=" + os.Getenv("PATH")}
			require.NoError(t, os.Mkdir(filepath.Join(shell.Dir, ".parley"), 0o700))
			require.NoError(t, os.WriteFile(filepath.Join(shell.Dir, ".parley", dev.KeyFile), []byte(parley.key), 0o600))
			output, err := shell.CombinedOutput()
			require.NoError(t, err, "%s", output)
			assert.NotContains(t, string(output), "event: error")
			assert.NotEmpty(t, fakes.Calls())
			assert.Empty(t, fakes.Refusals())
		})
	}
}
