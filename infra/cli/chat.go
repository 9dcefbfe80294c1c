package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"parley/infra/client"
	"parley/shared/api/answer"
	"parley/shared/api/chats"
	"parley/shared/api/sparks"
	"parley/shared/domain"
)

const (
	chatsPath = "/api/v1/chats"
	// endUserID keeps the command's chats apart from those of an application's users.
	endUserID     = "parley-cli"
	chatNameWidth = 60
	snippetWidth  = 74
	stopTimeout   = 10 * time.Second
)

// conversation is a run of parley chat. Its chat is made by the first message.
type conversation struct {
	*app
	chatID       string
	spark        chats.ChatSpark
	model        string
	isContinuing bool
	attachments  []string // for the next message
}

func (a *app) chatCommand() *cobra.Command {
	c := &conversation{app: a}
	command := a.command("chat [SPARK] [MESSAGE...]", "Talk to a spark", cobra.ArbitraryArgs, c.run)
	command.Long = `Talk to a spark: at a prompt, or once if a message is given or piped in.
In a message, the word "-" stands for standard input. SPARK may be left out
when you have only one, and is left out with --resume.`
	command.Example = `  parley chat ada
  parley chat ada -a notes.pdf "What is due first?"
  git diff | parley chat ada "Review this:" -
  parley chat ada --continue`
	flags := command.Flags()
	flags.StringArrayVarP(&c.attachments, "attach", "a", nil, "a file or a URL to send with the first message; may be repeated")
	flags.StringVarP(&c.chatID, "resume", "r", "", "go on with the chat that has this id")
	flags.BoolVarP(&c.isContinuing, "continue", "c", false, "go on with this command's latest chat with the spark")
	flags.StringVarP(&c.model, "model", "m", "", "provider/model, in place of the stage's default")
	command.MarkFlagsMutuallyExclusive("resume", "continue")
	a.completingSparks(command)
	return command
}

func (c *conversation) run(ctx context.Context, args []string) error {
	if c.model != "" && !strings.Contains(c.model, "/") {
		return usagef("--model must be provider/model, where the provider is openai, anthropic, google or bedrock")
	}
	words, err := c.locate(ctx, args)
	if err != nil {
		return err
	}
	if len(words) == 0 && isTerminal(c.Stdin) {
		if !isTerminal(c.Stdout) {
			return usagef("give a message, since the output is not a terminal")
		}
		return c.interact(ctx)
	}
	if len(words) == 0 {
		words = []string{"-"}
	}
	if at := slices.Index(words, "-"); at >= 0 {
		if words[at], err = c.readInput(ctx); err != nil {
			return err
		}
	}
	message := strings.TrimSpace(strings.Join(words, " "))
	if message == "" && len(c.attachments) == 0 {
		return usagef("the message is empty")
	}
	defer c.tellHowToResume()
	return c.say(ctx, message)
}

// locate finds the spark and any chat to go on with, and returns the arguments that are left.
func (c *conversation) locate(ctx context.Context, args []string) ([]string, error) {
	if c.chatID != "" {
		chat, err := client.Data[chats.Chat](ctx, c.stage, http.MethodGet, client.Path(chatsPath+"/%s", c.chatID), nil)
		if len(chat.Sparks) > 0 {
			c.spark = chat.Sparks[0]
		}
		return args, err
	}
	if len(args) == 0 {
		only, err := c.onlySpark(ctx)
		if err != nil {
			return nil, err
		}
		args = []string{only.ID}
	}
	if c.isContinuing {
		filter := url.Values{"sparkId": {args[0]}, "endUserId": {endUserID}, "limit": {"1"}}
		for chat, err := range client.Each[chats.Chat](ctx, c.stage, chatsPath, filter) {
			if err != nil {
				return nil, err
			}
			c.chatID = chat.ID
			return c.locate(ctx, args[1:])
		}
		c.notef("There is no earlier chat with this spark, so this is a new one.")
	}
	spark, err := c.app.spark(ctx, args[0])
	// A key of scope chat may talk to a spark that it may not read; making the chat tells.
	if client.StatusOf(err) == http.StatusForbidden {
		c.spark = chats.ChatSpark{ID: args[0], Name: args[0]}
		return args[1:], nil
	}
	c.spark = chats.ChatSpark{ID: spark.ID, Name: spark.Name}
	if client.StatusOf(err) == http.StatusNotFound {
		err = fmt.Errorf("%s: %w\nSee: parley sparks list", args[0], err)
	}
	return args[1:], err
}

func (c *conversation) onlySpark(ctx context.Context) (sparks.Spark, error) {
	all, err := client.All[sparks.Spark](ctx, c.stage, sparksPath, nil)
	switch {
	case err != nil:
		return sparks.Spark{}, err
	case len(all) == 0:
		return sparks.Spark{}, usagef("you have no spark yet\nMake one: parley sparks create NAME --slug SLUG")
	case len(all) > 1:
		return sparks.Spark{}, usagef("name one of your sparks:\n%s", strings.TrimSpace(sparkView().table(all...)))
	}
	return all[0], nil
}

func (c *conversation) tellHowToResume() {
	if c.chatID != "" && !c.isJSON {
		c.notef("\nTo go on: parley chat --resume %s", c.chatID)
	}
}

