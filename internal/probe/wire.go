package probe

import (
	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// The largest messages are encoded and decoded here and not by kmsg, whose structs take several
// times the bytes on the wire. Each wraps kmsg's type, and is tested against it in every version.

// wireReader reads a message in its classic or its flexible encoding.
type wireReader struct {
	kbin.Reader
	flexible bool
}

// count is an array's length. It is never more than the bytes left.
func (r *wireReader) count() int32 {
	if r.flexible {
		return r.CompactArrayLen()
	}
	return r.ArrayLen()
}

// text is empty for a null. It points into the reply, and must be cloned to be kept.
func (r *wireReader) text() string {
	size := 0
	if r.flexible {
		size = int(r.Uvarint()) - 1
	} else {
		size = int(r.Int16())
	}
	return kbin.UnsafeString(r.Span(max(size, 0)))
}

func (r *wireReader) endStruct() {
	switch {
	case !r.flexible:
	case len(r.Src) > 0 && r.Src[0] == 0: // no tagged fields
		r.Src = r.Src[1:]
	default:
		kmsg.SkipTags(&r.Reader)
	}
}

// wireWriter is the reverse.
type wireWriter struct {
	bytes    []byte
	flexible bool
}

func (w *wireWriter) count(n int) {
	if w.flexible {
		w.bytes = kbin.AppendCompactArrayLen(w.bytes, n)
	} else {
		w.bytes = kbin.AppendArrayLen(w.bytes, n)
	}
}

func (w *wireWriter) text(s string) {
	if w.flexible {
		w.bytes = kbin.AppendCompactString(w.bytes, s)
	} else {
		w.bytes = kbin.AppendString(w.bytes, s)
	}
}

func (w *wireWriter) endStruct() {
	if w.flexible {
		w.bytes = append(w.bytes, 0)
	}
}
