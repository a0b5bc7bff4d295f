package rewrite

import (
	"slices"

	"lathe/internal/engine/verdict"
)

// An exception must not leave a parallel loop. So the work catches it, and one thread throws it again.

// writeCatching arranges that for a loop without a batch, which keeps the exception of the earliest iteration.
func (d *draft) writeCatching() {
	if !d.scheme.Catches {
		return
	}
	w := d.w
	d.include("exception")
	d.say(KeptException, "An exception is caught where it is thrown. The one that the serial loop would have met first is thrown again on one thread.")
	if d.failure = d.newName("thrown"); d.scheme.Deferred {
		return
	}
	d.failedAt = d.newName("thrown", "at")
	d.before = append(d.before, func() {
		w.line("std::exception_ptr %s;", d.failure)
		w.line("long long %s = 0;", d.failedAt)
	})
	d.after = append(d.after, func() { w.under("if ("+d.failure+")", "std::rethrow_exception("+d.failure+");") })
}

// catching writes some work within a `try`, if the plan has one. keep writes the handler.
func (d *draft) catching(work, keep func()) {
	if !d.scheme.Catches {
		work()
		return
	}
	d.w.open("try")
	work()
	d.w.reopen("catch (...)")
	keep()
	d.w.close()
}

func (d *draft) keepEarliest() {
	w := d.w
	counter, _, _ := d.counter()
	w.line("#pragma omp critical")
	w.open("if (!%s || static_cast<long long>(%s) < %s)", d.failure, counter, d.failedAt)
	w.line("%s = std::current_exception();", d.failure)
	w.line("%s = static_cast<long long>(%s);", d.failedAt, counter)
	w.close()
}

// rethrowing writes a deferred tail that starts by throwing what its work threw, under the body's own handlers if it has any.
func (b *batch) rethrowing(tail func()) {
	w := b.w
	if len(b.handlers) > 0 {
		code := []verdict.Range{rangeOf(b.handlers)}
		b.require(!slices.ContainsFunc(b.fields, func(f *field) bool { return anyIn(f.Uses, code) && anyIn(f.Writes, b.workCode()) }))
		b.takeOver(code)
		b.handlerCode = code
		w.open("try")
	}
	if b.scheme.Catches {
		w.under("if ("+b.slot(b.failure)+")", "std::rethrow_exception("+b.slot(b.failure)+");")
	}
	if tail(); len(b.handlers) > 0 {
		w.indent = w.indent[:len(w.indent)-len(b.style.step)]
		w.verbatim(b.textOf(b.handlers), b.Parts[0].Body()[0].Start())
	}
}
