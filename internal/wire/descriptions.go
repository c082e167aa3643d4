package wire

// Descriptions has what the OpenAPI document says of each field of these types, by their names in Go.
var Descriptions = map[string]string{
	"Request.Code":        "Python, run as __main__ in /mnt/data",
	"Request.Stdin":       "The code's standard input",
	"Request.Engine":      "auto, wasm or gvisor. By default the router chooses",
	"Request.TimeoutMS":   "Lowers the configured time limit",
	"Request.MemoryBytes": "Lowers the configured memory limit",
	"Request.User":        "An end user beneath the key's user",
	"Request.Notebook":    "A notebook of the user, whose variables and files the code finds",
	"Request.Script":      "Takes the code for plain Python, with no magics or other habits of a notebook's cell",
	"Request.Bundles":     "Gives the value and each display a bundle, which has all of its forms, as for Jupyter",
	"Request.Files":       "Inputs, which the code finds in /mnt/data",
	"Request.Tools":       "Functions of the client's that the code may call. The reply can then be that the run waits",

	"File.Name":      "A relative path. With id, it defaults to the upload's name",
	"File.Text":      "The content. Give exactly one of text, base64 and id",
	"File.Base64":    "The content, in base64",
	"File.ID":        "An upload of the same user",
	"File.KeepEdits": "If the notebook was given this very content before, the file stays as earlier steps left it",

	"Tool.Name":        "The function's name in the code",
	"Tool.Description": "Its docstring",
	"Tool.Parameters":  "The JSON Schema of an object. Positional arguments follow the order of its properties",
	"Tool.Returns":     "The JSON Schema of the result, for the stubs",
	"Tool.Async":       "The code awaits it, and calls under asyncio.gather are pending together",

	"ToolList.Tools": "As in a run's request",

	"Resumption.Results": "One for each call that the run waits for",
	"Resumption.Wait":    "With false the reply is 204, at once. It is for a client that follows the run's stream",

	"ToolResult.ID":     "The call's",
	"ToolResult.Result": "Any JSON. Give one of result and error",
	"ToolResult.Error":  "The text of the mayfly.ToolError that the code gets",
}
