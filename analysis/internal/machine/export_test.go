package machine

// PrintAfresh prints every live object and every thread, with no use of the Prints that are kept.
func (m *Machine) PrintAfresh() Fingerprint {
	kept := m.Prints
	defer func() { m.Prints = kept }()
	m.Prints = Prints{}
	for _, o := range m.space.objects[1:] {
		if o.State == Live {
			m.printObject(o, true)
			m.printBytes(o, 0, o.Size, true)
		}
	}
	for _, t := range m.Threads {
		m.printThread(t, true)
	}
	return m.Prints.Shape.Plus(m.Prints.Variables)
}
