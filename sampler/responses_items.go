package sampler

import "strconv"

// itemName is a way to find an item. With no name, it finds the latest of its kind.
type itemName struct {
	kind blockKind
	name string
}

func callNamed(callID string) itemName { return itemName{callBlock, "call " + callID} }

// names lists the ways in which an event names its item, the surest first.
func (e responsesEvent) names(kind blockKind) []itemName {
	var names []itemName
	if e.ItemID != "" {
		names = append(names, itemName{kind, "id " + e.ItemID})
	}
	if e.OutputIndex != nil { // some gateways give an item a new id in each event
		names = append(names, itemName{kind, "index " + strconv.Itoa(*e.OutputIndex)})
	}
	return names
}

// item returns the item that an event is about, and opens it if it is new.
func (d *responsesDecoder) item(kind blockKind, e responsesEvent) *draftBlock {
	for _, name := range e.names(kind) {
		if b := d.named[name]; b != nil {
			return b
		}
	}
	if b := d.named[itemName{kind: kind}]; b != nil && e.OutputIndex == nil {
		return b
	}
	return d.openItem(kind, e)
}

func (d *responsesDecoder) openItem(kind blockKind, e responsesEvent) *draftBlock {
	b := d.open(kind)
	for _, name := range append(e.names(kind), itemName{kind: kind}) {
		d.named[name] = b
		d.size += len(name.name)
	}
	return b
}

// finished is [responsesDecoder.item] for an item that is done. Calls that
// share all their other names still differ in their call id.
func (d *responsesDecoder) finished(kind blockKind, e responsesEvent, callID string) *draftBlock {
	b := d.item(kind, e)
	if b.id == "" || callID == "" || b.id == callID {
		return b
	}
	if b = d.named[callNamed(callID)]; b != nil {
		return b
	}
	return d.openItem(kind, e)
}
