package doctor

import (
	"os"
	"strconv"
	"strings"
)

// need is something that a package manager can install.
type need int

const (
	needClang need = iota
	needOpenMP
	needLibraries
	needCargo
	needBash
)

// defaultClang is the version to install where packages have it in their names.
const defaultClang = 19

// managers lists the package managers, each with its package for every need. N stands for clang's version.
var managers = []struct {
	program, install string
	packages         map[need]string
}{
	{"apt-get", "sudo apt-get install", map[need]string{
		needClang: "clang-N libomp-N-dev", needOpenMP: "libomp-N-dev", needLibraries: "build-essential", needCargo: "cargo", needBash: "bash"}},
	{"dnf", "sudo dnf install", map[need]string{
		needClang: "clang libomp-devel", needOpenMP: "libomp-devel", needLibraries: "gcc-c++", needCargo: "cargo", needBash: "bash"}},
	{"pacman", "sudo pacman -S", map[need]string{
		needClang: "clang openmp", needOpenMP: "openmp", needLibraries: "base-devel", needCargo: "rust", needBash: "bash"}},
	{"brew", "brew install", map[need]string{needClang: brewLLVM, needOpenMP: brewLLVM, needLibraries: brewLLVM, needCargo: "rust", needBash: "bash"}},
}

const brewLLVM = `llvm && export PATH="$(brew --prefix llvm)/bin:$PATH"`

// install returns the command for the package manager on PATH, or for the first if there is none.
func (e *examination) install(what need, clangMajor int) string {
	manager := managers[0]
	for _, other := range managers {
		if _, err := e.Env.LookPath(other.program); err == nil {
			manager = other
			break
		}
	}
	command := manager.install + " " + strings.ReplaceAll(manager.packages[what], "-N", "-"+strconv.Itoa(clangMajor))
	if os.Geteuid() == 0 {
		return strings.TrimPrefix(command, "sudo ")
	}
	return command
}
