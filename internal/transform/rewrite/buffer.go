package rewrite

import (
	"strings"

	"lathe/internal/source"
)

// writeBuffer has the work print to a buffer of the iteration's own, which its tail writes out.
func (d *draft) writeBuffer() {
	if !d.judgement.IsBuffered {
		d.require(d.scheme.Buffered == "")
		return
	}
	stream := d.scheme.Buffered
	name := stream[strings.LastIndex(stream, ":")+1:]
	var work source.Tokens
	if d.head < d.tail {
		work = d.file.Between(d.steps[d.head].Start(), d.steps[d.tail-1].span().End)
	}
	// What is moved to the tail comes out before the buffer, so nothing before it may print there.
	for _, i := range d.moved {
		d.require(i-d.head < len(d.moved) || !d.file.Between(d.steps[d.head].Start(), d.steps[i].Start()).Mentions(name) && stream != "stdout")
		work = d.file.Between(d.steps[i].End(), d.steps[d.tail-1].span().End)
	}
	for _, h := range d.hoisted {
		work = append(work, h.code...)
	}
	buffer := d.newName("buffer")
	d.rename(work, name, buffer)
	d.say(BufferedOutput, "Each iteration prints to a buffer of its own, which is written to `%s` in order.", name)
	if d.judgement.IsStdio {
		d.bufferFile(work, stream, buffer)
	} else {
		at := work.Index(name)
		if d.require(at >= 0) {
			d.bufferStream(work[work.NameStart(at):at+1].Bare(), buffer)
		}
	}
}

func (d *draft) bufferStream(stream, buffer string) {
	w := d.w
	d.include("sstream")
	d.first = append(d.first, func() { w.line("std::ostringstream %s;", buffer) })
	if d.study.FormatsStreams() {
		// The stream itself changes while other threads print, and its tie would flush another.
		format := d.newName("format")
		d.before = append(d.before, func() {
			w.line("std::ostringstream %s;", format)
			w.line("%s.copyfmt(%s);", format, stream)
			w.line("%s.tie(nullptr);", format)
		})
		d.first = append(d.first, func() { w.line("%s.copyfmt(%s);", buffer, format) })
	}
	d.join = append(d.join, func() { w.line("%s << %s.str();", stream, buffer) })
}

func (d *draft) bufferFile(work source.Tokens, stream, buffer string) {
	w, text, length := d.w, d.newName("text"), d.newName("text", "length")
	for i, t := range work {
		if stream != "stdout" || !t.Is("printf", "vprintf", "puts", "putchar") || !work.Has(i+1, "(") {
			d.require(stream != "stdout" || d.file.Tokens.Macros()[t.Text].Index("printf", "puts", "putchar") < 0)
			continue
		}
		switch open, end := work[i+1], work.At(work.Closer(i+1)); t.Text {
		case "puts":
			d.replace(t.Start, open.End(), "fprintf("+buffer+`, "%s\n", `)
		case "putchar":
			d.replace(t.Start, t.End(), "fputc")
			d.replace(end.Start, end.End(), ", "+buffer+")")
		default:
			d.replace(t.Start, open.End(), strings.Replace(t.Text, "printf", "fprintf", 1)+"("+buffer+", ")
		}
	}
	d.first = append(d.first, func() {
		w.line("char *%s = NULL;", text)
		w.line("size_t %s = 0;", length)
		w.line("FILE *%s = open_memstream(&%s, &%s);", buffer, text, length)
		w.abortIfNull(buffer)
	})
	d.join = append(d.join, func() {
		w.line("fclose(%s);", buffer)
		w.line("fwrite(%s, 1, %s, %s);", text, length, stream)
		w.line("%s(%s);", d.library("free", "stdlib"), text)
	})
}
