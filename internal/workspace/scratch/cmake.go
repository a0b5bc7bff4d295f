package scratch

import (
	"regexp"
	"strings"

	"lathe/internal/base/proc"
)

// cmakeCache is a configured CMake folder of the user's. The cache itself is not copied, because
// it would pin the user's compiler. The copy is configured afresh with the same options.
type cmakeCache struct {
	dir, text string
}

var (
	cmakeEntry = regexp.MustCompile(`(?m)^([^#/:\s]+):([A-Z]+)=(.*?)\r?$`)
	cmakeTool  = regexp.MustCompile(`^CMAKE_(\w+_COMPILER\w*|AR|RANLIB|LINKER)$|^OpenMP_`)
)

// arguments returns the cmake arguments that repeat the configuration under env's compilers and flags.
func (c cmakeCache) arguments(env proc.Env) []string {
	args := []string{"-B", c.dir}
	for _, match := range cmakeEntry.FindAllStringSubmatch(c.text, -1) {
		name, kind, value := match[1], match[2], match[3]
		switch {
		case name == "CMAKE_HOME_DIRECTORY":
			args = append(args, "-S", value)
		case name == "CMAKE_GENERATOR":
			args = append(args, "-G", value)
		case name == "CMAKE_C_FLAGS" || name == "CMAKE_CXX_FLAGS":
			variable := strings.ReplaceAll(strings.TrimPrefix(name, "CMAKE_"), "_", "")
			args = append(args, "-D"+name+"="+value+" "+env.Get(variable))
		case kind != "INTERNAL" && kind != "STATIC" && !cmakeTool.MatchString(name):
			args = append(args, "-D"+name+":"+kind+"="+value)
		}
	}
	return args
}
