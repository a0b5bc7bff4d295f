package answer

import "lathe/internal/workspace/project"

// Initialization is the answer of initialize_discopop_directory.
type Initialization struct {
	Head
	AlreadyInitialized bool     `json:"already_initialized,omitempty"`
	Created            []string `json:"created_files,omitempty"`
	Skipped            []string `json:"skipped_files,omitzero"`
	Reset              bool     `json:"reset,omitempty"`
	RolledBack         []string `json:"rolled_back_suggestions,omitempty"`
	Foreign
}

// Foreign lists the suggestions that DiscoPoP has put into the sources.
type Foreign struct {
	DiscoPoPApplied []string `json:"discopop_applied_suggestions,omitempty"`
}

// CompileScript is the answer of set_compile_script.
type CompileScript struct {
	Head
	Purpose   string `json:"purpose"`
	Path      string `json:"path"`
	Config    string `json:"config_name,omitempty"`
	AppliesTo *Users `json:"applies_to,omitempty"`
}

// Users divides the configurations by whether they have the validate.sh that a build is for.
type Users struct {
	UsedBy     []string `json:"used_by"`
	IgnoredFor []string `json:"ignored_for"`
}

// ConfigurationChange is the answer of create_execution_configuration and of delete_execution_configuration.
type ConfigurationChange struct {
	Head
	Config       string `json:"config_name"`
	Path         string `json:"path,omitempty"`
	ValidatePath string `json:"validate_script_path,omitempty"`
	Deleted      string `json:"deleted,omitempty"`
}

// Configurations is the answer of get_configurations. A script that does not exist is nil.
type Configurations struct {
	Head
	Compile         *string                     `json:"compile_script"`
	ValidateCompile *string                     `json:"validation_compile_script"`
	Settings        map[string]project.Settings `json:"settings"`
	Configurations  []Configuration             `json:"configurations"`
}

// Configuration has the scripts of one way to run the program.
type Configuration struct {
	Name            string  `json:"name"`
	Execute         *string `json:"execute_script"`
	Compile         *string `json:"compile_script_override"`
	Validate        *string `json:"validate_script"`
	ValidateCompile *string `json:"validation_compile_script"`
}