// say sends one message with the waiting attachments, and prints the answer.
func (c *conversation) say(ctx context.Context, message string) error {
	files, err := c.uploadAttachments(ctx)
	defer func() {
		for _, file := range files {
			if file.Path != "" {
				c.deleteUpload(context.WithoutCancel(ctx), file.Path)
			}
		}
	}()
	if err == nil && c.chatID == "" {
		err = c.begin(ctx, message)
	}
	if err != nil {
		return err
	}
	body := client.Object{"content": message, "metadata": answer.MessageMetadata{AttachedFiles: files}}
	if c.model != "" {
		body["provider"], body["model"], _ = strings.Cut(c.model, "/")
	}
	reply, err := c.stream(ctx, body)
	if err != nil && ctx.Err() != nil {
		c.stopAnswer(ctx)
		return ctx.Err()
	}
	if err != nil {
		return err
	}
	c.attachments = nil
	if c.isJSON {
		return c.show(struct {
			ChatID string `json:"chatId"`
			answer.Reply
		}{c.chatID, reply}, "")
	}
	c.annotate(reply)
	return nil
}

// stopAnswer cancels the turn that an interruption has left running.
func (c *conversation) stopAnswer(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopTimeout)
	defer cancel()
	err := c.stage.Do(ctx, client.Request{Method: http.MethodPost, Path: client.Path(chatsPath+"/%s/cancel", c.chatID)}, &answer.Reply{})
	if err == nil {
		c.attachments = nil
		c.notef("The answer was stopped, and is kept as far as it came.")
	} else if client.StatusOf(err) != http.StatusConflict {
		c.notef("The answer could not be stopped: %v", err)
	}
}

func (c *conversation) begin(ctx context.Context, firstMessage string) error {
	body := client.Object{"sparkId": c.spark.ID, "endUserId": endUserID, "name": clip(domain.Clip(firstMessage, 3*chatNameWidth), chatNameWidth)}
	chat, err := client.Data[chats.Chat](ctx, c.stage, http.MethodPost, chatsPath, body)
	c.chatID = chat.ID
	return err
}

// stream prints the answer as it comes, unless it is wanted as JSON.
func (c *conversation) stream(ctx context.Context, body client.Object) (answer.Reply, error) {
	if c.isJSON {
		return c.stage.Send(ctx, c.chatID, body, nil)
	}
	var writeErr error
	isMidLine := false
	write := func(text string) {
		_, err := io.WriteString(c.out, text)
		writeErr, isMidLine = cmp.Or(writeErr, err), !strings.HasSuffix(text, "\n")
	}
	reply, err := c.stage.Send(ctx, c.chatID, body, write)
	if isMidLine {
		write("\n")
	}
	return reply, errors.Join(err, writeErr)
}

// annotate tells what an answer rested on, and what went short in it.
func (c *conversation) annotate(reply answer.Reply) {
	if citations := reply.Metadata.RAGCitations; len(citations) > 0 {
		c.notef("\n%s", strings.TrimSuffix(citationList(citations, snippetWidth), "\n"))
	}
	for _, image := range reply.Metadata.Images {
		c.notef("Image %s: %s", oneLine(image.Filename), oneLine(image.URL))
	}
	for _, file := range reply.Metadata.Attachments {
		if file.Status != domain.AttachmentOK {
			c.notef("%s could not be read: %s", oneLine(file.Name), file.Error)
		} else if file.Truncated {
			c.notef("The model was given only parts of %s.", oneLine(file.Name))
		}
	}
	if reply.Metadata.Excerpted {
		c.notef("A message was too large for the model, which was given parts of it.")
	}
	if reply.FinishReason == domain.FinishLength || reply.FinishReason == domain.FinishFiltered {
		c.notef("The provider ended the answer early (%s).", reply.FinishReason)
	}
}

// uploadAttachments returns, even with an error, those that it has uploaded.
func (c *conversation) uploadAttachments(ctx context.Context) ([]answer.AttachedFile, error) {
	var files []answer.AttachedFile
	for _, name := range c.attachments {
		if isLink(name) {
			files = append(files, answer.AttachedFile{URL: name})
			continue
		}
		path, err := c.upload(ctx, name)
		if err != nil {
			return files, fmt.Errorf("attach %s: %w", name, err)
		}
		files = append(files, answer.AttachedFile{Path: path, Name: filepath.Base(name)})
	}
	return files, nil
}

func (c *conversation) upload(ctx context.Context, name string) (string, error) {
	size, err := attachableSize(name)
	if err != nil {
		return "", err
	}
	file, err := os.Open(name)
	if err != nil {
		return "", usageError{err}
	}
	defer func() { _ = file.Close() }()
	return c.stage.Upload(ctx, client.File{Name: filepath.Base(name), Size: size, EndUserID: endUserID}, file)
}

func attachableSize(name string) (int64, error) {
	info, err := os.Stat(name)
	switch {
	case err != nil:
		return 0, usageError{err}
	case !info.Mode().IsRegular() || info.Size() == 0:
		return 0, usagef("only a file that is not empty can be attached")
	}
	return info.Size(), nil
}
