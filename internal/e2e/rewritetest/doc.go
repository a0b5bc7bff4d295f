// Package rewritetest holds the tests that take labelled programs from their analysis to a rewritten program that runs.
package rewritetest
