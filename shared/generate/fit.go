package generate

import (
	"cmp"
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"parley/shared/attachment"
	"parley/shared/domain"
	"parley/shared/search"
	"parley/shared/telemetry"
)

// The pictures in one prompt. The byte limit is within every provider's once it is base64.
const (
	maxPictures     = 20
	maxPictureBytes = 12 << 20
	pictureTokens   = 1600
)

// newestWeight is how much more room the turn in progress gets than an older text.
const newestWeight = 8

// parallelReads bounds the files read from the bucket at once. Each may be tens of megabytes.
const parallelReads = 4

const cutNotice = "\n(Only parts of this file are shown here.)"

// fitting puts the files into a history and makes it fit a number of tokens.
// Small texts stay whole; the large ones share what is left, as excerpts.
type fitting struct {
	files  *attachment.Service
	budget int
	query  string
	// isStored allows the messages themselves to be cut. A stateless caller
	// chooses its own history, and the provider says if that is too long.
	isStored bool
	messages []domain.Message
	asked    int // the index of the last user message

	reports   []domain.AttachmentReport
	excerpted bool
}

// piece is a text that can be cut.
type piece struct {
	text   *string
	wasCut *bool
	tokens int
	weight int
}

// shownFile is an attachment as it goes into the prompt.
type shownFile struct {
	domain.Attachment
	message int
	text    string
	picture *domain.ImageData
	wasCut  bool
}

func (f *fitting) isNeeded() bool {
	return f.isStored || slices.ContainsFunc(f.messages, func(message domain.Message) bool { return len(message.Attachments) > 0 })
}

func (f *fitting) into(ctx context.Context, room int) error {
	files, err := f.readFiles(ctx)
	if err != nil {
		return err
	}
	var pieces []piece
	for i, uncut := range f.messages {
		if f.isStored {
			pieces, uncut.Parts = f.appendPieces(pieces, i)
		}
		room -= uncut.Tokens()
	}
	for _, file := range files {
		pieces = append(pieces, piece{&file.text, &file.wasCut, domain.EstimateTokens(file.text), f.weight(file.message)})
		if file.picture != nil {
			room -= pictureTokens
		}
	}
	f.share(pieces, max(room, f.budget/leastShare))
	f.insert(files)
	return nil
}

func (f *fitting) weight(message int) int {
	if message >= f.asked {
		return newestWeight
	}
	return 1
}

// appendPieces adds a message's texts and results, on copies that can be changed.
// It also returns the parts that cannot be cut.
func (f *fitting) appendPieces(pieces []piece, message int) (all []piece, uncut []domain.Part) {
	parts := slices.Clone(f.messages[message].Parts)
	f.messages[message].Parts = parts
	for i := range parts {
		text := &parts[i].Text
		if parts[i].Result != nil {
			result := *parts[i].Result
			parts[i].Result, text = &result, &result.Content
		}
		if parts[i].State == nil && parts[i].Call == nil {
			pieces = append(pieces, piece{text, &f.excerpted, domain.EstimateTokens(*text), f.weight(message)})
		} else {
			uncut = append(uncut, parts[i])
		}
	}
	return pieces, uncut
}

// share gives each piece, smallest first, at most its weight's share of the room that is left.
func (f *fitting) share(pieces []piece, room int) {
	weights := 0
	for _, piece := range pieces {
		weights += piece.weight
	}
	slices.SortStableFunc(pieces, func(a, b piece) int { return cmp.Compare(a.tokens*b.weight, b.tokens*a.weight) })
	for _, piece := range pieces {
		allowed := min(piece.tokens, room*piece.weight/weights)
		if allowed < piece.tokens {
			*piece.text, _ = search.Excerpt(*piece.text, f.query, allowed)
			*piece.text = cmp.Or(*piece.text, search.Gap)
			*piece.wasCut = true
		}
		room, weights = room-allowed, weights-piece.weight
	}
}

// readFiles returns the history's files, newest first. The newest pictures go
// to the model; of the rest it has the transcription.
func (f *fitting) readFiles(ctx context.Context) ([]*shownFile, error) {
	var files []*shownFile
	var group errgroup.Group
	group.SetLimit(parallelReads)
	pictures := min(maxPictures, max(f.budget/leastShare/pictureTokens, 1))
	for i, message := range slices.Backward(f.messages) {
		for _, attached := range slices.Backward(message.Attachments) {
			file := &shownFile{Attachment: attached, message: i}
			files = append(files, file)
			withPicture := attached.ImageKey != "" && (pictures > 0 || i == f.asked)
			if withPicture {
				pictures--
			}
			group.Go(telemetry.Recovering(func() error {
				text, err := f.files.Text(ctx, attached)
				// No more can fit, and all the files of a history whole would not fit in memory.
				file.text, file.wasCut = search.Excerpt(text, f.query, f.budget)
				if err != nil || !withPicture {
					return err
				}
				picture, err := f.files.Picture(ctx, attached)
				if err == nil {
					file.picture = &picture
				} else if !domain.HasCode(err, domain.CodeNotFound) {
					return err
				}
				return nil
			}))
		}
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	pictureBytes := 0
	for _, file := range files {
		if file.picture == nil {
			continue
		}
		if pictureBytes += len(file.picture.Bytes); pictureBytes > maxPictureBytes {
			file.picture = nil
		}
	}
	return files, nil
}

// insert puts each file before the text of its message, and reports on those
// that are new or that the model does not have whole.
func (f *fitting) insert(files []*shownFile) {
	for _, file := range files {
		if file.wasCut {
			file.text += cutNotice
		}
		parts := []domain.Part{{Text: Material("attached file "+file.Name, file.text)}}
		if file.picture != nil {
			parts = append(parts, domain.Part{Image: file.picture})
		}
		f.messages[file.message].Parts = append(parts, f.messages[file.message].Parts...)
		if file.message == f.asked || file.wasCut || file.Status != domain.AttachmentOK && !f.isStored {
			f.reports = append(f.reports, domain.AttachmentReport{Name: file.Name, Status: file.Status, Error: file.Error, Truncated: file.wasCut})
		}
	}
	slices.Reverse(f.reports)
}
