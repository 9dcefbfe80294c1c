package cli

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/peterh/liner"

	"parley/infra/client"
	"parley/shared/api"
	"parley/shared/api/chats"
	"parley/shared/domain"
)

const (
	blockQuote = `"""`
	promptHelp = `  /attach FILE   send a file or a URL with the next message
  /detach        drop the waiting files
  /trace         show why the last answer came out as it did
  /new           start another chat
  /quit          leave, as Ctrl-D does
  """            begin, and then end, a message of several lines`
)

// interact converses at the terminal. A failed turn is reported, and the chat goes on.
func (c *conversation) interact(ctx context.Context) error {
	c.notef("Talking to %s. /help lists the commands; Ctrl-D leaves.", oneLine(c.spark.Name))
	if err := c.recap(ctx); err != nil {
		return err
	}
	editor := liner.NewLiner()
	defer func() { _ = editor.Close() }()
	editor.SetCtrlCAborts(true)
	editor.SetMultiLineMode(true)
	defer c.tellHowToResume()
	for {
		c.notef("")
		message, err := interruptibly(ctx, func() (string, error) { return readMessage(editor) })
		switch {
		case errors.Is(err, io.EOF) || errors.Is(err, liner.ErrPromptAborted) || message == "/quit" || message == "/exit":
			return nil
		case err != nil:
			return err
		case message == "/trace" && c.chatID != "":
			err = c.showTrace(ctx, c.chatID, "")
		case isPromptCommand(message):
			err = c.runPromptCommand(message)
		case message != "" || len(c.attachments) > 0:
			if err = c.say(ctx, message); ctx.Err() != nil && c.UntilInterrupt != nil {
				ctx, err = c.UntilInterrupt(), nil
			}
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil {
			c.report(ctx, err)
		}
	}
}

func readMessage(editor *liner.State) (string, error) {
	line, err := editor.Prompt("> ")
	if line = strings.TrimSpace(line); line != blockQuote {
		if line != "" {
			editor.AppendHistory(line)
		}
		return line, err
	}
	var lines []string
	for {
		line, err := editor.Prompt(". ")
		if err != nil || strings.TrimSpace(line) == blockQuote {
			return strings.Join(lines, "\n"), err
		}
		lines = append(lines, line)
	}
}

// isPromptCommand lets a message begin with a path, such as /etc/hosts.
func isPromptCommand(message string) bool {
	word, _, _ := strings.Cut(message, " ")
	return strings.LastIndexByte(word, '/') == 0 && !strings.Contains(message, "\n")
}

func (c *conversation) runPromptCommand(line string) error {
	command, argument, _ := strings.Cut(line, " ")
	argument = strings.Trim(argument, ` "'`)
	switch {
	case command == "/attach" && argument != "":
		if !isLink(argument) {
			if _, err := attachableSize(argument); err != nil {
				return err
			}
		}
		c.attachments = append(c.attachments, argument)
		c.notef("With the next message: %s", strings.Join(c.attachments, ", "))
	case command == "/detach":
		c.attachments = nil
		c.notef("No file is waiting.")
	case command == "/new":
		c.chatID = ""
		c.notef("The next message starts a new chat.")
	default:
		c.notef("%s", promptHelp)
	}
	return nil
}

// recap shows the last two exchanges of a resumed chat.
func (c *conversation) recap(ctx context.Context) error {
	if c.chatID == "" {
		return nil
	}
	var page api.List[chats.StoredMessage]
	request := client.Request{Method: http.MethodGet, Path: client.Path(chatsPath+"/%s/messages", c.chatID), Query: url.Values{"limit": {"4"}}}
	err := c.stage.Do(ctx, request, &page)
	for _, message := range slices.Backward(page.Data) {
		if message.Role == domain.RoleUser {
			c.notef("\n> %s", message.Content)
		} else {
			c.notef("%s", message.Content)
		}
	}
	return err
}
