// Package releasetest holds lathe to two promises: a program written against the release keeps working, and what
// the release stored still opens. It drives the built executable from outside, and compares it with a record.
//
// The record in testdata comes from the released executable alone. To extend it, add a step and run
//
//	go test ./internal/e2e/releasetest -record /path/to/the/released/lathe
package releasetest
