package domain

// MaxFileBytes is the largest file that is uploaded, fetched or read.
const MaxFileBytes = 50 << 20

// FileExtensions end the names of the files that are read, web pages aside.
const FileExtensions = ".pdf .docx .xlsx .pptx .odt .ods .odp .hwpx .eml .mbox .mht .mhtml .txt .md .markdown .csv .tsv " +
	".png .jpg .jpeg .webp .gif .bmp .tif .tiff"

// FileRef is a file as a caller names it: by exactly one of URL and Path.
type FileRef struct {
	URL  string
	Path string // a name among the caller's uploads
	Name string
	Type string // as declared; the real type comes from the content
}

// AttachmentStatus is how the processing of a file ended.
type AttachmentStatus string

// The ends of processing.
const (
	AttachmentOK      AttachmentStatus = "ok"
	AttachmentFailed  AttachmentStatus = "failed"
	AttachmentTimeout AttachmentStatus = "timeout"
)

// Attachment is a file on a message. Before processing, only Ref is set.
type Attachment struct {
	Ref       FileRef
	Name      string // what the model and the caller know the file by
	Status    AttachmentStatus
	Error     string // the cause of a failure, safe to show
	MediaType string
	Charset   string // that its source was declared to have, if any
	// Owner is the end user whose upload a stateless turn read it from. It is not stored with a message.
	Owner EndUser

	// The objects in the bucket; each may be empty.
	SourceKey string // the bytes that the message was sent with
	TextKey   string // the extracted text
	ImageKey  string // the picture, shrunk for models
}

// AttachmentReport tells the caller what became of one file.
type AttachmentReport struct {
	Name      string
	Status    AttachmentStatus
	Error     string
	Truncated bool // the model was given only parts of it
}

// Image is a picture that an answer made or shows.
type Image struct {
	ID          string
	Filename    string
	Description string
	Source      string // "generated" or "attachment"
	MediaType   string
	Key         string // the object in the bucket
}

// Citation is a passage, from a spark's knowledge or the web, that a model was given.
type Citation struct {
	ID            string
	DisplaySource string  // "Spark knowledge" or a URL
	Similarity    float64 // from 0 to 1
	Text          string  // the passage
	ItemID        string
	Title         string
	URL           string
	Page          int // zero when the source has no pages
	// Spans are the parts of an answer that rest on the passage.
	Spans []Span
}

// Span is a part of a text, in Unicode code points. End is not included.
type Span = struct{ Start, End int }
