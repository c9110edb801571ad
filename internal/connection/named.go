package connection

// NamesServers reports whether the flags or the properties file say where the brokers are, so that the default is not used.
func (f *Flags) NamesServers() bool {
	props, _, err := f.readCommandConfig(files{})
	return len(f.servers) > 0 || err == nil && props["bootstrap.servers"] != ""
}
