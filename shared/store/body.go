package store

import "parley/shared/domain"

// This file is the stored format of a message's content.

type messageBody struct {
	Parts       []partRow       `json:"parts,omitzero"`
	Attachments []attachmentRow `json:"files,omitzero"`
	Outcome     *outcomeRow     `json:"outcome,omitzero"`
	Pause       *pauseRow       `json:"pause,omitzero"`
}

type partRow struct {
	Text   string     `json:"text,omitzero"`
	Call   *callRow   `json:"call,omitzero"`
	Result *resultRow `json:"result,omitzero"`
	Origin modelRow   `json:"origin,omitzero"`
	State  []byte     `json:"state,omitzero"`
}

type callRow struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	Arguments []byte `json:"arguments"`
}

type resultRow struct {
	CallID  string `json:"call"`
	Content string `json:"content"`
	IsError bool   `json:"error,omitzero"`
}

type modelRow struct {
	Provider string `json:"provider"`
	Name     string `json:"name"`
}

type fileRefRow struct {
	URL  string `json:"url,omitzero"`
	Path string `json:"path,omitzero"`
	Name string `json:"name,omitzero"`
	Type string `json:"type,omitzero"`
}

type attachmentRow struct {
	Ref       fileRefRow              `json:"ref,omitzero"`
	Name      string                  `json:"name"`
	Status    domain.AttachmentStatus `json:"status"`
	Error     string                  `json:"error,omitzero"`
	MediaType string                  `json:"type,omitzero"`
	Charset   string                  `json:"charset,omitzero"`
	SourceKey string                  `json:"source,omitzero"`
	TextKey   string                  `json:"text,omitzero"`
	ImageKey  string                  `json:"image,omitzero"`
}

type outcomeRow struct {
	Model       modelRow      `json:"model"`
	Finish      domain.Finish `json:"finish"`
	Usage       usageRow      `json:"usage"`
	IsJSON      bool          `json:"json,omitzero"`
	Citations   []citationRow `json:"citations,omitzero"`
	Images      []imageRow    `json:"images,omitzero"`
	Attachments []reportRow   `json:"files,omitzero"`
	Excerpted   bool          `json:"excerpted,omitzero"`
	Ignored     []string      `json:"ignored,omitzero"`
}

type usageRow struct {
	InputTokens       int64 `json:"input"`
	CachedInputTokens int64 `json:"cached,omitzero"`
	CacheWriteTokens  int64 `json:"written,omitzero"`
	OutputTokens      int64 `json:"output"`
}

type citationRow struct {
	ID            string    `json:"id"`
	DisplaySource string    `json:"source"`
	Similarity    float64   `json:"score"`
	Text          string    `json:"text,omitzero"`
	ItemID        string    `json:"item,omitzero"`
	Title         string    `json:"title,omitzero"`
	URL           string    `json:"url,omitzero"`
	Page          int       `json:"page,omitzero"`
	Spans         []spanRow `json:"spans,omitempty"`
}

type spanRow = struct {
	Start int `json:"start"`
	End   int `json:"end"`
}

type imageRow struct {
	ID          string `json:"id"`
	Filename    string `json:"filename"`
	Description string `json:"description"`
	Source      string `json:"source"`
	MediaType   string `json:"type"`
	Key         string `json:"key"`
}

type reportRow struct {
	Name      string                  `json:"name"`
	Status    domain.AttachmentStatus `json:"status"`
	Error     string                  `json:"error,omitzero"`
	Truncated bool                    `json:"truncated,omitzero"`
}

type pauseRow struct {
	Model          modelRow            `json:"model"`
	IsModelDefault bool                `json:"default,omitzero"`
	Sampling       samplingRow         `json:"sampling,omitzero"`
	Tools          []toolRow           `json:"tools,omitzero"`
	Choice         choiceRow           `json:"choice,omitzero"`
	Format         *formatRow          `json:"format,omitzero"`
	Filters        []map[string]string `json:"filters,omitempty"`
	Steps          []stepRow           `json:"steps,omitzero"`
	Citations      []citationRow       `json:"citations,omitzero"`
	SummaryThrough int64               `json:"summary,omitzero"`
}

type samplingRow struct {
	Temperature     *float64 `json:"temperature,omitzero"`
	TopP            *float64 `json:"topP,omitzero"`
	MaxOutputTokens int      `json:"maxTokens,omitzero"`
	Stop            []string `json:"stop,omitzero"`
}

type stepRow struct {
	Role domain.Role `json:"role"`
	Body messageBody `json:"body"`
}

type toolRow struct {
	Name        string `json:"name"`
	Description string `json:"description,omitzero"`
	Parameters  []byte `json:"parameters"`
	Strict      bool   `json:"strict,omitzero"`
}

type choiceRow struct {
	Mode   domain.ToolMode `json:"mode,omitzero"`
	Name   string          `json:"name,omitzero"`
	Single bool            `json:"single,omitzero"`
}

type formatRow struct {
	Name        string `json:"name,omitzero"`
	Description string `json:"description,omitzero"`
	Schema      []byte `json:"schema,omitzero"`
}

// convert maps a slice, and keeps an empty one nil.
func convert[From, To any](items []From, one func(From) To) []To {
	if len(items) == 0 {
		return nil
	}
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = one(item)
	}
	return converted
}

