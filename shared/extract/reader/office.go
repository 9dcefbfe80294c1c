package reader

import (
	"archive/zip"
	"bytes"
	"errors"
	"io"
	"net/url"
	"path"
	"strings"

	"github.com/gabriel-vasile/mimetype"

	"parley/shared/domain"
	"parley/shared/extract"
)

// office is an Office, OpenDocument or HWPX file: a zip archive of XML parts.
// Its first error sticks, and makes all later reading a no-op, so that the
// readers need check only once.
type office struct {
	parts    map[string]*zip.File
	inflated uint64
	textSize int
	err      error
}

type relationship struct {
	id string
	// kind is the last segment of the type, which Strict and Transitional files share.
	kind string
	// target is a part's name, or an external address.
	target string
}

func readOffice(data []byte, sniffed *mimetype.MIME) (extract.Document, error) {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return extract.Document{}, damaged("file").Because(err)
	}
	file := &office{parts: map[string]*zip.File{}}
	for _, part := range archive.File {
		file.parts[partKey(part.Name)] = part
	}

	var document extract.Document
	related := file.relationships("")
	main := targetOf(related, "officeDocument")
	switch root, declared := file.rootName(main), file.declaredType(); {
	case declared != "" && file.isEncrypted():
		file.fail(locked("file"))
	case declared == typeHWPX:
		document = readHWPX(file)
	case strings.HasPrefix(declared, openDocumentTypes):
		document = readOpenDocument(file, declared)
	case root == "presentation":
		document = extract.Document{MediaType: typePPTX, Title: file.title(related), Pages: readPPTX(file, main)}
	case strings.HasSuffix(main, "workbook.bin"):
		file.fail(saveAs("a binary Excel workbook (XLSB)", "XLSX"))
	case file.optional("Index/Document.iwa") != "":
		file.fail(saveAs("from Pages, Numbers or Keynote", "PDF, DOCX, XLSX or PPTX"))
	case root == "document":
		document = unpaged(typeDOCX, file.title(related), readDOCX(file, main))
	case root == "workbook":
		document = unpaged(typeXLSX, file.title(related), readXLSX(file, main))
	default:
		file.fail(unsupported(describe(sniffed)))
	}
	return document, file.err
}

// declaredType is the media type that OpenDocument and HWPX files give in their first part.
func (o *office) declaredType() string {
	const longest = 100
	part := o.parts["mimetype"]
	if part == nil {
		return ""
	}
	content, err := part.Open()
	if err != nil {
		o.fail(err)
		return ""
	}
	name, err := io.ReadAll(io.LimitReader(content, longest))
	o.fail(errors.Join(err, content.Close()))
	return strings.ToValidUTF8(strings.TrimSpace(string(name)), "")
}

func (o *office) isEncrypted() (found bool) {
	o.read(o.optional("META-INF/manifest.xml"), func(root element) {
		for range root.within("encryption-data") {
			found = true
		}
	})
	return found
}

// charge counts text against the limit as it is made, since labels, links and
// merged cells can repeat a long text any number of times.
func (o *office) charge(size int) {
	if o.textSize += size; o.textSize > maxTextBytes {
		o.fail(tooMuchText())
	}
}

// tableBlock charges for what a table adds to the text of its cells.
func (o *office) tableBlock(rows *table, plain bool) block {
	o.charge(rows.added)
	return rows.block(plain)
}

func (o *office) imageBlock(description string) block {
	o.charge(len(description))
	return block{text: imageNote(description)}
}

func partKey(name string) string {
	if unescaped, err := url.PathUnescape(name); err == nil {
		name = unescaped
	}
	return strings.ToLower(strings.TrimPrefix(strings.ReplaceAll(name, `\`, "/"), "/"))
}

// fail records err, if it is the first. A parser's error becomes "damaged".
func (o *office) fail(err error) {
	if o.err != nil || err == nil {
		return
	}
	if _, known := errors.AsType[*domain.Error](err); !known {
		err = damaged("Office file")
	}
	o.err = err
}

// read calls visit with a part's root element. An empty name stands for an
// optional part that the file does not have.
func (o *office) read(name string, visit func(root element)) {
	if name == "" || o.err != nil {
		return
	}
	part := o.parts[partKey(name)]
	if part == nil {
		o.fail(io.ErrUnexpectedEOF)
		return
	}
	// archive/zip stops at the declared size, so a header that lies gains nothing.
	if part.UncompressedSize64 > maxInflatedBytes-o.inflated {
		o.fail(domain.Errorf(domain.CodeTooLarge, "The file inflates to more than %d MB; split it", maxInflatedBytes>>20))
		return
	}
	o.inflated += part.UncompressedSize64
	content, err := part.Open()
	if err != nil {
		o.fail(err)
		return
	}
	readXML(content, o, visit)
	o.fail(content.Close())
}

// optional returns name if the part is there, for parts that the text can do without.
func (o *office) optional(name string) string {
	if o.parts[partKey(name)] == nil {
		return ""
	}
	return name
}

func (o *office) rootName(part string) (name string) {
	if strings.HasSuffix(part, ".bin") {
		return ""
	}
	before := o.inflated
	o.read(part, func(root element) {
		name = root.name
		root.abandon()
	})
	o.inflated = before
	return name
}

// relationships lists what a part, or the whole file for "", refers to.
func (o *office) relationships(part string) []relationship {
	var found []relationship
	folder, base := path.Split(part)
	o.read(o.optional(folder+"_rels/"+base+".rels"), func(root element) {
		for entry := range root.children() {
			target := entry.attribute("Target")
			if entry.attribute("TargetMode") != "External" && !path.IsAbs(target) {
				target = path.Join(folder, target)
			}
			found = append(found, relationship{id: entry.attribute("Id"), kind: path.Base(entry.attribute("Type")), target: target})
		}
	})
	return found
}

func targetOf(related []relationship, kind string) string {
	for _, entry := range related {
		if entry.kind == kind {
			return entry.target
		}
	}
	return ""
}

func byID(related []relationship) map[string]relationship {
	index := make(map[string]relationship, len(related))
	for _, entry := range related {
		index[entry.id] = entry
	}
	return index
}

func (o *office) title(related []relationship) string {
	return o.titleIn(targetOf(related, "core-properties"))
}

func (o *office) titleIn(part string) (title string) {
	o.read(o.optional(part), func(root element) {
		for property := range root.within("title") {
			title = oneLine(property.text())
		}
	})
	return title
}
