package main

import (
	"fmt"
	"io"
	"net/url"
	"os"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"parley/infra/dev"
	"parley/shared/config"
	"parley/shared/llm"
	"parley/shared/telemetry"
)

// ballastBytes is allocated and never touched, which lets that much garbage
// gather between collections. The collector paces itself by the live heap, and on
// a few megabytes would run every few requests; a higher GOGC would also multiply a large heap.
const ballastBytes = 96 << 20

func devCommand() *cobra.Command {
	var options dev.Options
	command := &cobra.Command{
		Use:   "dev",
		Short: "Serve every route and run the workers, with the data in a folder",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			defer runtime.KeepAlive(make([]byte, ballastBytes))
			var err error
			if options.Settings, err = config.Parse(nil); err != nil {
				return err
			}
			options.AdminKey = os.Getenv("PARLEY_DEV_KEY")
			log := &batchWriter{to: command.ErrOrStderr()}
			defer log.flush()
			options.Logger = telemetry.NewLogger(log)
			server, err := dev.Start(command.Context(), options)
			if err != nil {
				return err
			}
			printWelcome(command.OutOrStdout(), server, options.DataDir)
			<-command.Context().Done()
			return server.Close()
		},
	}
	command.Flags().StringVar(&options.Addr, "addr", "127.0.0.1:8080", "the address to listen on")
	command.Flags().StringVar(&options.DataDir, "data", ".parley", "the folder that holds the data")
	return command
}

func printWelcome(out io.Writer, server *dev.Server, dataDir string) {
	model := "none; replies quote what the spark was given. Set OPENAI_API_KEY, ANTHROPIC_API_KEY or GEMINI_API_KEY."
	if server.DefaultModel.Provider != llm.BuiltIn {
		model = server.DefaultModel.String()
	}
	var text strings.Builder
	fmt.Fprintf(&text, "Parley is listening on %s\n\n", server.URL)
	// A browser sends no fragment to the server, so the key stays out of logs.
	fmt.Fprintf(&text, "  Playground    %s/#key=%s\n", server.URL, strings.ReplaceAll(url.QueryEscape(server.AdminKey), "+", "%20"))
	fmt.Fprintf(&text, "  Admin key     %s\n  Data          %s\n  Model         %s\n", server.AdminKey, dataDir, model)
	if server.SampleSpark != "" {
		fmt.Fprintf(&text, "  Sample spark  %s\n\n", server.SampleSpark)
		fmt.Fprintf(&text, `curl %s/api/v1/sparks/%s/completion -H %s -d '{"messages":[{"role":"user","content":"Hello!"}]}'`+"\n",
			server.URL, server.SampleSpark, shellQuote("Authorization: Bearer "+server.AdminKey))
	}
	_, _ = fmt.Fprintln(out, text.String())
}

func shellQuote(text string) string {
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