func bodyOf(message domain.Message) messageBody {
	return messageBody{
		Parts:       convert(message.Parts, partRowOf),
		Attachments: convert(message.Attachments, attachmentRowOf),
		Outcome:     outcomeRowOf(message.Outcome),
		Pause:       pauseRowOf(message.Pause),
	}
}

func (body messageBody) message(role domain.Role) domain.Message {
	return domain.Message{
		Role:        role,
		Parts:       convert(body.Parts, partRow.part),
		Attachments: convert(body.Attachments, attachmentRow.attachment),
		Outcome:     body.Outcome.outcome(),
		Pause:       body.Pause.pause(),
	}
}

func partRowOf(part domain.Part) partRow {
	row := partRow{Text: part.Text, Call: (*callRow)(part.Call), Result: (*resultRow)(part.Result)}
	if part.State != nil {
		row.Origin, row.State = modelRow(part.State.Origin), part.State.Data
	}
	return row
}

func (row partRow) part() domain.Part {
	part := domain.Part{Text: row.Text, Call: (*domain.ToolCall)(row.Call), Result: (*domain.ToolResult)(row.Result)}
	if row.Origin != (modelRow{}) {
		part.State = &domain.ProviderState{Origin: domain.Model(row.Origin), Data: row.State}
	}
	return part
}

func attachmentRowOf(file domain.Attachment) attachmentRow {
	return attachmentRow{
		Ref: fileRefRow(file.Ref), Name: file.Name, Status: file.Status, Error: file.Error, MediaType: file.MediaType,
		Charset: file.Charset, SourceKey: file.SourceKey, TextKey: file.TextKey, ImageKey: file.ImageKey,
	}
}

func (row attachmentRow) attachment() domain.Attachment {
	return domain.Attachment{
		Ref: domain.FileRef(row.Ref), Name: row.Name, Status: row.Status, Error: row.Error, MediaType: row.MediaType,
		Charset: row.Charset, SourceKey: row.SourceKey, TextKey: row.TextKey, ImageKey: row.ImageKey,
	}
}

func imageRowOf(image domain.Image) imageRow { return imageRow(image) }
func (row imageRow) image() domain.Image     { return domain.Image(row) }

func citationRowOf(citation domain.Citation) citationRow { return citationRow(citation) }
func (row citationRow) citation() domain.Citation        { return domain.Citation(row) }

func outcomeRowOf(outcome *domain.Outcome) *outcomeRow {
	if outcome == nil {
		return nil
	}
	return &outcomeRow{
		Model: modelRow(outcome.Model), Finish: outcome.Finish, Usage: usageRow(outcome.Usage),
		IsJSON: outcome.IsJSON, Excerpted: outcome.Excerpted, Ignored: outcome.Ignored,
		Citations:   convert(outcome.Citations, citationRowOf),
		Images:      convert(outcome.Images, imageRowOf),
		Attachments: convert(outcome.Attachments, func(report domain.AttachmentReport) reportRow { return reportRow(report) }),
	}
}

func (row *outcomeRow) outcome() *domain.Outcome {
	if row == nil {
		return nil
	}
	return &domain.Outcome{
		Model: domain.Model(row.Model), Finish: row.Finish, Usage: domain.Usage(row.Usage),
		IsJSON: row.IsJSON, Excerpted: row.Excerpted, Ignored: row.Ignored,
		Citations:   convert(row.Citations, citationRow.citation),
		Images:      convert(row.Images, imageRow.image),
		Attachments: convert(row.Attachments, func(report reportRow) domain.AttachmentReport { return domain.AttachmentReport(report) }),
	}
}

func pauseRowOf(pause *domain.Pause) *pauseRow {
	if pause == nil {
		return nil
	}
	return &pauseRow{
		Citations:      convert(pause.Citations, citationRowOf),
		Model:          modelRow(pause.Options.Model),
		IsModelDefault: pause.IsModelDefault,
		Sampling:       samplingRow(pause.Options.Sampling),
		Tools:          convert(pause.Options.Tools, func(tool domain.Tool) toolRow { return toolRow(tool) }),
		Choice:         choiceRow(pause.Options.Choice),
		Format:         (*formatRow)(pause.Options.Format),
		Filters:        pause.Options.Filters,
		Steps:          convert(pause.Steps, func(step domain.Message) stepRow { return stepRow{step.Role, bodyOf(step)} }),
		SummaryThrough: pause.SummaryThrough,
	}
}

func (row *pauseRow) pause() *domain.Pause {
	if row == nil {
		return nil
	}
	pause := &domain.Pause{
		Citations: convert(row.Citations, citationRow.citation),
		Options: domain.Options{
			Model:    domain.Model(row.Model),
			Tools:    convert(row.Tools, func(tool toolRow) domain.Tool { return domain.Tool(tool) }),
			Choice:   domain.ToolChoice(row.Choice),
			Format:   (*domain.Format)(row.Format),
			Sampling: domain.Sampling(row.Sampling),
			Filters:  row.Filters,
		},
		IsModelDefault: row.IsModelDefault,
		Steps:          convert(row.Steps, func(step stepRow) domain.Message { return step.Body.message(step.Role) }),
		SummaryThrough: row.SummaryThrough,
	}
	// The first version kept the citations in the first step.
	if len(pause.Steps) > 0 && pause.Steps[0].Outcome != nil {
		pause.Citations, pause.Steps[0].Outcome = pause.Steps[0].Outcome.Citations, nil
	}
	return pause
}
