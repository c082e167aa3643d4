package memfs

import "golang.org/x/text/unicode/norm"

// A Mac often writes "é" in a file's name as "e" and a combining accent. The two spellings look the same,
// and people and models type the composed one. So an input, and each of its folders, is also found by the
// composed spelling of its name, as on a Mac. It is listed only under the name that it was given.

// attachGiven attaches a node that the host has named.
func (n *Node) attachGiven(name string, child *Node) {
	n.attach(name, child)
	composed := norm.NFC.String(name)
	if composed == name || n.givenNames[composed] != "" {
		return
	}
	if n.givenNames == nil {
		n.givenNames = map[string]string{}
	}
	n.givenNames[composed] = name
}

// entry returns the place that a name means in the folder. An exact match comes first.
func (n *Node) entry(name string) place {
	child := n.children[name]
	if child == nil {
		given := n.givenNames[name]
		if other := n.children[given]; other != nil {
			return place{dir: n, name: given, node: other, spelled: name}
		}
	}
	return place{dir: n, name: name, node: child, spelled: name}
}
