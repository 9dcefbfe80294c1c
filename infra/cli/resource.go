package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"parley/infra/client"
	"parley/shared/domain"
)

// field is a flag that sets one member of a request's body.
type field struct {
	flag, member, usage string
	isSwitch            bool
	// parse, when set, makes the member's value from the flag's text.
	parse func(string) (any, error)
}

type fields []field

// commandWith is a command with a flag for each field. Its action is given the members that were set.
func (a *app) commandWith(all fields, use, short string, count cobra.PositionalArgs, run func(context.Context, []string, client.Object) error) *cobra.Command {
	var command *cobra.Command
	command = a.command(use, short, count, func(ctx context.Context, args []string) error {
		body, err := all.body(command.Flags())
		if err != nil {
			return err
		}
		return run(ctx, args, body)
	})
	for _, f := range all {
		if f.isSwitch {
			command.Flags().Bool(f.flag, false, f.usage)
		} else {
			command.Flags().String(f.flag, "", f.usage)
		}
	}
	return command
}

// body has a member for each flag that was given.
func (all fields) body(flags *pflag.FlagSet) (client.Object, error) {
	body := client.Object{}
	for _, f := range all {
		flag := flags.Lookup(f.flag)
		text := flag.Value.String()
		switch {
		case !flag.Changed:
		case f.isSwitch:
			body[f.member] = text == "true"
		case f.parse == nil:
			body[f.member] = text
		default:
			value, err := f.parse(text)
			if err != nil {
				return nil, usagef("--%s: %w", f.flag, err)
			}
			body[f.member] = value
		}
	}
	return body, nil
}

func parseLimit(text string) (any, error) {
	var limit *int64
	if text != "" {
		number, err := strconv.ParseInt(text, 10, 64)
		if err != nil {
			return nil, errors.New(`must be a whole number, or "" to remove it`)
		}
		limit = &number
	}
	return limit, nil
}

func parseNumber(text string) (any, error) {
	if text == "" {
		return nil, nil
	}
	number, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(number) || math.IsInf(number, 0) {
		return nil, errors.New(`must be a number, or "" to remove it`)
	}
	return number, nil
}

// parseList reads items with commas between them. "none" is the empty list, and "" restores the default.
func parseList(text string) (any, error) {
	switch text {
	case "":
		return nil, nil
	case "none":
		return []string{}, nil
	}
	return domain.Map(strings.Split(text, ","), strings.TrimSpace), nil
}

func parsePairs(text string) (any, error) {
	if text == "" {
		return nil, nil
	}
	return pairsOf(strings.Split(text, ","))
}

// pairsOf reads the values of a flag that takes KEY=VALUE.
func pairsOf(values []string) (map[string]string, error) {
	pairs := map[string]string{}
	for _, pair := range values {
		key, value, isPair := strings.Cut(pair, "=")
		key = strings.TrimSpace(key)
		if _, isRepeated := pairs[key]; !isPair || isRepeated {
			return nil, fmt.Errorf("takes KEY=VALUE, with each key once, and not %q", pair)
		}
		pairs[key] = strings.TrimSpace(value)
	}
	return pairs, nil
}

// resource makes the commands that are alike for each kind of thing, such as sparks, keys and teams.
type resource[T any] struct {
	*app
	view[T]
	noun   string
	path   string
	fields fields
	// secret, when set, gives the key that comes with a new one.
	secret func(T) string
}

func (r resource[T]) one(id string) string { return r.path + client.Path("/%s", id) }

func (r resource[T]) argument() string { return strings.ToUpper(r.noun) }

// showAll prints the list at a path.
func (r resource[T]) showAll(ctx context.Context, path string, filter url.Values) error {
	items, err := client.All[T](ctx, r.stage, path, filter)
	if err != nil {
		return err
	}
	return r.show(items, r.table(items...))
}

// showReply makes a call, and prints the item that it gives.
func (r resource[T]) showReply(ctx context.Context, method, path string, body any) error {
	item, err := client.Data[T](ctx, r.stage, method, path, body)
	if err != nil {
		return err
	}
	text := r.table(item)
	if r.secret != nil && method == http.MethodPost {
		text += "\nThe key, which is shown only this once: " + r.secret(item) + "\n"
	}
	return r.show(item, text)
}

func (r resource[T]) list(short string, query func() url.Values) *cobra.Command {
	command := r.command("list", short, cobra.NoArgs, func(ctx context.Context, _ []string) error {
		var filter url.Values
		if query != nil {
			filter = query()
		}
		return r.showAll(ctx, r.path, filter)
	})
	command.Aliases = []string{"ls"}
	return command
}

func (r resource[T]) create(short string) *cobra.Command {
	return r.commandWith(r.fields, "create NAME", short, cobra.ExactArgs(1), func(ctx context.Context, args []string, body client.Object) error {
		body["name"] = args[0]
		return r.showReply(ctx, http.MethodPost, r.path, body)
	})
}

func (r resource[T]) update(method string) *cobra.Command {
	changeable := append(fields{{flag: "name", member: "name", usage: "a new name"}}, r.fields...)
	use, short := "update "+r.argument(), `Change the given fields; "" clears one`
	var command *cobra.Command
	command = r.commandWith(changeable, use, short, cobra.ExactArgs(1), func(ctx context.Context, args []string, body client.Object) error {
		if len(body) == 0 {
			return usagef("nothing to change\n%s", usageHint(command))
		}
		return r.showReply(ctx, method, r.one(args[0]), body)
	})
	return command
}

func (r resource[T]) delete(short string) *cobra.Command {
	var isSure bool
	command := r.command("delete "+r.argument(), short, cobra.ExactArgs(1), func(ctx context.Context, args []string) error {
		if !isSure {
			if err := r.confirm(ctx, "Delete the "+r.noun+" "+args[0]+" from "+r.stage.URL+"?"); err != nil {
				return err
			}
		}
		return r.act(ctx, http.MethodDelete, r.one(args[0]), "Deleted the "+r.noun+" "+args[0])
	})
	command.Flags().BoolVarP(&isSure, "yes", "y", false, "do not ask first")
	return command
}

// act makes a call that has no result, and says that it was done.
func (a *app) act(ctx context.Context, method, path, done string) error {
	if err := a.stage.Do(ctx, client.Request{Method: method, Path: path}, nil); err != nil {
		return err
	}
	a.notef("%s", done)
	return nil
}

func (a *app) confirm(ctx context.Context, question string) error {
	if !isTerminal(a.Stdin) {
		return usagef("this cannot be undone; add --yes to go on")
	}
	if _, err := a.log.Write([]byte(question + " This cannot be undone. [y/N] ")); err != nil {
		return err
	}
	reply, _ := interruptibly(ctx, func() (string, error) { return bufio.NewReader(a.Stdin).ReadString('\n') })
	if reply = strings.ToLower(strings.TrimSpace(reply)); reply != "y" && reply != "yes" {
		return errors.Join(errors.New("nothing was deleted"), ctx.Err())
	}
	return nil
}
