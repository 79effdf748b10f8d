package testkit

// getInitializeParams returns the params of initialize for a client that the package comment lists.
// Those named after an editor send what that editor does.
func getInitializeParams(client string) (params object, known bool) {
	files := object{"readTextFile": true, "writeTextFile": true}
	zedMeta := object{"terminal_output": true, "terminal-auth": true}
	optionNames := object{"acpd": object{"optionNames": true}}
	profile, known := map[string]struct {
		name, version string
		capabilities  object
	}{
		"zed": {"zed", "0.226.4", object{"fs": files, "terminal": true, "_meta": zedMeta}},
		"zed-latest": {"zed", "1.0.0", object{
			"fs": files, "terminal": true, "_meta": zedMeta, "auth": object{"terminal": true}, "subagents": object{}, "plan": object{},
			"session":     object{"notices": object{}, "compaction": object{}, "configOptions": object{"boolean": object{}}},
			"elicitation": object{"form": object{}, "url": object{}},
		}},
		"neovim":  {"CodeCompanion.nvim", "1.0.0", object{"fs": files}},
		"vscode":  {"vscode-acp-client", "0.2.0", object{"fs": files, "terminal": true}},
		"full":    {"test", "1", object{"elicitation": object{"form": object{}}, "plan": object{}, "_meta": optionNames}},
		"nested":  {"test", "1", object{"subagents": object{}, "_meta": optionNames}},
		"bare":    {"test", "1", object{"_meta": optionNames}},
		"unknown": {"test", "1", object{}},
	}[client]
	return object{
		"protocolVersion":    1,
		"clientInfo":         object{"name": profile.name, "version": profile.version},
		"clientCapabilities": profile.capabilities,
	}, known
}
