// Package realtest holds end-to-end tests on projects as people keep them: their build
// systems, their flags, and the ways in which their files are named and saved.
package realtest
