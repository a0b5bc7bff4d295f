package profile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sort"
	"strconv"

	"lathe/internal/engine/ir"
	"lathe/internal/engine/probe"
	"lathe/internal/workspace/wrapper"
)

// Errors of Load that callers explain to the user.
var (
	ErrNoRun = errors.New("no instrumented program ran: the run script must start a program " +
		"that the compile script built with $CC or $CXX")
	ErrCutShort = errors.New("an instrumented process ended without writing its profile: it crashed, " +
		"was killed or was still running when the script ended; make every process of the run exit normally")
	errCorrupt = errors.New("a profile does not match the build; the run script must not rebuild or replace the program")
)

// The record kinds of runtime/output.h.
const (
	recordContext = iota + 1
	recordLoop
	recordCall
	recordCallee
	recordDependency
	recordBlock
	recordOtherThread
	recordRecursion
	recordGaps
	recordEnd
)

const rootCall = 1

type record struct {
	Kind   uint64
	Fields [5]uint64
}

// Load reads a folder of units, and merges the profiles in a folder of runs.
func Load(root, unitFolder, runFolder string) (*Profile, error) {
	runs, err := os.ReadDir(runFolder)
	if err != nil {
		return nil, err
	}
	if len(runs) == 0 {
		return nil, ErrNoRun
	}
	units, err := wrapper.ReadUnits(unitFolder)
	if err != nil {
		return nil, err
	}
	m := newMerger(root)
	for _, unit := range units {
		if err := m.addUnit(unitFolder, unit); err != nil {
			return nil, err
		}
	}
	for _, run := range runs {
		data, err := os.ReadFile(filepath.Join(runFolder, run.Name()))
		if err == nil {
			err = m.addRun(data)
		}
		if err != nil {
			return nil, err
		}
	}
	m.settleDoubts()
	m.extrapolate()
	return m.Profile, nil
}

type contextKey struct {
	parent   *Context
	call     *ir.Instr
	function *ir.Function
}

// merger adds the runs of several processes to one Profile.
type merger struct {
	*Profile
	modules      map[uint64]*Module
	contexts     map[contextKey]*Context
	dependencies map[Dependency]bool
	doubtful     []Dependency
	// ranges maps the site numbers of the current run to contexts, in ascending order.
	ranges []siteRange
}

type siteRange struct {
	first   uint64
	context *Context
	plan    *probe.Plan
}

func newMerger(root string) *merger {
	return &merger{
		Profile: &Profile{Root: root, RanBlocks: map[*ir.Block]bool{}, OnOtherThreads: map[*ir.Function]bool{}},
		modules: map[uint64]*Module{}, contexts: map[contextKey]*Context{}, dependencies: map[Dependency]bool{},
	}
}

func (m *merger) addUnit(folder string, unit wrapper.Unit) error {
	if unit.Failure != "" {
		m.Uninstrumented = append(m.Uninstrumented, unit)
		return nil
	}
	id, err := strconv.ParseUint(unit.ID, 16, 64)
	if err != nil {
		return err
	}
	module, err := loadModule(folder, unit)
	if err != nil {
		return err
	}
	m.modules[id], m.Modules = module, append(m.Modules, module)
	return nil
}

func (m *merger) addRun(data []byte) error {
	records := make([]record, len(data)/binary.Size(record{}))
	if _, err := binary.Decode(data, binary.NativeEndian, records); err != nil ||
		len(records) == 0 || records[len(records)-1].Kind != recordEnd {
		return ErrCutShort
	}
	// The runtime writes these in the order of its hash tables, which hold addresses.
	slices.SortStableFunc(records, func(a, b record) int {
		return slices.Compare(append([]uint64{a.Kind}, a.Fields[:]...), append([]uint64{b.Kind}, b.Fields[:]...))
	})
	m.ranges = nil
	for _, r := range records {
		if !m.add(r) {
			return fmt.Errorf("%w (record of kind %d)", errCorrupt, r.Kind)
		}
	}
	return nil
}

func (m *merger) add(r record) bool {
	f := r.Fields
	switch r.Kind {
	case recordContext:
		return m.addContext(f)
	case recordLoop:
		run := m.loopRun(f[0])
		if run != nil {
			run.Entries, run.Finished = run.Entries+f[1], run.Finished+f[2]
			run.Iterations, run.Longest = run.Iterations+f[3], max(run.Longest, f[4])
		}
		return run != nil
	case recordRecursion:
		run := m.loopRun(f[0])
		if run != nil {
			run.recursionTicks += f[1]
		}
		return run != nil
	case recordGaps:
		return m.addGaps(f)
	case recordCall:
		run := m.callRun(f[0])
		if run != nil {
			run.Made, run.Entered = run.Made+f[1], run.Entered+f[2]
		}
		return run != nil
	case recordCallee:
		return f[0] == rootCall || m.addCallee(f[0], f[1])
	case recordDependency:
		return m.addDependency(f)
	case recordBlock:
		function := m.function(f[0], f[1])
		if function == nil || f[2] >= uint64(len(function.Body().Blocks)) {
			return false
		}
		m.RanBlocks[function.Body().Blocks[f[2]]] = true
	case recordOtherThread:
		function := m.function(f[0], f[1])
		m.OnOtherThreads[function] = true
		return function != nil
	}
	return r.Kind > 0 && r.Kind <= recordEnd
}

