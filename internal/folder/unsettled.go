package folder

import "slices"

// Unsettled lists the files that only a person can bring in step: those that are not synced, and copies of attachments.
func (f *Folder) Unsettled() ([]Conflict, error) {
	conflicts, err := f.fileConflicts()
	return slices.DeleteFunc(conflicts, func(c Conflict) bool { return c.Kind == KindPaused }), err
}
