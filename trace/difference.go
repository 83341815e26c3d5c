package trace

import "slices"

// Difference returns what is new in a value since an earlier state of it. Of a record that is the fields which differ, and of
// anything else the whole. It is the zero Value if nothing differs.
func Difference(old, now Value) Value {
	if sameContent(&old, &now) {
		return Value{}
	}
	if old.Kind != Record || now.Kind != Record {
		return now
	}
	changed := Value{Kind: Record, Type: now.Type}
	for i, f := range now.Items {
		// A field that the earlier state lacks may have been among those left out of it.
		earlier := findField(old.Items, f.Name, i)
		if f.Name != "" && (earlier == nil && old.More == 0 || earlier != nil && !sameContent(earlier, &f.Value)) {
			changed.Items = append(changed.Items, f)
		}
	}
	gone := Value{Kind: Unreadable, Text: "deleted"}
	// A last item with no name counts the fields that are left out for being zero.
	if n := len(now.Items); n > 0 && now.Items[n-1].Name == "" {
		gone = Value{Kind: Symbol, Text: "zero"}
	}
	for i, f := range old.Items {
		if now.More == 0 && f.Name != "" && findField(now.Items, f.Name, i) == nil {
			changed.Items = append(changed.Items, Field{f.Name, gone})
		}
	}
	if changed.Items == nil {
		return Value{}
	}
	return changed
}

// findField returns the value of a field, or nil. It looks first at the place where the field is likely to be.
func findField(fields []Field, name string, likely int) *Value {
	if likely >= len(fields) || fields[likely].Name != name {
		if likely = slices.IndexFunc(fields, func(f Field) bool { return f.Name == name }); likely < 0 {
			return nil
		}
	}
	return &fields[likely].Value
}

// sameContent compares all of two values but their identities.
func sameContent(a, b *Value) bool {
	if a.Kind != b.Kind || a.Text != b.Text || a.Type != b.Type || a.More != b.More || len(a.Items) != len(b.Items) {
		return false
	}
	for i := range a.Items {
		if a.Items[i].Name != b.Items[i].Name || !sameContent(&a.Items[i].Value, &b.Items[i].Value) {
			return false
		}
	}
	return true
}
