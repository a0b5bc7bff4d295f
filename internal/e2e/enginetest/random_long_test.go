//go:build long

package enginetest

import "testing"

func TestManyRandomLoopsHoldOnOtherInputs(t *testing.T) {
	checkRandomPrograms(t, 100, 2000/kernelsPerProgram, 20)
}
