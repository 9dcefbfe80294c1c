package generate

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"parley/shared/blob"
	"parley/shared/domain"
	"parley/shared/llm"
)

// Where an image came from.
const (
	sourceGenerated  = "generated"
	sourceAttachment = "attachment"
)

const (
	// maxNewImages bounds what one answer can spend on images.
	maxNewImages        = 4
	maxDescriptionBytes = 500
)

var imageIDPattern = regexp.MustCompile(`^img_[0-9A-Z]{26}$`)

func imageKey(prefix, id string) string { return prefix + "images/" + id }

func (r *run) canGenerateImages() bool {
	_, hasModel := r.meter.ImageModel()
	return hasModel
}

func (r *run) generateImage(ctx context.Context, arguments toolArguments, _ int) (ToolOutput, error) {
	if strings.TrimSpace(arguments.Prompt) == "" {
		return ToolOutput{}, domain.Invalidf("prompt is required")
	}
	image := domain.Image{
		ID:          "img_" + rand.Text(),
		Filename:    domain.Clip(cmp.Or(arguments.Name, "Image"), domain.MaxNameLength),
		Description: domain.Clip(arguments.Prompt, maxDescriptionBytes),
		Source:      sourceGenerated,
	}
	image.Key = imageKey(r.prefix(), image.ID)
	if r.newImages.Add(1) > maxNewImages {
		return ToolOutput{}, domain.Invalidf("one answer may make at most %d images", maxNewImages)
	}
	model, _ := r.meter.ImageModel()
	generated, err := r.meter.GenerateImage(ctx, model, arguments.Prompt)
	if err != nil {
		return ToolOutput{}, err
	}
	if err := r.engine.parts.Bucket.Put(ctx, image.Key, generated.Image.Bytes); err != nil {
		return ToolOutput{}, err
	}
	image.MediaType = generated.Image.MediaType
	return showImage(image), nil
}

func showImage(image domain.Image) ToolOutput {
	return ToolOutput{Content: "Image " + image.ID + " is now shown to the user. Do not write a link to it.", Images: []domain.Image{image}}
}

// images lists the conversation's images, attached and generated.
func (r *run) images() []domain.Image {
	var images []domain.Image
	for _, file := range r.files() {
		if file.ImageKey != "" {
			images = append(images, domain.Image{ID: file.Name, Filename: file.Name, Description: file.Name, Source: sourceAttachment, Key: file.ImageKey})
		}
	}
	for _, message := range r.Messages {
		if message.Outcome != nil {
			images = append(images, message.Outcome.Images...)
		}
	}
	return slices.Concat(images, r.outcome.Images, r.Checkpoint.Images)
}

// hasImages leaves out those of the tool loop in progress: providers bind their
// state to the list of tools, which must so stay as it was when the loop began.
func (r *run) hasImages() bool {
	count := len(r.images())
	for _, message := range r.Messages[lastQuestion(r.Messages)+1:] {
		if message.Outcome != nil {
			count -= len(message.Outcome.Images)
		}
	}
	return count > 0
}

// openImage reads an image of this conversation, and no other.
func (r *run) openImage(ctx context.Context, id string) (domain.Image, []byte, error) {
	var ids []string
	for _, image := range r.images() {
		if !strings.EqualFold(image.ID, id) {
			ids = append(ids, image.ID)
			continue
		}
		picture, err := r.engine.parts.Bucket.Get(ctx, image.Key)
		if errors.Is(err, blob.ErrNotFound) {
			err = domain.Invalidf("that image is no longer kept")
		}
		image.MediaType = http.DetectContentType(picture)
		return image, picture, err
	}
	return domain.Image{}, nil, domain.Invalidf("no image has that id; there are: %s", strings.Join(ids, ", "))
}

func (r *run) displayImage(ctx context.Context, arguments toolArguments, _ int) (ToolOutput, error) {
	image, _, err := r.openImage(ctx, arguments.ID)
	if err != nil {
		return ToolOutput{}, err
	}
	return showImage(image), nil
}

func (r *run) inspectImage(ctx context.Context, arguments toolArguments, maxTokens int) (ToolOutput, error) {
	image, picture, err := r.openImage(ctx, arguments.ID)
	if err != nil {
		return ToolOutput{}, err
	}
	model, err := r.meter.VisionModel()
	if err != nil {
		return ToolOutput{}, err
	}
	response, err := r.meter.Generate(ctx, llm.Request{
		Options: domain.Options{Model: model},
		Light:   true,
		Messages: []domain.Message{{Role: domain.RoleUser, Parts: []domain.Part{
			{Image: &domain.ImageData{MediaType: image.MediaType, Bytes: picture}},
			{Text: cmp.Or(strings.TrimSpace(arguments.Question), "Describe this image in detail, with any text in it.")},
		}}},
	})
	if err != nil {
		return ToolOutput{}, err
	}
	return quote("image "+image.ID, domain.ClipTokens(response.Message.Text(), maxTokens)), nil
}
