package answer

import "lathe/internal/base/buildlog"

// Build is the answer of cargo and of build. After an error it has no BuildResult.
type Build struct {
	Head
	OutputDir string `json:"output_dir,omitempty"`
	*BuildResult
	// These hide the keys of the same names in Head, and are there even if they are empty.
	Errors          []string `json:"errors,omitzero"`
	ErrorsOmitted   int      `json:"errors_omitted,omitempty"`
	Warnings        []string `json:"warnings,omitzero"`
	WarningsOmitted int      `json:"warnings_omitted,omitempty"`
}

// BuildResult says how the commands ended.
type BuildResult struct {
	Success  bool     `json:"success"`
	ExitCode int      `json:"exit_code"`
	Commands []string `json:"commands"`
	Output   string   `json:"output,omitempty"`
	*Tests
}

// Tests counts the tests that ran, and lists those that failed.
type Tests struct {
	Passed          int                   `json:"passed"`
	Failed          int                   `json:"failed"`
	Ignored         int                   `json:"ignored"`
	Failures        []buildlog.FailedTest `json:"failed_tests"`
	FailuresOmitted int                   `json:"failed_tests_omitted,omitempty"`
}

// Compilers is the answer of list_compilers.
type Compilers struct {
	Head
	Local   []string `json:"local"`
	Remote  []string `json:"remote"`
	Default string   `json:"remote_default,omitempty"`
	Omitted int      `json:"remote_omitted,omitempty"`
	// Libraries and Languages are the service's that match the query.
	Libraries        []string `json:"libraries,omitempty"`
	LibrariesOmitted int      `json:"libraries_omitted,omitempty"`
	Languages        []string `json:"languages,omitempty"`
}
