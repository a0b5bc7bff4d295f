// Package hotspot ranks a project's loops and functions by where the time goes.
//
// A plain build samples its own call stack (instrument/runtime/sampler.c). Line tables turn
// each stack into source positions, inlined calls included, and a region is charged for a
// sample when any of those positions lies in it.
package hotspot

import (
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"lathe/internal/source"
)

// Sample is a stretch of CPU time, with the project's positions that were on the call stack.
type Sample struct {
	Seconds   float64
	Positions []source.Position
}

// ErrNoRun is for a run in which no sampled program took part.
var ErrNoRun = errors.New("no sampled program ran: the run script must start a program that the compile script built with $CC or $CXX")

// The record kinds of sampler.c.
const (
	moduleRecord = iota + 1
	sampleRecord
)

type module struct {
	base, first, last uint64
	path              string
}

// Reader resolves samples. It keeps the line tables that it has read.
type Reader struct {
	root   string
	tables map[string]*lineTables
}

// NewReader reads the samples of programs that were built under a root, with links resolved.
func NewReader(root string) *Reader { return &Reader{root, map[string]*lineTables{}} }

// Read returns the samples of all processes in a folder of runs.
func (r *Reader) Read(folder string) ([]Sample, error) {
	runs, err := os.ReadDir(folder)
	if err != nil {
		return nil, err
	}
	if len(runs) == 0 {
		return nil, ErrNoRun
	}
	var samples []Sample
	for _, run := range runs {
		data, err := os.ReadFile(filepath.Join(folder, run.Name()))
		if err != nil {
			return nil, err
		}
		modules, stacks := parse(data)
		for _, stack := range stacks {
			samples = append(samples, Sample{float64(stack[0]) / 1e9, r.resolve(modules, stack[1:])})
		}
	}
	return samples, nil
}

// parse reads up to the first record that is cut short. A stack begins with its nanoseconds.
func parse(data []byte) (modules []module, stacks [][]uint64) {
	const wordBytes, headerWords = 8, 2
	word := func(i uint64) uint64 { return binary.NativeEndian.Uint64(data[i*wordBytes:]) }
	for len(data) > headerWords*wordBytes && word(1) > headerWords && word(1) <= uint64(len(data)/wordBytes) {
		kind, length := word(0), word(1)
		if kind == moduleRecord && length > headerWords+3 {
			path, _, _ := strings.Cut(string(data[(headerWords+3)*wordBytes:length*wordBytes]), "\x00")
			modules = append(modules, module{word(2), word(3), word(4), path})
		} else if kind == sampleRecord {
			stack := make([]uint64, length-headerWords)
			for i := range stack {
				stack[i] = word(headerWords + uint64(i))
			}
			stacks = append(stacks, stack)
		}
		data = data[length*wordBytes:]
	}
	return modules, stacks
}

func (r *Reader) resolve(modules []module, addresses []uint64) (positions []source.Position) {
	for _, address := range addresses {
		at := slices.IndexFunc(modules, func(m module) bool { return address >= m.first && address < m.last })
		if at < 0 {
			continue
		}
		path := modules[at].path
		if r.tables[path] == nil {
			r.tables[path] = readLineTables(path, r.root)
		}
		for _, position := range r.tables[path].positionsAt(address - modules[at].base) {
			if !slices.Contains(positions, position) {
				positions = append(positions, position)
			}
		}
	}
	return positions
}
