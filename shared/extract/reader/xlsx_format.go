package reader

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/xuri/nfp"
)

const (
	secondsPerDay = 24 * 60 * 60
	daysPerYear   = 365
	// lastSerialDay is 9999-12-31, past which Excel shows no date.
	lastSerialDay = 2958465
)

// numberFormat is what a cell's format says about the meaning of its number.
// Its looks are dropped: they round, and they order a date's parts by locale.
type numberFormat struct {
	date, clock, elapsed, percent bool
	// digits is the width that a code, such as a postcode, is padded to with zeros.
	digits   int
	currency string
	// prefix and unit are the words around the number, as in "INV-42" and "12 kg".
	prefix, unit string
}

// builtInFormat knows the formats that files name only by number (ECMA-376, part 1, 18.8.30).
func builtInFormat(id int) numberFormat {
	switch {
	case id == 9, id == 10:
		return numberFormat{percent: true}
	case id == 46:
		return numberFormat{elapsed: true}
	case id >= 18 && id <= 21, id == 32, id == 33, id == 45, id == 47:
		return numberFormat{clock: true}
	case id >= 14 && id <= 22, id >= 27 && id <= 36, id >= 50 && id <= 58, id >= 71 && id <= 81:
		return numberFormat{date: true}
	default:
		return numberFormat{}
	}
}

func parseNumberFormat(code string) numberFormat {
	var format numberFormat
	parser := nfp.NumberFormatParser()
	sections := parser.Parse(code)
	if len(sections) == 0 {
		return format
	}
	var months bool
	zeros, onlyZeros := 0, true
	for _, token := range sections[0].Items {
		switch value := strings.ToLower(token.TValue); token.TType {
		case nfp.TokenTypeDateTimes:
			format.clock = format.clock || strings.ContainsAny(value, "hs/")
			format.date = format.date || strings.ContainsAny(value, "yd")
			months = months || strings.HasPrefix(value, "m")
		case nfp.TokenTypeElapsedDateTimes:
			format.elapsed = true
		case nfp.TokenTypePercent:
			format.percent = true
		case nfp.TokenTypeZeroPlaceHolder:
			zeros += len(value)
		case nfp.TokenTypeCurrencyLanguage:
			for _, part := range token.Parts {
				if part.Token.TType == nfp.TokenSubTypeCurrencyString {
					format.currency = part.Token.TValue
				}
			}
		case nfp.TokenTypeLiteral:
			if symbol := strings.TrimSpace(token.TValue); strings.ContainsAny(symbol, "$€£¥₩₹") {
				format.currency = strings.Trim(symbol, "( ")
			}
		default:
			onlyZeros = false
		}
	}
	// An "m" stands for minutes only beside hours or seconds.
	format.date = format.date || months && !format.clock
	if onlyZeros {
		format.digits = min(zeros, 32)
	}
	if format.currency == "" {
		format.prefix, format.unit = wordsAround(sections[0].Items)
	}
	return format
}

// wordsAround returns the words before and after a format's digits. It gives none
// where they belong to a scaled number, such as the K of #,##0,"K", or to one
// with text between its digits.
func wordsAround(tokens []nfp.Token) (before, after string) {
	hasDigits, isScaled := false, false
	for _, token := range tokens {
		switch token.TType {
		case nfp.TokenTypeZeroPlaceHolder, nfp.TokenTypeHashPlaceHolder, nfp.TokenTypeDigitalPlaceHolder, nfp.TokenTypeGeneral:
			if after != "" {
				return "", ""
			}
			hasDigits, isScaled = true, false
		case nfp.TokenTypeThousandsSeparator:
			isScaled = true
		case nfp.TokenTypeLiteral:
			if hasDigits {
				after += token.TValue
			} else {
				before += token.TValue
			}
		}
	}
	const longest = 40
	isWord := func(text string) bool {
		return len(text) <= longest && (strings.ContainsFunc(text, unicode.IsLetter) || strings.Contains(text, "%"))
	}
	if !hasDigits || isScaled || strings.HasPrefix(after, ",") || !isWord(before+after) {
		return "", ""
	}
	return before, after
}

// show writes a stored number: a date in ISO 8601, and anything else in full.
func (f numberFormat) show(stored string, from1904 bool) string {
	if f == (numberFormat{}) && len(stored) <= 15 && !strings.ContainsAny(stored, "eE") && !strings.HasSuffix(stored, ".0") {
		return stored
	}
	value, err := strconv.ParseFloat(strings.TrimSpace(stored), 64)
	if err != nil {
		return stored
	}
	// A total of hours is often given a clock's format, and nobody means a day in 1900 by it.
	isDuration := f.elapsed || f.clock && !f.date && value < daysPerYear || f.date && value >= 0 && value < 1
	switch {
	case isDuration && math.Abs(value) < lastSerialDay:
		return duration(value)
	case (f.date || f.clock) && value >= 0 && value < lastSerialDay+1:
		return serialDate(int64(math.Round(value*secondsPerDay)), from1904)
	}
	return f.prefix + f.number(stored, value) + f.unit
}

func (f numberFormat) number(stored string, value float64) string {
	switch {
	case f.percent:
		return plainNumber(value*100) + "%"
	case f.currency != "":
		return plainNumber(value) + " " + f.currency
	case f.digits > 1 && value >= 0 && value == math.Trunc(value):
		return fmt.Sprintf("%0*.0f", f.digits, value)
	case !strings.ContainsAny(stored, ".eE"):
		return stored
	default:
		return plainNumber(value)
	}
}

// duration writes days as hours, minutes and seconds, to the millisecond.
func duration(days float64) string {
	sign := ""
	if days < 0 {
		sign = "-"
	}
	milliseconds := int64(math.Round(math.Abs(days) * secondsPerDay * 1000))
	seconds := milliseconds / 1000
	fraction := strings.TrimRight(fmt.Sprintf(".%03d", milliseconds%1000), ".0")
	return fmt.Sprintf("%s%02d:%02d:%02d%s", sign, seconds/3600, seconds/60%60, seconds%60, fraction)
}

// storedDate writes a date that is stored in ISO 8601 as serialDate would.
func storedDate(stored string) string {
	return strings.Replace(strings.TrimSuffix(stored, "T00:00:00"), "T", " ", 1)
}

func serialDate(seconds int64, from1904 bool) string {
	epoch := time.Date(1899, time.December, 30, 0, 0, 0, 0, time.UTC)
	if from1904 {
		epoch = time.Date(1904, time.January, 1, 0, 0, 0, 0, time.UTC)
	} else if seconds < 60*secondsPerDay {
		// Excel counts a 29 February 1900 that never was.
		epoch = epoch.AddDate(0, 0, 1)
	}
	moment := time.Unix(epoch.Unix()+seconds, 0).UTC()
	if seconds%secondsPerDay == 0 {
		return moment.Format(time.DateOnly)
	}
	return moment.Format(time.DateTime)
}

// plainNumber keeps Excel's 15 significant digits, which hides binary noise
// such as 0.30000000000000004.
func plainNumber(value float64) string {
	short := strconv.FormatFloat(value, 'g', 15, 64)
	rounded, err := strconv.ParseFloat(short, 64)
	if size := math.Abs(rounded); err != nil || size >= 1e21 || size < 1e-9 {
		return short
	}
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}
