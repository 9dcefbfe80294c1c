package stack_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A folder of shared/ imports only itself and those before it.
var layers = []string{
	"domain", "config", "telemetry", "sleep", "schema", "table", "blob", "queue", "llm", "fetch", "mcp", "extract", "search", "store",
	"account", "spark", "metering", "attachment", "knowledge", "generate", "conversation", "panel", "purge", "api", "lambdahttp", "stage",
}

var callModels = []string{"chats", "completion", "threads", "panels", "knowledge", "summarizer", "ingest"}

// goList gives a list field of each package that matches the pattern.
func goList(t *testing.T, field, pattern string) map[string][]string {
	t.Helper()
	command := exec.CommandContext(t.Context(), "go", "list", "-f", `{{.ImportPath}} {{join .`+field+` " "}}`, pattern)
	var problems strings.Builder
	command.Stderr = &problems
	output, err := command.Output()
	require.NoError(t, err, problems.String())

	packages := map[string][]string{}
	for line := range strings.Lines(string(output)) {
		words := strings.Fields(line)
		packages[words[0]] = words[1:]
	}
	require.NotEmpty(t, packages)
	return packages
}

// layerOf is -1 for a package outside the layers.
func layerOf(importPath string) int {
	folder, _, _ := strings.Cut(strings.TrimPrefix(importPath, "parley/shared/"), "/")
	return slices.Index(layers, folder)
}

func TestSharedPackagesImportOnlyEarlierOnes(t *testing.T) {
	for importer, imports := range goList(t, "Imports", "parley/shared/...") {
		require.NotEqual(t, -1, layerOf(importer), "%s has no place in the order", importer)
		for _, imported := range imports {
			if strings.HasPrefix(imported, "parley/") {
				inOrder := layerOf(imported) != -1 && layerOf(imported) <= layerOf(importer)
				assert.True(t, inOrder, "%s imports %s", importer, imported)
			}
		}
	}
}

func TestFunctionsLinkOnlyWhatTheyUse(t *testing.T) {
	linkedBy := map[string][]string{
		"parley/shared/generate":                        callModels,
		"github.com/klippa-app/go-pdfium":               {"extract"},
		"parley/shared/extract/reader":                  {"extract"},
		"github.com/aws/aws-sdk-go-v2/feature/ec2/imds": nil,
		"github.com/stretchr/testify":                   nil,
		"go.etcd.io/bbolt":                              nil,
		"parley/infra":                                  nil,
	}
	functions := goList(t, "Deps", "parley/functions/...")
	for library, want := range linkedBy {
		var got []string
		for function, dependencies := range functions {
			if slices.ContainsFunc(dependencies, func(linked string) bool { return strings.HasPrefix(linked, library) }) {
				got = append(got, strings.TrimPrefix(function, "parley/functions/"))
			}
		}
		assert.ElementsMatch(t, want, got, library)
	}
}

func TestRoutesReachStorageOnlyThroughServices(t *testing.T) {
	for importer, imports := range goList(t, "Imports", "parley/shared/api/...") {
		for _, storage := range []string{"store", "table", "blob", "queue"} {
			assert.NotContains(t, imports, "parley/shared/"+storage, importer)
		}
	}
}
