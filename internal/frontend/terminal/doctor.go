package terminal

import "lathe/internal/frontend/doctor"

// Finding writes the outcome of one check, and the command that mends it.
func (p *Printer) Finding(f doctor.Finding) {
	mark := map[doctor.State]styled{doctor.Works: green.of("✓"), doctor.Absent: faint.of("-"), doctor.Broken: red.of("✗")}[f.State]
	if p.printf("%s %s %s\n", mark, bold.of("%s:", f.Name), f.Detail); f.Mend != "" {
		p.printf("    %s\n", styled{cyan, f.Mend})
	}
}
