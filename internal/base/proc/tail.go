package proc

// tail is a writer that keeps the last limit bytes, where a failure's cause usually stands.
type tail struct {
	limit  int
	length int64
	data   []byte
}

func (t *tail) Write(p []byte) (int, error) {
	t.length += int64(len(p))
	t.data = append(t.data, p...)
	// Trimming only at twice the limit keeps the copying linear.
	if len(t.data) > 2*t.limit {
		t.data = t.data[:copy(t.data, t.data[len(t.data)-t.limit:])]
	}
	return len(p), nil
}

func (t *tail) String() string {
	return string(t.data[max(0, len(t.data)-t.limit):])
}
