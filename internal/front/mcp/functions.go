package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/front/mcp/upstream"
)

// This file tells the model of the functions that other MCP servers give to the code.

const (
	// maxMatches is how many stubs a search returns. The other matches are only named.
	maxMatches = 8
	// maxSummary is how many characters of its description a function has in the list.
	maxSummary = 100

	howToCall = "Call them in run_python, with no import and no await. A failure raises mayfly.ToolError."
)

// offer returns what the code may call, which is nothing if there are no servers.
func (s *Session) offer(ctx context.Context) (upstream.Offer, error) {
	if s.Servers == nil {
		return upstream.Offer{}, nil
	}
	return s.Servers.Offer(ctx)
}

// refuseNesting keeps a mayfly whose client is another from starting its servers, which include itself.
func refuseNesting(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
		named, ok := request.(interface{ ClientInfo() *sdk.Implementation })
		if ok && strings.HasPrefix(method, "tools/") && named.ClientInfo() != nil {
			if err := upstream.CheckClient(named.ClientInfo().Name); err != nil {
				return nil, err
			}
		}
		return next(ctx, method, request)
	}
}

// aboutFunctions is a line of run_python's description, of at most size bytes. It has signatures if all of them fit.
func aboutFunctions(functions []upstream.Function, size int) string {
	const opening = "The code can call these functions, with no import or await (describe_functions has their docs): "
	size -= len(opening + ".")
	var signatures []string
	for _, function := range functions {
		signatures = append(signatures, signatureOf(function))
	}
	if all := strings.Join(signatures, "; "); len(all) <= size {
		return opening + all + "."
	}
	return opening + joinWithin(namesOf(functions), len(functions), size) + "."
}

// signatureOf leaves out the result's type, which is often a class that only the stub explains.
func signatureOf(function upstream.Function) string {
	tool := mayfly.Tool{Name: function.Name, Parameters: function.Parameters}
	_, definition, _ := strings.Cut(mayfly.Stubs(tool), "\ndef ")
	line, _, _ := strings.Cut(definition, "\n")
	return strings.TrimSuffix(line, " -> Any:")
}

func namesOf(functions []upstream.Function) []string {
	var names []string
	for _, function := range functions {
		names = append(names, function.Name)
	}
	return names
}

func (s *Session) describeFunctions(ctx context.Context, given arguments) (*sdk.CallToolResult, error) {
	var names nameList
	var query text
	err := given.decode(field{name: "names", into: &names}, field{name: "query", into: &query})
	if err != nil {
		return nil, err
	}
	offer, err := s.offer(ctx)
	if err != nil {
		return nil, err
	}

	size := int(s.Config.MCP.ReplyBytes)
	if len(names) == 0 && strings.TrimSpace(string(query)) == "" {
		return textResult(listFunctions(offer, size)), nil
	}
	found, err := functionsNamed(offer.Functions, names)
	if err != nil {
		return nil, err
	}
	count := len(found) + maxMatches
	for _, match := range search(offer.Functions, string(query)) {
		if !slices.Contains(namesOf(found), match.Name) {
			found = append(found, match)
		}
	}
	if len(found) == 0 {
		return textResult("No function matches. With no arguments, this tool lists them all."), nil
	}
	return textResult(stubsWithin(found, count, size)), nil
}

// listFunctions gives each function a line, or only its name if the lines do not fit in size bytes.
func listFunctions(offer upstream.Offer, size int) string {
	opening := fmt.Sprintf("There are %d functions. %s Give names or a query for their stubs.\n",
		len(offer.Functions), howToCall)
	if len(offer.Failed) > 0 {
		opening += fmt.Sprintf("These servers could not be used, and mayfly's log says why: %s.\n",
			joinWithin(offer.Failed, len(offer.Failed), size/4))
	}

	var list strings.Builder
	for i, function := range offer.Functions {
		if i == 0 || offer.Functions[i-1].Server != function.Server {
			fmt.Fprintf(&list, "\nFrom %q:\n", function.Server)
		}
		summary, _, _ := strings.Cut(strings.TrimSpace(function.Description), "\n")
		fmt.Fprintf(&list, "%s: %.*s\n", function.Name, maxSummary, summary)
	}
	if len(opening)+list.Len() <= size {
		return opening + list.String()
	}
	return opening + joinWithin(namesOf(offer.Functions), len(offer.Functions), size-len(opening))
}

// functionsNamed also knows a function by its server's name for it, with or without "server/".
func functionsNamed(all []upstream.Function, names []string) ([]upstream.Function, error) {
	var found []upstream.Function
	for _, name := range strings.FieldsFunc(strings.Join(names, ","), func(r rune) bool { return r == ',' }) {
		name = strings.TrimSpace(name)
		matches := slices.DeleteFunc(slices.Clone(all), func(f upstream.Function) bool {
			return name != f.Name && name != f.Original && name != f.Server+"/"+f.Original
		})
		if len(matches) == 0 {
			return nil, noSuchFunction(all, name)
		}
		for _, match := range matches {
			if !slices.Contains(namesOf(found), match.Name) {
				found = append(found, match)
			}
		}
	}
	return found, nil
}

func noSuchFunction(all []upstream.Function, name string) error {
	message := fmt.Sprintf("there is no function %.100q", name)
	if near := search(all, name); len(near) > 0 {
		message += "; the nearest are " + strings.Join(namesOf(near[:min(len(near), maxMatches)]), ", ")
	}
	return callerError{errors.New(message)}
}

var wordPattern = regexp.MustCompile(`[\pL\pN]+`)

// search returns the functions that have any word of the query, the best first. A word counts most in a name.
func search(all []upstream.Function, query string) []upstream.Function {
	const maxWords = 32
	words := wordPattern.FindAllString(strings.ToLower(query), maxWords)
	scores := map[string]int{}
	var found []upstream.Function
	for _, function := range all {
		name := strings.ToLower(function.Name)
		about := strings.ToLower(function.Server + " " + function.Description)
		for _, word := range words {
			if len(word) > len("its") {
				word = strings.TrimSuffix(word, "s") // so that "orders" finds get_order
			}
			if strings.Contains(name, word) {
				scores[function.Name] += 3
			}
			if strings.Contains(about, word) {
				scores[function.Name]++
			}
		}
		if scores[function.Name] > 0 {
			found = append(found, function)
		}
	}
	slices.SortStableFunc(found, func(a, b upstream.Function) int {
		return cmp.Compare(scores[b.Name], scores[a.Name])
	})
	return found
}

// stubsWithin returns the stubs of up to count functions, in about size bytes, and names the rest.
func stubsWithin(functions []upstream.Function, count, size int) string {
	tools := upstream.Offer{Functions: functions}.Tools()
	forNames := size / 8
	size -= forNames

	shown := 1
	stubs := shorten(mayfly.Stubs(tools[0]), size)
	for shown < min(count, len(tools)) {
		more := mayfly.Stubs(tools[:shown+1]...)
		if len(more) > size {
			break
		}
		stubs = more
		shown++
	}

	reply := "# " + howToCall + "\n" + stubs
	if rest := namesOf(functions[shown:]); len(rest) > 0 {
		reply += "\n# Ask by name for: " + joinWithin(rest, len(rest), forNames)
	}
	return reply
}
