// Package enginetest holds the tests that take C and C++ programs through the whole engine.
//
// The programs in testdata are model-labelled, by a comment on each loop's first line:
//
//	// expect: parallel CLAUSES   suggested, with exactly these clauses and no test at run time
//	// expect: guarded CLAUSES    the same, but under a condition that the pragma tests
//	// expect: sequential A|B     refused, and a reason or its hint names A or B
//	// expect: either             anything, as long as a suggestion is right
//
// Labels for further loops on the line follow in their order, each after a semicolon.
// Every program is then built with all its suggestions, and must print the same without a race.
//
// Those in testdata/effects label functions instead: "// effects: pure", or the names, as the function
// itself has them, after writes=, reads=, unknown=, may-write= and constants=, and then "io".
package enginetest