func (m *merger) function(unit, line uint64) *ir.Function {
	module := m.modules[unit]
	if module == nil {
		return nil
	}
	module.Ran = true
	return module.FunctionAt(int(line))
}

// access decodes a site number. The result's Site is nil if there is no such site.
func (m *merger) access(id uint64) Access {
	i := sort.Search(len(m.ranges), func(i int) bool { return m.ranges[i].first > id }) - 1
	if i < 0 || id-m.ranges[i].first >= uint64(len(m.ranges[i].plan.Sites)) {
		return Access{}
	}
	return Access{m.ranges[i].context, &m.ranges[i].plan.Sites[id-m.ranges[i].first]}
}

func (a Access) is(kinds ...probe.Kind) bool { return a.Site != nil && slices.Contains(kinds, a.Kind) }

func (m *merger) addContext(f [5]uint64) bool {
	key := contextKey{function: m.function(f[1], f[2])}
	if caller := m.access(f[3]); caller.is(probe.Call) {
		key.parent, key.call = caller.Context, caller.Instr
	}
	if key.function == nil || key.parent == nil && f[3] != rootCall {
		return false
	}
	context := m.contexts[key]
	if context == nil {
		context = &Context{Function: key.function, Parent: key.parent, Call: key.call,
			Calls: map[*ir.Instr]*CallRun{}, Loops: map[*ir.Loop]*LoopRun{}, Accessed: map[*ir.Instr]bool{}}
		m.contexts[key], m.Contexts = context, append(m.Contexts, context)
	}
	context.Entries += f[4]
	m.ranges = append(m.ranges, siteRange{f[0], context, m.modules[f[1]].Plan(key.function)})
	return true
}

func (m *merger) loopRun(id uint64) *LoopRun {
	at := m.access(id)
	if !at.is(probe.Loop) {
		return nil
	}
	if at.Context.Loops[at.Loop] == nil {
		at.Context.Loops[at.Loop] = &LoopRun{Context: at.Context, Loop: at.Loop}
	}
	return at.Context.Loops[at.Loop]
}

func (m *merger) callRun(id uint64) *CallRun {
	at := m.access(id)
	if !at.is(probe.Call) {
		return nil
	}
	if at.Context.Calls[at.Instr] == nil {
		at.Context.Calls[at.Instr] = &CallRun{}
	}
	return at.Context.Calls[at.Instr]
}

func (m *merger) addCallee(call, entry uint64) bool {
	run, caller, callee := m.callRun(call), m.access(call), m.access(entry)
	if run == nil || !callee.is(probe.Entry) {
		return false
	}
	if !slices.Contains(run.Callees, callee.Context) {
		run.Callees = append(run.Callees, callee.Context)
	}
	if callee.Context.Parent != caller.Context || callee.Context.Call != caller.Instr {
		callee.Context.Recursive = true
	}
	return true
}

func (m *merger) addDependency(f [5]uint64) bool {
	followsGap := f[3]&afterGap != 0
	f[3] &^= afterGap
	d := Dependency{Type: DependencyType(f[0]), Source: m.access(f[1]), Sink: m.access(f[2]), Carrier: m.loopRun(f[3])}
	if carrier := m.access(f[3]); carrier.is(probe.Entry) {
		d.Recursion = carrier.Context
	}
	if f[0] < uint64(RAW) || f[0] > uint64(WAW) || !d.Sink.is(probe.Read, probe.Write, probe.Free) ||
		f[1] != 0 && !d.Source.is(probe.Read, probe.Write, probe.Free, probe.Allocate, probe.Local) ||
		f[3] != 0 && d.Carrier == nil && d.Recursion == nil {
		return false
	}
	if d.Sink.IsFile {
		if d.Source.Site != nil {
			m.FileDependencies = append(m.FileDependencies, d)
		}
		return true
	}
	d.Sink.Context.Accessed[d.Sink.Instr] = true
	if d.Source.is(probe.Free) { // a library has since allocated the block again
		d = Dependency{Type: d.Type, Sink: d.Sink}
	}
	if followsGap && d.Type == RAW && d.Carrier != nil {
		m.doubtful = append(m.doubtful, d)
	} else {
		m.keep(d)
	}
	return true
}

func (m *merger) keep(d Dependency) {
	if !m.dependencies[d] {
		m.dependencies[d], m.Dependencies = true, append(m.Dependencies, d)
	}
}
