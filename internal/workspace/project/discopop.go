package project

import (
	"encoding/json"
	"errors"
	"io/fs"
	"path/filepath"
)

// discoPoPPatchFiles are the entries of .discopop that DiscoPoP reads to roll a patch back.
var discoPoPPatchFiles = []string{"patch_applicator", "patch_generator", "FileMapping.txt", "line_mapping.json"}

// AppliedByDiscoPoP returns the suggestions that DiscoPoP has put into the sources. Their ids are not lathe's.
func (p *Project) AppliedByDiscoPoP() ([]string, error) {
	var record struct{ Applied []json.Number }
	err := readJSON(filepath.Join(p.Root, Folder, "patch_applicator", "applied_suggestions.json"), &record)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var ids []string
	for _, id := range record.Applied {
		ids = append(ids, id.String())
	}
	return ids, err
}
