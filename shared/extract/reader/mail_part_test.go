package reader

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestBase64GoesOnAfterPaddingUntilAFooter(t *testing.T) {
	for body, want := range map[string]string{
		"Q2FiaQ==\r\nbiA0MTc=":                            "Cabin 417",
		"Q2FiaQ==biA=NDE3":                                "Cabin 417",
		"Q2FiaQ=\r\n=\r\n\r\nbiA=\r\nNDE3\r\n-- \r\nNews": "Cabin 417",
		"Q2FiaQ==\r\nThis list is open":                   "Cabi",
		"Q2FiaQ==\r\n=====\r\nUnsubscribe\r\nhere":        "Cabi",
		"QQ==\r\n" + strings.Repeat("QUFB", 10) + "QU":    strings.Repeat("A", 32),
	} {
		text := textOf(t, "a.eml", []byte(envelope+"Content-Transfer-Encoding: base64\r\n\r\n"+body))
		assert.Equal(t, "From: desk@example.com\nTo: guest@example.com\n\n"+want, text, body)
	}
}
