package reader

import (
	"math"

	"github.com/klippa-app/go-pdfium/enums"
)

// box is a place on the upright page. Y grows upwards.
type box struct{ left, right, bottom, top float64 }

func (b box) middle() float64 { return (b.top + b.bottom) / 2 }
func (b box) height() float64 { return b.top - b.bottom }
func (b box) width() float64  { return b.right - b.left }

func (b box) levelWith(other box) bool {
	return math.Abs(b.middle()-other.middle()) < 0.3*min(b.height(), other.height())
}

// sharesLineWith is looser than levelWith, and holds for a power and its base.
func (b box) sharesLineWith(other box) bool {
	return min(b.top, other.top)-max(b.bottom, other.bottom) > 0.4*min(b.height(), other.height())
}

// gapTo is the distance across the page, and is negative for boxes that are above each other.
func (b box) gapTo(other box) float64 { return max(b.left, other.left) - min(b.right, other.right) }

func (b box) centre() float64 { return (b.left + b.right) / 2 }

func (b box) union(other box) box {
	return box{min(b.left, other.left), max(b.right, other.right), min(b.bottom, other.bottom), max(b.top, other.top)}
}

// isRaisedAfter holds for a character that is smaller than base and sits above its baseline.
func (b box) isRaisedAfter(base box) bool {
	return b.left > base.left && b.height() < 0.85*base.height() && b.bottom > base.bottom+0.2*base.height() && b.bottom < base.top
}

func (b box) alignsWith(other box) bool {
	return math.Abs(b.left-other.left) < alignment || math.Abs(b.right-other.right) < alignment || math.Abs(b.centre()-other.centre()) < alignment
}

func (b box) transposed() box { return box{b.bottom, b.top, b.left, b.right} }

func (b box) meets(other box) bool {
	return b.gapTo(other) < ruleReach && b.transposed().gapTo(other.transposed()) < ruleReach
}

// upright takes a page's rotation, which counts quarter turns clockwise.
func upright(place box, rotation enums.FPDF_PAGE_ROTATION) box {
	for range rotation {
		place = box{left: place.bottom, right: place.top, bottom: -place.right, top: -place.left}
	}
	return place
}
