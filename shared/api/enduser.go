package api

import (
	"cmp"
	"net/http"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"parley/shared/domain"
)

const (
	endUserName        = "endUserId"
	maxEndUserIDLength = 256
)

// EndUserID is an end user's id in a request body. It is one that a path can
// name, so that its export and its erasure can be asked for.
type EndUserID string

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (id *EndUserID) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	var text *string
	if err := json.UnmarshalDecode(decoder, &text); err != nil || text == nil {
		return err
	}
	*id = EndUserID(*text)
	return id.Check()
}

// Check refuses an id under which nothing may be stored. Its message follows the field's name.
func (id EndUserID) Check() error {
	switch {
	case id == "":
		return domain.Invalidf("is empty; give it a value, or leave it out")
	case id == "/" || id == "." || id == ".." || strings.ContainsFunc(string(id), unicode.IsControl):
		return domain.Invalidf(`must not be "/", "." or "..", or hold a control character, since no path could name it for erasure`)
	case domain.CheckLength(endUserName, string(id), maxEndUserIDLength) != nil:
		return domain.Invalidf("must be at most %d characters", maxEndUserIDLength)
	}
	return nil
}

// CheckGiven is Check for an id that is empty when it is left out. field is what the request calls it.
func (id EndUserID) CheckGiven(field string) error {
	if err := id.Check(); err != nil && id != "" {
		return domain.Invalidf("%s %s", field, domain.AsError(err).Message)
	}
	return nil
}

// EndUserParams describes the parameter that PathEndUser reads.
func EndUserParams() []Param {
	return []Param{{Name: endUserName, Description: `For an id that no path can name, such as "/". The path then has "-" in its place.`}}
}

// PathEndUser is the end user whom the path's {endUserId} names. The query can
// name any id that was ever stored.
func (c *Call) PathEndUser() (string, error) {
	inPath, inQuery := c.Request.PathValue(endUserName), c.Query(endUserName)
	switch {
	case inQuery == "":
		return inPath, domain.CheckLength(endUserName, inPath, maxEndUserIDLength)
	case inPath != "-":
		return "", domain.Invalidf(`The path must have "-" for the end user when the query has endUserId`)
	}
	return inQuery, nil
}

// EndUserSubject is the Route.Subject of a route whose query or path names an end user.
func EndUserSubject(request *http.Request) domain.Subject {
	return domain.Subject{EndUserID: cmp.Or(request.URL.Query().Get(endUserName), request.PathValue(endUserName))}
}
